"""Levels as keys, and one table's keys in another's numbering."""

import numpy as np

from hannan.errors import InputError
from hannan.forecast.setup import Setup
from hannan.numerics.arrays import Integers
from hannan.tables import Table, Text
from hannan.tables.columns import as_text
from hannan.tables.keys import read_keys


def read_levels(table: Table, name: str | None, setup: Setup) -> Text:
    if name is None or setup.forecast_type == "classes":
        return read_keys(table, name)
    levels = table.numbers(name).round(7)  # 0.15 is one level, as a float32 too
    if (bad := ~((levels > 0) & (levels < 1))).any():
        raise InputError(f"{table.where(int(bad.argmax()), name)}: a quantile level lies between 0 and 1, as 0.9 does.")
    return as_text(levels)


def recode(keys: Text, other: Text) -> Integers:
    """The code that each row of `keys` has in `other`, or -1."""
    code_of = {label: code for code, label in enumerate(other.labels)}
    return keys.spread(np.array([code_of.get(label, -1) for label in keys.labels], np.int64), -1)
