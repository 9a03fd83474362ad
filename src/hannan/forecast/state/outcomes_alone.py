"""A run that brings no forecasts. The ledger's own rows stand in for its table."""

from dataclasses import replace

import numpy as np

from hannan.errors import InputError
from hannan.forecast.intake import Intake, Layout, Options
from hannan.forecast.intake.outcomes import Outcomes, read_outcomes
from hannan.forecast.intake.sources import Tables
from hannan.forecast.state.entries import join, take
from hannan.forecast.state.saved import Saved
from hannan.forecast.state.view import ledger_roles, series_columns
from hannan.tables import Moments, Table, Text
from hannan.tables.names import split


def from_ledger(saved: Saved, given: Tables | None, options: Options) -> Intake:
    """The rows that wait, and those that a table of outcomes speaks of. The layout has no keys."""
    outcomes = None if given is None else _read(saved, given.forecasts, options)
    told = [outcomes, outcomes.blank] if outcomes and outcomes.blank else [outcomes] if outcomes else []
    entries = join(saved.ledger.read(np.unique(np.concatenate([[], *(own.time for own in told)])), saved.waiting))
    series = Text(entries["series"], np.array(list(saved.labels.series), object))
    wanted = np.isin(entries["id"], saved.waiting)
    for own in told:
        wanted |= own.lookup(series, entries["time"]) >= 0
    entries = take(entries, wanted & ~entries["replaced"])
    panel = saved.labels.panel_of(entries)
    layout = Layout(
        ledger_roles(saved),
        {},
        {},
        same_rows=False,
        like=given.like if given else None,
        zoned=saved.head["zoned"],
        memory=options.memory,
    )
    return Intake(replace(panel, outcomes=np.full(len(panel), np.nan)), saved.setup, layout, outcomes)


def _read(saved: Saved, table: Table, options: Options) -> Outcomes:
    labels, roles = saved.labels, ledger_roles(saved)
    time, hour, *_ = [*(split(roles.time, table.columns) or [""]), None]
    series = Text(np.arange(len(labels.series), dtype=np.int32), np.array(list(labels.series), object))
    clock = Moments(np.zeros(0), np.zeros(0), labels.dated, saved.head["zoned"])
    keys = Table(dict(series_columns(series, roles)), "the state")
    outcomes = read_outcomes(table, keys, replace(roles, time=time, hour=hour), options, saved.setup, series, clock)
    if labels.has_known and outcomes.known is None and outcomes.values.size:
        raise InputError(f"{table.source} has no column {roles.known!r} to say when each outcome became known. Add it.")
    return outcomes
