"""Rows of the ledger, as a dict of arrays, and their conversion to and from panels."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hannan.forecast.engine import Issued
from hannan.forecast.panel import Panel
from hannan.forecast.setup import LARGEST_VALUE, MOST_ROWS, Setup
from hannan.numerics.arrays import Codes, as_floats, last_rows
from hannan.schedule import Clock
from hannan.storage.store import Store
from hannan.tables import Text
from hannan.tables.keys import Numbering

Entries = dict[str, NDArray[Any]]
AMENDABLE = ("outcomes", "known", "flags", "replaced")  # all else stays as it was issued
_TYPES = {
    **dict.fromkeys(("time", "wall", "issued", "known", "outcomes", "forecast", "experts", "weights", "ends"), "f8"),
    **dict.fromkeys(("series", "level", "horizon"), "i4"),
    **{"flags": "u1", "replaced": "?"},
}
_WHILE_ASLEEP = {"experts": np.nan, "weights": 0.0, "quantiles": np.nan}
_OPTIONAL = ("quantiles", "sample_weights")  # empty in the rows of a table that had no such columns


def amendable(entries: Entries) -> list[str]:
    """A row's weight, such as its revenue, may come with its outcome."""
    return [name for name in (*AMENDABLE, "sample_weights") if name in entries]


def take(entries: Entries, rows: NDArray[Any] | slice) -> Entries:
    return {name: column[rows] for name, column in entries.items()}


def join(parts: Sequence[Entries]) -> Entries:
    """One after another, with the columns that all of them have, and the optional ones that any has."""
    for name in _OPTIONAL:
        if (given := next((part[name] for part in parts if name in part), None)) is not None:
            parts = [part if name in part else part | {name: _empty(part, given)} for part in parts]
    names = [name for name in parts[0] if all(name in part for part in parts)]
    return {name: np.concatenate([part[name] for part in parts]) for name in names}


def _empty(entries: Entries, like: NDArray[Any]) -> NDArray[Any]:
    return np.full((entries["time"].size, *like.shape[1:]), np.nan)


def widen(entries: Entries, experts: int) -> Entries:
    """With room for the experts that joined later."""
    missing = experts - entries["experts"].shape[1]
    if not missing:
        return entries
    pads = {name: fill for name, fill in _WHILE_ASLEEP.items() if name in entries}
    room = ((0, 0), (0, missing), (0, 0))
    return entries | {n: np.pad(entries[n], room[: entries[n].ndim], constant_values=pads[n]) for n in pads}


def issued_in(entries: Entries) -> Issued:
    return Issued(*(entries[name] for name in Issued._fields))


class Labels:
    """The names of the experts, series and levels that entries refer to by number."""

    def __init__(self, saved: dict[str, Any]) -> None:
        self.experts = Numbering.of(saved.get("experts", []))
        self.series = Numbering.of(saved.get("series", []))
        self.levels = Numbering.of(saved.get("levels", []))
        self.pool_of_series: list[str] = saved.get("pool_of_series", [])
        self.dated = bool(saved["dated"])
        self.has_issued: bool = saved["has_issued"]
        self.has_known: bool = saved["has_known"]

    def check(self, store: Store, entries: Entries, rows: int, setup: Setup) -> None:
        """Compiled code trusts shapes and codes, so those from a file must be right."""
        experts = store.array(entries, "experts", np.float64, rows, None).shape[1]
        store.require(0 < experts <= len(self.experts) and entries.keys() <= {*_TYPES, "key", "covariates", *_OPTIONAL})
        widths = {"experts": (experts,), "weights": (experts,), "ends": (len(setup.tails),)}
        for name, dtype in _TYPES.items():
            store.array(entries, name, dtype, rows, *widths.get(name, ()))
        if setup.covariates or "covariates" in entries:
            store.array(entries, "covariates", np.float64, rows, len(setup.covariates))
        if "quantiles" in entries:
            store.array(entries, "quantiles", np.float64, rows, experts, len(setup.model_levels))
        if "sample_weights" in entries:
            store.array(entries, "sample_weights", np.float64, rows)
        if "key" in entries:
            store.array(entries, "key", np.str_, rows)
        for name, limit in (("series", len(self.series)), ("level", len(self.levels)), ("horizon", MOST_ROWS)):
            store.require(0 <= entries[name].min() <= entries[name].max() < limit)
        for name in ("time", "wall", "issued"):
            store.require((np.abs(entries[name]) < (2**62 if self.dated else np.inf)).all())
        for name in ("experts", "outcomes"):
            store.require(not (np.abs(entries[name]) > LARGEST_VALUE).any())

    def to_json(self) -> dict[str, Any]:
        return {name: list(value) if isinstance(value, Numbering) else value for name, value in vars(self).items()}

    def number_series(self, series: Text, pool: Text) -> Codes:
        known, pools = len(self.series), pool.cells()[last_rows(series.codes)].tolist()
        codes = self.series.codes(series.labels)
        self.pool_of_series += [pools[k] for k in np.flatnonzero(codes >= known)]
        return codes[series.codes]

    def entries_of(self, panel: Panel) -> Entries:
        """A panel's rows as entries, without their forecasts. Series and experts that are new join the lists."""
        columns, rows = self.experts.codes(panel.names), len(panel)
        experts = panel.experts
        if not np.array_equal(columns, np.arange(len(self.experts))):
            experts = np.full((rows, len(self.experts)), np.nan)
            experts[:, columns] = panel.experts
        optional = {} if panel.covariates is None else {"covariates": panel.covariates}
        if panel.sample_weights is not None:
            optional["sample_weights"] = panel.sample_weights.copy()
        if panel.quantiles is not None:
            own = panel.quantiles.reshape(rows, columns.size, -1)
            optional["quantiles"] = np.full((*experts.shape, own.shape[2]), np.nan)
            optional["quantiles"][:, columns] = own
        time, wall, issued, known = panel.clock
        return {
            "series": self.number_series(panel.series, panel.pool),
            "level": self.levels.codes(panel.level.labels)[panel.level.codes],
            "time": time,
            "wall": wall,
            "issued": np.zeros(rows) if issued is None else issued,
            "known": np.full(rows, np.inf) if known is None else known.copy(),
            "horizon": np.full(rows, -1, np.int32),
            "experts": experts,
            "outcomes": panel.outcomes.copy(),
            "replaced": np.zeros(rows, np.bool_),
            **optional,
        }

    def panel_of(self, entries: Entries) -> Panel:
        issued, known = entries["issued"] if self.has_issued else None, entries["known"] if self.has_known else None
        series = Text(entries["series"], np.array(list(self.series), object))
        pools: Numbering[str] = Numbering()
        quantiles = entries.get("quantiles", np.zeros(0))
        return Panel(
            names=list(self.experts),
            experts=as_floats(entries["experts"]),
            outcomes=np.where(entries["replaced"], np.nan, entries["outcomes"]),
            clock=Clock(entries["time"], entries["wall"], issued, known),
            dated=self.dated,
            series=series[:],
            pool=Text(pools.codes(self.pool_of_series)[series.codes], np.array(list(pools), object))[:],
            level=Text(entries["level"], np.array(list(self.levels), object))[:],
            horizon=entries["horizon"],
            sample_weights=entries.get("sample_weights"),
            covariates=entries.get("covariates"),
            quantiles=quantiles.reshape(len(quantiles), -1) if quantiles.size else None,
        )
