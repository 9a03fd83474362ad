"""Temporary folders, kept track of so that a process that must end at once can still remove them."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

_open: set[str] = set()


@contextmanager
def draft_folder(parent: Path | None = None) -> Iterator[Path]:
    with TemporaryDirectory(prefix=".hannan-", dir=parent) as folder:
        _open.add(folder)
        try:
            yield Path(folder)
        finally:
            _open.discard(folder)


def remove_drafts() -> None:
    for folder in list(_open):
        shutil.rmtree(folder, ignore_errors=True)
