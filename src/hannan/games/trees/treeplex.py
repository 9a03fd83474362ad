"""One player's choices in a tree, laid out so that loops over them vectorise."""

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from hannan.games.trees.nodes import Sequences
from hannan.numerics.arrays import Codes, Flags, Integers
from hannan.numerics.quick import QuickKernel

Indices = NDArray[np.uint32]  # unsigned, so that Numba does not check them for counting from the end

MOST_IN_BLOCK = 256  # sets, so that a block stays in the nearest cache between passes over it


class Treeplex(NamedTuple):
    """Information sets in blocks of one width. No set lies below one in its own block or a later one.

    Each action has a place: that of action a in a block's i-th set is `first + a * count + i`. Place 0 is the empty
    sequence. A plan gives each place the probability that the player makes all the moves up to it.
    """

    blocks: Integers  # rows of (first place, width, count of sets, first set)
    parents: Indices  # the place that leads to each set
    size: int  # the number of places

    @staticmethod
    def of(sequences: Sequences) -> "Treeplex":
        """A block for each set, so that the places are the sequences."""
        widths = sequences.widths.astype(np.int64)
        blocks = np.column_stack([widths.cumsum() - widths + 1, widths, np.ones_like(widths), np.arange(widths.size)])
        return Treeplex(blocks, sequences.parents.astype(np.uint32), 1 + int(widths.sum()))

    def packed(self, kept: Flags, paid: Flags) -> "tuple[Treeplex, Codes]":
        """The `kept` places in the fewest blocks, and where each place has gone, or -1.

        A kept place's parent must be kept, and so must an action of each set that it leads to. A set with one kept
        action, or with no `paid` place in it or below it, offers no real choice: its actions share its parent's place.
        """
        blocks, parents, size, moved = _pack(self, kept, paid)
        return Treeplex(blocks, parents, size), moved

    def owners(self) -> Integers:
        """The set of each place but the first."""
        first, _, count, sets = np.repeat(self.blocks, self.blocks[:, 1] * self.blocks[:, 2], 0).T
        return sets + (np.arange(1, self.size) - first) % count  # type: ignore[no-any-return]


@QuickKernel
def _pack(treeplex: Treeplex, kept: Flags, paid: Flags) -> tuple[Integers, Indices, int, Codes]:
    old, parents = treeplex.blocks, treeplex.parents

    # From the leaves up: each set's width and its height, which is 0 if it offers no choice.
    widths, heights = np.zeros(parents.size, np.int32), np.zeros(parents.size, np.int32)
    below = paid.astype(np.int32)  # 0 if nothing is paid at a place or below it, or else 1 + the greatest height there
    for block in range(len(old) - 1, -1, -1):
        first, width, count, sets = old[block, 0], old[block, 1], old[block, 2], old[block, 3]
        for i in range(count):
            parent = parents[sets + i]
            if kept[parent]:
                choices, height = 0, 0
                for place in range(first + i, first + width * count, count):
                    choices += kept[place]
                    height = max(height, below[place] * kept[place])
                if choices > 1 and height:
                    widths[sets + i], heights[sets + i] = choices, height
                    height += 1
                below[parent] = max(below[parent], height)

    order = _by_key(heights, _by_key(widths, np.flatnonzero(heights)))[::-1]
    blocks, made, size = np.empty((order.size, 4), np.int64), 0, 1
    block_of, ranks = np.empty(parents.size, np.int32), np.empty(parents.size, np.int32)
    for rank in range(order.size):
        this, last = order[rank], order[rank - 1]
        if (
            not rank
            or (heights[this], widths[this]) != (heights[last], widths[last])
            or (blocks[made - 1, 2] == MOST_IN_BLOCK)
        ):
            blocks[made, 0], blocks[made, 1], blocks[made, 2], blocks[made, 3] = size, widths[this], 0, rank
            made += 1
        blocks[made - 1, 2] += 1
        block_of[this], ranks[this], size = made - 1, rank, size + widths[this]

    moved, above = np.full(treeplex.size, -1, np.int32), np.empty(order.size, np.uint32)
    moved[0] = 0
    for block in range(len(old)):
        first, width, count, sets = old[block, 0], old[block, 1], old[block, 2], old[block, 3]
        for i in range(count):
            to, step = np.int64(moved[parents[sets + i]]), 0
            if to < 0:
                continue
            if heights[sets + i]:
                new, rank = block_of[sets + i], ranks[sets + i]
                above[rank], to, step = to, blocks[new, 0] + rank - blocks[new, 3], blocks[new, 2]
            for place in range(first + i, first + width * count, count):
                if kept[place]:
                    moved[place], to = to, to + step
    return blocks[:made].copy(), above, size, moved


@register_jitable(_nrt=True)  # type: ignore[untyped-decorator]
def _by_key(keys: Codes, items: Integers) -> Integers:
    """A stable counting sort."""
    most = 0
    for item in items:
        most = max(most, keys[item])
    starts, ordered = np.zeros(most + 2, np.int64), np.empty_like(items)
    for item in items:
        starts[keys[item] + 1] += 1
    for key in range(most):
        starts[key + 1] += starts[key]
    for item in items:
        ordered[starts[keys[item]]] = item
        starts[keys[item]] += 1
    return ordered
