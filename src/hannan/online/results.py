"""Results as tables and as JSON."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from hannan.files import write_table
from hannan.files.output import FilePath
from hannan.tables import Column, to_frame
from hannan.tables.columns import as_text
from hannan.tables.frames import NONE_AS_GIVEN, AsGiven

if TYPE_CHECKING:
    from hannan.report.parts import Page

_NUMBERS = (
    "probability",
    "class_columns",
    "target",
    "value",
    "price",
    "sold",
    "visitors",
    "cost",
    "low",
    "high",
    "step",
)  # the roles that are not keys


@dataclass(frozen=True)
class InputSummary:
    """How a table of buyers or of probabilities was read."""

    columns: dict[str, Column]  # those that come back in the result
    roles: Mapping[str, str | list[str]]
    facts: dict[str, str]
    notes: list[str]
    changes: dict[str, int] | None  # to the state
    like: Any  # the data frame, if one was given
    files: list[Path]


class TableResult(ABC):
    """What `price` and `calibrate` return: the input's rows, with the computed columns `ours` beside them."""

    def __init__(self, input_summary: InputSummary, ours: dict[str, Any]) -> None:
        self._input_summary, self._ours = input_summary, ours

    @property
    def state(self) -> dict[str, int] | None:
        """With `state=`, how many rows and outcomes were new."""
        return self._input_summary.changes

    @property
    def table(self) -> Any:
        """The rows that `--out` writes, as the kind of table that went in."""
        summary = self._input_summary
        numbers = [summary.roles.get(role, []) for role in _NUMBERS]
        keys = summary.columns.keys() - self._ours.keys() - {*np.hstack(numbers).tolist()}
        return table_like(summary.like, self.columns(), as_given=AsGiven(keys))

    def columns(self) -> dict[str, Column]:
        return joined(self._input_summary.columns, self._ours)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        read = {"columns": self._input_summary.roles, "notes": self._input_summary.notes, "state": self.state}
        return without_nan(self._figures() | read)  # type: ignore[no-any-return]

    def write(self, out: FilePath) -> None:
        """Write `table` as .csv, .tsv, .parquet or .xlsx."""
        write_table(Path(out), self.columns(), self._input_summary.files)

    def report(self, path: FilePath, title: str | None = None) -> None:
        """Write one offline HTML page."""
        from hannan.report.page import write_page

        write_page(self._page(title), Path(path), self._input_summary.files)

    @abstractmethod
    def _figures(self) -> dict[str, Any]: ...

    @abstractmethod
    def _page(self, title: str | None) -> "Page": ...


def table_like(like: Any, columns: dict[str, Column], same_rows: bool = True, as_given: AsGiven = NONE_AS_GIVEN) -> Any:
    """A frame of the kind that went in or, if none did, a dict of arrays."""
    if like is not None:
        return to_frame(like, columns, same_rows, as_given)
    return {name: cells if isinstance(cells, np.ndarray) else as_text(cells).cells() for name, cells in columns.items()}


def joined(first: dict[str, Any], second: dict[str, Any]) -> dict[str, Column]:
    """Both sets of columns. Where a name is in both, the one from `first` gets a trailing underscore."""
    return {f"{name}_" if name in second else name: column for name, column in first.items()} | second


def without_nan(value: Any) -> Any:
    """With None for each number that JSON cannot hold."""
    if isinstance(value, dict):
        return {key: without_nan(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(without_nan, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value
