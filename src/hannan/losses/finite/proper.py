"""A loss for forecasts that are distributions over several classes."""

from collections.abc import Callable
from functools import cached_property, partial
from itertools import combinations

import numpy as np

from hannan.errors import InputError
from hannan.losses.finite.base import FiniteLoss, typical
from hannan.losses.finite.geometry import (
    chebyshev_points,
    is_exp_concave,
    largest_products,
    largest_rate,
    least_factor,
)
from hannan.numerics.arrays import Floats

_DIVISIONS = {2: 1000, 3: 60, 4: 36}  # of each edge of the simplex, by the number of classes
_LEAST_PROBABILITY = 2.0**-50
_POINTS_PER_PATH = 301
_ZOOM = 6


class ProperLoss(FiniteLoss):
    """`cost(probabilities, outcome)`, with outcomes numbered from zero, for up to four classes.

    It must be continuous and *proper*: no forecast has a lower expected cost than the true distribution.

    Parameters
    ----------
    cost
        A function of an array of probabilities and the outcome.
    classes
        How many outcomes there are.

    Examples
    --------
    >>> from hannan import losses
    >>> brier = losses.ProperLoss(lambda p, outcome: p @ p - 2 * p[outcome] + 1, classes=2)
    >>> round(brier.mixable_rate(), 2)
    1.0
    """

    def __init__(self, cost: Callable[[Floats, int], float], classes: int) -> None:
        if classes not in _DIVISIONS:
            raise InputError(f"Mixability is found numerically for 2 to {max(_DIVISIONS)} classes, not {classes}.")
        self._cost, self._classes = cost, int(classes)
        self.outcomes, self.forecast_shape = np.arange(float(classes)), (self._classes,)

    def profiles(self, forecasts: Floats) -> Floats:
        if not (valid := (forecasts >= 0).all(-1) & (np.abs(forecasts.sum(-1) - 1) < 1e-6)).all():
            raise InputError(f"The forecast {forecasts[~valid][0]} is not probabilities that add up to one.")
        with np.errstate(divide="ignore", invalid="ignore"):
            rows = [[self._cost(row, y) for y in range(self._classes)] for row in forecasts.reshape(-1, self._classes)]
        return self._checked(forecasts, np.array(rows, float).reshape(forecasts.shape))

    def substitute(self, allowances: Floats) -> Floats:
        return np.array([self._match(allowed) for allowed in allowances]).reshape(allowances.shape)

    def mu(self, eta: float) -> float:
        grid, profiles = self._sampled
        # Under a proper loss, no forecast beats another on every class to which that one gives some probability.
        return least_factor(profiles, np.where(grid > 2 * _LEAST_PROBABILITY, profiles, np.inf), eta)

    def mixable_rate(self) -> float:
        """On the whole grid, and then on a finer one around the distribution that was worst."""
        grid, profiles = self._sampled
        coarse, worst = _rate_on_grid(grid, profiles, self.scale)
        finer = worst + (grid - worst) / _ZOOM
        return min(coarse, _rate_on_grid(finer, self.profiles(finer), self.scale)[0])

    def exp_concave_rate(self) -> float:
        """Along the straight paths between the points of a coarse grid."""
        positions = chebyshev_points(_POINTS_PER_PATH)
        ends = np.array(list(combinations(_simplex_grid(self._classes, 6 - self._classes), 2)))
        paths = ends[:, 0] + positions[:, None, None] * (ends[:, 1] - ends[:, 0])
        return largest_rate(partial(is_exp_concave, positions, self.profiles(paths)), self.scale)

    @property
    def scale(self) -> float:
        return typical(self._sampled[1])

    @cached_property
    def _sampled(self) -> tuple[Floats, Floats]:
        grid = _simplex_grid(self._classes, _DIVISIONS[self._classes])
        profiles = self.profiles(grid)
        for truth, own in zip(grid, profiles, strict=True):
            if not (expected := profiles @ truth).min() >= own @ truth - 1e-9 * (1 + own @ truth):
                raise InputError(
                    f"The loss is not proper: when the truth is {truth.round(3)}, forecasting "
                    f"{grid[expected.argmin()].round(3)} costs less. Use a ScalarLoss or a TableLoss."
                )
        inner = (grid > 2 * _LEAST_PROBABILITY).all(1)
        self._check_continuous(grid[inner], profiles[inner])
        return grid, profiles

    def _match(self, allowed: Floats) -> Floats:
        """The forecast whose largest excess over `allowed` is least.

        By duality it maximises the expected excess, which is concave and has the excess itself as its gradient.
        """
        from scipy.optimize import LinearConstraint, minimize

        grid, profiles = self._sampled
        scale = self.scale

        def objective(point: Floats) -> tuple[float, Floats]:
            spare = (allowed - self.profiles(_inside(point))) / scale
            return float(_inside(point) @ spare), spare

        start = grid[(profiles - allowed).max(1).argmin()]
        limits = {"bounds": [(0, 1)] * self._classes, "constraints": LinearConstraint(np.ones(self._classes), 1, 1)}
        found = _inside(minimize(objective, start, jac=True, method="SLSQP", tol=1e-15, **limits).x)
        return min(found, start, key=lambda point: (self.profiles(point) - allowed).max())


def _rate_on_grid(grid: Floats, profiles: Floats, scale: float) -> tuple[float, Floats]:
    """The largest η at which, under each distribution p, every forecast x has E exp(η(cost(p) − cost(x))) ≤ 1.

    For a proper loss that is mixability. Also returns a distribution that breaks it at a higher rate.
    """
    excess, suspects = profiles - profiles.min(0), np.arange(len(grid))

    def holds(eta: float) -> bool:
        nonlocal suspects
        tilt = np.exp(np.minimum(eta * excess, 300))
        broken = largest_products((grid * tilt)[suspects], 1 / tilt) > 1 + 1e-12
        if broken.any() and eta * excess.max() < 300:  # the search only goes down from here, where the others hold
            suspects = suspects[broken]
        return not broken.any()

    return largest_rate(holds, scale), grid[suspects[0]]


def _inside(points: Floats) -> Floats:
    """Move points just off the faces of the simplex, where formulas such as the logarithm fail."""
    positive = np.maximum(points, _LEAST_PROBABILITY)
    return positive / positive.sum(-1, keepdims=True)  # type: ignore[no-any-return]


def _simplex_grid(classes: int, divisions: int) -> Floats:
    cuts = np.array(list(combinations(range(divisions + classes - 1), classes - 1)))
    return _inside((np.diff(cuts, prepend=-1, append=divisions + classes - 1) - 1) / divisions)
