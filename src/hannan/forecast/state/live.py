"""Saving and loading a combiner that is fed a row at a time."""

import json
import warnings
from collections.abc import Hashable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hannan.errors import InputError
from hannan.forecast.engine import Engine, Issued
from hannan.forecast.intake import Options
from hannan.forecast.panel import Panel
from hannan.forecast.state.entries import issued_in, take
from hannan.forecast.state.saved import Saved, new_head, open_saved, read_head
from hannan.forecast.state.settings import describe
from hannan.numerics.arrays import Floats, Integers
from hannan.storage.store import Store, open_store


class Origin(NamedTuple):
    """The file that holds the earlier part of a combiner's ledger."""

    path: Path
    revision: str
    live: bool  # False if tables made it


class Blank(NamedTuple):
    """A combiner that has issued nothing."""

    engine: Engine
    names: list[str]
    origin: Origin | None
    history: int | None


@dataclass(frozen=True)
class Snapshot:
    """A combiner's engine, and the rows that it holds in memory. Its clock counts forecasts and outcomes."""

    engine: Engine
    panel: Panel
    issued: Issued
    keys: list[Hashable]
    ids: Integers  # in the ledger, or −1 if not saved yet
    waiting: Integers  # positions among these rows
    tickets: list[Floats]
    ticks: float
    origin: Origin | None
    history: int | None = None  # how many of the latest rows are kept, if not all
    forgotten: int = 0  # how many rows that has dropped

    def trimmed(self) -> "Snapshot":
        """With only the rows that wait, and the latest: its `history` of them, or else one."""
        kept = np.union1d(self.waiting, np.arange(self.ids.size)[-(self.history or 1) :])
        return replace(
            self,
            panel=self.panel.take(kept),
            issued=issued_in(take(self.issued._asdict(), kept)),
            keys=[self.keys[line] for line in kept],
            ids=self.ids[kept],
            waiting=np.searchsorted(kept, self.waiting),
            forgotten=self.forgotten + (self.ids.size - kept.size if self.history else 0),
        )


def save(snapshot: Snapshot, path: Path, overwrite: bool) -> Snapshot:
    """Returns what the combiner must still hold: the rows that wait, and the latest."""
    snapshot = snapshot.trimmed() if snapshot.history else snapshot
    is_new, origin = snapshot.ids < 0, snapshot.origin
    if origin and not origin.live and is_new.any():
        raise InputError(
            f"{origin.path} follows the times of a table, which forecasts made one at a time do not have. "
            "To add to it, use hannan.combine(table, state=…)."
        )
    with open_store(path, writing=True) as store:
        head = _take_over(store, origin, overwrite, afresh=bool(snapshot.history))
        if origin and not origin.live and head:
            return snapshot
        ids = snapshot.ids.copy() if head else np.full(is_new.size, -1)
        setup = snapshot.engine.setup
        saved = Saved(store, head or new_head(describe(setup), True, False, True, True), setup)
        entries = saved.labels.entries_of(snapshot.panel) | snapshot.issued._asdict() | {"id": ids}
        entries |= {"horizon": snapshot.panel.horizon, "key": np.array(list(map(_encode, snapshot.keys)), np.str_)}
        saved.ledger.amend(take(entries, ids >= 0))
        new = take(entries, ids < 0)
        del new["id"]
        new["time"] = new["wall"] = snapshot.forgotten + len(saved.ledger) + np.arange(1.0, new["time"].size + 1)
        ids[ids < 0] = saved.ledger.append(new)
        saved.engine, saved.waiting, saved.tickets = snapshot.engine, ids[snapshot.waiting], snapshot.tickets
        saved.head |= {"ticks": snapshot.ticks, "history": snapshot.history, "forgotten": snapshot.forgotten}
        saved.write()
    return replace(snapshot, ids=ids, origin=Origin(path.resolve(), saved.head["revision"], True)).trimmed()


def load(path: Path, options: Options) -> Snapshot | Blank:
    with open_store(path) as store, store.decoding():
        saved = open_saved(store, options)
        saved.load_engine()
        head, size = saved.head, len(saved.ledger)
        origin, history = Origin(path.resolve(), head["revision"], head["live"]), head.get("history")
        if not size:
            return Blank(saved.engine, list(saved.labels.experts), origin, history)
        ids = np.arange(size) if history else np.union1d(saved.waiting, [size - 1])
        entries, waiting = saved.ledger.rows(ids), np.searchsorted(ids, saved.waiting)
        panel = saved.labels.panel_of(entries)
        keys: list[Hashable] = list(map(_decode, entries["key"])) if origin.live else [None] * ids.size
        if not origin.live:  # there is no schedule from here on, so every outcome that has come counts
            saved.engine.conclude(saved.engine.run(panel.take(waiting), saved.tickets))
            waiting, saved.tickets = waiting[:0], [tickets[:0] for tickets in saved.tickets]
        rows = panel, issued_in(entries), keys, ids, waiting, saved.tickets
        return Snapshot(saved.engine, *rows, head.get("ticks", 0.0), origin, history, head.get("forgotten", 0))


def as_saved(key: Hashable) -> Hashable:
    """What a key is after saving and loading: JSON's own kinds stay, and anything else becomes its text."""
    return _decode(_encode(key))


def _take_over(store: Store, origin: Origin | None, overwrite: bool, afresh: bool) -> dict[str, Any] | None:
    """Make `store` hold the earlier part of the ledger and nothing else, and return its head; `afresh`, empty it."""
    if not store.is_new:
        if origin and (head := read_head(store))["revision"] == origin.revision:
            if not afresh:
                return head
        elif not overwrite:
            raise InputError(
                f"{store.path} holds forecasts that this combiner does not, and saving would lose them. "
                "Go on from them with hannan.load, save to another path, or pass overwrite=True."
            )
    origin = None if afresh else origin
    if origin and origin.path != store.path.resolve() and origin.path.exists():
        with open_store(origin.path) as source:
            if (head := read_head(source))["revision"] == origin.revision:
                store.replace_with(source)
                return head
    if origin and not origin.live:
        raise InputError(f"{origin.path} has changed or gone since it was loaded, so it cannot be copied.")
    if origin:
        warnings.warn(f"{origin.path} has changed or gone, so the ledger in {store.path} starts here.", stacklevel=4)
    store.replace_with(None)
    return None


def _encode(key: Hashable) -> str:
    return json.dumps(key, default=lambda part: part.item() if isinstance(part, np.number) else str(part))


def _decode(text: str) -> Hashable:
    def hashable(part: Any) -> Hashable:
        return tuple(map(hashable, part)) if isinstance(part, list) else part

    return hashable(json.loads(text))
