"""The quick way through a clean delimited file: one typed, parallel DuckDB pass.

The head of the file suggests each column's type, and the pass holds every row to it.
Anything unexpected gives the file up to `read_delimited`, which can name the cause.
"""

import io
import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hannan.errors import InputError
from hannan.files import duck
from hannan.files.delimited import find_separator, split_rows, tidy, usual_decimal
from hannan.files.formulas import unescape
from hannan.files.layout import find_header, is_filled, is_note, name_columns
from hannan.files.non_data_rows import cells_of
from hannan.tables import Column, Stamps, Table, Text
from hannan.tables.columns import Unit
from hannan.tables.numbers import PLAIN, could_be_grouped, decimal_mark, is_empty, mostly_numbers
from hannan.tables.table import fold
from hannan.tables.times import mostly_dates

_HEAD_BYTES = 1 << 17
_BLOCK_BYTES = 1 << 18
_OFFSET = re.compile(r"Z|[-+][01]\d(?::?[0-5]\d)?")
_ISO = re.compile(rf"(\d{{4}}-\d\d-\d\d(?:([T ])\d\d:\d\d(?::\d\d(?:\.\d{{3}}|\.\d{{6}})?)?)?)({_OFFSET.pattern})?")
_CULPRIT = re.compile(r'converting column "c(?P<column>\d+)"(?:. Could not convert string "(?P<cell>.*)")?')
_LINE_BREAKS = re.compile(r"\n[\r\n]*")
_UNITS: dict[int, Unit] = {10: "D", 16: "m", 19: "s", 23: "ms", 26: "us"}
_NOT_A_QUANTITY = re.compile(r"0\d+|\d{16,}")  # a code, or too long for a float
_MONTH = re.compile(r"(?:0[1-9]|1[012])\.(?:19|20)\d\d")


@dataclass
class _Plan:
    """How to read a file, as its head suggests."""

    separator: str
    decimal: str | None
    preamble: list[str]  # the lines down to the header
    names: list[str]
    numbers: set[int]
    whole: set[int]  # those of them that may yet turn out to be codes
    times: dict[int, re.Match[str]]  # by position, the column's first cell
    blanks: set[str]
    rows: int  # an estimate


def read_clean(
    path: Path, source: str, text: Collection[str], labelled: bool = False, decimal: str | None = None
) -> Table | None:
    """The table, or ``None`` if the file needs a closer look.

    ``text`` holds folded names, and ``decimal`` is the mark of related files.
    """
    import duckdb

    try:
        plan = _plan(path, source, text, labelled)
    except (InputError, UnicodeError):
        return None
    if plan is None or (plan.decimal is None and decimal not in (None, usual_decimal(plan.separator))):
        return None
    for _ in range(3):  # a typo costs one more pass, with its column as text
        try:
            columns = _scan(path, plan)
        except duckdb.Error as error:
            if not (culprit := _CULPRIT.search(str(error))):
                return None
            if culprit["cell"] and is_empty(culprit["cell"]):
                plan.blanks.add(culprit["cell"])
            else:
                plan.numbers.discard(int(culprit["column"]))
                plan.times.pop(int(culprit["column"]), None)
            continue
        row_numbers = _row_numbers(path, len(plan.preamble), columns)
        if row_numbers is None or not _is_faithful(path, plan, columns) or _mark_is_in_doubt(plan, columns):
            return None
        table = Table(
            {name: tidy(c) if isinstance(c, Text) else c for name, c in zip(plan.names, columns, strict=True)},
            source,
            row_numbers.item,
            plan.decimal or usual_decimal(plan.separator),
            decimal_settled=plan.decimal is not None,
        )
        return None if _has_blank_row(table) or is_note(cells_of(table, len(table) - 1), len(columns)) else table
    return None


def _plan(path: Path, source: str, text: Collection[str], labelled: bool) -> _Plan | None:
    with path.open("rb") as file:
        data = file.read(_HEAD_BYTES) + b"".join(file.readline(1 << 20) for _ in range(3))
    head = data.decode("utf-8-sig")
    if "\0" in head:
        return None
    separator = find_separator(head)
    lines = io.StringIO(head, newline="").readlines()
    rows = list(split_rows(iter(lines), separator, source))
    start = find_header(rows[:200], source, labelled)
    header, body = rows[start], rows[start + 1 :]
    preamble = lines[: header.number]
    if not body or any(len(row.cells) != len(header.cells) for row in body):
        return None
    if '"' in "".join(preamble[:-1]) or preamble[-1].count('"') % 2:  # DuckDB might count these lines otherwise
        return None
    names = [unescape(name) for name in name_columns(header, body, source).values()]
    if len(names) != len(header.cells):
        return None
    samples = [list(dict.fromkeys(cells)) for cells in zip(*(row.cells for row in body), strict=True)]
    typed = {i: [c.strip() for c in samples[i] if not is_empty(c)] for i, n in enumerate(names) if fold(n) not in text}
    decimal = decimal_mark(cell for cells in typed.values() if mostly_numbers(cells[:20]) for cell in cells)
    plain = PLAIN[decimal or usual_decimal(separator)].fullmatch
    numbers = {i for i, c in typed.items() if all(map(plain, c)) and not any(map(_NOT_A_QUANTITY.fullmatch, c))}
    numbers -= {i for i in numbers if typed[i] and all(map(_MONTH.fullmatch, typed[i]))}
    whole = {i for i in numbers if all(map(str.isdecimal, typed[i]))}
    firsts = {i: _ISO.fullmatch(cells[0]) for i, cells in typed.items() if cells}
    times = {i: iso for i, iso in firsts.items() if iso and (iso[2] or not iso[3])}
    blanks = {""} | {cell for i in numbers for cell in set(samples[i]).difference(typed[i]) if is_empty(cell)}
    return _Plan(
        separator, decimal, preamble, names, numbers, whole, times, blanks, len(rows) * path.stat().st_size // len(data)
    )


def _scan(path: Path, plan: _Plan) -> list[Column]:
    positions = range(len(plan.names))
    fields = [field for i in positions for field in _fields(plan, i)]
    with duck.connect() as connection:
        arrays = duck.fetch(connection, _reader(path, plan), fields, plan.rows)
        # DuckDB empties "NA" in every column, but as a key it may be Namibia.
        gappy = [i for i, array in enumerate(arrays) if isinstance(array, Text) and (array.codes < 0).any()]
        if gappy and plan.blanks != {""}:
            verbatim = duck.fetch(
                connection,
                _reader(path, replace(plan, blanks={""}, numbers=set())),
                [fields[i] for i in gappy],
                plan.rows,
            )
            for i, text in zip(gappy, verbatim, strict=True):
                arrays[i] = text
    fetched = iter(arrays)
    columns: list[Column] = []
    for i in positions:
        if iso := plan.times.get(i):
            columns.append(replace(_spelling(iso), wall=next(fetched), offset=next(fetched) if iso[3] else None))
        else:
            columns.append(next(fetched))
    return columns


def _reader(path: Path, plan: _Plan) -> str:
    doubles = plan.numbers - plan.whole
    types = ", ".join(f"c{i}: '{'DOUBLE' if i in doubles else 'VARCHAR'}'" for i in range(len(plan.names)))
    return (
        f"read_csv({duck.exactly(path)}, hive_partitioning=false, compression='none', auto_detect=false, "
        f"strict_mode=true, header=false, skip={len(plan.preamble)}, columns={{{types}}}, "
        f"delim={duck.literal(plan.separator)}, quote='\"', escape='\"', "
        f"decimal_separator='{plan.decimal or usual_decimal(plan.separator)}', "
        f"nullstr=[{', '.join(map(duck.literal, plan.blanks))}])"
    )


def _fields(plan: _Plan, position: int) -> list[tuple[str, duck.FieldType]]:
    cell = f"c{position}"
    if position in plan.numbers and position in plan.whole:
        return [(_unless_code(cell, plan.decimal or usual_decimal(plan.separator)), "number")]
    if not (iso := plan.times.get(position)):
        return [(cell, "number" if position in plan.numbers else "text")]
    # A cast to TIMESTAMP would read 01/02/03 as the year 1, and drop offsets.
    clock = f"left({cell}, {len(iso[1])})" if iso[3] else cell
    parsed = f"if(strlen({cell}) = {len(iso[0])}, try_strptime({clock}, {duck.time_format(_spelling(iso))}), NULL)"
    time = f"if({cell} IS NULL, NULL, coalesce({parsed}, error('converting column \"{cell}\"')))"
    return [(time, "time"), (f"substr({cell}, {len(iso[1]) + 1})", "text")] if iso[3] else [(time, "time")]


def _unless_code(cell: str, mark: str) -> str:
    """The cell as a number, held to the same patterns as the head was. Most pass the first, quicker test."""
    plain, code = (
        f"regexp_full_match(trim({cell}), {duck.literal(p.pattern)})" for p in (PLAIN[mark], _NOT_A_QUANTITY)
    )
    return (
        f"CASE WHEN {cell} IS NULL THEN NULL WHEN try_cast({cell} AS INTEGER)::VARCHAR = {cell} THEN {cell}::DOUBLE "
        f"WHEN {plain} AND NOT {code} THEN replace({cell}, ',', '.')::DOUBLE "
        f"""ELSE error('converting column "{cell}". Could not convert string "' || {cell} || '"') END"""
    )


def _spelling(iso: re.Match[str]) -> Stamps:
    return Stamps(np.empty(0, "M8[us]"), _UNITS[len(iso[1])], iso[2] or "T")


def _is_faithful(path: Path, plan: _Plan, columns: list[Column]) -> bool:
    """Check what DuckDB lets through: any offset, 12_5 or +-1 as a number, and a row too long by an empty cell.

    All but the first show as marks in the file that the table does not account for.
    """
    offsets = (column.offset for column in columns if isinstance(column, Stamps) and column.offset is not None)
    if not all(_OFFSET.fullmatch(label) for offset in offsets for label in offset.labels):
        return False
    expected = {"_": 0, "+-": 0, plan.separator: len(columns[0]) * (len(columns) - 1)}
    for mark in expected:
        expected[mark] += "".join(plan.preamble).count(mark)
        for column in columns:
            if isinstance(column, Text) and mark in "".join(column.labels):
                expected[mark] += int(column.spread(np.array([label.count(mark) for label in column.labels]), 0).sum())
    with path.open("rb") as file:
        while block := file.read(_BLOCK_BYTES) + file.readline():
            for mark in expected:
                if mark[0].encode() in block:
                    expected[mark] -= _count(block, mark)
    return not any(expected.values())


def _count(block: bytes, mark: str) -> int:
    if len(mark) > 1:
        return block.count(mark.encode())
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord(mark)))  # quicker, where there are many


def _mark_is_in_doubt(plan: _Plan, columns: list[Column]) -> bool:
    """Whether numbers were read by the usual decimal mark, though only the whole of the text can settle it."""
    if plan.decimal or not plan.numbers:
        return False
    texts = (column for column in columns if isinstance(column, Text) and mostly_numbers(column.sample()))
    has_marks = any(re.search(r"\d[.,]\d", " ".join(text.labels)) and not mostly_dates(text.sample()) for text in texts)
    return has_marks or any(could_be_grouped(np.asarray(columns[i])) for i in plan.numbers)


def _has_blank_row(table: Table) -> bool:
    blank = np.ones(len(table), bool)
    for column in table.columns.values():
        if isinstance(column, Text):
            blank &= ~column.spread(np.array([is_filled(label) for label in column.labels], bool), False)
        else:
            blank &= np.isnan(column if isinstance(column, np.ndarray) else column.wall)
        if not blank.any():
            return False
    return True


def _row_numbers(path: Path, header: int, columns: list[Column]) -> NDArray[np.int32] | None:
    """The line that each row starts on, since DuckDB skips empty lines without a word.

    ``None`` if the rows do not account for all the other lines.
    """
    lines = np.flatnonzero(_filled_lines(path)[header:]).astype(np.int32) + (header + 1)
    spans = np.ones(len(columns[0]), np.int32)
    for column in columns:
        if isinstance(column, Text) and _LINE_BREAKS.search("".join(column.labels)):
            spans += column.spread(np.array([len(_LINE_BREAKS.findall(label)) for label in column.labels]), 0)
    if spans.sum() != lines.size:
        return None
    return lines if lines.size == spans.size else lines[spans.cumsum() - spans]


def _filled_lines(path: Path) -> NDArray[np.bool_]:
    """For each line, whether it holds anything."""
    filled = []
    with path.open("rb") as file:
        while block := file.read(_BLOCK_BYTES) + file.readline():
            codes = np.frombuffer(block, np.uint8)
            ends = np.flatnonzero(codes == ord("\n"))
            lengths = np.diff(ends, prepend=-1) - 1
            filled.append(lengths > (codes[ends - 1] == ord("\r")))
            if not block.endswith(b"\n"):
                filled.append(np.array([True]))
    return np.concatenate(filled)
