"""Read covariates from a table's columns, or from the mapping that comes with one row."""

import math
from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

import numpy as np

from hannan.errors import InputError
from hannan.forecast.covariates import MOST_CATEGORIES, category_code
from hannan.forecast.setup import LARGEST_VALUE
from hannan.numerics.arrays import Floats
from hannan.tables import Table
from hannan.tables.flags import flag_of
from hannan.tables.numbers import PLAIN, is_empty
from hannan.text import quoted

_TOO_LARGE = f"is beyond ±{LARGEST_VALUE:g}. Leave it empty if it has no value."


def read_covariates(table: Table, names: Sequence[str]) -> Floats | None:
    return np.column_stack([_read_column(table, name) for name in names]) if names else None


def read_row_covariates(given: Any, names: Sequence[str]) -> list[float]:
    """From a mapping, in which one that is missing is a gap."""
    if not (given is None or isinstance(given, Mapping) or hasattr(given, "keys")):
        raise InputError(f"Give covariates as a mapping from their names, not {given!r}.")
    values = {} if given is None else dict(given)
    if unknown := [str(name) for name in values if name not in names]:
        known = f"Its covariates are {quoted(names)}" if names else "Name them at the start: Combiner(covariates=[…])"
        raise InputError(f"This combiner has no covariate {unknown[0]!r}. {known}.")
    return [_read_value(name, values.get(name)) for name in names]


def _read_column(table: Table, name: str) -> Floats:
    if table.looks_dated(name):
        raise InputError(f"{table.source}: the covariate {name!r} holds dates. Give a part of them, such as the month.")
    if table.looks_numeric(name):
        values = table.numbers(name)
        if (large := np.abs(values) > LARGEST_VALUE).any():
            raise InputError(f"{table.where(int(large.argmax()), name)}: {values[large][0]:g} {_TOO_LARGE}")
        return values
    text = table.keys(name)
    if text.labels.size > MOST_CATEGORIES:
        raise InputError(
            f"{table.source}: the covariate {name!r} has {text.labels.size:,} categories, and the limit is "
            f"{MOST_CATEGORIES}. Merge the rare ones or, if it tells series apart, give it as --by."
        )
    return text.spread(np.array([_read_value(name, label) for label in text.labels], float), np.nan)


def _read_value(name: str, value: Any) -> float:
    if isinstance(value, str):
        if (flag := flag_of(value)) is not None:
            return float(flag)
        if is_empty(value) and value.strip().casefold() != "none":  # as in "no promotion"
            return math.nan
        if not PLAIN["."].fullmatch(value.strip()):
            return category_code(value)
    try:
        number = math.nan if value is None else float(value)
    except (TypeError, ValueError, OverflowError):
        kind = "a part of a date, such as the month" if isinstance(value, date) else "a number, a flag or a label"
        raise InputError(f"The covariate {name!r} must be {kind}, not {value!r}.") from None
    if abs(number) > LARGEST_VALUE:
        raise InputError(f"The covariate {name!r}: {number:g} {_TOO_LARGE}")
    return number
