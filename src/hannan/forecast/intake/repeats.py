"""Rows pasted twice or corrected further down, told apart from separate cases that share a time."""

import numpy as np

from hannan.errors import InputError
from hannan.forecast.panel import Panel
from hannan.numerics.arrays import Codes, Flags, Integers, count, fingerprints, last_rows, rank_rows
from hannan.schedule import DAY
from hannan.tables import Table
from hannan.tables.columns import as_text
from hannan.tables.names import counts_rows

_CHANCE = 1e-3
_IF_SEPARATE = "if they are separate cases, add a column that tells them apart"


def refuse_repeats(table: Table, panel: Panel, timed: bool, others: list[str]) -> None:
    """`others` are the columns that the panel does not hold, which may still tell two cases apart."""
    keys = rank_rows(panel.series.codes, panel.level.codes, panel.clock.issued, panel.clock.time if timed else None)
    if count(keys) == len(panel):
        return
    forecasts = rank_rows(keys, fingerprints(panel.experts.T, len(panel)))
    rows = rank_rows(forecasts, fingerprints([panel.outcomes], len(panel)))
    if not timed and count(rows) == len(panel):
        return
    labels = [as_text(table.columns[name]).codes for name in others if not (timed and counts_rows(table, name))]
    rows = rank_rows(rows, *labels)
    original = np.unique(rows, return_index=True)[1][rows]
    if (repeats := np.flatnonzero(original < np.arange(len(panel)))).size:
        one_case_a_time = timed and count(rows) - count(keys) <= count(keys) // 100
        row = repeats[0] if one_case_a_time else _pasted_block(repeats, original, len(panel))
        if row is not None:
            raise InputError(
                f"{table.where(row)} repeats row {table.row_number(int(original[row]))} exactly, as if pasted twice. "
                f"Delete the repeated rows or, {_IF_SEPARATE}."
            )
    if timed:
        _refuse_versions(table, panel, keys, rank_rows(keys, *labels), forecasts)


def _pasted_block(repeats: Integers, original: Integers, rows: int) -> int | None:
    """The start of a run of rows that copies an earlier run, and is too long to be chance."""
    continues = (np.diff(repeats) == 1) & (np.diff(original[repeats]) == 1)
    starts = np.flatnonzero(np.append(True, ~continues))
    lengths = np.diff(np.append(starts, repeats.size))
    longest = lengths.max()
    rate = (repeats.size - longest + 1) / (rows - longest + 1)
    return int(repeats[starts[lengths.argmax()]]) if rows * rate**longest < _CHANCE else None


def _refuse_versions(table: Table, panel: Panel, keys: Codes, cases: Codes, forecasts: Codes) -> None:
    """Refuse two settled rows for one series and time, unless the table is one of events, several at a time."""
    settled = ~np.isnan(panel.outcomes)
    shares_time, same_forecasts = (settled & (np.bincount(c, settled)[c] > 1) for c in (keys, forecasts))
    shares_time &= same_forecasts | ~_when_clocks_go_back(panel)
    if not shares_time.any():
        return
    crowded = np.unique(keys[shares_time]).size
    are_copies = same_forecasts.sum() >= 0.9 * shares_time.sum() and np.unique(panel.outcomes[settled]).size > 2
    if are_copies and np.bincount(keys, settled).max() == 2 and count(forecasts) < 1.1 * count(keys):
        suspects = same_forecasts & (np.bincount(cases, settled)[cases] > 1)
    elif crowded <= count(keys) // 4 and _is_regular(panel, last_rows(keys)):
        suspects = shares_time & (np.bincount(cases, settled)[cases] > 1)
    else:
        return
    if suspects.any():
        first, second = np.flatnonzero(suspects & (cases == cases[suspects.argmax()]))[:2]
        before, after = panel.outcomes[[first, second]]
        differ = "other forecasts" if before == after else f"the outcome {after:g} in place of {before:g}"
        raise InputError(
            f"{table.where(second)} repeats the series and time of row {table.row_number(int(first))}, with {differ}. "
            f"Keep one row of each such pair; or say when each was forecast with --issued; or, {_IF_SEPARATE}."
        )


def _is_regular(panel: Panel, rows: Integers) -> bool:
    """Whether most steps from one of these `rows` to the next in its series are about as long."""
    steps = np.diff(panel.clock.time[rows])[np.diff(panel.series.codes[rows]) == 0]
    steps = steps[steps > 0]
    return not steps.size or bool(np.mean(np.abs(steps / np.median(steps) - 1) < 0.15) >= 0.75)


def _when_clocks_go_back(panel: Panel) -> Flags:
    """The small hours of a weekend in spring or autumn, one of which a local clock may show twice."""
    days, hours = np.divmod(panel.clock.wall * 24 / DAY, 24)
    if not (panel.dated and hours.any()):
        return np.zeros(len(panel), bool)
    days = days.astype(np.int64)
    months = days.astype("M8[D]").astype("M8[M]").astype(np.int64) % 12 + 1
    return np.isin(months, (2, 3, 4, 9, 10, 11)) & np.isin(days % 7, (2, 3)) & ((hours <= 4) | (hours >= 23))
