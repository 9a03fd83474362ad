"""A column as moments in time."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hannan.tables.columns import BadCell, Stamps, Text, Zoned
from hannan.tables.dates import DAY, ParsedDate, read_date, read_offset
from hannan.tables.numbers import is_empty, is_number

_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?)?")
_ORDERED = re.compile(r"(?<![\d:])(?<!\d[-/.])\d\d?[-/.] ?\d\d?[-/.]")
_NO_TIME = ParsedDate(np.nan, np.nan, np.nan, "")
_OPTIONS = "--dayfirst or --monthfirst (dayfirst=True or False)"


@dataclass(frozen=True)
class Moments:
    """When each row happens. NaN is an empty cell."""

    instant: NDArray[np.float64]  # microseconds since 1970 (UTC if a zone is given), or the plain number
    wall: NDArray[np.float64]  # the local clock, which cuts calendar days; ``instant`` itself if there is no zone
    dated: bool  # False for plain numbers: steps, years
    zoned: bool = False  # whether the column states a zone or UTC offsets


def mostly_dates(cells: list[str]) -> bool:
    """Whether the cells were meant as dates. Of those that are also numbers, only 20200131 and 01.2020 count."""
    filled = [cell for cell in cells if not is_empty(cell)]
    dates = [cell for cell in filled if read_date(cell)]
    if all(map(is_number, dates)):
        return len(dates) == len(filled) > 0
    return 2 * len(dates) >= len(filled)


def from_timestamps(column: NDArray[np.datetime64] | Stamps | Zoned) -> Moments:
    wall = _microseconds(column if isinstance(column, np.ndarray) else column.wall)
    if isinstance(column, Zoned):
        return Moments(_microseconds(column.utc), wall, True, True)
    if isinstance(column, Stamps) and column.offset is not None:
        offsets = np.array([read_offset(label) for label in column.offset.labels])
        return Moments(wall - column.offset.spread(offsets, np.nan), wall, True, True)
    return Moments(wall, wall, True)


def from_numbers(values: NDArray[np.float64]) -> Moments:
    """Plain numbers, unless every one is a date written as yyyymmdd."""
    if np.fmin.reduce(values, initial=np.inf) > 1800_00_00 and 0 < np.fmax.reduce(values, initial=0) < 2200_00_00:
        distinct, codes = np.unique(values, return_inverse=True)
        days = [_NO_TIME if np.isnan(day) else read_date(f"{day:.12g}") for day in distinct]
        if all(days):
            wall = np.array([day.dayfirst for day in days if day])[codes]
            return Moments(wall, wall, True)
    return Moments(values, values, False)


def from_text(text: Text, dayfirst: bool | None, otherwise: bool | None = None) -> Moments:
    """The order of day and month is `dayfirst`, or else the one that the column shows, or else `otherwise`."""
    labels = text.labels.tolist()
    if all(map(_ISO.fullmatch, labels)):
        with suppress(ValueError):  # 30 February and 24:00 are dealt with below
            return from_timestamps(text.spread(np.array(labels, "M8[us]"), "NaT"))
    read = [_NO_TIME if is_empty(label) else read_date(label) for label in labels]
    if None in read:
        row, cell = text.first([reading is None for reading in read])
        raise BadCell(row, f"{cell!r} is not a date. Write it like 2024-01-31 or 2024-01-31 13:00, or remove the row.")
    by_day, by_month, offsets, marks = (np.array(part) for part in zip(*filter(None, read), strict=True))
    if dayfirst is None:
        dayfirst = _settle_order(text, by_day, by_month, marks, otherwise)
    chosen, other = (by_day, by_month) if dayfirst else (by_month, by_day)
    if (misfits := np.isnan(chosen) & ~np.isnan(other)).any():
        row, cell = text.first(misfits)
        order = "day" if dayfirst else "month"
        raise BadCell(row, f"{cell!r} is not a date with the {order} first. Correct it, or check {_OPTIONS}.")
    wall = text.spread(chosen, np.nan)
    if np.isnan(offsets).all():
        return Moments(wall, wall, True)
    if (unzoned := np.isnan(offsets) & ~np.isnan(chosen)).any():
        row, cell = text.first(unzoned)
        raise BadCell(row, f"{cell!r} has no UTC offset, though other times have one. Give all of them one, or none.")
    return Moments(text.spread(chosen - offsets, np.nan), wall, True, True)


def order_shown(text: Text) -> bool | None:
    """Whether the day comes first, by the first date that fits only one order."""
    for label in text.labels:
        if _ORDERED.search(label) and (day := read_date(label)) and np.isnan(day.dayfirst + day.monthfirst):
            return bool(np.isnan(day.monthfirst))
    return None


def _settle_order(
    text: Text, by_day: NDArray[Any], by_month: NDArray[Any], marks: NDArray[np.str_], otherwise: bool | None
) -> bool:
    """Whether the day comes first, as far as the column shows."""
    ordered = marks != ""
    only_day, only_month = ordered & np.isnan(by_month), ordered & np.isnan(by_day)
    if only_day.any() and only_month.any():
        (_, example), (row, cell) = sorted([text.first(only_day), text.first(only_month)])
        raise BadCell(row, f"{cell!r} and {example!r} put day and month in opposite orders. Write all dates one way.")
    if only_day.any() or only_month.any():
        _refuse_half_converted(text, by_day, ordered)
        return bool(only_day.any())
    if otherwise is not None:
        return otherwise
    if (doubtful := ordered & (by_day != by_month) & (marks != ".")).any():  # 01.02.2024 is day first everywhere
        row, cell = text.first(doubtful)
        raise BadCell(row, f"{cell!r} could have the day or the month first. Say which with {_OPTIONS}.")
    return True


def _refuse_half_converted(text: Text, times: NDArray[np.float64], ordered: NDArray[np.bool_]) -> None:
    """A spreadsheet set to the other order swaps the dates up to the 12th, and leaves the rest as text."""
    converted = ~ordered & ~np.isnan(times)
    days = (times[converted] // DAY).astype(np.int64).astype("M8[D]")
    if len(days) > 1 and (days - days.astype("M8[M]") < np.timedelta64(12, "D")).all():
        row, cell = text.first(converted)
        raise BadCell(
            row,
            f"{cell!r} stands among dates like {text.first(ordered)[1]!r}, so a spreadsheet may have swapped "
            "its day and month. Check the dates, and write them all one way.",
        )


def _microseconds(times: NDArray[np.datetime64]) -> NDArray[np.float64]:
    values = times.astype("M8[us]", copy=False).view(np.int64).astype(np.float64)
    values[np.isnat(times)] = np.nan
    return values
