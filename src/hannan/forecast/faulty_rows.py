"""The rows that a faulty feed gave, as runs of consecutive times."""

import numpy as np
from numpy.typing import NDArray

from hannan.forecast.model import OUTCOME_FAULTY, OUTCOME_SCREENED
from hannan.forecast.panel import Panel
from hannan.numerics.arrays import Integers, last_rows, rank_rows


def faulty_runs(panel: Panel, flags: NDArray[np.uint8]) -> list[Integers]:
    """Each run has a row for each of its times. The latest runs come first.

    A stuck feed is known only after a few repeats, so its earlier ones are added here.
    """
    if not (flags & OUTCOME_FAULTY).any():
        return []
    series = panel.series.codes
    rows = np.flatnonzero(np.isin(series, series[flags & OUTCOME_FAULTY > 0]) & ~np.isnan(panel.outcomes))
    times = rank_rows(series[rows], panel.clock.time[rows])
    faulty, screened = (np.bincount(times, flags[rows] & flag) > 0 for flag in (OUTCOME_FAULTY, OUTCOME_SCREENED))
    rows = rows[last_rows(times)]
    continues = np.diff(series[rows], prepend=-1) == 0
    repeats = continues & (np.diff(panel.outcomes[rows], prepend=np.nan) == 0)
    stretch = np.cumsum(~repeats)
    last_fault = np.zeros(stretch[-1] + 1, np.int64)
    np.maximum.at(last_fault, stretch[faulty], np.flatnonzero(faulty))
    faulty |= (repeats | screened) & (np.arange(rows.size) < last_fault[stretch])
    starts = ~(continues & np.roll(faulty, 1))
    runs = np.split(rows[faulty], np.flatnonzero(starts[faulty])[1:])
    return sorted(runs, key=lambda run: -panel.clock.time[run[-1]])
