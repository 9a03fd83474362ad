"""Calibration from swap regret."""

from typing import Any, NamedTuple

import numpy as np

from hannan.calibration.grid import grid, rounds_on
from hannan.numerics.arrays import Floats
from hannan.numerics.vector import dot, normalise
from hannan.rules import Rule, Swap
from hannan.rules.base import start


class Swapping(NamedTuple):
    """The points of a grid are the experts of a rule with low swap regret, under half the Brier loss.

    If the outcomes that follow a point averaged nearer to another, swapping the two would have paid. So on one grid,
    C₂ = 2·swap/T plus the squared distance of those averages from the grid, and C₁ ≤ √(d·C₂). Both vanish as the grid
    refines, against any opponent who cannot see the current draw.

    Foster and Vohra (1998), "Asymptotic calibration", Biometrika 85.
    """

    rule: Rule
    blank: Any  # the rule that each point has a copy of, before it has learned anything
    steps: int
    lasts_until: int
    points: Floats
    weights: Floats
    losses: Floats  # scratch
    awake: Floats

    @staticmethod
    def start(blank: Rule, outcomes: int, steps: int = 2) -> "Swapping":
        points = grid(outcomes, steps)
        size, until = len(points), rounds_on(outcomes, steps)
        arrays = points, np.zeros(size), np.zeros(size), np.ones(size)
        return Swapping(start(Swap(blank), 1, size), blank, steps, until, *arrays)

    def refined(self) -> "Swapping":
        return Swapping.start(self.blank, self.points.shape[1], 2 * self.steps)

    def mix_points(self, given: Floats) -> int:
        self.rule.weigh(0, self.awake, self.weights)
        normalise(self.weights, self.awake)
        return -1

    def learn_outcome(self, drawn: int, outcome: Floats) -> None:
        for k in range(self.losses.size):
            point = self.points[k]
            self.losses[k] = (dot(point, point) + 1) / 2 - dot(point, outcome)
        self.rule.learn(0, self.awake, self.weights, self.losses, dot(self.weights, self.losses))
