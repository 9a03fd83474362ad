"""The interface of an approachability strategy, and Blackwell's own."""

import math
from abc import ABC, abstractmethod

import numpy as np

from hannan.approach.targets import Target
from hannan.numerics.arrays import Floats
from hannan.numerics.vector import TIE


class Strategy(ABC):
    """Each round, a strategy gives the normal of a halfspace that contains the target, and we play to stay in it.

    It also tracks the two sums in its proof. `allowed` is the growth of the potential that the theorem permits.
    `excess` is any further growth, from losses that fell outside their halfspaces; if the target is approachable, that
    is only rounding. Bounds count both sums, so they hold for the run either way.
    """

    allowed = excess = 0.0

    def start(self, target: Target) -> None:
        self.target = target

    @abstractmethod
    def aim(self, average: Floats) -> Floats:
        """This round's normal, from the average loss *before* it. With a zero normal, any play will do."""

    @abstractmethod
    def record(self, loss: Floats, average: Floats, rounds: int) -> None:
        """Take in the round's loss. `average` and `rounds` already count it."""

    @abstractmethod
    def potential(self, average: Floats) -> float:
        """The measure of the average's distance that the strategy drives down."""

    @abstractmethod
    def length(self, growth: float, rounds: int) -> float:
        """The bound, in the units of the losses, that follows if the potential's growth sums to `growth`."""

    def potential_at(self, length: float) -> float:
        return length * length / 2

    def distance_at(self, length: float) -> float | None:
        return length


class Projection(Strategy):
    """Blackwell's strategy: aim from the target's nearest point s to the average. The potential is ½ distance².

    After T rounds the distance is at most √(Σ ‖zₜ − sₜ‖²) / T. For losses no longer than M, that is at most
    (2M + dist(0, S)) / √T. For a cone sₜ can be left out, which gives M / √T.

    Examples
    --------
    >>> from hannan import approach
    >>> strategy = approach.Projection()
    >>> run = approach.play([[1, -1], [-1, 1]], approach.Orthant(1), [0, 0, 1] * 10, strategy=strategy)
    >>> run.potential <= run.potential_bound
    True
    """

    def aim(self, average: Floats) -> Floats:
        self._nearest = self.target.nearest(average)
        self._normal = normal = average - self._nearest
        return normal if normal.dot(normal) > TIE * TIE * average.dot(average) else np.zeros(normal.size)

    def record(self, loss: Floats, average: Floats, rounds: int) -> None:
        step = loss if self.target.is_cone else loss - self._nearest
        self.allowed += float(step.dot(step))
        self.excess += 2 * (rounds - 1) * max(float(self._normal.dot(step)), 0.0)

    def potential(self, average: Floats) -> float:
        return self.potential_at(float(self.target.distance(average)))

    def length(self, growth: float, rounds: int) -> float:
        return math.sqrt(growth) / rounds
