"""The best fixed convex weights in hindsight, for any loss, by reweighted least squares."""

from collections.abc import Iterator

import numpy as np

from hannan.losses import Loss, Square, costs, slopes
from hannan.numerics.arrays import Floats, Integers
from hannan.numerics.simplex import minimise_on_simplex

_VALUES_PER_CHUNK = 200_000
_SAMPLE_VALUES = 1_000_000
_MOST_STEPS = 200
_PRECISION = 1e-6


def best_mix(loss: Loss, experts: Floats, stand_in: Floats, outcomes: Floats, levels: Floats, rows: Integers) -> float:
    """The least summed loss over `rows`.

    Each step fits the parabola that has each row's slope at the current mix and its minimum at the outcome. That is
    exact for square loss. For other losses on large tables, the weights are fitted to an even sample of the rows.
    """

    def chunks(rows: Integers) -> Iterator[tuple[Floats, Floats, Floats]]:
        for part in np.array_split(rows, min(rows.size // 500, rows.size * experts.shape[1] // _VALUES_PER_CHUNK) + 1):
            chunk = experts.take(part, 0)
            np.copyto(chunk, stand_in[part, None], where=np.isnan(chunk))
            chunk -= outcomes[part, None]
            yield chunk, outcomes[part], levels[part] if levels.size > 1 else levels

    if isinstance(loss, Square):
        gram = sum((errors.T @ errors for errors, *_ in chunks(rows)), np.zeros(1))
        weights = minimise_on_simplex(gram)
        return max(float(weights @ gram @ weights), 0.0)

    stride = max(1, rows.size // max(_SAMPLE_VALUES // experts.shape[1], 50 * experts.shape[1]))
    sample = list(chunks(rows[::stride]))
    weights = best = np.full(experts.shape[1], 1 / experts.shape[1])
    least, stalled = np.inf, 0
    for step in range(_MOST_STEPS):
        total, gram = 0.0, np.zeros(1)
        for errors, y, level in sample:
            miss = errors @ weights
            total += costs(loss, y + miss, y, level).sum()
            # A floor on the misses, lowered step by step, keeps a kink from pinning the weights too soon.
            floor = np.median(np.abs(miss)) * max(0.7**step, _PRECISION) + np.spacing(np.abs(y)) * 4 + 1e-150
            miss = np.copysign(np.maximum(np.abs(miss), floor), miss)
            gram = gram + errors.T @ (errors * np.abs(slopes(loss, y + miss, y, level) / miss)[:, None])
        stalled = 0 if total < least * (1 - _PRECISION) else stalled + 1
        if total < least:
            least, best = total, weights
        if stalled == 8:
            break
        weights = minimise_on_simplex(gram)
    return float(sum(costs(loss, y + errors @ best, y, level).sum() for errors, y, level in chunks(rows)))
