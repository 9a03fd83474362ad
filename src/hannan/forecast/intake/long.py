"""A table with a row for each model, turned into one with a column for each."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from hannan.errors import InputError
from hannan.forecast.intake.checks import check_size
from hannan.forecast.intake.options import Options
from hannan.forecast.intake.own_models import check_density, share_columns
from hannan.forecast.intake.roles import Roles
from hannan.forecast.intake.selection import IGNORED, NOT_LISTED, Selection
from hannan.forecast.panel import Panel
from hannan.numerics.arrays import Codes, Floats, Integers, count, last_rows, rank_pairs, rank_rows
from hannan.tables import Table, Text
from hannan.tables.distributions import not_point_forecasts
from hannan.tables.keys import read_keys
from hannan.tables.names import Names, could_be_key, find_all, has, split
from hannan.text import quoted


def select_models(table: Table, roles: Roles, options: Options, earlier: Collection[str] | None = None) -> Selection:
    """Here --experts and --compare name models, and --ignore names models or columns."""
    models, resuming = read_keys(table, roles.model).labels.tolist(), earlier is not None

    def find(names: Names, or_columns: bool = False) -> list[str]:
        wanted = [name.strip() for name in split(names, models)]
        for name in wanted:
            if not (name in models or resuming or (or_columns and has(table, name))):
                raise InputError(f"{table.source} has no model {name!r}. Its models are {quoted(models)}.")
        return [name for name in dict.fromkeys(wanted) if name in models]

    compared = find(options.compare)
    aside = {roles.target, *compared, *find(options.ignore, or_columns=True)}
    experts = [name for name in (models if options.experts is None else find(options.experts)) if name not in aside]
    spreads = {}
    if options.experts is None:  # the rows are not lined up yet, so only the names count
        setup = options.setup(roles.level is not None)
        spreads = not_point_forecasts(experts, lambda _: np.zeros(0), getattr(setup.loss, "level", 0.5))
        spreads = {name: why for name, why in spreads.items() if name not in (earlier or ())}
        spreads = {} if len(spreads) == len(experts) else spreads
    experts = [name for name in experts if name not in spreads]
    keys = read_keys(table, roles.model), read_keys(table, *roles.series)
    shared = share_columns(*keys, experts, earlier or (), options.memory.own_models)
    columns = list(dict.fromkeys(shared.get(name, name) for name in experts))
    check_size(len(table), len(columns))
    used = {roles.target, roles.model, roles.value, *roles.keys, *roles.beside, *experts, *compared}
    left_out = dict.fromkeys(table.columns, "not used") | dict.fromkeys(models, NOT_LISTED) | spreads
    left_out |= dict.fromkeys([*find(options.ignore, True), *find_all(table, options.ignore, optional=True)], IGNORED)
    return Selection(
        columns, compared, {name: why for name, why in left_out.items() if name not in used}, own_models=shared
    )


def pivot(table: Table, long: Panel, roles: Roles, selection: Selection) -> tuple[Panel, dict[str, Floats], Integers]:
    """Pivot a panel of one column. Returns the wide panel, the compared models, and each row's source in `table`."""
    model, values = read_keys(table, roles.model), long.experts[:, 0]
    cases = _cases(table, long, roles, model)
    outcomes = np.full(count(cases), np.nan)
    settled = np.flatnonzero(~np.isnan(long.outcomes))
    outcomes[cases[settled]] = long.outcomes[settled]
    if (differing := settled[outcomes[cases[settled]] != long.outcomes[settled]]).size:
        raise InputError(
            f"{table.where(differing[0], roles.target)} is {long.outcomes[differing[0]]:g}, but another model's row "
            f"gives {outcomes[cases[differing[0]]]:g}. Make them agree or, if they are different series, give --by."
        )

    column_of = {name: i for i, name in enumerate(selection.experts)}
    aside = {*selection.left_out, *selection.compared}
    column_of |= {m: column_of.get(own, -1) for m, own in selection.own_models.items() if m not in aside}
    columns = model.spread(np.array([column_of.get(name, -1) for name in model.labels]), -1)
    combined = np.flatnonzero(columns >= 0)
    rows = np.sort(combined[np.unique(cases[combined], return_index=True)[1]])  # in order of first appearance
    row_of = np.full(count(cases), -1)
    row_of[cases[rows]] = np.arange(rows.size)
    check_density(table.source, len(table), rows.size, len(selection.experts))
    experts = np.full((rows.size, len(selection.experts)), np.nan)
    experts[row_of[cases[combined]], columns[combined]] = values[combined]

    def column(name: str) -> Floats:
        own, by_case = model.spread(model.labels == name, False), np.full(count(cases), np.nan)
        by_case[cases[own]] = values[own]
        return by_case[cases[rows]]

    panel = replace(long.take(rows), names=selection.experts, experts=experts, outcomes=outcomes[cases[rows]])
    if long.quantiles is not None:
        quantiles = np.full((*experts.shape, long.quantiles.shape[1]), np.nan)
        quantiles[row_of[cases[combined]], columns[combined]] = long.quantiles[combined]
        panel = replace(panel, quantiles=quantiles.reshape(rows.size, -1))
    if long.sample_weights is not None:  # a row that any model's excludes is excluded
        weights = np.full(count(cases), np.nan)
        np.fmin.at(weights, cases, long.sample_weights)
        weights = weights[cases[rows]]
        panel = replace(panel, sample_weights=weights, outcomes=np.where(weights == 0, np.nan, panel.outcomes))
    if long.covariates is not None:  # one model's row may leave a covariate empty
        covariates = np.full((count(cases), long.covariates.shape[1]), np.nan)
        np.fmax.at(covariates, cases, long.covariates)
        panel = replace(panel, covariates=covariates[cases[rows]])
    if long.clock.known is not None:
        known = np.full(count(cases), np.inf)
        np.minimum.at(known, cases, long.clock.known)
        panel = replace(panel, clock=panel.clock._replace(known=known[cases[rows]]))
    return panel, {name: column(name) for name in selection.compared}, rows


def _cases(table: Table, long: Panel, roles: Roles, model: Text) -> Codes:
    """Number the things forecast. Where a time has several, an id column must tell them apart."""
    cases = rank_rows(long.series.codes, long.clock.issued, long.clock.time, long.level.codes)
    if count(case_models := rank_pairs(cases, model.codes)) == len(table):
        return cases
    for name in table.columns:
        if name not in (roles.model, roles.value, roles.target) and could_be_key(table, name):
            finer = rank_rows(cases, table.keys(name).codes)
            shared_by_models = count(finer) < len(table)
            if shared_by_models and count(rank_pairs(finer, model.codes)) == len(table):
                return finer
    twin = last_rows(case_models)[case_models]
    row = int((twin != np.arange(len(table))).argmax())
    raise InputError(
        f"{table.where(row)} and {table.where(twin[row])} both give {model.labels[model.codes[row]]!r} for the same "
        "series and time. Delete one, or name the column that tells them apart with --by, --issued or --level."
    )
