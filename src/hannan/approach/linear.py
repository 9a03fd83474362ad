"""Approachability from online linear optimisation."""

import math
from collections.abc import Callable
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from hannan.approach.strategy import Strategy
from hannan.approach.targets import Target
from hannan.approach.targets.cones import Capped, Lifted, Polar
from hannan.errors import InputError
from hannan.numerics.arrays import Floats
from hannan.numerics.checked import checked_floats
from hannan.numerics.threads import Locked, locked


class LinearLearner(Protocol):
    """Chooses a point x of a convex set each round, and then pays ⟨costs, x⟩."""

    def point(self) -> Floats:
        """This round's choice."""

    def update(self, costs: ArrayLike) -> None:
        """End the round with a cost for each coordinate."""

    @property
    def bound(self) -> float:
        """A limit on the regret so far against the best fixed point."""


class CostTotals(Locked):
    """The base of the linear learners: their total cost, and their regret against the best fixed point."""

    def __init__(self, domain: Target) -> None:
        self.domain, self.cost = domain, 0.0
        self._totals = np.zeros(domain.dimension)

    @property
    @locked
    def regret(self) -> float:
        return self.cost + self.domain.support(-self._totals)

    def _pay(self, costs: ArrayLike, point: Floats) -> Floats:
        checked = checked_floats(costs, "The costs", self.domain.dimension)
        self.cost += float(checked @ point)
        self._totals += checked
        return checked


class GradientDescent(CostTotals):
    """Projected gradient descent on a bounded `domain` within κ of the origin, from its shortest point.

    With G the summed squares of the costs' lengths, a fixed `step` has regret at most κ² / (2 step) + step · G / 2.
    Without one, the step is κ √(2 / G) and the regret at most 2κ √(2G).

    Parameters
    ----------
    domain
        The set from which points are chosen.
    step
        The step size.

    Examples
    --------
    >>> from hannan import approach
    >>> learner = approach.GradientDescent(approach.Ball([0, 0], 1))
    >>> learner.update([3, 4])
    >>> learner.point().round(2).tolist()
    [-0.6, -0.8]
    """

    def __init__(self, domain: Target, step: float | None = None) -> None:
        super().__init__(domain)
        self._reach, self._step, self._squares = domain.reach(), step, 0.0
        if self._reach == np.inf or not (step is None or 0 < step < np.inf):
            raise InputError("Gradient descent needs a bounded domain, and a step above zero or none.")
        self._point = domain.nearest(np.zeros(domain.dimension))

    def point(self) -> Floats:
        return self._point.copy()

    @locked
    def update(self, costs: ArrayLike) -> None:
        checked = self._pay(costs, self._point)
        self._squares += float(checked @ checked)
        if self._squares:
            step = self._step or self._reach * math.sqrt(2 / self._squares)
            self._point = self.domain.nearest(self._point - step * checked)

    @property
    def bound(self) -> float:
        if self._step:
            return self._reach**2 / (2 * self._step) + self._step * self._squares / 2
        return 2 * self._reach * math.sqrt(2 * self._squares)


class LinearOptimisation(Strategy):
    """Let `learner(domain)` choose the normals, earning ⟨normal, loss⟩. The potential is ½ distance².

    For a cone, the domain is its polar within the unit ball, and T × distance = regret + earnings ≤ regret.
    A bounded target is first lifted to a cone, which costs a factor √2.

    Parameters
    ----------
    learner
        Makes a `LinearLearner` for a domain.

    Examples
    --------
    >>> from hannan import approach
    >>> strategy = approach.LinearOptimisation(approach.GradientDescent)
    >>> run = approach.play([[1, -1], [-1, 1]], approach.Orthant(1), [0, 0, 1] * 10, strategy=strategy)
    >>> run.potential <= run.potential_bound
    True
    """

    def __init__(self, learner: Callable[[Target], LinearLearner] = GradientDescent) -> None:
        self._make_learner = learner

    def start(self, target: Target) -> None:
        super().start(target)
        cone = target if target.is_cone else Lifted(target)
        self._lift = np.array([cone.height] if isinstance(cone, Lifted) else [])
        self.learner = self._make_learner(Capped(Polar(cone)))

    def aim(self, average: Floats) -> Floats:
        self._normal = self.learner.point()
        return self._normal[self._lift.size :]

    def record(self, loss: Floats, average: Floats, rounds: int) -> None:
        lifted = np.append(self._lift, loss)
        self.excess += max(float(self._normal @ lifted), 0.0)
        self.learner.update(-lifted)
        self.allowed = self.learner.bound

    def potential(self, average: Floats) -> float:
        return self.potential_at(float(self.target.distance(average)))

    def length(self, growth: float, rounds: int) -> float:
        return math.sqrt(1 + self._lift.size) * growth / rounds
