"""The randomised forecaster. A deterministic one cannot be calibrated against an opponent who knows its forecast."""

import numpy as np
from numpy.typing import ArrayLike

from hannan.calibration.grid import MOST_OUTCOMES, Mixer, nearest
from hannan.calibration.hedging import Hedging
from hannan.calibration.scores import checked_distributions
from hannan.calibration.swapping import Swapping
from hannan.errors import InputError
from hannan.numerics.arrays import Floats
from hannan.numerics.checked import check_index
from hannan.numerics.compiled import Box, Kernel, box
from hannan.numerics.draws import checked_seed, pick
from hannan.numerics.threads import Locked, locked
from hannan.rules import Rule, parse_rule


class Forecaster(Locked):
    """Forecasts a distribution, and is calibrated against any opponent who cannot see the current draw.

    Parameters
    ----------
    outcomes
        How many there are, from 2 to 10.
    seed
        For the draws. By default, a new one.
    rule
        The rule whose swap reduction chooses among a grid of forecasts. It needs no information but the outcomes.
    on_top
        Take a forecast from the caller each round instead, and change it only where such forecasts have proved
        miscalibrated.

    Examples
    --------
    >>> forecaster = Forecaster(seed=0)
    >>> for _ in range(1000):
    ...     forecasts, weights = forecaster.mixture()
    ...     forecaster.update((weights @ forecasts).argmin())  # whatever it finds least likely
    >>> forecaster.error < 0.3
    True
    """

    def __init__(
        self, outcomes: int = 2, *, seed: int | None = None, rule: str | Rule = "adahedge", on_top: bool = False
    ) -> None:
        if not (isinstance(outcomes, int | np.integer) and 2 <= outcomes <= MOST_OUTCOMES):
            raise InputError(f"A forecaster takes from 2 to {MOST_OUTCOMES} outcomes, not {outcomes!r}.")
        self.on_top, self.seed, self.rounds = on_top, checked_seed(seed), 0
        self._mixer: Mixer = Hedging.start(int(outcomes)) if on_top else Swapping.start(parse_rule(rule), int(outcomes))
        self._random = np.random.default_rng(self.seed)
        self._draw = self._random.random()
        self._misses = np.zeros((2, *self._mixer.points.shape))  # outcomes less forecasts: drawn, and weighted
        self._mixture: tuple[Floats, Floats] | None = None
        self._bind()

    def _bind(self) -> None:
        boxed, row = box(self._mixer), np.zeros(0)
        self._compiled = boxed, _mix.bind(boxed, row), _learn.bind(boxed, 0, row)

    @property
    def outcomes(self) -> int:
        return int(self._mixer.points.shape[1])

    @locked
    def mixture(self, given: ArrayLike | None = None) -> tuple[Floats, Floats]:
        """This round's possible forecasts, as rows, and the probability of each. An opponent may know both."""
        if (given is not None) != self.on_top:
            raise InputError(
                "Pass a given forecast in every round if the forecaster has on_top=True, and else in none."
            )
        if self._mixture is None or self.on_top:
            forecasts = self._mixer.points.copy()
            stated = forecasts[0] if given is None else checked_distributions([given], self.outcomes, "forecast")[0]
            boxed, mix, _ = self._compiled
            if (own := mix(boxed, stated)) >= 0:
                forecasts[own] = stated
            self._mixture = forecasts, self._mixer.weights.copy()
            for array in self._mixture:
                array.flags.writeable = False
        return self._mixture

    @locked
    def predict(self, given: ArrayLike | None = None) -> Floats:
        """The forecast drawn for this round. Of two outcomes, `given` may be the probability of the second."""
        forecasts, weights = self.mixture(given)
        return forecasts[pick(weights, self._draw)]  # type: ignore[no-any-return]

    @locked
    def update(self, outcome: ArrayLike) -> None:
        """End the round with the outcome's number, from 0, or with a distribution over the outcomes."""
        if self._mixture is None:
            raise InputError("No forecast is waiting for its outcome. Call predict first.")
        if isinstance(outcome, int | np.integer | np.bool_) and 0 <= outcome < self.outcomes:
            happened = np.eye(1, self.outcomes, int(outcome))[0]
        else:
            happened = checked_distributions([outcome], self.outcomes, "outcome")[0]
        (forecasts, weights), (boxed, _, learn) = self._mixture, self._compiled
        learn(boxed, drawn := pick(weights, self._draw), happened)
        self._misses[0, drawn] += happened - forecasts[drawn]
        self._misses[1] += weights[:, None] * (happened - forecasts)
        self.rounds, self._mixture, self._draw = self.rounds + 1, None, self._random.random()
        if self.rounds == self._mixer.lasts_until:
            self._refine()

    @property
    @locked
    def error(self) -> float:
        """C₁ of the forecasts drawn: their mean ℓ₁ distance from the frequencies that followed, point by point."""
        return float(np.abs(self._misses[0]).sum()) / max(self.rounds, 1)

    @property
    @locked
    def weighted_error(self) -> float:
        """C₁ with every possible forecast counted by its probability."""
        return float(np.abs(self._misses[1]).sum()) / max(self.rounds, 1)

    def _refine(self) -> None:
        coarse, misses, self._mixer = self._mixer.points, self._misses, self._mixer.refined()
        self._misses = np.zeros((2, *self._mixer.points.shape))
        self._misses[:, [nearest(self._mixer.points, point) for point in coarse]] = misses
        self._bind()


@Kernel
def _mix(boxed: Box[Mixer], given: Floats) -> int:
    return boxed.content.mix_points(given)


@Kernel
def _learn(boxed: Box[Mixer], drawn: int, outcome: Floats) -> None:
    check_index(drawn, len(boxed.content.points))
    boxed.content.learn_outcome(drawn, outcome)
