"""The default when only sale or no sale is seen."""

import math
from typing import Any, NamedTuple

import numpy as np

from hannan.numerics.arrays import Floats
from hannan.numerics.compiled import inline
from hannan.numerics.draws import pick
from hannan.numerics.state import record
from hannan.numerics.vector import HUGE, exp, fill, total
from hannan.pricing.policy import price_index, regrouped
from hannan.pricing.support import RUN_GROWTH, best_supported, supported

OFFERS, SALES, FIT, ALARMS = range(4)  # rows of `counts`. FIT is the log likelihood at the observed sale rate
_SHIFTS = (2.0, 0.5)  # each alarm listens for the odds of a sale to be multiplied by one of these
_ALARM = 12.0  # the log likelihood ratio that is acted on
_BOLDNESS = 1.5  # 1 explores as much as endless selling would repay; 2 is at times stuck on a poor price
_PROBES = 0.25  # over √t
_HUNCH = 20.0  # so many times more, while a price that seemed hopeless keeps selling
_TALLY = record("restarts", "recall", "leader", "lead", "has_challenger", "safe_offers", "hunch", "has_log")


class Pooled(NamedTuple):
    """Posts the price with the least evidence against its being the best. No regret theorem is claimed.

    The leader earns r a buyer, so price k needs the sale rate q = r / marginₖ to tie. Demand falls with price, so each
    price j ≤ k that sells less often than q is evidence against k: Eₖ = 1.5 Σ nⱼ KL(rateⱼ, q), from mₖ offers.
    The price with the least Eₖ + ln(1 + mₖ) is posted. While other offers are open that would repeat one experiment
    for a whole batch, so then the price is drawn in proportion to exp(−Eₖ).

    When a price's sale rate shifts, the counts are shelved and learning starts afresh. Real buyers come in bursts, so
    they are taken back if they turn out to predict better. A rise in demand above the leader need not show at the
    leader, so a share of the offers that falls as 1/√t goes to the likeliest higher price, and a larger share
    just after a sale at a price that had earned under half of r.

    The rule tries a lucky price until the luck runs out, but a log does not, and may hold each price only once. So
    once someone else has posted a price, the leader is the `supported` one, and evidence comes from runs of prices.

    After IMED and MED: Honda and Takemura (2015), JMLR 16, and (2011), Machine Learning 85. Alarms are Page's CUSUM.
    """

    prices: Floats
    margins: Floats  # zero for a price that may not be posted
    always_draws: bool
    counts: Floats
    shelf: Floats  # the offers and sales that a restart set aside
    tally: Any
    scores: Floats  # scratch
    rates: Floats  # scratch

    @staticmethod
    def start(prices: Floats, margins: Floats, always_draws: bool) -> "Pooled":
        counts = np.zeros((ALARMS + len(_SHIFTS), prices.size))
        return Pooled(
            prices,
            margins,
            always_draws,
            counts,
            np.zeros((2, prices.size)),
            np.zeros(1, _TALLY),
            np.zeros(prices.size),
            np.zeros((2, prices.size)),
        )

    def choose_price(self, draw: float, crowded: bool) -> tuple[float, float]:
        counts, scores, tally, drawn = self.counts, self.scores, self.tally[0], crowded or self.always_draws
        probe = min(_PROBES * (_HUNCH if tally.hunch else 1.0) / math.sqrt(1 + total(counts[OFFERS])), _PROBES)
        leader = int(tally.leader)
        offers, sales = counts[OFFERS, leader], counts[SALES, leader]
        # Until another price is tried, the evidence against each only grows with the leader's revenue.
        is_safe = offers < tally.safe_offers and self.margins[leader] * sales >= tally.lead * offers
        if is_safe and not drawn and draw >= probe:
            return self.prices[leader], 1 - probe * tally.has_challenger

        if tally.has_log:
            leader, tally.lead = supported(self.prices, self.margins, counts[OFFERS], counts[SALES], self.rates)
        else:
            leader, tally.lead = _leader(self.margins, counts[OFFERS], counts[SALES])
        _score(self.margins, counts, leader, tally.lead, tally.has_log > 0, drawn, scores)
        favourite, challenger = _least(scores, 0), _least(scores, leader + 1)
        tally.leader, tally.has_challenger, tally.safe_offers = leader, challenger >= 0, 0.0
        probe *= tally.has_challenger
        if not drawn:
            scores[leader] = HUGE
            tally.safe_offers = math.expm1(min(scores[_least(scores, 0)], 100.0)) - 1e-6
        for k in range(scores.size):
            scores[k] = (exp(-scores[k]) if scores[k] < HUGE else 0.0) if drawn else 1.0 * (k == favourite)
        mass = total(scores)
        k = challenger if draw < probe else pick(scores, (draw - probe) / (1 - probe) * mass)
        return self.prices[k], (1 - probe) * scores[k] / mass + probe * (k == challenger)

    def hear_buyer(self, price: float, chance: float, value: float) -> None:
        counts, shelf, k, sold = self.counts, self.shelf, price_index(self.prices, price), value >= price
        tally, rate, loudest = self.tally[0], _rate(counts[OFFERS, k], counts[SALES, k]), 0.0
        for i in range(len(_SHIFTS)):
            surprise = math.log((_SHIFTS[i] if sold else 1.0) / (1 + rate * (_SHIFTS[i] - 1)))
            counts[ALARMS + i, k] = max(counts[ALARMS + i, k] + surprise, 0.0)
            loudest = max(loudest, counts[ALARMS + i, k])
        if shelf[OFFERS, k]:
            pooled = _rate(counts[OFFERS, k] + shelf[OFFERS, k], counts[SALES, k] + shelf[SALES, k])
            tally.recall = max(tally.recall + math.log(pooled / rate if sold else (1 - pooled) / (1 - rate)), 0.0)
        if k > tally.leader:
            tally.hunch = sold and 2 * rate * self.margins[k] < tally.lead
        if np.isnan(chance):
            tally.has_log, tally.safe_offers = 1.0, 0.0
        if k != tally.leader or max(loudest, tally.recall) > _ALARM:
            tally.safe_offers = 0.0
        if loudest > _ALARM:
            tally.restarts, tally.recall = tally.restarts + 1, 0.0
            if total(counts[OFFERS]) > total(shelf[OFFERS]):
                for j in range(self.prices.size):
                    shelf[OFFERS, j], shelf[SALES, j] = counts[OFFERS, j], counts[SALES, j]
            for row in range(len(counts)):
                fill(counts[row], 0.0)
        elif tally.recall > _ALARM:
            tally.restarts, tally.recall = tally.restarts - 1, 0.0
            for j in range(self.prices.size):
                _count(counts, j, shelf[OFFERS, j], shelf[SALES, j])
                shelf[OFFERS, j] = shelf[SALES, j] = 0.0
        _count(counts, k, 1.0, 1.0 * sold)

    def inherit(self, old: "Pooled") -> None:
        """Take over what was learned on other prices."""
        self.counts[:], self.shelf[:] = (regrouped(rows, old.prices, self.prices) for rows in (old.counts, old.shelf))
        for k in np.flatnonzero(regrouped(np.ones((1, old.prices.size)), old.prices, self.prices) > 1).tolist():
            _count(self.counts, k, 0.0, 0.0)  # likelihoods do not add up where prices merge, and nor do alarms
            self.counts[ALARMS:, k] = 0.0
        kept = ["restarts", "recall", "has_log"]
        self.tally[kept] = old.tally[kept]

    def leading_price(self) -> float:
        evidence = self.margins, self.counts[OFFERS], self.counts[SALES]
        has_log = self.tally[0]["has_log"]
        leader, lead = best_supported(self.prices, *evidence, self.rates) if has_log else _leader(*evidence)
        return float(self.prices[leader]) if lead else math.nan


@inline
def _score(margins: Floats, counts: Floats, leader: int, lead: float, has_log: bool, drawn: bool, out: Floats) -> None:
    """Write each price's evidence, or its index if it is not to be `drawn`. The `leader` earns `lead` a buyer."""
    offers, sales, fit = counts[OFFERS], counts[SALES], counts[FIT]
    for k in range(margins.size):
        if k == leader:
            out[k] = 0.0 if drawn else math.log(1 + offers[k])
        elif margins[k] <= lead:
            out[k] = HUGE
        elif has_log:
            evidence, tried = _worst_run(offers, sales, k, max(lead / margins[k], 1e-9))
            out[k] = evidence if drawn else evidence + math.log(1 + tried)
        else:
            needed = max(lead / margins[k], 1e-9)
            tried = bought = fitted = 0.0
            for j in range(k + 1):
                against = 1.0 if sales[j] < needed * offers[j] else 0.0
                tried += against * offers[j]
                bought += against * sales[j]
                fitted += against * fit[j]
            out[k] = _evidence(fitted, tried, bought, needed)
            if not drawn:
                out[k] += math.log(1 + tried + (1 - against) * offers[k])


@inline
def _worst_run(offers: Floats, sales: Floats, k: int, needed: float) -> tuple[float, float]:
    """The most evidence against a sale rate of `needed` in a run of prices from k down, and its number of offers.

    Taken price by price, single offers would count every refusal and no sale.
    """
    most, behind, tried, bought, judged = 0.0, offers[k], 0.0, 0.0, 0.0
    for j in range(k, -1, -1):
        tried, bought = tried + offers[j], bought + sales[j]
        if bought < needed * tried and tried >= RUN_GROWTH * judged:
            judged, evidence = tried, _evidence(_fit(tried, bought), tried, bought, needed)
            if evidence > most:
                most, behind = evidence, tried
    return most, behind


@inline
def _evidence(fit: float, offers: float, sales: float, needed: float) -> float:
    return _BOLDNESS * (fit - sales * math.log(needed) - (offers - sales) * math.log(1 - needed))


@inline
def _leader(margins: Floats, offers: Floats, sales: Floats) -> tuple[int, float]:
    leader, lead = 0, 0.0
    for k in range(margins.size - 1, -1, -1):
        rate = sales[k] / offers[k] if offers[k] else 0.0
        if margins[k] and margins[k] * rate >= lead:
            leader, lead = k, margins[k] * rate
    return leader, lead


@inline
def _least(scores: Floats, first: int) -> int:
    """The place of the least score from `first` on, or −1 if all those are ruled out."""
    place, least = -1, HUGE
    for k in range(first, scores.size):
        if scores[k] < least:
            place, least = k, scores[k]
    return place


@inline
def _rate(offers: float, sales: float) -> float:
    return (sales + 0.5) / (offers + 1)


@inline
def _count(counts: Floats, k: int, more_offers: float, more_sales: float) -> None:
    offers, sales = counts[OFFERS, k] + more_offers, counts[SALES, k] + more_sales
    counts[OFFERS, k], counts[SALES, k] = offers, sales
    counts[FIT, k] = _fit(offers, sales)


@inline
def _fit(offers: float, sales: float) -> float:
    return _log_share(sales, offers) + _log_share(offers - sales, offers)


@inline
def _log_share(part: float, whole: float) -> float:
    return part * math.log(part / whole) if part else 0.0
