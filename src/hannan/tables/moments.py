"""Times that take more than their own cells to read: serial numbers, hours in a column apart, and `as_of`."""

import re
from dataclasses import replace

import numpy as np

from hannan.errors import InputError
from hannan.numerics.arrays import Flags, Floats, last_rows, rank_pairs
from hannan.tables import Column, Moments, Stamps, Table, Text, Zoned
from hannan.tables.columns import as_text, spell
from hannan.tables.dates import DAY, SECOND, read_date
from hannan.tables.names import PARTS_OF_YEAR, plain
from hannan.tables.numbers import is_empty

_HOUR = 3600 * SECOND
_SERIAL_1970 = 25569
_SERIALS = (20_000, 80_000)  # 1954 to 2119
_UNIX_SECONDS = (1e9, 1.99e9)  # 2001 to 2033; larger numbers may be written as yyyymmddhh


def read_moments(
    table: Table, name: str, dayfirst: bool | None, hour: str | None = None, expect_dates: bool = False
) -> Moments:
    if hour is not None and plain(hour) in PARTS_OF_YEAR:
        return _within_years(table, name, hour)
    moments = table.moments(name, dayfirst)
    if not moments.dated:
        moments = _from_serials(moments, expect_dates or bool(hour or re.search("dat[eu]", name, re.I)))
    if hour is None:
        return moments
    if not moments.dated:
        raise InputError(f"{table.source}: {name!r} must hold dates, to go with the hours in {hour!r}.")
    since_midnight = _time_of_day(table, hour)
    wall = moments.wall + np.minimum(since_midnight, DAY - 1)  # hour 24 ends its day, and belongs to it
    return replace(moments, instant=moments.instant + since_midnight, wall=wall)


def read_as_of(as_of: object, dayfirst: bool | None, time: Moments, option: str = "--as-of") -> Moments:
    """`as_of` as one moment, on the clock of `time`."""
    cell = spell(as_of)
    try:
        moment = Table({"": Text.of([cell])}).moments("", dayfirst)
    except InputError:
        moment = None
    if moment is None or moment.dated != time.dated or np.isnan(moment.instant[0]):
        wanted = "a date such as 2024-01-31 or 2024-01-31T13:00" if time.dated else "a number, as the table's times are"
        raise InputError(f"Cannot read {option} {cell!r}: give {wanted}.")
    return on_clock_of(time, moment)


def on_clock_of(time: Moments, other: Moments) -> Moments:
    """Where only one of the two has UTC offsets, both are taken to be in local time."""
    if time.zoned == other.zoned:
        return other
    if other.zoned:
        return Moments(other.wall, other.wall, other.dated)
    walls, rows = np.unique(time.wall, return_index=True)
    nearest = rows[np.searchsorted(walls, other.wall).clip(max=walls.size - 1)]
    offsets = np.round((time.instant - time.wall)[nearest] / SECOND) * SECOND
    return Moments(other.wall + offsets, other.wall, other.dated, True)


def filled(column: Column, empty: Flags, moment: Moments, spelled: str) -> Column:
    """`column` with `moment` in the `empty` rows."""
    if isinstance(column, Text | Stamps):
        text = as_text(column)
        labels = np.append(text.labels, spelled)
        return Text(np.where(empty, np.int32(labels.size - 1), text.codes), labels).relabel(labels)
    if isinstance(column, np.ndarray) and column.dtype.kind != "M":
        if moment.dated:
            return filled(as_text(column), empty, moment, spelled)
        return np.where(empty, moment.instant, column)
    utc, wall = np.array([moment.instant[0], moment.wall[0]]).astype(np.int64).view("M8[us]")
    if isinstance(column, Zoned):
        return Zoned(np.where(empty, utc, column.utc), np.where(empty, wall, column.wall), column.zone)
    return np.where(empty, wall, column)


def _within_years(table: Table, years: str, parts: str) -> Moments:
    """Join a column of years with one of months, quarters or weeks, as periods such as 2024Q1."""
    year, part = table.keys(years), table.keys(parts)
    pairs = rank_pairs(year.codes + 1, part.codes + 1)
    rows, form = last_rows(pairs), {"month": "{}-{:0>2}", "quarter": "{}Q{}", "week": "{}-W{:0>2}"}[plain(parts)]
    cells = zip(year[rows].cells(), part[rows].cells(), strict=True)

    def period(y: str, p: str) -> str:
        return form.format(y, p) if p.isdecimal() else f"{p} {y}"

    periods = [period(y, p) if y and p else None for y, p in cells]
    return replace(table, columns={parts: Text.of(periods)[pairs]}).moments(parts)


def _from_serials(numbers: Moments, expect_dates: bool) -> Moments:
    """Read spreadsheet serial days or Unix times as dates. Whole days could be steps, so they need `expect_dates`."""
    values = numbers.instant
    low, high = np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf)
    if _SERIALS[0] <= low <= high < _SERIALS[1] and (expect_dates or (values % 1 > 0).any()):
        wall = np.round((values - _SERIAL_1970) * (DAY // SECOND)) * SECOND
        return Moments(wall, wall, True)
    for per_second in (1, 1000):
        if _UNIX_SECONDS[0] <= low / per_second <= high / per_second < _UNIX_SECONDS[1]:
            utc = values * (SECOND // per_second)
            return Moments(utc, utc, True, True)
    return numbers


def _time_of_day(table: Table, name: str) -> Floats:
    if table.looks_numeric(name):
        hours = table.numbers(name)
        # Hour 25, when clocks go back, must come before hour 1 of the next day.
        times = np.where((hours >= 0) & (hours <= 25), np.minimum(hours, 24.5) * _HOUR, np.nan)
    else:
        text = table.keys(name)
        read = [None if is_empty(label) else read_date(f"1970-01-01 {_as_clock(label)}") for label in text.labels]
        times = text.spread(np.array([reading.dayfirst if reading else np.nan for reading in read]), np.nan)
    if (bad := np.isnan(times)).any():
        raise InputError(
            f"{table.where(int(bad.argmax()), name)} is not a time of day. Write it like 13 or 13:30, "
            "or leave the column out with --ignore."
        )
    return times


def _as_clock(cell: str) -> str:
    """A duration, as Python or pandas spells it, as a time of day. That is how a spreadsheet stores 24:00."""
    return re.sub(r"^1 days?,? 0?0:", "24:", cell.removeprefix("0 days "))
