"""Forecasts in the hubverse format: task-id columns, then output_type, output_type_id and value."""

import re
from dataclasses import dataclass, replace

import numpy as np

from hannan.errors import InputError
from hannan.forecast.intake.layout import Submission
from hannan.forecast.intake.options import Options
from hannan.forecast.panel import Panel
from hannan.numerics.arrays import Flags, Integers, count, rank_rows
from hannan.tables import Column, Table
from hannan.tables.columns import as_text, spell
from hannan.tables.moments import read_as_of
from hannan.tables.names import TIMES, find_all, plain, split
from hannan.text import quoted

MODEL = "model_id"
_TYPE, _LEVEL, _VALUE = OUTPUT = ("output_type", "output_type_id", "value")
_ROUNDS = ("reference_date", "origin_date", "forecast_date", "nowcast_date")
_TIMES = ("target_end_date", "target_date", "date")
_OUTCOMES = ("observation", "oracle_value")
_LOSSES = {"quantile": None, "mean": "square", "median": "absolute"}  # the first type that the hub has is combined
# A model_id is team-model. All that the hub's own team submits, apart from baselines, is made from the other models.
_OWN_ENSEMBLE = re.compile(r"(\w*hub|flusight|respicast)-(?!.*base).+", re.I)


@dataclass(frozen=True)
class Hub:
    """A hub's rows as an ordinary long table, and the options that read it."""

    table: Table
    options: Options
    outcomes: Table | None
    tasks: list[str]
    notes: list[str]

    def submission(self, panel: Panel, rows: Integers) -> Submission:
        """The latest round. `rows` has a row of the table for each of the panel's."""
        assert panel.clock.issued is not None
        latest = np.flatnonzero(panel.clock.issued == panel.clock.issued.max())
        latest = latest[np.lexsort([key[latest] for key in (panel.level.codes, panel.clock.time, panel.series.codes)])]
        table = self.table.take(rows[latest])
        tasks = {name: _typed(table, name) for name in (*self.tasks, _TYPE, _LEVEL)}
        return Submission(
            latest, tasks | ({_LEVEL: as_text(table.numbers(_LEVEL).round(9))} if self.options.level else {})
        )


def is_hub(table: Table) -> bool:
    return {MODEL, *OUTPUT} <= table.columns.keys()


def read_hub(table: Table, options: Options, outcomes: Table | None, resuming: bool) -> Hub:
    aside = {MODEL, *OUTPUT, *_OUTCOMES, options.target, *find_all(table, options.ignore, optional=True)}
    tasks = [name for name in table.columns if name not in aside]
    issued, time = _first_of(table, options.issued, _ROUNDS, "issued"), _first_of(table, options.time, _TIMES, "time")
    table, kind, notes = _combinable(table, time, options)
    table = _up_to_round(table, issued, options)
    by = [name for name in tasks if name not in (issued, time, options.known, "horizon", *_ROUNDS, *_TIMES)]

    models = table.keys(MODEL).labels.tolist()
    named = {name.strip() for names in (options.experts, options.ignore, options.compare) for name in split(names)}
    own = [name for name in models if _OWN_ENSEMBLE.fullmatch(name) and name not in named]
    if len(own) == len(models):
        own = []
    if own:
        notes.append(f"The hub's own ensembles are compared, not combined: {quoted(own)}. --experts overrides this.")
    if options.min is None and not resuming and not (table.numbers(_VALUE) < 0).any():
        options = replace(options, min=0.0)
        notes.append("No model goes below 0, so neither does the combination. --min overrides this.")
    if outcomes is not None:
        outcomes, versions = _observations(outcomes, by, options)
        notes.append(f"Outcomes are from {outcomes.source}{versions}.")
    options = replace(
        options,
        model=MODEL,
        value=_VALUE,
        issued=issued,
        time=time,
        by=by if options.by is None else options.by,
        level=_LEVEL if kind == "quantile" else None,
        loss=options.loss or _LOSSES[kind],
        compare=[*split(options.compare, models), *own],
        as_of=None,
    )
    return Hub(table, options, outcomes, tasks, notes)


def _first_of(table: Table, stated: str | None, usual: tuple[str, ...], option: str) -> str:
    if (name := stated or next((name for name in usual if name in table.columns), None)) is None:
        raise InputError(
            f"{table.source} has none of the columns {quoted(usual)}. Add one, or name it with --{option}."
        )
    return table.find(name)


def _holds(table: Table, name: str, *labels: str) -> Flags:
    keys = table.keys(name)
    return keys.spread(np.isin(keys.labels, labels), False)


def _combinable(table: Table, time: str, options: Options) -> tuple[Table, str, list[str]]:
    """The rows of one output type that are for a date, that type, and a note of the other rows."""
    types = table.keys(_TYPE)
    if (kind := next((kind for kind in _LOSSES if kind in types.labels), None)) is None:
        raise InputError(f"{table.source} has only {quoted(types.labels)} forecasts. It needs {quoted(_LOSSES)}.")
    sizes = np.bincount(types.codes[types.codes >= 0])
    skipped = [f"{size:,} of type {name}" for name, size in zip(types.labels, sizes, strict=True) if name != kind]
    wanted = _holds(table, _TYPE, kind)
    if (undated := wanted & np.isnan(table.moments(time, options.dayfirst).instant)).any():
        targets = f" ({quoted(table.keys('target')[undated].labels, 3)})" if "target" in table.columns else ""
        skipped.append(f"{np.count_nonzero(undated):,} with no {time}{targets}")
    notes = [f"Only {kind} forecasts are combined. Rows skipped: {'; '.join(skipped)}."] if skipped else []
    if not (wanted & ~undated).any():
        raise InputError(f"{table.source}: no {kind} forecast has a {time}. Fill that column in.")
    return table.take(wanted & ~undated), kind, notes


def _up_to_round(table: Table, issued: str, options: Options) -> Table:
    if options.as_of is None:
        return table
    rounds = table.moments(issued, options.dayfirst)
    as_of = read_as_of(options.as_of, options.dayfirst, rounds).instant[0]
    if as_of not in rounds.instant:
        nearest = table.take(np.abs(rounds.instant - as_of).argmin(keepdims=True)).keys(issued).labels[0]
        raise InputError(f"{table.source} has no round {spell(options.as_of)}. The nearest is --as-of {nearest}.")
    return table.take(~(rounds.instant > as_of))


def _observations(table: Table, by: list[str], options: Options) -> tuple[Table, str]:
    """Time-series or oracle-output data as one outcome for each task, and words for the versions that were taken."""
    dayfirst = options.dayfirst
    if _TYPE in table.columns:
        table = table.take(~_holds(table, _TYPE, "pmf", "cdf"))  # their oracle values are ones and zeros
    if (time := next((name for name in table.columns if plain(name) in TIMES), None)) is None:
        return table, ""
    table = table.take(~np.isnan(table.moments(time, dayfirst).instant))
    if "as_of" not in table.columns:
        return table, ""
    versions, cutoff, words = table.moments("as_of", dayfirst), np.inf, ""
    version = versions.instant
    if options.as_of is not None and not np.isnan(version).all():
        cutoff, words = read_as_of(options.as_of, dayfirst, versions).instant[0], f", as of {spell(options.as_of)}"
        if cutoff < np.nanmin(version):
            cutoff, words = np.nanmin(version), ", in their first version, which is later than this round"
    keys = (table.keys(name).codes for name in by if name in table.columns)
    cases = rank_rows(table.moments(time, dayfirst).instant, *keys)
    latest = np.full(count(cases), -np.inf)
    np.fmax.at(latest, cases, np.where(version > cutoff, np.nan, version))
    unused = (version < latest[cases]) | (version > cutoff)
    return table.take(~unused), words or (", in their latest versions" if unused.any() else "")


def _typed(table: Table, name: str) -> Column:
    """The types that hubs expect of a Parquet submission, whichever the models' files had."""
    if name == "horizon" and not np.isnan(steps := table.numbers(name)).any():
        return steps.astype(np.int64)
    if name in (*_ROUNDS, *_TIMES) and table.looks_dated(name):
        return table.moments(name).wall.astype(np.int64).view("M8[us]").astype("M8[D]")
    return table.keys(name)
