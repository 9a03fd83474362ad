"""The learning rate of exponential weights, and the record that their bounds need."""

import math
from typing import NamedTuple

from hannan.numerics.arrays import Floats
from hannan.numerics.compiled import method
from hannan.numerics.machine import larger, smaller
from hannan.numerics.state import PER_SLOT
from hannan.numerics.vector import TINY


class LearningRate(NamedTuple):
    """A fixed rate, or else the anytime rate √(8 ln N / t) / span, never rising.

    N is the most experts that have been awake at once. A span of zero stands for the widest range of losses so far.
    """

    rounds: Floats = PER_SLOT
    crowd: Floats = PER_SLOT
    widest: Floats = PER_SLOT
    log_crowd: Floats = PER_SLOT
    slowness: Floats = PER_SLOT  # 1 / the anytime rate
    slack: Floats = PER_SLOT  # Σ rate × range² / 8, which by Hoeffding's lemma covers the gaps to the mix loss

    @method
    def rate(self, slot: int, eta: float) -> float:
        return eta if eta else 1 / (self.slowness[slot] + math.sqrt(TINY))

    @method
    def record(self, slot: int, eta: float, span: float, discount: float, present: float, spread: float) -> None:
        self.slack[slot] += smaller(self.rate(slot, eta) * spread / 8, 1.0) * spread
        self.rounds[slot] = discount * self.rounds[slot] + 1
        if eta:
            return
        if present > self.crowd[slot]:
            self.crowd[slot], self.log_crowd[slot] = present, math.log(larger(present, 2.0))
        self.widest[slot] = larger(discount * self.widest[slot], spread)
        slowness = (span or self.widest[slot]) * math.sqrt((self.rounds[slot] + 1) / (8 * self.log_crowd[slot]))
        self.slowness[slot] = larger(discount * self.slowness[slot], slowness)
