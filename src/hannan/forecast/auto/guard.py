"""The layer that gives `auto` its guarantee, at no cost while the layers below do well."""

import math
from typing import Any, NamedTuple

import numpy as np

from hannan.numerics.arrays import Floats
from hannan.numerics.compiled import method
from hannan.numerics.vector import total
from hannan.rules import Bound, MLPoly
from hannan.rules.buffered import BufferedRule

MARGIN = 5.0


class Guard(NamedTuple):
    """ML-Poly on the regret beyond a margin of 5√Sᵢ, where Sᵢ sums the squares of the rounds' regrets.

    While no expert is that far ahead, ML-Poly's potential is flat and any forecast keeps its invariant. Once one
    is, ML-Poly's own forecast is issued. So Rᵢ ≤ 5√Sᵢ + ML-Poly's bound, on the real losses and outcomes. An expert
    sleeps here while it is screened, and whatever it gained in those rows is added to its bound.
    """

    tally: BufferedRule
    margins: Floats
    forgone: Floats

    @staticmethod
    def start(slots: int, pools: int, experts: int) -> "Guard":
        return Guard(
            BufferedRule.start(MLPoly(), slots, experts), np.zeros((slots, experts)), np.zeros((pools, experts))
        )

    @method
    def objects(self, slot: int, awake: Floats, weights: Floats) -> bool:
        """Whether an expert is ahead by more than its margin; `weights` are then ML-Poly's, not yet scaled."""
        if self.tally.rows[slot]:
            excess, margins = self.tally.excess[slot], self.margins[slot]
            for i in range(excess.size):
                margin = math.sqrt(margins[i] * margins[i] + MARGIN * MARGIN * excess[i] * excess[i])
                excess[i] += margin - margins[i]
                margins[i] = margin
            self.tally.close(slot, awake, weights)
        self.tally.rule.weigh(slot, awake, weights)
        return total(weights) > 0

    def bound(self) -> Bound:
        rule: Any = self.tally.rule
        return Bound((self.margins + rule.bound().per_expert).sum(0) + self.forgone.sum(0))
