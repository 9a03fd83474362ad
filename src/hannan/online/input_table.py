"""A table of buyers or of probabilities: which column is which, and when each outcome is known."""

import os
from collections.abc import Collection
from typing import Any

import numpy as np

from hannan.errors import InputError
from hannan.files import read_table
from hannan.files.read import files_among, is_path
from hannan.numerics.arrays import Floats, as_floats, occurrence
from hannan.online.driver import AnyModel, OnlineDriver
from hannan.online.journal import Journal
from hannan.online.matching import Rows
from hannan.online.results import InputSummary
from hannan.report.schedule import schedule_in_words
from hannan.schedule import Timing
from hannan.schedule.timing import Block, Delay
from hannan.tables import Text, from_frame
from hannan.tables import names as usual
from hannan.tables.clock import read_beside, read_time, require_filled
from hannan.tables.flags import holds_flags
from hannan.tables.unclaimed import Unclaimed
from hannan.text import counted, quoted

_MOMENTS = usual.TIMES | usual.STEPS | usual.KNOWN
_GROUPS = usual.SERIES | usual.MODELS | {"product", "productid", "item", "sku", "store"}
_KEYS = _GROUPS | {
    owner + ending
    for owner in ("order", "customer", "user", "buyer", "client", "account", "invoice", "transaction", "session")
    for ending in ("", "id", "no", "number")
}


class InputTable:
    """`stated` maps each role to the column that the user named, or None. Saved names fill in the rest."""

    def __init__(self, source: Any, journal: Journal, stated: dict[str, str | None]) -> None:
        remembered = journal.head["columns"]
        key = stated["id"] or remembered.get("id")
        self._like, self._files = None if is_path(source) else source, files_among(source)
        self.table = table = (
            read_table(os.fspath(source), [key] if key else []) if is_path(source) else from_frame(source)
        )
        if not len(table):
            raise InputError(f"{table.source} has columns, but no rows of data.")
        named = {role: name for role, name in remembered.items() if usual.has(table, name)}
        named |= {role: name for role, name in (stated | {"id": key}).items() if name is not None}
        self.roles = {role: table.find(name) for role, name in named.items()}
        if len(set(self.roles.values())) < len(self.roles):
            raise InputError(f"{table.source}: one column cannot play two roles among {self.roles}.")
        self._journal, self._free = journal, Unclaimed(table, self.roles.values())
        self.notes: list[str] = []
        self.facts: dict[str, str] = {}

    def claim(self, role: str, words: Collection[str]) -> str | None:
        """The column for `role`: the one that was stated, or else the only one with a usual name."""
        return self._take(role, self._free.named(words))

    def could_claim(self, words: Collection[str]) -> bool:
        return bool(self._free.named(words))

    def claim_numbers(self, role: str, but: Collection[str] = ()) -> str | None:
        """The column for `role`, if only one of those left could hold it."""
        if role in self.roles:  # other columns are then not read, so a bad cell in one does no harm
            return self.roles[role]
        barred = {*self._free.named(_MOMENTS), *but}
        return self._take(role, [name for name in self._free.numeric() if name not in barred])

    def unused_flags(self) -> list[str]:
        """The columns of yes and no that have no role."""
        moments = self._free.named(_MOMENTS)
        return [name for name in self._free.names if name not in moments and holds_flags(self.table, name)]

    def missing(self, what: str, remedy: str) -> InputError:
        return InputError(f"{self.table.source} has no {what} among {quoted(self.table.columns)}. {remedy}")

    def within(self, role: str, high: float, remedy: str) -> Floats:
        """The numbers in the column for `role`, which must be from 0 to `high`."""
        values = self.table.numbers(name := self.roles[role])
        if (invalid := (values < 0) | (values > high)).any():
            row = int(invalid.argmax())
            raise InputError(f"{self.table.where(row, name)}: {values[row]:g} is not from 0 to {high:g}. {remedy}")
        return values

    def run(
        self,
        driver: OnlineDriver[AnyModel],
        given: Floats,
        outcome: Floats,
        block: Block,
        delay: Delay,
        dayfirst: bool | None,
    ) -> Floats:
        """Pass the rows through the journal and the driver. Returns the numbers issued and their probabilities."""
        journal, stated = self._journal, Timing.parse(block, delay)
        block = journal.setting("block", None if block is None else stated.block, "1")
        delay = journal.setting("delay", None if delay is None else stated.delay, "0")
        timing, dayfirst = Timing.parse(block, delay), journal.head.get("dayfirst") if dayfirst is None else dayfirst
        rows = Rows(as_floats(given), as_floats(outcome), *self._moments(timing, dayfirst), self._ids())
        journal.head |= {"columns": journal.head["columns"] | self.roles, "dayfirst": dayfirst}
        issued = journal.advance(driver, rows, timing, self.table.where)
        self._describe(timing)
        return issued

    def input_summary(self) -> InputSummary:
        """What the result keeps of the input: the columns that were used, and any others that hold text or keys."""
        table, kept = self.table, {*self.roles.values(), *self._free.named(_KEYS)}
        columns = {
            name: column
            for name, column in table.columns.items()
            if name in kept or (isinstance(column, Text) and not table.looks_numeric(name)) or self._is_key(name)
        }
        return InputSummary(columns, self.roles, self.facts, self.notes, self._journal.changes, self._like, self._files)

    def _is_key(self, name: str) -> bool:
        try:
            return usual.is_id(self.table, name)
        except InputError:  # it is named as a key, and some of its cells are not numbers
            return True

    def _take(self, role: str, candidates: list[str]) -> str | None:
        if role not in self.roles and (name := self._free.claim(candidates, role)) is not None:
            self.roles[role] = name
        return self.roles.get(role)

    def _moments(self, timing: Timing, dayfirst: bool | None) -> tuple[Floats, Floats, Floats]:
        table, free = self.table, self._free
        known = self.roles.get("known") or free.claim_moment(usual.KNOWN, "known")
        name = self.roles["time"] if "time" in self.roles else free.claim_time()
        hour = self.roles.get("hour") or free.claim_hour(name, dayfirst)
        self.roles |= {
            role: found for role, found in (("time", name), ("hour", hour), ("known", known)) if found is not None
        }
        if name is None and known:
            raise self.missing(f"times to compare {known!r} with", "Name their column with --time.")
        if name is None and not timing.needs_dates:
            self._journal.setting("times", "none")
            return np.full(len(table), np.nan), np.zeros(0), np.zeros(0)
        time = read_time(table, name, hour, dayfirst, timing.needs_dates, np.zeros(len(table), np.int32))
        self._journal.setting("times", "dates" if time.dated else "numbers")
        return read_beside(table, known, time, dayfirst), time.instant, time.wall

    def _ids(self) -> Any:
        if not self._journal.setting("id", "id" in self.roles):
            return np.zeros(0, np.str_)
        ids = self.table.keys(name := self.roles["id"])
        require_filled(self.table, name, ids.codes < 0)
        if (again := occurrence(ids.codes) > 0).any():
            raise InputError(f"{self.table.where(int(again.argmax()), name)} repeats an id. Give each row its own.")
        return ids.cells().astype(np.str_)

    def _describe(self, timing: Timing) -> None:
        self.facts["Columns"] = ", ".join(
            repr(name) if name == role else f"{name!r} as {role}" for role, name in self.roles.items()
        )
        rounds = (
            "rows that share a time go together" if "time" in self.roles else "one row at a time, in the table's order"
        )
        stated = schedule_in_words(timing, self.roles.get("known"))
        self.facts["Schedule"] = stated or f"{rounds}; each outcome is known before the next round"
        if changes := self._journal.changes:
            self.facts["State"] = (
                f"{counted(changes['new_rows'], 'new row')}, {changes['seen_rows']:,} seen before, "
                f"{counted(changes['new_outcomes'], 'new outcome')}. The figures cover its whole history."
            )
        if groups := [name for name in self._free.named(_GROUPS) if self.table.keys(name).labels.size > 1]:
            self.notes.append(
                f"All rows are learned as one, though {quoted(groups)} varies. Split the table to part them."
            )
