"""Each proof's invariant, round by round, against an opponent who sees the weights."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp, softmax

from hannan import InputError, rules
from hannan.numerics.compiled import Kernel
from hannan.numerics.stationary import stationary
from hannan.rules.base import start
from tests.rules.test_invariants import games, rounds


@Kernel
def balance(rates):
    out = np.empty(len(rates))
    stationary(rates.copy(), np.ones(len(rates)), out)
    return out


def test_flow_balance_is_not_row_normalising():
    assert balance(np.array([[0.0, 1, 0], [0, 0, 2], [3, 0, 0]])) == pytest.approx(np.array([6, 3, 2]) / 11)


def test_every_closed_class_gets_weight_and_no_passing_state_does():
    rates = np.zeros((5, 5))
    rates[[0, 3, 2, 2, 4], [3, 0, 1, 0, 2]] = 1, 2, 5, 1, 1
    p = balance(rates)
    assert (p > 0).tolist() == [True, True, False, True, False]
    assert p[0] == pytest.approx(2 * p[3])
    assert balance(np.zeros((4, 4))) == pytest.approx(0.25)


@given(density=st.sampled_from([0.1, 0.3, 1]), decades=st.sampled_from([0, 30]), **games)
def test_each_state_balances_to_its_own_precision(density, decades, n, seed):
    random = np.random.default_rng(seed)
    rates = (random.random((n, n)) < density) * 10 ** random.uniform(-decades, 1, (n, n)) * (1 - np.eye(n))
    p = balance(rates)
    assert p.sum() == pytest.approx(1)
    assert p @ rates == pytest.approx(p * rates.sum(1), rel=1e-12, abs=1e-290)


def test_a_steep_chain_does_not_overflow():
    assert balance(np.eye(9, k=1) + 1e-100 * np.eye(9, k=-1))[-2:] == pytest.approx([1e-100, 1], rel=1e-9, abs=0)


@given(**games)
def test_internal_regret_matching_never_adds_along_the_positive_regrets(n, seed):
    pairs = np.zeros((n, n))
    for t, (p, losses, learner) in enumerate(rounds(rules.InternalRegretMatching(), n, seed), 1):
        step = p[:, None] * (losses[:, None] - losses)
        assert np.vdot(pairs.clip(0), step) == pytest.approx(0, abs=1e-9)
        pairs += step
        assert np.linalg.norm(pairs.clip(0)) <= learner.bound.value / np.sqrt(n) + 1e-9 <= np.sqrt((n - 1) * t)


@given(eta=st.floats(0.05, 3), **games)
def test_swap_regret_is_the_sum_of_the_copies_regrets(eta, n, seed):
    pairs, charged, incurred = np.zeros((n, n)), np.zeros((n, n)), np.zeros(n)
    for t, (p, losses, learner) in enumerate(rounds(rules.Swap(rules.Hedge(eta)), n, seed), 1):
        advice = softmax(-eta * charged, axis=1)
        assert p @ advice == pytest.approx(p, abs=1e-9)
        pairs += p[:, None] * (losses[:, None] - losses)
        charged += np.outer(p, losses)
        incurred += p * (advice @ losses)
        assert pairs.max(1).sum() == pytest.approx((incurred - charged.min(1)).sum(), abs=1e-8)
        assert pairs.max(1).sum() <= learner.bound.value <= n * np.log(n) / eta + eta * t / 8 + 1e-9


@given(optimism=st.sampled_from([0, 1]), **games)
def test_regret_matching_plus_grows_by_at_most_its_surprise(optimism, n, seed):
    floored, expected = np.zeros(n), np.zeros(n)
    for p, losses, learner in rounds(rules.RegretMatchingPlus(optimism), n, seed):
        r, before = p @ losses - losses, floored @ floored
        assert (floored + expected).clip(0) @ r == pytest.approx(0, abs=1e-9)
        floored = (floored + r).clip(0)
        assert floored @ floored <= before + np.sum((r - expected) ** 2) + 1e-9
        assert np.linalg.norm(floored) <= learner.bound.value + 1e-9
        expected = optimism * r


@given(eta=st.floats(0.05, 5), **games)
def test_optimistic_hedge_pays_only_for_changes(eta, n, seed):
    regret, last = np.zeros(n), np.zeros(n)
    for p, losses, learner in rounds(rules.OptimisticHedge(eta), n, seed):
        assert p == pytest.approx(softmax(eta * (regret - last)), abs=1e-9)
        before, regret = logsumexp(eta * regret), regret + p @ losses - losses
        assert logsumexp(eta * regret) <= before + (eta * np.ptp(losses - last)) ** 2 / 8 + 1e-9
        assert logsumexp(eta * regret) / eta <= learner.bound.value + 1e-9
        last = losses


@pytest.mark.parametrize(
    "rule",
    [rules.Swap("hedge"), rules.InternalRegretMatching(), rules.RegretMatchingPlus(1), rules.OptimisticHedge()],
    ids=rules.rule_name,
)
@given(**games)
def test_sleepers_get_no_weight_and_the_bound_still_holds(rule, n, seed):
    random = np.random.default_rng(seed)
    losses = np.where(random.random((200, n)) < 0.3, np.nan, random.random((200, n)) * np.linspace(0.1, 1, n))
    run = rules.play(rule, losses)
    assert not run.played[np.isnan(losses)].any()
    assert run.played.sum(1) == pytest.approx(1.0 * ~np.isnan(losses).all(1))
    assert run.regret <= run.bound.value


@pytest.mark.slow
def test_the_slots_of_the_reduction_are_independent():
    @Kernel
    def teach_slot_one(rule, losses):
        awake, weights = np.ones(3), np.empty((2, 3))
        for row in losses:
            rule.weigh(1, awake, weights[1])
            rule.learn(1, awake, weights[1], row, (weights[1] * row).sum())
        for slot in range(2):
            rule.weigh(slot, awake, weights[slot])
        return weights

    losses = np.random.default_rng(0).random((20, 3))
    untaught, taught = teach_slot_one(start(rules.Swap("hedge"), 2, 3), losses)
    assert untaught == pytest.approx(1 / 3)
    assert taught == pytest.approx(rules.play(rules.Swap("hedge"), losses).weights())


def test_the_reduction_passes_on_its_rules_faults():
    assert "follow the leader" in start(rules.Swap("ftl"), 1, 2).bound().reason
    with pytest.raises(InputError, match="eta from 0"):
        rules.Learner(rules.Swap(rules.Hedge(-1)), 2)
