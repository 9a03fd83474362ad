"""A classifier's table: a column of probabilities for each class, and a column that names the class that came."""

import re
from collections.abc import Callable

import numpy as np

from hannan.calibration.scores import as_distributions
from hannan.errors import InputError
from hannan.numerics.arrays import Floats
from hannan.online.input_table import InputTable
from hannan.tables.flags import flag_of
from hannan.tables.names import plain, why_no_forecast
from hannan.tables.numbers import is_empty
from hannan.text import quoted

HOW_TO_WRITE = "Write a probability as 0.45 or as 45%."
_WORD = re.compile(r"[A-Z]?[^\W\d_A-Z]+|[A-Z]+|\d+|.", re.DOTALL)


def class_names(columns: list[str]) -> list[str]:
    """The columns' names without the words that they share at either end: cat and dog, from p_cat and p_dog."""
    words = [_WORD.findall(name) for name in columns]
    for end in (0, -1):
        while min(map(len, words)) > 1 and len({own[end] for own in words}) == 1:
            for own in words:
                own.pop(end)
    names = ["".join(own) for own in words]
    return names if all(names) and len(set(names)) == len(names) else columns


def guess_columns(input_table: InputTable) -> list[str]:
    """The unused columns of probabilities, or those of them that start alike, if they add up to one."""
    table, shares = input_table.table, {}
    for name in input_table.unused():
        try:
            if not why_no_forecast(table, name) and not (abs((values := table.numbers(name)) - 0.5) > 0.5).any():
                shares[name] = values
        except InputError:  # a fault in a column that is not used stops nothing
            continue
    for start in dict.fromkeys(["", *(name[:size] for size in (1, 2, 4) for name in shares)]):
        if len(names := [name for name in shares if name.startswith(start)]) > 1:
            sums = np.sum([shares[name] for name in names], 0)
            if 2 * np.count_nonzero(abs(sums - 1) < 0.02) > np.count_nonzero(~np.isnan(sums)):
                return names
    return []


def read_distributions(input_table: InputTable, columns: list[str]) -> Floats:
    """A row that lacks any of its probabilities is all NaN."""
    shares = np.column_stack([input_table.within(name, 1, HOW_TO_WRITE) for name in columns])
    return as_distributions(shares, lambda row: f"{input_table.table.where(row)}: {quoted(columns)}")


def read_classes(input_table: InputTable, target: str, columns: list[str]) -> Floats:
    """The number of each row's class, or NaN. Labels are matched to the columns' names, or else count them from 0."""
    keys, names = input_table.table.keys(target), class_names(columns)
    numbers = [_find(label, names, columns) for label in keys.labels]
    if not any(plain(name).isdigit() or flag_of(name) is not None for name in names) and set(numbers) == {None}:
        numbers = [_as_position(label, len(names)) for label in keys.labels]
        if any(number is not None for number in numbers):
            input_table.notes.append(f"{target!r} is taken to count the classes from 0, in the order {quoted(names)}.")
    if any(unknown := [n is None and not is_empty(label) for n, label in zip(numbers, keys.labels, strict=True)]):
        row, label = keys.first(unknown)
        raise InputError(
            f"{input_table.table.where(row, target)}: {label!r} is none of the classes {quoted(names)}. "
            f"Name each column of probabilities after its class, as in p_{label}."
        )
    return keys.spread(np.array(numbers, np.float64), np.nan)


def _find(label: str, names: list[str], columns: list[str]) -> int | None:
    forms: list[Callable[[str], object]] = [
        str,
        str.casefold,
        flag_of,
        lambda text: re.sub(r"[\s_]|\.0$", "", text.casefold()),
    ]
    if len(label) == 1 and label.isalpha():  # such as H, D and A
        forms.append(lambda text: text[0].casefold())
    for form in forms:
        for choices in (names, columns):
            found = [k for k, choice in enumerate(choices) if form(choice) == form(label) is not None]
            if len(found) == 1:
                return found[0]
    return None


def _as_position(label: str, classes: int) -> int | None:
    return int(label) if label.isdecimal() and int(label) < classes else flag_of(label) if classes == 2 else None
