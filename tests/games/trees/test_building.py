"""Trees from arrays and from nested moves, and saved."""

import re

import numpy as np
import pytest

from hannan import InputError, games, solve
from hannan.games import Chance, Decision, Tree, build_tree

PENNIES = {
    "parent": [-1, 0, 0, 1, 1, 2, 2],
    "player": [0, 1, 1, 9, 9, 9, 9],
    "infoset": [70, -5, -5, 0, 0, 0, 0],
    "probability": [np.nan] * 7,
    "payoff": [0, 0, 0, 3, -1, -1, 1],
}


def test_arrays_may_come_breadth_first_and_are_copied():
    arrays = {name: np.array(values) for name, values in PENNIES.items()}
    tree = Tree(**arrays)
    arrays["parent"][:] = 99
    found = solve(tree, gap=1e-9)
    assert found.strategies[0] == {"70": pytest.approx({"0": 1 / 3, "1": 2 / 3})}
    assert (list(found.strategies[1]), found.reach[1].tolist()) == (["-5"], [pytest.approx(1)])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"parent": [-1, 0, 0, 1, 1, 2, 6]}, "the parent of node 6 is 6"),
        ({"parent": [0, 0, 0, 1, 1, 2, 2]}, "Put the root first"),
        ({"parent": [-1, 0, 0, 1, 1, 2, -1]}, "the parent of node 6 is -1"),
        ({"parent": [-1.0, 0, 0, 1, 1, 2, 2]}, "must hold integers"),
        ({"parent": []}, "must have shape"),
        ({"parent": [-1, 0, 0, 1, 1, 1, 2]}, "have 3 and 1 actions"),
        ({"infoset": [0]}, "infoset must have shape (7)"),
        ({"player": [0, 2, 2, 0, 0, 0, 0]}, "node 1: the player is 2"),
        ({"player": [2**32, 1, 1, 0, 0, 0, 0]}, "node 0: the player is"),
        ({"player": [0] * 7}, "imperfect recall"),
        ({"player": [-1, 1, 1, 0, 0, 0, 0]}, "node 0: a probability is nan"),
        ({"player": [-1, 1, 1, 0, 0, 0, 0], "probability": [0.4] * 7}, "add up to 0.8"),
        ({"payoff": [0, 0, 0, 3, np.nan, -1, 1]}, "node 4: the payoff is nan"),
        ({"payoff": np.ones((7, 3))}, "or (7, 2) for both"),
        ({"payoff": np.c_[PENNIES["payoff"], PENNIES["payoff"]]}, "general-sum"),
        ({"labels": [{70: ("start", ["one"])}, {}]}, "labels[0][70] must be a name and 2 actions"),
        ({"players": ["a", "b", "c"]}, "3 players"),
    ],
)
def test_bad_arrays(change, message):
    with pytest.raises(InputError, match=re.escape(message)):
        Tree(**PENNIES | change)


def test_a_saved_tree_is_the_same_game(tmp_path):
    for tree in games.leduc_poker(2), Tree(**PENNIES, players=["é", "b"]):
        tree.save(tmp_path / "tree.npz")
        assert solve(tmp_path / "tree.npz").to_dict() == solve(tree).to_dict()
    np.savez(tmp_path / "own.npz", **PENNIES)
    assert solve(tmp_path / "own.npz").value == pytest.approx(1 / 3, abs=1e-5)
    np.savez(tmp_path / "part.npz", parent=PENNIES["parent"])
    np.savez(tmp_path / "labelled.npz", **PENNIES, labels=["a"])
    for name, message in {"part.npz": "no array 'player'", "labelled.npz": "'labels' is not as"}.items():
        with pytest.raises(InputError, match=message):
            solve(tmp_path / name)
    with pytest.raises(InputError, match="end the name"):
        tree.save(tmp_path / "tree.efg")


def test_actions_are_matched_by_name():
    heads, tails = Decision("Bo", "?", {"h": 3, "t": -1}), Decision(1, "?", {"t": 1, "h": -1})
    found = solve(build_tree(Decision("Al", "start", {"h": heads, "t": tails}), ["Al", "Bo"]), gap=1e-9)
    assert found.strategies[1] == {"?": pytest.approx({"h": 1 / 3, "t": 2 / 3})}


def endless():
    move = Decision(0, "", {})
    move.actions["again"] = move
    return move


def doubling(times):
    move = 0
    for _ in range(times):
        move = Chance([(0.5, move), (0.5, move)])
    return move


@pytest.mark.parametrize(
    ("root", "message"),
    [
        (Decision(2, "", {"a": 1}), "the root: there is no player 2"),
        (Decision(0, "s", {}), "a dict of actions"),
        (Decision(0, "s", {"a": Decision(1, "t", {"b": "win"})}), "the node after a, b: 'win' is neither"),
        (Decision(0, "s", {"a": (1, 1), "b": (0, 0)}), "to 2 at the node after a"),
        (Chance({"a": 1}), "a list of pairs"),
        (Chance([(0.5, Decision(0, "s", {"a": 1})), (0.5, Decision(0, "s", {"b": 1}))]), "'b' here, but 'a' elsewhere"),
        (endless(), "100,000 moves deep"),
        (doubling(60), "100,000,000 nodes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_moves(root, message):
    with pytest.raises(InputError, match=message):
        solve(root)


def test_depth_needs_no_recursion_and_has_a_limit():
    def chain(n):
        return Tree(np.arange(-1, n - 1), np.arange(n) % 2, np.arange(n), np.ones(n), np.ones(n))

    assert solve(chain(100_001)).value == 100_001
    with pytest.raises(InputError, match="100,000 moves deep"):
        chain(100_002)


def test_only_nash_is_offered():
    with pytest.raises(InputError, match="only the concept nash"):
        solve(games.kuhn_poker(), "ce")
