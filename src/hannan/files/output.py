"""The one way in which tables and pages reach the disk: whole or not at all, and never over an input or a state."""

import errno
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from hannan.drafts import draft_folder
from hannan.errors import InputError

FilePath = str | os.PathLike[str]

_SQLITE = b"SQLite format 3\0"  # how every saved state begins, and the service's database


def check_outputs(outputs: Mapping[str, FilePath | None], inputs: Iterable[FilePath | None] = ()) -> None:
    """Refuse an output that is also an input or another output. Each is named by its option."""
    taken = {Path(path): "an input" for path in inputs if path is not None}
    for option, path in outputs.items():
        if path is not None:
            for other, role in taken.items():
                if _is_same(Path(path), other):
                    raise InputError(f"{option} {path} is also {role}, and would overwrite it. Choose another path.")
            taken[Path(path)] = f"the path of {option}"


def check_writable(path: Path) -> None:
    try:
        if path.is_dir():
            raise InputError(f"Cannot write {path}: it is a folder. Name a file in it.")
        if not path.resolve().parent.is_dir():
            raise InputError(f"Cannot write {path}: the folder {path.parent} does not exist. Create it first.")
        if not os.access(path.resolve().parent, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
            raise InputError(f"Cannot write {path}: permission denied. Choose another place.")
        if _opening_bytes(path).startswith(_SQLITE):
            raise InputError(
                f"{path} is a saved state or a database, and this would overwrite it. Choose another path."
            )
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another place.") from None


def check_page_path(path: Path) -> None:
    """Let a report replace only a web page, since the file behind an input data frame is not known to us."""
    check_writable(path)
    if not is_named_as_page(path) and not b"<!doctype html".startswith(_opening_bytes(path).lstrip()[:14].lower()):
        raise InputError(f"{path} is not a web page, and the report would overwrite it: end its name with .html.")


def is_named_as_page(path: Path) -> bool:
    return path.suffix.lower() in (".html", ".htm")


def _opening_bytes(path: Path) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(100)


@contextmanager
def replacing(path: Path, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """A draft to write, which then takes the place of `path`. `inputs` are the files that the content came from."""
    check_outputs({"The output": path}, inputs)
    check_writable(path)
    try:
        target = path.resolve()
        with draft_folder(target.parent) as folder:
            yield (draft := folder / f"draft{path.suffix.lower()}")
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        reason = str(error.strerror or error)
        if os.strerror(errno.ENOSPC) in reason:
            raise InputError(f"Cannot write {path}: the disk is full. Make room, or choose another place.") from None
        raise InputError(f"Cannot write {path}: {reason}. Close it if it is open, or choose another place.") from None


def _is_same(path: Path, other: Path) -> bool:
    try:
        return path.samefile(other)
    except OSError:
        return os.path.realpath(path) == os.path.realpath(other)
