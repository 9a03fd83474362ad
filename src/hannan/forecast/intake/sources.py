"""Whatever `combine` is given, as tables."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from hannan.errors import InputError
from hannan.files.read import is_path, is_table, read_table
from hannan.forecast.intake import Options
from hannan.forecast.intake.hub_folder import read_forecasts, read_target_data
from hannan.tables import Table, from_frame
from hannan.tables.columns import from_cells


def as_tables(forecasts: Any, outcomes: Any, options: Options) -> tuple[Table, Table | None]:
    folder = Path(forecasts) if is_path(forecasts) and Path(forecasts).is_dir() else None
    table = read_forecasts(folder) if folder else _as_table(forecasts, options, "the table")
    if outcomes is None:
        return table, read_target_data(folder, table) if folder else None
    if is_table(outcomes):
        return table, _as_table(outcomes, options, "the outcomes")
    return table, _as_column(outcomes, forecasts)


def _as_table(source: Any, options: Options, name: str) -> Table:
    if is_path(source):
        return read_table(os.fspath(source), text=options.key_columns)
    return replace(from_frame(source), source=name)


def _as_column(outcomes: Any, forecasts: Any) -> Table:
    """An array or a Series, with an outcome for each row."""
    own, theirs = (getattr(source, "index", None) for source in (outcomes, forecasts))
    if hasattr(own, "isin") and hasattr(theirs, "isin") and not own.equals(theirs) and own.isin(theirs).all():  # type: ignore[union-attr]
        raise InputError(
            "The outcomes are matched by position, but their index differs from the table's. Reindex them."
        )
    name = getattr(outcomes, "name", None)
    name = name if name and isinstance(name, str) else "y"
    if hasattr(outcomes, "to_frame"):
        *_, column = from_frame(outcomes.to_frame(name)).columns.values()
        return Table({name: column}, "the outcomes")
    cells = np.ma.filled(outcomes.astype(float), np.nan) if np.ma.isMaskedArray(outcomes) else np.asarray(outcomes)
    if cells.shape[1:] not in ((), (1,)) or not cells.ndim:
        raise InputError(f"The outcomes must be a table, or one value for each row, but they have shape {cells.shape}.")
    cells = cells.ravel()
    return Table(
        {name: cells.astype(float) if cells.dtype.kind in "fiub" else from_cells(cells.tolist())}, "the outcomes"
    )
