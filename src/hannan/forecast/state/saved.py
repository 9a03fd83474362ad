"""A saved combiner, open for reading or for one change.

The ledger is the data. What was learned is a cache of it, which is rebuilt when the rule has changed.
"""

from typing import Any, TypedDict

import numpy as np

from hannan.forecast.engine import Engine
from hannan.forecast.intake import Options
from hannan.forecast.setup import Setup
from hannan.forecast.state.entries import Labels, join, take
from hannan.forecast.state.head import read_head
from hannan.forecast.state.ledger import Ledger
from hannan.forecast.state.settings import describe, fill_in, refuse_contradictions
from hannan.numerics.arrays import Floats, Integers
from hannan.numerics.state import width
from hannan.storage import format_1
from hannan.storage.head import write_head
from hannan.storage.learned import Arrays, copy_by_name, learned_by
from hannan.storage.store import Bundle, Store
from hannan.tables.keys import Numbering


class _Slots(TypedDict):
    tracks: list[tuple[str, str, str]]  # each series level's series, pool and level


class Saved:
    """The engine stands as it did just after the last forecast. The rows still open then wait, with their tickets."""

    def __init__(self, store: Store, head: dict[str, Any], setup: Setup) -> None:
        self._store, self.head, self.setup = store, head, setup
        self.labels = Labels(head["labels"])
        self.ledger = Ledger(store, setup, self.labels, head["segments"])
        self.engine = Engine(setup)
        self.waiting: Integers = np.zeros(0, np.int64)
        self.tickets: list[Floats] = []
        self.renamed: dict[str, str] = {}
        self.replayed = False
        self._is_outdated = False
        if self.ledger.segments:
            self.engine.make_room(len(self.labels.experts))
            self._is_outdated = head.get("versions", {}) != self.engine.versions
            head["rule_changed"] = head.get("rule_changed", False) or self._is_outdated

    def rename_series(self, names: list[str]) -> None:
        """Give the series new labels. Call this before `load_engine`."""
        self.renamed, self.labels.series = dict(zip(self.labels.series, names, strict=True)), Numbering.of(names)

    def clear_ledger(self) -> None:
        self.ledger = Ledger(self._store, self.setup, self.labels, [])

    def load_engine(self) -> None:
        if not self.ledger.segments:
            return
        part = self._store.read("learned", _Slots)
        self._start_engine(part)
        self.waiting = self._store.array(part, "waiting", np.int64, None)
        rows = np.unique(self.waiting[(self.waiting >= 0) & (self.waiting < len(self.ledger))])
        self._store.require(rows.size == self.waiting.size)
        self.tickets = [np.zeros((rows.size, width(model.ticket_type))) for model in self.engine.models]
        learned = part if "versions" in self.head else format_1.of_combiner(part)
        if self._is_outdated or not copy_by_name(learned, self._learned()):
            self._start_engine(part)
            self._replay()
            if self.head.get("forgotten"):  # the older state knows more than the rows that are left
                copy_by_name(learned, self._learned())

    def write(self, learned: bool = True) -> None:
        """Write the changes. Pass `learned=False` if the engine and the tickets have not changed since loading."""
        if learned or self.replayed or "versions" not in self.head:
            slots = self.engine.slots
            layout = {"tracks": list(slots.series_levels), "cells": np.array(list(slots.cells), np.int32)}
            self._store.write("learned", layout | {"waiting": self.waiting} | self._learned())
        self.head |= {"labels": self.labels.to_json(), "segments": self.ledger.write()}
        self.head["versions"] = self.engine.versions
        self.head["revision"] = write_head(self._store, self.head)

    def _learned(self) -> Arrays:
        arrays: Arrays = {}
        for k, (model, tickets) in enumerate(zip(self.engine.models, self.tickets, strict=True)):
            arrays |= learned_by(model, tickets, f"{k}.")
        return arrays

    def _start_engine(self, part: Bundle) -> None:
        """Make an engine with the saved slots, and nothing learned."""
        self.engine, levels = Engine(self.setup), {"", *self.labels.levels}
        for series, pool, level in part["tracks"]:
            self._store.require(level in levels)
            self.engine.slots.add_series_level((self.renamed.get(series, series), pool, level))
        cells = self._store.array(part, "cells", np.int32, None, 2)
        self._store.require((cells >= 0).all() and (cells[:, 0] < len(self.engine.slots.series_levels)).all())
        for series_level, horizon in cells.tolist():
            self.engine.slots.add_cell(series_level, horizon)
        self.engine.make_room(len(self.labels.experts))

    def _replay(self) -> None:
        """Learn from the ledger, and make the open tickets again. The forecasts on record stay as they were issued."""
        entries = join(self.ledger.read())
        entries = take(entries, ~entries["replaced"])
        finished, self.replayed = self.engine.run(self.labels.panel_of(entries)), True
        if self.head["live"]:  # a stream takes each outcome as it comes, and a table only before its next forecast
            self.engine.observe_rest(finished)
            self._store.require(np.isin(self.waiting, entries["id"]).all())
        else:
            self.waiting = entries["id"][finished.waiting]
        self.tickets = finished.tickets(np.searchsorted(entries["id"], self.waiting))


def open_saved(store: Store, options: Options, head: dict[str, Any] | None = None) -> Saved:
    """Open a state with its saved options. `options` may not contradict them, and supplies a user's own code."""
    head = head or read_head(store)
    settings = head["settings"]
    setup = fill_in(options, settings, store.path).setup(levelled=bool(settings.get("level")))
    refuse_contradictions(settings, describe(setup), store.path)
    store.require(setup.forecast_type != "quantiles" or all(map(_is_level, head["labels"]["levels"])))
    return Saved(store, head, setup)


def _is_level(label: str) -> bool:
    try:
        return 0 < float(label) < 1
    except ValueError:
        return False
