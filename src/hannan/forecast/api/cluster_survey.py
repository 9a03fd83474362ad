"""What must be settled over a whole Dask frame, so that each task reads its text as one process would."""

import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from hannan.numerics.arrays import Integers
from hannan.tables import Table, Text, from_frame
from hannan.tables.names import without_case_or_spaces
from hannan.tables.numbers import decimal_mark
from hannan.tables.table import Conventions

Examples = dict[str, list[str]]


class Survey(NamedTuple):
    decimals: dict[str, Any]  # the mark of each column of numbers that is text
    dayfirst: bool | None

    def read(self, part: Any) -> Any:
        """`part` with those columns as numbers."""
        tables = {
            name: Table(from_frame(part[[name]]).columns, earlier=Conventions(mark))
            for name, mark in self.decimals.items()
        }
        return part.assign(**{name: table.numbers(name) for name, table in tables.items()})


def examples_in(part: Any, numbers: list[str], dates: list[str]) -> Examples:
    """Every different date, and a number of each form: 1.034 and 2.517 have one."""
    found = {}
    for name, column in from_frame(part).columns.items():
        if isinstance(column, Text) and name in numbers:
            found[name] = list(
                {re.sub(r"[1-9]|(?<=[\d.,])0", "9", cell): cell for cell in sorted(column.labels)}.values()
            )
        elif isinstance(column, Text) and name in dates:
            found[name] = column.labels.tolist()
    return found


def survey_of(parts: list[Examples], numbers: list[str], dayfirst: bool | None) -> Survey:
    """Read the examples of all partitions together, and refuse what one process would."""
    names = dict.fromkeys(name for part in parts for name in part)
    cells = {name: list(dict.fromkeys(cell for part in parts for cell in part.get(name, ()))) for name in names}
    table = _Examples({name: Text.of(own) for name, own in cells.items() if own}, "the table")
    for name in table.columns:
        table.numbers(name) if name in numbers else table.moments(name, dayfirst)
    shown = table.conventions(name for name in table.columns if name not in numbers)
    decimals = {name: decimal_mark(cells[name]) or shown.decimal or "." for name in names if name in numbers}
    return Survey(dict(decimals), shown.dayfirst if dayfirst is None else dayfirst)


class _Examples(Table):
    def where(self, row: int, column: str | None = None) -> str:
        return f"{self.source}, column {column!r}"


def pool_hashes(part: Any, pool: str) -> Integers:
    """Keys that are one, or that are refused as nearly one, get the same hash, and so meet in one task."""
    keys = from_frame(part[[pool]].reset_index(drop=True)).keys(pool)
    folded = np.array([without_case_or_spaces(label) for label in keys.labels], object)
    return keys.spread((pd.util.hash_array(folded) >> 1).astype(np.int64), 0)
