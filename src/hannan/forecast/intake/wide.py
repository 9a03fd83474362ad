"""A table with a column for each model."""

from collections.abc import Collection
from functools import cache

import numpy as np

from hannan.errors import InputError
from hannan.forecast.intake.checks import check_size
from hannan.forecast.intake.options import Options
from hannan.forecast.intake.roles import Roles
from hannan.forecast.intake.selection import IGNORED, NOT_LISTED, Selection, not_forecasts
from hannan.numerics.arrays import Floats
from hannan.tables import Table
from hannan.tables.names import find_all, has, why_no_forecast
from hannan.text import quoted

_VALUES_PER_COPY = 100_000  # a block that stays in cache while its columns are written


def select_columns(table: Table, roles: Roles, options: Options, earlier: Collection[str] | None = None) -> Selection:
    """`earlier` are the experts of the state that is resumed. A model that was named may then be absent today."""
    resuming = earlier is not None
    experts, ignored, compared = (
        find_all(table, names, resuming) for names in (options.experts, options.ignore, options.compare)
    )
    aside = {roles.target, *roles.keys, *roles.beside, *ignored, *compared}
    others = [name for name in table.columns if name not in aside]
    if options.experts is None:
        unknown = [name for name in others if name not in (earlier or ())]  # a typo in an expert must not hide it
        reasons = {name: reason for name in unknown if (reason := why_no_forecast(table, name))}
        if resuming:
            reasons |= {
                name: "empty" for name in unknown if name not in reasons and np.isnan(table.numbers(name)).all()
            }
            reasons |= {name: why for name, why in options.memory.left_out.items() if name in unknown}
        candidates = [name for name in others if name not in reasons]
        beside = [name for name in (roles.target, *compared) if name in table.columns and table.looks_numeric(name)]
        spreads = not_forecasts(candidates, beside, cache(table.numbers), options.setup(bool(roles.level)), earlier)
        experts, reasons = [name for name in candidates if name not in spreads], reasons | spreads
    else:
        spreads, reasons = {}, dict.fromkeys(set(others).difference(experts), NOT_LISTED)
    if not (experts := [name for name in experts if name not in aside]):
        remedy = " Each model needs a column of numbers."
        if spreads:
            remedy = f" {quoted(spreads)} seem to describe distributions. To combine any of them, give --experts."
        raise InputError(f"{table.source} has no columns of forecasts.{remedy}")
    check_size(len(table), len(experts))
    reasons |= dict.fromkeys(set(ignored).difference([roles.target, *roles.keys, *compared]), IGNORED)
    return Selection(experts, compared, {name: reasons[name] for name in table.columns if name in reasons}, spreads)


def stack(table: Table, names: list[str]) -> Floats:
    columns = [table.numbers(name) for name in names]
    matrix = np.empty((len(table), len(columns)))
    step = max(256, _VALUES_PER_COPY // len(columns))
    for first in range(0, len(matrix), step):
        matrix[first : first + step] = np.array([column[first : first + step] for column in columns]).T
    return matrix


def holds_outcomes_alone(table: Table, options: Options, experts: Collection[str]) -> bool:
    """Whether a state's later table has its target, and no column that could be a forecast."""
    if not has(table, options.target) or any(
        name and has(table, name) for name in (options.value, options.sample_weight, options.exclude)
    ):
        return False
    roles = (options.target, options.time, options.by, options.pool, options.level, options.issued, options.known)
    aside = {name for names in (*roles, options.ignore, options.compare) for name in find_all(table, names, True)}
    others = [name for name in table.columns if name not in aside and name not in options.memory.left_out]
    return all(name not in experts and why_no_forecast(table, name) for name in others)
