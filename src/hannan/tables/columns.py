"""The kinds of column. Each has ``len(column)`` and ``column[rows]``, as an array does."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date, tzinfo
from decimal import Decimal
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

Rows: TypeAlias = NDArray[np.integer[Any]] | NDArray[np.bool_] | slice
Unit: TypeAlias = Literal["D", "m", "s", "ms", "us"]


class BadCell(Exception):
    """A cell that cannot be read. The table adds its place to the message."""

    def __init__(self, row: int, problem: str) -> None:
        super().__init__(problem)
        self.row = row


@dataclass(frozen=True)
class Text:
    """Dictionary-encoded text: ``labels[codes]``, where the code -1 is an empty cell."""

    codes: NDArray[np.int32]
    labels: NDArray[np.object_]

    @classmethod
    def of(cls, cells: Iterable[str | None]) -> Text:
        """Encode strings. ``None`` and ``""`` are empty cells."""
        code_of: dict[str | None, int] = {None: -1, "": -1}
        codes = np.array([code_of.setdefault(cell, len(code_of) - 2) for cell in cells], np.int32)
        return cls(codes, np.array(list(code_of)[2:], object))

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Rows) -> Text:
        """Pick rows, and drop the labels that they do not use."""
        picked = Text(self.codes[rows], self.labels)
        used = np.zeros(len(self.labels) + 1, bool)
        used[picked.codes] = True
        if used[:-1].all():
            return picked
        return Text(picked.spread(np.cumsum(used[:-1], dtype=np.int32) - 1, -1), self.labels[used[:-1]])

    def spread(self, per_label: NDArray[Any], empty: object) -> NDArray[Any]:
        """Turn a value for each label into a value for each row, with `empty` for empty cells."""
        return np.append(per_label, np.array([empty], per_label.dtype))[self.codes]

    def relabel(self, labels: Iterable[str | None]) -> Text:
        """Replace each label, merging those that become equal."""
        merged = Text.of(labels)
        return Text(self.spread(merged.codes, -1), merged.labels)

    def cells(self) -> NDArray[np.object_]:
        """One string a row, ``None`` where empty."""
        return self.spread(self.labels, None)

    def first(self, flagged: Sequence[bool] | NDArray[np.bool_]) -> tuple[int, str]:
        """The first row whose label is flagged, and that label."""
        row = int(self.spread(np.asarray(flagged, bool), False).argmax())
        return row, self.labels[self.codes[row]].strip()

    def sample(self, size: int = 200) -> list[str]:
        """Filled cells from all through the column, trimmed."""
        filled = self.codes[self.codes >= 0]
        return [label.strip() for label in self.labels[filled[:: len(filled) // size + 1]]]


@dataclass(frozen=True)
class Stamps:
    """ISO times from a text file, all spelled alike, held without a string for each row."""

    wall: NDArray[np.datetime64]
    unit: Unit
    separator: str = "T"
    offset: Text | None = None  # "Z", "+01:00", …

    def __len__(self) -> int:
        return len(self.wall)

    def __getitem__(self, rows: Rows) -> Stamps:
        return replace(self, wall=self.wall[rows], offset=None if self.offset is None else self.offset[rows])

    def spelled(self) -> list[str]:
        """Each cell as the file had it."""
        times = np.datetime_as_string(self.wall, self.unit).tolist()
        cells = ["" if time == "NaT" else time.replace("T", self.separator) for time in times]
        if self.offset is None:
            return cells
        return [cell + offset for cell, offset in zip(cells, self.offset.spread(self.offset.labels, ""), strict=True)]


@dataclass(frozen=True)
class Zoned:
    """Timestamps in a named time zone."""

    utc: NDArray[np.datetime64]
    wall: NDArray[np.datetime64]
    zone: str | tzinfo

    def __len__(self) -> int:
        return len(self.utc)

    def __getitem__(self, rows: Rows) -> Zoned:
        return Zoned(self.utc[rows], self.wall[rows], self.zone)


Column: TypeAlias = NDArray[np.float64] | NDArray[np.int64] | NDArray[np.datetime64] | Text | Stamps | Zoned


def as_stamps(times: NDArray[np.datetime64] | Zoned) -> Stamps:
    """Choose the shortest ISO spelling that loses nothing."""
    wall = times.wall if isinstance(times, Zoned) else times
    known = wall[~np.isnat(wall)]
    units: list[Unit] = ["s", "ms"] if isinstance(times, Zoned) else ["D", "s", "ms"]
    unit: Unit = next((unit for unit in units if (known.astype(f"M8[{unit}]") == known).all()), "us")
    if not isinstance(times, Zoned):
        return Stamps(wall, unit)
    minutes = as_text((wall - times.utc) / np.timedelta64(1, "m"))
    east = [round(float(label)) for label in minutes.labels]
    offsets = (f"{'-' if m < 0 else '+'}{abs(m) // 60:02}:{abs(m) % 60:02}" for m in east)
    return Stamps(wall, unit, offset=minutes.relabel(offsets))


def as_text(column: Column) -> Text:
    """Any column as text."""
    if isinstance(column, Text):
        return column
    if isinstance(column, Stamps):
        if column.offset is not None:
            return Text.of(column.spelled())
        distinct, codes = _distinct(column.wall)
        return Text(codes, np.array(replace(column, wall=distinct).spelled(), object))
    if isinstance(column, Zoned) or column.dtype.kind == "M":
        return as_text(as_stamps(column))  # type: ignore[arg-type]
    distinct, codes = _distinct(column)
    return Text(codes, np.array([spell(value) for value in distinct.tolist()], object))


def _distinct(values: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.int32]]:
    empty = np.isnan(values)
    distinct = np.unique(values[~empty])
    codes = np.searchsorted(distinct, values).astype(np.int32)
    codes[empty] = -1
    return distinct, codes


def spell(cell: object) -> str:
    """A Python value as it would be typed: 7.0 is "7", and NaN is empty."""
    if cell is None or cell != cell:
        return ""
    if isinstance(cell, float):
        return repr(float(cell) + 0.0).removesuffix(".0")
    return cell.isoformat() if isinstance(cell, date) else str(cell)


def from_cells(cells: Sequence[object]) -> NDArray[Any] | Text:
    """Type a column of Python values, where ``None`` is empty. A mixture becomes text."""
    filled = [cell for cell in cells if cell is not None]
    kinds = set(map(type, filled))
    if all(issubclass(kind, (float, int, Decimal, np.floating, np.integer)) for kind in kinds):
        exact = any(isinstance(cell, (int, np.integer)) and abs(int(cell)) > 2**53 for cell in filled)
        if not exact:
            return np.array(cells, np.float64)
    elif all(issubclass(kind, date) for kind in kinds) and not any(getattr(cell, "tzinfo", None) for cell in filled):
        return np.array(cells, "M8[us]")
    return Text.of(map(_spell_among_text, cells))


def _spell_among_text(cell: object) -> str:
    """Pad the true number 1.234 to "1.2340", so that a typed "1,5" beside it cannot turn it into 1234."""
    spelled = spell(cell)
    return spelled + "0" if isinstance(cell, float) and spelled[-4:-3] == "." else spelled
