"""Named columns that know where each cell came from."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property, partial
from itertools import islice
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hannan.errors import InputError
from hannan.tables import times
from hannan.tables.columns import BadCell, Column, Rows, Text, as_text
from hannan.tables.numbers import CODE, INFINITE, decimal_mark, is_empty, mostly_numbers, parse_numbers
from hannan.tables.times import Moments
from hannan.text import quoted


class Conventions(NamedTuple):
    """How numbers and dates are written. `None` is not known."""

    decimal: Literal[".", ","] | None = None
    dayfirst: bool | None = None


UNKNOWN = Conventions()


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of one length. A column's faults are raised only when it is asked for."""

    columns: dict[str, Column]
    source: str = "the table"
    row_number: Callable[[int], int] = int  # from a position to the number the user sees
    decimal: str = "."  # the decimal mark that is usual in this kind of file
    decimal_settled: bool = False  # whether columns that are already numbers showed that mark
    earlier: Conventions = UNKNOWN  # those of related tables, which settle what this one leaves open

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def find(self, name: object) -> str:
        """The column with this name, or else the only one that differs from it in case or surrounding spaces."""
        name = str(name)
        if name in self.columns:
            return name
        matches = [column for column in self.columns if fold(column) == fold(name)]
        if len(matches) == 1:
            return matches[0]
        close = matches or get_close_matches(name, self.columns)
        hint = f"Did you mean {' or '.join(map(repr, close))}? " if close else ""
        raise InputError(f"{self.source} has no column {name!r}. {hint}Its columns are {quoted(self.columns, 20)}.")

    def where(self, row: int, column: str | None = None) -> str:
        """A cell's place, for messages: "load.csv, row 17, column 'gbm'"."""
        place = f"{self.source}, row {self.row_number(int(row))}"
        return place if column is None else f"{place}, column {column!r}"

    def take(self, rows: Rows) -> Table:
        """Some of the rows, still known by their original numbers."""
        positions = np.arange(len(self))[rows]
        columns = {name: column[rows] for name, column in self.columns.items()}
        return replace(self, columns=columns, row_number=partial(_row_number_among, positions, self.row_number))

    def numbers(self, name: str) -> NDArray[np.float64]:
        """Finite numbers, NaN where empty. The array may be the table's own: do not write to it."""
        with self._reading(name) as column:
            if isinstance(column, Text):
                return parse_numbers(column, self.decimal, lambda: self._decimal_shown or self.earlier.decimal)
            if not isinstance(column, np.ndarray) or column.dtype.kind == "M":
                raise InputError(f"{self.source}, column {name!r} holds dates, not numbers. Choose another column.")
            values = column.astype(np.float64, copy=False)
            if (infinite := np.isinf(values)).any():
                row = int(infinite.argmax())
                raise BadCell(row, f"'{values[row]}' {INFINITE}")
            return values

    def moments(self, name: str, dayfirst: bool | None = None) -> Moments:
        """Dates, times or plain numbers. ``dayfirst`` says how to read 01/02/2024."""
        with self._reading(name) as column:
            if self.looks_dated(name):
                if isinstance(column, Text):
                    return times.from_text(column, dayfirst, self.earlier.dayfirst)
                return times.from_timestamps(column)  # type: ignore[arg-type]
            if isinstance(column, Text) and not mostly_numbers([cell.lstrip("0") for cell in column.sample()]):
                return times.from_text(column, dayfirst)
            return times.from_numbers(self.numbers(name))

    def keys(self, name: str) -> Text:
        """Any column as trimmed text. Labels are sorted, so their codes do not depend on the file's format."""
        text = as_text(self.columns[self.find(name)])
        trimmed = [label.strip() for label in text.labels]
        labels = sorted(set(trimmed) - {""})
        code_of = {label: code for code, label in enumerate(labels)}
        codes = np.array([code_of.get(label, -1) for label in trimmed], np.int32)
        return Text(text.spread(codes, -1), np.array(labels, object))

    def looks_numeric(self, name: str) -> bool:
        """Whether the column is empty or mostly numbers. Codes such as "01" are not numbers."""
        column = self.columns[self.find(name)]
        if isinstance(column, Text):
            sample = column.sample()
            if all(cell.isalnum() or is_empty(cell) for cell in sample):  # one code makes them all codes
                sample += islice(filter(CODE.fullmatch, column.labels), 1)
            return mostly_numbers(sample)
        return isinstance(column, np.ndarray) and column.dtype.kind != "M"

    def looks_dated(self, name: str) -> bool:
        """Whether the column holds timestamps, or text that is mostly dates."""
        column = self.columns[self.find(name)]
        if isinstance(column, Text):
            return times.mostly_dates(column.sample())
        return not isinstance(column, np.ndarray) or column.dtype.kind == "M"

    def conventions(self, dates: Iterable[str | None]) -> Conventions:
        """What the table shows of its decimal mark, and these columns of their order; or else the `earlier` ones."""
        texts = (column for name in dates if name is not None and isinstance(column := self.columns.get(name), Text))
        shown = next((order for order in map(times.order_shown, texts) if order is not None), self.earlier.dayfirst)
        mark: Any = self._decimal_shown or self.earlier.decimal
        return Conventions(mark, shown)

    @cached_property
    def _decimal_shown(self) -> str | None:
        if self.decimal_settled:
            return self.decimal
        samples = ((column, column.sample()) for column in self.columns.values() if isinstance(column, Text))
        amounts = (column for column, cells in samples if mostly_numbers(cells) and not times.mostly_dates(cells))
        return decimal_mark(cell for column in amounts for cell in column.labels)

    @contextmanager
    def _reading(self, name: str) -> Iterator[Column]:
        name = self.find(name)
        try:
            yield self.columns[name]
        except BadCell as bad:
            raise InputError(f"{self.where(bad.row, name)}: {bad}") from None


def fold(name: str) -> str:
    """A column name without its case and surrounding spaces."""
    return name.strip().casefold()


def check_distinct(names: Iterable[str], place: str) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"{place}: {count} columns are named {name!r}. Give each column its own name.")


def _row_number_among(positions: NDArray[np.intp], row_number: Callable[[int], int], row: int) -> int:
    return row_number(int(positions[row]))
