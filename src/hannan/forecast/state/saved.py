"""A saved combiner, open for reading or for one change."""

from dataclasses import fields
from operator import index
from typing import Any
from uuid import uuid4

import numpy as np

from hannan.errors import InputError
from hannan.forecast.engine import Engine, learned_arrays
from hannan.forecast.intake import Options, Roles
from hannan.forecast.setup import Setup
from hannan.forecast.slots import Numbering
from hannan.forecast.state.entries import Labels
from hannan.forecast.state.ledger import Ledger
from hannan.forecast.state.settings import describe, fill_in, refuse_contradictions
from hannan.numerics.arrays import Floats, Integers
from hannan.numerics.state import restore
from hannan.storage.store import Store

KIND = "combiner"


def read_head(store: Store) -> dict[str, Any]:
    head = store.read("head")
    if head.get("kind") != KIND:
        raise InputError(f"{store.path} does not hold a combiner.")
    with store.decoding():
        counts = [head.get(name, 0) for name in ("replaced", "forgotten")] + [head.get("history") or 0]
        kinds = [type(head[name]) for name in ("live", "relearned", "zoned", "revision", "settings", "constants")]
        if kinds != [bool, bool, bool, str, dict, dict] or min(map(index, counts)) < 0 or not head.get("ticks", 0) >= 0:
            raise ValueError
    return head


def new_head(settings: dict[str, Any], live: bool, dated: bool, has_issued: bool, has_known: bool) -> dict[str, Any]:
    labels = {"dated": dated, "has_issued": has_issued, "has_known": has_known}
    blank = {"segments": [], "relearned": False, "zoned": False, "constants": {}}
    return {"kind": KIND, "live": live, "settings": settings, "labels": labels, **blank}


class Saved:
    """The engine stands as it did just after the last forecast. The rows still open then wait, with their tickets."""

    def __init__(self, store: Store, head: dict[str, Any], setup: Setup) -> None:
        self._store, self.head, self.setup = store, head, setup
        with store.decoding():
            self.labels = Labels(head["labels"])
            self.ledger = Ledger(store, setup, self.labels, head["segments"])
        self.engine = Engine(setup)
        self.waiting: Integers = np.zeros(0, np.int64)
        self.tickets: list[Floats] = []
        self.renamed: dict[str, str] = {}

    def rename_series(self, names: list[str]) -> None:
        """Before the engine is loaded."""
        self.renamed, self.labels.series = dict(zip(self.labels.series, names, strict=True)), Numbering.of(names)

    def load_engine(self) -> None:
        if not self.ledger.segments:
            return
        saved, slots = self._store.read("learned"), self.engine.slots
        with self._store.decoding():
            for series, pool, level in saved["tracks"]:
                slots.add_series_level((self.renamed.get(series, series), pool, level))
            for series_level, horizon in saved["cells"].tolist():
                slots.add_cell(range(len(slots.series_levels))[series_level], abs(horizon))
            self.engine.make_room(len(self.labels.experts))
            self.waiting = saved["waiting"]
            rows = np.unique(self.waiting[(self.waiting >= 0) & (self.waiting < len(self.ledger))])
            if self.waiting.dtype != np.int64 or rows.shape != self.waiting.shape:
                raise ValueError
            for k, model in enumerate(self.engine.models):
                restore(model, {name: saved[f"{k}.{name}"] for name in learned_arrays(model)})
                self.tickets.append(
                    saved[f"{k}.tickets"].reshape(self.waiting.size, model.ticket_size).astype(float, copy=False)
                )

    def write(self, learned: bool = True) -> None:
        if learned:
            slots = self.engine.slots
            bundle = {
                "tracks": list(slots.series_levels),
                "cells": np.array(list(slots.cells), np.int32),
                "waiting": self.waiting,
            }
            for k, (model, tickets) in enumerate(zip(self.engine.models, self.tickets, strict=True)):
                bundle |= {
                    f"{k}.{name}": array for name, array in (learned_arrays(model) | {"tickets": tickets}).items()
                }
            self._store.write("learned", bundle)
        self.head |= {"labels": self.labels.to_json(), "segments": self.ledger.write(), "revision": uuid4().hex}
        self._store.write("head", self.head)


def open_saved(store: Store, options: Options, head: dict[str, Any] | None = None) -> Saved:
    """With the options that it was begun with. `options` may not contradict them, and supplies a user's own code."""
    with store.decoding():
        head = head or read_head(store)
        settings = head["settings"]
        for name in ("experts", "ignore", "compare", *(field.name for field in fields(Roles))):
            ",".join(settings.get(name) or "")  # each is a name or a list of them
        setup = fill_in(options, settings, store.path).setup(levelled=bool(settings.get("level")))
        refuse_contradictions(settings, describe(setup), store.path)
        return Saved(store, head, setup)
