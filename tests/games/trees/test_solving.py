"""Answers for trees, checked by a plain recursion over the nodes, and by OpenSpiel."""

import csv
import math
from collections import defaultdict
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import tree_families
from hannan import InputError, games, rules, solve
from hannan.games import Chance, Decision, Tree
from hannan.games.trees import cfr, pruning, solver


def best_reply(tree, strategies, player):
    """What `player` can earn, in the first player's terms. It reads only the nodes and the named strategies."""
    nodes, children, members = tree.nodes, defaultdict(list), defaultdict(list)
    for node, parent in enumerate(nodes.parent):
        children[parent].append(node)
    numbers = [nodes.infoset[own.nodes] for own in tree.sequences]
    mixes = [dict(zip(own, mix.values(), strict=True)) for own, mix in zip(numbers, strategies, strict=True)]

    def chances(node):
        if nodes.player[node] < 0:
            return nodes.probability[children[node]]
        mix = list(mixes[nodes.player[node]][nodes.infoset[node]].values())
        assert min(mix) >= 0
        assert sum(mix) == pytest.approx(1, abs=1e-12)
        return np.ones(len(mix)) if nodes.player[node] == player else mix

    def collect(node, weight):
        if children[node]:
            if nodes.player[node] == player:
                members[nodes.infoset[node]].append((node, weight))
            for child, chance in zip(children[node], chances(node), strict=True):
                collect(child, weight * chance)

    @cache
    def choice(infoset):
        totals = sum(weight * np.array([worth(child) for child in children[node]]) for node, weight in members[infoset])
        return totals.argmin() if player else totals.argmax()

    @cache
    def worth(node):
        if not children[node]:
            return nodes.payoff[node, 0]
        if nodes.player[node] == player:
            return nodes.payoff[node, 0] + worth(children[node][choice(nodes.infoset[node])])
        return nodes.payoff[node, 0] + np.dot(chances(node), [worth(child) for child in children[node]])

    collect(0, 1.0)
    return worth(0)


def check(found):
    high, low = (best_reply(found.game, found.strategies, player) for player in range(2))
    assert found.bounds == pytest.approx((low, high), abs=1e-12 * found.game.scale, rel=1e-13)
    assert found.gap == pytest.approx((high - low) / found.game.range, abs=1e-12)
    assert found.bounds[0] <= found.value <= found.bounds[1]


def hidden_moves(seed, depth=6):
    """Any player may move twice running, or have one action, and each move is seen by the other or not."""
    random, widths = np.random.default_rng(seed), {}

    def grow(known, depth):
        if depth == 0 or random.random() < 0.1:
            return float(random.integers(-2, 3)) if seed % 2 else random.normal()
        mover, is_seen = random.integers(-1, 2), random.random(2) < 0.3
        width = widths.setdefault((mover, known[mover]), random.integers(1, 4))
        after = [
            grow([(*own, (mover, i)) if p == mover or is_seen[p] else own for p, own in enumerate(known)], depth - 1)
            for i in range(width)
        ]
        if mover < 0:
            weights = random.integers(0, 3, width) + (np.arange(width) == 0)
            return Chance(list(zip(weights / weights.sum(), after, strict=True)))
        return Decision(mover, known[mover], dict(enumerate(after)))

    return games.build_tree(Chance([(0.5, grow([(), ()], depth)), (0.5, grow([(), ()], depth))]))


@given(st.integers(0, 10**6), st.sampled_from([1e-2, 1e-6, 1e-12]))
def test_the_gap_and_the_bounds_are_true(seed, gap):
    found = solve(hidden_moves(seed), gap=gap)
    check(found)
    assert found.reached
    assert found.gap <= gap


@pytest.mark.parametrize("seed", range(3))
def test_larger_trees_which_are_pruned(seed):
    found = solve(tree_families.random_tree(np.random.default_rng(seed), 5, 6), gap=1e-7)
    check(found)
    assert found.gap <= 1e-7


def test_kuhn_poker_has_its_known_equilibria():
    found = solve(games.kuhn_poker(), gap=1e-10)
    first, second = found.strategies
    assert found.payoffs == pytest.approx((-1 / 18, 1 / 18), abs=1e-9)
    assert first["K"]["bet"] == pytest.approx(3 * first["J"]["bet"], abs=1e-7)
    assert first["Q check bet"]["call"] == pytest.approx(first["J"]["bet"] + 1 / 3, abs=1e-7)
    assert (second["J check"]["bet"], second["Q bet"]["call"]) == pytest.approx((1 / 3, 1 / 3), abs=1e-7)
    reach = dict(zip(second, found.reach[1], strict=True))
    assert reach["Q bet"] == pytest.approx((first["J"]["bet"] + first["K"]["bet"]) / 6)


def test_leduc_poker_has_its_known_value_and_the_programme_finishes():
    found = solve(games.leduc_poker(), gap=1e-13)
    check(found)
    assert (found.method, found.reached) == (solver.PROGRAMME, True)
    assert found.value == pytest.approx(-0.085606424078, abs=1e-11)


def test_a_narrow_programme_finishes_where_the_whole_costs_too_much():
    tree = Tree(**tree_families.liars_dice(5, 10))
    solving = solver._Solver(tree.form)
    while solving.rounds < 300:
        list(solving.advance())
    budget, before = 0.9 * solver.programme.cost(tree.form), solving.attempt("").gap
    list(solving.finish(budget, math.inf))
    assert solving.gap < 1e-12 < 1e-5 < before
    assert solving.records == pytest.approx([(tree.shift - 0.008) / 2, (0.008 - tree.shift) / 2])


def test_one_information_set_learns_as_the_rule_does():
    payoffs, learner = np.random.default_rng(0).random((4, 3)), rules.Learner(rules.RegretMatchingPlus(cfr.OPTIMISM), 4)
    tree = games.build_tree(
        Decision(0, "", {i: Decision(1, "", dict(enumerate(row))) for i, row in enumerate(payoffs)})
    )
    (one, two), (rows, columns) = tree.form.sides, (own[1:] for own in tree.form.places)
    x, y, late = cfr.new_state(one.treeplex), cfr.new_state(two.treeplex), 10**9  # so late that nothing is discounted
    cfr.play_rounds(one, x, two, y, 0, 1)
    for t in range(late, late + 12):
        learner.update(1 - payoffs @ y[cfr.PLAN, columns])
        cfr.play_rounds(one, x, two, y, t, t + 1)
        assert x[cfr.PLAN, rows] == pytest.approx(learner.weights())


def test_rounds_in_a_restricted_game_are_those_of_the_whole():
    form = games.leduc_poker().form
    whole = [cfr.new_state(side.treeplex) for side in form.sides]
    cfr.play_rounds(form.sides[0], whole[0], form.sides[1], whole[1], 0, 200)
    states = [state.copy() for state in whole]
    cfr.play_rounds(form.sides[0], whole[0], form.sides[1], whole[1], 200, 205)
    kept = [pruning.contenders(side.treeplex, own, -1.0, 0.0) for side, own in zip(form.sides, states, strict=True)]
    game = form.restricted(kept)
    parts = [cfr.new_state(side.treeplex) for side in game.sides]
    for state, moved, part in zip(states, game.places, parts, strict=True):
        pruning.gather(state, moved, part)
    cfr.play_rounds(game.sides[0], parts[0], game.sides[1], parts[1], 200, 205)
    for side, state, moved, part, expected in zip(form.sides, states, game.places, parts, whole, strict=True):
        pruning.scatter(side.treeplex, state, moved, part, 200, 205)
        assert state[: cfr.VALUE] == pytest.approx(expected[: cfr.VALUE], abs=1e-10)


@pytest.mark.parametrize("penalty", [1e6, 1e12, 1e200])
def test_penalties_for_illegal_moves_leave_the_value_sharp(penalty, capfd):
    nodes = games.leduc_poker().nodes
    moves = np.flatnonzero((nodes.widths() > 0) & (nodes.player >= 0))
    extra = moves, 0 * moves, 0 * moves, 0 * moves, penalty * (2 * nodes.player[moves] - 1)
    found = solve(Tree(*map(np.append, nodes._replace(payoff=nodes.payoff[:, 0]), extra)))
    assert found.bounds == pytest.approx((-0.0856, -0.0856), abs=0.01)
    assert capfd.readouterr().out == ""  # HiGHS prints when it is badly scaled


@pytest.mark.parametrize(("scale", "shift"), [(1e-200, 0), (1e200, 0), (1, 1e9), (0, 5)])
def test_units_do_not_matter(scale, shift):
    nodes = games.kuhn_poker().nodes
    payoff = scale * nodes.payoff[:, 0] + shift * (nodes.parent < 0)
    found = solve(Tree(*nodes._replace(payoff=payoff)))
    assert found.value == pytest.approx(shift - scale / 18, abs=4e-6 * scale)
    assert "nan" not in repr(found)


def test_a_player_may_never_move():
    for root, value in (Chance([(0.25, 4), (0.75, 0)]), 1), (Decision(1, "", {"a": 2, "b": (1, -1)}), 1), (3, 3):
        found = solve(games.build_tree(root))
        assert (found.value, found.strategies[0]) == (pytest.approx(value, abs=1e-5), {})
        assert "The value of the game is" in repr(found)


def test_time_and_ctrl_c_give_the_answer_so_far():
    def interrupt(gap):
        if gap < 0.01:
            raise KeyboardInterrupt

    tree = games.leduc_poker()
    for found, stopped in (solve(tree, max_seconds=0), "out of time"), (solve(tree, progress=interrupt), "interrupted"):
        check(found)
        assert (found.stopped, found.reached) == (stopped, False)
        assert "no Nash equilibrium yet" in repr(found)


def test_gambit_files(data):
    causes = {"imperfect_recall": "imperfect recall", "general_sum": "general-sum", "players": "3 players"}
    for row in csv.DictReader((data / "trees/reference.csv").read_text().splitlines()):
        if row["verdict"] != "solve":
            with pytest.raises(InputError, match=causes[row["verdict"]]):
                solve(data / "trees" / row["file"])
            continue
        found = solve(data / "trees" / row["file"], gap=1e-10)
        assert found.bounds == pytest.approx([float(row["value"])] * 2, abs=1e-7)
        assert (found.game.nodes.parent.size, found.game.constant_sum) == (
            int(row["nodes"]),
            float(row["constant_sum"]),
        )


@pytest.mark.parametrize("name", ["leduc_poker", "liars_dice(dice_sides=3)", "goofspiel(num_cards=3)", "matrix_rpsw"])
def test_openspiel_finds_the_same_exploitability(name, tmp_path):
    pyspiel = pytest.importorskip("pyspiel")
    games.from_open_spiel(name).save(tmp_path / "game.npz")
    for found in solve(pyspiel.load_game(name), gap=1e-3), solve(tmp_path / "game.npz"):
        game, policy = pyspiel.load_game_as_turn_based(name), found.to_open_spiel()
        assert pyspiel.nash_conv(game, policy) == pytest.approx(found.gap * found.game.range, abs=1e-12)
        assert pyspiel.expected_returns(game.new_initial_state(), policy, -1, True) == pytest.approx(found.payoffs)


def test_openspiel_games_that_are_refused():
    pytest.importorskip("pyspiel")
    causes = {"chess": "100,000,000 nodes", "kuhn_poker(players=3)": "3 players", "matrix_pd": "general-sum"}
    for name, cause in (causes | {"liars_dice_ir(dice_sides=3)": "imperfect recall", "nope": "Unknown game"}).items():
        with pytest.raises(InputError, match=cause):
            games.from_open_spiel(name)
    with pytest.raises(InputError, match="did not come from OpenSpiel"):
        solve(games.kuhn_poker()).to_open_spiel()
