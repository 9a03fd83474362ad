"""A table with a column for each model."""

from dataclasses import dataclass

import numpy as np

from hannan.errors import InputError
from hannan.forecast.intake.checks import check_size
from hannan.forecast.intake.options import Options
from hannan.forecast.intake.roles import Roles
from hannan.numerics.arrays import Floats
from hannan.tables import Table
from hannan.tables.names import find_all, why_no_forecast

ONLY_OUTCOMES = " To add outcomes alone, give the last table of forecasts again, with --outcomes FILE."
_VALUES_PER_COPY = 100_000  # a block that stays in cache while its columns are written


@dataclass(frozen=True)
class Selection:
    """The names of the models to combine and of those to compare with, and why other columns are neither."""

    experts: list[str]
    compared: list[str]
    left_out: dict[str, str]


def select_columns(table: Table, roles: Roles, options: Options, resuming: bool) -> Selection:
    """When resuming, a model that was named may be absent today."""
    experts, ignored, compared = (
        find_all(table, names, resuming) for names in (options.experts, options.ignore, options.compare)
    )
    aside = {roles.target, *roles.keys, *ignored, *compared}
    reasons = {}
    if options.experts is None:
        reasons = {name: why_no_forecast(table, name) for name in table.columns if name not in aside}
        experts = [name for name, reason in reasons.items() if not reason]
    if not (experts := [name for name in experts if name not in aside]):
        raise InputError(
            f"{table.source} has no columns of forecasts."
            + (ONLY_OUTCOMES if resuming else " Each model needs a column of numbers.")
        )
    check_size(len(table), len(experts))
    return Selection(experts, compared, {name: reason for name, reason in reasons.items() if reason})


def stack(table: Table, names: list[str]) -> Floats:
    columns = [table.numbers(name) for name in names]
    matrix = np.empty((len(table), len(columns)))
    step = max(256, _VALUES_PER_COPY // len(columns))
    for first in range(0, len(matrix), step):
        matrix[first : first + step] = np.array([column[first : first + step] for column in columns]).T
    return matrix
