"""When forecasts were issued, and whether the table leaves the schedule in doubt."""

import numpy as np

from hannan.errors import InputError
from hannan.forecast.intake.options import Options
from hannan.forecast.intake.roles import Roles
from hannan.forecast.panel import Panel
from hannan.numerics.arrays import Codes, Flags, Floats, count, rank, rank_rows
from hannan.online.look_ahead import questions
from hannan.online.look_ahead.folds import fold_codes, fold_spans
from hannan.online.look_ahead.history import History
from hannan.schedule.timing import DAY, SECOND
from hannan.tables import Column, Moments, Table
from hannan.tables.clock import read_beside
from hannan.tables.columns import spell
from hannan.tables.moments import filled, read_as_of

_HOW_TO_SAY = (
    "Say when the forecasts were made: --issued COLUMN; --block day (or week, or a number of times) for a block "
    "forecast at once; --delay N for outcomes that come N rounds late; or --delay 0 for one step ahead."
)


def read_issued(
    table: Table, roles: Roles, options: Options, time: Moments, series: Codes, settled: Flags
) -> tuple[Floats, Column]:
    """When each row was issued, and the column that says so, with `as_of` wherever the table does not."""
    name = str(roles.issued)
    if options.block is not None:
        raise InputError(
            f"{table.source}: --block and {'--as-of' if name not in table.columns else repr(name)} both say when "
            "forecasts are made. Leave out one of them; --ignore leaves out a column."
        )
    if name in table.columns and (folds := fold_codes(table, name)) is not None:
        step = 1 if not time.dated else SECOND if (time.wall % DAY).any() else DAY
        issued = fold_spans(folds, time.instant, series)[0] - step
    else:
        issued = read_beside(table, name, time, options.dayfirst)
    if not (empty := np.isnan(issued)).any():
        return issued, table.columns[name]
    if options.as_of is None:
        lack = f"{table.source} has no column {name!r}"
        raise InputError(
            f"{f'{table.where(int(empty.argmax()), name)} is empty' if name in table.columns else lack}. "
            "Say when these forecasts were made with --as-of DATE: the last time that their models had seen."
        )
    as_of = read_as_of(options.as_of, options.dayfirst, time)
    if (past := empty & settled & (time.instant <= as_of.instant)).any():
        raise InputError(
            f"{table.where(int(past.argmax()))} has an outcome from before --as-of {spell(options.as_of)}, so it "
            "cannot have been forecast then. Give earlier rows their own issue times in a column, "
            "or leave out --as-of and state the schedule with --block or --delay."
        )
    column = table.columns[(roles.time or name) if empty.all() else name]
    return np.where(empty, as_of.instant, issued), filled(column, empty, as_of, spell(options.as_of))


def require_order(table: Table, panel: Panel, roles: Roles, options: Options, unused: list[str]) -> None:
    """Stop where a table with no times seems to have its newest row first."""
    if roles.time is None and options.delay is None and not roles.model:
        waiting = np.isnan(panel.outcomes) & ~np.isnan(panel.experts).all(1)
        questions.ask_about_order(table, unused, panel.series.codes, waiting)


def require_schedule(table: Table, panel: Panel, roles: Roles, options: Options, history: History) -> None:
    """Stop where one step ahead, the default, is probably not how the forecasts were made."""
    if roles.issued or roles.known or options.block is not None or options.delay is not None:
        return
    time, series = panel.clock.time, panel.series.codes
    if panel.dated:
        questions.ask_about_hours(table, roles.hour or roles.time, panel.clock, series, _HOW_TO_SAY)
    used = {roles.time, *panel.names}
    questions.ask_about_horizons(table, (name for name in table.columns if name not in used), _HOW_TO_SAY)
    future = np.flatnonzero(time > time[~np.isnan(panel.outcomes)].max(initial=-np.inf))
    future = future if panel.sample_weights is None else future[panel.sample_weights[future] != 0]
    future = future[~np.isnan(panel.experts[future]).all(1)]
    if future.size and count(rank_rows(series[future], time[future])) > count(rank(series[future])):
        raise InputError(
            f"{table.source}: the last {count(rank(time[future]))} times have no outcome yet, so the forecasts seem to "
            f"look several steps ahead. {_HOW_TO_SAY}"
        )
    questions.ask_about_steps(table, history, panel.clock.wall if panel.dated else None, _HOW_TO_SAY)
