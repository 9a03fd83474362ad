"""The columns that hold the models' own quantiles, and whose each is."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from functools import cache

import numpy as np

from hannan.forecast.intake.checks import check_values
from hannan.forecast.intake.options import Options
from hannan.forecast.intake.roles import Roles
from hannan.forecast.model_quantiles import at_levels
from hannan.forecast.setup import Setup
from hannan.numerics.arrays import Floats
from hannan.tables import Table
from hannan.tables.distributions import NAMELESS, Quantile, own_point, quantile_columns
from hannan.tables.names import TARGETS, find_all, plain

_USUAL_COVERAGE = 0.8  # of bounds that state none, as Prophet's


def find_quantiles(table: Table, roles: Roles, options: Options) -> dict[str, Quantile]:
    aside = {roles.target, *roles.keys, *roles.beside, *find_all(table, options.ignore, optional=True)}
    names = [name for name in table.columns if name not in aside and table.looks_numeric(name)]
    return quantile_columns([*names, *{roles.target} & table.columns.keys()], cache(table.numbers))


def with_points(table: Table, found: dict[str, Quantile]) -> Table:
    """A model that gives only quantiles gets their middle as its point."""
    families: dict[str, dict[float, str]] = defaultdict(dict)
    for name, quantile in found.items():
        if quantile.model and quantile.level and not own_point(quantile.model, table.columns, found):
            families[quantile.model][quantile.level] = name
    points = {}
    for model, names in families.items():
        if min(names) < 0.5 < max(names):
            points[model] = at_levels(None, {level: table.numbers(name) for level, name in names.items()}, [0.5])[:, 0]
    return replace(table, columns=table.columns | points)


def owners(found: dict[str, Quantile], experts: list[str], roles: Roles) -> dict[str, str]:
    """For each column of quantiles that an expert has, that expert. In a long table the one expert is its value."""
    nameless = [name for name in experts if plain(name) in NAMELESS or len(experts) == 1]
    owner = {}
    for name, quantile in found.items():
        expert = own_point(quantile.model, experts, found)
        if not expert and (plain(quantile.model) in {"", plain(roles.target), *TARGETS, *NAMELESS}):
            expert = next(iter(nameless), None)
        if expert:
            owner[name] = expert
    return owner


def read_quantiles(
    table: Table, found: dict[str, Quantile], owner: dict[str, str], experts: Collection[str], setup: Setup
) -> Floats | None:
    """Each expert's quantiles at the setup's levels, side by side; NaN for those that give none."""
    coverage = setup.intervals[0] if len(setup.intervals) == 1 else _USUAL_COVERAGE
    given: dict[str, dict[float, Floats]] = defaultdict(dict)
    for name, expert in owner.items():
        values, (_, level, end) = table.numbers(name), found[name]
        check_values(setup, values[:, None], np.zeros(0), lambda row, _, name=name: table.where(row, name))  # type: ignore[misc]
        if not np.isnan(values).all():
            given[expert][level or (1 + (coverage if end == "upper" else -coverage)) / 2] = values
    given = {expert: own for expert, own in given.items() if own.keys() - {0.5}}
    if not given:
        return None
    quantiles = np.full((len(table), len(experts), len(setup.model_levels)), np.nan)
    for k, expert in enumerate(experts):
        if expert in given:
            quantiles[:, k] = at_levels(table.numbers(expert), given[expert], setup.model_levels)
    return quantiles.reshape(len(table), -1)
