"""Online linear optimisation from approachability."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hannan.approach.approacher import Approacher
from hannan.approach.linear import CostTotals
from hannan.approach.strategy import Strategy
from hannan.approach.targets import Target
from hannan.approach.targets.cones import Lifted, Polar
from hannan.approach.vector_game import VectorGame
from hannan.numerics.arrays import Floats
from hannan.numerics.threads import locked


class BlackwellLearner(CostTotals):
    """Chooses points of a bounded `domain` within κ of the origin, by approaching the polar of the cone through it.

    Costs f at the point x make the vector loss (⟨f, x⟩/κ, −f). The regret is at most √2 κT times the distance of
    their average from that polar, and so, by Blackwell's strategy, at most 2κ √(Σ ‖f‖²).

    Parameters
    ----------
    domain
        The set from which points are chosen.
    strategy
        How to approach; by default, `Projection()`.

    Examples
    --------
    >>> from hannan import approach
    >>> learner = approach.BlackwellLearner(approach.Ball([0, 0], 1))
    >>> learner.update([3, 4])
    >>> learner.point().round(2).tolist()
    [-0.6, -0.8]
    """

    def __init__(self, domain: Target, strategy: Strategy | None = None) -> None:
        super().__init__(domain)
        self._cone = Lifted(domain)
        self.approacher = Approacher(_LinearGame(self._cone), Polar(self._cone), strategy)

    def point(self) -> Floats:
        return self.approacher.weights()

    @locked
    def update(self, costs: ArrayLike) -> None:
        self.approacher.update(self._pay(costs, self.point()))

    @property
    @locked
    def bound(self) -> float:
        if not self.approacher.rounds:
            return 0.0
        distance = self.approacher.bound
        return math.inf if distance is None else math.sqrt(2) * self._cone.height * self.approacher.rounds * distance


class _LinearGame(VectorGame):
    """Its weights are a point x of the domain. Every loss is orthogonal to (κ, x), so that normal is answered by x."""

    spread = math.inf

    def __init__(self, cone: Lifted) -> None:
        self._cone, self.dimension = cone, cone.dimension

    def respond(self, direction: Floats) -> Floats:
        return self._cone.base.nearest(direction[1:] * (self._cone.height / direction[0] if direction[0] > 0 else 0.0))

    def loss(self, weights: Floats, move: Any) -> Floats:
        return np.append(move @ weights / self._cone.height, -move)
