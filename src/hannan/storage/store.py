"""Saved state: named bundles of arrays and JSON in one SQLite file. docs/state.md gives the format.

SQLite makes each change all or nothing, and lets one run at a time make it. No code is stored, or run on loading.
"""

import io
import json
import os
import sqlite3
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import DTypeLike, NDArray

from hannan.drafts import draft_folder
from hannan.errors import InputError

FORMAT = 2
SERVICE_APPLICATION = int.from_bytes(b"hnsv")
_APPLICATION = int.from_bytes(b"hnnn")
_PIECE_BYTES = 2**26
_CHECKED_WHOLE_BYTES = 2**24  # in a larger file, each part is checked when it is read
_WAIT_SECONDS = 60.0
_JSON = "json"
KEPT = "undo/"  # begins the names of parts that are kept only to take a run back

# What zipfile, NumPy and json raise on malformed bytes.
_UNREADABLE = (zipfile.BadZipFile, ValueError, KeyError, EOFError, OSError, RuntimeError, MemoryError, OverflowError)

Bundle = dict[str, Any]  # arrays, and values that JSON can hold


class Store:
    def __init__(self, connection: sqlite3.Connection, path: Path, is_new: bool) -> None:
        self._connection, self.path, self.is_new = connection, path, is_new
        self.shrinks = False  # whether to give free pages back afterwards
        self._keeping: tuple[str, list[str]] | None = None

    @property
    def format(self) -> int:
        return int(self._pragma("user_version"))

    @format.setter
    def format(self, version: int) -> None:
        self._connection.execute(f"pragma user_version = {version:d}")

    @contextmanager
    def keeping(self, prefix: str) -> Iterator[list[str]]:
        """Within, a part that is written keeps its old content under `prefix`. Yields the names of those parts."""
        self._keeping = prefix, []
        try:
            yield self._keeping[1]
        finally:
            self._keeping = None

    def read(self, name: str, schema: Any = dict) -> Bundle:
        """`schema` is the type that all but the arrays must have, such as a `TypedDict`."""
        content = self._content(name)
        with self._unpacking(), zipfile.ZipFile(content) as archive:
            # A compressed member could unpack to any size.
            self.require(all(member.compress_type == zipfile.ZIP_STORED for member in archive.infolist()))
            arrays = {
                member.removesuffix(".npy"): np.lib.format.read_array(archive.open(member), allow_pickle=False)
                for member in archive.namelist()
            }
            rest = json.loads(arrays.pop(_JSON).tobytes())
        arrays.pop("allow_pickle", None)  # NumPy 2.0 and 2.1 stored that keyword as an array
        return self.checked(rest, schema) | arrays  # type: ignore[no-any-return]

    def checked(self, value: Any, schema: Any) -> Any:
        try:
            msgspec.convert(value, schema)
        except msgspec.ValidationError:
            raise _damaged(self.path) from None
        return value

    def array(self, bundle: Bundle, name: str, dtype: DTypeLike, *shape: int | None) -> NDArray[Any]:
        """Compiled code trusts types and shapes, so those from a file are checked. None allows any size."""
        array = bundle.get(name)
        if not (isinstance(array, np.ndarray) and np.issubdtype(array.dtype, dtype) and array.ndim == len(shape)):
            raise _damaged(self.path)
        self.require(
            array.dtype.isnative and all(want in (size, None) for size, want in zip(array.shape, shape, strict=True))
        )
        return array

    def require(self, condition: object) -> None:
        """Report the file as damaged unless `condition` holds. Test only its contents, never our own code."""
        if not condition:
            raise _damaged(self.path)

    def write(self, name: str, bundle: Bundle) -> None:
        arrays: Any = {key: value for key, value in bundle.items() if isinstance(value, np.ndarray)}
        rest = json.dumps({key: value for key, value in bundle.items() if key not in arrays})
        content = io.BytesIO()
        np.savez(content, allow_pickle=False, **arrays, **{_JSON: np.frombuffer(rest.encode(), np.uint8)})
        view = content.getbuffer()
        self.format = FORMAT
        if self._keeping and name not in self._keeping[1]:
            self.move(name, self._keeping[0] + name)
            self._keeping[1].append(name)
        # New pieces go in before the old come out, so that SQLite need not copy the old to its journal.
        (last,) = self._connection.execute("select max(piece) from parts where name = ?", [name]).fetchone()
        pieces = ((name, view[first : first + _PIECE_BYTES]) for first in range(0, len(view), _PIECE_BYTES))
        self._connection.executemany("insert into parts (name, data) values (?, ?)", pieces)
        self._connection.execute("delete from parts where name = ? and piece <= ?", [name, last])

    def move(self, name: str, target: str) -> None:
        """Rename a part. If there is none, there will be none at `target` either."""
        self.delete(target)
        self._connection.execute("update parts set name = ? where name = ?", [target, name])

    def delete(self, name: str) -> None:
        self._connection.execute("delete from parts where name = ?", [name])

    def sizes(self, prefix: str) -> dict[str, int]:
        """The bytes of each part whose name begins with `prefix`."""
        query = "select name, sum(length(data)) from parts where name glob ? group by name"
        return dict(self._connection.execute(query, [f"{prefix}*"]))

    def replace_with(self, other: "Store | None") -> None:
        """Drop every part, and copy in those of `other`."""
        self._connection.execute("delete from parts")
        if other:
            parts = other._connection.execute("select name, data from parts order by piece")
            self._connection.executemany("insert into parts (name, data) values (?, ?)", parts)

    @contextmanager
    def _unpacking(self) -> Iterator[None]:
        try:
            yield
        except _UNREADABLE:
            raise _damaged(self.path) from None

    def _content(self, name: str) -> io.BytesIO:
        pieces = self._connection.execute("select cast(data as blob) from parts where name = ? order by piece", [name])
        return io.BytesIO(b"".join(data for (data,) in pieces))

    def _check(self) -> None:
        application, version = (self._pragma(name) for name in ("application_id", "user_version"))
        if application == SERVICE_APPLICATION:
            raise InputError(
                f"{self.path} is a database of hannan serve, which holds many learners. Serve it, and get one's "
                "ledger from /combiners/NAME/ledger, or its saved state from /KIND/NAME/state."
            )
        if application != _APPLICATION:
            raise _damaged(self.path)
        if version > FORMAT:
            raise InputError(
                f"{self.path} is in state format {version}, from a newer hannan; this one reads up to {FORMAT}. "
                "Upgrade hannan. The file has not been changed."
            )
        if self._connection.execute("select 1 from sqlite_master where type in ('view', 'trigger')").fetchone():
            raise _damaged(self.path)  # those would run the file's own SQL
        if self.path.stat().st_size <= _CHECKED_WHOLE_BYTES:
            if self._pragma("integrity_check") != "ok":
                raise _damaged(self.path)
            for (name,) in self._connection.execute(
                "select distinct name from parts where name not glob ?", [f"{KEPT}*"]
            ).fetchall():
                content = self._content(name)
                with self._unpacking():
                    self.require(not zipfile.ZipFile(content).testzip())

    def _pragma(self, name: str) -> Any:
        return self._connection.execute(f"pragma {name}").fetchone()[0]


@contextmanager
def open_store(path: Path, writing: bool = False, dry_run: bool = False) -> Iterator[Store]:
    """One transaction. To write, the file is locked throughout, and made if need be. A dry run is rolled back."""
    is_new = writing and not path.exists()
    if not (path.parent.is_dir() if is_new else path.is_file()):
        raise InputError(
            f"{path} {'has no folder to go in' if is_new else 'is not a saved state: there is no such file'}."
        )
    if not is_new and not path.stat().st_size:
        raise InputError(f"{path} is empty, so it holds no state. To start afresh, delete it.")
    drafts = ExitStack()
    try:
        working = drafts.enter_context(draft_folder(path.parent)) / "state" if is_new else path
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
    try:
        with closing(sqlite3.connect(working, timeout=_WAIT_SECONDS, isolation_level=None)) as connection:
            connection.executescript(
                "pragma trusted_schema = off; pragma secure_delete = off; pragma synchronous = extra"
            )
            if is_new:
                connection.executescript(
                    f"""pragma page_size = 8192; begin; pragma application_id = {_APPLICATION};
                    pragma user_version = {FORMAT};
                    create table parts (piece integer primary key, name text not null, data blob not null);
                    create index by_name on parts (name)"""
                )
            else:
                connection.execute("begin immediate" if writing else "begin")
            store = Store(connection, path, is_new)
            if not is_new:
                store._check()
            yield store
            connection.execute("rollback" if dry_run else "commit")
            if store.shrinks and not dry_run:
                with suppress(sqlite3.OperationalError):  # for want of space, or of a lock; the change itself is made
                    connection.execute("vacuum")
        if is_new and not dry_run:
            _publish(working, path)
    except (sqlite3.ProgrammingError, sqlite3.InterfaceError):
        raise
    except sqlite3.Error as error:
        raise _explain(error, path) from None
    finally:
        drafts.close()


def _publish(finished: Path, path: Path) -> None:
    try:
        os.link(finished, path)  # unlike a rename, this will not replace what another run made meanwhile
    except OSError:
        if path.exists():
            raise InputError(f"Another run created {path} meanwhile. Run this one again, to add to it.") from None
        finished.rename(path)  # the file system has no links


def _explain(error: sqlite3.Error, path: Path) -> InputError:
    kind = getattr(error, "sqlite_errorname", "")
    if kind.startswith("SQLITE_BUSY"):
        return InputError(f"{path} is in use by another run. Try again when that has finished.")
    if kind.startswith(("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_READONLY", "SQLITE_CANTOPEN")):
        return InputError(
            f"Cannot use {path}: {error}. Check the disk's space and permissions. The state is as it was."
        )
    return _damaged(path)


def _damaged(path: Path) -> InputError:
    return InputError(
        f"{path} is damaged, or is not a hannan state. It has not been changed; restore it from a backup."
    )
