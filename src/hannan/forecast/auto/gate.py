"""Let a correction through only as far as it has paid on outcomes that it had not seen."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hannan.numerics.compiled import method
from hannan.numerics.state import record
from hannan.numerics.vector import TINY, exp

_PERSISTENCE = 0.5  # of the moving sum
_HALF_OPEN = 2.0  # rounds of evidence, before which less than half of that share is let through
_DISCOUNT = 0.998
_EVIDENCE = record("rounds", "gain", "smoothed", "squares", "t", "rows", "sum_gain")


class Gate(NamedTuple):
    """The share let through is logistic in a t statistic for the gain from letting through more.

    The gains are summed over each round, and the variance is taken of their moving sum, as Newey and West's is. So
    neither many rows nor a run of like rounds, such as the rise to a peak, is taken for much evidence.
    """

    odds_against: float
    sharpness: float
    evidence: NDArray[Any]

    @staticmethod
    def start(odds_against: float, sharpness: float, slots: int) -> "Gate":
        return Gate(odds_against, sharpness, np.zeros(slots, _EVIDENCE))

    @method
    def share(self, slot: int) -> float:
        own = self.evidence[slot]
        if own.rows:
            own.rounds += 1
            own.gain, own.smoothed = _DISCOUNT * own.gain + own.sum_gain, _PERSISTENCE * own.smoothed + own.sum_gain
            own.squares = _DISCOUNT**2 * own.squares + (1 - _PERSISTENCE**2) * own.smoothed**2
            own.t = own.gain / math.sqrt(own.squares * (1 + 1 / own.rounds) + TINY)
            own.rows = own.sum_gain = 0.0
        return own.rounds**2 / (own.rounds**2 + _HALF_OPEN**2) / (1 + self.odds_against * exp(-self.sharpness * own.t))  # type: ignore[no-any-return]

    @method
    def judge(self, slot: int, correction: float, tangent: float) -> None:
        """`tangent` is the loss's slope at the forecast that had its share of `correction`."""
        own = self.evidence[slot]
        own.rows += correction != 0
        own.sum_gain -= tangent * correction
