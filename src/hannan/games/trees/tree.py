"""A game tree, checked once, with the names of its players, information sets and actions."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hannan.errors import InputError
from hannan.games.game import distinct
from hannan.games.trees import nodes as flat
from hannan.games.trees.nodes import CHANCE, Nodes, Paths, Sequences
from hannan.games.trees.sequence_form import SequenceForm
from hannan.games.trees.treeplex import Treeplex
from hannan.numerics.arrays import Codes, Flags, Floats, count
from hannan.text import counted

_NEAR_ONE = 1e-3 + 1e-12  # probabilities are often rounded, as in three times 0.333
_EXTREME = 1000  # a range of more usual payoffs than this is due to a few, such as penalties for illegal moves
_OTHER_GAMES = "or else solve its strategic form, which Gambit exports as .nfg"


class InfoSet(NamedTuple):
    """The labels of an information set."""

    name: str
    actions: Sequence[str]
    action_ids: Sequence[int] = ()  # OpenSpiel's


class Tree:
    """A two-player constant-sum game with perfect recall, from arrays that have an entry for each node.

    A node's children, in the order of their entries, are its actions. A node without any is a leaf.

    Parameters
    ----------
    parent
        The index of the node above, which must come earlier. The root is first, and has -1.
    player
        Who moves: 0, 1, or -1 for chance. Not read at leaves.
    infoset
        A number that is the same at nodes which their player cannot tell apart. Read only where a player moves.
    probability
        How likely the node is, where chance moves at its parent. Not read elsewhere.
    payoff
        What the first player gains and the second loses, or a column for each. Payoffs add up along a path.
    labels
        For each player, a mapping from `infoset` to that set's name and its actions' names.
    players
        Two names.
    source, place
        What messages call the game, and a function that gives what they call a node.

    Examples
    --------
    Matching pennies, in which the second player does not see the first one's move:

    >>> Tree(
    ...     parent=[-1, 0, 0, 1, 1, 2, 2],
    ...     player=[0, 1, 1, 0, 0, 0, 0],
    ...     infoset=[0] * 7,
    ...     probability=[1] * 7,
    ...     payoff=[0, 0, 0, 1, -1, -1, 1],
    ... )
    <Tree: 7 nodes, 1 + 1 information sets, zero-sum>
    """

    def __init__(
        self,
        parent: ArrayLike,
        player: ArrayLike,
        infoset: ArrayLike,
        probability: ArrayLike,
        payoff: ArrayLike,
        labels: Sequence[Mapping[int, tuple[str, Sequence[str]] | InfoSet]] | None = None,
        players: Sequence[str] = ("player 1", "player 2"),
        source: str = "the game",
        place: Callable[[int], str] = "node {}".format,
    ) -> None:
        check_players(source, len(players))
        self.source, self.players = source, distinct(players)
        self.nodes = Nodes.checked(parent, player, infoset, probability, payoff, source)
        widths = self.nodes.widths()
        paths, self.sequences = self._trace(widths, place)
        leaves = np.flatnonzero((widths == 0) & (paths.chance > 0))
        payoffs = paths.payoff[leaves]
        self.constant_sum = self._constant_sum(payoffs, lambda leaf: place(int(leaves[leaf])))
        self.labels = None if labels is None else self._checked_labels(labels)
        # The form has (payoff − shift) / scale. Leaves at the median then pay nothing, and are left out of it.
        self.shift = float(np.quantile(payoffs[:, 0], 0.5, method="lower"))
        self.range = float(np.ptp(payoffs[:, 0])) or 1.0
        distances = np.abs(payoffs[:, 0] - self.shift)
        self.usual_payoff = float(np.quantile(distances[distances > 0], 0.25)) if distances.any() else 1.0
        self.scale = max(min(self.range, _EXTREME * self.usual_payoff), 1e-200 * self.range)
        gains = paths.chance[leaves] * ((payoffs[:, 0] - self.shift) / self.scale)
        treeplexes = [Treeplex.of(own) for own in self.sequences]
        everything = [np.ones(treeplex.size, np.bool_) for treeplex in treeplexes]
        rows, columns = paths.sequences[:, leaves[gains != 0]]
        self.form = SequenceForm.of(treeplexes, everything, rows, columns, gains[gains != 0])

    @cached_property
    def infosets(self) -> tuple[dict[str, tuple[str, ...]], ...]:
        """For each player, the names of the information sets, with those of their actions. All are distinct."""
        named = []
        for player, own in enumerate(self.sequences):
            numbers = self.nodes.infoset[own.nodes].tolist()
            if self.labels is None:
                sets = [InfoSet("", range(width)) for width in own.widths.tolist()]  # type: ignore[arg-type]
            else:
                sets = self.labels[player]
            names = distinct([each.name or number for each, number in zip(sets, numbers, strict=True)])
            actions = {given: distinct(given) for given in {each.actions for each in sets}}
            named.append({name: actions[each.actions] for name, each in zip(names, sets, strict=True)})
        return tuple(named)

    @property
    def description(self) -> str:
        kind = f"constant-sum ({self.constant_sum:g})" if self.constant_sum else "zero-sum"
        sets = " + ".join(f"{own.widths.size:,}" for own in self.sequences)
        return f"{counted(self.nodes.parent.size, 'node')}, {sets} information sets, {kind}"

    def visits(self, plans: Sequence[Floats]) -> list[Floats]:
        """How likely each information set is to be reached, if the players keep to these plans over sequences."""
        widths = self.nodes.widths()
        paths, _ = self._trace(widths, str)
        reach = paths.chance * plans[0][paths.sequences[0]] * plans[1][paths.sequences[1]]
        sets = flat.number_sets(self.nodes, decides := (widths > 0) & (self.nodes.player != CHANCE))
        totals = np.bincount(sets[decides], reach[decides]).astype(np.float64)
        return [totals[sets[own.nodes]] for own in self.sequences]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a .npz file of the arrays and the labels, which `hannan.solve` reads."""
        from hannan.files.output import replacing

        if Path(path).suffix.lower() != ".npz":
            raise InputError(f"A tree is saved as NumPy's arrays, so end the name {path} with .npz.")
        numbers = (self.nodes.infoset[own.nodes].tolist() for own in self.sequences)
        sets = self.labels and [list(zip(*own, strict=True)) for own in zip(numbers, self.labels, strict=True)]
        labels = np.frombuffer(json.dumps({"players": self.players, "infosets": sets}).encode(), np.uint8)
        with replacing(Path(path)) as draft:
            np.savez(draft, labels=labels, **self.nodes._asdict())

    def __repr__(self) -> str:
        return f"<Tree: {self.description}>"

    def _trace(self, widths: Codes, place: Callable[[int], str]) -> tuple[Paths, tuple[Sequences, ...]]:
        nodes, size = self.nodes, widths.size
        decides = (widths > 0) & (nodes.player != CHANCE)
        self._refuse(
            decides & ((nodes.player < 0) | (nodes.player > 1)),
            place,
            lambda node: (
                f"the player is {nodes.player[node]}. Trees are solved for two players: give 0, 1, or -1 for chance."
            ),
        )
        self._refuse(
            ~(np.abs(nodes.payoff).max(1) <= 1e300),
            place,
            lambda node: f"the payoff is {np.abs(nodes.payoff[node]).max():g}. Put a number below 1e300 there, or 0.",
        )
        sets = flat.number_sets(nodes, decides)
        first_nodes = np.full(count(sets), -1, np.int32)
        paths = Paths(np.empty((2, size), np.int32), np.empty(size), np.empty_like(nodes.payoff))
        totals = self._chance_totals((widths > 0) & ~decides, place)
        fault, node = flat.trace(nodes, widths, sets, totals, paths, first_nodes)
        if fault == flat.TOO_DEEP:
            raise too_deep(self.source)
        if fault != flat.SOUND:
            first, who = int(first_nodes[sets[node]]), self.players[nodes.player[node]]
            shared = f"{self.source}: {place(first)} and {place(node)} are in one information set of {who!r}"
            if fault == flat.OTHER_ACTIONS:
                raise InputError(f"{shared}, but have {widths[first]} and {widths[node]} actions. Give them the same.")
            raise InputError(
                f"{shared}, who came to them by different moves or with different knowledge. That is imperfect recall, "
                f"under which behaviour strategies may have no equilibrium. Split the set, {_OTHER_GAMES}."
            )
        first_nodes = np.sort(first_nodes[first_nodes >= 0])
        by_player = (first_nodes[nodes.player[first_nodes] == player] for player in range(2))
        return paths, tuple(Sequences(paths.sequences[p, own], widths[own], own) for p, own in enumerate(by_player))

    def _chance_totals(self, is_chance: Flags, place: Callable[[int], str]) -> Floats:
        above, given = self.nodes.parent[1:], self.nodes.probability[1:]
        drawn = is_chance[above]
        self._refuse(
            drawn & ~(given >= 0),
            lambda node: place(above[node]),
            lambda node: f"a probability is {given[node]:g}. Put a number from 0 to 1 there.",
        )
        totals = np.bincount(above[drawn], given[drawn], is_chance.size).astype(np.float64, copy=False)
        self._refuse(
            is_chance & (np.abs(totals - 1) > _NEAR_ONE),
            place,
            lambda node: f"the probabilities add up to {totals[node]:.6g}. Make them add up to 1.",
        )
        return totals

    def _constant_sum(self, payoffs: Floats, place: Callable[[int], str]) -> float:
        if payoffs.shape[1] == 1:
            return 0.0
        sums, sizes = payoffs.sum(1), np.abs(payoffs).sum(1)
        surest = int(sizes.argmin())
        rounding = 1e-14 * (sizes + np.median(sizes))
        if (differs := np.abs(sums - sums[surest]) > rounding).any():
            other = int(differs.argmax())
            raise InputError(
                f"{self.source} is general-sum: the payoffs add up to {sums[surest]:.15g} at {place(surest)}, but to "
                f"{sums[other]:.15g} at {place(other)}. Trees are solved only where one player's gain is the other's "
                f"loss. Correct the payoffs, {_OTHER_GAMES}."
            )
        return float(f"{sums[surest]:.15g}") if abs(sums[surest]) > rounding[surest] else 0.0

    def _checked_labels(
        self, labels: Sequence[Mapping[int, tuple[str, Sequence[str]] | InfoSet]]
    ) -> tuple[list[InfoSet], ...]:
        checked: tuple[list[InfoSet], ...] = ([], [])
        for player, own in enumerate(self.sequences):
            for number, width in zip(self.nodes.infoset[own.nodes].tolist(), own.widths.tolist(), strict=True):
                try:
                    name, actions, ids = InfoSet(*labels[player][number])
                    label = InfoSet(str(name), tuple(map(str, actions)), tuple(map(int, ids)))
                except (LookupError, TypeError, ValueError):
                    label = InfoSet("", ())
                if len(label.actions) != width or len(label.action_ids) not in (0, width):
                    raise InputError(
                        f"{self.source}: labels[{player}][{number}] must be a name and {counted(width, 'action')}."
                    )
                checked[player].append(label)
        return checked

    def _refuse(self, is_wrong: Flags, place: Callable[[int], str], problem: Callable[[int], str]) -> None:
        if is_wrong.any():
            node = int(is_wrong.argmax())
            raise InputError(f"{self.source}, {place(node)}: {problem(node)}")


def check_players(source: str, players: int) -> None:
    if players != 2:
        raise InputError(
            f"{source} has {counted(players, 'player')}, and trees are solved for two. "
            + (
                "Add a second, who need not move."
                if players < 2
                else "Export its strategic form from Gambit, as .nfg, and ask for the concept ce or cce."
            )
        )


def too_deep(source: str) -> InputError:
    return InputError(f"{source} is more than {flat.MOST_DEPTH:,} moves deep, which is the limit. End its play sooner.")
