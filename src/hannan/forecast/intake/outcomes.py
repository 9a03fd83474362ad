"""Outcomes in a table of their own: one for each series and time, whatever the horizon or level."""

from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from hannan.errors import InputError
from hannan.forecast.intake.checks import check_outcomes
from hannan.forecast.intake.keys import recode
from hannan.forecast.intake.options import Options
from hannan.forecast.intake.roles import Roles, target_of
from hannan.forecast.intake.sample_weights import excluded_rows
from hannan.forecast.setup import Setup
from hannan.numerics.arrays import Floats, Integers, count, last_rows, rank_rows
from hannan.tables import Moments, Table, Text
from hannan.tables import names as usual
from hannan.tables.clock import read_beside, require_filled
from hannan.tables.keys import read_keys, show_key
from hannan.tables.moments import read_moments
from hannan.tables.names import has, is_horizon, loosely
from hannan.tables.table import UNKNOWN, Conventions
from hannan.tables.twin_keys import MOST_TWINS, run_together
from hannan.tables.unclaimed import Unclaimed
from hannan.text import counted, quoted


@dataclass(frozen=True)
class Outcomes:
    """No value is empty, and no series has a time twice."""

    series: Text  # labelled as `Panel.series` is
    time: Floats
    values: Floats
    known: Floats | None
    blank: "Outcomes | None" = None  # the series and times of the rows that were left empty
    conventions: Conventions = UNKNOWN

    def lookup(self, series: Text, time: Floats) -> Integers:
        """The index of each row's outcome, or -1."""
        if not self.time.size:
            return np.full(time.size, -1)
        times = np.unique(self.time)
        own = self.series.codes.astype(np.int64) * times.size + np.searchsorted(times, self.time)
        slots = np.searchsorted(times, time).clip(max=times.size - 1)
        wanted = recode(series, self.series) * times.size + slots
        order = np.argsort(own)
        found = order[np.searchsorted(own[order], wanted).clip(max=own.size - 1)]
        return np.where((own[found] == wanted) & (times[slots] == time), found, -1)


def read_outcomes(
    table: Table, forecasts: Table, roles: Roles, options: Options, setup: Setup, series: Text, time: Moments
) -> Outcomes:
    """`table` holds the outcomes of `forecasts`, whose rows have these `series` and this `time`."""
    if setup.forecast_type == "classes":
        raise InputError(f"{table.source}: the outcomes of classes must be a column of {forecasts.source}.")
    free = Unclaimed(table)

    def same(name: str | None) -> str | None:
        return free.claim([table.find(name)], "by") if name is not None and has(table, name) else None

    known, hour, keys = same(roles.known), same(roles.hour), {name: same(name) for name in roles.series}
    free.names = [name for name in free.names if name not in free.named(usual.ISSUES) or name == roles.time]
    when = same(roles.time) or free.claim_time()
    if roles.time is None or when is None:
        raise InputError(
            f"{(table if roles.time is not None else forecasts).source} has no time column to match outcomes with "
            "forecasts. Give it the same name in both tables, and name it with --time."
        )
    hour = hour or free.claim_hour(when, options.dayfirst)
    if len(keys) == 1 and None in keys.values() and len(obvious := free.named(usual.SERIES)) == 1:
        keys = dict.fromkeys(keys, obvious[0])
    target = target_of(table, options.target or roles.target, [when, hour, known, roles.exclude, *keys.values()])

    all_values = np.where(excluded_rows(table, roles.exclude), np.nan, table.numbers(target))
    check_outcomes(setup, all_values, lambda row, _: table.where(row, target))
    settled = ~np.isnan(all_values)
    moments = read_moments(
        table, when, options.dayfirst, hour, time.dated
    )  # every row helps to tell day-first from month-first
    require_filled(table, when, np.isnan(moments.instant) & settled)
    if settled.any() and (moments.dated, moments.zoned) != (time.dated, time.zoned):
        kind = "dates, or both numbers" if moments.dated != time.dated else "UTC offsets, or neither"
        raise InputError(f"{when!r} in {table.source} and {roles.time!r} in {forecasts.source} must both hold {kind}.")
    arrivals = read_beside(table, known, moments, options.dayfirst)[settled]
    empty, conventions = ~settled & ~np.isnan(moments.instant), table.conventions([when, known])
    blank_rows = table.take(empty)
    table, values, instants = table.take(settled), all_values[settled], moments.instant[settled]
    if known:
        require_filled(table, known, np.isnan(arrivals))

    shared = {name: own for name, own in keys.items() if own is not None}
    for name, own in shared.items():
        _refuse_respelled(table, own, forecasts, name, instants)
    labels = read_keys(table, *shared.values(), may_be_empty=setup.hierarchy is not None)
    cases = rank_rows(labels.codes, instants)
    rows = last_rows(cases)
    if (differs := values != values[rows][cases]).any():
        row = int(differs.argmax())
        other = int(rows[cases[row]])
        raise InputError(
            f"{table.where(row, target)} is {values[row]:g}, but {table.where(other)} gives {values[other]:g} for the "
            "same series and time. Keep one of them or, if they are different series, name that column with --by."
        )
    first_known = np.full(rows.size, np.inf)
    np.fmin.at(first_known, cases, arrivals)
    picked, labels = np.arange(rows.size), labels[rows]
    if len(shared) < len(keys):
        picked, labels = _spread_over(labels, series, forecasts, list(shared), roles, table.source)
    found = Outcomes(labels, instants[rows][picked], values[rows][picked], first_known[picked] if known else None)
    if not empty.any():
        return replace(found, conventions=conventions)
    picked, labels = np.arange(len(blank_rows)), read_keys(blank_rows, *shared.values(), may_be_empty=True)
    if len(shared) < len(keys):
        picked, labels = _spread_over(labels, series, forecasts, list(shared), roles, table.source)
    blank = Outcomes(labels, moments.instant[empty][picked], all_values[empty][picked], None)
    return replace(found, blank=blank, conventions=conventions)


def describe_match(outcomes: Outcomes, found: Integers, series: Text, time: Floats, source: str) -> list[str]:
    """Notes on the forecasts and outcomes that found no match. Raises if none did, although some should have."""
    unmatched = list(map(show_key, sorted(set(series.labels) - set(outcomes.series.labels))))
    if not (found >= 0).any():
        if outcomes.time.size and len(unmatched) == series.labels.size:
            theirs = quoted(map(show_key, outcomes.series.labels), 3)
            raise InputError(
                f"{source} settles no forecast: its series are {theirs}, not {quoted(unmatched, 3)}. Spell them alike."
            )
        if outcomes.time.max(initial=-np.inf) > time.min():
            raise InputError(
                f"{source} settles no forecast: it has none of their times. Write the times alike in both tables, "
                "such as each week or month by its first day."
            )
        return [f"{source} has no outcome yet for any of these forecasts."]
    notes = [f"{source} has no outcomes for {len(unmatched):,} series: {quoted(unmatched, 3)}."] if unmatched else []
    latest = np.full(series.labels.size, -np.inf)
    np.maximum.at(latest, series.codes[found >= 0], time[found >= 0])
    if gaps := np.count_nonzero((found < 0) & (time < latest[series.codes])):
        notes.append(f"{source} has later outcomes, but none for {gaps:,} of the rows.")
    idle = outcomes.time >= time.min()  # earlier ones are what the models were trained on
    idle[found[found >= 0]] = False
    if idle.any():
        strangers = sorted(set(outcomes.series[idle].labels) - set(series.labels))
        whose = f" The forecasts have no series {quoted(map(show_key, strangers), 3)}." if strangers else ""
        notes.append(f"{source} has {counted(int(idle.sum()), 'outcome')} that no forecast matches.{whose}")
    return notes


def _refuse_respelled(table: Table, own: str, forecasts: Table, name: str, time: Floats) -> None:
    """Refuse a key that is nearly one of the forecasts', unless that one has its own outcomes at the same times."""
    keys, theirs = table.keys(own), set(forecasts.keys(name).labels)
    strangers = [(code, label) for code, label in enumerate(keys.labels) if label not in theirs]
    twins = {loosely(label): label for label in sorted(theirs)} if strangers else {}
    for code, label in islice(((code, label) for code, label in strangers if loosely(label) in twins), MOST_TWINS):
        rows, twin = keys.codes == code, twins[loosely(label)]
        if not run_together(rows, keys.spread(keys.labels == twin, False), time):
            raise InputError(
                f"{table.where(int(rows.argmax()), own)}: {label!r} matches no forecast, but {forecasts.source} has "
                f"{twin!r}. Keys are text: spell them alike in both tables."
            )


def _spread_over(
    labels: Text, series: Text, forecasts: Table, shared: list[str], roles: Roles, source: str
) -> tuple[Integers, Text]:
    """Give each of the `series` the outcomes of its `shared` keys. The other keys must follow from those."""
    examples = forecasts.take(last_rows(series.codes))
    partial = read_keys(examples, *shared, may_be_empty=True)
    for name in roles.series:
        follows = count(rank_rows(partial.codes, examples.keys(name).codes)) == count(partial.codes)
        if not (follows or is_horizon(forecasts, name) or usual.plain(name) in ("scenario", "scenarioid")):
            raise InputError(
                f"{source} has no column {name!r}, which tells series apart in {forecasts.source}. Add it."
            )
    order = np.argsort(labels.codes, kind="stable")
    starts, ends = (np.searchsorted(labels.codes[order], recode(partial, labels) + k) for k in (0, 1))
    sizes = ends - starts
    picked = order[np.arange(sizes.sum()) + np.repeat(ends - sizes.cumsum(), sizes)]
    return picked, Text(np.arange(sizes.size, dtype=np.int32).repeat(sizes), series.labels)[:]
