"""How a seller has done, beside the best fixed price."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hannan.numerics.arrays import Floats
from hannan.online.driver import OnlineDriver
from hannan.pricing import demand
from hannan.pricing.auction import Auction
from hannan.pricing.imed import IMED
from hannan.pricing.lower_bound import best_by_lower_bound
from hannan.pricing.model import BOUGHT, OFFERED, VALUED, SellerModel
from hannan.pricing.myerson import Optimum, checked_values, of_sample
from hannan.pricing.terms import Prices, Terms
from hannan.rules import Bound, Rule
from hannan.schedule import Timing

CONFIDENCE = 0.95


class Account:
    """Revenue, net of cost, beside the best fixed price: exact given `values`, and else from the counts by price."""

    def __init__(self, driver: OnlineDriver[SellerModel], terms: Terms, values: Floats | None = None) -> None:
        self._driver, self.model, self.terms, self.values = driver, driver.model, terms, values
        totals = self.model.totals[0]
        self.buyers, self.sales, self.revenue = int(totals["buyers"]), int(totals["sales"]), float(totals["revenue"])
        self.is_estimate = values is None and terms.feedback == "sales"

    @cached_property
    def best(self) -> Optimum | None:
        """None until there is a buyer to judge by."""
        prices, counts, cost = self.model.prices, self.model.counts, self.terms.cost
        if not self.buyers:
            return None
        if self.values is not None:
            return of_sample(self.values, self.terms, cost, CONFIDENCE)
        if not self.is_estimate:
            paying = counts[VALUED, ::-1].cumsum()[::-1]
            return Optimum.of(demand.from_values(prices, paying, self.buyers, cost, CONFIDENCE))
        curve = demand.from_sales(prices, counts[OFFERED], counts[BOUGHT], cost, CONFIDENCE)
        # The curve's own peak may rest on one lucky sale.
        scratch, margins = np.zeros((2, prices.size)), np.where(counts[OFFERED] > 0, prices - cost, 0)
        place, earned = best_by_lower_bound(prices, margins, counts[OFFERED], counts[BOUGHT], scratch)
        return Optimum.of(curve, curve.prices == prices[place] if earned > 0 else True)

    @property
    def bound(self) -> Bound:
        """The theorem's limit on `expected_regret`, or the reason that there is none."""
        bound, ceiling = self.model.bound(), self.model.ceiling
        if bound.value is not None and ceiling.moves and self.best_price > ceiling.high:
            return Bound(None, "the best fixed price is above the range that earlier values set")
        return bound

    @property
    def best_price(self) -> float:
        return self.best.price if self.best else math.nan

    @property
    def best_revenue(self) -> float:
        return self.best.revenue * self.buyers if self.best else 0.0

    @property
    def regret(self) -> float:
        return self.best_revenue - self.revenue

    @property
    def expected_regret(self) -> float:
        """With bids seen, the regret averaged over the draws: what `bound` limits. Otherwise NaN."""
        policy = self.model.policy
        if isinstance(policy, Auction) and not self.model.totals[0]["overlapped"]:
            return self.best_revenue - float(policy.totals[0]["expected"])
        return math.nan

    @property
    def restarts(self) -> int:
        """How often demand was seen to shift."""
        return int(self.model.policy.status[0]["restarts"]) if isinstance(self.model.policy, IMED) else 0

    @property
    def leading_price(self) -> float:
        """The allowed price that looks best since demand last shifted. NaN for rules that track no leader."""
        policy = self.model.policy
        return policy.leading_price() if isinstance(policy, IMED) else math.nan

    @cached_property
    def next_price(self) -> float:
        """What the next buyer would be offered."""
        unknown = np.full(1, np.nan)
        return float(self._driver.copy().play(unknown, unknown, Timing())[0, 0])

    def to_dict(self) -> dict[str, Any]:
        names = "buyers sales revenue best_price best_revenue regret is_estimate next_price leading_price restarts"
        return {name: getattr(self, name) for name in names.split()} | {
            "bound": self.bound.value,
            "bound_reason": self.bound.reason or None,
            "feedback": self.terms.feedback,
            "rule": self.terms.rule_name,
            "cost": self.terms.cost,
            "seed": self._driver.seed,
        }


class Replay(Account):
    """An account, with the price that each buyer was offered and the probability that it had."""

    posted: Floats
    probabilities: Floats


def replay(
    values: ArrayLike,
    prices: Prices,
    *,
    feedback: str = "sales",
    cost: float = 0.0,
    rule: str | Rule = "auto",
    seed: int | None = 0,
    block: int = 1,
    delay: int = 0,
) -> Replay:
    """Sell to buyers with these values in turn, as a `Seller` would.

    Parameters
    ----------
    values
        The most that each buyer would pay.
    prices, feedback, cost, rule, seed
        As for `hannan.Seller`.
    block, delay
        How many buyers are offered prices at once, and how many blocks late their answers come.

    Examples
    --------
    >>> sales = replay([12] * 500, [5, 10, 15])
    >>> sales.best_price, sales.revenue > 0.95 * sales.best_revenue
    (10.0, True)
    """
    sample, terms = checked_values(values), Terms.parse(prices, cost, feedback, rule)
    driver = OnlineDriver(SellerModel.start(terms), seed)
    issued = driver.play(np.full(sample.size, np.nan), sample, Timing.parse(block, delay))
    result = Replay(driver, terms, sample)
    result.posted, result.probabilities = issued
    return result
