"""A table of buyers or of probabilities: which column is which, and when each outcome is known."""

import os
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from hannan.errors import InputError
from hannan.files import read_table
from hannan.files.read import files_among, is_path
from hannan.numerics.arrays import Floats, as_floats, occurrence
from hannan.online.driver import AnyModel, OnlineDriver
from hannan.online.journal import Journal
from hannan.online.look_ahead import questions
from hannan.online.look_ahead.folds import find_fold, fold_codes, fold_spans
from hannan.online.look_ahead.history import History
from hannan.online.matching import Rows
from hannan.online.results import InputSummary
from hannan.report.schedule import schedule_in_words
from hannan.schedule import Clock, Timing
from hannan.schedule.timing import Block, Delay
from hannan.tables import Text, from_frame, twin_keys
from hannan.tables import names as usual
from hannan.tables.clock import read_beside, read_time, require_filled
from hannan.tables.flags import holds_flags
from hannan.tables.frames import snapshot
from hannan.tables.moments import read_moments
from hannan.tables.table import Conventions, fold
from hannan.tables.unclaimed import Unclaimed
from hannan.text import counted, quoted

_MOMENTS = usual.TIMES | usual.STEPS | usual.KNOWN
_GROUPS = usual.SERIES | usual.MODELS | {"product", "productid", "item", "sku", "store"}
_KEYS = _GROUPS | {
    owner + ending
    for owner in ("order", "customer", "user", "buyer", "client", "account", "invoice", "transaction", "session")
    for ending in ("", "id", "no", "number")
}
_HOW_TO_SAY = (
    "Say when the outcomes came: --known COLUMN; --block day (or week, or a number of times) for a block decided at "
    "once; --delay N for outcomes that come N rounds late; or --delay 0 if each was known before the next row."
)


class InputTable:
    """`stated` maps each role to the column that the user named, or None. Saved names fill in the rest."""

    def __init__(self, source: Any, journal: Journal, stated: dict[str, str | None]) -> None:
        remembered = journal.head["columns"]
        key = stated["id"] or remembered.get("id")
        self._like, self._files = None if is_path(source) else snapshot(source), files_among(source)
        earlier = Conventions(*journal.head.get("conventions", ()))
        if is_path(source):
            self.table = table = read_table(os.fspath(source), [key] if key else [], earlier=earlier)
        else:
            self.table = table = replace(from_frame(source), earlier=earlier)
        if not len(table):
            raise InputError(f"{table.source} has columns, but no rows of data.")
        named = {role: name for role, name in remembered.items() if usual.has(table, name)}
        named |= {role: name for role, name in (stated | {"id": key}).items() if name is not None}
        self.roles = {role: table.find(name) for role, name in named.items()}
        if len(set(self.roles.values())) < len(self.roles):
            raise InputError(f"{table.source}: one column cannot play two roles among {self.roles}.")
        self._journal, self._free = journal, Unclaimed(table, self.roles.values())
        self.lists: dict[str, list[str]] = {}  # the roles that several columns may share
        self.notes: list[str] = []
        self.facts: dict[str, str] = {}

    def state(self, role: str, name: str) -> None:
        """Give a column that the user named its `role`."""
        if (found := self.table.find(name)) not in (*self._free.names, self.roles.get(role)):
            raise InputError(f"{self.table.source}: one column cannot play two roles, as {found!r} would.")
        self.roles[role] = found
        self._free.names = [other for other in self._free.names if other != found]

    def claim(self, role: str, words: Collection[str]) -> str | None:
        """The column for `role`: the one that was stated, or else the only one with a usual name."""
        return self._take(role, self._free.named(words))

    def claim_list(self, role: str, stated: usual.Names) -> list[str]:
        """The columns for a role that several may share: as stated, or else as in the state. They cannot change."""
        table, journal = self.table, self._journal
        is_none = isinstance(stated, str) and usual.plain(stated) == "none" and not usual.has(table, stated)
        names = None if stated is None else [] if is_none else usual.find_all(table, stated)
        if journal.resumes:
            saved = journal.head["settings"].setdefault(role, [])
            names = None if names is None or set(map(fold, names)) == set(map(fold, saved)) else names
        self.lists[role] = found = usual.find_all(table, journal.setting(role, names, []))
        for other, name in self.roles.items():
            if name in found and other != "time":
                raise InputError(f"{table.source}: one column cannot play two roles, as {name!r} would.")
        self._free.names = [name for name in self._free.names if name not in found]
        return found

    def check_spelling(self, names: list[str]) -> None:
        """Refuse the labels of these columns that differ only in case or spacing."""
        twin_keys.check_spelling(self.table, names, None)

    def unused(self) -> list[str]:
        """The columns that have no role, and could not be times."""
        moments = self._free.named(_MOMENTS)
        return [name for name in self._free.names if name not in moments]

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
        return [name for name in self.unused() if holds_flags(self.table, name)]

    def missing(self, what: str, remedy: str) -> InputError:
        return InputError(f"{self.table.source} has no {what} among {quoted(self.table.columns)}. {remedy}")

    def within(self, name: str, high: float, remedy: str) -> Floats:
        """The numbers in a column, which must be from 0 to `high`."""
        values = self.table.numbers(name)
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
        context: Floats | None = None,
        events: Floats | None = None,
    ) -> Floats:
        """Pass the rows through the journal and the driver. Returns the model's outputs for each row.

        `events` are what the numbers `given` forecast, if they are forecasts.
        """
        journal, stated = self._journal, Timing.parse(block, delay)
        order_in_doubt = delay is None and not journal.resumes
        schedule_in_doubt = order_in_doubt and block is None
        block = journal.setting("block", None if block is None else stated.block, "1")
        delay = journal.setting("delay", None if delay is None else stated.delay, "0")
        timing, dayfirst = Timing.parse(block, delay), journal.head.get("dayfirst") if dayfirst is None else dayfirst
        context = np.zeros((given.size, 0)) if context is None else as_floats(context)
        rows = Rows(as_floats(given), as_floats(outcome), *self._moments(timing, dayfirst), self._ids(), context)
        forecasts, judged = events is not None, outcome if events is None else events
        if order_in_doubt and "time" not in self.roles:
            self._check_order(rows._replace(outcome=judged), forecasts)
        rows = self._by_folds(rows, schedule_in_doubt)
        if schedule_in_doubt and not {"known", "fold"} & self.roles.keys():
            self._check_schedule(rows._replace(outcome=judged), forecasts)
        journal.head |= {"columns": journal.head["columns"] | self.roles, "dayfirst": dayfirst}
        journal.head["conventions"] = self.table.conventions(map(self.roles.get, ("time", "known")))
        issued = journal.advance(driver, rows, timing, self.table.where)
        self._describe(timing)
        return issued

    def input_summary(self) -> InputSummary:
        """What the result keeps of the input: the columns that were used, and any others that hold text or keys."""
        table, kept = self.table, {*self.roles.values(), *chain(*self.lists.values()), *self._free.named(_KEYS)}
        columns = {
            name: column
            for name, column in table.columns.items()
            if name in kept or (isinstance(column, Text) and not table.looks_numeric(name)) or self._is_key(name)
        }
        roles = self.roles | {role: names for role, names in self.lists.items() if names}
        return InputSummary(columns, roles, self.facts, self.notes, self._journal.changes, self._like, self._files)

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

    def _by_folds(self, rows: Rows, may_guess: bool) -> Rows:
        """With a backtest's folds as the rounds."""
        one = np.zeros(len(self.table), np.int32)
        time = rows.time if rows.time.size else np.arange(one.size, dtype=np.float64)
        if may_guess and (name := find_fold(self.table, self._free.names, time, one)):
            self._take("fold", [name])
        if "fold" not in self.roles or (folds := fold_codes(self.table, self.roles["fold"])) is None:
            return rows
        last = fold_spans(folds, time, one)[1]
        return rows._replace(known=np.fmax(rows.known, last) if rows.time.size else last - time)

    def _check_order(self, rows: Rows, forecasts: bool) -> None:
        table, settled = self.table, ~np.isnan(rows.outcome)
        labels = [name for name in self._free.names if self._is_label(name)]
        waiting = ~settled & ~np.isnan(rows.given)
        questions.ask_about_order(table, labels, np.zeros(len(table), np.int32), waiting)
        events = rows.outcome[settled]
        if forecasts and np.count_nonzero(np.diff(events)) == 1 and min(events.sum(), (1 - events).sum()) >= 20:
            raise InputError(
                f"{table.source} is sorted by its outcomes, which gives them away. {questions.HOW_TO_ORDER}"
            )

    def _is_label(self, name: str) -> bool:
        try:
            return bool(usual.why_no_forecast(self.table, name))
        except InputError:  # a fault in a column that is not used stops nothing
            return False

    def _check_schedule(self, rows: Rows, forecasts: bool) -> None:
        table, one = self.table, np.zeros(len(self.table), np.int32)
        dated = self._journal.head["settings"]["times"] == "dates"
        for name in self._free.dated() if dated else []:
            with suppress(InputError):
                other = read_moments(table, name, self._journal.head.get("dayfirst")).wall
                if not (other > rows.wall).any():  # an earlier date, such as a sign-up, holds nothing back
                    continue
            raise InputError(
                f"{table.source}: {name!r} holds dates as well as {self.roles['time']!r}. If it says when each "
                "outcome was known, give it as --known; otherwise give --delay 0."
            )
        questions.ask_about_horizons(
            table, self._free.names + self.lists.get("by", []) if forecasts else [], _HOW_TO_SAY
        )
        if not forecasts:
            return
        if dated and (steps := np.diff(np.unique(rows.time))).size > 1 and np.mean(steps == steps.min()) > 0.75:
            # Events, such as clicks, come at any time. Forecasts for a regular clock are often made a day at once.
            name = self.roles.get("hour") or self.roles["time"]
            questions.ask_about_hours(table, name, Clock(rows.time, rows.wall), one, _HOW_TO_SAY)
        time = rows.time if rows.time.size else np.arange(one.size, dtype=np.float64)
        history = History.sample(one, time, rows.outcome, rows.given[:, None])
        questions.ask_about_steps(table, history, rows.wall if dated else None, _HOW_TO_SAY)

    def _ids(self) -> Any:
        if not self._journal.setting("id", "id" in self.roles):
            return np.zeros(0, np.str_)
        ids = self.table.keys(name := self.roles["id"])
        require_filled(self.table, name, ids.codes < 0)
        if (again := occurrence(ids.codes) > 0).any():
            raise InputError(f"{self.table.where(int(again.argmax()), name)} repeats an id. Give each row its own.")
        return ids.cells().astype(np.str_)

    def _describe(self, timing: Timing) -> None:
        single = [repr(name) if name == role else f"{name!r} as {role}" for role, name in self.roles.items()]
        lists = [f"{role.replace('_', ' ')} {quoted(names)}" for role, names in self.lists.items() if names]
        self.facts["Columns"] = "; ".join(filter(None, [", ".join(single), *lists]))
        rounds = (
            "rows that share a time go together" if "time" in self.roles else "one row at a time, in the table's order"
        )
        known = f"the end of each {self.roles['fold']}" if "fold" in self.roles else None
        stated = schedule_in_words(timing, self.roles.get("known", known))
        self.facts["Schedule"] = stated or f"{rounds}; each outcome is known before the next round"
        if changes := self._journal.changes:
            self.facts["State"] = (
                f"{counted(changes['new_rows'], 'new row')}, {changes['seen_rows']:,} seen before, "
                f"{counted(changes['new_outcomes'], 'new outcome')}. The figures cover its whole history."
            )
