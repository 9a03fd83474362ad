"""Long series cut down to what a screen can show."""

import numpy as np

from hannan.numerics.arrays import Floats, Integers
from hannan.report.parts import Columns


def stretches(size: int, most: int) -> Integers:
    """The starts of at most `most` stretches of nearly equal length."""
    return np.arange(min(size, most)) * size // max(1, min(size, most))


def keep_spikes(data: Columns, guides: list[str], most: int) -> Columns:
    """At most `most` points: the two ends, and each guide column's least and greatest in every stretch."""
    size = data["x"].size
    if size <= most:
        return data
    length = -(-size // max(1, (most - 2) // (2 * len(guides))))
    starts = np.arange(0, size, length)
    kept = [np.array([0, size - 1])]
    for name in guides:
        grid = np.append(data[name], np.full(-size % length, np.nan)).reshape(-1, length)
        kept += [starts + np.where(np.isnan(grid), np.inf, signed).argmin(1) for signed in (grid, -grid)]
    points = np.unique(np.concatenate(kept))
    return {name: column[points] for name, column in data.items()}


def keep_latest(data: Columns, guides: list[str], most: int) -> tuple[Columns, float | None]:
    """At most `most` points: the latest in full, and the spikes of the rest. Also the x at which those two meet."""
    if data["x"].size <= most:
        return data, None
    cut = data["x"].size - most // 2
    early = keep_spikes({name: column[:cut] for name, column in data.items()}, guides, most // 2)
    return {name: np.append(early[name], column[cut:]) for name, column in data.items()}, float(data["x"][cut])


def gap_starts(times: Floats) -> Integers:
    """The places after which times are missing. A pause as common as the weekend is no gap."""
    steps = np.diff(times)
    return np.flatnonzero(steps > 1.5 * np.quantile(steps, 0.9, method="lower")) if steps.size else np.zeros(0, int)


def with_gaps(data: Columns, starts: Floats) -> Columns:
    """With a row of NaN after each x in `starts`, so that nothing is drawn across. It repeats the x before it."""
    at = np.unique(np.searchsorted(data["x"], starts, "right"))
    return {name: np.insert(column, at, column[at - 1] if name == "x" else np.nan) for name, column in data.items()}


def averages(values: Floats, starts: Integers) -> Floats:
    """The mean of each stretch of rows, passing over NaN."""
    if starts.size == len(values):
        return values
    present = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return np.add.reduceat(np.where(present, values, 0), starts) / np.add.reduceat(present, starts, dtype=int)
