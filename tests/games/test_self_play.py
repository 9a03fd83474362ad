"""Regrets, the checkers, and the identities that tie self-play to equilibria."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hannan import InputError, games, rules, solve

seeds = st.integers(0, 10**6)
ROCK_PAPER_SCISSORS = np.array([[0.0, -1, 1], [1, 0, -1], [-1, 1, 0]])
SHAPLEY = np.array([np.roll(np.eye(3), 1, 1), np.roll(np.eye(3), 1, 0)])
MIXED = ["hedge", rules.InternalRegretMatching(), rules.Swap("hedge")]


class LastRoundsBestReply:
    def join(self, losses, random):
        self.losses, self.action = losses, 0

    def strategy(self):
        return np.eye(len(self.losses))[self.action]

    def observe(self, others):
        self.action = (self.losses @ others).argmin()


@given(seed=seeds)
def test_regrets_equal_a_search_of_every_remapping(seed):
    random = np.random.default_rng(seed)
    played, losses = random.dirichlet(np.ones(3), 9), random.normal(size=(9, 3))
    saved = {to: np.vdot(played, losses - losses[:, to]) for to in itertools.product(range(3), repeat=3)}
    found = games.regrets(played, losses)
    assert found.swap == pytest.approx(max(saved.values()))
    assert found.external == pytest.approx(max(saved[j, j, j] for j in range(3)))
    assert found.internal == pytest.approx(max(saved[to] for to in saved if sum(np.arange(3) != to) <= 1))
    actions = played.argmax(1)
    assert games.regrets(actions, losses).pairs == pytest.approx(games.regrets(np.eye(3)[actions], losses).pairs)


@given(seed=seeds)
def test_checkers_equal_a_search_of_every_deviation(seed):
    random, shape = np.random.default_rng(seed), (2, 3, 2)
    payoffs = random.normal(size=(3, *shape)) * np.reshape([1, 100, 0.01], (3, 1, 1, 1))
    joint, ranges = random.dirichlet(np.ones(12)).reshape(shape), np.ptp(payoffs.reshape(3, -1), axis=1)

    def gain(player, to, weights=joint):
        return np.vdot(weights, payoffs[player].take(to, player) - payoffs[player])

    swaps = [max(gain(p, to) for to in itertools.product(range(n), repeat=n)) for p, n in enumerate(shape)]
    check = games.ce_gap(payoffs, joint)
    assert check.gains == pytest.approx(swaps)
    assert check.gap == pytest.approx(max(swaps / ranges))
    assert check.gap == pytest.approx(gain(check.player, check.deviation) / ranges[check.player])

    check = games.cce_gap(payoffs, joint)
    assert check.gains == pytest.approx([max(gain(p, [j] * n) for j in range(n)) for p, n in enumerate(shape)])
    assert check.gains[check.player] == pytest.approx(gain(check.player, [check.deviation]))

    strategies = [random.dirichlet(np.ones(n)) for n in shape]
    product, check = np.einsum("i,j,k", *strategies), games.nash_gap(payoffs, strategies)
    best = [max(gain(p, [j], product) for j in range(n)) for p, n in enumerate(shape)]
    assert check.gap == pytest.approx(sum(best / ranges))
    assert best[check.player] == pytest.approx(gain(check.player, [check.deviation], product))


@given(seed=seeds, rounds=st.integers(1, 80), sampled=st.booleans())
def test_the_zero_sum_gap_is_the_summed_regrets_over_t(seed, rounds, sampled):
    matrix = 7 * np.random.default_rng(seed).random((4, 6))
    play = games.self_play(matrix, ["hedge", rules.RegretMatchingPlus(1)], rounds, seed if sampled else None)
    x, y = play.averages
    summed = sum(each.external for each in play.regrets) / rounds
    assert (matrix @ y).max() - (x @ matrix).min() == pytest.approx(summed)
    assert games.nash_gap(matrix, (x, y)).gap * np.ptp(matrix) == pytest.approx(summed)
    assert (x @ matrix).min() - 1e-9 <= solve(matrix).value <= (matrix @ y).max() + 1e-9


@given(seed=seeds, sampled=st.booleans())
def test_deviations_from_the_joint_play_gain_the_regrets_over_t(seed, sampled):
    payoffs = np.random.default_rng(seed).normal(size=(3, 2, 4, 3))
    play = games.self_play(payoffs, MIXED, 50, seed if sampled else None)
    assert games.cce_gap(payoffs, play.joint).gains == pytest.approx([each.external / 50 for each in play.regrets])
    assert games.ce_gap(payoffs, play.joint).gains == pytest.approx([each.swap / 50 for each in play.regrets])


def test_each_rule_learns_from_its_own_losses_against_the_others():
    payoffs = np.random.default_rng(0).normal(size=(3, 2, 4, 3))
    first, second, third = games.self_play(payoffs, MIXED, 40).strategies
    losses = np.einsum("ijk,ti,tk->tj", payoffs[1].max() - payoffs[1], first, third) / np.ptp(payoffs[1])
    assert second == pytest.approx(rules.play(MIXED[1], losses).played, abs=1e-9)


def test_tuned_hedge_meets_its_gap_and_optimism_beats_it():
    matrix, rounds = np.random.default_rng(0).random((8, 8)), 2000
    tuned = games.self_play(matrix, rules.Hedge(np.sqrt(8 * np.log(8) / rounds)), rounds)
    gap = games.nash_gap(matrix, tuned.averages).gap
    assert gap <= 2 * np.sqrt(np.log(8) / (2 * rounds))
    for rule in (rules.OptimisticHedge(), rules.RegretMatchingPlus(optimism=1)):
        assert games.nash_gap(matrix, games.self_play(matrix, rule, rounds).averages).gap < gap / 4


def test_external_regret_leads_to_the_hannan_set_and_swap_regret_to_correlated_equilibria():
    coarse = games.self_play(SHAPLEY, [rules.Hedge(1, prior=[4, 1, 1]), rules.Hedge(1, prior=[3, 2, 1])], 4000)
    assert games.cce_gap(SHAPLEY, coarse.joint).gap < 0.01
    assert games.ce_gap(SHAPLEY, coarse.joint).gap > 0.1
    tilted = SHAPLEY + 0.05 * np.random.default_rng(0).random(SHAPLEY.shape)
    for rule in MIXED[1:]:
        play = games.self_play(tilted, rule, 4000)
        assert games.ce_gap(tilted, play.joint).gap < 0.02


def test_the_hannan_set_holds_more_than_correlated_equilibria():
    ties = np.eye(3) / 3
    assert games.cce_gap(ROCK_PAPER_SCISSORS, ties).gains == pytest.approx([0, 0])
    check = games.ce_gap(ROCK_PAPER_SCISSORS, ties)
    assert (check.gains.tolist(), check.deviation.tolist()) == ([1, 1], [1, 2, 0])


def test_any_player_can_join_and_sees_only_the_draws():
    play = games.self_play(ROCK_PAPER_SCISSORS, ["hedge", LastRoundsBestReply()], 60, seed=1)
    assert (play.actions[1:, 1] == (play.actions[:-1, 0] + 1) % 3).all()
    again = games.self_play(ROCK_PAPER_SCISSORS, ["hedge", LastRoundsBestReply()], 60, seed=1)
    assert (play.actions == again.actions).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: games.self_play(SHAPLEY, ["hedge"], 5), "has 2 players, but 1"),
        (lambda: games.self_play(SHAPLEY, LastRoundsBestReply(), 5), "play for two"),
        (lambda: games.self_play(SHAPLEY, "hedge", 0), "whole number from 1"),
        (lambda: games.regrets([0, 3], np.eye(2)), "Round 1: play must be an action from 0 to 1"),
        (lambda: games.regrets([0, 1], [[0, 1], [np.nan, 0]]), "Round 1: every loss"),
        (lambda: games.regrets([0], np.eye(2)), "they have"),
        (lambda: games.nash_gap(SHAPLEY, [[1, 0, 0], [1, 1, 0]]), "add up to 2"),
        (lambda: games.ce_gap(SHAPLEY, np.eye(2) / 2), r"needs shape \(3, 3\)"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
