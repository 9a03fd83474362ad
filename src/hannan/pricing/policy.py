"""The interface of a pricing policy."""

from typing import Protocol

import numpy as np

from hannan.numerics.arrays import Floats
from hannan.numerics.compiled import forwarding, inline, method


class Policy(Protocol):
    @method
    def choose_price(self, draw: float, others_open: bool) -> tuple[float, float]:
        """Choose a price from a uniform `draw`. Returns it, and the probability that it had."""

    @method
    def learn_offer(self, price: float, chance: float, value: float) -> None:
        """Learn from an offer, which sold if `value >= price`. Where only sales are seen, nothing else is used."""


@forwarding
def learn_counts(policy: Policy, price: float, offers: float, sales: float) -> None:
    """Learn from many offers at a price that was posted elsewhere. Only a policy that reads logs has this method."""


@inline
def price_index(prices: Floats, price: float) -> int:
    """The index of the highest of the ascending `prices` that is not above `price`, or −1."""
    low, high = 0, prices.size
    while low < high:
        middle = (low + high) // 2
        if prices[middle] <= price:
            low = middle + 1
        else:
            high = middle
    return low - 1


def regrouped(counts: Floats, old: Floats, new: Floats) -> Floats:
    """Move rows of `counts` from the `old` prices to the `new`, each to the highest not above it, or the lowest."""
    indices = (np.searchsorted(new, old, "right") - 1).clip(0)
    return np.array([np.bincount(indices, row, new.size) for row in counts], np.float64)
