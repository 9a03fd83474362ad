"""The checks as questions to the user. Each raises an `InputError` that says how to answer it."""

import re
from collections.abc import Iterable

import numpy as np

from hannan.errors import InputError
from hannan.numerics.arrays import Codes, Flags, Floats, count, last_rows, rank_rows
from hannan.online.look_ahead.history import History
from hannan.online.look_ahead.steps_ahead import steps_ahead
from hannan.schedule import DAY, Clock
from hannan.tables import Table
from hannan.tables.names import is_horizon

HOW_TO_ORDER = "Put the oldest row first, or name a column of times with --time. If the order is right, give --delay 0."
_FEWEST_LABELS = 5


def ask_about_horizons(table: Table, unused: Iterable[str], how_to_say: str) -> None:
    for name in (name for name in unused if is_horizon(table, name)):
        if not table.looks_numeric(name) or np.fmax.reduce(table.numbers(name)) > 1:
            raise InputError(f"{table.source}: {name!r} suggests that forecasts look several steps ahead. {how_to_say}")


def ask_about_hours(table: Table, name: str | None, clock: Clock, series: Codes, how_to_say: str) -> None:
    """`clock` holds dates, from the column `name`."""
    if (clock.wall % DAY).any() and count(rank_rows(series, clock.wall // DAY)) < count(rank_rows(series, clock.time)):
        raise InputError(
            f"{table.source}: {name!r} has several times within a day. Taking day-ahead forecasts "
            f"as one step ahead would use outcomes that were not known yet. {how_to_say}"
        )


def ask_about_steps(table: Table, history: History, wall: Floats | None, how_to_say: str) -> None:
    """`wall` is the local time of each row of the table, if it has dates."""
    calendars = []
    if wall is not None:
        days = (wall[history.rows] // DAY).astype(np.int64)
        calendars = [(days + 3) // 7, days.astype("M8[D]").astype("M8[M]").astype(np.int64)]
    if found := steps_ahead(history, [blocks.astype(np.float64) for blocks in calendars]):
        kind, steps = found
        seen = (
            f"take in new outcomes only every {steps} rows, as if --block {steps}"
            if kind == "block"
            else f"follow the outcomes {steps} rows behind, as if --delay {steps - 1}"
        )
        raise InputError(
            f"{table.source}: the forecasts {seen}, so they seem to look several steps ahead. {how_to_say}"
        )


def ask_about_order(table: Table, labels: Iterable[str], series: Codes, waiting: Flags) -> None:
    """For a table with no times. `labels` are its unused columns, and `waiting` marks forecasts with no outcome."""
    directions = {name: _direction(table, name, series) for name in labels}
    if 1 in directions.values():
        return
    for name in (name for name, direction in directions.items() if direction < 0):
        raise InputError(f"{table.source}: {name!r} counts down, so the newest row seems to be first. {HOW_TO_ORDER}")
    if waiting.any() and not waiting[last_rows(series)].any():
        first_settled = np.full(count(series), len(table))
        np.minimum.at(first_settled, series[~waiting], np.flatnonzero(~waiting))
        if ((rows := np.flatnonzero(waiting)) < first_settled[series[waiting]]).all():
            raise InputError(
                f"{table.where(rows[0])} has no outcome, but all the later rows do, so the newest row seems to be "
                f"first. {HOW_TO_ORDER}"
            )


def _direction(table: Table, name: str, series: Codes) -> int:
    """1 if the numbers in a column's cells rise from row to row of the first series, −1 if they fall, and else 0."""
    rows = np.flatnonzero(series == series[0])
    column = Table({name: table.columns[name][rows[:: rows.size // 500 + 1]]}).keys(name)
    cells = [cell for cell in column.cells() if cell]
    numbers = [tuple(map(float, re.findall(r"^-?\d+\.\d+$|^-\d+|\d+", cell))) for cell in cells]
    if len(set(numbers)) < _FEWEST_LABELS or not all(numbers):
        return 0
    for key in (lambda parts: parts), (lambda parts: sorted(parts, key=lambda part: part < 1000)):  # the year first
        ordered = sorted(numbers, key=key)
        if numbers in (ordered, ordered[::-1]):
            return (1 if numbers == ordered else -1) * (-1 if re.search(r"ago\b", name, re.I) else 1)
    return 0
