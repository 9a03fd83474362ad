"""DuckDB, kept offline, with results going straight into NumPy.

Queries hold literals, and never fetch an ENUM: parameters and ENUMs make DuckDB import pandas.
"""

from __future__ import annotations

import glob
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from hannan.tables import Stamps, Text

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

FieldType = Literal["number", "integer", "time", "text"]

_FEW_ROWS = 100_000  # up to here, a string for each row costs less than a dictionary built in DuckDB
_CELLS_PER_FETCH = 4_000_000  # DuckDB holds a second copy of what it is handing over
_FILLED = {
    "number": "coalesce({}, 'nan'::DOUBLE)",
    "integer": "{}",
    "time": f"coalesce(epoch_us({{}}), {np.iinfo(np.int64).min})",  # NumPy's NaT
    "text": "coalesce({}, '')",
}
_CLOCKS = {"D": "", "m": "%H:%M", "s": "%H:%M:%S", "ms": "%H:%M:%S.%g", "us": "%H:%M:%S.%f"}


def connect() -> DuckDBPyConnection:
    import duckdb

    offline = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    connection = duckdb.connect(config={**offline, "python_enable_replacements": False, "temp_directory": ""})
    return connection.execute("SET enable_progress_bar = false")


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def exactly(path: Path) -> str:
    """A pattern that matches this file alone, whatever characters its path holds."""
    return literal(glob.escape(str(path.absolute())))


def time_format(stamps: Stamps) -> str:
    clock = _CLOCKS[stamps.unit]
    return literal(f"%Y-%m-%d{stamps.separator}{clock}" if clock else "%Y-%m-%d")


def reason(error: Exception) -> str:
    return str(error).partition("\n")[0].rstrip(".")


def fetch(connection: DuckDBPyConnection, source: str, fields: list[tuple[str, FieldType]], rows: int) -> list[Any]:
    """Evaluate expressions over about this many rows in one pass. Text comes back as `Text`, the rest as arrays."""
    select = ", ".join(f"{_FILLED[field_type].format(sql)} AS f{i}" for i, (sql, field_type) in enumerate(fields))
    query = f"SELECT {select} FROM {source}"
    field_types = [field_type for _, field_type in fields]
    if rows <= _FEW_ROWS:
        arrays = _arrays(connection, query)
        columns = [
            Text.of(a.tolist()) if field_type == "text" else a
            for a, field_type in zip(arrays, field_types, strict=True)
        ]
    else:
        connection.execute(f"CREATE OR REPLACE TEMP TABLE staged AS {query}")
        plain = (f"f{i}" for i, field_type in enumerate(field_types) if field_type != "text")
        arrays = []
        while batch := ", ".join(islice(plain, _CELLS_PER_FETCH // rows + 1)):
            arrays += _arrays(connection, f"SELECT {batch} FROM staged")
        columns = [
            _encode(connection, f"f{i}") if field_type == "text" else arrays.pop(0)
            for i, field_type in enumerate(field_types)
        ]
    return [c.view("M8[us]") if field_type == "time" else c for c, field_type in zip(columns, field_types, strict=True)]  # type: ignore[union-attr]


def _encode(connection: DuckDBPyConnection, field: str) -> Text:
    enum = f"{field}_labels"
    connection.execute(f"CREATE OR REPLACE TYPE {enum} AS ENUM (SELECT '' UNION SELECT {field} FROM staged ORDER BY 1)")
    [labels] = _arrays(connection, f"SELECT unnest(enum_range(NULL::{enum}))::VARCHAR")
    [codes] = _arrays(connection, f"SELECT enum_code({field}::{enum})::INTEGER - 1 FROM staged")
    return Text(codes, labels[1:])  # the empty label sorts first


def _arrays(connection: DuckDBPyConnection, query: str) -> list[NDArray[Any]]:
    return list(connection.sql(query).fetchnumpy().values())
