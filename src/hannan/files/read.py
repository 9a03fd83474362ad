"""Read a table from a file of any supported kind."""

import gzip
import os
import sys
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from io import BufferedIOBase
from pathlib import Path
from typing import IO, Any

from hannan.drafts import draft_folder
from hannan.errors import InputError
from hannan.files import limits
from hannan.files.delimited import read_delimited
from hannan.files.delimited_clean import read_clean
from hannan.files.non_data_rows import refuse_non_data_rows
from hannan.files.parquet import read_parquet
from hannan.files.workbook import read_workbook
from hannan.tables import Table
from hannan.tables.table import UNKNOWN, Conventions, fold

_USUAL_KEYS = ("series", "unique_id", "id", "location")


def read_table(
    source: str | Path, text: Sequence[str] = (), labelled: bool = False, earlier: Conventions = UNKNOWN
) -> Table:
    """Read CSV or other delimited text, Parquet or a workbook, told apart by content. "-" is standard input.

    The columns named in ``text`` are keys, and stay exactly as they were typed. A ``labelled`` table has
    labels down its first column, and may name the others by numbers. The conventions of ``earlier`` files settle
    what this one leaves open.
    """
    name = "standard input" if source == "-" else str(source)
    try:
        with _unpacked(source, name) as path:
            limits.check_limit(name, path.stat().st_size, limits.FILE_BYTES, "bytes")
            signature = _signature(path)
            if signature == b"PAR1":
                return replace(read_parquet(path, name), earlier=earlier)
            if signature in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
                table = read_workbook(path, name, labelled)
            else:
                keys = {*map(fold, text), *_USUAL_KEYS}
                table = read_clean(path, name, keys, labelled, earlier.decimal) or read_delimited(path, name, labelled)
    except FileNotFoundError:
        raise InputError(f"{name} does not exist. Check the name and the folder.") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{name} cannot be read: {getattr(error, 'strerror', None) or error}.") from None
    table = replace(table, earlier=earlier)
    refuse_non_data_rows(table)
    return table


@contextmanager
def _unpacked(source: str | Path, name: str) -> Iterator[Path]:
    """A regular file with the source's content: the source itself, or a temporary copy if it is piped or gzipped."""
    path = Path(source)
    with ExitStack() as stack:
        if source == "-":
            path = stack.enter_context(_spool(sys.stdin.buffer, name))
        elif path.is_dir():
            raise InputError(f"{name} is a folder. Name a file in it.")
        elif not path.is_file():
            with path.open("rb") as pipe:
                path = stack.enter_context(_spool(pipe, name))
        if _signature(path).startswith(b"\x1f\x8b"):
            with gzip.open(path) as content:
                path = stack.enter_context(_spool(content, name))
        yield path


def _signature(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4)


@contextmanager
def _spool(stream: IO[bytes] | BufferedIOBase, name: str) -> Iterator[Path]:
    with draft_folder() as folder:
        path = folder / "copy"
        with path.open("wb") as file:
            while block := stream.read(1 << 20):
                file.write(block)
                limits.check_limit(name, file.tell(), limits.FILE_BYTES, "bytes")
        yield path


def is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def is_table(source: Any) -> bool:
    return is_path(source) or hasattr(type(source), "columns")


def files_among(*sources: Any) -> list[Path]:
    """Those of `sources` that are paths, as they will still be found if the working folder changes."""
    return [Path(source).resolve() for source in sources if is_path(source) and source != "-"]
