"""The learning rate of exponential weights, and the sums that their bounds need."""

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
    most_awake: Floats = PER_SLOT
    widest: Floats = PER_SLOT
    log_most_awake: Floats = PER_SLOT
    inverse_rate: Floats = PER_SLOT  # of the anytime rate
    slack: Floats = PER_SLOT  # Σ rate × range² / 8, which by Hoeffding's lemma covers the gaps to the mix loss

    @method
    def rate(self, slot: int, eta: float) -> float:
        return eta if eta else 1 / (self.inverse_rate[slot] + math.sqrt(TINY))

    @method
    def record(self, slot: int, eta: float, span: float, discount: float, present: float, spread: float) -> None:
        self.slack[slot] += smaller(self.rate(slot, eta) * spread / 8, 1.0) * spread
        self.rounds[slot] = discount * self.rounds[slot] + 1
        if eta:
            return
        if present > self.most_awake[slot]:
            self.most_awake[slot], self.log_most_awake[slot] = present, math.log(larger(present, 2.0))
        self.widest[slot] = larger(discount * self.widest[slot], spread)
        inverse_rate = (span or self.widest[slot]) * math.sqrt(
            (self.rounds[slot] + 1) / (8 * self.log_most_awake[slot])
        )
        self.inverse_rate[slot] = larger(discount * self.inverse_rate[slot], inverse_rate)
