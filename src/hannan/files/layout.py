"""Find the table among a file's rows: below any titles, above any footnotes."""

import math
import re
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import islice, pairwise, zip_longest
from typing import NamedTuple

from hannan.errors import InputError
from hannan.files import limits
from hannan.tables.dates import read_date
from hannan.tables.numbers import is_empty, is_number, read_number
from hannan.tables.table import check_distinct

_HEAD_ROWS = 200
_PROSE = re.compile(r"[^\W\d]{3}|^```|^[-=_*]{3}")
_NOTE_OPENING = re.compile(r"[*†©]|# |[^\W\d][\w ]*:( |$)")
_YEAR = re.compile(r"(19|20)\d\d")
_AXIS = re.compile(  # what heads a column of labels, and is not itself one
    r"(action|agent|alternative|bid|choice|decision|deck|index|label|model|move|name|option|payoff|player|price|row|team)s?"
    r"|strateg(y|ies)|vs\.?|.*\\.*",
    re.I,
)


class Row(NamedTuple):
    """A row that is not blank."""

    number: int  # as an editor or a spreadsheet shows it
    cells: list[str]


def is_filled(cell: str) -> bool:
    """Whether a cell keeps its row from being blank. A row of dashes counts as blank."""
    return bool(cell.strip().strip("-–—"))


def is_value(cell: str) -> bool:
    return is_number(cell) or read_date(cell) is not None


def find_table(rows: Iterable[Row], source: str, labelled: bool = False) -> tuple[dict[int, str], list[Row]]:
    """The name of each column by its position, and the rows of data."""
    rows = iter(rows)
    head = list(islice(rows, _HEAD_ROWS))
    start = find_header(head, source, labelled)
    header, body = head[start], [*head[start + 1 :], *rows]
    while body and is_note(body[-1].cells, len(header.cells)) and not _continues(body):
        body.pop()
    if not body:
        raise InputError(f"{source} has column names in row {header.number}, but no rows of data below them.")
    _check_lengths(header, body, source)
    return name_columns(header, body, source), body


def find_header(head: list[Row], source: str, labelled: bool = False) -> int:
    """Which row is the header: the one with the most words over columns of numbers or dates.

    Only a table known to be ``labelled`` down its first column can have a header such as "Bid,10,20,30".
    """
    if not head:
        raise InputError(f"{source} is empty. It needs a row of column names, then rows of data.")
    limits.check_limit(source, max(len(row.cells) for row in head), limits.COLUMNS, "columns")
    holds_value = cache(is_value)
    late = zip_longest(*(row.cells for row in head[-12:]), fillvalue="")
    filled = ([cell for cell in cells if not is_empty(cell)] for cells in late)
    valued = {i for i, cells in enumerate(filled) if 4 * sum(map(holds_value, cells)) >= len(cells)}
    scores: list[tuple[int, int, int, int]] = []
    block = 0
    for position, row in enumerate(head):
        cells = [cell for i, cell in enumerate(row.cells) if i in valued and not is_empty(cell)]
        words = {cell for cell in cells if not holds_value(cell)}
        if not words and 2 * len(cells) > len(valued):
            if not any(score[0] for score in scores) and _names_by_values(head[position:], labelled):
                return position
            break  # the data has begun
        # This grows after each blank row, which often ends a title. In a table of text alone, it may come anywhere.
        block = row.number - position if words else 0
        scores.append((len(words), sum(bool(cell.strip()) for cell in row.cells), block, -position))
    words_found, *_, position = max(scores, default=(0, 0, 0, 0))
    start = -position
    if not words_found and valued and any(map(holds_value, head[start].cells)):
        corner = head[start].cells[0]
        remedy = ""
        if labelled and is_filled(corner):
            remedy = f" If these are the names, empty the cell {corner.strip()!r}."
        raise InputError(
            f"{source}, row {head[start].number} holds data ({_excerpt(head[start])}) where the column names "
            f"should be. Add a row of names above it.{remedy}"
        )
    return start


def _names_by_values(rows: list[Row], labelled: bool) -> bool:
    """Whether the first row names columns by numbers or dates, beside the cell above the rows' labels: ",0,1,2"."""
    corner, *names = map(str.strip, rows[0].cells)
    while names and not names[-1]:  # trailing separators
        names.pop()
    has_labels = len(rows) > 1 and all(row.cells[0].strip() for row in rows[1:])
    if not (has_labels and all(names) and len(set(names)) == len(names)):
        return False
    return not corner or (labelled and not is_value(corner) and _stand_apart(corner, names, rows[1:]))


def _stand_apart(corner: str, names: list[str], body: list[Row]) -> bool:
    """Whether values are names, and not the first row of a table that lacks a header. Any numbers could be either."""
    own, below = _numbers(names), _numbers(cell for row in body for cell in row.cells[1:])
    if len(own) < len(names) or not below:
        return bool(below)  # dates above numbers
    are_years = all(map(_YEAR.fullmatch, names)) and not any(1900 <= number < 2100 for number in below)
    return are_years or bool(_AXIS.fullmatch(corner)) or all(is_value(row.cells[0]) for row in body)


def _numbers(cells: Iterable[str]) -> list[float]:
    read = (read_number(cell, ".") or read_number(cell, ",") for cell in cells if not is_empty(cell))
    return [number[0] for number in read if number]


def is_evenly_spaced(numbers: Sequence[float]) -> bool:
    """Whether three or more numbers go by equal steps, as labels often do and data seldom."""
    steps = [after - before for before, after in pairwise(numbers)]
    return len(steps) > 1 and all(step and math.isclose(step, steps[0]) for step in steps)


def name_columns(header: Row, body: list[Row], source: str) -> dict[int, str]:
    """Name the columns. Without a name, the first is an index called "", and remarks in the margin are dropped."""
    names: dict[int, str] = {}
    for position, name in enumerate(map(str.strip, header.cells)):
        if name:
            names[position] = name
            continue
        filled = [row for row in body if position < len(row.cells) and not is_empty(row.cells[position])]
        if filled and not names:
            names[position] = ""
        elif row := next((row for row in filled if is_value(row.cells[position])), None):
            raise InputError(
                f"{source}, row {row.number}: {row.cells[position].strip()!r} stands in column {position + 1}, "
                f"which has no name in row {header.number}. Name the column, or empty it."
            )
    check_distinct(names.values(), f"{source}, row {header.number}")
    return names


def is_note(cells: list[str], width: int) -> bool:
    """Whether a row at the foot is a remark, such as "Source: RTE", and not data."""
    filled = [cell.strip() for cell in cells if cell.strip()]
    if not filled or (len(cells) >= width and 2 * len(filled) > width) or not _PROSE.search(filled[0]):
        return False
    return bool(_NOTE_OPENING.match(filled[0])) or not any(map(is_value, filled))


def _continues(body: list[Row]) -> bool:
    """Whether the last row starts with the previous row's key, and so is truncated data and not a footnote."""
    return len(body) > 1 and body[-1].cells[0] == body[-2].cells[0] != "" and any(map(is_value, body[-2].cells))


def _check_lengths(header: Row, body: list[Row], source: str) -> None:
    """Refuse ragged rows, whose cells may have slid into other columns. Trailing separators are fine."""
    named = max(i for i, name in enumerate(header.cells, 1) if name.strip())
    lengths = {named, len(header.cells), max(named, len(body[0].cells))}
    for row in body:
        if len(row.cells) not in lengths or "".join(row.cells[len(header.cells) :]).strip():
            remedy = (
                "Add the missing cells, even if they are empty, or remove the row."
                if len(row.cells) < named
                else "Remove the extra separator, or put quotes around the cell that holds it."
            )
            count = "1 cell" if len(row.cells) == 1 else f"{len(row.cells)} cells"
            raise InputError(
                f"{source}, row {row.number} ({_excerpt(row)}) has {count}, "
                f"but the header in row {header.number} has {named}. {remedy}"
            )


def _excerpt(row: Row) -> str:
    return ", ".join(repr(cell.strip()[:40]) for cell in row.cells[:3]) + (", …" if len(row.cells) > 3 else "")
