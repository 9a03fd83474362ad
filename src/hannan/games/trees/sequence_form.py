"""A tree in sequence form: the first player maximises xᵀAy over plans x, and the second minimises it over plans y.

von Stengel (1996), "Efficient computation of behavior strategies", Games and Economic Behavior 14.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hannan.games.trees.treeplex import Indices, Treeplex
from hannan.numerics.arrays import Codes, Flags, Floats
from hannan.numerics.machine import unsigned
from hannan.numerics.quick import QuickKernel


class Side(NamedTuple):
    """A player's choices, and what each of their places pays each of the opponent's, as compressed sparse rows."""

    treeplex: Treeplex
    starts: Indices
    targets: Indices
    amounts: Floats


class SequenceForm(NamedTuple):
    sides: tuple[Side, ...]
    places: tuple[Codes, ...]  # where each place of the treeplexes that this was made from has gone, or -1

    @staticmethod
    def of(
        treeplexes: Sequence[Treeplex], kept: Sequence[Flags], rows: Codes, columns: Codes, gains: Floats
    ) -> "SequenceForm":
        """From the entries of A, which are at `kept` places. They may repeat."""
        packed = []
        for treeplex, own, ends in zip(treeplexes, kept, (rows, columns), strict=True):
            paid = np.zeros(treeplex.size, np.bool_)
            paid[ends] = True
            packed.append(treeplex.packed(own, paid))
        (one, to_row), (two, to_column) = packed
        rows, columns = to_row[rows], to_column[columns]
        first = Side(one, *_compress(rows, columns, -gains, one.size, two.size))
        second = Side(two, *_compress(columns, rows, gains, two.size, one.size))
        return SequenceForm((first, second), (to_row, to_column))

    def restricted(self, kept: Sequence[Flags]) -> "SequenceForm":
        """The game in which only the `kept` places may be played."""
        return self.of([side.treeplex for side in self.sides], kept, *_kept_entries(self.sides[0], kept[0], kept[1]))

    @property
    def work(self) -> int:
        """About what a round of regret minimisation costs, in multiplications."""
        one, two = self.sides
        return (
            2 * (one.treeplex.size + two.treeplex.size)
            + one.amounts.size
            + 40 * (len(one.treeplex.blocks) + len(two.treeplex.blocks))
        )


@QuickKernel
def _kept_entries(side: Side, kept_rows: Flags, kept_columns: Flags) -> tuple[Codes, Codes, Floats]:
    room, count = side.targets.size + 1, 0
    rows, columns, gains = np.empty(room, np.int32), np.empty(room, np.int32), np.empty(room)
    for place in range(kept_rows.size):
        if kept_rows[place]:
            for entry in range(side.starts[place], side.starts[place + 1]):
                rows[count], columns[count], gains[count] = place, side.targets[entry], -side.amounts[entry]
                count += kept_columns[side.targets[entry]]
    return rows[:count], columns[:count], gains[:count]


@QuickKernel
def _compress(rows: Codes, columns: Codes, amounts: Floats, m: int, n: int) -> tuple[Indices, Indices, Floats]:
    """Sparse rows, with repeated entries added up."""
    starts = np.zeros(m + 2, np.uint32)
    for row in rows:
        starts[row + 2] += 1
    for row in range(m):
        starts[row + 2] += starts[row + 1]
    targets, merged = np.empty(rows.size, np.uint32), np.empty(rows.size)
    for entry in range(rows.size):
        at = starts[rows[entry] + 1]
        targets[at], merged[at], starts[rows[entry] + 1] = columns[entry], amounts[entry], at + 1

    latest, count, begin = np.full(n, -1, np.int64), 0, unsigned(0)
    for row in range(m):
        row_start = count
        for entry in range(begin, starts[row + 1]):
            target = targets[entry]
            if latest[target] >= row_start:
                merged[latest[target]] += merged[entry]
            else:
                latest[target], targets[count], merged[count] = count, target, merged[entry]
                count += 1
        begin, starts[row + 1] = unsigned(starts[row + 1]), count
    return starts[: m + 1], targets[:count], merged[:count]
