"""What a way of choosing prices must do."""

from typing import Protocol

import numpy as np

from hannan.numerics.arrays import Floats
from hannan.numerics.compiled import inline, method


class Policy(Protocol):
    @method
    def choose_price(self, draw: float, crowded: bool) -> tuple[float, float]:
        """A price, and the probability that it had. `crowded` says that other offers are still open."""

    @method
    def hear_buyer(self, price: float, chance: float, value: float) -> None:
        """Learn from an offer, which sold if `value >= price`. Where only sales are seen, nothing else is used."""


@inline
def price_index(prices: Floats, price: float) -> int:
    """The place of the highest of the ascending `prices` that is not above `price`, or −1."""
    low, high = 0, prices.size
    while low < high:
        middle = (low + high) // 2
        if prices[middle] <= price:
            low = middle + 1
        else:
            high = middle
    return low - 1


def regrouped(counts: Floats, old: Floats, new: Floats) -> Floats:
    """Rows of `counts` at the `old` prices, each moved to its place among the `new`."""
    rungs = np.searchsorted(new, old, "right") - 1
    return np.array([np.bincount(rungs, row, new.size) for row in counts], np.float64)
