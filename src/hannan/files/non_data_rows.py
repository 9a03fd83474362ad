"""Refuse rows that are among the data but are not data: totals, units and repeated headers."""

import re

import numpy as np
from numpy.typing import NDArray

from hannan.errors import InputError
from hannan.files.layout import is_value
from hannan.tables import Table, Text
from hannan.tables.columns import as_text, spell
from hannan.tables.dates import read_date
from hannan.tables.numbers import is_empty
from hannan.tables.table import fold

_TOTAL = re.compile(
    r"\s*(?:(?:grand |sub-?)?totals?|sum|average|avg|mean|summe|gesamt|mittelwert|somme|moyenne)\b|.* total\s*$", re.I
)


def refuse_non_data_rows(table: Table) -> None:
    texts = {name: column for name, column in table.columns.items() if isinstance(column, Text)}
    for name, text in texts.items():
        words = [label if label[-1].isalpha() or label.lstrip()[:1].isalpha() else "" for label in text.labels]
        if any(repeats := [bool(word) and fold(word) == fold(name) for word in words]):
            _refuse_header(table, text.first(repeats)[0])
        if any(totals := [bool(word and _TOTAL.match(word)) for word in words]):
            _refuse_labelled_total(table, name, np.flatnonzero(text.spread(np.array(totals), False)))
    if len(texts) > 1 and len(table) > 1:
        _refuse_units(table)
    if len(table) > 3:
        _refuse_sums(table)


def cells_of(table: Table, row: int) -> list[str]:
    return [
        spell(column[row].item()) if isinstance(column, np.ndarray) else as_text(column[row : row + 1]).cells()[0] or ""
        for column in table.columns.values()
    ]


def _refuse_header(table: Table, row: int) -> None:
    if list(map(fold, cells_of(table, row))) == list(map(fold, table.columns)):
        raise InputError(f"{table.where(row)} repeats the column names. Remove the row.")


def _refuse_labelled_total(table: Table, name: str, rows: NDArray[np.intp]) -> None:
    """Refuse a row labelled as a total, unless it has a time: a real series may be called "Total"."""
    dated = [i for i, other in enumerate(table.columns) if table.looks_dated(other)]
    position = list(table.columns).index(name)
    for row in (int(rows[0]), int(rows[-1])):
        cells = cells_of(table, row)
        if dated:
            is_total = not any(is_value(cells[i]) for i in dated)
        else:
            ends_table = rows[0] == len(table) - 1 and position == 0 and "" in cells
            is_total = ends_table or table.looks_numeric(name)
        if is_total:
            raise InputError(f"{table.where(row, name)}: {cells[position].strip()!r} marks a row of totals. Remove it.")


def _refuse_units(table: Table) -> None:
    first = cells_of(table, 0)
    if not any(map(is_value, first)):
        words = [
            cell.strip()
            for cell, name in zip(first, table.columns, strict=True)
            if not is_empty(cell) and not cell.startswith("#") and table.looks_numeric(name)
        ]
        if len(words) > 1:
            raise InputError(f"{table.where(0)} holds units or a second header ({words[0]!r}). Remove the row.")


def _refuse_sums(table: Table) -> None:
    last = cells_of(table, len(table) - 1)
    if any(map(read_date, last)):
        return
    summed = []
    for name, cell in zip(table.columns, last, strict=True):
        if is_empty(cell) or not table.looks_numeric(name):
            continue
        try:
            values = table.numbers(name)
        except InputError:
            continue  # raised again if the column is used
        above = values[:-1][~np.isnan(values[:-1])]
        if not np.isclose(values[-1], above.sum(), rtol=1e-3, atol=0):  # a total may be rounded
            return
        if values[-1] != 0:
            summed.append(np.count_nonzero(above))
    if sum(count for count in summed if count > 2) > 5:  # with fewer terms it could be chance
        raise InputError(f"{table.where(len(table) - 1)} holds the sums of the rows above it. Remove this totals row.")
