"""Columns of yes and no."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from hannan.errors import InputError
from hannan.tables.columns import Text
from hannan.tables.numbers import is_empty, is_number
from hannan.tables.table import Table

_YES = "yes y true t sold won win ja wahr oui vrai sí si verdadero"
_NO = "no n false f unsold lost loss nein falsch non faux falso"
_DIGITS = dict.fromkeys(_YES.split(), "1") | dict.fromkeys([*_NO.split(), "not sold"], "0")
_MEND = "is neither yes nor no. Write 1 or 0, yes or no, TRUE or FALSE; or empty the cell while it is not known."


def flag_of(label: str) -> int | None:
    """1 for a yes, 0 for a no, and None for any other text."""
    word = label.strip().casefold()
    return {"1": 1, "0": 0}.get(_DIGITS.get(word, word))


def holds_flags(table: Table, name: str) -> bool:
    """Whether the column has some yes or no, and nothing else."""
    try:
        return not (table.looks_dated(name) or np.isnan(read_flags(table, name)).all())
    except InputError:
        return False


def read_flags(table: Table, name: str) -> NDArray[np.float64]:
    """Ones and zeros, and NaN where empty."""
    name = table.find(name)
    if isinstance(column := table.columns[name], Text):
        column = column.relabel(_DIGITS.get(label.strip().casefold(), label) for label in column.labels)
        if any(unread := [not (is_empty(label) or is_number(label)) for label in column.labels]):
            row, cell = column.first(unread)
            raise InputError(f"{table.where(row, name)}: {cell!r} {_MEND}")
        table = replace(table, columns=table.columns | {name: column})
    flags = table.numbers(name)
    if (odd := (flags != 0) & (flags != 1) & ~np.isnan(flags)).any():
        raise InputError(f"{table.where(int(odd.argmax()), name)}: {flags[odd.argmax()]:g} {_MEND}")
    return flags
