"""The learners by name. Each is loaded when it is first asked for, away from the event loop."""

import asyncio
import json
import sqlite3
from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import Any, TypeVar

from hannan.service.compiling import prepare
from hannan.service.database import Database
from hannan.service.kinds import KINDS, Json
from hannan.service.messages import MOST_LEARNERS, Outcome, Refusal
from hannan.service.record import Record, read_history
from hannan.service.replay import corrected, replay

Answer = TypeVar("Answer")
Key = tuple[str, str]  # the kind and the name


class Registry:
    """While a learner is loaded or corrected it is busy, and only its own requests wait."""

    def __init__(self, path: Path) -> None:
        self.database = Database(path)
        self._sql, self._rollbacks = self.database.sql, 0
        self._records: dict[Key, Record] = {}
        self._busy: dict[Key, asyncio.Task[Any]] = {}
        self._prepared: set[Key] = set()

    @property
    def records(self) -> dict[Key, Record]:
        """Those in memory. A rollback drops them all."""
        if self._rollbacks != self.database.rollbacks:
            self._records, self._rollbacks = {}, self.database.rollbacks
        return self._records

    async def durably(self, work: Callable[[], Answer]) -> Answer:
        """Run `work` with no other request interleaved, and return once its changes, and all it read, are on disk."""
        try:
            try:
                return work()
            except Refusal:
                raise
            except Exception as error:  # memory and file may now disagree
                self.database.roll_back(error if isinstance(error, sqlite3.Error) else sqlite3.Error(error))
                raise
            finally:
                await self.database.durable()
        except (sqlite3.Error, OSError) as error:
            raise _disk_failed(error) from None

    async def using(self, key: Key, work: Callable[[Record], Answer]) -> Answer:
        """`durably`, with a learner's record."""
        record = await self._ready(key)
        return await self.durably(lambda: work(record))

    def names(self, kind: str) -> list[str]:
        return [name for (name,) in self._sql.execute("select name from learners where kind = ? order by name", [kind])]

    def create(self, key: Key, settings: Json, snapshot: bytes) -> bool:
        """Whether the learner is new. Creating it again with the same settings changes nothing."""
        kind, name = key
        if found := self._row(key, "settings"):
            for field, value in KINDS[kind].settings.model_validate_json(found[0]):
                if settings[field] != value:
                    raise Refusal(409, ("body", field), f"{name!r} exists, with {field} {json.dumps(value)}.")
            return False
        if self._sql.execute("select count(*) from learners").fetchone()[0] >= MOST_LEARNERS:
            raise Refusal(429, ("path", "name"), f"There are {MOST_LEARNERS:,} learners, the limit. Delete one first.")
        self._sql.execute(
            "insert into learners (kind, name, settings, counts, snapshot) values (?, ?, ?, '{}', ?)",
            [kind, name, json.dumps(settings), snapshot],
        )
        self._prepared.add(key)
        return True

    async def delete(self, key: Key) -> None:
        def forget() -> None:
            self._sql.execute("delete from learners where id = ?", [self._number(key)])
            self.records.pop(key, None)

        while busy := self._busy.get(key):
            await asyncio.wait([busy])
        await self.durably(forget)

    async def correct(self, key: Key, given: Outcome) -> bool:
        """Relearn as if the ticket had been settled with this outcome. Returns whether that differs."""

        async def relearn() -> bool:
            if not await self.durably(lambda: record.needs_correcting(given)):
                return False
            history = read_history(self._sql, record.number, from_base=True)
            event, replayed = await asyncio.to_thread(corrected, KINDS[key[0]], history, given)
            if self.records.get(key) is not record:
                raise _disk_failed("a write was undone")
            await self.durably(lambda: record.correct(given, event, replayed))
            return True

        record = await self._ready(key)
        return await self._while_busy(key, relearn())

    def close(self) -> None:
        for task in self._busy.values():
            task.cancel()
        self._sql.close()

    async def _ready(self, key: Key) -> Record:
        """The record, loaded and not busy. That holds until the caller next waits."""
        while True:
            if busy := self._busy.get(key):
                await asyncio.wait([busy])
            elif (record := self.records.get(key)) is None or record.is_stale:
                await self._while_busy(key, self._load(key))
            else:
                return record

    async def _while_busy(self, key: Key, work: Coroutine[Any, Any, Answer]) -> Answer:
        task: asyncio.Task[Answer] = asyncio.create_task(work)
        self._busy[key] = task
        task.add_done_callback(lambda _: self._busy.pop(key))
        try:
            return await asyncio.shield(task)
        except (sqlite3.Error, OSError) as error:
            raise _disk_failed(error) from None

    async def _load(self, key: Key) -> None:
        number, kind = await self.durably(lambda: self._number(key)), KINDS[key[0]]
        if key not in self._prepared:
            await prepare(key[0], json.loads(self._row(key, "settings")[0]))
            self._prepared.add(key)
        history = await self.durably(lambda: read_history(self._sql, number))
        replayed = await asyncio.to_thread(replay, kind, history)
        self.records[key] = Record(self._sql, kind, number, replayed)

    def _number(self, key: Key) -> int:
        if not (found := self._row(key, "id")):
            raise Refusal(404, ("path", "name"), f"There is no {key[0][:-1]} {key[1]!r}.")
        return int(found[0])

    def _row(self, key: Key, column: str) -> Any:
        return self._sql.execute(f"select {column} from learners where kind = ? and name = ?", key).fetchone()


def _disk_failed(cause: object) -> Refusal:
    return Refusal(503, (), f"Nothing was changed, because the disk failed: {cause}. Try again.")
