"""Delimited text as people save or type it, read cell by cell."""

import csv
import io
import logging
import re
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from hannan.errors import InputError
from hannan.files import duck, limits
from hannan.files.formulas import unescape
from hannan.files.layout import Row, find_table, is_filled
from hannan.tables import Column, Table, Text

_DECLARED = re.compile(r'"?sep=(.)"?[,;\t]*[\r\n]', re.I)

logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())  # or an empty file would print a false warning
csv.field_size_limit(max(csv.field_size_limit(), limits.FILE_BYTES))  # or a long cell would pass for an open quote


def read_delimited(path: Path, source: str, labelled: bool = False) -> Table:
    """Read every column as text, which the table parses when it is asked for."""
    text = decode(path.read_bytes(), source, "Save it as CSV UTF-8, xlsx or Parquet.")
    separator = find_separator(text[: 1 << 22])
    names, body = find_table(split_rows(io.StringIO(text, newline=""), separator, source), source, labelled)
    columns: dict[str, Column] = {
        unescape(name): tidy(Text.of(row.cells[position] for row in body)) for position, name in names.items()
    }
    return Table(columns, source, np.array([row.number for row in body]).item, usual_decimal(separator))


def usual_decimal(separator: str) -> str:
    """Spreadsheets separate with semicolons where the comma marks decimals."""
    return "," if separator == ";" else "."


def tidy(text: Text) -> Text:
    labels = text.labels.tolist()
    tidied = [unescape(label.strip()) for label in labels]
    return text if tidied == labels else text.relabel(tidied)


def find_separator(head: str) -> str:
    """Ask DuckDB's sniffer, showing it only the top left corner since it is slow on wide tables."""
    if declared := _DECLARED.match(head):
        return declared[1]
    lines = [line for line in re.split(r"[\r\n]+", re.sub(r'"[^"]*"', "x", head), maxsplit=100)[:100] if line.strip()]
    lines = [re.sub(r"\d,\d", "0", line) if re.search(r"\d[;\t]-?\d", line) else line for line in lines]  # decimals
    for mark in ";\t|,":
        lines = [mark.join(line.split(mark, 30)[:30])[:10_000] for line in lines]
    if not re.search(r"[;\t|]", "".join(lines)):  # the sniffer has no other choice, and takes 30 ms
        return ","
    with TemporaryDirectory() as folder, duck.connect() as connection:
        corner = Path(folder, "corner.csv")
        corner.write_text("\n".join(lines) + "\n", "utf-8")
        options = "all_varchar=true, null_padding=true, quote='', escape='', comment=''"
        sniffed = connection.sql(f"SELECT Delimiter FROM sniff_csv({duck.literal(str(corner))}, {options})")
        return str(sniffed.fetchall()[0][0])


def split_rows(lines: Iterator[str], separator: str, source: str) -> Iterator[Row]:
    """Split lines into cells, leaving out blank rows and a `sep=` line."""
    padding = re.compile(rf'" +(?=[{re.escape(separator)}\r\n]|$)')
    unpadded = (padding.sub('"', line) if '" ' in line else line for line in lines)
    reader = csv.reader(unpadded, delimiter=separator, skipinitialspace=True, strict=True)
    number = 1
    try:
        for cells in reader:
            if any(map(is_filled, cells)) and not (number == 1 and cells[0].lower().startswith("sep=")):
                yield Row(number, cells)
            number = reader.line_num + 1
    except csv.Error:
        raise InputError(
            f'{source}, row {number}: a quote mark (") opens a cell but does not close it. Close it, or remove it.'
        ) from None


def decode(data: bytes, source: str, mend: str) -> str:
    from bs4 import UnicodeDammit

    # Any bytes are Latin-1, so listing it keeps the library from guessing: what gets that far is refused.
    decoded = UnicodeDammit(data, user_encodings=["utf-8", "cp1252", "latin-1"])
    text = decoded.unicode_markup or ""
    if decoded.original_encoding == "latin-1" or "\0" in text:
        raise InputError(f"{source} is not text in UTF-8, UTF-16 or Windows-1252. {mend}")
    return text
