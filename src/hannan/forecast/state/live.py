"""Saving and loading a combiner that is fed a row at a time."""

import warnings
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hannan.errors import InputError
from hannan.forecast.engine import Engine, Issued
from hannan.forecast.intake import Options
from hannan.forecast.panel import Panel
from hannan.forecast.state.entries import issued_in, take
from hannan.forecast.state.head import KIND, new_head, read_head
from hannan.forecast.state.saved import Saved, open_saved
from hannan.forecast.state.settings import describe
from hannan.numerics.arrays import Floats, Integers
from hannan.online.waiting import decode, encode, hashable
from hannan.storage.head import holds_own_save
from hannan.storage.store import Store, open_store


class Origin(NamedTuple):
    """The file that holds the earlier part of a combiner's ledger."""

    path: Path
    revision: str
    live: bool  # False if tables made it


class Retention(NamedTuple):
    """How much a combiner keeps, and how much it has dropped. These are fields of its head."""

    history: int | None = None  # how many of the latest rows are kept, if not all
    forgotten: int = 0  # how many rows that has dropped
    max_open: int | None = None
    expired: int = 0
    rule_changed: bool = False  # whether an earlier version of the rule issued some rows


class Blank(NamedTuple):
    """A combiner that has issued nothing."""

    engine: Engine
    names: list[str]
    origin: Origin | None
    retention: Retention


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
    retention: Retention

    def trimmed(self) -> "Snapshot":
        """With only the rows that wait, and the latest: its `history` of them, or else one."""
        history, forgotten = self.retention.history, self.retention.forgotten
        kept = np.union1d(self.waiting, np.arange(self.ids.size)[-(history or 1) :])
        return replace(
            self,
            panel=self.panel.take(kept),
            issued=issued_in(take(self.issued._asdict(), kept)),
            keys=[self.keys[line] for line in kept],
            ids=self.ids[kept],
            waiting=np.searchsorted(kept, self.waiting),
            retention=self.retention._replace(forgotten=forgotten + (self.ids.size - kept.size if history else 0)),
        )


def save(snapshot: Snapshot, path: Path, overwrite: bool) -> Snapshot:
    """Write the snapshot, and return what the combiner must still hold: the rows that wait, and the latest."""
    snapshot = snapshot.trimmed() if snapshot.retention.history else snapshot
    is_new, origin = snapshot.ids < 0, snapshot.origin
    if origin and not origin.live and is_new.any():
        raise InputError(
            f"{origin.path} follows the times of a table, which forecasts made one at a time do not have. "
            "To add to it, use hannan.combine(table, state=…)."
        )
    with open_store(path, writing=True) as store:
        head = _take_over(store, origin, overwrite, afresh=bool(snapshot.retention.history))
        if origin and not origin.live and head:
            return snapshot
        ids = snapshot.ids.copy() if head else np.full(is_new.size, -1)
        setup = snapshot.engine.setup
        saved = Saved(store, head or new_head(describe(setup), True, False, True, True), setup)
        entries = saved.labels.entries_of(snapshot.panel) | snapshot.issued._asdict() | {"id": ids}
        entries |= {"horizon": snapshot.panel.horizon, "key": np.array(list(map(encode, snapshot.keys)), np.str_)}
        saved.ledger.amend(take(entries, ids >= 0))
        new = take(entries, ids < 0)
        del new["id"]
        new["time"] = new["wall"] = (
            snapshot.retention.forgotten + len(saved.ledger) + np.arange(1.0, new["time"].size + 1)
        )
        ids[ids < 0] = saved.ledger.append(new)
        saved.engine, saved.waiting, saved.tickets = snapshot.engine, ids[snapshot.waiting], snapshot.tickets
        saved.head |= {"ticks": snapshot.ticks, **snapshot.retention._asdict()}
        saved.write()
    return replace(snapshot, ids=ids, origin=Origin(path.resolve(), saved.head["revision"], True)).trimmed()


def load(path: Path, options: Options) -> Snapshot | Blank:
    with open_store(path) as store:
        saved = open_saved(store, options)
        saved.load_engine()
        head, size = saved.head, len(saved.ledger)
        origin = Origin(path.resolve(), head["revision"], head["live"])
        retention = Retention(**{name: head[name] for name in Retention._fields if name in head})
        if not size:
            return Blank(saved.engine, list(saved.labels.experts), origin, retention)
        ids = np.arange(size) if retention.history else np.union1d(saved.waiting, [size - 1])
        entries, waiting = saved.ledger.rows(ids), np.searchsorted(ids, saved.waiting)
        store.require("key" in entries or not origin.live)
    panel, tickets = saved.labels.panel_of(entries), saved.tickets
    keys: list[Hashable] = _keys(entries["key"], waiting) if origin.live else [None] * ids.size
    if not origin.live:  # there is no schedule from here on, so every outcome that has come counts
        if waiting.size:
            saved.engine.conclude(saved.engine.run(panel.take(waiting), tickets))
        waiting, tickets = waiting[:0], [own[:0] for own in tickets]
    rows = panel, issued_in(entries), keys, ids, waiting, tickets
    return Snapshot(saved.engine, *rows, head.get("ticks", 0.0), origin, retention)


def _keys(encoded: Iterable[str], waiting: Integers) -> list[Hashable]:
    """Format 1 could save two waiting keys as one text. The earlier is then `(key, "earlier")`."""
    keys, taken = [hashable(decode(text)) for text in encoded], set()
    for line in reversed(waiting.tolist()):
        while keys[line] in taken:
            keys[line] = keys[line], "earlier"
        taken.add(keys[line])
    return keys


def _take_over(store: Store, origin: Origin | None, overwrite: bool, afresh: bool) -> dict[str, Any] | None:
    """Make `store` hold the earlier part of the ledger and nothing else, and return its head; `afresh`, empty it."""
    if holds_own_save(store, KIND, [origin.revision] if origin else [], overwrite) and not afresh:
        return read_head(store)
    origin = None if afresh else origin
    if origin and origin.path != store.path.resolve() and origin.path.exists():
        with open_store(origin.path) as source:
            if holds_own_save(source, KIND, [origin.revision], overwrite=True):
                store.replace_with(source)
                return read_head(store)
    if origin and not origin.live:
        raise InputError(f"{origin.path} has changed or gone since it was loaded, so it cannot be copied.")
    if origin:
        warnings.warn(f"{origin.path} has changed or gone, so the ledger in {store.path} starts here.", stacklevel=5)
    store.replace_with(None)
    return None
