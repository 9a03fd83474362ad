"""The take-it-or-leave-it auction, in which each buyer's bid is seen after the price is set."""

import math
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

from hannan.errors import InputError
from hannan.numerics.arrays import Floats
from hannan.numerics.compiled import inline
from hannan.numerics.draws import pick
from hannan.numerics.state import map_fields, record
from hannan.numerics.vector import dot, gap, normalise
from hannan.online.driver import FOREVER
from hannan.pricing.terms import Terms, exact
from hannan.rules import Bound, Rule, Swap
from hannan.rules.base import bound_of, start

_FIRST_BUYERS, _LAST_STAGE = 250, 8
_TOTALS = record("weights_are_current", "expected", "rounding_loss")


class Auction(NamedTuple):
    """Prices are the experts of any rule, and one is drawn: posting their average would earn far less.

    The price is fixed before the bid, so bidding one's value is a dominant strategy. A range is cut into at least √T
    intervals: each time the number of buyers T quadruples, every interval splits in two, and both halves inherit what
    the rule has learned, as if they had been identical experts all along. Rounding a price down to the grid loses less
    than two intervals' width on each buyer. So with Hedge or AdaHedge, the expected regret against every price in the
    range is O(√(T log T)), whatever the values.

    Blum, Kumar, Rudra and Wu (2004), "Online learning in online auctions", Theoretical Computer Science 324.
    """

    rule: Rule
    prices: Floats
    cost: float
    low: float
    high: float
    rounding: float  # the most that a price loses by being rounded down to the grid
    stage: int
    lasts_until: int
    totals: Any
    weights: Floats
    losses: Floats  # scratch
    awake: Floats

    @staticmethod
    def start(terms: Terms, stage: int = 0, learned: Rule | None = None) -> "Auction":
        if terms.ranged and isinstance(terms.rule, Swap) and isinstance(terms.rule.rule, Swap):
            raise InputError("A Swap inside a Swap cannot follow a grid that refines. Give a list of prices.")
        prices, rounding = _grid_prices(terms, stage) if terms.ranged else (terms.grid(), 0.0)
        rule = start(terms.rule, 1, prices.size) if learned is None else learned  # type: ignore[arg-type]
        until = _FIRST_BUYERS * 4**stage if terms.ranged and stage < _LAST_STAGE else FOREVER
        arrays = np.zeros(1, _TOTALS), np.zeros(prices.size), np.zeros(prices.size), np.ones(prices.size)
        return Auction(rule, prices, terms.cost, terms.prices[0], terms.prices[-1], rounding, stage, until, *arrays)

    def refined(self) -> "Auction":
        def doubled(_: str, value: Any) -> Any:
            for axis in np.flatnonzero(np.equal(getattr(value, "shape", ()), self.prices.size)):
                value = value.repeat(2, axis)
            return value

        terms = Terms((self.low, self.high), True, self.cost, "bids", self.rule)
        finer = Auction.start(terms, self.stage + 1, map_fields(self.rule, doubled))
        finer.totals[0] = 0, self.totals[0]["expected"], self.totals[0]["rounding_loss"]
        return finer

    def choose_price(self, draw: float, others_open: bool) -> tuple[float, float]:
        _weigh(self)
        price, chance = self.prices[pick(self.weights, draw)], 0.0
        for k in range(self.prices.size):  # intervals that reach past an end of the range share its price
            chance += self.weights[k] * (self.prices[k] == price)
        return price, chance

    def learn_offer(self, price: float, chance: float, value: float) -> None:
        """A late bid is learned against the current weights, since a ticket with every weight would be large."""
        _weigh(self)
        losses, totals, unit = self.losses, self.totals[0], self.high - self.cost
        for k in range(losses.size):
            losses[k] = (self.cost - self.prices[k]) / unit * (value >= self.prices[k])
        incurred = dot(self.weights, losses)
        for k in range(losses.size):
            losses[k] = incurred + gap(losses[k], incurred)
        self.rule.learn(0, self.awake, self.weights, losses, incurred)
        totals.weights_are_current = 0.0
        totals.expected -= incurred * unit
        totals.rounding_loss += self.rounding

    def bound(self) -> Bound:
        """The bound on the regret of the revenue expected over the draws, in the user's currency."""
        if (own := bound_of(self.rule)).per_expert is None:
            return own
        return Bound(own.per_expert * (self.high - self.cost) + self.totals[0]["rounding_loss"])


@inline
def _weigh(auction: Auction) -> None:
    if not auction.totals[0].weights_are_current:
        auction.rule.weigh(0, auction.awake, auction.weights)
        normalise(auction.weights, auction.awake)
        auction.totals[0].weights_are_current = 1.0


def _grid_prices(terms: Terms, stage: int) -> tuple[Floats, float]:
    """Each interval's price, which is its lower edge cut to few digits; and the most that rounding down to it loses."""
    low, high = max(terms.prices[0], terms.cost), terms.prices[1]
    first_width, parts = terms.step(math.sqrt(_FIRST_BUYERS)), 2**stage
    width = first_width / parts
    digit = Decimal(1).scaleb(width.adjusted())
    steps = range(int(exact(low) // first_width) * parts, int(exact(high) // first_width + 1) * parts)
    prices = np.array([float(k * width // digit * digit) for k in steps]).clip(low, high)
    return np.maximum(prices, prices[prices > terms.cost][0]), float(width + digit)
