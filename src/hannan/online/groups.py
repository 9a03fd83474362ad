"""The groups or products that rows belong to: as a caller names them, and as a table's other columns suggest."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from hannan.errors import InputError
from hannan.numerics.arrays import Codes, Floats
from hannan.tables import names as usual
from hannan.tables.columns import Text
from hannan.tables.keys import KEY_SEPARATOR
from hannan.tables.table import Table
from hannan.text import quoted

CHANCE = 1e-4  # of taking a table's groups for different when none are
_ROWS_IN_A_LEVEL = 20  # on average, for a column of whole numbers to be tried as labels
_LEAST_VARIANCE = 3.0  # of a group's summed residuals, for them to be about normal


def checked_names(names: usual.Names, what: str) -> list[str]:
    found = usual.split(names)
    if len(set(found)) < len(found) or any(not name or KEY_SEPARATOR in name for name in found):
        raise InputError(f"Each name in {what} must be given once, and not be empty: {quoted(found)}.")
    return found


def labels_of(group: Any, by: Sequence[str]) -> list[str]:
    """A label for each of `by`, as a table would hold it, from a mapping, a sequence or one label. None is empty."""
    if isinstance(group, Mapping):
        if unknown := [name for name in group if name not in by]:
            raise InputError(f"The groups are by {quoted(by) or 'nothing'}, not by {quoted(unknown)}.")
        group = [group.get(name) for name in by]
    elif not isinstance(group, list | tuple | np.ndarray):
        group = [None] * len(by) if group is None else [group]
    if len(group) != len(by):
        remedy = f"Give one for each of {quoted(by)}." if by else "This learner was made without by=…, so give none."
        raise InputError(f"{group!r} are not the right number of labels. {remedy}")
    return list(map(label_of, group))


def label_of(value: Any) -> str:
    if isinstance(value, float | np.floating):
        return "" if math.isnan(value) else repr(float(value)).removesuffix(".0")
    label = "" if value is None else str(value).strip()
    if KEY_SEPARATOR in label:
        raise InputError(f"A label cannot hold the control character in {label!r}.")
    return label


def label_columns(table: Table, names: list[str], least_rows: int = 2) -> Iterator[tuple[str, Text]]:
    """Those columns that could name groups: several labels, with `least_rows` each on average, and no calendar."""
    for name in names:
        try:
            is_key = usual.could_be_key(table, name)
            if usual.changes_with_time(table, name) or not (is_key or usual.is_whole(table, name)):
                continue
        except InputError:  # a fault in a column that is not used stops nothing
            continue
        keys = table.keys(name)
        if 1 < keys.labels.size <= len(table) / (least_rows if is_key else max(least_rows, _ROWS_IN_A_LEVEL)):
            yield name, keys


class Differences(NamedTuple):
    chance: float
    explained: float  # the share of the residuals' variance that lies between cells, beyond chance


def differences(cells: Codes, residuals: Floats, variances: Floats) -> Differences:
    """The probability that independent residuals would add up to this much within their cells, by Pearson's χ².

    Cells that are too small for that test are left out, and so is the cell −1.
    """
    from scipy.special import chdtrc

    sums, spread = (np.bincount(cells + 1, column)[1:] for column in (residuals, variances))
    if not (judged := spread >= _LEAST_VARIANCE).any():
        return Differences(1.0, 0.0)
    free, statistic = judged.sum(), (sums[judged] ** 2 / spread[judged]).sum()
    return Differences(float(chdtrc(free, statistic)), float((statistic - free) / cells.size))
