"""The highest price allowed where the user gave no range: set from earlier buyers alone."""

import math
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

from hannan.numerics.arrays import Floats
from hannan.numerics.compiled import inline
from hannan.numerics.state import record
from hannan.pricing.terms import LARGEST, exact

_BINS_PER_OCTAVE, _LOWEST_OCTAVE, _OCTAVES = 16, -30, 80
_EDGES = 2.0 ** (_LOWEST_OCTAVE + np.arange(_BINS_PER_OCTAVE * _OCTAVES) / _BINS_PER_OCTAVE)
_HEADROOM = 2.0  # times the best margin so far
_COARSEST = 8  # the grid is too coarse for a margin below this fraction of the highest
_NEARLY = 0.9  # a range stays while a price in it has earned this share of the best one's revenue
_STATUS = record("high", "next_review", "buyers_before")


class Ceiling(NamedTuple):
    """A histogram of the margins that buyers would have paid, and the range that was last chosen from it.

    The range ends at twice the best margin among those that about log₂ T of the T buyers so far would pay, so that a
    few huge values cannot stretch it. It is reviewed each time that T grows by a quarter.

    After the guarded empirical reserve of Dhangwatnotai, Roughgarden and Yan (2015), "Revenue maximization with a
    single sample", Games and Economic Behavior 91.
    """

    margins: Floats  # empty where the range is fixed
    status: Any

    @staticmethod
    def fixed() -> "Ceiling":
        return Ceiling(np.zeros(0), np.zeros(1, _STATUS))

    @staticmethod
    def start(cost: float) -> "Ceiling":
        """The first buyer is priced blind."""
        return Ceiling(np.zeros(_EDGES.size), np.array([(_round_up(cost, max(cost, 1.0)), 1, 0)], _STATUS))

    @property
    def moves(self) -> bool:
        return self.margins.size > 0

    @property
    def high(self) -> float:
        return float(self.status[0]["high"])

    def review(self, cost: float) -> bool:
        """Choose the range anew if it no longer fits, and return whether it changed."""
        status, paying = self.status[0], self.margins[::-1].cumsum()[::-1]
        status["next_review"] += 1 + status["next_review"] // (4 if paying[0] else 16)
        revenue = np.where(paying >= int(paying[0]).bit_length(), _EDGES * paying, 0.0)
        widest, before = self.high - cost, self.high
        if revenue[(widest / _COARSEST <= _EDGES) & (widest >= _EDGES)].max(initial=0) < _NEARLY * revenue.max():
            status["high"] = _round_up(cost, max(_HEADROOM * _EDGES[revenue.argmax()], 1e-6 * cost))
        return self.high != before

    def values_at(self, prices: Floats, cost: float) -> Floats:
        """About how many buyers would pay each of these `prices`, and not the next."""
        places = np.searchsorted(prices, cost + _EDGES, "right")
        return np.bincount(places, self.margins, prices.size + 1)[1:].astype(np.float64)


@inline
def count_margin(ceiling: Ceiling, margin: float) -> None:
    if ceiling.margins.size and 0 < margin <= LARGEST:
        ceiling.margins[int(max(math.log2(margin) - _LOWEST_OCTAVE, 0.0) * _BINS_PER_OCTAVE)] += 1


def _round_up(cost: float, margin: float) -> float:
    """The first round price that is at least `margin` above the cost."""
    step = Decimal(1).scaleb(exact(margin).adjusted())
    return min(float(math.ceil((exact(cost) + exact(margin)) / step) * step), LARGEST)
