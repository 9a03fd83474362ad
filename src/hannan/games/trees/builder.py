"""Trees written out in Python, as nested decisions and chance moves."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

from hannan.errors import InputError
from hannan.games.trees.nodes import CHANCE, MOST_DEPTH, check_node_count
from hannan.games.trees.tree import InfoSet, Tree, check_players, too_deep
from hannan.text import listing, quoted


@dataclass(frozen=True, eq=False)
class Decision:
    """A player's move, for `build_tree`.

    Parameters
    ----------
    player
        0, 1 or a name.
    infoset
        All that the player knows. Decisions that share it cannot be told apart.
    actions
        What follows each: a move, or a payoff.

    Examples
    --------
    >>> import hannan
    >>> choice = hannan.games.Decision(0, "start", {"stay": 1, "go": 3})
    >>> hannan.solve(hannan.games.build_tree(choice)).value
    3.0
    """

    player: int | str
    infoset: Hashable
    actions: Mapping[Any, Any]


@dataclass(frozen=True, eq=False)
class Chance:
    """A random move, for `build_tree`.

    Parameters
    ----------
    outcomes
        Pairs of a probability and what follows: a move, or a payoff.

    Examples
    --------
    >>> import hannan
    >>> hannan.solve(hannan.games.build_tree(hannan.games.Chance([(0.25, 4), (0.75, 0)]))).value
    1.0
    """

    outcomes: Sequence[tuple[float, Any]]


def build_tree(
    root: Decision | Chance, players: Sequence[str] = ("player 1", "player 2"), source: str = "the game"
) -> Tree:
    """A tree from nested moves.

    Parameters
    ----------
    root
        The first move. A leaf is the first player's payoff, or a pair with both players'.
    players
        Two names.
    source
        What messages call the game.

    Examples
    --------
    >>> heads = Decision("Bo", "unseen", {"heads": -1, "tails": 1})
    >>> tails = Decision("Bo", "unseen", {"heads": 1, "tails": -1})
    >>> build_tree(Decision("Al", "start", {"heads": heads, "tails": tails}), ["Al", "Bo"])
    <Tree: 7 nodes, 1 + 1 information sets, zero-sum>
    """
    check_players(source, len(players))
    _check_size(root, source)
    return _Builder(list(players), source).tree(root)


def _check_size(root: Any, source: str) -> None:
    """One move may follow many others, or even itself, so the nodes are counted before they are made."""
    level, moves, nodes = Counter([root] if isinstance(root, Decision | Chance) else []), 0, 1
    while level:
        below: Counter[Decision | Chance] = Counter()
        for move, copies in level.items():
            children = _children(move, source)
            nodes += copies * len(children)
            for child in children:
                if isinstance(child, Decision | Chance):
                    below[child] += copies
        check_node_count(source, nodes)
        level, moves = below, moves + 1
        if moves > MOST_DEPTH:
            raise too_deep(source)


def _children(move: Decision | Chance, source: str) -> list[Any]:
    if isinstance(move, Decision):
        if not (isinstance(move.actions, Mapping) and move.actions and isinstance(move.infoset, Hashable)):
            raise InputError(f"{source}: the decision {move.infoset!r} needs a hashable name, and a dict of actions.")
        return list(move.actions.values())
    pairs = move.outcomes if isinstance(move.outcomes, Sequence) else []
    if not pairs or not all(isinstance(pair, Sequence) and len(pair) == 2 and _are_real(pair[0]) for pair in pairs):
        raise InputError(f"{source}: a chance move needs a list of pairs, each a probability and what follows.")
    return [child for _, child in pairs]


def _are_real(*values: Any) -> bool:
    return all(isinstance(value, Real) for value in values)


class _Builder:
    def __init__(self, players: list[str], source: str) -> None:
        self._players, self._source = players, source
        self._sets: dict[tuple[int, Hashable], tuple[int, list[Any]]] = {}  # each one's number and actions
        self._steps: list[tuple[int, Any]] = []  # each node's parent, and the action that leads from it

    def tree(self, root: Any) -> Tree:
        rows: list[tuple[Any, ...]] = []
        waiting = [(root, -1, "", 1.0)]
        while waiting:
            move, parent, action, probability = waiting.pop()
            node, player, number, payoffs = len(rows), CHANCE, 0, (0.0, 0.0)
            self._steps.append((parent, action))
            if isinstance(move, Decision):
                player, number, actions = self._infoset(move, node)
                waiting += [(move.actions[action], node, action, 1.0) for action in reversed(actions)]
            elif isinstance(move, Chance):
                outcomes = reversed(list(enumerate(move.outcomes, 1)))
                waiting += [(child, node, f"outcome {i}", float(chance)) for i, (chance, child) in outcomes]
            else:
                payoffs = self._payoffs(move, node)
            rows.append((parent, player, number, probability, payoffs))
        labels: list[dict[int, InfoSet]] = [{}, {}]
        for (player, name), (number, actions) in self._sets.items():
            labels[player][number] = InfoSet(str(name), actions)
        parents, players, numbers, probabilities, both = zip(*rows, strict=True)
        return Tree(parents, players, numbers, probabilities, both, labels, self._players, self._source, self._place)

    def _infoset(self, move: Decision, node: int) -> tuple[int, int, list[Any]]:
        if move.player not in (0, 1, *self._players):
            raise InputError(
                f"{self._source}, {self._place(node)}: there is no player {move.player!r}. Trees are solved for two: "
                f"give 0, 1 or one of `players`, which are {quoted(self._players)}."
            )
        player = int(move.player) if move.player in (0, 1) else self._players.index(str(move.player))
        number, actions = self._sets.setdefault((player, move.infoset), (len(self._sets), list(move.actions)))
        if set(actions) != set(move.actions):
            raise InputError(
                f"{self._source}, {self._place(node)}: the information set {move.infoset!r} has the actions "
                f"{quoted(move.actions)} here, but {quoted(actions)} elsewhere. Give it the same, or rename it."
            )
        return player, number, actions

    def _payoffs(self, leaf: Any, node: int) -> tuple[float, float]:
        if _are_real(leaf):
            return float(leaf), -float(leaf)
        if not (isinstance(leaf, Sequence) and len(leaf) == 2 and _are_real(*leaf)):
            raise InputError(
                f"{self._source}, {self._place(node)}: {leaf!r:.60} is neither a move nor a payoff. "
                "Give a Decision, a Chance, the first player's payoff, or a pair with both players'."
            )
        return float(leaf[0]), float(leaf[1])

    def _place(self, node: int) -> str:
        actions = []
        while node:
            node, action = self._steps[node]
            actions.append(str(action))
        return f"the node after {listing(actions[::-1], 20)}" if actions else "the root"
