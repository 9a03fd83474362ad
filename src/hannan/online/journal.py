"""Every row that a seller or a calibrator has been given in tables, so that none is learned twice."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NotRequired, TypedDict

import numpy as np

from hannan.errors import InputError
from hannan.numerics.arrays import Floats, Integers
from hannan.online.driver import AnyModel, OnlineDriver, plan_one_series
from hannan.online.matching import Rows, Where, match
from hannan.online.saved import read_driver, read_driver_head, read_tickets, write_driver
from hannan.schedule import NEVER, Clock, Schedule, Timing
from hannan.storage.learned import as_records
from hannan.storage.store import Store, open_store
from hannan.storage.undo import undoable
from hannan.tables.table import Conventions
from hannan.text import counted


class _JournalHead(TypedDict):
    columns: dict[str, str]
    starts: list[int]  # where each table began
    dayfirst: NotRequired[bool | None]
    conventions: NotRequired[Conventions]


class Journal:
    """The rows seen so far. Without a store, it holds only the current table.

    The driver is saved as it was just after the last row was issued, before the remaining outcomes were learned.
    """

    def __init__(self, store: Store | None, kind: str, settings: Any) -> None:
        self._store, self.resumes = store, store is not None and not store.is_new
        self.head: dict[str, Any] = {"kind": kind, "live": False, "settings": {}, "columns": {}, "starts": []}
        self.changes: dict[str, int] | None = None
        self._waiting: Integers = np.zeros(0, np.int64)
        if store and self.resumes:
            self.head = read_driver_head(store, kind, settings)
            if self.head.get("live"):
                raise InputError(
                    f"{store.path} was saved from Python, and has no rows to match a table's by. "
                    "Go on from it with hannan.load, or use a new state file."
                )
            self._read_rows(store)

    def setting(self, name: str, stated: Any, default: Any = None) -> Any:
        """The saved value of a setting, or else `stated`, or else `default`. `stated` may not contradict the saved."""
        saved = self.head["settings"].setdefault(name, default if stated is None else stated)
        if self._store and stated is not None and stated != saved:
            shown = f": {saved}" if isinstance(saved, str | int | float) else ""
            raise InputError(
                f"{self._store.path} was begun with another choice of {name}{shown}. "
                "Keep to that, or start a new state from the whole history."
            )
        return saved

    def seed(self, stated: int | None) -> int:
        return self.setting("seed", stated, 0)  # type: ignore[no-any-return]

    def resume(self, driver: OnlineDriver[AnyModel]) -> None:
        """Copy any saved state into `driver`, which must be new."""
        if self._store and self.resumes:
            self._store.require(len(self._issued) == driver.model.outputs)
            self._tickets = read_tickets(self._store, self.head, self._saved, driver.model, self._waiting.size)
            read_driver(self._store, self.head, driver)

    def advance(self, driver: OnlineDriver[AnyModel], table: Rows, timing: Timing, where: Where) -> Floats:
        """Issue the new rows, save, and learn every outcome. Returns the model's outputs for each row."""
        if not self._store:
            self.rows, schedule = table, _plan(table, timing)
            issued, self._tickets = driver.run(schedule, table.given, table.outcome, driver.tickets, table.context)
            self._waiting = np.flatnonzero(schedule.release == NEVER)
        else:
            places, fresh, outcomes = self._enter(driver, table, where)
            if fresh.size:
                self._issue(driver, fresh, timing)
            if fresh.size or outcomes:
                tickets = as_records(self._tickets, driver.model.ticket_type)
                rest = {"issued": self._issued, "waiting": self._waiting, "tickets": tickets}
                self._store.write("rows", self.rows._asdict() | rest)
                write_driver(self._store, driver, self.head)
            self.changes = {"new_rows": fresh.size, "seen_rows": places.size - fresh.size, "new_outcomes": outcomes}
            issued = self._issued[:, places]
        self.conclude(driver)
        return issued

    def conclude(self, driver: OnlineDriver[AnyModel]) -> None:
        driver.conclude(self._tickets, self.rows.outcome[self._waiting])

    def _read_rows(self, store: Store) -> None:
        self._saved = saved = store.read("rows")
        size = store.array(saved, "given", np.float64, None).size
        saved.setdefault("context", np.zeros((size, 0)))
        shapes = dict.fromkeys(Rows._fields, (None,)) | {"context": (size, None)}
        self.rows = rows = Rows._make(
            store.array(saved, name, np.str_ if name == "ids" else np.float64, *shape) for name, shape in shapes.items()
        )
        self._issued = store.array(saved, "issued", np.float64, None, size)
        self._waiting = store.array(saved, "waiting", np.int64, None)
        starts = store.checked(self.head, _JournalHead)["starts"]
        store.require(size == rows.outcome.size == rows.known.size and rows.time.size == rows.wall.size)
        store.require({rows.time.size, rows.ids.size} <= {size, 0})
        store.require(all(0 <= row < size for row in [*self._waiting.tolist(), *starts]))

    def _enter(self, driver: OnlineDriver[AnyModel], table: Rows, where: Where) -> tuple[Integers, Integers, int]:
        """Add the table's rows. Returns their indices here, those still to be issued, and the count of new outcomes."""
        if self.resumes:
            assert self._store
            self._store.require(self.rows.context.shape[1] == table.context.shape[1])
            groups = len(self.head["settings"].get("by", ()))
            places, revised = match(self.rows, table, self.head["starts"], groups, where)
        else:
            places, revised = np.full(table.given.size, -1), np.zeros(table.given.size, bool)
            self.rows = Rows._make(column[:0] for column in table)
            self._issued, self._tickets = np.zeros((driver.model.outputs, 0)), driver.tickets
        new, before = places < 0, np.count_nonzero(~np.isnan(self.rows.outcome))
        places[new] = self.rows.given.size + np.arange(new.sum())
        if new.any():
            self.head["starts"].append(int(places.min()))
        added = (
            np.concatenate([old, column[new]]) if len(column) else old
            for old, column in zip(self.rows, table, strict=True)
        )
        self.rows = rows = Rows._make(added)
        self._issued = np.pad(self._issued, ((0, 0), (0, int(new.sum()))))

        came = np.isnan(rows.outcome[places]) & ~np.isnan(table.outcome)
        rows.outcome[places[came]], rows.known[places[came]] = table.outcome[came], table.known[came]
        rows.given[places[revised]] = table.given[revised]
        rows.context[places[revised]] = table.context[revised]
        withdrawn = np.isin(self._waiting, places[revised])
        driver.conclude(self._tickets[withdrawn], np.full(withdrawn.sum(), np.nan))
        self._waiting, self._tickets = self._waiting[~withdrawn], self._tickets[~withdrawn]
        return places, np.sort(places[new | revised]), int(np.count_nonzero(~np.isnan(rows.outcome)) - before)

    def _issue(self, driver: OnlineDriver[AnyModel], fresh: Integers, timing: Timing) -> None:
        whole, chosen = _plan(self.rows, timing), np.append(self._waiting, fresh)
        outcome, release = self.rows.outcome[chosen], whole.release[chosen]
        waits = (release == NEVER) | np.isnan(outcome)  # an outcome that is missing may come with a later table
        release = np.where(waits, NEVER, np.maximum(release, whole.round[fresh].min())).astype(np.int32)
        schedule = Schedule(whole.round[chosen], release, whole.pool_of_round, whole.horizon[chosen])
        given, context = self.rows.given[chosen], self.rows.context[chosen]
        self._issued[:, chosen], self._tickets = driver.run(schedule, given, outcome, self._tickets, context)
        self._waiting = chosen[waits]


@contextmanager
def open_journal(path: str | os.PathLike[str] | None, kind: str, settings: Any) -> Iterator[Journal]:
    """Open the journal in one transaction, which is committed on leaving. `settings` is the schema of its settings."""
    if path is None:
        yield Journal(None, kind, settings)
    else:
        with open_store(Path(path), writing=True) as store, undoable(store) as run:
            yield (journal := Journal(store, kind, settings))
            if changes := journal.changes:
                run.what = (
                    f"{counted(changes['new_rows'], 'row')} and {counted(changes['new_outcomes'], 'outcome')} added"
                )


def _plan(rows: Rows, timing: Timing) -> Schedule:
    if not rows.time.size:
        positions = np.arange(rows.given.size, dtype=np.float64)
        known = None if np.isnan(rows.known).all() else positions + np.nan_to_num(rows.known)
        return plan_one_series(Clock(positions, positions, None, known), timing)
    known = None if np.isnan(rows.known).all() else np.fmax(rows.known, rows.time)
    return plan_one_series(Clock(rows.time, rows.wall, None, known), timing)
