"""Nested grids of distributions, and the interface of a forecaster that draws from one."""

import math
from itertools import combinations_with_replacement
from typing import Protocol, Self

import numpy as np

from hannan.numerics.arrays import Floats
from hannan.numerics.compiled import inline, method
from hannan.online.driver import FOREVER

MOST_OUTCOMES = 10
_MOST_POINTS = 800  # a round costs up to the cube of this


class Mixer(Protocol):
    """A `NamedTuple` that puts `weights` on the `points` of a grid, for one of them to be drawn."""

    @property
    def points(self) -> Floats: ...

    @property
    def weights(self) -> Floats: ...

    @property
    def lasts_until(self) -> int: ...

    def refined(self) -> Self: ...

    @method
    def mix_points(self, given: Floats) -> int:
        """Write `weights`. Returns the point that stands for the `given` forecast itself, or −1."""

    @method
    def learn_outcome(self, drawn: int, outcome: Floats) -> None:
        """Learn the outcome, as a distribution, that followed the point `drawn`."""


def grid(outcomes: int, steps: int) -> Floats:
    """Every distribution whose probabilities are multiples of 1/`steps`, as rows."""
    cuts = np.array(list(combinations_with_replacement(range(steps + 1), outcomes - 1)))
    return np.diff(cuts, prepend=0, append=steps) / steps


def grid_size(outcomes: int, steps: int) -> int:
    return math.comb(steps + outcomes - 1, steps)


def rounds_on(outcomes: int, steps: int, patience: int = 1) -> int:
    """The round at which to halve the step 1/m.

    At T ∝ mᵈ⁺¹, the noise √(points / T) is as small as the step. A grid whose rounds are costly waits longer.
    """
    finer, due = grid_size(outcomes, 2 * steps), int(patience * steps ** (outcomes + 1))
    return max(due, finer**3 // 1000) if finer <= _MOST_POINTS else FOREVER


@inline
def nearest(points: Floats, forecast: Floats) -> int:
    place, least = 0, np.inf
    for k in range(len(points)):
        distance = 0.0
        for a in range(forecast.size):
            distance += (points[k, a] - forecast[a]) ** 2
        if distance < least:
            place, least = k, distance
    return place
