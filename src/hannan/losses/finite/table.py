"""A loss for finitely many decisions."""

import math
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from hannan.errors import InputError
from hannan.losses.finite.base import FiniteLoss, typical
from hannan.losses.finite.geometry import least_factor
from hannan.numerics.arrays import Floats, Integers
from hannan.numerics.checked import checked_floats

MOST_FACES = 5000


class TableLoss(FiniteLoss):
    """`costs[decision, outcome]`. A forecast is the number of a row, and is never drawn at random.

    Parameters
    ----------
    costs
        A row for each decision and a column for each outcome.

    Examples
    --------
    >>> from hannan import losses
    >>> round(losses.TableLoss([[0, 1], [1, 0]]).mu(eta=1), 2)
    2.63
    """

    def __init__(self, costs: ArrayLike) -> None:
        self.costs = checked_floats(costs, "The costs", None, None)
        decisions, outcomes = self.costs.shape
        if outcomes < 2:
            raise InputError("The costs need a column for each of at least two outcomes.")
        if math.comb(decisions + outcomes // 2, outcomes // 2) > MOST_FACES:
            raise InputError(
                f"With {decisions} decisions and {outcomes} outcomes, the mixes may have more than {MOST_FACES} faces. "
                "Drop some, or give the loss as a function."
            )
        self.outcomes = np.arange(float(outcomes))
        self._checked(np.arange(float(decisions)), self.costs)

    def profiles(self, forecasts: Floats) -> Floats:
        if not (known := np.isin(forecasts, np.arange(len(self.costs)))).all():
            raise InputError(f"The forecast {forecasts[~known][0]:g} is not a row from 0 to {len(self.costs) - 1}.")
        return self.costs.take(forecasts.astype(int), 0)

    def substitute(self, allowances: Floats) -> Integers:
        return np.array([(self.costs - allowed).max(1).argmin() for allowed in allowances], np.int64)

    def mu(self, eta: float) -> float:
        return least_factor(self.costs, self._corners, eta)

    def mixable_rate(self) -> float:
        """Zero, unless one decision is best under every outcome."""
        return np.inf if (self.costs == self.costs.min(0)).all(1).any() else 0.0

    def exp_concave_rate(self) -> float:
        raise InputError("The decisions of a table cannot be averaged, so exp-concavity does not apply to it.")

    @property
    def scale(self) -> float:
        return typical(self.costs)

    @cached_property
    def _corners(self) -> Floats:
        """The maximal vectors of costs that no decision beats under every outcome, built up a decision at a time."""
        size = self.outcomes.size
        corners = np.full((1, size), np.inf)
        for profile in self.costs:
            beaten = (profile < corners).all(1)
            cut = np.where(np.eye(size, dtype=bool), profile, corners[beaten, None]).reshape(-1, size)
            cut = np.unique(cut[(cut > self.costs.min(0)).all(1)], axis=0)  # no mix beats the others
            rivals = np.vstack([corners[~beaten], cut])
            largest = np.array([(corner <= rivals).all(1).sum() == 1 for corner in cut], bool)
            corners = np.vstack([corners[~beaten], cut[largest]])
        return corners
