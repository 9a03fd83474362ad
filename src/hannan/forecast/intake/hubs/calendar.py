"""A hub's rounds and target dates, where its files leave them to be worked out."""

import re
from dataclasses import replace
from typing import TypeVar

import numpy as np

from hannan.errors import InputError
from hannan.forecast.intake.hubs.config import HubConfig
from hannan.forecast.intake.hubs.outcomes import holds
from hannan.numerics.arrays import Floats, count, rank, rank_rows
from hannan.schedule.timing import DAY
from hannan.tables import Table
from hannan.tables.names import is_horizon, is_whole, plain

AnyTable = TypeVar("AnyTable", bound=Table)

_UNIT_WORDS = {"day": r"day|daily", "week": r"wk|week", "month": r"month"}
_DAYS = {"day": 1, "week": 7}


def find_horizon(table: Table, tasks: list[str]) -> str | None:
    named = (n for n in tasks if is_horizon(table, n) or re.fullmatch(r"(day|week|month|step)s?out", plain(n)))
    return next((name for name in named if is_whole(table, name)), None)


def target_dates(table: Table, issued: str, horizon: str, config: HubConfig, dayfirst: bool | None) -> Floats:
    """origin + horizon × the target's unit of time. NaN where there is no horizon."""
    origin, steps = table.moments(issued, dayfirst).wall, table.numbers(horizon)
    units = np.full(len(table), _guess_unit(table, horizon, origin), object)
    for target in config.targets:
        keys = [holds(table, name, key) for name, key in (target.target_keys or {}).items() if name in table.columns]
        if target.time_unit:
            units[np.all(keys, 0) if keys else slice(None)] = target.time_unit
    dates = np.full(len(table), np.nan)
    for unit, days in _DAYS.items():
        dates = np.where(units == unit, origin + steps * days * DAY, dates)
    if (monthly := (units == "month") & ~np.isnan(origin + steps)).any():
        dates[monthly] = _months_later(origin[monthly], steps[monthly])
    if (unknown := np.isnan(dates) & ~np.isnan(origin + steps)).any():
        raise InputError(
            f"{table.where(int(unknown.argmax()), horizon)}: cannot tell whether this counts days, weeks or months. "
            "Give the target a time_unit in hub-config/tasks.json, or add a column target_date."
        )
    return dates


def with_dates(table: AnyTable, name: str, moments: Floats) -> AnyTable:
    return replace(table, columns=table.columns | {name: moments.astype("M8[us]")})


def in_shared_rounds(
    table: AnyTable, issued: str, time: str, model: str, horizon: str | None, dayfirst: bool | None
) -> AnyTable:
    """Teams that ran their models on different days, for the same dates, are one round, dated by the last of them."""
    run, times, models = (
        table.moments(issued, dayfirst).wall,
        table.moments(time, dayfirst).wall,
        table.keys(model).codes,
    )
    files = rank_rows(run, models)
    first_time, first_step = np.full((2, count(files)), np.inf)
    np.fmin.at(first_time, files, times)
    if horizon and (gaps := np.diff(np.unique(times))).size:
        np.fmin.at(first_step, files, table.numbers(horizon))
        first_time -= first_step * gaps.min()  # so that a team may leave out the first horizon
    rounds = rank(first_time)[files]
    entrants = rank_rows(rounds, models)
    last, own_last = np.full(count(rounds), -np.inf), np.full(count(entrants), -np.inf)
    np.maximum.at(last, rounds, run)
    np.maximum.at(own_last, entrants, run)
    scattered = np.isin(rounds, rounds[own_last[entrants] < last[rounds]])
    if not scattered.any():
        return table
    table = with_dates(table, issued, np.where(scattered, last[rounds], run))
    return table.take(~scattered | (run == own_last[entrants]))  # type: ignore[return-value]


def _guess_unit(table: Table, horizon: str, origin: Floats) -> str | None:
    """From the targets' names, the horizon's name, or rounds that are a whole number of weeks apart."""
    words = " ".join([horizon, *(table.keys("target").labels if "target" in table.columns else ())]).lower()
    named = [unit for unit, pattern in _UNIT_WORDS.items() if re.search(rf"(?<![a-z])({pattern})", words)]
    if named:
        return named[0] if len(named) == 1 else None
    gaps = np.diff(np.unique(origin[~np.isnan(origin)])) / DAY
    return {1: "day", 7: "week"}.get(int(gaps.min(initial=99))) if np.nanmax(table.numbers(horizon)) < 14 else None


def _months_later(origin: Floats, steps: Floats) -> Floats:
    """The same day of the month, or the last day from a last day."""
    day = origin.astype("M8[us]").astype("M8[D]")
    month = day.astype("M8[M]")
    later = month + steps.astype(np.int64)
    end = (later + 1).astype("M8[D]") - 1
    dates = np.where((day + 1).astype("M8[M]") > month, end, np.minimum(later + (day - month), end))
    return dates.astype("M8[us]").astype(np.float64)  # type: ignore[no-any-return]
