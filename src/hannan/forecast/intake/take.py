"""A table, and perhaps a second one of outcomes, as a checked panel."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from hannan.errors import InputError
from hannan.forecast.combination import Combination
from hannan.forecast.intake import own_models
from hannan.forecast.intake.checks import check_classes, check_values
from hannan.forecast.intake.clock import read_issued, require_order, require_schedule
from hannan.forecast.intake.covariates import read_covariates
from hannan.forecast.intake.hierarchy import check_hierarchy, totals_note
from hannan.forecast.intake.hubs.tasks import is_hub, other_types, read_hub
from hannan.forecast.intake.keys import read_levels
from hannan.forecast.intake.layout import Intake, Layout
from hannan.forecast.intake.long import pivot, select_models
from hannan.forecast.intake.model_quantiles import find_quantiles, owners, read_quantiles, with_points
from hannan.forecast.intake.non_forecasts import check_for_leaks, check_for_non_forecasts, history_of
from hannan.forecast.intake.options import Options
from hannan.forecast.intake.outcomes import Outcomes, describe_match, read_outcomes
from hannan.forecast.intake.repeats import refuse_repeats
from hannan.forecast.intake.roles import Roles, find_roles
from hannan.forecast.intake.sample_weights import read_sample_weights
from hannan.forecast.intake.wide import select_columns, stack
from hannan.forecast.panel import Panel
from hannan.forecast.setup import Setup
from hannan.numerics.arrays import Floats, Integers, as_floats, rank_rows
from hannan.schedule import Clock
from hannan.tables import Table, Text
from hannan.tables.clock import read_beside, read_time, require_filled
from hannan.tables.frames import AsGiven
from hannan.tables.keys import read_keys
from hannan.tables.names import changes_with_time, could_be_key, find_all, has
from hannan.tables.twin_keys import check_spelling
from hannan.text import counted


def take_in(
    table: Table,
    options: Options,
    outcomes: Table | None = None,
    resuming: bool = False,
    for_state: bool = False,
    earlier: Collection[str] = (),
) -> Intake:
    """`outcomes` are matched by series and time or, if they are a lone column, by position.

    When `resuming`, the options come from a saved state, and the table need not have all the columns that they name.
    `earlier` are then the state's experts.
    """
    if not len(table):
        raise InputError(f"{table.source} has no rows.")
    if outcomes is not None and len(outcomes.columns) == 1:
        (table, options), outcomes = _with_target(table, options, outcomes), None
    hub = read_hub(table, options, outcomes, resuming) if is_hub(table) else None
    others, failures = _take_other_types(table, options, outcomes) if hub else ({}, [])
    if hub:
        table, options, outcomes = hub.table, hub.options, hub.outcomes
    roles = find_roles(table, options, outcomes, resuming)
    quantiles = {} if roles.level else find_quantiles(table, roles, options)
    if (
        roles.model
        and not (resuming or options.value or options.loss)
        and options.interval is options.quantiles is None
    ):
        options = replace(options, quantiles=[own.level for own in quantiles.values() if own.level] or None)
    setup = replace(options, covariates=roles.covariates, by=roles.by, pool=roles.pool).setup(
        levelled=roles.level is not None
    )
    if setup.tails and not roles.model:
        table = with_points(table, quantiles)
    selection = (select_models if roles.model else select_columns)(table, roles, options, earlier if resuming else None)
    columns = [roles.value] if roles.value else selection.experts
    intake = _read_rows(table, columns, roles, options, setup, outcomes, resuming)
    panel, keys, notes = (
        intake.panel,
        intake.layout.keys,
        [*(hub.notes if hub else []), *failures, *intake.layout.notes],
    )
    owner = owners(quantiles, columns, roles) if setup.tails else {}
    panel = replace(panel, quantiles=read_quantiles(table, quantiles, owner, columns, setup))

    as_given = [] if hub else [name for name in roles.keys if keys.get(name) is table.columns.get(name, ())]

    def place(row: int, expert: int | None) -> str:
        return table.where(row, roles.target if expert is None else columns[expert])

    notes += check_spelling(table, [*roles.series, roles.model], panel.clock.time if roles.time else None)
    check_values(setup, panel.experts, panel.outcomes, place)
    if roles.model:
        notes += [own_models.NOTE] if selection.own_models else []
        panel, compared, rows = pivot(table, panel, roles, selection)
        keys = {name: column[rows] for name, column in keys.items()}
        if setup.forecast_type == "classes":
            check_classes(
                panel, lambda row, i: table.where(rows[row]) + ("" if i is None else f", {selection.experts[i]}")
            )
    else:
        compared = {name: table.numbers(name) for name in selection.compared}
        if setup.forecast_type == "classes":
            check_classes(panel, place)
        refuse_repeats(table, panel, roles.time is not None, [n for n in table.columns if n not in {*keys, *columns}])
    if setup.hierarchy:
        check_hierarchy(setup.hierarchy, panel, table.source, resuming)
    elif setup.forecast_type == "points":
        notes += totals_note(panel)
    history = history_of(panel)
    if not resuming:
        require_order(table, panel, roles, options, list(selection.left_out))
    if options.experts is None and not hub:
        check_for_leaks(table.source, roles.target, panel, history)
        notes += check_for_non_forecasts(table.source, roles.target, panel, history)
    if not resuming:
        require_schedule(table, panel, roles, options, history)
        if panel.clock.issued is not None and not np.ptp(panel.clock.issued):
            notes.append("Every forecast was issued at the same moment, so none could learn from an outcome.")
    if setup.forecast_type != "classes" or roles.target not in keys:
        keys[roles.target] = panel.outcomes
        if panel.sample_weights is not None and roles.target in table.columns:  # an excluded outcome is still shown
            given = table.numbers(roles.target)[rows if roles.model else slice(None)]
            keys[roles.target] = np.where(np.isnan(panel.outcomes), given, panel.outcomes)
    used = {*keys, *columns, *roles.beside, roles.model, *find_all(table, options.ignore, optional=True)}
    spare = [n for n in table.columns if n not in used and could_be_key(table, n) and not changes_with_time(table, n)]
    layout = replace(
        intake.layout,
        keys=keys,
        left_out={name: why for name, why in selection.left_out.items() if name not in owner},
        quantile_columns=list(owner),
        same_rows=not roles.model,
        as_given=AsGiven(as_given, rows if roles.model else None),
        notes=tuple(notes),
        compared=compared,
        has_target=roles.target in table.columns,
        memory=selection.remember(table, roles, options.memory) if for_state else options.memory,
        spare_keys={name: table.keys(name) for name in spare if for_state},
        submission=hub.submission(panel, rows) if hub else None,
        targets=hub.targets(rows) if hub else None,
        other_types=others,
    )
    return replace(intake, panel=panel, layout=layout, versions=hub.versions(rows) if hub else None)


def _take_other_types(
    table: Table, options: Options, outcomes: Table | None
) -> tuple[dict[str, tuple[Combination, Layout]], list[str]]:
    """A hub's further output types, and notes on those that cannot be read. A state does not keep them."""
    others, failures = {}, []
    for kind, rows, own_options in other_types(table, options):
        try:
            intake = take_in(rows, own_options, outcomes)
            others[kind] = intake.combination(), intake.layout
        except InputError as error:
            failures.append(f"The {kind} forecasts are left out. {error}")
    return others, failures


def _read_rows(
    table: Table, columns: list[str], roles: Roles, options: Options, setup: Setup, second: Table | None, resuming: bool
) -> Intake:
    """A panel with the table's own rows, and these `columns` as its experts."""
    series, level = (
        read_keys(table, *roles.series, may_be_empty=setup.hierarchy is not None),
        read_levels(table, roles.level, setup),
    )
    series_levels = rank_rows(series.codes, level.codes, read_keys(table, roles.model).codes)
    time = read_time(table, roles.time, roles.hour, options.dayfirst, setup.timing.needs_dates, series_levels)
    values = _own_outcomes(table, roles, level, setup)
    known = read_beside(table, roles.known, time, options.dayfirst) if roles.known else None
    outcomes, notes = None, []
    if second is not None:
        outcomes = read_outcomes(second, table, roles, options, setup, series, time)
        found = outcomes.lookup(series, time.instant)
        if not resuming:
            notes = describe_match(outcomes, found, series, time.instant, second.source)
        values, known = _settle(table, roles, values, known, outcomes, found, second.source)
    if (weights := read_sample_weights(table, roles, ~np.isnan(values))) is not None:
        if excluded := np.count_nonzero((weights == 0) & ~np.isnan(values)):
            notes.append(f"Excluded {counted(int(excluded), 'row')}: forecast, but neither learned from nor scored.")
        values = np.where(weights == 0, np.nan, values)
    settled = ~np.isnan(values)
    if roles.known and known is not None:
        require_filled(table, roles.known, np.isnan(known) & settled)
        known = np.where(np.isnan(known), np.inf, known)
    keys = {name: column for name, column in table.columns.items() if name in (*roles.keys, roles.target)}
    issued = None
    if roles.issued:
        issued, keys[roles.issued] = read_issued(table, roles, options, time, series.codes, settled)
    clock = Clock(time.instant, time.wall, issued, known)
    panel = Panel(
        columns, stack(table, columns), values, clock, time.dated, series, read_keys(table, roles.pool), level
    )
    panel = replace(panel, covariates=read_covariates(table, roles.covariates), sample_weights=weights)
    return Intake(panel, setup, Layout(roles, keys, {}, notes=tuple(notes), zoned=time.zoned), outcomes)


def _own_outcomes(table: Table, roles: Roles, level: Text, setup: Setup) -> Floats:
    """For classes, the target either marks with 1 the row that happened, or names the class in every row."""
    if roles.target not in table.columns:
        if not (roles.model and roles.value):
            return np.full(len(table), np.nan)
        model = table.keys(roles.model)
        return np.where(model.spread(model.labels == roles.target, False), table.numbers(roles.value), np.nan)
    if setup.forecast_type == "classes":
        happened = table.keys(roles.target)
        if set(happened.labels) <= set(level.labels):
            named = happened.cells() == level.cells()
            once_a_case = named.sum() * level.labels.size == (happened.codes >= 0).sum()
            if once_a_case or not set(happened.labels) <= {"0", "1"}:
                return np.where(happened.codes < 0, np.nan, named)
    return as_floats(table.numbers(roles.target))


def _settle(
    table: Table, roles: Roles, own: Floats, known: Floats | None, outcomes: Outcomes, found: Integers, source: str
) -> tuple[Floats, Floats | None]:
    """The table's own outcomes and their arrivals, with the gaps filled from those `found` in `source`."""
    theirs = np.append(outcomes.values, np.nan)[found]
    if (differs := np.abs(own - theirs) > 1e-6 * np.abs(own)).any():  # a frame may hold them as float32
        row = int(differs.argmax())
        raise InputError(
            f"{table.where(row, roles.target)} is {own[row]:.9g}, but {source} gives {theirs[row]:.9g}. "
            "Correct one of them, or empty this cell."
        )
    if known is not None and outcomes.known is not None:
        known = np.fmax(known, np.append(outcomes.known, np.nan)[found])
    elif roles.known and roles.known not in table.columns and outcomes.values.size:
        raise InputError(f"{source} has no column {roles.known!r} to say when each outcome became known. Add it.")
    return np.where(np.isnan(own), theirs, own), known


def _with_target(table: Table, options: Options, outcomes: Table) -> tuple[Table, Options]:
    [(given, column)] = outcomes.columns.items()
    if len(outcomes) != len(table):
        raise InputError(
            f"{outcomes.source} has {len(outcomes):,} rows, and {table.source} has {len(table):,}. "
            "Give an outcome for each row, or a table of outcomes with their times."
        )
    name = options.target or given
    if not has(table, name):
        table = replace(table, columns=table.columns | {name: column})
    elif not np.array_equal(table.numbers(name), outcomes.numbers(given), equal_nan=True):
        raise InputError(f"{table.source} has its own column {name!r}, which differs from the outcomes. Drop one.")
    return table, replace(options, target=name)
