"""The player that best responds to calibrated forecasts of the others."""

import numpy as np

from hannan.calibration import Forecaster
from hannan.calibration.grid import MOST_OUTCOMES
from hannan.errors import InputError
from hannan.numerics.arrays import Floats
from hannan.numerics.threads import Locked, locked


class CalibratedPlayer(Locked):
    """Forecasts the others' joint action, and answers each forecast with the first of its best responses.

    That is a fixed function of the forecast, so after T rounds the swap regret is at most T times `error` times the
    range of the player's payoffs. If all play so, the empirical joint play approaches the correlated equilibria.

    Foster and Vohra (1997), "Calibrated learning and correlated equilibrium", Games and Economic Behavior 21.

    Examples
    --------
    >>> from hannan import games
    >>> games.self_play([[2, 0], [0, 1]], [games.CalibratedPlayer(), "hedge"], rounds=50).rounds
    50
    """

    @locked
    def join(self, losses: Floats, random: np.random.Generator | None) -> None:
        if not 2 <= (profiles := losses.shape[1]) <= MOST_OUTCOMES:
            raise InputError(
                f"A calibrated player forecasts from 2 to {MOST_OUTCOMES} joint actions of the others, "
                f"but here they have {profiles:,}. Play Swap(rule) instead, which has no such limit."
            )
        self._losses, self._draws = losses, random is not None
        self.forecaster = Forecaster(profiles, seed=0 if random is None else int(random.integers(2**53)))

    @locked
    def strategy(self) -> Floats:
        forecasts, weights = (self.forecaster.predict()[None], np.ones(1)) if self._draws else self.forecaster.mixture()
        # Not a matrix product, whose rounding, and so whose choice among ties, would vary with the size of the grid.
        responses = (forecasts[:, None] * self._losses).sum(2).argmin(1)
        return np.bincount(responses, weights, len(self._losses))  # type: ignore[return-value]

    @locked
    def observe(self, others: Floats) -> None:
        self.forecaster.update(others)

    @property
    def error(self) -> float:
        """The calibration error C₁: of the forecasts drawn if actions are sampled, and otherwise by their weights."""
        return self.forecaster.error if self._draws else self.forecaster.weighted_error
