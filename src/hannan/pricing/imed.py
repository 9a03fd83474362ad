"""The default policy when only sale or no sale is seen: IMED, or its randomised form MED."""

import math
from typing import Any, NamedTuple

import numpy as np

from hannan.numerics.arrays import Floats
from hannan.numerics.compiled import inline
from hannan.numerics.draws import pick
from hannan.numerics.state import record, versioned
from hannan.numerics.vector import HUGE, exp, fill, total
from hannan.pricing.lower_bound import RUN_GROWTH, best_by_lower_bound, lower_bound_leader
from hannan.pricing.policy import price_index, regrouped

OFFERS, SALES, FIT, CUSUMS = range(4)  # rows of `counts`. FIT is the log likelihood at the observed sale rate
_SHIFTS = (2.0, 0.5)  # each CUSUM tests whether the odds of a sale have been multiplied by one of these
_THRESHOLD = 12.0  # the log likelihood ratio at which a CUSUM fires
_EVIDENCE_SCALE = 1.5  # 1 suits an infinite horizon; 2 explores so little that it can stay on a poor price
_EXPLORATION = 0.25  # over √t, the share of offers that explore
_AFTER_SURPRISE = 20.0  # multiplies that share while a price that seemed hopeless keeps selling
_WARIER = 3.0  # multiplies the threshold for each restart that was undone
_BURST_MEMORY = 20_000.0  # demand counts as bursty for this many offers after the last sign of it
_NEIGHBOURS = 0.2  # the share of offers that then goes to the prices on either side of the leader
_CLOSE = 0.85  # provided that they earn this share of what it does
_BURST = 150.0  # a price with fewer offers may have met one burst with them all, so it is tried again first
_REACH = 4  # if it is within this many prices of the leader
_STATUS = record(
    "restarts",
    "undo_cusum",  # the evidence that the counts from before the last restart predict better
    "false_alarms",  # the restarts that were undone, while demand has been bursty
    "bursty_for",  # how many more offers
    "leader",
    "leader_revenue",
    "has_challenger",  # whether any higher price could still beat the leader
    "safe_offers",  # below this many offers at the leader, no other index can overtake its own
    "surprise_sale",
    "has_log",  # whether any price was posted elsewhere
)


@versioned(2)
class IMED(NamedTuple):
    """Posts the price with the least evidence against its being the best. No regret theorem is claimed.

    The leader, the price that has earned most, earns r a buyer, so price k needs the sale rate q = r / marginₖ to tie.
    Demand falls with price, so each price j ≤ k that sells less often than q is evidence against k:
    Eₖ = 1.5 Σ nⱼ KL(rateⱼ, q), from mₖ offers. The price with the least Eₖ + ln(1 + mₖ) is posted. While other offers
    are open, that would give a whole batch the same price, so it is then drawn in proportion to exp(−Eₖ), as in MED.

    CUSUM tests watch each price's sale rate. When one detects a shift, the counts are set aside and learning restarts.
    Real buyers come in bursts, so another CUSUM undoes the restart if the old counts turn out to predict better.
    Each such false alarm triples the evidence that a restart needs. A burst also flatters or wrongs whichever price
    it meets, so while bursts last, up to a fifth of the offers go to the leader's neighbours.

    A rise in demand above the leader need not show at the leader. So a share of the offers, falling as 1/√t, explores
    the likeliest higher price. The share is larger just after a sale at a price that had earned under half of r.

    A shop's log may hold each price only once, and does not retry a lucky one as this policy would. So once a price has
    been posted elsewhere, the leader is chosen by a lower confidence bound, and evidence comes from runs of prices.

    After IMED and MED: Honda and Takemura (2015), JMLR 16, and (2011), Machine Learning 85. CUSUM is Page's.
    """

    prices: Floats
    margins: Floats  # zero for a price that may not be posted
    always_draws: bool
    counts: Floats
    old_counts: Floats  # the offers and sales that a restart set aside
    status: Any
    scores: Floats  # scratch
    rates: Floats  # scratch

    @staticmethod
    def start(prices: Floats, margins: Floats, always_draws: bool) -> "IMED":
        counts = np.zeros((CUSUMS + len(_SHIFTS), prices.size))
        return IMED(
            prices,
            margins,
            always_draws,
            counts,
            np.zeros((2, prices.size)),
            np.zeros(1, _STATUS),
            np.zeros(prices.size),
            np.zeros((2, prices.size)),
        )

    def choose_price(self, draw: float, others_open: bool) -> tuple[float, float]:
        counts, scores, status, drawn = self.counts, self.scores, self.status[0], others_open or self.always_draws
        exploration = min(
            _EXPLORATION * (_AFTER_SURPRISE if status.surprise_sale else 1.0) / math.sqrt(1 + total(counts[OFFERS])),
            _EXPLORATION,
        )
        leader = int(status.leader)
        offers, sales = counts[OFFERS, leader], counts[SALES, leader]
        # Until another price is tried, the evidence against each only grows with the leader's revenue.
        is_safe = offers < status.safe_offers and self.margins[leader] * sales >= status.leader_revenue * offers
        if is_safe and not drawn and draw >= exploration:
            return self.prices[leader], 1 - exploration * status.has_challenger

        if status.has_log:
            leader, status.leader_revenue = lower_bound_leader(
                self.prices, self.margins, counts[OFFERS], counts[SALES], self.rates
            )
        else:
            leader, status.leader_revenue = _leader(self.margins, counts[OFFERS], counts[SALES])
        _score(self.margins, counts, leader, status.leader_revenue, status.has_log > 0, drawn, scores)
        favourite, challenger = _least(scores, 0), _least(scores, leader + 1)
        status.leader, status.has_challenger, status.safe_offers = leader, challenger >= 0, 0.0
        exploration *= status.has_challenger
        if not (drawn or status.bursty_for):
            scores[leader] = HUGE
            status.safe_offers = math.expm1(min(scores[_least(scores, 0)], 100.0)) - 1e-6
        for k in range(scores.size):
            if drawn:
                scores[k] = exp(-scores[k]) if scores[k] < HUGE else 0.0
            else:
                scores[k] = 1.0 if k == favourite else 0.0
        if status.bursty_for:
            _add_neighbours(self, leader, total(scores) * _NEIGHBOURS / 2 / (1 - _NEIGHBOURS))
        mass = total(scores)
        k = challenger if draw < exploration else pick(scores, (draw - exploration) / (1 - exploration) * mass)
        return self.prices[k], (1 - exploration) * scores[k] / mass + exploration * (k == challenger)

    def learn_offer(self, price: float, chance: float, value: float) -> None:
        _learn(self, price_index(self.prices, price), np.isnan(chance), 1.0, 1.0 if value >= price else 0.0)

    def learn_counts(self, price: float, offers: float, sales: float) -> None:
        _learn(self, price_index(self.prices, price), True, offers, sales)

    def inherit(self, old: "IMED") -> None:
        """Take over what was learned on other prices."""
        self.counts[:], self.old_counts[:] = (
            regrouped(rows, old.prices, self.prices) for rows in (old.counts, old.old_counts)
        )
        for k in np.flatnonzero(regrouped(np.ones((1, old.prices.size)), old.prices, self.prices) > 1).tolist():
            _count(self.counts, k, 0.0, 0.0)  # likelihoods do not add up where prices merge, and nor do CUSUMs
            self.counts[CUSUMS:, k] = 0.0
        kept = ["restarts", "undo_cusum", "false_alarms", "bursty_for", "has_log"]
        self.status[kept] = old.status[kept]

    def leading_price(self) -> float:
        evidence = self.margins, self.counts[OFFERS], self.counts[SALES]
        has_log = self.status[0]["has_log"]
        leader, leader_revenue = (
            best_by_lower_bound(self.prices, *evidence, self.rates) if has_log else _leader(*evidence)
        )
        return float(self.prices[leader]) if leader_revenue else math.nan


@inline
def _learn(own: IMED, k: int, is_logged: bool, offers: float, sales: float) -> None:
    counts, old_counts, status = own.counts, own.old_counts, own.status[0]
    rate, largest_cusum = _rate(counts[OFFERS, k], counts[SALES, k]), 0.0
    # Many offers at once are judged against a rate that may rest on fewer, and one odd day is no shift.
    trust, most = (counts[OFFERS, k] + 1) / (counts[OFFERS, k] + offers), _THRESHOLD / 3 if offers > 1 else HUGE
    for i in range(len(_SHIFTS)):
        log_ratio = sales * math.log(_SHIFTS[i]) - offers * math.log(1 + rate * (_SHIFTS[i] - 1))
        counts[CUSUMS + i, k] = max(counts[CUSUMS + i, k] + min(trust * log_ratio, most), 0.0)
        largest_cusum = max(largest_cusum, counts[CUSUMS + i, k])
    if old_counts[OFFERS, k]:
        pooled = _rate(counts[OFFERS, k] + old_counts[OFFERS, k], counts[SALES, k] + old_counts[SALES, k])
        log_ratio = sales * math.log(pooled / rate) + (offers - sales) * math.log((1 - pooled) / (1 - rate))
        status.undo_cusum = max(status.undo_cusum + min(trust * log_ratio, most), 0.0)
    if k > status.leader:
        status.surprise_sale = sales > 0 and offers == 1 and 2 * rate * own.margins[k] < status.leader_revenue
    if is_logged:
        status.has_log, status.safe_offers = 1.0, 0.0
    if k != status.leader or max(largest_cusum, status.undo_cusum) > _THRESHOLD:
        status.safe_offers = 0.0
    threshold = _THRESHOLD
    if status.bursty_for:
        status.bursty_for = _BURST_MEMORY if largest_cusum > _THRESHOLD else status.bursty_for - 1
        status.false_alarms *= status.bursty_for > 0
        threshold *= _WARIER**status.false_alarms
    if largest_cusum > threshold:
        status.restarts, status.undo_cusum = status.restarts + 1, 0.0
        if total(counts[OFFERS]) > total(old_counts[OFFERS]):
            for j in range(own.prices.size):
                old_counts[OFFERS, j], old_counts[SALES, j] = counts[OFFERS, j], counts[SALES, j]
        for row in range(len(counts)):
            fill(counts[row], 0.0)
    elif status.undo_cusum > _THRESHOLD:
        status.restarts, status.undo_cusum = status.restarts - 1, 0.0
        status.false_alarms, status.bursty_for = status.false_alarms + 1, _BURST_MEMORY
        for j in range(own.prices.size):
            _count(counts, j, old_counts[OFFERS, j], old_counts[SALES, j])
            old_counts[OFFERS, j] = old_counts[SALES, j] = 0.0
    _count(counts, k, offers, sales)


@inline
def _add_neighbours(own: IMED, leader: int, weight: float) -> None:
    """On each side, weight the nearest price that has had few offers, or else the next if it earns nearly as much."""
    offers, sales, leading = own.counts[OFFERS], own.counts[SALES], own.status[0].leader_revenue
    for step in (-1, 1):
        chosen, passed = -1, 0
        for k in range(leader + step, offers.size if step > 0 else -1, step):
            if own.margins[k] <= leading:
                continue
            passed += 1
            if passed > _REACH:
                break
            if offers[k] < _BURST:
                chosen = k
                break
            if passed == 1 and own.margins[k] * sales[k] >= _CLOSE * leading * offers[k]:
                chosen = k
        if chosen >= 0:
            own.scores[chosen] += weight


@inline
def _score(
    margins: Floats, counts: Floats, leader: int, leader_revenue: float, has_log: bool, drawn: bool, out: Floats
) -> None:
    """Write each price's evidence Eₖ or, unless the price is to be `drawn`, its index Eₖ + ln(1 + mₖ)."""
    offers, sales, fit = counts[OFFERS], counts[SALES], counts[FIT]
    for k in range(margins.size):
        if k == leader:
            out[k] = 0.0 if drawn else math.log(1 + offers[k])
        elif margins[k] <= leader_revenue:
            out[k] = HUGE
        elif has_log:
            evidence, tried = _worst_run(offers, sales, k, max(leader_revenue / margins[k], 1e-9))
            out[k] = evidence if drawn else evidence + math.log(1 + tried)
        else:
            needed = max(leader_revenue / margins[k], 1e-9)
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
    most, offers_behind, tried, bought, judged = 0.0, offers[k], 0.0, 0.0, 0.0
    for j in range(k, -1, -1):
        tried, bought = tried + offers[j], bought + sales[j]
        if bought < needed * tried and tried >= RUN_GROWTH * judged:
            judged, evidence = tried, _evidence(_fit(tried, bought), tried, bought, needed)
            if evidence > most:
                most, offers_behind = evidence, tried
    return most, offers_behind


@inline
def _evidence(fit: float, offers: float, sales: float, needed: float) -> float:
    return _EVIDENCE_SCALE * (fit - sales * math.log(needed) - (offers - sales) * math.log(1 - needed))


@inline
def _leader(margins: Floats, offers: Floats, sales: Floats) -> tuple[int, float]:
    leader, leader_revenue = 0, 0.0
    for k in range(margins.size - 1, -1, -1):
        rate = sales[k] / offers[k] if offers[k] else 0.0
        if margins[k] and margins[k] * rate >= leader_revenue:
            leader, leader_revenue = k, margins[k] * rate
    return leader, leader_revenue


@inline
def _least(scores: Floats, first: int) -> int:
    """The index of the least score from `first` on, or −1 if all those are ruled out."""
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
