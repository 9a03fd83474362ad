"""Rows pasted twice, told apart from cases that happen to be alike."""

import numpy as np

from hannan.errors import InputError
from hannan.forecast.panel import Panel
from hannan.numerics.arrays import Integers, count, fingerprints, rank_rows
from hannan.tables import Table
from hannan.tables.columns import as_text

_CHANCE = 1e-3


def refuse_repeats(table: Table, panel: Panel, timed: bool, others: list[str]) -> None:
    """`others` are the columns that the panel does not hold, which may still tell two cases apart."""
    keys = rank_rows(panel.series.codes, panel.level.codes, panel.clock.issued, panel.clock.time if timed else None)
    if count(keys) == len(panel):
        return
    rows = rank_rows(keys, fingerprints([panel.outcomes, *panel.experts.T], len(panel)))
    if count(rows) < len(panel):
        rows = rank_rows(rows, *(as_text(table.columns[name]).codes for name in others))
    original = np.unique(rows, return_index=True)[1][rows]
    repeats = np.flatnonzero(original < np.arange(len(panel)))
    if not repeats.size:
        return
    one_case_a_time = timed and count(rows) - count(keys) <= count(keys) // 100
    row = repeats[0] if one_case_a_time else _pasted_block(repeats, original, len(panel))
    if row is not None:
        raise InputError(
            f"{table.where(row)} repeats row {table.row_number(int(original[row]))} exactly, as if pasted twice. "
            "Delete the repeated rows or, if they are separate cases, add a column that tells them apart."
        )


def _pasted_block(repeats: Integers, original: Integers, rows: int) -> int | None:
    """The start of a run of rows that copies an earlier run, and is too long to be chance."""
    continues = (np.diff(repeats) == 1) & (np.diff(original[repeats]) == 1)
    starts = np.flatnonzero(np.append(True, ~continues))
    lengths = np.diff(np.append(starts, repeats.size))
    longest = lengths.max()
    rate = (repeats.size - longest + 1) / (rows - longest + 1)
    return int(repeats[starts[lengths.argmax()]]) if rows * rate**longest < _CHANCE else None
