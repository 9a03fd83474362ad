"""Correlated, coarse correlated and two-player Nash equilibria, and the reference games."""

import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.game_families import general_sum
from hannan import InputError, games, solve

CHICKEN = np.array([[[0.0, 7], [2, 6]], [[0, 2], [7, 6]]])
CHECKERS = {"ce": games.ce_gap, "cce": games.cce_gap}
each_concept = pytest.mark.parametrize("concept", CHECKERS)


def test_every_reference_value(data):
    with (data / "games" / "reference.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert rows
    for row in rows:
        found = solve(data / "games" / row["file"], "nash" if row["players"] == "2" else "ce", gap=1e-9)
        assert found.reached, row
        assert "x".join(map(str, found.game.shape)) == row["shape"]
        assert found.value == (pytest.approx(float(row["value"]), abs=1e-6) if row["value"] else None), row
        assert found.game.constant_sum == (float(row["constant_sum"]) if row["constant_sum"] else None)
        for concept in CHECKERS:
            best = solve(found.game, concept, welfare=True)
            assert best.reached, row
            assert sum(best.payoffs) == pytest.approx(float(row[f"best_{concept}_welfare"] or 0), abs=1e-6), row


@each_concept
@pytest.mark.parametrize("shape", [(2, 2), (30, 20), (3, 60), (6, 5, 7), (3, 2, 4, 3), (2,) * 7])
@pytest.mark.parametrize("conflict", [0, 0.95])
def test_the_stated_gap_is_the_checkers(concept, shape, conflict):
    payoffs = general_sum(np.random.default_rng(0), shape, conflict=conflict)
    payoffs[0] = 1e6 * payoffs[0] + 1e9
    for target in (1e-4, 1e-9):
        found = solve(payoffs, concept, target)
        assert CHECKERS[concept](payoffs, found.joint).gap == pytest.approx(found.gap, abs=1e-14)
        assert found.gap <= target
        assert found.payoffs == pytest.approx([(own * found.joint).sum() for own in payoffs])
        assert (found.strategies, found.value) == (None, None)


@pytest.mark.parametrize("concept", ["nash", "ce", "cce"])
@given(m=st.integers(1, 7), n=st.integers(1, 7), levels=st.sampled_from([1, 2, 3, 1000]), seed=st.integers(0, 10**6))
def test_degenerate_games(concept, m, n, levels, seed):
    payoffs = np.random.default_rng(seed).integers(levels, size=(2, m, n)).repeat(2, 1)
    found = solve(payoffs, concept)
    check = games.nash_gap(payoffs, found.strategies) if concept == "nash" else CHECKERS[concept](payoffs, found.joint)
    assert check.gap <= 1e-6


def test_a_larger_nash_equilibrium_is_a_pair_of_best_replies():
    first, second = payoffs = general_sum(np.random.default_rng(0), (60, 45))
    x, y = solve(payoffs).strategies
    assert (x @ first @ y, x @ second @ y) == pytest.approx(((first @ y).max(), (x @ second).max()))


@each_concept
def test_chicken_has_its_textbook_best_welfare(concept):
    found = solve(CHICKEN, concept, welfare=True)
    assert found.joint == pytest.approx(np.array([[0, 0.25], [0.25, 0.5]]))
    assert found.payoffs == pytest.approx((5.25, 5.25))
    assert found.profiles(1) == [(("1", "1"), pytest.approx(0.5))]


def test_a_pure_equilibrium_is_given_where_there_is_one():
    assert solve(CHICKEN + np.array([[0, 0], [0.5, 0]]), "ce").joint.tolist() == [[0, 0], [1, 0]]


def test_welfare_cut_short_is_not_called_reached():
    found = solve(np.random.default_rng(0).random((2, 40, 40)) + np.eye(40), "ce", welfare=True, max_seconds=0)
    assert (found.stopped, found.gap) == ("out of time", 0)
    assert "no correlated equilibrium of best welfare yet" in repr(found)


@each_concept
@pytest.mark.parametrize("seconds", [0, None])
def test_zero_sum_games_take_the_quick_way_with_the_concepts_own_gap(concept, seconds):
    matrix = np.random.default_rng(0).random((140, 150))
    found = solve(matrix, concept, 1e-3, max_seconds=seconds)
    assert CHECKERS[concept](matrix, found.joint).gap == pytest.approx(found.gap)
    assert found.reached == (seconds is None)


def test_nash_for_three_players_names_what_is_offered():
    with pytest.raises(InputError, match=r"offered for two players.*ce or cce"):
        solve(np.zeros((3, 2, 2, 2)))


def test_sizes_past_the_limits_are_refused_at_once():
    wide = general_sum(np.random.default_rng(0), (2, 11_000))
    with pytest.raises(InputError, match="4,000 actions in all"):
        solve(wide)
    with pytest.raises(InputError, match="5,000 actions a player"):
        solve(wide, "ce")
    with pytest.raises(InputError, match="best welfare is limited"):
        solve(wide, "cce", welfare=True)
    with pytest.raises(InputError, match="500,000,000 payoffs"):
        solve(np.broadcast_to(0.0, (30_000, 30_000)))


def test_tuples_within_lists_hold_a_payoff_for_each_player():
    dilemma = solve([[(3, 3), (0, 5)], [(5, 0), (1, 1)]])
    assert (dilemma.game.payoffs.tolist(), dilemma.payoffs) == ([[[3, 0], [5, 1]], [[3, 5], [0, 1]]], (1, 1))
    assert games.Game([[(1, 2), (3, 4), (5, 6)]]).payoffs.tolist() == [[[1, 3, 5]], [[2, 4, 6]]]
    assert games.Game([[[(1, 2, 3), (4, 5, 6)]]]).payoffs[:, 0, 0].tolist() == [[1, 4], [2, 5], [3, 6]]
    with pytest.raises(InputError, match="tuples of 3 payoffs, but axes for 2 players"):
        solve([[(1, 2, 3), (4, 5, 6)]] * 2)


def test_other_tuples_are_rows_or_players():
    own = [[3, 0], [5, 1]]
    for payoffs in ((own, np.transpose(own)), [own, list(zip(*own, strict=True))]):
        assert games.Game(payoffs).payoffs.tolist() == [own, [[3, 5], [0, 1]]]
    assert games.Game([(3, 0), (5, 1)]).payoffs[0].tolist() == own


def test_a_nearly_zero_sum_game_needs_no_programme():
    random = np.random.default_rng(0)
    payoffs = random.random((63, 63))
    found = solve(np.array([payoffs, -payoffs]) + 0.01 * random.random((2, 63, 63)), "ce")
    assert (found.reached, found.method) == (True, "PDHG")
