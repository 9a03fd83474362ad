"""One round's forecasts as a hub takes them, checked against its tasks.json."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from hannan.errors import InputError
from hannan.forecast.intake.hubs.config import HubConfig, ModelTask, Range
from hannan.numerics.arrays import Flags, Floats, Integers
from hannan.tables import Column, Text
from hannan.tables.columns import as_text, spell
from hannan.text import counted

TYPE, LEVEL, VALUE = OUTPUT = ("output_type", "output_type_id", "value")

_Row = dict[str, str]


@dataclass(frozen=True)
class Submission:
    """The latest round's rows of one output type."""

    rows: Integers  # of the panel
    tasks: dict[str, Column]  # every column but the value, for those rows
    counts: Flags  # those whose target has only ever been a whole number
    issued: str
    config: HubConfig


class Checked(NamedTuple):
    columns: dict[str, Column]
    notes: list[str]
    fault: str  # why the hub would refuse it, if it would

    def accepted(self) -> dict[str, Column]:
        if self.fault:
            raise InputError(f"{self.fault} The hub would refuse this submission, so it is not written.")
        return self.columns


def check(parts: Sequence[tuple[Submission, Floats]]) -> Checked:
    """Each output type comes with the forecasts of its whole panel. The first decides which round it is."""
    first = parts[0][0]
    tasks = {name: _joined([part.tasks[name] for part, _ in parts]) for name in first.tasks}
    values = np.concatenate([forecast[part.rows] for part, forecast in parts])
    cells = zip(*(as_text(column).cells() for column in tasks.values()), strict=True)
    rows = [{name: cell or "NA" for name, cell in zip(tasks, own, strict=True)} for own in cells]
    day, config = rows[0][first.issued], first.config
    kept = ~np.isnan(values) & np.array([row[first.issued] == day for row in rows])
    whole = np.concatenate([part.counts for part, _ in parts])
    typed_whole, notes, faults = np.zeros_like(kept), [], []
    if config.rounds:
        asked = np.zeros_like(kept)
        for task in config.model_tasks:
            if first.issued in task.task_ids and day not in task.task_ids[first.issued].every:
                continue
            own = _rows_of(task, rows, np.flatnonzero(kept & ~asked).tolist())
            asked[own] = True
            faults += _missing(task, [rows[k] for k in own], {first.issued, *config.derived})
            for k in own:
                limits = task.output_type[rows[k][TYPE]].value
                values[k], typed_whole[k] = _within(values[k], limits), limits.type == "integer"
                whole[k] = typed_whole[k] or _is_count(task, rows[k], whole[k])
        if not asked.any():
            faults.insert(0, f"accepts none of the forecasts for {first.issued} {day}, such as {_shown(rows[0])}")
        elif (surplus := np.flatnonzero(kept & ~asked)).size:
            notes.append(
                f"The submission leaves out {counted(surplus.size, 'row')} that tasks.json does not ask for, "
                f"such as {_shown(rows[surplus[0]])}."
            )
        kept &= asked
    if whole[kept].any():
        notes.append("Counts are written as whole numbers.")
    values = np.where(whole, values.round(), values)[kept]
    columns = {name: column[kept] for name, column in tasks.items()}
    columns[VALUE] = values.astype(np.int64) if _all_integers(config) else values
    return Checked(columns, notes, f"hub-config/tasks.json {faults[0]}." if faults else "")


def _joined(columns: list[Column]) -> Column:
    if all(isinstance(column, np.ndarray) for column in columns):
        return np.concatenate(columns)  # type: ignore[arg-type]
    return Text.of(cell for column in columns for cell in as_text(column).cells())


def _rows_of(task: ModelTask, rows: list[_Row], among: list[int]) -> list[int]:
    allowed = {name: set(values.every) for name, values in task.task_ids.items()}
    levels = {kind: set(map(_level, output.output_type_id.every)) for kind, output in task.output_type.items()}
    return [
        k
        for k in among
        if _level(rows[k][LEVEL]) in levels.get(rows[k][TYPE], ())
        and all(rows[k].get(name, "NA") in values for name, values in allowed.items())
    ]


def _missing(task: ModelTask, rows: list[_Row], implied: set[str]) -> list[str]:
    """What is required but absent. Whatever optional task is sent must come with all the required values."""
    ids = {name: allowed for name, allowed in task.task_ids.items() if name not in implied and allowed.every != ["NA"]}
    needed = {name: allowed.needed for name, allowed in ids.items() if allowed.needed}
    if "horizon" in needed:  # older schemas cannot say that the date follows from it
        ids = {name: allowed for name, allowed in ids.items() if name not in ("target_date", "target_end_date")}
    free = [name for name in ids if name not in needed]
    sent: dict[tuple[str, ...], dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    names = [*free, *needed]
    for row in rows:
        sent[tuple(row.get(name, "NA") for name in names)][row[TYPE]].add(_level(row[LEVEL]))
    groups = {key[: len(free)] for key in sent} if free else {()}
    for key in sorted({*sent, *(group + values for group in groups for values in product(*needed.values()))}):
        where = _shown(dict(zip(names, key, strict=True)))
        for kind, output in task.output_type.items():
            if kind not in sent[key]:
                if output.required:
                    why = "which hannan does not combine" if kind in ("sample", "cdf") else "which no model gives"
                    return [f"requires the output type {kind} for {where}, {why}"]
            elif lacking := [own for own in map(_level, output.output_type_id.needed) if own not in sent[key][kind]]:
                return [f"requires the {kind} {lacking[0]} for {where}, which no model gives"]
    return []


def _is_count(task: ModelTask, row: _Row, observed_whole: Any) -> bool:
    """A mean or a probability is never one. Otherwise the target's metadata says so, or else its outcomes do."""
    if row[TYPE] not in ("quantile", "median"):
        return False
    for target in task.target_metadata:
        counts = target.target_type == "discrete" or target.target_units.strip().lower() in ("count", "counts")
        if counts and all(row.get(name) == key for name, key in (target.target_keys or {}).items()):
            return True
    return bool(observed_whole)


def _all_integers(config: HubConfig) -> bool:
    """The hub's schema has one type for the column, which is a double if any output's is."""
    return {output.value.type for task in config.model_tasks for output in task.output_type.values()} == {"integer"}


def _within(value: float, limits: Range) -> float:
    value = value if limits.minimum is None else max(value, limits.minimum)
    return value if limits.maximum is None else min(value, limits.maximum)


def _level(label: str) -> str:
    return spell(round(float(label), 7)) if re.fullmatch(r"\d*\.?\d+(e-\d+)?", label) else label


def _shown(row: _Row) -> str:
    return ", ".join(f"{name} {cell!r}" for name, cell in row.items() if cell != "NA") or "every task"
