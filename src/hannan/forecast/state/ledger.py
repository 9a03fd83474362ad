"""Every forecast issued, in segments, so that a day's run reads and writes only those that it touches."""

from dataclasses import asdict, dataclass
from typing import Any

import msgspec
import numpy as np

from hannan.forecast.scores import Scores
from hannan.forecast.setup import Setup
from hannan.forecast.state.entries import Entries, Labels, amendable, join, take, widen
from hannan.numerics.arrays import Flags, Floats, Integers
from hannan.storage.store import Store

_MOST_VALUES = 2_500_000  # in a segment
_FEWEST_VALUES = 50_000  # the last segment is topped up to this, so that small runs do not leave one each


@dataclass
class Segment:
    first: int  # rows are numbered through the whole ledger
    rows: int
    start: float = 0.0  # its earliest time
    end: float = 0.0
    cases: float = 0.0  # scored
    loss: float = 0.0  # ours, summed
    plain_loss: float = 0.0  # the mean's
    mean_weight: float = 1.0  # of the scored rows, by which the cases and the losses count
    unsettled: int | None = None  # standing forecasts with no outcome; files of format 1 do not say


class Ledger:
    def __init__(self, store: Store, setup: Setup, labels: Labels, segments: list[dict[str, Any]]) -> None:
        self._store, self._setup, self._labels = store, setup, labels
        self.segments = msgspec.convert(segments, list[Segment])
        self._loaded: dict[int, Entries] = {}
        self._amended: set[int] = set()
        self._extended: set[int] = set()

    def __len__(self) -> int:
        return sum(segment.rows for segment in self.segments)

    def read(self, times: Floats | None = None, ids: Integers | None = None) -> list[Entries]:
        """The segments that may hold any of the sorted `times`, or that hold any of `ids`; by default, all."""
        wanted = set(range(len(self.segments)) if times is None else ())
        if times is not None:
            for k, segment in enumerate(self.segments):
                if np.searchsorted(times, segment.start) < np.searchsorted(times, segment.end, "right"):
                    wanted.add(k)
        if ids is not None:
            wanted.update(np.unique(self._segment_of(ids)).tolist())
        return [
            self._load(k) | {"id": self.segments[k].first + np.arange(self.segments[k].rows)} for k in sorted(wanted)
        ]

    def rows(self, ids: Integers) -> Entries:
        entries = join(self.read(np.zeros(0), ids))
        return take(entries, np.searchsorted(entries["id"], ids))

    def amend(self, entries: Entries) -> None:
        """Write back the columns that may change, for rows that were read."""
        owners = self._segment_of(entries["id"])
        for k in np.unique(owners).tolist():
            stored, own = self._load(k), owners == k
            rows = entries["id"][own] - self.segments[k].first
            for name in amendable(stored):
                if not np.array_equal(stored[name][rows], entries[name][own], equal_nan=True):
                    stored[name][rows] = entries[name][own]
                    self._amended.add(k)

    def append(self, entries: Entries) -> Integers:
        """Add rows, and return their numbers. They go in by time, which keeps the rows of one day together."""
        order, first, width = np.argsort(entries["time"], kind="stable"), len(self), len(self._labels.experts) + 10
        for start in range(0, order.size, step := _MOST_VALUES // width):
            part, k = take(entries, order[start : start + step]), len(self.segments) - 1
            if k >= 0 and self.segments[k].rows * width < _FEWEST_VALUES:
                part = join([self._load(k), part])
            else:
                k += 1
                self.segments.append(Segment(len(self), 0))
            self._loaded[k], self.segments[k].rows = part, part["time"].size
            self._extended.add(k)
        ids = np.empty(order.size, np.int64)
        ids[order] = first + np.arange(order.size)
        return ids

    @property
    def has_changed(self) -> bool:
        return bool(self._amended or self._extended)

    @property
    def unsettled(self) -> int:
        """As of the last `write`."""
        counts = (segment.unsettled for segment in self.segments)
        return sum(_unsettled(self._load(k)) if count is None else count for k, count in enumerate(counts))

    def write(self) -> list[dict[str, Any]]:
        """Store what has changed, and return the index of segments."""
        for k in sorted(self._amended | self._extended):
            entries, segment = self._loaded[k], self.segments[k]
            changing = amendable(entries)
            self._store.write(f"outcomes/{k}", {name: entries[name] for name in changing})
            if k in self._extended:
                self._store.write(f"forecasts/{k}", {n: column for n, column in entries.items() if n not in changing})
            segment.start, segment.end = float(entries["time"].min()), float(entries["time"].max())
            segment.unsettled = _unsettled(entries)
            scores = Scores(self._setup, self._labels.panel_of(entries), entries["forecast"])
            segment.mean_weight = scores.mean_weight
            segment.cases = float(
                entries["outcomes"][scores.scored].sum() if self._setup.forecast_type == "classes" else scores.cases
            )
            segment.loss, segment.plain_loss = (
                float(scores.costs(f).sum()) for f in (scores.forecast, scores.baselines.mean)
            )
        for k, segment in enumerate(self.segments):
            if segment.unsettled is None:
                segment.unsettled = _unsettled(self._load(k))
        return list(map(asdict, self.segments))

    def _segment_of(self, ids: Integers) -> Integers:
        return np.searchsorted([segment.first for segment in self.segments], ids, "right") - 1

    def _load(self, k: int) -> Entries:
        if k not in self._loaded:
            entries = self._store.read(f"forecasts/{k}") | self._store.read(f"outcomes/{k}")
            self._labels.check(self._store, entries, self.segments[k].rows, self._setup)
            self._loaded[k] = entries
        self._loaded[k] = widen(self._loaded[k], len(self._labels.experts))
        return self._loaded[k]


def lack_outcomes(entries: Entries) -> Flags:
    """The standing forecasts that have no outcome, and were not excluded."""
    lacking: Flags = np.isnan(entries["outcomes"]) & ~np.isnan(entries["forecast"]) & ~entries["replaced"]
    return lacking & (entries.get("sample_weights", 1) != 0)


def _unsettled(entries: Entries) -> int:
    return int(np.count_nonzero(lack_outcomes(entries)))
