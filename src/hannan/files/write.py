"""Write a table in the format that the file's extension names."""

import csv
import errno
import io
import os
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hannan.errors import InputError
from hannan.files import duck
from hannan.files.formulas import escape
from hannan.files.output import check_writable, replacing
from hannan.files.parquet import PANDAS_INDEX, ZONE_KEY
from hannan.files.write_workbook import check_fits_sheet, write_workbook
from hannan.tables import Column, Stamps, Text, Zoned
from hannan.tables.columns import as_stamps


def check_table_path(path: Path) -> None:
    """Refuse a path before any work is spent on the table that would go there."""
    check_writable(path)
    if path.suffix.lower() not in _WRITERS:
        raise InputError(f"Cannot tell which format to write {path} in. End its name with {', '.join(_WRITERS)}.")


def write_table(path: Path, columns: dict[str, Column], inputs: Iterable[Path] = ()) -> None:
    """Write CSV, TSV, Parquet or xlsx, but not over any of the `inputs`."""
    import duckdb

    check_table_path(path)
    if path.suffix.lower() == ".xlsx":
        check_fits_sheet(path, columns)
    with replacing(path, inputs) as draft:
        try:
            _WRITERS[draft.suffix](draft, columns)
        except duckdb.IOException as error:
            codes = [code for code in errno.errorcode if os.strerror(code) in str(error)]
            raise (OSError(codes[0], os.strerror(codes[0])) if codes else OSError(duck.reason(error))) from None


def _write_delimited(path: Path, columns: dict[str, Column], separator: str) -> None:
    header = io.StringIO()
    csv.writer(header, delimiter=separator).writerow(map(escape, columns))
    # The header goes in as a prefix, because DuckDB would rename columns that differ only in case.
    prefix = duck.literal(header.getvalue().removesuffix("\r\n") + "\n")
    options = f"FORMAT csv, DELIMITER '{separator}', HEADER false, PREFIX {prefix}, SUFFIX '\n'"
    _copy(path, {f"c{i}": _for_text_file(column) for i, column in enumerate(columns.values())}, options)


def _for_text_file(column: Column) -> Column:
    if isinstance(column, Text):
        return column.relabel(map(escape, column.labels))
    if isinstance(column, Stamps):
        return column
    if isinstance(column, Zoned) or column.dtype.kind == "M":
        return as_stamps(column)  # type: ignore[arg-type]
    return column


def _write_parquet(path: Path, columns: dict[str, Column]) -> None:
    zone = next((str(column.zone) for column in columns.values() if isinstance(column, Zoned)), None)
    options = "FORMAT parquet" + (f", KV_METADATA {{{ZONE_KEY}: {duck.literal(zone)}}}" if zone else "")
    _copy(path, {name or PANDAS_INDEX: column for name, column in columns.items()}, options, keep_floats=True)


def _copy(path: Path, columns: dict[str, Column], options: str, keep_floats: bool = False) -> None:
    arrays: dict[str, NDArray[Any]] = {}

    def field(values: NDArray[Any]) -> str:
        name = f"a{len(arrays)}"
        arrays[name] = np.ascontiguousarray(values, "M8[us]" if values.dtype.kind == "M" else None)
        return name

    def expression(column: Column) -> str:
        if isinstance(column, Text):
            return f"{field(column.cells())}::VARCHAR"
        if isinstance(column, Zoned):
            return f"make_timestamptz(epoch_us({field(column.utc)}))"
        if isinstance(column, Stamps):
            wall = f"strftime({field(column.wall)}, {duck.time_format(column)})"
            return wall if column.offset is None else f"{wall} || {expression(column.offset)}"
        if column.dtype == "M8[D]":
            return f"{field(column)}::DATE"
        return field(column) + ("::BIGINT" if not keep_floats and _is_whole(column) else "")

    select = ", ".join(f"{expression(column)} AS {duck.identifier(name)}" for name, column in columns.items())
    with duck.connect() as connection:
        connection.register("result", arrays)
        connection.execute(f"COPY (SELECT {select} FROM result) TO {duck.literal(str(path))} ({options})")


def _is_whole(values: NDArray[Any]) -> bool:
    """Whether floats can be written as 7, which is how a key or a count was typed, rather than 7.0."""
    return values.dtype.kind == "f" and not any(
        ((np.abs(part - np.rint(part.clip(-(2**53), 2**53))) > 0).any()) for part in (values[:100], values)
    )


_WRITERS: dict[str, Callable[[Path, dict[str, Column]], None]] = {
    ".csv": partial(_write_delimited, separator=","),
    ".tsv": partial(_write_delimited, separator="\t"),
    ".parquet": _write_parquet,
    ".xlsx": write_workbook,
}
