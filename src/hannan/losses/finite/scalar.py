"""A loss for forecasts that are single numbers."""

from collections.abc import Callable
from functools import cached_property, partial
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike

from hannan.errors import InputError
from hannan.losses.base import Loss, costs
from hannan.losses.finite.base import FiniteLoss, typical
from hannan.losses.finite.geometry import chebyshev_points, is_exp_concave, largest_rate, least_factor, steps
from hannan.losses.names import parse_loss
from hannan.numerics.arrays import Floats
from hannan.numerics.checked import checked_floats

MOST_OUTCOMES = 32
_GRID = 1001
_HALVINGS = 48


class ScalarLoss(FiniteLoss):
    """`cost(forecast, outcome)`, for forecasts from `low` to `high`: by default, the range of the outcomes.

    `cost` is a function, a `Loss` or a loss's name. For each outcome it must be continuous in the forecast, and fall
    and then rise, as convex ones do. The forecasts within an allowance then form an interval; intervals that meet in
    pairs all meet, so the worst pair of outcomes decides the mixability.

    Parameters
    ----------
    cost
        The loss.
    outcomes
        The values that the outcome can take.
    low, high
        The least and the greatest forecast.

    Examples
    --------
    >>> from hannan import losses
    >>> round(losses.ScalarLoss(lambda forecast, outcome: (forecast - outcome) ** 2).mixable_rate(), 2)
    2.0
    """

    def __init__(
        self,
        cost: str | Loss | Callable[[float, float], float],
        outcomes: ArrayLike = (0, 1),
        low: float | None = None,
        high: float | None = None,
    ) -> None:
        self._costs = np.vectorize(cost, [float]) if callable(cost) else partial(costs, parse_loss(cost))
        self.outcomes = np.unique(checked_floats(outcomes, "The outcomes", None))
        if not 2 <= self.outcomes.size <= MOST_OUTCOMES:
            raise InputError(f"A loss needs 2 to {MOST_OUTCOMES} different outcomes, not {self.outcomes.size}.")
        self.low = float(self.outcomes[0] if low is None else low)
        self.high = float(self.outcomes[-1] if high is None else high)
        if not 0 < self.high - self.low < np.inf:
            raise InputError(f"Forecasts need finite limits with low below high, not {self.low:g} and {self.high:g}.")

    def profiles(self, forecasts: Floats) -> Floats:
        if not (within := (forecasts >= self.low) & (forecasts <= self.high)).all():
            raise InputError(f"The forecast {forecasts[~within][0]} is not from {self.low:g} to {self.high:g}.")
        with np.errstate(divide="ignore", invalid="ignore"):
            each = self._costs(*np.meshgrid(forecasts, self.outcomes, indexing="ij"))
        return self._checked(forecasts, each.reshape(*forecasts.shape, -1))

    def substitute(self, allowances: Floats) -> Floats:
        grid, profiles = self._sampled
        ideal = grid[profiles.argmin(0)]
        step = (self.high - self.low) / 2
        forecasts = np.full(len(allowances), self.low + step)
        for _ in range(_HALVINGS):
            step /= 2
            worst = (self.profiles(forecasts) - allowances).argmax(1)
            forecasts = np.clip(forecasts + step * np.sign(ideal[worst] - forecasts), grid[0], grid[-1])
        return forecasts

    def mu(self, eta: float) -> float:
        unmixable = (front for front in self._fronts if not _bends_outwards(front, eta))
        return max((least_factor(front, front, eta) for front in unmixable), default=1.0)

    def mixable_rate(self) -> float:
        return largest_rate(lambda eta: all(_bends_outwards(front, eta) for front in self._fronts), self.scale)

    def exp_concave_rate(self) -> float:
        return largest_rate(partial(is_exp_concave, *self._sampled), self.scale)

    @property
    def scale(self) -> float:
        return typical(self._sampled[1])

    @cached_property
    def _sampled(self) -> tuple[Floats, Floats]:
        """A grid of forecasts, and their profiles. It holds the outcomes themselves, where losses have their kinks."""
        span = self.high - self.low
        grid = np.clip(self.low + span * chebyshev_points(_GRID), self.low, self.high)
        inner = self.outcomes[(self.outcomes > grid[1]) & (self.outcomes < grid[-2])]
        grid = np.union1d(grid[np.abs(grid[:, None] - inner).min(1, initial=span) > 1e-6 * span], inner)
        profiles = self.profiles(grid)
        if np.isinf(profiles[1:-1]).any():
            outcome = self.outcomes[np.isinf(profiles[1:-1]).any(0)][0]
            raise InputError(f"Under the outcome {outcome:g}, forecasts within the limits have infinite cost.")
        hill = np.maximum(np.minimum.accumulate(profiles), np.minimum.accumulate(profiles[::-1])[::-1])
        if (rises := profiles > hill + 1e-9 * typical(profiles)).any():
            at, outcome = np.argwhere(rises)[0]
            raise InputError(
                f"Under the outcome {self.outcomes[outcome]:g} the cost rises near the forecast {grid[at]:g} and falls "
                "again later. List the forecasts' costs in a TableLoss instead."
            )
        self._check_continuous(grid[1:-1], profiles[1:-1])
        return grid, profiles

    @cached_property
    def _fronts(self) -> list[Floats]:
        """For each pair of outcomes, the profiles that no other beats, with the first cost rising."""
        fronts = []
        for pair in combinations(self._sampled[1].T, 2):
            ordered = np.column_stack(pair)[np.lexsort(pair[::-1])]
            fronts.append(ordered[np.append(True, ordered[1:, 1] < np.minimum.accumulate(ordered[:-1, 1]))])
        return fronts


def _bends_outwards(front: Floats, eta: float) -> bool:
    """Whether each point of exp(−η × front) is on or beyond the chord between its neighbours."""
    before, after, noise = steps(front, eta)
    turn = before[:, 0] * after[:, 1] - before[:, 1] * after[:, 0]
    return not (turn > (noise[:, ::-1] * (np.abs(before) + np.abs(after))).sum(1)).any()
