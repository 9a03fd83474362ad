"""A rule that sums the losses of a round's rows as they come, and learns once when the round is over."""

from typing import NamedTuple

import numpy as np

from hannan.numerics.arrays import Floats
from hannan.numerics.compiled import method
from hannan.numerics.machine import window
from hannan.numerics.vector import average, fill, gap
from hannan.rules.base import Rule, start


class BufferedRule(NamedTuple):
    rule: Rule
    excess: Floats  # each expert's loss less ours, so that an expert who joins in mid-round starts with no regret
    incurred: Floats
    rows: Floats

    @staticmethod
    def start(rule: Rule, slots: int, experts: int) -> "BufferedRule":
        return BufferedRule(start(rule, slots, experts), np.zeros((slots, experts)), np.zeros(slots), np.zeros(slots))

    @method
    def add(self, slot: int, excess: Floats, weight: float, incurred: float) -> None:
        """Add a row: each expert's loss less ours, times `weight`, and our own loss."""
        sums = self.excess[slot]
        for i in range(excess.size):
            sums[i] += weight * excess[i]
        self.incurred[slot] += incurred
        self.rows[slot] += 1

    @method
    def add_tangent(self, slot: int, row: Floats, forecast: float, tangent: float) -> None:
        """The gradient trick: each expert is charged the loss's tangent at our forecast."""
        sums = self.excess[slot]
        for i in range(row.size):
            sums[i] += tangent * gap(row[i], forecast)
        self.rows[slot] += 1

    @method
    def close(self, slot: int, awake: Floats, played: Floats) -> None:
        """End the round: learn from the sums, and reset them."""
        excess = window(self.excess[slot], 0, awake.size)
        self.learn(slot, awake, played, excess, self.incurred[slot])
        fill(excess, 0.0)
        self.incurred[slot] = self.rows[slot] = 0.0

    @method
    def learn(self, slot: int, awake: Floats, played: Floats, excess: Floats, incurred: float) -> None:
        """Give the rule a whole round. This turns `excess` into the losses."""
        if incurred:
            for i in range(excess.size):
                excess[i] += incurred
        self.rule.learn(slot, awake, played, excess, incurred)

    @method
    def predict(self, slot: int, row: Floats, awake: Floats, weights: Floats) -> float:
        """The rule's forecast, and its weights before scaling. Only for rules that learn from the losses alone."""
        if self.rows[slot]:
            self.close(slot, awake, weights)
        self.rule.weigh(slot, awake, weights)
        return average(weights, row, awake)[0]
