"""Taking a run back. Run N keeps the parts that it replaces under `undo/N/`, and says what it did in `undo/N`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Annotated, NamedTuple, TypedDict
from uuid import uuid4

from msgspec import Meta

from hannan.errors import InputError
from hannan.storage.head import Head
from hannan.storage.store import FORMAT, KEPT, Store, open_store
from hannan.text import counted

MOST_RUNS = 100
_FEWEST_RUNS = 3  # however large they are
_MOST_BYTES = 2**26


class _Record(TypedDict):
    when: str
    what: str
    written: list[str]
    format: Annotated[int, Meta(ge=1, le=FORMAT)]
    copy: Annotated[str, Meta(pattern="^[0-9a-f]*$")]  # if the state was copied aside whole, the end of that name


@dataclass
class Run:
    what: str = "a run"


class Undone(NamedTuple):
    """When the run was made, what it did, and how many more can be taken back."""

    when: str
    what: str
    left: int

    def __str__(self) -> str:
        more = counted(self.left, "more run") if self.left else "No earlier run"
        return f"Took back the run of {self.when}: {self.what}.\n{more} can be taken back."


@contextmanager
def undoable(store: Store) -> Iterator[Run]:
    """Keep what is overwritten within. A run that writes nothing, or that makes the file, leaves no record."""
    run, number, version = Run(), max(_runs(store), default=0) + 1, store.format
    with store.keeping(f"{KEPT}{number}/") as written:
        yield run
    if written and not store.is_new:
        _record(store, number, run.what, written, version)
        sizes = _runs(store)
        while len(sizes) > MOST_RUNS or (len(sizes) > _FEWEST_RUNS and sum(sizes.values()) > _MOST_BYTES):
            _forget(store, oldest := min(sizes))
            del sizes[oldest]


def start_over(store: Store, what: str, dry_run: bool) -> Path:
    """Empty the store, and return the path of a copy. Undoing needs that, and deleting it frees the space."""
    tag = uuid4().hex[:8]
    copy = _copy_path(store.path, tag)
    if not dry_run:
        with open_store(copy, writing=True) as target:
            target.replace_with(store)
    store.replace_with(None)
    store.shrinks = True
    _record(store, 1, what, [], FORMAT, tag)
    return copy


def take_back(path: Path, dry_run: bool) -> Undone:
    if not path.is_file():
        raise InputError(f"{path} is not a saved state: there is no such file.")
    copy = None
    with open_store(path, writing=True, dry_run=dry_run) as store:
        if not (number := max(_runs(store), default=0)):
            raise InputError(f"{path} has no run that can be taken back. To start afresh, delete the file.")
        record = store.read(f"{KEPT}{number}", _Record)
        if record["copy"]:
            if not (copy := _copy_path(path, record["copy"])).is_file():
                raise InputError(f"{path} was trimmed, and taking that back needs {copy}, which is not there.")
            with open_store(copy) as source:
                store.replace_with(source)
        else:
            for name in store.sizes(f"{KEPT}{number}/"):
                store.read(name)  # these are not checked on opening
            for name in record["written"]:
                store.move(f"{KEPT}{number}/{name}", name)
            _forget(store, number)
            store.format = record["format"]
        store.read("head", Head)
        left = len(_runs(store))
    if copy and not dry_run:
        copy.unlink()
    return Undone(record["when"], record["what"], left)


def _record(store: Store, number: int, what: str, written: list[str], version: int, copy: str = "") -> None:
    when = f"{datetime.now().astimezone():%Y-%m-%d %H:%M}"
    store.write(f"{KEPT}{number}", {"when": when, "what": what, "written": written, "format": version, "copy": copy})


def _runs(store: Store) -> dict[int, int]:
    """The bytes that each run keeps."""
    runs: dict[int, int] = {}
    for name, size in store.sizes(KEPT).items():
        store.require((number := name.split("/")[1]).isdecimal())
        runs[int(number)] = runs.get(int(number), 0) + size
    return runs


def _forget(store: Store, number: int) -> None:
    for name in [f"{KEPT}{number}", *store.sizes(f"{KEPT}{number}/")]:
        store.delete(name)


def _copy_path(path: Path, tag: str) -> Path:
    return path.with_name(f"{path.name}.before-trim-{tag}")
