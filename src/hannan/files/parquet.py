"""Parquet files, through DuckDB."""

from __future__ import annotations

import re
from functools import partial
from operator import add
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from hannan.errors import InputError
from hannan.files import duck, limits
from hannan.files.arrow_schema import Meaning, read_meanings
from hannan.tables import Column, Table, Text, Zoned
from hannan.tables.columns import spell
from hannan.tables.dates import read_offset
from hannan.tables.names import unnamed_key
from hannan.tables.periods import period_starts
from hannan.tables.table import check_distinct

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
    except InputError:
        raise
    except (duckdb.Error, ValueError) as error:
        raise InputError(f"{source} cannot be read as Parquet: {duck.reason(error)}. Export it again.") from None
    return Table(_with_index_first(columns), source, partial(add, 1))


def _with_index_first(columns: dict[str, Column]) -> dict[str, Column]:
    """Of the nameless levels of a pandas index, the one of times, or else the last, is called "". Others are keys."""
    levels = {name: columns.pop(name) for name in list(columns) if re.fullmatch(r"__index_level_\d+__", name)}
    main = next(filter(Table(levels).looks_dated, levels), max(levels, default=None))
    index: dict[str, Column] = {}
    for position, (name, level) in enumerate(levels.items()):
        index["" if name == main else unnamed_key(position, index.keys() | columns.keys())] = level
    return index | columns


def _read_columns(connection: DuckDBPyConnection, path: Path, source: str) -> dict[str, Column]:
    reader = f"read_parquet({duck.exactly(path)}, hive_partitioning=false)"
    everything, names = connection.sql(f"FROM {reader}"), _stored_names(connection, path)
    check_distinct(names, source)
    types = [re.sub(r"^TIMESTAMP(TZ\w*| WITH TIME ZONE)$", _ZONED, str(stored)) for stored in everything.types]
    [(rows,)] = everything.count("*").fetchall()
    limits.check_limit(source, len(types), limits.COLUMNS, "columns")
    limits.check_limit(source, rows * len(types), limits.CELLS, "cells")
    if not rows:
        raise InputError(f"{source} has columns, but no rows of data.")
    meanings = _meanings(connection, path, names)
    fields = [
        field
        for name, stored, meaning in zip(everything.columns, types, meanings, strict=True)
        for field in _fields(duck.identifier(name), stored, meaning.zone or "UTC")
    ]
    fetched = iter(duck.fetch(connection, reader, fields, rows))
    columns: dict[str, Column] = {}
    for name, stored, meaning in zip(names, types, meanings, strict=True):
        column = next(fetched)
        if stored == _ZONED:
            column = Zoned(column, next(fetched), meaning.zone or "UTC")
        elif stored == "BIGINT" and (meaning.period or meaning.duration):
            column = _from_counts(np.ma.filled(column, np.iinfo(np.int64).min), meaning)
        elif hasattr(column, "mask"):  # integers with gaps
            column = column.astype(np.float64).filled(np.nan)
        columns[name] = column
    return columns


def _stored_names(connection: DuckDBPyConnection, path: Path) -> list[str]:
    """DuckDB renames columns that differ only in case."""
    _, *nodes = connection.sql(f"SELECT name, num_children FROM parquet_schema({duck.exactly(path)})").fetchall()
    names, nested = [], 0
    for name, children in nodes:
        if not nested:
            names.append(name)
        nested += (children or 0) - bool(nested)
    return names


def _meanings(connection: DuckDBPyConnection, path: Path, names: list[str]) -> list[Meaning]:
    metadata = dict(connection.sql(f"SELECT key, value FROM parquet_kv_metadata({duck.exactly(path)})").fetchall())
    found = read_meanings(metadata[b"ARROW:schema"]) if b"ARROW:schema" in metadata else {}
    ours = Meaning(zone=metadata.get(ZONE_KEY.encode(), b"").decode(errors="replace"))
    meanings = [found.get(name, ours) for name in names]
    if all(meaning.zone in ("", "UTC") for meaning in meanings):
        return meanings
    known = {name for (name,) in connection.sql("SELECT name FROM pg_timezone_names()").fetchall()}
    return [m if m.zone in known or re.fullmatch(r"[-+]\d\d:\d\d", m.zone) else m._replace(zone="") for m in meanings]


def _from_counts(counts: Any, meaning: Meaning) -> Column:
    """As from a data frame, periods are their first moments, and durations are text."""
    if meaning.period:
        return period_starts(counts, meaning.period)
    distinct, codes = np.unique(counts, return_inverse=True)
    return Text.of(map(spell, distinct.view(f"m8[{meaning.duration}]").astype("m8[us]").tolist()))[codes]


def _fields(column: str, stored: str, zone: str) -> list[tuple[str, duck.FieldType]]:
    if stored != _ZONED:
        return [next((f"{column}::{cast}", kind) for types, cast, kind in _READ_AS if re.fullmatch(types, stored))]
    column += "::TIMESTAMPTZ"
    if zone == "UTC" or zone[0] in "+-":
        return [(column, "time"), (f"make_timestamp(epoch_us({column}) + {int(read_offset(zone))})", "time")]
    return [(column, "time"), (f"timezone({duck.literal(zone)}, {column})", "time")]
