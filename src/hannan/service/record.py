"""One named learner: a snapshot, the events since, and its tickets."""

import hashlib
import json
import sqlite3
import time
from collections import Counter
from pathlib import Path
from secrets import token_hex
from tempfile import TemporaryDirectory
from typing import Any

from hannan.errors import InputError
from hannan.loading import load
from hannan.service.kinds import Json, LearnerKind
from hannan.service.messages import MOST_OPEN_TICKETS, Outcome, Refusal

STEPS_REMEMBERED = 200_000  # a closed ticket is kept for this many more events, to recognise retries
_REPLAY_BYTES = 2_000_000  # of events between snapshots, which bounds the time to restart
_EVENT_BYTES = 100  # what an event costs besides its body
_TIDY_EVERY = 500


def snapshot_of(learner: Any) -> bytes:
    with TemporaryDirectory() as folder:
        learner.save(path := Path(folder, "learner"))
        return path.read_bytes()


class Record:
    """The learner in memory is always the snapshot with the events applied, unless `is_stale`."""

    def __init__(self, sql: sqlite3.Connection, kind: LearnerKind, number: int) -> None:
        self._sql, self._kind, self._id, self._unsaved, self.is_stale = sql, kind, number, 0, False
        query = "select settings, counts, snapshot from learners where id = ?"
        settings, counts, snapshot = sql.execute(query, [number]).fetchone()
        self.settings: Json = json.loads(settings)
        self.counts: Counter[str] = Counter(json.loads(counts))
        with TemporaryDirectory() as folder:
            (path := Path(folder, "learner")).write_bytes(snapshot)
            self.learner = load(path)
        for event in sql.execute("select ticket, action, body from events where learner = ? order by step", [number]):
            self._replay(*event)

    @property
    def open(self) -> int:
        return self.counts["ask"] - self.counts["settle"] - self.counts["expire"]

    def ask(self, ticket: str | None, question: Json) -> str:
        """The answer as JSON. The same ticket and question get the same answer again."""
        body = json.dumps(question, sort_keys=True)
        digest, ticket = hashlib.blake2b(body.encode(), digest_size=12).digest(), ticket or _new_ticket()
        if earlier := self._ticket(ticket, "question, answer"):
            if earlier[0] != digest:
                raise Refusal(409, ("body", "ticket"), f"{ticket!r} was already used for another request.")
            return str(earlier[1])
        if self.open >= MOST_OPEN_TICKETS or not self.counts["ask"] % _TIDY_EVERY:
            self.tidy()
        if self.open >= MOST_OPEN_TICKETS:
            raise Refusal(429, ("body", "ticket"), f"{self.open:,} tickets are open, the limit. Settle some first.")
        try:
            answer = json.dumps({"ticket": ticket} | self._apply(ticket, "ask", body))
        except InputError as error:
            raise Refusal(409, ("body", *list(question)[:1]), str(error)) from None
        row = self._id, ticket, time.time(), digest, answer
        self._sql.execute("insert into tickets values (?, ?, ?, ?, ?, null, null)", row)
        self._log([(ticket, "ask", body)])
        return answer

    def settle(self, outcomes: list[Outcome], in_batch: bool) -> Json:
        """All or nothing. An outcome that was posted before changes nothing."""
        taken: dict[str, str] = {}
        for position, given in enumerate(outcomes):
            place, body = ("body", position) if in_batch else ("body",), json.dumps(given.outcome)
            try:
                earlier = taken.get(given.ticket) or self._outcome_so_far(given.ticket, place)
                if earlier is None:
                    self._apply(given.ticket, "settle", body)
                    taken[given.ticket] = body
                elif json.loads(earlier) != given.outcome:
                    raise InputError(f"{given.ticket!r} was already settled with {earlier}.")
            except (InputError, Refusal) as error:
                self.is_stale = bool(taken)
                raise error if isinstance(error, Refusal) else Refusal(409, (*place, "outcome"), str(error)) from None
        self._close([(ticket, "settle", body) for ticket, body in taken.items()])
        return {"settled": len(taken), "repeated": len(outcomes) - len(taken)}

    def tidy(self) -> None:
        """Expire the tickets that have waited too long, and forget those closed long ago."""
        query = (
            "select ticket from tickets where learner = ? and closed_step is null and issued_at < ? order by issued_at"
        )
        events = [(ticket, "expire", "null") for (ticket,) in self._sql.execute(query, [self._id, self._deadline])]
        for event in events:
            self._apply(*event)
        self._close(events)
        oldest = self.counts.total() - STEPS_REMEMBERED
        self._sql.execute("delete from tickets where learner = ? and closed_step < ?", [self._id, oldest])

    def save(self) -> None:
        if self._unsaved:
            saved = json.dumps(self.counts), snapshot_of(self.learner), self._id
            self._sql.execute("update learners set counts = ?, snapshot = ? where id = ?", saved)
            self._sql.execute("delete from events where learner = ?", [self._id])
            self._unsaved = 0

    @property
    def _deadline(self) -> float:
        return float(time.time() - self.settings["ticket_seconds"])

    def _ticket(self, ticket: str, columns: str) -> Any:
        query = f"select {columns} from tickets where learner = ? and ticket = ?"
        return self._sql.execute(query, [self._id, ticket]).fetchone()

    def _outcome_so_far(self, ticket: str, place: tuple[str | int, ...]) -> str | None:
        if not (found := self._ticket(ticket, "issued_at, closed_step, outcome")):
            raise Refusal(404, (*place, "ticket"), f"There is no ticket {ticket!r}, or it was closed long ago.")
        issued_at, closed_step, outcome = found
        if outcome is None and (closed_step is not None or issued_at < self._deadline):
            raise Refusal(410, (*place, "ticket"), f"{ticket!r} expired after {self.settings['ticket_seconds']:g} s.")
        return outcome  # type: ignore[no-any-return]

    def _apply(self, ticket: str, action: str, body: str) -> Json:
        """Apply an event from the same text that is logged, so that a replay does exactly the same."""
        answer = {}
        if action == "ask":
            answer = self._kind.ask(self.learner, ticket, **json.loads(body))
        else:
            self._kind.settle(self.learner, ticket, json.loads(body))
        self.counts[action] += 1
        self._unsaved += _EVENT_BYTES + len(body)
        return answer

    def _replay(self, ticket: str, action: str, body: str) -> None:
        """Apply a logged event. If a changed rule now answers differently, keep what the client was told."""
        answer = self._apply(ticket, action, body)
        if action == "ask" and (row := self._ticket(ticket, "answer")):
            told = json.loads(row[0])
            if told != {"ticket": ticket} | answer:
                self.learner._restate(ticket, self._kind.issued_in(told))

    def _close(self, events: list[tuple[str, str, str]]) -> None:
        step = self.counts.total()
        rows = [(step, body if action == "settle" else None, self._id, ticket) for ticket, action, body in events]
        self._sql.executemany("update tickets set closed_step = ?, outcome = ? where learner = ? and ticket = ?", rows)
        self._log(events)

    def _log(self, events: list[tuple[str, str, str]]) -> None:
        rows = [(self._id, step, *event) for step, event in enumerate(events, self.counts.total() - len(events))]
        self._sql.executemany("insert into events values (?, ?, ?, ?, ?)", rows)
        if self._unsaved > _REPLAY_BYTES:
            self.save()


def _new_ticket() -> str:
    """A ticket that sorts by time, which keeps the newest tickets on the same few pages of the file."""
    return f"{time.time_ns():x}-{token_hex(4)}"
