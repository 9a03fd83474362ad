"""The median of a row, by counting the values below a pivot. That vectorises, and sorting does not."""

import numpy as np

from hannan.numerics.arrays import Floats
from hannan.numerics.compiled import Kernel, inline
from hannan.numerics.machine import larger, smaller
from hannan.numerics.vector import HUGE


@Kernel
def row_medians(rows: Floats) -> Floats:
    """Ignoring NaN, unless the whole row is."""
    medians, work = np.empty(len(rows)), np.empty(rows.shape[1])
    for t in range(len(rows)):
        lower, upper, _, present = middle(rows[t], work)
        medians[t] = (lower + upper) / 2 if present else np.nan
    return medians


@inline
def middle(row: Floats, work: Floats) -> tuple[float, float, float, int]:
    """Ignoring NaN: the two middle values (equal for an odd count), the mean and the count."""
    total, present = 0.0, 0
    for i in range(row.size):
        value = row[i]
        work[i] = value if value == value else HUGE
        total += value if value == value else 0.0
        present += value == value
    if present < 2:
        return total, total, total, present
    lower, upper = _split(work, present, total / present)
    return upper if present % 2 else lower, upper, total / present, present


@inline
def _split(values: Floats, present: int, pivot: float) -> tuple[float, float]:
    """The two values on either side of the median."""
    half = present // 2
    low, high, below, up_to = -HUGE, HUGE, 0, present  # ranks `below` to `up_to` lie from `low` to `high`
    while low < high:
        under, over, counted, distance = -HUGE, HUGE, 0, 0.0
        for i in range(values.size):
            value = values[i]
            counted += value <= pivot
            under = larger(under, value if value <= pivot else -HUGE)
            over = smaller(over, value if value > pivot else HUGE)
            distance += abs(value - pivot) if value < HUGE else 0.0
        if counted == half:
            return under, over
        if counted < half:
            low, below = over, counted
        else:
            high, up_to = under, counted
        if low > -HUGE and high < HUGE:
            pivot = low + (high - low) * (half - below - 0.5) / larger(up_to - below - 1, 1)
        else:  # not yet bracketed: step as if the values were normally distributed
            pivot = (over if counted < half else under) + 3.5 * distance / present * (half - counted) / present
        if not low <= pivot < high:
            pivot = low if low > -HUGE else high - abs(high) * 1e-15 - 1 / HUGE
    return low, low
