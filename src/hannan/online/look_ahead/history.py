"""A sample of a table's series in time order, small enough to examine closely."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hannan.numerics.arrays import Codes, Flags, Floats, Integers, count, last_rows, occurrence, rank, rank_rows

_MOST_ROWS, _MOST_CELLS = 4000, 200_000
_GOLDEN_RATIO = (1 + 5**0.5) / 2  # its multiples pick evenly, and fall in step with no pattern among the codes


@dataclass(frozen=True)
class History:
    """Series after series, each in time order. NaN is a value that is missing."""

    rows: Integers  # in the table
    series: Codes
    time: Floats
    outcomes: Floats
    experts: Floats

    @staticmethod
    def sample(
        series: Codes,
        time: Floats,
        outcomes: Floats,
        experts: Floats,
        issued: Floats | None = None,
        among: Flags | bool = True,
    ) -> "History":
        """Series from all through the table, each up to its last outcome; of long ones, the latest part.

        Where a time was forecast from several `issued` times, only the last is kept. `among` marks the rows to use.
        """
        most = min(_MOST_ROWS, max(200, _MOST_CELLS // max(experts.shape[1], 1)))
        keep = among & (time <= np.max(time, where=~np.isnan(outcomes), initial=-np.inf))
        if (every := min(count(series) // 4, int(keep.sum()) // most)) > 1:
            keep &= (np.arange(count(series)) * _GOLDEN_RATIO % 1 * every < 1)[series]
        rows = np.flatnonzero(keep)
        if rows.size > most:
            rows = np.sort(rows[np.argpartition(time[rows], -most)[-most:]])
        rows = rows[np.lexsort(((time if issued is None else issued)[rows], time[rows], series[rows]))]
        if issued is not None and rows.size:
            times = rank_rows(series[rows], time[rows])
            rows = rows[issued[rows] == issued[rows[last_rows(times)]][times]]
        return History(rows, rank(series[rows]), time[rows], outcomes[rows], experts[rows])

    def __len__(self) -> int:
        return self.rows.size

    @property
    def one_row_a_time(self) -> bool:
        return not ((np.diff(self.time) == 0) & (np.diff(self.series) == 0)).any()

    @property
    def position(self) -> Codes:
        """Each row's index in its series."""
        return occurrence(self.series)

    def times(self, rows: Flags) -> int:
        """How many different times these rows have. Series move together, so rows overstate the evidence."""
        return np.unique(self.time[rows]).size

    def earlier(self, values: Floats, steps: int = 1) -> Floats:
        """`values` as they were so many rows before in each series, or after for negative `steps`."""
        source = np.arange(len(self)) - steps
        clipped = source.clip(0, max(len(self) - 1, 0))
        moved: Floats = values[clipped]
        moved[(source != clipped) | (self.series[clipped] != self.series)] = np.nan
        return moved

    def scaled(self) -> "History":
        """With each series in units of its outcomes' mean change, so that a large series does not drown the others."""
        change = means_by(self.series, np.abs(self.outcomes - self.earlier(self.outcomes)))
        unit = np.where(change > 0, change, np.nan)
        return History(self.rows, self.series, self.time, self.outcomes / unit, self.experts / unit[:, None])


def means_by(groups: NDArray[Any], values: Floats) -> Floats:
    """For each row, the mean of the values that its group has, column by column."""
    if values.ndim == 2:
        cells = groups[:, None].astype(np.int64) * values.shape[1] + np.arange(values.shape[1])
        return means_by(cells.ravel(), values.ravel()).reshape(values.shape)
    filled = ~np.isnan(values)
    means: Floats = np.bincount(groups, np.where(filled, values, 0)) / np.bincount(groups, filled).clip(1)
    return means.take(groups)


def correlations(x: Floats, y: Floats) -> tuple[Floats, Integers]:
    """Of each column of `x` with `y`, or with its own column of `y`; and how many rows have both. 0 if one is flat."""
    y = y[:, None] if y.ndim == 1 else y
    both = ~np.isnan(x + y)
    rows = both.sum(0)
    x, y = (np.where(both, v - np.where(both, v, 0).sum(0) / rows.clip(1), 0) for v in (x, y))
    spread = np.sqrt((x * x).sum(0)) * np.sqrt((y * y).sum(0))
    return (x * y).sum(0) / np.where(spread > 0, spread, np.inf), rows
