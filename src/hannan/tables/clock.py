"""A table's column of times, and other columns of moments on the same clock."""

import numpy as np

from hannan.errors import InputError
from hannan.numerics.arrays import Codes, Flags, Floats, occurrence
from hannan.tables.moments import on_clock_of, read_moments
from hannan.tables.table import Table
from hannan.tables.times import Moments


def read_time(
    table: Table, name: str | None, hour: str | None, dayfirst: bool | None, needs_dates: bool, series: Codes
) -> Moments:
    """Without a time column, the rows of each of the `series` are in order."""
    if name is None:
        positions = occurrence(series).astype(np.float64)
        time = Moments(positions, positions, False)
    else:
        time = read_moments(table, name, dayfirst, hour, needs_dates)
        require_filled(table, name, np.isnan(time.instant))
    if needs_dates and not time.dated:
        raise InputError(
            f"{table.source} has no column of dates, which a calendar --block or a --delay in units of time needs. "
            "Name one with --time, or count in rows: --block 24, --delay 2."
        )
    return time


def read_beside(table: Table, name: str | None, time: Moments, dayfirst: bool | None) -> Floats:
    """Another column of moments, comparable with `time`. NaN where it is empty, or absent."""
    if name is None or name not in table.columns:
        return np.full(len(table), np.nan)
    moments = read_moments(table, name, dayfirst, expect_dates=time.dated)
    if moments.dated != time.dated and not np.isnan(moments.instant).all():
        raise InputError(f"{table.source}: {name!r} and the time column must both hold dates, or both numbers.")
    return on_clock_of(time, moments).instant


def require_filled(table: Table, name: str, empty: Flags) -> None:
    if empty.any():
        raise InputError(
            f"{table.where(int(empty.argmax()), table.find(name))} is empty. Fill it in, or delete the row."
        )
