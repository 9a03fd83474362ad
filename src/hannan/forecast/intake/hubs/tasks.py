"""Forecasts in the hubverse format: task-id columns, then output_type, output_type_id and value."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from hannan.errors import InputError
from hannan.files.stacked import Stacked
from hannan.forecast.intake.hubs import outcomes as target_data
from hannan.forecast.intake.hubs.calendar import find_horizon, in_shared_rounds, target_dates, with_dates
from hannan.forecast.intake.hubs.config import HubConfig
from hannan.forecast.intake.hubs.outcomes import holds
from hannan.forecast.intake.hubs.submission import LEVEL, OUTPUT, TYPE, VALUE, Submission
from hannan.forecast.intake.options import Options
from hannan.forecast.panel import Panel
from hannan.forecast.versions import Versions
from hannan.numerics.arrays import Integers, count, rank_rows
from hannan.tables import Column, Table, Text
from hannan.tables.columns import spell
from hannan.tables.keys import read_keys
from hannan.tables.moments import read_as_of
from hannan.tables.names import find_all, split
from hannan.text import quoted

__all__ = ["MODEL", "OUTPUT", "TIMES", "Hub", "HubTable", "is_hub", "read_hub"]

MODEL = "model_id"
TIMES = ("target_end_date", "target_date", "date")
_ROUNDS = ("reference_date", "origin_date", "forecast_date", "nowcast_date")
_OUTCOMES = ("observation", "oracle_value")
_LOSSES = {"quantile": None, "mean": "square", "median": "absolute", "pmf": "log"}  # the first that a hub has leads
# A model_id is team-model. All that the hub's own team submits, apart from baselines, is made from the other models.
_OWN_ENSEMBLE = re.compile(r"(\w*hub|flusight|respicast)-(?!.*base).+", re.I)


@dataclass(frozen=True, eq=False)
class HubTable(Stacked):
    """The forecasts in a hub's folder, with what else the folder says."""

    config: HubConfig = field(kw_only=True)
    oracle: Table | None = field(kw_only=True)


@dataclass(frozen=True)
class Hub:
    """A hub's rows of one output type as an ordinary long table, and the options that read it."""

    table: Table
    options: Options
    outcomes: Table | None
    every_version: Table | None
    tasks: list[str]
    config: HubConfig
    kind: str
    notes: list[str]

    def targets(self, rows: Integers) -> Text:
        """The target of each of the table's `rows`."""
        keys = {name for target in self.config.targets for name in target.target_keys or ()} or {"target"}
        return read_keys(self.table.take(rows), *(name for name in self.tasks if name in keys))

    def versions(self, rows: Integers) -> Versions | None:
        if self.every_version is None:
            return None
        time, by, late = str(self.options.time), split(self.options.by), self.config.days_to_submit
        return target_data.versions_for(
            self.table.take(rows), self.every_version, time, by, late, self.options.dayfirst
        )

    def submission(self, panel: Panel, rows: Integers) -> Submission:
        """The latest round. `rows` has a row of the table for each of the panel's."""
        assert panel.clock.issued is not None
        latest = np.flatnonzero(panel.clock.issued == panel.clock.issued.max())
        latest = latest[np.lexsort([key[latest] for key in (panel.level.codes, panel.clock.time, panel.series.codes)])]
        table, targets = self.table.take(rows[latest]), self.targets(rows).codes
        tasks = {name: _typed(table, name) for name in (*self.tasks, TYPE, LEVEL)}
        if self.kind == "quantile":
            tasks[LEVEL] = panel.level[latest]
        tests = (panel.outcomes > 1, panel.outcomes % 1 > 0)
        above_one, fractions = (np.bincount(targets, test, count(targets))[targets[latest]] > 0 for test in tests)
        counts = above_one & ~fractions & (self.kind in ("quantile", "median"))
        return Submission(latest, tasks, counts, str(self.options.issued), self.config)


def is_hub(table: Table) -> bool:
    return {MODEL, *OUTPUT} <= table.columns.keys()


def other_types(table: Table, options: Options) -> Iterator[tuple[str, Table, Options]]:
    """The output types after the first, each with its rows and with those options that apply to any type."""
    for kind in _kinds(table)[1:]:
        own = table.take(holds(table, TYPE, kind))
        present = {*own.keys(MODEL).labels, *own.columns}
        experts, ignore, compare = (
            None if names is None else [name for name in map(str.strip, split(names, present)) if name in present]
            for names in (options.experts, options.ignore, options.compare)
        )
        kept = {name: getattr(options, name) for name in ("time", "issued", "as_of", "dayfirst", "delay")}
        if experts != []:
            yield kind, own, Options(experts=experts, ignore=ignore, compare=compare, **kept)


def read_hub(table: Table, options: Options, outcomes: Table | None, resuming: bool) -> Hub:
    config, oracle = (table.config, table.oracle) if isinstance(table, HubTable) else (HubConfig(), None)
    aside = {MODEL, *OUTPUT, *_OUTCOMES, options.target, *find_all(table, options.ignore, optional=True)}
    tasks, dayfirst = [name for name in table.columns if name not in aside], options.dayfirst
    if declared := {name for task in config.model_tasks for name in task.task_ids}:
        tasks = [name for name in tasks if name in declared]
    named_round = [name for name in [config.round_column] if name in tasks and table.looks_dated(str(name))]
    issued, horizon = (
        _first_of(table, options.issued, (*map(str, named_round), *_ROUNDS), "issued"),
        find_horizon(table, tasks),
    )
    if horizon and options.time in (None, TIMES[1]) and not set(TIMES) & table.columns.keys():
        table = with_dates(table, TIMES[1], target_dates(table, issued, horizon, config, dayfirst))
    time = _first_of(table, options.time, TIMES, "time")
    table, kind, notes = _combinable(table, time, options)
    if issued == "forecast_date" and not named_round:
        table = in_shared_rounds(table, issued, time, MODEL, horizon, dayfirst)
    table = _up_to_round(table, issued, options)
    by = [name for name in tasks if name not in (issued, time, options.known, horizon, *_ROUNDS, *TIMES)]
    table = replace(table, columns=table.columns | {name: _padded_alike(table.keys(name)) for name in by})
    if kind == "pmf":
        table = _normalised(table, [MODEL, issued, time, *by])
        outcomes = next((own for own in (outcomes, oracle) if own is not None and LEVEL in own.columns), None)

    if own := _own_ensembles(table.keys(MODEL).labels.tolist(), config, options):
        notes.append(f"The hub's own ensembles are compared, not combined: {quoted(own)}. --experts overrides this.")
    if options.min is None and kind != "pmf" and not resuming and not (table.numbers(VALUE) < 0).any():
        options = replace(options, min=0.0)
        notes.append("No model goes below 0, so neither does the combination. --min overrides this.")
    every_version, level = None, [LEVEL] if kind == "pmf" else []
    if outcomes is not None:
        outcomes = target_data.observations(outcomes, table, time, kind == "pmf", dayfirst)
        every_version, words = target_data.up_to(outcomes, options, config.days_to_submit)
        if horizon and target_data.depends_on(every_version, horizon, [time, *by, *level]):
            by.append(horizon)
        outcomes = target_data.latest(every_version, [time, *by, *level], dayfirst)
        notes.append(f"Outcomes are from {outcomes.source}{words}.")
    if kind == "pmf" and not set(_OUTCOMES) & table.columns.keys():
        happened = np.full(len(table), np.nan)
        if outcomes is not None and time in outcomes.columns:
            happened = target_data.values_for(table, outcomes, time, [*by, LEVEL], dayfirst)
        table = replace(table, columns=table.columns | {_OUTCOMES[1]: happened})
        options, outcomes, every_version = replace(options, target=_OUTCOMES[1]), None, None
    options = replace(
        options,
        model=MODEL,
        value=VALUE,
        issued=issued,
        time=time,
        by=by if options.by is None else options.by,
        level=LEVEL if kind in ("quantile", "pmf") else None,
        loss=options.loss or _LOSSES[kind],
        compare=[*split(options.compare, table.keys(MODEL).labels), *own],
        as_of=None,
    )
    return Hub(table, options, outcomes, every_version, tasks, config, kind, notes)


def _first_of(table: Table, stated: str | None, usual: tuple[str, ...], option: str) -> str:
    if (name := stated or next((name for name in usual if name in table.columns), None)) is None:
        raise InputError(
            f"{table.source} has none of the columns {quoted(usual)}. Add one, or name it with --{option}."
        )
    return table.find(name)


def _kinds(table: Table) -> list[str]:
    present = set(table.keys(TYPE).labels)
    return [kind for kind in _LOSSES if kind in present]


def _combinable(table: Table, time: str, options: Options) -> tuple[Table, str, list[str]]:
    """The rows of the leading output type that are for a date, that type, and a note of rows that no run takes."""
    types = table.keys(TYPE)
    if not (kinds := _kinds(table)):
        raise InputError(f"{table.source} has only {quoted(types.labels)} forecasts. It needs {quoted(_LOSSES)}.")
    sizes = np.bincount(types.codes[types.codes >= 0])
    skipped = [f"{size:,} of type {name}" for name, size in zip(types.labels, sizes, strict=True) if name not in kinds]
    wanted = holds(table, TYPE, kinds[0])
    if (undated := wanted & np.isnan(table.moments(time, options.dayfirst).instant)).any():
        targets = f" ({quoted(table.keys('target')[undated].labels, 3)})" if "target" in table.columns else ""
        skipped.append(f"{np.count_nonzero(undated):,} with no {time}{targets}")
    if not (wanted & ~undated).any():
        raise InputError(f"{table.source}: no {kinds[0]} forecast has a {time}. Fill that column in.")
    return table.take(wanted & ~undated), kinds[0], [f"Rows skipped: {'; '.join(skipped)}."] if skipped else []


def _up_to_round(table: Table, issued: str, options: Options) -> Table:
    if options.as_of is None:
        return table
    rounds = table.moments(issued, options.dayfirst)
    as_of = read_as_of(options.as_of, options.dayfirst, rounds).instant[0]
    if as_of not in rounds.instant:
        nearest = table.take(np.abs(rounds.instant - as_of).argmin(keepdims=True)).keys(issued).labels[0]
        raise InputError(f"{table.source} has no round {spell(options.as_of)}. The nearest is --as-of {nearest}.")
    return table.take(~(rounds.instant > as_of))


def _padded_alike(keys: Text) -> Text:
    """A team's location 6 is the others' 06: its software took the code for a number."""
    padded = {int(label): label for label in sorted(keys.labels, key=len) if label.isdecimal()}
    return keys.relabel(padded[int(label)] if label.isdecimal() else label for label in keys.labels)


def _normalised(table: Table, keys: list[str]) -> Table:
    """Probabilities that were rounded, made to add up to one again."""
    forecasts, values = rank_rows(*(table.keys(name).codes for name in keys)), table.numbers(VALUE)
    totals = np.bincount(forecasts, np.nan_to_num(values))[forecasts]
    return replace(table, columns=table.columns | {VALUE: values / np.where(np.abs(totals - 1) < 0.05, totals, 1)})


def _own_ensembles(models: list[str], config: HubConfig, options: Options) -> list[str]:
    """As the metadata says or, for a model that has none, as its name suggests."""
    named = {name.strip() for names in (options.experts, options.ignore, options.compare) for name in split(names)}
    own = [m for m in models if config.is_ensemble.get(m, bool(_OWN_ENSEMBLE.fullmatch(m))) and m not in named]
    return own if len(own) < len(models) else []


def _typed(table: Table, name: str) -> Column:
    """The types that hubs expect of a Parquet submission, whichever the models' files had."""
    if name == "horizon" and not np.isnan(steps := table.numbers(name)).any():
        return steps.astype(np.int64)
    if name in (*_ROUNDS, *TIMES) and table.looks_dated(name):
        return table.moments(name).wall.astype(np.int64).view("M8[us]").astype("M8[D]")
    return table.keys(name)
