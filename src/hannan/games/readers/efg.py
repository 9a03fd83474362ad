"""Gambit's extensive-form files. Nodes come in prefix order, and line breaks mean nothing."""

from array import array
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from hannan.errors import InputError
from hannan.games.readers.gambit import Tokens
from hannan.games.trees.nodes import CHANCE, MOST_DEPTH
from hannan.games.trees.tree import InfoSet, Tree, check_players, too_deep

_NOTHING = (0.0, 0.0)


def read_efg(path: Path) -> Tree:
    tokens = Tokens(path, "EFG 2", "Give the tree as arrays, in a .npz file.")
    players = tokens.braced(tokens.text)
    check_players(str(path), len(players))
    tokens.optional_text()  # a comment
    return _Reader(tokens, str(path)).tree(players)


class _Reader:
    """An information set or an outcome is spelled out where it first comes, and may later go by its number alone."""

    def __init__(self, tokens: Tokens, source: str) -> None:
        self._tokens, self._source = tokens, source
        self._actions: dict[int, dict[int, Any]] = {0: {}, 1: {}, CHANCE: {}}
        self._names: dict[tuple[int, int], str] = {}
        self._outcomes: dict[int, tuple[float, ...]] = {0: _NOTHING}

    def tree(self, names: list[str]) -> Tree:
        tokens = self._tokens
        parents, players, infosets, positions = array("i"), array("i"), array("q"), array("q")
        probabilities, payoffs = array("d"), array("d")
        waiting = [(-1, 1.0, 0)]  # the parent, probability and depth of each node that is still to come
        while waiting:
            parent, probability, depth = waiting.pop()
            if depth > MOST_DEPTH:
                raise too_deep(self._source)
            node, position = len(parents), tokens.start
            player, number, chances = self._move()
            waiting += [(node, chance, depth + 1) for chance in reversed(chances)]
            if len(waiting) > tokens.room:  # a wide set, repeated by its number, could otherwise fill the memory
                raise InputError(f"{self._source} ends before every action has its node. Add the rest.")
            parents.append(parent)
            players.append(player)
            infosets.append(number)
            positions.append(position)
            probabilities.append(probability)
            payoffs.extend(self._outcome())
        if tokens.next:
            tokens.refuse("the end of the file, as every action has its node,")
        labels = [
            {number: InfoSet(self._names[player, number], actions) for number, actions in self._actions[player].items()}
            for player in range(2)
        ]
        arrays = parents, players, infosets, probabilities, np.reshape(payoffs, (-1, 2))
        return Tree(*arrays, labels, names, self._source, lambda node: tokens.line(positions[node]))

    def _move(self) -> tuple[int, int, list[float]]:
        """The player, the information set, and for each action its probability, or 1 where that is not chance's."""
        tokens = self._tokens
        kind = tokens.take("a node, which begins with c, p or t,", ("c", "p", "t").__contains__)
        tokens.text()
        if kind == "t":
            return 0, 0, []
        player = CHANCE if kind == "c" else int(tokens.take("the player, 1 or 2,", ("1", "2").__contains__)) - 1
        number = tokens.whole(10**18)
        self._names.setdefault((player, number), tokens.optional_text())
        read = self._chance_action if player == CHANCE else tokens.text
        actions = self._recall(self._actions[player], number, read, "the actions of information set")
        return player, number, list(actions) if player == CHANCE else [1.0] * len(actions)

    def _chance_action(self) -> float:
        self._tokens.text()
        return self._tokens.number("a probability, such as 0.5 or 1/3,")

    def _outcome(self) -> tuple[float, ...]:
        tokens = self._tokens
        position, number = tokens.start, tokens.whole(10**18)
        tokens.optional_text()
        payoffs = self._recall(self._outcomes, number, tokens.number, "the payoffs of outcome")
        if len(payoffs) != 2:
            raise InputError(
                f"{self._source}, {tokens.line(position)}: outcome {number} needs 2 payoffs, and has {len(payoffs)}. "
                "Give one for each player, and write decimals with a point."
            )
        return payoffs

    def _recall(self, known: dict[int, Any], number: int, read: Callable[[], Any], what: str) -> tuple[Any, ...]:
        """The list in braces that comes next, or else the one that `number` had before."""
        tokens = self._tokens
        if tokens.next == "{":
            position, items = tokens.start, tuple(tokens.braced(read))
            if not items or known.setdefault(number, items) != items:
                problem = "differ from those that it had before. Give it a new number" if items else "are missing"
                raise InputError(f"{self._source}, {tokens.line(position)}: {what} {number} {problem}.")
        elif number not in known:
            tokens.refuse(f"{what} {number}, in braces,")
        return known[number]  # type: ignore[no-any-return]
