"""The service's SQLite file, with one commit for all the requests that arrive together."""

import asyncio
import sqlite3
from contextlib import closing
from pathlib import Path

from hannan.errors import InputError
from hannan.storage.store import SERVICE_APPLICATION as _APPLICATION

FORMAT = 2
_FORMAT_1 = f"""
begin; pragma application_id = {_APPLICATION}; pragma user_version = 1;
create table learners (
    id integer primary key, kind text not null, name text not null, settings text not null, counts text not null,
    snapshot blob not null, unique (kind, name));
create table events (
    learner integer not null references learners on delete cascade, step integer not null, ticket text not null,
    action text not null, body text not null, primary key (learner, step)) without rowid;
create table tickets (
    learner integer not null references learners on delete cascade, ticket text not null, issued_at real not null,
    question blob not null, answer text not null, closed_step integer, outcome text,
    primary key (learner, ticket)) without rowid;
create index tickets_by_age on tickets (learner, closed_step, issued_at);
commit"""
# An event holds all the steps of a request, and a learner keeps the snapshot before its latest.
_TO_FORMAT_2 = """
begin; pragma user_version = 2;
alter table learners add column base_counts text;
alter table learners add column base blob;
alter table events rename to single_events;
create table events (
    learner integer not null references learners on delete cascade, step integer not null, action text not null,
    body text not null, unique (learner, step));
insert into events select learner, step, action, '[[' || json_quote(ticket) || ',' || body || ']]' from single_events;
drop table single_events;
commit"""
_BACKUP_PAGES = 2048  # at a time; requests wait while these are copied


class Database:
    """Used from one event loop, so requests never interleave, and the file is locked against other processes."""

    def __init__(self, path: Path) -> None:
        self._commit: asyncio.Future[sqlite3.Error | None] | None = None
        self.rollbacks = 0  # whatever was read before the last one may not be in the file
        try:
            self.sql = sqlite3.connect(path, timeout=2, check_same_thread=False)
            self._prepare(path)
        except sqlite3.Error as error:
            busy = getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY")
            raise InputError(f"Cannot use {path}: {'another server has it open' if busy else error}.") from None

    def _prepare(self, path: Path) -> None:
        self.sql.executescript("pragma trusted_schema = off; pragma locking_mode = exclusive; pragma foreign_keys = on")
        application, version, tables = (
            self.sql.execute(query).fetchone()[0]
            for query in ("pragma application_id", "pragma user_version", "select count(*) from sqlite_master")
        )
        if tables and (application != _APPLICATION or version > FORMAT):
            what = "is from a newer hannan" if application == _APPLICATION else "is not a database of hannan serve"
            raise InputError(f"{path} {what}. It has not been changed.")
        self.sql.executescript("pragma journal_mode = wal; pragma synchronous = full; pragma secure_delete = off")
        self.sql.executescript("begin immediate; commit" if tables else _FORMAT_1)
        if not tables or version < FORMAT:
            self.sql.executescript(f"{_TO_FORMAT_2}; pragma wal_checkpoint(truncate)")

    @property
    def size(self) -> int:
        return int(
            self.sql.execute("select page_count * page_size from pragma_page_count, pragma_page_size").fetchone()[0]
        )

    def back_up(self, path: Path) -> None:
        """Copy what is committed, from any thread. SQLite copies between transactions, and keeps up with them."""
        with closing(sqlite3.connect(path)) as copy:
            copy.execute("pragma synchronous = off")
            self.sql.backup(copy, pages=_BACKUP_PAGES, sleep=0.001)
            copy.execute("pragma journal_mode = delete")

    async def durable(self) -> None:
        """Return once all that has been written so far is on disk."""
        if self.sql.in_transaction:
            if self._commit is None:
                loop = asyncio.get_running_loop()
                self._commit = loop.create_future()
                loop.call_soon(self._flush)
            if error := await asyncio.shield(self._commit):
                raise error

    def roll_back(self, error: sqlite3.Error) -> None:
        """Undo what is not yet on disk, and fail every request that waits for it."""
        self.rollbacks += 1
        self._wake(error)
        self.sql.rollback()

    def _flush(self) -> None:
        try:
            self.sql.commit()
        except sqlite3.Error as error:
            self.roll_back(error)
        self._wake(None)

    def _wake(self, error: sqlite3.Error | None) -> None:
        if self._commit:
            self._commit.set_result(error)
        self._commit = None
