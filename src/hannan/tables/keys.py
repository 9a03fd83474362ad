"""The keys of series, pools, products and groups: read from columns, joined, shown and numbered."""

import itertools
from collections.abc import Hashable, Iterable
from typing import Generic, TypeVar

import numpy as np

from hannan.numerics.arrays import Codes, last_rows, rank_rows
from hannan.tables.clock import require_filled
from hannan.tables.columns import Text
from hannan.tables.table import Table

Key = TypeVar("Key", bound=Hashable)

KEY_SEPARATOR = "\x1f"  # between the columns of a key


class Numbering(dict[Key, int], Generic[Key]):
    """Keys, numbered in the order in which they first came."""

    @classmethod
    def of(cls, keys: Iterable[Key]) -> "Numbering[Key]":
        return cls(zip(keys, itertools.count()))

    def codes(self, keys: Iterable[Key]) -> Codes:
        return np.fromiter(map(self.__getitem__, keys), np.int32)

    def __missing__(self, key: Key) -> int:
        return self.setdefault(key, len(self))


def no_key(rows: int) -> Text:
    """The key of a table that has no such column: one label, the empty one."""
    return Text(np.zeros(rows, np.int32), np.array([""], object))


def join_key(parts: Iterable[str]) -> str:
    return KEY_SEPARATOR.join(parts)


def show_key(label: str) -> str:
    return label.replace(KEY_SEPARATOR, " / ")


def read_keys(table: Table, *names: str | None, may_be_empty: bool = False) -> Text:
    """Several key columns as one. An empty cell is refused or, if it `may_be_empty`, has the empty label."""
    columns = {name: table.keys(name) for name in names if name is not None}
    for name, column in columns.items():
        if not may_be_empty:
            require_filled(table, name, column.codes < 0)
        elif (column.codes < 0).any():
            columns[name] = Text(column.codes + 1, np.append(np.array([""], object), column.labels))
    if len(columns) <= 1:
        return next(iter(columns.values()), no_key(len(table)))
    codes = rank_rows(*(column.codes for column in columns.values()))
    rows = last_rows(codes)
    parts = (column.labels[column.codes[rows]] for column in columns.values())
    return Text(codes, np.array(list(map(join_key, zip(*parts, strict=True))), object))
