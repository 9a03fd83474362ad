"""One named learner in the file: its snapshots, the events since, and its tickets."""

import hashlib
import json
import sqlite3
import time
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from secrets import token_hex
from typing import Any

from msgspec.json import Encoder, decode, encode

from hannan.errors import InputError
from hannan.service.kinds import Json, LearnerKind
from hannan.service.messages import MOST_OPEN_TICKETS, Outcome, Place, Question, Refusal
from hannan.service.replay import Event, History, Replayed, snapshot_of, weight_of

STEPS_REMEMBERED = 200_000  # a closed ticket is kept for this many more steps, to recognise retries
_REPLAY_BYTES = 16_000_000  # of events between snapshots, which bounds the time to restart
_TIDY_EVERY = 500
_ROWS_AT_ONCE = 250
_AMONG = "learner = ? and ticket in (select value from json_each(?))"
_canonical = Encoder(order="sorted").encode


def read_history(sql: sqlite3.Connection, number: int, from_base: bool = False) -> History:
    """What a replay needs: from the latest snapshot, or from the one before."""
    start = "coalesce(base_counts, counts), coalesce(base, snapshot)" if from_base else "counts, snapshot"
    query = f"select counts, {start} from learners where id = ?"
    latest, counts, snapshot = sql.execute(query, [number]).fetchone()
    counts = Counter[str](json.loads(counts))
    query = "select step, action, body from events where learner = ? and step >= ? order by step"
    events = list(map(Event._make, sql.execute(query, [number, counts.total()])))
    query = "select ticket, answer from tickets where learner = ? and (closed_step is null or closed_step >= ?)"
    told = dict(sql.execute(query, [number, counts.total()])) if events else {}
    return History(snapshot, counts, events, told, sum(json.loads(latest).values()))


class Record:
    """The learner in memory is always the latest snapshot with the later events applied, unless `is_stale`.

    A step is one question, outcome or expiry. An event holds the steps of one request.
    """

    def __init__(self, sql: sqlite3.Connection, kind: LearnerKind, number: int, replayed: Replayed) -> None:
        self._sql, self._kind, self.number, self.is_stale = sql, kind, number, False
        (settings,) = sql.execute("select settings from learners where id = ?", [number]).fetchone()
        self.settings: Json = kind.settings.model_validate_json(settings).model_dump()
        self.learner, self.counts, self._unsaved = replayed.learner, replayed.counts, replayed.unsaved
        self._tidy_at = 0

    @property
    def open(self) -> int:
        return self.counts["ask"] - self.counts["settle"] - self.counts["expire"]

    def ask(self, questions: Sequence[Question], in_batch: bool) -> list[str]:
        """Each answer as JSON; all or nothing. The same ticket and question get the same answer again."""
        if self.open + len(questions) > MOST_OPEN_TICKETS or self.counts["ask"] >= self._tidy_at:
            self.tidy()
        earlier = self._tickets([own.ticket for own in questions if own.ticket], "question, answer")
        now, prefix, room = time.time(), _ticket_prefix(), MOST_OPEN_TICKETS - self.open
        answers, rows, steps, ask = [], list[tuple[Any, ...]](), [], self._kind.ask
        for position, sent in enumerate(questions):
            # Without its nulls, a question keeps its digest when a later version adds a field.
            question = {name: value for name, value in vars(sent).items() if value is not None}
            ticket = question.pop("ticket", None) or f"{prefix}{position:04}"
            digest = _digest(body := _canonical(question))
            try:
                if known := earlier.get(ticket):
                    if known[0] not in (digest, _first_format_digest(question)):
                        raise Refusal(409, ("ticket",), f"{ticket!r} was already used for another request.")
                    answers.append(known[1])
                    continue
                if len(rows) >= room:
                    raise Refusal(429, ("ticket",), f"{MOST_OPEN_TICKETS:,} tickets may be open. Settle some first.")
                answer = encode(ask(self.learner, ticket, question)).decode()
            except (InputError, Refusal) as error:
                self.is_stale = bool(rows)
                raise _located(error, position, in_batch, _field_named(str(error), question)) from None
            earlier[ticket] = digest, answer
            answers.append(answer)
            rows.append((ticket, digest, answer))
            steps.append(b'["%b",%b]' % (ticket.encode(), body))
        self._insert_tickets(rows, now)
        self._log("ask", f"[{b','.join(steps).decode()}]", len(steps))
        return answers

    def settle(self, outcomes: Sequence[Outcome], in_batch: bool) -> Json:
        """All or nothing. An outcome that was posted before changes nothing."""
        found = self._tickets([given.ticket for given in outcomes], "issued_at, closed_step, outcome")
        taken, deadline = dict[str, Any](), self._deadline
        for position, given in enumerate(outcomes):
            ticket, outcome = given.ticket, given.outcome
            try:
                earlier = encode(taken[ticket]).decode() if ticket in taken else self._outcome(ticket, found, deadline)
                if earlier is None:
                    self._kind.settle(self.learner, ticket, outcome)
                    taken[ticket] = outcome
                elif decode(earlier) != outcome:
                    raise InputError(f"{ticket!r} was already settled with {earlier}. To correct that, PUT it.")
            except (InputError, Refusal) as error:
                self.is_stale = bool(taken)
                raise _located(error, position, in_batch, ("outcome",)) from None
        self._close("settle", taken)
        return {"settled": len(taken), "repeated": len(outcomes) - len(taken)}

    def needs_correcting(self, given: Outcome) -> bool:
        try:
            found = self._tickets([given.ticket], "issued_at, closed_step, outcome")
            if (earlier := self._outcome(given.ticket, found, self._deadline)) is None:
                raise Refusal(409, ("ticket",), f"{given.ticket!r} has no outcome to correct. POST its first.")
        except Refusal as error:
            raise _located(error, 0, False, ()) from None
        return bool(decode(earlier) != given.outcome)

    def correct(self, given: Outcome, event: Event, replayed: Replayed) -> None:
        """Take over from a replay in which `event` held the right outcome."""
        key = [self.number]
        self._sql.execute("update events set body = ? where step = ? and learner = ?", [event.body, event.step, *key])
        outcome = [encode(given.outcome).decode(), given.ticket]
        self._sql.execute("update tickets set outcome = ? where ticket = ? and learner = ?", outcome + key)
        if replayed.latest:
            self._sql.execute("update learners set snapshot = ? where id = ?", [replayed.latest, *key])
        self.learner = replayed.learner

    def status(self) -> Json:
        self.tidy()
        return {
            "settings": self.settings,
            "issued": self.counts["ask"],
            "open": self.open,
            "expired": self.counts["expire"],
        }

    def open_tickets(self, after: str, limit: int) -> list[Json]:
        self.tidy()
        query = """select issued_at, answer from tickets where learner = ? and ticket > ? and closed_step is null
            order by ticket limit ?"""
        return [decode(told) | {"issued_at": at} for at, told in self._sql.execute(query, [self.number, after, limit])]

    def tidy(self) -> None:
        """Expire the tickets that have waited too long, and forget those closed long ago."""
        query = (
            "select ticket from tickets where learner = ? and closed_step is null and issued_at < ? order by issued_at"
        )
        expired = {ticket: None for (ticket,) in self._sql.execute(query, [self.number, self._deadline])}
        for ticket in expired:
            self._kind.settle(self.learner, ticket, None)
        self._close("expire", expired)
        oldest, self._tidy_at = self.counts.total() - STEPS_REMEMBERED, self.counts["ask"] + _TIDY_EVERY
        (replayed,) = self._sql.execute("select min(step) from events where learner = ?", [self.number]).fetchone()
        oldest = oldest if replayed is None else min(oldest, replayed)  # a replay needs what each ticket was told
        self._sql.execute("delete from tickets where learner = ? and closed_step < ?", [self.number, oldest])

    @property
    def _deadline(self) -> float:
        return float(time.time() - self.settings["ticket_seconds"])

    def _tickets(self, tickets: list[str], columns: str) -> dict[str, Any]:
        query = f"select ticket, {columns} from tickets where {_AMONG}"
        found = self._sql.execute(query, [self.number, encode(tickets).decode()]) if tickets else ()
        return {row[0]: row[1:] for row in found}

    def _insert_tickets(self, rows: list[tuple[Any, ...]], now: float) -> None:
        """Many to a statement, which takes half the time of `executemany`."""
        for first in range(0, len(rows), _ROWS_AT_ONCE):
            some = rows[first : first + _ROWS_AT_ONCE]
            values = ",".join(["(?1, ?2, ?, ?, ?)"] * len(some))
            query = f"insert into tickets (learner, issued_at, ticket, question, answer) values {values}"
            self._sql.execute(query, [self.number, now, *chain.from_iterable(some)])

    def _outcome(self, ticket: str, found: dict[str, Any], deadline: float) -> str | None:
        """The ticket's outcome so far, as JSON."""
        if ticket not in found:
            raise Refusal(404, ("ticket",), f"There is no ticket {ticket!r}, or it was closed long ago.")
        issued_at, closed_step, outcome = found[ticket]
        if outcome is None and (closed_step is not None or issued_at < deadline):
            raise Refusal(410, ("ticket",), f"{ticket!r} expired after {self.settings['ticket_seconds']:g} s.")
        return outcome  # type: ignore[no-any-return]

    def _close(self, action: str, outcomes: dict[str, Any]) -> None:
        step, keeps = self.counts.total() + len(outcomes), action == "settle"
        rows = [(step, encode(y).decode() if keeps else None, self.number, ticket) for ticket, y in outcomes.items()]
        self._sql.executemany("update tickets set closed_step = ?, outcome = ? where learner = ? and ticket = ?", rows)
        self._log(action, encode(list(outcomes.items())).decode(), len(outcomes))

    def _log(self, action: str, body: str, steps: int) -> None:
        if not steps:
            return
        self._sql.execute("insert into events values (?, ?, ?, ?)", [self.number, self.counts.total(), action, body])
        self.counts[action] += steps
        self._unsaved += weight_of(body, steps)
        if self._unsaved > _REPLAY_BYTES:
            self._save()

    def _save(self) -> None:
        """The snapshot before stays, with the events since, so that a recent outcome can always be corrected."""
        (before,) = self._sql.execute("select counts from learners where id = ?", [self.number]).fetchone()
        self._sql.execute(
            "update learners set base = snapshot, base_counts = counts, counts = ?, snapshot = ? where id = ?",
            [json.dumps(self.counts), snapshot_of(self.learner), self.number],
        )
        first = sum(json.loads(before).values())
        self._sql.execute("delete from events where learner = ? and step < ?", [self.number, first])
        self._unsaved = 0


def _digest(body: bytes) -> bytes:
    return hashlib.blake2b(body, digest_size=12).digest()


def _first_format_digest(question: Json) -> bytes:
    """Tickets from a file of format 1 were digested in this form."""
    stated = {"series": None} | question if "forecasts" in question else question
    return _digest(json.dumps(stated, sort_keys=True).encode())


def _field_named(message: str, question: Json) -> Place:
    """The field that the library's message is about, or else the first."""
    named = [name for name in reversed(question) if name.removesuffix("s") in message.lower()]
    return tuple([*named, *question][:1])


def _located(error: Exception, position: int, in_batch: bool, field: Place) -> Refusal:
    status, place, message = (
        (error.status, error.place, error.message) if isinstance(error, Refusal) else (409, field, str(error))
    )
    return Refusal(status, ("body", *[position] * in_batch, *place), message)


def _ticket_prefix() -> str:
    """Tickets sort by time, which keeps the newest on the same few pages of the file."""
    return f"{time.time_ns():x}-{token_hex(2)}"
