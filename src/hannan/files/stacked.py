"""Many machine-written CSV, Parquet and Arrow files as one table, with a scan for each header and not for each file."""

import csv
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from hannan.errors import InputError
from hannan.files import duck
from hannan.files.read import read_table
from hannan.tables import Column, Table, Text

_MISSING = "NA"  # as R writes it; an empty cell and a null must be the same key
_FILE = "\0file"


@dataclass(frozen=True, eq=False)
class Stacked(Table):
    """A table whose messages name the file that a row came from."""

    files: Text = field(kw_only=True)

    def where(self, row: int, column: str | None = None) -> str:
        position = self.row_number(int(row))
        code = self.files.codes[position]
        file, earlier = self.files.labels[code], np.count_nonzero(self.files.codes[:position] == code)
        return Table({}, file).where(int(earlier) + (2 if file.endswith(".csv") else 1), column)

    def with_key(self, name: str, of_files: Iterable[str | None]) -> "Stacked":
        """Add a column that has one value for each of `files.labels`."""
        return replace(self, columns=self.columns | {name: self.files.relabel(of_files)})


def read_stacked(paths: list[Path], source: str, numbers: Collection[str], needed: Collection[str] = ()) -> Stacked:
    """Columns are matched by name. All are text but the `numbers`."""
    by_header: dict[tuple[str, ...] | str, list[Path]] = defaultdict(list)
    for path in paths:
        by_header[_header(path) if path.suffix == ".csv" else path.suffix].append(path)
    parts = [_scan(group, header, numbers, needed) for header, group in by_header.items() if header != ()]
    sizes = [len(part[_FILE]) for part in parts]
    if not sum(sizes):
        raise InputError(f"{source} has no rows.")
    columns: dict[str, Column] = {}
    for name in dict.fromkeys(name for part in parts for name in part):
        pieces = [part.get(name, _missing(size, name in numbers)) for part, size in zip(parts, sizes, strict=True)]
        columns[name] = np.concatenate(pieces) if name in numbers else _joined(pieces)  # type: ignore[arg-type]
    files = columns.pop(_FILE)
    assert isinstance(files, Text)
    return Stacked(columns, source, decimal_settled=True, files=files)


def _header(path: Path) -> tuple[str, ...]:
    try:
        with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            return tuple(name.strip() for name in next(csv.reader(file), ()))
    except (OSError, csv.Error) as error:
        raise InputError(f"{path} cannot be read: {getattr(error, 'strerror', None) or error}.") from None


def _scan(
    paths: list[Path], header: tuple[str, ...] | str, numbers: Collection[str], needed: Collection[str]
) -> dict[str, Column]:
    import duckdb

    files = f"[{', '.join(map(duck.exactly, paths))}], hive_partitioning=false, filename='hannan_file'"
    try:
        with duck.connect() as connection:
            if header == ".arrow":
                connection.register(reader := "arrow_files", arrow := _read_arrow(paths))
                cells = {name: duck.identifier(name) for name in arrow.column_names if name != "hannan_file"}
            elif isinstance(header, str):
                reader = f"read_parquet({files}, union_by_name=true)"
                cells = {name: duck.identifier(name) for name in connection.sql(f"FROM {reader}").columns[:-1]}
            else:
                types = ", ".join(f"c{i}: 'VARCHAR'" for i in range(len(header)))
                dialect = "auto_detect=false, header=true, delim=',', quote='\"', escape='\"'"
                reader = f"read_csv({files}, {dialect}, columns={{{types}}})"
                cells = {name: f"c{i}" for i, name in enumerate(header)}
            if lacking := [name for name in needed if name not in cells]:
                raise InputError(f"{paths[0]} has no column {lacking[0]!r}. Mend the file, or move it away.")
            fields = [_field(cell, name in numbers) for name, cell in cells.items()] + [_field("hannan_file", False)]
            rows = sum(path.stat().st_size for path in paths) // 50
            return dict(zip([*cells, _FILE], duck.fetch(connection, reader, fields, rows), strict=True))
    except duckdb.Error as error:
        for table in map(read_table, paths):  # slowly, to name the cell at fault
            for name in table.columns.keys() & numbers:
                table.numbers(name)
        raise InputError(f"A file like {paths[0]} is not plain CSV or Parquet: {duck.reason(error)}.") from None


def _read_arrow(paths: list[Path]) -> Any:
    """All as text, since one file may hold as numbers what another spells out."""
    try:
        import pyarrow as pa
    except ImportError:
        raise InputError(f"{paths[0]} is an Arrow file. To read it, install pyarrow.") from None
    tables = []
    for path in paths:
        try:
            table = pa.ipc.open_file(pa.memory_map(str(path))).read_all()
            cells = {name: table[name].cast(pa.string()) for name in table.column_names}
        except (OSError, pa.ArrowException) as error:
            raise InputError(f"{path} cannot be read as Arrow: {duck.reason(error)}. Export it again.") from None
        tables.append(pa.table(cells | {"hannan_file": pa.repeat(str(path.absolute()), len(table))}))
    return pa.concat_tables(tables, promote_options="default")


def _field(cell: str, number: bool) -> tuple[str, duck.FieldType]:
    text = f"coalesce(nullif({cell}::VARCHAR, ''), '{_MISSING}')"
    return (f"nullif({text}, '{_MISSING}')::DOUBLE", "number") if number else (text, "text")


def _missing(rows: int, number: bool) -> Column:
    return np.full(rows, np.nan) if number else Text(np.zeros(rows, np.int32), np.array([_MISSING], object))


def _joined(pieces: list[Text]) -> Text:
    starts = np.cumsum([0, *(piece.labels.size for piece in pieces)], dtype=np.int32)
    codes = np.concatenate([piece.codes + start for piece, start in zip(pieces, starts, strict=False)])
    labels = np.concatenate([piece.labels for piece in pieces])
    return Text(codes, labels).relabel(labels)
