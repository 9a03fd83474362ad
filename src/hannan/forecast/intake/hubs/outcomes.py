"""A hub's target data: one outcome for each task, and the versions that it went through."""

from dataclasses import replace

import numpy as np

from hannan.forecast.intake.keys import recode
from hannan.forecast.intake.options import Options
from hannan.forecast.versions import Versions
from hannan.numerics.arrays import Codes, Flags, Floats, count, rank_rows
from hannan.schedule.timing import DAY
from hannan.tables import Table
from hannan.tables.columns import spell
from hannan.tables.moments import read_as_of
from hannan.tables.names import TIMES, has, plain

OBSERVED = ("oracle_value", "observation", "value")
VERSION = "as_of"


def holds(table: Table, name: str, *labels: str) -> Flags:
    keys = table.keys(name)
    return keys.spread(np.isin(keys.labels, labels), False)


def observed_column(table: Table) -> str | None:
    return next((name for name in OBSERVED if name in table.columns), None)


def observations(table: Table, forecasts: Table, time: str, classes: bool, dayfirst: bool | None) -> Table:
    """The dated rows that can settle quantities, or else `classes`, with their times under the forecasts' name."""
    if "output_type" in table.columns:  # the oracle's values for these types are ones and zeros
        table = table.take(
            holds(table, "output_type", "pmf") if classes else ~holds(table, "output_type", "pmf", "cdf")
        )
    if not has(table, time):
        usual = [name for name in table.columns if plain(name) in TIMES]
        dated = usual or [name for name in table.columns if name != VERSION and table.looks_dated(name)]
        if not dated:
            return table
        wanted = forecasts.keys(time).labels
        own = max(dated, key=lambda name: len(set(table.keys(name).labels).intersection(wanted)))
        table = replace(table, columns={time if name == own else name: c for name, c in table.columns.items()})
    return table.take(~np.isnan(table.moments(time, dayfirst).instant))


def depends_on(table: Table, name: str, keys: list[str]) -> bool:
    """Whether rows that agree in the `keys` have outcomes that differ with the column `name`."""
    if name not in table.columns or (observed := observed_column(table)) is None:
        return False
    table = table.take(~np.isnan(table.numbers(observed)))
    cases = rank_rows(*(table.keys(key).codes for key in (*keys, VERSION) if key in table.columns))
    return count(rank_rows(cases, table.numbers(observed))) > count(cases)


def up_to(table: Table, options: Options, days_to_submit: int) -> tuple[Table, str]:
    """Without the versions that came after the round of `--as-of`; and words for that."""
    if VERSION not in table.columns or options.as_of is None:
        return table, ""
    versions = table.moments(VERSION, options.dayfirst)
    if np.isnan(versions.instant).all():
        return table, ""
    cutoff = read_as_of(options.as_of, options.dayfirst, versions).instant[0] + days_to_submit * DAY
    if cutoff < (first := np.nanmin(versions.instant)):
        return table.take(~(versions.instant > first)), ", in their first version, which is later than this round"
    return table.take(~(versions.instant > cutoff)), f", as of {spell(options.as_of)}"


def latest(table: Table, keys: list[str], dayfirst: bool | None) -> Table:
    if VERSION not in table.columns or not len(table):
        return table
    version = table.moments(VERSION, dayfirst).instant
    cases = rank_rows(np.zeros(len(table)), *(table.keys(name).codes for name in keys if name in table.columns))
    newest = np.full(count(cases), -np.inf)
    np.fmax.at(newest, cases, version)
    return table.take(~(version < newest[cases]))


def values_for(forecasts: Table, table: Table, time: str, keys: list[str], dayfirst: bool | None) -> Floats:
    """The outcome of each of the forecasts' rows, from a table that has one version of each."""
    rows, cases = _match(forecasts, table, time, keys, dayfirst)
    values = np.full(max(count(rows), count(cases)), np.nan)
    values[cases] = table.numbers(observed_column(table) or OBSERVED[0])
    return values[rows]


def versions_for(
    forecasts: Table, table: Table, time: str, keys: list[str], days_to_submit: int, dayfirst: bool | None
) -> Versions | None:
    """None unless there are several. What the first version holds counts as known from its own time."""
    if VERSION not in table.columns or not has(table, time) or (observed := observed_column(table)) is None:
        return None
    table = table.take(~np.isnan(table.numbers(observed) + table.moments(VERSION, dayfirst).instant))
    released = table.moments(VERSION, dayfirst).instant - days_to_submit * DAY
    if not released.size or not np.ptp(released):
        return None
    rows, cases = _match(forecasts, table, time, keys, dayfirst)
    order = np.flatnonzero(np.isin(cases, rows))
    order = order[np.argsort(released[order], kind="stable")]
    released = np.where(released == released.min(), -np.inf, released)
    return Versions(rows, cases[order], released[order], table.numbers(observed)[order])


def _match(forecasts: Table, table: Table, time: str, keys: list[str], dayfirst: bool | None) -> tuple[Codes, Codes]:
    """Number the rows of both tables, alike where their times and the keys that both have are."""
    times = np.append(forecasts.moments(time, dayfirst).instant, table.moments(time, dayfirst).instant)
    pairs = ((forecasts.keys(name), table.keys(name)) for name in keys if has(table, name))
    cases = rank_rows(times, *(np.append(own.codes, recode(theirs, own)).astype(np.int32) for own, theirs in pairs))
    return cases[: len(forecasts)], cases[len(forecasts) :]
