"""A learner rebuilt from a snapshot and the events since. Nothing here touches the file, so it runs in any thread."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from msgspec.json import decode, encode

from hannan.errors import InputError
from hannan.loading import load
from hannan.service.kinds import LearnerKind
from hannan.service.messages import Outcome, Refusal

_STEP_BYTES = 100  # what a step costs to replay, besides its text


class Event(NamedTuple):
    step: int  # the first
    action: str
    body: str  # JSON: for each step, its ticket and its question or outcome


class History(NamedTuple):
    snapshot: bytes
    counts: Counter[str]  # of the steps in the snapshot, by action
    events: list[Event]
    told: dict[str, str]  # the answer that each ticket got
    latest_step: int  # of the latest snapshot, which may be later than this one


class Replayed(NamedTuple):
    learner: Any
    counts: Counter[str]
    unsaved: int  # the weight of the events since the latest snapshot
    latest: bytes | None  # that snapshot anew, if the replay began before it


@contextmanager
def scratch_file(name: str = "learner") -> Iterator[Path]:
    with TemporaryDirectory() as folder:
        yield Path(folder, name)


def snapshot_of(learner: Any) -> bytes:
    with scratch_file() as path:
        learner.save(path)
        return path.read_bytes()


def restored(snapshot: bytes) -> Any:
    with scratch_file() as path:
        path.write_bytes(snapshot)
        return load(path)


def weight_of(body: str, steps: int) -> int:
    return len(body) + _STEP_BYTES * steps


def replay(kind: LearnerKind, history: History) -> Replayed:
    """If a changed rule or a corrected outcome now gives another answer, what the client was told is kept."""
    learner, counts, unsaved, latest = restored(history.snapshot), history.counts.copy(), 0, None
    for event in history.events:
        steps = decode(event.body)
        for ticket, given in steps:
            if event.action != "ask":
                kind.settle(learner, ticket, given)
            else:
                answer, told = encode(kind.ask(learner, ticket, given)).decode(), history.told.get(ticket)
                if told and told != answer and decode(answer) | decode(told) != decode(answer):
                    learner._restate(ticket, kind.issued_in(learner, decode(told)))
        counts[event.action] += len(steps)
        unsaved += weight_of(event.body, len(steps))
        if counts.total() == history.latest_step:
            latest, unsaved = snapshot_of(learner), 0
    return Replayed(learner, counts, unsaved, latest)


def corrected(kind: LearnerKind, history: History, given: Outcome) -> tuple[Event, Replayed]:
    """The event that settled a ticket, with the right outcome in it, and a replay with that."""
    for place, event in reversed(list(enumerate(history.events))):
        if event.action == "settle" and given.ticket in (outcomes := dict(decode(event.body))):
            events = history.events.copy()
            events[place] = event._replace(body=encode([*(outcomes | {given.ticket: given.outcome}).items()]).decode())
            try:
                return events[place], replay(kind, history._replace(events=events))
            except InputError as error:
                raise Refusal(409, ("body", "outcome"), str(error)) from None
    raise Refusal(410, ("body", "ticket"), f"{given.ticket!r} was settled too long ago to correct.")
