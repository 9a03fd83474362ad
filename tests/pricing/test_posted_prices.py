"""Only sale or no sale seen."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq
from scipy.special import rel_entr

import hannan
from benchmarks import buyers
from hannan.pricing import replay

PRICES = np.arange(1, 21) / 20


def expected_chances(margins, offers, sales, drawn, surprise_sale):
    """The rule as its docstring states it."""
    rates = sales / np.maximum(offers, 1)
    leader = np.argmax(margins * rates)
    evidence, pooled = np.full(margins.size, np.inf), offers.copy()
    for k, needed in enumerate(np.maximum(margins[leader] * rates[leader] / margins, 1e-9)):
        if k == leader:
            evidence[k] = 0
        elif needed < 1:
            against = (np.arange(margins.size) <= k) & (sales < needed * offers)
            evidence[k] = 1.5 * offers[against] @ (rel_entr(rates, needed) + rel_entr(1 - rates, 1 - needed))[against]
            pooled[k] += offers[:k] @ against[:k]
    index = evidence if drawn else evidence + np.log1p(pooled)
    chances = np.exp(-index) / np.exp(-index).sum() if drawn else 1.0 * (np.arange(index.size) == index.argmin())
    if leader + 1 < margins.size:
        probe = 0.25 * min((20 if surprise_sale else 1) / np.sqrt(1 + offers.sum()), 1)
        chances *= 1 - probe
        chances[leader + 1 + index[leader + 1 :].argmin()] += probe
    return chances


@given(seed=st.integers(0, 999), rule=st.sampled_from(["imed", "med"]))
def test_every_offer_has_the_probability_that_the_formula_gives(seed, rule):
    rng = np.random.default_rng(seed)
    prices, values = np.sort(rng.uniform(1, 10, 6)), rng.uniform(0, 11, 250)
    run, offers, sales = replay(values, prices, cost=0.5, rule=rule, seed=seed), np.zeros(6), np.zeros(6)
    margins, surprise_sale = prices - 0.5, False
    for value, price, chance in zip(values, run.posted, run.probabilities, strict=True):
        k, earned = prices.tolist().index(price), margins * (sales / np.maximum(offers, 1))
        assert chance == pytest.approx(
            expected_chances(margins, offers, sales, rule == "med", surprise_sale)[k], rel=1e-5
        )
        if k > earned.argmax():
            surprise_sale = value >= price and margins[k] * (sales[k] + 0.5) / (offers[k] + 1) < earned.max() / 2
        offers[k], sales[k] = offers[k] + 1, sales[k] + (value >= price)


@pytest.mark.parametrize("rule", ["imed", "tsallis"])
def test_open_offers_are_drawn_as_often_as_they_say(rule):
    seller = hannan.Seller(PRICES[::4], rule=rule, seed=0)
    for value in np.random.default_rng(0).random(40):
        seller.update(seller.offer(), value=value)
    prices, chances = np.array([seller.offer()[:2] for _ in range(20_001)][1:]).T
    assert len(set(prices)) > 2
    for price in set(prices):
        (chance,) = set(chances[prices == price])
        assert np.mean(prices == price) == pytest.approx(chance, abs=4 * np.sqrt(chance / prices.size))


def test_tsallis_solves_its_equation_every_round_against_an_adaptive_buyer():
    prices, losses = np.array([2.0, 3, 5]), np.zeros(3)
    seller = hannan.Seller(prices, cost=1, rule="tsallis", seed=0)
    for t in range(1, 400):
        top = losses.min() - np.sqrt(t)
        shift = brentq(lambda z, t=t: (t / (losses - z) ** 2).sum() - 1, top - 1e4, top)
        offer = seller.offer()
        k = prices.tolist().index(offer.price)
        assert offer.probability == pytest.approx(t / (losses[k] - shift) ** 2, rel=1e-6)
        seller.update(offer, sold=(sold := k < losses.argmin() or t % 5 == 0))
        losses[k] += (1 - sold * (offer.price - 1) / 4) / offer.probability
    assert seller.account.bound.value == pytest.approx(4 * (4 * np.sqrt(3 * 399) + 1))


def test_no_bound_is_claimed_for_late_answers():
    assert replay([1, 2, 3], [1, 2], rule="tsallis", delay=1).bound.value is None


@pytest.mark.parametrize("late", [{}, {"block": 200}, {"delay": 200}])
@pytest.mark.parametrize("stream", ["Uniform", "Bimodal", "Drift", "Rise", "Fall"])
def test_the_default_does_not_collapse(stream, late):
    draw = (buyers.SYNTHETIC | buyers.MOVING)[stream]
    runs = [replay(draw(np.random.default_rng(seed), 10_000), PRICES, seed=seed, **late) for seed in range(4)]
    assert np.mean([run.revenue / run.best_revenue for run in runs]) > (0.94 if stream in buyers.SYNTHETIC else 1)
    assert all(np.isin(run.posted, PRICES).all() for run in runs)


def test_a_rise_that_the_best_price_cannot_see_is_found():
    values = np.repeat([0.3, 0.8], 10_000)
    assert [replay(values, PRICES, seed=seed).leading_price for seed in range(5)] == [0.8] * 5


@pytest.mark.parametrize(("scale", "restarts"), [(1, 0), (0.3, 1)])
def test_counts_are_shelved_at_a_shift_and_taken_back_if_it_was_only_a_burst(scale, restarts):
    seller, rng = hannan.Seller(PRICES, seed=0), np.random.default_rng(0)
    for price in rng.choice(PRICES, 4000):
        seller.observe(price, rng.random() >= price)
    while not seller.account.restarts:
        seller.observe(0.2, False)
    for price in rng.choice(PRICES, 1000):
        seller.observe(price, scale * rng.random() >= price)
    assert seller.account.restarts == restarts


@pytest.mark.parametrize("feedback", ["sales", "bids"])
def test_the_currency_does_not_matter(feedback):
    values = np.random.default_rng(0).random(500)
    small, large = (replay(k * values, k * PRICES, cost=k / 8, feedback=feedback) for k in (1, 1024))
    np.testing.assert_array_equal(1024 * small.posted, large.posted)
    assert small.posted.min() > 1 / 8


def test_real_streams(data):
    for name in buyers.FILES:
        runs = [replay(buyers.real(name)(np.random.default_rng(seed), 10_000), PRICES, seed=seed) for seed in range(5)]
        assert np.mean([run.regret for run in runs]) < 100
