"""Bids seen."""

import math
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import hannan
from hannan import rules
from hannan.pricing import myerson, replay


@given(value=st.floats(0, 12), lie=st.floats(0, 12), seed=st.integers(0, 99))
def test_bidding_ones_value_is_never_worse_than_lying(value, lie, seed):
    history = np.random.default_rng(seed).uniform(0, 10, 30)

    def utility(bid):
        run = replay([*history, bid], "0:10", feedback="bids", seed=seed)
        return (value - run.posted[-1]) * (run.sales - (history >= run.posted[:-1]).sum())

    assert utility(value) >= max(utility(lie), 0)


def test_polynomial_weights_approach_myersons_revenue():
    optimum, rng = myerson(stats.uniform(0, 100)).revenue, np.random.default_rng(0)
    shortfalls = []
    for size in (2000, 16_000, 128_000):
        rule = rules.PolynomialWeights(eta=math.sqrt(math.log(50) / size))
        run = replay(rng.uniform(0, 100, size), "2:100:2", feedback="bids", rule=rule)
        assert run.expected_regret <= run.bound.value
        shortfalls.append(1 - run.revenue / size / optimum)
    assert shortfalls[0] > shortfalls[1] > shortfalls[2]
    assert abs(shortfalls[2]) < 0.05


def test_each_price_has_hedges_probability_against_an_adaptive_buyer():
    prices, cost, eta = np.array([3.0, 5, 8, 10]), 2, 0.3
    seller, totals = hannan.Seller(prices, cost=cost, feedback="bids", rule=rules.Hedge(eta), seed=1), np.zeros(4)
    for _ in range(300):
        weights, offer = np.exp(eta * totals / 8), seller.offer()
        assert offer.probability == pytest.approx(weights[prices == offer.price][0] / weights.sum(), rel=1e-6)
        value = 10 if weights.argmax() < 2 else prices[weights.argmax()] - 0.01
        seller.update(offer, value=value)
        totals += (prices - cost) * (value >= prices)
    assert seller.account.best_revenue == pytest.approx(totals.max())


@pytest.mark.parametrize("rule", ["adahedge", "hedge", "mlpol"])
def test_regret_against_all_prices_keeps_its_bound_as_the_grid_refines(rule):
    seller, values, price, posted = hannan.Seller("1:7", cost=1.3, feedback="bids", rule=rule, seed=0), [], 7, set()
    for t in range(1, 4200):
        values.append(max(price - 1e-3, 0) if t % 3 else 6.99)  # just under the last price
        posted.add(price := (offer := seller.offer()).price)
        seller.update(offer, value=values[-1])
        if t % 100 == 1:
            account, best = seller.account, myerson(values, cost=1.3, prices="1:7").revenue * t
            assert account.expected_regret + best - account.best_revenue <= account.bound.value
    assert account.regret < 0.1 * best
    assert 1.3 < min(posted) <= max(posted) <= 7


def test_regret_grows_no_faster_than_the_root_for_a_value_off_every_grid():
    runs = {size: replay(np.full(size, 0.69999), "0:1", feedback="bids") for size in (1000, 64_000)}
    for size, run in runs.items():
        assert run.regret < 0.6 * math.sqrt(size * math.log(size))
    assert 0.69 < runs[64_000].next_price <= 0.69999


def test_the_price_is_drawn_not_averaged():
    run = replay(np.resize([0.5, 1], 10_000), [0.5, 1], feedback="bids")
    assert set(run.posted) == {0.5, 1}
    assert run.expected_regret < 60  # the average price has regret 1,250


def test_a_value_equal_to_a_decimal_price_buys():
    run = replay(np.full(200, 0.3), "0.1:0.5:0.1", feedback="bids")
    assert (run.best_price, run.next_price) == (0.3, 0.3)


class Greedy(NamedTuple):
    losses: np.ndarray = rules.PER_EXPERT

    def weigh(self, slot, awake, out):
        least = min(self.losses[slot])
        for i in range(out.size):
            out[i] = 1.0 * (self.losses[slot, i] == least)

    def learn(self, slot, awake, played, losses, incurred):
        for i in range(losses.size):
            self.losses[slot, i] += losses[i]


@pytest.mark.slow
def test_a_rule_of_ones_own_sells_and_must_be_passed_again_on_loading(tmp_path):
    seller = hannan.Seller([1, 2, 3], feedback="bids", rule=Greedy(), seed=0)
    seller.update(seller.offer(), value=2.5)
    seller.save(tmp_path / "own")
    with pytest.raises(hannan.InputError, match="Pass that rule again"):
        hannan.load(tmp_path / "own")
    assert hannan.load(tmp_path / "own", rule=Greedy()).offer()[:2] == (2, 1)
