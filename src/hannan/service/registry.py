"""The learners by name. Each is loaded when it is first asked for, so the server starts at once."""

import json
import sqlite3
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from hannan.service.database import Database
from hannan.service.kinds import KINDS, Json
from hannan.service.messages import MOST_LEARNERS, Refusal
from hannan.service.record import Record

Answer = TypeVar("Answer")


class Registry:
    def __init__(self, path: Path) -> None:
        self._database = Database(path)
        self._sql, self._rollbacks = self._database.sql, 0
        self._records: dict[tuple[str, str], Record] = {}

    async def durably(self, work: Callable[[], Answer]) -> Answer:
        """Run `work` with no other request interleaved, and return once its changes, and all it read, are on disk."""
        try:
            if self._rollbacks != self._database.rollbacks:
                self._records, self._rollbacks = {}, self._database.rollbacks
            try:
                return work()
            except Refusal:
                raise
            except Exception as error:  # memory and file may now disagree
                self._database.roll_back(error if isinstance(error, sqlite3.Error) else sqlite3.Error(error))
                raise
            finally:
                await self._database.durable()
        except (sqlite3.Error, OSError) as error:
            raise Refusal(503, (), f"Nothing was changed, because the disk failed: {error}. Try again.") from None

    def names(self, kind: str) -> list[str]:
        return [name for (name,) in self._sql.execute("select name from learners where kind = ? order by name", [kind])]

    def create(self, kind: str, name: str, settings: Json, snapshot: bytes) -> bool:
        """Whether the learner is new. Creating it again with the same settings changes nothing."""
        if found := self._row(kind, name, "settings"):
            for field, value in json.loads(found[0]).items():
                if settings[field] != value:
                    raise Refusal(409, ("body", field), f"{name!r} exists, with {field} {json.dumps(value)}.")
            return False
        if self._sql.execute("select count(*) from learners").fetchone()[0] >= MOST_LEARNERS:
            raise Refusal(429, ("path", "name"), f"There are {MOST_LEARNERS:,} learners, the limit. Delete one first.")
        self._sql.execute(
            "insert into learners values (null, ?, ?, ?, '{}', ?)", [kind, name, json.dumps(settings), snapshot]
        )
        return True

    def find(self, kind: str, name: str) -> Record:
        record = self._records.get((kind, name))
        if record is None or record.is_stale:
            record = self._records[kind, name] = Record(self._sql, KINDS[kind], self._number(kind, name))
        return record

    def status(self, kind: str, name: str) -> Json:
        record = self.find(kind, name)
        record.tidy()
        counts = {"issued": record.counts["ask"], "open": record.open, "expired": record.counts["expire"]}
        return {"name": name, "settings": record.settings, **counts}

    def delete(self, kind: str, name: str) -> None:
        self._sql.execute("delete from learners where id = ?", [self._number(kind, name)])
        self._records.pop((kind, name), None)

    async def close(self) -> None:
        """Save a snapshot of each learner, so that the next start has nothing to replay."""

        def save_all() -> None:
            for key in list(self._records):
                self.find(*key).save()

        await self.durably(save_all)
        self._sql.close()

    def _number(self, kind: str, name: str) -> int:
        if not (found := self._row(kind, name, "id")):
            raise Refusal(404, ("path", "name"), f"There is no {kind[:-1]} {name!r}.")
        return int(found[0])

    def _row(self, kind: str, name: str, column: str) -> Any:
        return self._sql.execute(f"select {column} from learners where kind = ? and name = ?", [kind, name]).fetchone()
