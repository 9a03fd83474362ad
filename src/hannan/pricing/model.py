"""The compiled model behind `Seller`: a pricing policy, and the counts of offers and sales."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from hannan.errors import InputError
from hannan.numerics.arrays import Floats
from hannan.numerics.state import record, versioned
from hannan.online.driver import CHANCE, FOREVER, ISSUED, OnlineDriver
from hannan.online.trace import BinnedTrace
from hannan.pricing.auction import Auction
from hannan.pricing.ceiling import Ceiling, count_margin
from hannan.pricing.imed import IMED
from hannan.pricing.policy import Policy, learn_counts, price_index, regrouped
from hannan.pricing.terms import LARGEST, Terms
from hannan.pricing.tsallis import Tsallis
from hannan.rules import Bound
from hannan.rules.base import unstarted
from hannan.storage.learned import copy_by_name

OFFERED, BOUGHT, VALUED = range(3)  # rows of `counts`. A value counts at the highest price that it would pay
SOLD, REFUSED = math.inf, -math.inf  # the outcome when only the sale, and not the value, is seen
VISITORS, PRODUCT = 2, 3  # in a ticket
_TOTALS = record("open", "overlapped", "buyers", "sales", "revenue")
_COUNTED_STEPS = 1000


@versioned(3)
class SellerModel(NamedTuple):
    """A `ScalarModel`. Its input is a price posted elsewhere, or NaN to choose one. An outcome is a buyer's value.

    A ticket that has `visitors` stands for that many offers, and its outcome is the number sold.
    """

    policy: Policy
    cost: float
    prices: Floats
    counts: Floats
    totals: Any
    trace: BinnedTrace  # of prices, revenue and sales
    ceiling: Ceiling
    sees_values: bool

    @staticmethod
    def start(terms: Terms) -> "SellerModel":
        if terms.follows_values:
            ceiling = Ceiling.start(terms.cost)
            return SellerModel.start(terms.up_to(ceiling.high))._replace(ceiling=ceiling)
        policy: Policy
        prices = terms.grid()
        if terms.feedback == "bids":
            policy, prices = Auction.start(terms), terms.grid(_COUNTED_STEPS)
        elif terms.rule == "tsallis":
            policy = Tsallis.start(prices, prices - terms.cost)
        else:
            allowed, prices = prices, np.union1d(prices, terms.others)
            policy = IMED.start(prices, np.where(np.isin(prices, allowed), prices - terms.cost, 0), terms.rule == "med")
        counts, totals, trace = np.zeros((3, prices.size)), np.zeros(1, _TOTALS), BinnedTrace.start()
        return SellerModel(policy, terms.cost, prices, counts, totals, trace, Ceiling.fixed(), terms.feedback == "bids")

    @property
    def ticket_type(self) -> np.dtype[Any]:
        return record("issued", "chance", "visitors", "product")

    @property
    def outputs(self) -> int:
        return 2

    @property
    def lasts_until(self) -> int:
        grid = self.policy.lasts_until if isinstance(self.policy, Auction) else FOREVER
        return min(grid, int(self.ceiling.status[0]["next_review"])) if self.ceiling.moves else grid

    def refined(self) -> "SellerModel":
        if isinstance(self.policy, Auction) and self.policy.lasts_until == self.lasts_until:
            return self._replace(policy=self.policy.refined())
        if not self.ceiling.review(self.cost):
            return self
        self.ceiling.status[0]["buyers_before"] = self.totals[0]["buyers"]
        return on_new_range(self)

    def shaped_as(self, saved: Mapping[str, Any]) -> "SellerModel":
        if not self.ceiling.moves or not copy_by_name(saved, {"ceiling.status": self.ceiling.status}):
            return self
        if not (self.cost < self.ceiling.high <= LARGEST and 0 < self.ceiling.status[0]["next_review"] < FOREVER):
            raise InputError("The saved range of prices is not above the cost, or has no next review.")
        return on_new_range(self)

    def is_sound(self) -> bool:
        leader = self.policy.status[0]["leader"] if isinstance(self.policy, IMED) else 0
        return self.trace.is_sound() and 0 <= leader < self.prices.size

    def fill_ticket(self, given: float, draw: float, ticket: Floats) -> None:
        totals = self.totals[0]
        if np.isnan(given):
            ticket[ISSUED], ticket[CHANCE] = self.policy.choose_price(draw, totals.open > 0)
        else:
            ticket[ISSUED], ticket[CHANCE] = given, np.nan
        totals.open += 1

    def close_ticket(self, ticket: Floats, outcome: float) -> None:
        totals, price = self.totals[0], ticket[ISSUED]
        totals.open -= 1
        if np.isnan(outcome):
            return
        posted, valued = max(price_index(self.prices, price), 0), price_index(self.prices, outcome)
        buyers, sold = 1.0, 1.0 if outcome >= price else 0.0
        if ticket[VISITORS]:
            buyers, sold = ticket[VISITORS], outcome
            learn_counts(self.policy, price, buyers, sold)
        else:
            is_on_grid = self.prices[posted] == price or not self.ceiling.margins.size  # and not on an earlier one
            if self.sees_values or is_on_grid:
                self.policy.learn_offer(price, ticket[CHANCE], outcome)
            count_margin(self.ceiling, outcome - self.cost)
            self.counts[VALUED, valued] += valued >= 0
        earned = sold * (price - self.cost)
        self.counts[OFFERED, posted] += buyers
        self.counts[BOUGHT, posted] += sold
        totals.overlapped += totals.open > 0
        totals.buyers, totals.sales, totals.revenue = (
            totals.buyers + buyers,
            totals.sales + sold,
            totals.revenue + earned,
        )
        self.trace.add_rounds(buyers, buyers * price, earned, sold)

    def bound(self) -> Bound:
        """The bound on the regret, in expectation over the draws."""
        if not isinstance(self.policy, Auction | Tsallis):
            return Bound(None, "no theorem covers this rule")
        if self.totals[0]["overlapped"]:
            return Bound(None, "the theorem needs each offer settled before the next is made")
        if (own := self.policy.bound()).per_expert is None:
            return own
        before = self.ceiling.status[0]["buyers_before"]  # each could have paid any price in today's range
        return Bound(own.per_expert + before * (self.ceiling.high - self.cost))


def on_new_range(old: SellerModel) -> SellerModel:
    """The policy starts afresh on the range that the ceiling now gives. The accounts go on."""
    policy, cost = old.policy, old.cost
    if isinstance(policy, Auction):
        terms = Terms((0.0, old.ceiling.high), True, cost, "bids", unstarted(policy.rule))
        new = SellerModel.start(terms)._replace(policy=(auction := Auction.start(terms, policy.stage)))
        auction.totals[0]["expected"] = policy.totals[0]["expected"]
    else:
        rule = "tsallis" if not isinstance(policy, IMED) else "med" if policy.always_draws else "imed"
        new = SellerModel.start(Terms((0.0, old.ceiling.high), True, cost, "sales", rule))
    new.counts[:] = regrouped(old.counts, old.prices, new.prices)
    new.counts[VALUED] = old.ceiling.values_at(new.prices, cost)
    return new._replace(totals=old.totals, trace=old.trace, ceiling=old.ceiling)


def admit(driver: OnlineDriver[SellerModel], terms: Terms, logged: Floats, allow: bool = False) -> Terms:
    """Make room for prices that someone else has posted, and with `allow` let the model post them too."""
    old = driver.model
    if not isinstance(old.policy, IMED):
        raise InputError(
            f"{terms.rule_name} cannot learn from prices that it did not draw itself. "
            "For a log of prices and sales, use the default rule with sales as the feedback."
        )
    if np.isin(logged, old.prices).all():
        return terms
    terms = (terms.up_to(old.ceiling.high) if terms.follows_values else terms).admitting(logged, allow)
    new = SellerModel.start(terms)
    assert isinstance(new.policy, IMED)
    new.counts[:] = regrouped(old.counts, old.prices, new.prices)
    new.policy.inherit(old.policy)
    driver.use(new._replace(totals=old.totals, trace=old.trace))
    return terms
