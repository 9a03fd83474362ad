"""Several tables as one: parts of the same table, a table for each model, or both."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from hannan.errors import InputError
from hannan.forecast.intake.options import Options
from hannan.numerics.arrays import Codes, Integers, count, last_rows, occurrence, rank_rows
from hannan.tables import Column, Table, Text, Zoned
from hannan.tables import names as usual
from hannan.tables.columns import as_text
from hannan.tables.distributions import NAMELESS, quantile_columns
from hannan.tables.names import counts_rows, find_all, is_named, plain, split, why_no_forecast
from hannan.tables.table import fold
from hannan.text import quoted

PART = "file"  # given as --by, it makes each part a series
_KEY_NAMES = usual.TIMES | usual.STEPS | usual.ISSUES | usual.KNOWN | usual.SERIES | usual.LEVELS


class Part(NamedTuple):
    name: str  # of its model, if it turns out to hold one
    table: Table


@dataclass(frozen=True, eq=False)
class Joined(Table):
    """A table whose messages name the part that a row came from."""

    parts: Sequence[Table] = field(kw_only=True)
    origins: Integers = field(kw_only=True)  # each row's position among the parts' rows, laid end to end

    def where(self, row: int, column: str | None = None) -> str:
        position = int(self.origins[self.row_number(int(row))])
        if column is not None and not any(column in part.columns for part in self.parts[self._part(position) :][:1]):
            return f"{self.source}, column {column!r}, beside {self.where(row)}"
        part = self._part(position)
        return self.parts[part].where(position - sum(map(len, self.parts[:part])), column)

    def _part(self, position: int) -> int:
        return int(np.searchsorted(np.cumsum(list(map(len, self.parts))), position, "right"))


def holds_only_outcomes(table: Table, options: Options) -> bool:
    target = _target(table, options)
    return target is not None and _forecasts(table, options) == []


def join_parts(parts: Sequence[Part], options: Options, source: str) -> Joined:
    """Rows with the same keys become one row. Where parts give it different forecasts, each part is a model."""
    tables = _spelled_alike([part.table for part in parts])
    if PART in split(options.by) and not any(PART in table.columns for table in tables):
        tables = [with_constant(table, PART, part.name) for table, part in zip(tables, parts, strict=True)]
    owner = np.repeat(np.arange(len(tables), dtype=np.int32), list(map(len, tables)))
    forecasts = [_forecasts(table, options) for table in tables]
    names = dict.fromkeys(name for table in tables for name in table.columns)
    numeric = {name for own in forecasts for name in own} | {_target(table, options) for table in tables}
    stacked = Joined(
        {name: _stack(tables, name, name in numeric) for name in names},
        source,
        decimal=tables[0].decimal,
        earlier=tables[0].earlier,
        parts=tables,
        origins=np.arange(owner.size),
    )
    rows = _match_rows(stacked, tables, [name for name in names if name not in numeric], owner, options)
    origins = np.sort(np.unique(rows, return_index=True)[1])
    rows = np.argsort(rows[origins])[rows].astype(np.int32)  # in order of first appearance

    clashing = {name for own in forecasts for name in own if _disagreement(stacked, name, rows) is not None}
    if clashing and np.count_nonzero(np.bincount(rows) > 1) < origins.size / 4:
        _refuse_disagreement(stacked, min(clashing), rows, "Remove the rows that overlap from one of them.")
    columns = {name: _merged(stacked, name, rows, origins) for name in names if name not in numeric}
    for name in filter(None, dict.fromkeys(_target(table, options) for table in tables)):
        remedy = f"Make them agree or, if each is a series of its own, give --by {PART}."
        _refuse_disagreement(stacked, name, rows, remedy)
        columns[name] = _merged(stacked, name, rows, origins)
    starts = np.cumsum([0, *map(len, tables)])
    for part, table, own, start in zip(parts, tables, forecasts, starts, strict=False):
        renamed = {} if PART in split(options.by) else _model_names(part.name, table, own, clashing)
        for name in own:
            values, at = table.numbers(name), rows[start : start + len(table)]
            column = np.asarray(columns.setdefault(renamed.get(name, name), np.full(origins.size, np.nan)))
            if (differs := np.abs(column[at] - values) > 1e-6 * np.abs(values)).any():
                raise InputError(
                    f"{table.where(int(differs.argmax()), name)} differs from another forecast of "
                    f"{renamed.get(name, name)!r} for the same series and time. Keep one, or give issue times."
                )
            column[at] = np.where(np.isnan(values), column[at], values)
    return replace(stacked, columns=columns, origins=origins)


def with_constant(table: Table, name: str, label: str) -> Table:
    column = Text(np.zeros(len(table), np.int32), np.array([label], object))
    return replace(table, columns=table.columns | {name: column})


def _spelled_alike(tables: list[Table]) -> list[Table]:
    """With `Date` in one table and `date` in another as one column. A single table may hold both."""
    spelling: dict[str, str] = {}
    for table in tables:
        for name in table.columns:
            spelling.setdefault(fold(name), name)
    twins = {name for table in tables for name, times in Counter(map(fold, table.columns)).items() if times > 1}
    return [
        replace(table, columns={n if fold(n) in twins else spelling[fold(n)]: c for n, c in table.columns.items()})
        for table in tables
    ]


def _target(table: Table, options: Options) -> str | None:
    if options.target is not None:
        return next(iter(find_all(table, [options.target], optional=True)), None)
    return next((n for n in table.columns if plain(n) in usual.TARGETS and table.looks_numeric(n)), None)


def _beside(table: Table, options: Options) -> list[str]:
    """Columns that describe a row, and neither identify nor forecast it."""
    return find_all(table, [*split(options.covariates), *filter(None, [options.sample_weight, options.exclude])], True)


def _is_key(table: Table, name: str, options: Options) -> bool:
    stated: tuple[usual.Names, ...] = (
        options.time,
        options.by,
        options.pool,
        options.level,
        options.issued,
        options.known,
        options.model,
    )
    stated += (options.hierarchy_columns,)
    if any(name in find_all(table, names, optional=True) for names in stated):
        return True
    if name in (*find_all(table, options.ignore, optional=True), *_beside(table, options)) or counts_rows(table, name):
        return not name and table.looks_dated(name)
    return is_named(table, name, _KEY_NAMES) or bool(why_no_forecast(table, name))


def _forecasts(table: Table, options: Options) -> list[str]:
    aside = {_target(table, options), *find_all(table, options.ignore, optional=True), *_beside(table, options)}
    return [n for n in table.columns if not (n in aside or why_no_forecast(table, n) or _is_key(table, n, options))]


def _stack(tables: list[Table], name: str, numeric: bool) -> Column:
    """One column of all the tables, end to end, and empty where a table lacks it."""
    if numeric:
        return np.concatenate([t.numbers(name) if name in t.columns else np.full(len(t), np.nan) for t in tables])
    given = [table.columns[name] for table in tables if name in table.columns]
    kinds = {column.dtype.kind if isinstance(column, np.ndarray) else "" for column in given}
    if kinds == {"M"} or kinds <= {"f", "i"}:
        empty = np.datetime64("NaT") if kinds == {"M"} else np.nan
        return np.concatenate([t.columns[name] if name in t.columns else np.full(len(t), empty) for t in tables])
    zoned = [column for column in given if isinstance(column, Zoned)]
    if len(zoned) == len(tables) and len({column.zone for column in zoned}) == 1:
        return Zoned(np.concatenate([c.utc for c in zoned]), np.concatenate([c.wall for c in zoned]), zoned[0].zone)
    texts = [as_text(table.columns.get(name, np.full(len(table), np.nan))) for table in tables]
    starts = np.cumsum([0, *(text.labels.size for text in texts)], dtype=np.int32)
    codes = [np.where(text.codes < 0, -1, text.codes + start) for text, start in zip(texts, starts, strict=False)]
    labels = np.concatenate([text.labels for text in texts])
    return Text(np.concatenate(codes), labels).relabel(labels)


def _match_rows(stacked: Table, tables: list[Table], others: list[str], owner: Codes, options: Options) -> Codes:
    """Number the rows, alike where their keys are. An issue time that only some parts have still tells rows apart."""
    keys = [name for name in others if _is_key(stacked, name, options)]
    keys = [n for n in keys if all(n in table.columns for table in tables) or plain(n) in usual.ISSUES]
    if not keys:
        target = _target(stacked, options)
        outcomes = [table.numbers(target) for table in tables if target and target in table.columns]
        if len(outcomes) > 1 and not all(np.array_equal(outcomes[0], y, equal_nan=True) for y in outcomes):
            return np.arange(owner.size, dtype=np.int32)
        if len(set(map(len, tables))) > 1:
            raise InputError(
                f"{stacked.source}: the tables share no column of times, and differ in length, so their rows cannot "
                f"be matched. Give that column one name in all of them. Between them they have {quoted(others)}."
            )
        return occurrence(owner)
    cases = rank_rows(*(_key_codes(stacked, name, options) for name in keys))
    return rank_rows(cases, occurrence(rank_rows(cases, owner)))


def _key_codes(table: Table, name: str, options: Options) -> Codes:
    if table.looks_dated(name):
        return rank_rows(np.nan_to_num(table.moments(name, options.dayfirst).instant, nan=np.inf))
    return table.keys(name).codes + 1


def _disagreement(stacked: Table, name: str, rows: Codes) -> tuple[int, int] | None:
    """Two rows that are matched, but differ in this column by more than a float32 would."""
    values = stacked.numbers(name)
    filled = np.flatnonzero(~np.isnan(values))
    last = filled[last_rows(rows[filled])[rows[filled]]]
    differs = np.abs(values[filled] - values[last]) > 1e-6 * np.abs(values[last])
    return (int(filled[differs.argmax()]), int(last[differs.argmax()])) if differs.any() else None


def _refuse_disagreement(stacked: Table, name: str, rows: Codes, remedy: str) -> None:
    if (pair := _disagreement(stacked, name, rows)) is not None:
        first, second = stacked.numbers(name)[list(pair)]
        raise InputError(
            f"{stacked.where(pair[0], name)} is {first:.9g}, but {stacked.where(pair[1])} gives {second:.9g} for the "
            f"same series and time. {remedy}"
        )


def _merged(stacked: Table, name: str, rows: Codes, origins: Integers) -> Column:
    """For each matched row, a cell that is filled in, if any is."""
    column = stacked.columns[name]
    if count(rows) == rows.size:
        return column
    filled = np.flatnonzero(~np.isnan(column) if isinstance(column, np.ndarray) else as_text(column).codes >= 0)
    picked = origins.copy()
    picked[rows[filled]] = filled
    return column[picked]


def _model_names(model: str, table: Table, forecasts: list[str], clashing: set[str]) -> dict[str, str]:
    """New names for the columns that do not say whose they are, such as `yhat` and `0.9`."""
    quantiles = quantile_columns(forecasts, table.numbers)
    points = [name for name in forecasts if name not in quantiles]
    if len(points) <= 1 and all(name in clashing or plain(name) in NAMELESS for name in points):
        owners = {"", *points, *(quantile.model for name, quantile in quantiles.items() if name in clashing)}
        return dict.fromkeys(points, model) | {
            name: quantile._replace(model=model).name
            for name, quantile in quantiles.items()
            if quantile.model in owners or plain(quantile.model) in usual.TARGETS
        }
    return {name: f"{model}/{name}" for name in forecasts if name in clashing}


def without_dates(name: str) -> str:
    """A model keeps its name from one day's file to the next."""
    return re.sub(r"[-_. ]*(?<!\d)(19|20)\d\d([-_.]?\d\d){1,2}(?!\d)", "", name).strip("-_. /") or "forecast"
