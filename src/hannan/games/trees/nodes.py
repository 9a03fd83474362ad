"""A tree's nodes as flat arrays, and the one pass that turns them into sequences and leaves."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hannan.errors import InputError
from hannan.numerics.arrays import Codes, Floats, Integers, rank
from hannan.numerics.checked import checked_floats
from hannan.numerics.quick import QuickKernel

CHANCE = -1
MOST_NODES = 100_000_000
MOST_DEPTH = 100_000

SOUND, TOO_DEEP, OTHER_ACTIONS, FORGOTTEN = range(4)  # what `trace` can find


class Nodes(NamedTuple):
    """An entry for each node. `Tree` says what they mean."""

    parent: Codes
    player: Codes
    infoset: Integers
    probability: Floats
    payoff: Floats  # a column for the first player, or for both

    @staticmethod
    def checked(
        parent: ArrayLike, player: ArrayLike, infoset: ArrayLike, probability: ArrayLike, payoff: ArrayLike, source: str
    ) -> "Nodes":
        parents = _whole(parent, f"{source}: parent", None)
        check_node_count(source, size := parents.size)
        is_misplaced = (parents < 0) | (parents >= np.arange(size, dtype=np.int32))
        is_misplaced[0] = parents[0] != -1
        if is_misplaced.any():
            node = is_misplaced.argmax()
            raise InputError(
                f"{source}: the parent of node {node} is {parents[node]}. "
                "Put the root first, with the parent -1, and every other node after its parent."
            )
        payoffs = checked_floats(payoff, f"{source}: payoff", finite=False)
        if payoffs.shape not in ((size,), (size, 1), (size, 2)):
            raise InputError(
                f"{source}: payoff must have shape ({size}) for the first player's, or ({size}, 2) for both "
                f"players', not {payoffs.shape}."
            )
        return Nodes(
            parents.astype(np.int32),
            _whole(player, f"{source}: player", size).astype(np.int64).clip(-(2**31), 2**31 - 1).astype(np.int32),
            _whole(infoset, f"{source}: infoset", size).astype(np.int64),
            checked_floats(probability, f"{source}: probability", size, finite=False).copy(),
            payoffs.reshape(size, -1).copy(),
        )

    def widths(self) -> Codes:
        """Each node's number of children."""
        return np.bincount(self.parent[1:], minlength=self.parent.size).astype(np.int32)


class Sequences(NamedTuple):
    """One player's information sets, each after those that lead to it.

    Sequence 0 is the empty one. The rest are the actions of each set in turn.
    """

    parents: Codes  # the sequence that leads to each set
    widths: Codes  # its number of actions
    nodes: Codes  # its first node


class Paths(NamedTuple):
    """What lies on the way to each node, its own payoff included."""

    sequences: Codes  # a row for each player
    chance: Floats
    payoff: Floats


def check_node_count(source: str, count: float) -> None:
    if count > MOST_NODES:
        raise InputError(f"{source} has more than {MOST_NODES:,} nodes, which is the limit. Solve a smaller version.")


def number_sets(nodes: Nodes, decides: NDArray[np.bool_]) -> Codes:
    """Number both players' information sets together, from 0. Other nodes get -1."""
    codes = np.full(decides.size, -1, np.int32)
    codes[decides] = 2 * rank(nodes.infoset[decides]) + nodes.player[decides]
    return codes


@QuickKernel
def trace(
    nodes: Nodes, widths: Codes, sets: Codes, totals: Floats, paths: Paths, first_nodes: Codes
) -> tuple[int, int]:
    """Fill in `paths`, and each set's first node. Returns the first fault, and its node.

    `totals` has the sum of the probabilities below each chance node, by which they are divided.
    """
    size, sequences, chance, payoff = widths.size, paths.sequences, paths.chance, paths.payoff
    depth, next_action = np.zeros(size, np.int32), np.zeros(size, np.int32)
    first_actions, made = np.zeros(first_nodes.size, np.int32), np.ones(2, np.int32)
    sequences[0, 0], sequences[1, 0], chance[0] = 0, 0, 1.0
    for node in range(size):
        above = nodes.parent[node]
        for column in range(payoff.shape[1]):
            payoff[node, column] = nodes.payoff[node, column] + (payoff[above, column] if node else 0.0)
        if node:
            depth[node], chance[node] = depth[above] + 1, chance[above]
            sequences[0, node], sequences[1, node] = sequences[0, above], sequences[1, above]
            if sets[above] < 0:
                chance[node] *= nodes.probability[node] / totals[above]
            else:
                sequences[nodes.player[above], node] = next_action[above]
                next_action[above] += 1
        if depth[node] > MOST_DEPTH:
            return TOO_DEEP, node
        code, player = sets[node], nodes.player[node]
        if code < 0:
            continue
        if first_nodes[code] < 0:
            first_nodes[code], first_actions[code] = node, made[player]
            made[player] += widths[node]
        if widths[node] != widths[first_nodes[code]]:
            return OTHER_ACTIONS, node
        if sequences[player, node] != sequences[player, first_nodes[code]]:
            return FORGOTTEN, node
        next_action[node] = first_actions[code]
    return SOUND, 0


def _whole(values: ArrayLike, name: str, size: int | None) -> NDArray[Any]:
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"{name} must be a flat array, with an entry for each node.") from None
    if array.ndim != 1 or not 0 < array.size == (size or array.size):
        raise InputError(f"{name} must have shape ({size or 'nodes'}), not {array.shape}.")
    if array.dtype.kind not in "iu":
        raise InputError(f"{name} must hold integers, not values of type {array.dtype}.")
    return array
