"""Long series cut down to what a screen can show."""

from collections.abc import Sequence

import numpy as np

from hannan.numerics.arrays import Flags, Floats, Integers
from hannan.report.parts import Columns


def stretches(size: int, most: int) -> Integers:
    """The starts of at most `most` stretches of nearly equal length."""
    return np.arange(min(size, most)) * size // max(1, min(size, most))


def spikes(guides: Sequence[Floats], most: int) -> Integers:
    """At most `most` places: the two ends, and each guide's least and greatest in every stretch."""
    size = guides[0].size
    if size <= most:
        return np.arange(size)
    length = -(-size // max(1, (most - 2) // (2 * len(guides))))
    starts = np.arange(0, size, length)
    kept = [np.array([0, size - 1])]
    for guide in guides:
        grid = np.append(guide, np.full(-size % length, np.nan)).reshape(-1, length)
        kept += [starts + np.where(np.isnan(grid), np.inf, signed).argmin(1) for signed in (grid, -grid)]
    return np.unique(np.concatenate(kept))


def keep_spikes(data: Columns, guides: list[str], most: int) -> Columns:
    places = spikes([data[name] for name in guides], most)
    return {name: column[places] for name, column in data.items()}


def keep_latest(guides: Sequence[Floats], most: int) -> tuple[Flags, int]:
    """Flags for at most `most` places: the latest in full, and the spikes of the rest. Also how many are in full."""
    size = guides[0].size
    in_full = size if size <= most else most // 2
    is_kept = np.arange(size) >= size - in_full
    is_kept[spikes([guide[: size - in_full] for guide in guides], most - in_full)] = True
    return is_kept, in_full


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
