"""Which columns are the target, the times and the keys: as the user said, or else where it is obvious."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import combinations, islice
from typing import Any

import numpy as np

from hannan.errors import InputError
from hannan.forecast.intake.options import Options
from hannan.numerics.arrays import Codes, count, rank, rank_rows
from hannan.online.look_ahead.folds import find_fold
from hannan.tables import Table
from hannan.tables import names as usual
from hannan.tables.clock import read_time
from hannan.tables.distributions import quantile_columns
from hannan.tables.moments import read_moments
from hannan.tables.names import could_be_key, find_all, has, is_fold, is_named, is_whole, split
from hannan.tables.unclaimed import Unclaimed
from hannan.text import quoted

_MOST_KEY_CANDIDATES = 6


@dataclass(frozen=True)
class Roles:
    """Column names. The table may lack `target`, `issued` and `known`, which then come from elsewhere."""

    target: str
    time: str | None  # None: the rows are in order
    issued: str | None
    known: str | None
    by: tuple[str, ...]
    pool: str | None
    level: str | None
    model: str | None = None  # with `value`, for a long table
    value: str | None = None
    hour: str | None = None  # the time of day, where `time` holds only the day; or the part of its year
    covariates: tuple[str, ...] = ()
    sample_weight: str | None = None
    exclude: str | None = None

    @property
    def beside(self) -> list[str]:
        """The columns that describe a row, and neither identify nor forecast it."""
        return [*self.covariates, *filter(None, [self.sample_weight, self.exclude])]

    @property
    def series(self) -> list[str]:
        """The columns that tell series apart."""
        return list(dict.fromkeys([*self.by, *filter(None, [self.pool])]))

    @property
    def keys(self) -> list[str]:
        names = [self.time, self.hour, self.issued, self.known, *self.series, self.level]
        return list(dict.fromkeys(name for name in names if name is not None))

    def as_options(self) -> dict[str, Any]:
        """The options that read another table the same way."""
        options = vars(self) | {"by": list(self.by), "covariates": list(self.covariates)}
        return options | {"time": f"{self.time},{hour}"} if (hour := options.pop("hour")) else options


def find_roles(table: Table, options: Options, outcomes: Table | None = None, resuming: bool = False) -> Roles:
    def stated(name: str | None, may_lack: bool = False) -> str | None:
        return name if name is None or (may_lack and not has(table, name)) else table.find(name)

    model, value, pool, level = map(stated, (options.model, options.value, options.pool, options.level))
    elsewhere = resuming or outcomes is not None
    issued = stated(options.issued, resuming or options.as_of is not None)
    known = stated(options.known, elsewhere)
    time, hour, *surplus = [*find_all(table, options.time), None, None]
    if any(surplus):
        raise InputError("--time takes one column, or two: days and hours, or years and months, quarters or weeks.")
    by, covariates = find_all(table, options.by), find_all(table, options.covariates)
    weight, exclude = stated(options.sample_weight, resuming), stated(options.exclude, elsewhere)
    if exclude and outcomes is not None and not (resuming or has(table, exclude)):
        outcomes.find(exclude)
    levels = find_all(table, options.hierarchy_columns)
    forecasts = [
        n for names in (options.experts, options.ignore, options.compare) for n in find_all(table, names, True)
    ]
    target = stated(options.target, may_lack=True)
    free = Unclaimed(
        table,
        {
            target,
            model,
            value,
            pool,
            level,
            issued,
            known,
            time,
            hour,
            *by,
            *forecasts,
            *covariates,
            *levels,
            weight,
            exclude,
        },
    )

    target = target or free.claim_target()
    if not (resuming and options.block):
        issued = issued or free.claim_moment(usual.ISSUES, "issued")
    known = known or free.claim_moment(usual.KNOWN, "known")
    time = free.claim_time() if time is None else time
    hour = hour or free.claim_hour(time, options.dayfirst)
    level = level or free.claim([n for n in free.named(usual.LEVELS) if usual.holds_levels(table, n)], "level")
    if options.by is None:
        by = [name for name in free.named(usual.SERIES) if free.claim([name], "by")]
    by += [name for name in levels if name not in by]
    if not find_all(table, options.experts, optional=True) or model or value:
        model, value = _find_long(free, model, value)
    if outcomes is not None:
        target = target or target_of(outcomes, None, [time, hour, known, exclude, *by])
        known = known or Unclaimed(outcomes).claim_moment(usual.KNOWN, "known")
        target = "y" if target == value else target
    else:
        target = _own_target(free, target, model, resuming)

    roles = Roles(
        target, time, issued, known, tuple(by), pool, level, model, value, hour, tuple(covariates), weight, exclude
    )
    if not (by or options.by is not None):
        roles = replace(roles, by=_find_series(free, roles, options.dayfirst))
    if not (resuming or issued or options.block is not None or options.delay is not None):
        roles = replace(roles, issued=_find_fold(free, roles, options.dayfirst))
    if options.as_of is not None and roles.issued is None:
        if resuming:
            raise InputError("The saved state has no issue times, so --as-of does not apply. Leave it out.")
        roles = replace(roles, issued="cutoff" if time == "ds" else "issued")
    _check(roles, free, options, resuming)
    return roles


def target_of(outcomes: Table, name: str | None, keys: Collection[str | None]) -> str:
    """The column of a table of outcomes that holds them."""
    if name is not None and has(outcomes, name):
        return outcomes.find(name)
    free = Unclaimed(outcomes, keys)
    others = [n for n in free.numeric() if n not in free.named(usual.TIMES | usual.STEPS | usual.SERIES | usual.KNOWN)]
    found = free.claim_target() or free.claim(free.named({"value"}) or others, "target")
    return outcomes.find(name or "y") if found is None else found


def _own_target(free: Unclaimed, target: str | None, model: str | None, resuming: bool) -> str:
    """A column or, in a long table, the name under which the outcomes stand among the models."""
    table = free.table
    if target in table.columns or (resuming and target):
        return str(target)
    models = table.keys(model).labels.tolist() if model else []
    if listed := [name for name in models if (name == target if target else usual.plain(name) in usual.TARGETS)]:
        return str(listed[0])
    if target:
        return table.find(target)
    raise InputError(
        f"{table.source}: say with --target which column holds the outcomes: {quoted(free.names)}. If none does, "
        "give them with --outcomes FILE, put these rows under earlier ones that have them, or resume from --state."
    )


def _find_long(free: Unclaimed, model: str | None, value: str | None) -> tuple[str | None, str | None]:
    """The model and value columns, if the table has a row for each model."""
    table, stated = free.table, bool(model or value)
    models = [model] if model else [n for n in free.named(usual.MODELS) if stated or not table.looks_numeric(n)]
    if not (models or stated):
        return None, None
    numeric = [name for name in free.numeric() if name not in models]
    if len(quantiles := quantile_columns(numeric, table.numbers)) > 1:  # beside each model's point, or else its median
        medians = [name for name, quantile in quantiles.items() if quantile.level == 0.5]
        numeric = [name for name in numeric if name not in quantiles] or medians
    values = [name for name in numeric if is_named(table, name, usual.VALUES)]
    if not stated and len(numeric) != 1:
        if values:
            raise InputError(
                f"{table.source} could have a row for each model or a column for each. For rows, give "
                f"--model {models[0]} --value {values[0]}; for columns, give --experts or --by {models[0]}."
            )
        return None, None
    model, value = model or free.claim(models, "model"), value or free.claim(values or numeric, "value")
    if model is None or value is None:
        raise InputError(f"{table.source}: a row for each model needs both --model COLUMN and --value COLUMN.")
    return model, value


def _check(roles: Roles, free: Unclaimed, options: Options, resuming: bool) -> None:
    source = free.table.source
    if roles.time is None and ((roles.issued and not is_fold(roles.issued)) or roles.known):
        raise InputError(f"{source}: say with --time which column holds the time that each row forecasts.")
    scheduled = resuming or roles.issued or roles.known or options.block or options.delay is not None
    if not scheduled and (others := free.dated()):
        raise InputError(
            f"{source}: {others[0]!r} holds dates as well as {roles.time!r}. If it says when each forecast was made, "
            "give it as --issued; if when the outcome was known, as --known; otherwise --ignore it."
        )
    if options.hierarchy is not None and not roles.series:
        raise InputError(f"{source}: say with --by which column names the series of the hierarchy.")
    for name in (roles.target, roles.model, roles.value):
        if name in roles.keys or (name and [roles.target, roles.model, roles.value].count(name) > 1):
            raise InputError(f"{source}: {name!r} is given two roles. Each needs a column of its own.")
    if taken := {roles.target, roles.value, *split(options.experts)}.intersection(roles.covariates):
        raise InputError(f"{source}: {taken.pop()!r} is the target or a forecast, so it cannot be a covariate.")
    if clash := {roles.target, *roles.keys}.intersection(split(options.experts) + split(options.compare)):
        raise InputError(f"{source}: {clash.pop()!r} is the target, a time or a key, so it cannot be a forecast.")


def _find_fold(free: Unclaimed, roles: Roles, dayfirst: bool | None) -> str | None:
    """A backtest's column of folds stands in for the issue times."""
    table, names = free.table, [name for name in free.names if is_fold(name) and name not in roles.by]
    if not names:
        return None
    keys = (table.keys(name).codes for name in (*roles.series, roles.level, roles.model) if name)
    series = rank_rows(np.zeros(len(table), np.int32), *keys)
    return find_fold(table, names, read_time(table, roles.time, roles.hour, dayfirst, False, series).instant, series)


def _find_series(free: Unclaimed, roles: Roles, dayfirst: bool | None) -> tuple[str, ...]:
    """The fewest key-like columns that leave each series one row at a time, and that recur from time to time."""
    table = free.table
    folds = [] if roles.issued else list(filter(is_fold, free.names))
    key_like = [name for name in free.names if name not in folds and could_be_key(table, name)]
    integers = [name for name in free.names if name not in key_like + folds and is_whole(table, name)]
    if roles.time is None or not (key_like or integers):
        return ()
    times = rank(read_moments(table, roles.time, dayfirst, roles.hour).instant)
    others = [name for name in (roles.issued, roles.level, roles.pool, roles.model, *folds) if name in table.columns]
    moments = rank_rows(times, *(table.keys(str(name)).codes for name in others))
    if count(moments) == len(table):
        return ()
    keys = {name: table.keys(name).codes for name in key_like[:_MOST_KEY_CANDIDATES]}
    if found := _fewest_keys(keys, times, moments):
        return found
    # A column of integers is a key if it has about as many values as a time has rows, and tells all those rows apart.
    most_rows, numbers = np.bincount(moments).max(), ((name, rank(table.keys(name).codes)) for name in integers)
    fitting = ((name, codes) for name, codes in numbers if 1 < count(codes) <= 1.5 * most_rows)
    keys |= dict(islice(fitting, _MOST_KEY_CANDIDATES))
    found = _fewest_keys(keys, times, moments)
    return found if count(rank_rows(moments, *(keys[name] for name in found))) == len(table) else ()


def _fewest_keys(keys: dict[str, Codes], times: Codes, moments: Codes) -> tuple[str, ...]:
    for size in (1, 2, 3):
        for names in combinations((name for name in keys if keys[name].min() >= 0), size):
            series = rank_rows(*(keys[name] for name in names))
            recurs = 2 * count(series) <= count(rank_rows(series, times)) or count(times) == 1
            if recurs and count(rank_rows(series, moments)) > 0.9 * times.size and count(series) > 1:
                # A few rows of another series may be what still shares a time.
                for name in keys:
                    finer = rank_rows(series, keys[name])
                    apart = count(rank_rows(finer, moments)) > count(rank_rows(series, moments))
                    if apart and count(finer) <= 2 * count(series) and keys[name].min() >= 0:
                        names, series = (*names, name), finer
                return names
    return ()
