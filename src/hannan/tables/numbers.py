"""Numbers as people type them."""

import re
from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import NDArray

from hannan.tables.columns import BadCell, Text

EMPTY = frozenset(
    {"", "na", "n/a", "n.a.", "<na>", "nan", "-nan", "nat", "null", "none", "\\n", "-", "--", "–", "—", "."}
)
INFINITE = "is infinite. Put a finite number there, or empty the cell."
CODE = re.compile(r"0\d+")  # the leading zero matters: a postcode, a FIPS code

_TRUTH = {"true": "1", "false": "0"}
_SPREADSHEET_ERROR = re.compile(r"#[A-ZÀ-Ü][\w/À-Ü¡¿ ]*[!?]?|#+|Err:\d+")
_SIGNS = str.maketrans("−–‐‑’\xa0\u202f\u2009", "----'   ")
_CURRENCY = r"(?:[A-Z]{0,2}\$|[€£¥₹₩₽₺¢]|EUR|USD|GBP|CHF|kr\.?|zł)"
_FORMATTED = re.compile(
    rf"(?P<sign>[-+]?) ?(?P<before>{_CURRENCY})? *(?P<open>\()?(?P<inner>{_CURRENCY})?(?P<late>[-+]?)"
    rf"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?\.?)(?P<power>[eE][-+]?\d+)?"
    rf" ?(?P<after>%|{_CURRENCY})?(?(open)\)|(?P<last>-?))",
    re.ASCII,
)
_DIGITS = {
    mark: re.compile(
        rf"(?:\d*|[1-9]\d{{0,2}}(?P<group>[{group}' ])(?:\d{{3}}(?P=group))*\d{{3}}{lakhs})"
        rf"(?:[{mark}]\d*)?"
    )
    for mark, group, lakhs in ((".", ",", r"|[1-9]\d?(?:,\d\d)+,\d{3}"), (",", ".", ""))
}
PLAIN = {mark: re.compile(rf"[-+]?(?:\d+[{mark}]?\d*|[{mark}]\d+)(?:[eE][-+]?\d+)?", re.ASCII) for mark in ".,"}
_OTHER = {".": ",", ",": "."}


def is_empty(cell: str) -> bool:
    return cell.strip().lower() in EMPTY


def read_number(cell: str, mark: str) -> tuple[float, str] | None:
    """The value and its unit ("%", "€" or ""), given the decimal mark. ``None`` if it is no number."""
    if PLAIN[mark].fullmatch(cell):
        return float(cell.replace(",", ".")), ""
    cell = cell.translate(_SIGNS).strip()
    if cell.lower() in EMPTY:
        return np.nan, ""
    parts = _FORMATTED.fullmatch(_TRUTH.get(cell.lower(), cell))
    if not parts or not _DIGITS[mark].fullmatch(parts["digits"]):
        return None
    signs = "".join(parts[name] or "" for name in ("sign", "open", "late", "last"))
    if len(signs) > 1:
        return None
    digits = re.sub(rf"[^\d{mark}]", "", parts["digits"]).replace(",", ".")
    unit = parts["after"] or parts["before"] or parts["inner"] or ""
    value = float(digits + (parts["power"] or ("e-2" if unit == "%" else "")))
    if parts["power"] and unit == "%":
        value /= 100
    return -value if signs in ("-", "(") else value, unit


def is_number(cell: str) -> bool:
    return not is_empty(cell) and any(read_number(cell, mark) for mark in ".,")


def mostly_numbers(cells: list[str]) -> bool:
    """Whether the cells were meant as numbers, typos and spreadsheet errors apart."""
    filled = [cell for cell in cells if not is_empty(cell) and not _SPREADSHEET_ERROR.fullmatch(cell)]
    if any(CODE.fullmatch(cell) for cell in filled) and all(cell.isalnum() for cell in filled):
        return False
    return 2 * sum(is_number(cell) or _is_infinite(cell) for cell in filled) >= len(filled)


def decimal_mark(cells: Iterable[str], enough: int = 25) -> str | None:
    """The mark under which more of the cells are numbers: "1,5" shows it and "1,234" does not."""
    lead = 0
    for cell in cells:
        if "." in cell or "," in cell:
            lead += bool(read_number(cell, ".")) - bool(read_number(cell, ","))
            if abs(lead) >= enough:
                break
    if lead == 0:
        return None
    return "." if lead > 0 else ","


def parse_numbers(text: Text, usual: str, elsewhere: Callable[[], str | None]) -> NDArray[np.float64]:
    """Read a text column.

    Its decimal mark is the one that it shows, else the one that the table shows ``elsewhere``.
    Failing both, "1.234" or "1,234" is a decimal if its mark is the ``usual`` one and it does not stand beside
    numbers such as 991. Otherwise it is refused.
    """
    labels = text.labels.tolist()
    mark = decimal_mark(labels) or elsewhere()
    read = [read_number(label, mark or usual) for label in labels]
    if None in read:
        row, cell = text.first([number is None for number in read])
        raise BadCell(row, f"{cell!r} {_diagnose(cell)}")
    if mark is None and any(doubtful := [_OTHER[usual] in label and not is_empty(label) for label in labels]):
        row, cell = text.first(doubtful)
        raise BadCell(
            row,
            f"{cell!r} is ambiguous: {_OTHER[usual]!r} could mark decimals or thousands. "
            f"Save the numbers without thousands separators, and with {usual!r} for decimals.",
        )
    numbers = [number for number in read if number]
    values = np.array([value for value, _ in numbers], np.float64)
    if np.isinf(values).any():
        row, cell = text.first(np.isinf(values))
        raise BadCell(row, f"{cell!r} {INFINITE}")
    if mark is None and could_be_grouped(values):
        (row, cell), (_, whole) = (
            text.first(np.abs(values) % 1 > 0),
            text.first(np.abs(values) == _largest_whole(values)),
        )
        raise BadCell(
            row,
            f"{cell!r} is ambiguous beside {whole!r}: {usual!r} could mark decimals or thousands. Save the numbers "
            "without thousands separators or, if these are decimals, give one of them a fourth place.",
        )
    _check_units(text, [unit for _, unit in numbers], values)
    return text.spread(values, np.nan)


def could_be_grouped(values: NDArray[np.float64]) -> bool:
    """Whether the fractions would lie nearer to the whole numbers if they were thousands: 1.034 beside 991."""
    sizes = np.abs(values)
    if np.fmax.reduce(sizes, initial=0) >= 1000 or (largest := _largest_whole(values)) < 100:
        return False
    sizes = np.unique(sizes[sizes > 0])
    fractions = sizes[sizes % 1 > 0]
    if not fractions.size or fractions[0] < 1 or (np.abs(fractions - fractions.round(3)) > 1e-9).any():
        return False
    return bool(largest > 1000**0.5 * fractions[0] and (sizes % 1 == 0)[sizes > largest / 4].mean() > 0.5)


def _largest_whole(values: NDArray[np.float64]) -> float:
    return float(np.abs(values[values == np.rint(values)]).max(initial=0))


def _check_units(text: Text, units: list[str], values: NDArray[np.float64]) -> None:
    """A forgotten currency sign is harmless. A forgotten % sign, or a second currency, is not."""
    if not any(units):
        return
    _, example = text.first([bool(unit) for unit in units])
    unit = units[[label.strip() for label in text.labels].index(example)]
    odd = [
        other != unit and (bool(other) or (unit == "%" and abs(value) > 0))
        for other, value in zip(units, values, strict=True)
    ]
    if any(odd):
        row, cell = text.first(odd)
        raise BadCell(row, f"{cell!r} is not in the same unit as {example!r}. Write the whole column one way.")


def _is_infinite(cell: str) -> bool:
    return cell.lstrip("+-−").lower() in ("inf", "infinity", "∞")


def _diagnose(cell: str) -> str:
    if _SPREADSHEET_ERROR.fullmatch(cell):
        return "is a spreadsheet error. Mend the formula, or empty the cell."
    if _is_infinite(cell):
        return INFINITE
    if is_number(cell):
        return "has another decimal mark than the other numbers. Write them all one way."
    return "is not a number. Correct it, or empty the cell."
