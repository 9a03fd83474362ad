"""Parquet files, through DuckDB."""

from __future__ import annotations

import base64
import re
from functools import partial
from operator import add
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from hannan.errors import InputError
from hannan.files import duck, limits
from hannan.tables import Column, Table, Zoned
from hannan.tables.dates import read_offset

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

PANDAS_INDEX = "__index_level_0__"
ZONE_KEY = "time_zone"

_ZONED = "TIMESTAMPTZ"
_READ_AS: list[tuple[str, str, duck.FieldType]] = [
    (r"DOUBLE|FLOAT|BOOLEAN|DECIMAL\(.*\)|\"?NULL\"?", "DOUBLE", "number"),
    (r"U?(TINYINT|SMALLINT|INTEGER)|BIGINT", "BIGINT", "integer"),
    (r"DATE|TIMESTAMP(_\w+)?", "TIMESTAMP", "time"),
    (r".*", "VARCHAR", "text"),
]


def read_parquet(path: Path, source: str) -> Table:
    import duckdb

    try:
        with duck.connect() as connection:
            columns = _read_columns(connection, path, source)
    except duckdb.Error as error:
        raise InputError(f"{source} cannot be read as Parquet: {duck.reason(error)}. Export it again.") from None
    if PANDAS_INDEX in columns:
        columns = {"": columns.pop(PANDAS_INDEX), **columns}
    return Table(columns, source, partial(add, 1))


def _read_columns(connection: DuckDBPyConnection, path: Path, source: str) -> dict[str, Column]:
    reader = f"read_parquet({duck.exactly(path)}, hive_partitioning=false)"
    everything = connection.sql(f"FROM {reader}")
    spelled = (re.sub(r"^TIMESTAMP(TZ\w*| WITH TIME ZONE)$", _ZONED, str(stored)) for stored in everything.types)
    types = dict(zip(everything.columns, spelled, strict=True))
    [(rows,)] = everything.count("*").fetchall()
    limits.check_limit(source, len(types), limits.COLUMNS, "columns")
    limits.check_limit(source, rows * len(types), limits.CELLS, "cells")
    if not rows:
        raise InputError(f"{source} has columns, but no rows of data.")
    zone = _find_zone(connection, path, set(types)) if _ZONED in types.values() else "UTC"
    fields = [field for name, stored in types.items() for field in _fields(duck.identifier(name), stored, zone)]
    fetched = iter(duck.fetch(connection, reader, fields, rows))
    columns: dict[str, Column] = {}
    for name, stored in types.items():
        column = next(fetched)
        if stored == _ZONED:
            column = Zoned(column, next(fetched), zone)
        elif hasattr(column, "mask"):  # integers with gaps
            column = column.astype(np.float64).filled(np.nan)
        columns[name] = column
    return columns


def _fields(column: str, stored: str, zone: str) -> list[tuple[str, duck.FieldType]]:
    if stored != _ZONED:
        return [next((f"{column}::{cast}", kind) for types, cast, kind in _READ_AS if re.fullmatch(types, stored))]
    column += "::TIMESTAMPTZ"
    if zone == "UTC" or zone[0] in "+-":
        return [(column, "time"), (f"make_timestamp(epoch_us({column}) + {int(read_offset(zone))})", "time")]
    return [(column, "time"), (f"timezone({duck.literal(zone)}, {column})", "time")]


def _find_zone(connection: DuckDBPyConnection, path: Path, names: set[str]) -> str:
    """Parquet stores UTC. The local zone, which cuts the days, is a string within the Arrow schema beside it."""
    metadata = dict(connection.sql(f"SELECT key, value FROM parquet_kv_metadata({duck.exactly(path)})").fetchall())
    schema = base64.b64decode(metadata.get(b"ARROW:schema", b""))
    strings = [*re.findall(rb"\0\0\0([\w/+:-]+)(?=\0)", schema), metadata.get(ZONE_KEY.encode(), b"")]
    known = {name for (name,) in connection.sql("SELECT name FROM pg_timezone_names()").fetchall()}
    candidates = {string.decode(errors="replace") for string in strings} - names - {"UTC"}
    zones = [zone for zone in candidates if zone in known or re.fullmatch(r"[-+]\d\d:\d\d", zone)]
    return zones[0] if len(zones) == 1 else "UTC"
