"""Sizes past which a file is refused at once, rather than left to exhaust the memory."""

from hannan.errors import InputError

FILE_BYTES = 2_000_000_000
COLUMNS = 20_000
CELLS = 2_000_000_000
WORKBOOK_BYTES = 1_000_000_000  # unpacked
SHEET_CELLS = 100_000_000


def check_limit(source: str, count: int, limit: int, what: str, remedy: str = "Split it into smaller files.") -> None:
    if count > limit:
        raise InputError(f"{source} has more than {limit:,} {what}, which is the limit. {remedy}")
