"""Spreadsheet workbooks, through calamine."""

import re
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from hannan.errors import InputError
from hannan.files import limits
from hannan.files.layout import Row, find_table, is_filled, is_value
from hannan.tables import Column, Table
from hannan.tables.columns import from_cells, spell

_UNCALCULATED = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>")
# A FORMULA record of an .xls file whose result is empty text; then the size of its tokens.
_EMPTY_RESULT = re.compile(rb"\x06\0.{8}\x03\0{5}\xff\xff.{6}(..)", re.S)
_NEVER_CALCULATED = "was never calculated. Open the file in a spreadsheet program and save it."


def read_workbook(path: Path, source: str, labelled: bool = False) -> Table:
    """Read the one visible sheet that holds a table of numbers."""
    sheets = _read_sheets(path, source)
    tables = [name for name, grid in sheets.items() if _holds_table(grid)] or list(sheets)[:1]
    if len(tables) > 1:
        raise InputError(
            f"{source} has tables on several sheets: {', '.join(map(repr, tables))}. "
            "Hide the others, or save the one you mean as a file of its own."
        )
    grid = sheets[tables[0]] if tables else []
    if len(sheets) > 1:
        source = f"{source}, sheet {tables[0]!r}"
    spelled = (Row(number, list(map(spell, cells))) for number, cells in enumerate(grid, 1))
    names, body = find_table((row for row in spelled if any(map(is_filled, row.cells))), source, labelled)
    columns: dict[str, Column] = {
        name: from_cells([grid[row.number - 1][position] for row in body]) for position, name in names.items()
    }
    return Table(columns, source, np.array([row.number for row in body]).item)


def _read_sheets(path: Path, source: str) -> dict[str, list[list[Any]]]:
    import python_calamine as calamine

    has_merges = path.suffix.lower() != ".ods"  # calamine cannot list them there

    def value_of(cell: Any) -> Any:
        if isinstance(cell, calamine.CellError):
            return cell.value
        return None if cell == "" else cell

    def cells(sheet: calamine.CalamineSheet) -> list[list[Any]]:
        rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
        grid = [list(map(value_of, row)) for row in rows]
        for (top, left), (bottom, _) in sheet.merged_cell_ranges if has_merges else ():
            for row in grid[top + 1 : bottom + 1]:  # a key merged down its rows, as pandas writes one
                row[left : left + 1] = grid[top][left : left + 1]
        return grid

    try:
        if zipfile.is_zipfile(path):
            _check_archive(path, source)
        else:
            _check_xls(path.read_bytes(), source)
        with path.open("rb") as file, calamine.CalamineWorkbook.from_filelike(file) as book:
            sheets = {
                sheet.name: cells(book.get_sheet_by_name(sheet.name, load_merged_cells=has_merges))
                for sheet in book.sheets_metadata
                if sheet.visible == calamine.SheetVisibleEnum.Visible and sheet.typ == calamine.SheetTypeEnum.WorkSheet
            }
    except (calamine.CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise InputError(
            f"{source} cannot be read as a workbook ({error}). Save it again as xlsx or CSV, without a password."
        ) from None
    return {name: grid for name, grid in sheets.items() if grid}


def _holds_table(grid: list[list[Any]]) -> bool:
    """Whether a sheet has more than the odd number or date that a page of notes has."""
    return sum(sum(is_value(spell(cell)) for cell in cells[:100]) > 1 for cells in grid[:200]) > 1


def _check_archive(path: Path, source: str) -> None:
    """Refuse what calamine would take too much memory for, or would hand over as empty cells."""
    with zipfile.ZipFile(path) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        limits.check_limit(source, unpacked, limits.WORKBOOK_BYTES, "bytes unpacked", "Save it as CSV or Parquet.")
        for member in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, archive.namelist()):
            xml = archive.read(member)
            letters = max(set(re.findall(rb'<c r="([A-Z]+)\d+"[^>/]*>', xml)), key=lambda c: (len(c), c), default=b"")
            width = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
            height = max(map(int, re.findall(rb'<row r="(\d+)"[^>]*>(?:<c [^>]*/>)*<c [^>/]*>', xml)), default=0)
            remedy = "Delete stray cells far from the table, or save it as CSV."
            limits.check_limit(source, width * height, limits.SHEET_CELLS, "cells on a sheet", remedy)
            for formula in _UNCALCULATED.finditer(xml):
                cell = xml[xml.rfind(b"<c ", 0, formula.start()) : formula.start()]
                if b't="str"' not in cell and (place := re.search(rb'r="(\w+)"', cell)):  # "str" is a result of ""
                    raise InputError(f"{source}, cell {place[1].decode()}: the formula {_NEVER_CALCULATED}")


def _check_xls(data: bytes, source: str) -> None:
    """Programs give the formulas of an .xls an empty result. It is real only if one of them holds "", or is shared."""
    found = list(_EMPTY_RESULT.finditer(data))
    tokens = (data[record.end() : record.end() + int.from_bytes(record[1], "little")] for record in found)
    if found and not any(b"\x17\0" in formula or formula.startswith(b"\x01") for formula in tokens):
        row = int.from_bytes(found[0][0][4:6], "little") + 1
        raise InputError(f"{source}, row {row}: a formula {_NEVER_CALCULATED}")
