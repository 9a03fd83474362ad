"""The best fixed convex weights in hindsight, for any loss, by reweighted least squares or L-BFGS."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from hannan.losses import Loss, Square, costs, slopes
from hannan.numerics.arrays import Floats, Integers
from hannan.numerics.simplex import minimise_on_simplex

_VALUES_PER_CHUNK = 200_000
_SAMPLE_VALUES = 1_000_000
_MOST_STEPS = 200
_PRECISION = 1e-6
_FEW_EXPERTS = 200  # the time of least squares on the simplex grows with the cube of their number
_DESCENT_VALUES = 2_000_000_000  # to read in all the steps of a descent

Chunk = tuple[Floats, Floats, Floats, Floats]  # the experts' errors, the outcomes, the levels and the rows' weights
Objective = Callable[[Floats], tuple[float, Floats]]  # the summed loss of a mix, and its gradient


def best_mix(
    loss: Loss, experts: Floats, stand_in: Floats, outcomes: Floats, levels: Floats, row_weights: Floats, rows: Integers
) -> float:
    """The least summed loss over `rows`.

    For losses other than square on large tables, the weights are fitted to an even sample of the rows.
    """

    def chunks(rows: Integers) -> Iterator[Chunk]:
        for part in np.array_split(rows, min(rows.size // 500, rows.size * experts.shape[1] // _VALUES_PER_CHUNK) + 1):
            chunk = experts.take(part, 0)
            np.copyto(chunk, stand_in[part, None], where=np.isnan(chunk))
            chunk -= outcomes[part, None]
            yield chunk, outcomes[part], *(own[part] if own.size > 1 else own for own in (levels, row_weights))  # type: ignore[misc]

    size = experts.shape[1]
    if isinstance(loss, Square) and (size <= _FEW_EXPERTS or size < rows.size):
        gram = np.zeros((size, size))
        for errors, *_, worth in chunks(rows):
            gram += errors.T @ (errors * worth[:, None] if worth.size > 1 else errors)
        if size <= _FEW_EXPERTS:
            weights = minimise_on_simplex(gram)
        else:
            weights = _descend(lambda w: (float(w @ (pull := gram @ w)), 2 * pull), np.diag(gram), gram.size)
        return max(float(weights @ gram @ weights), 0.0)

    sample = list(chunks(rows[:: max(1, rows.size // max(_SAMPLE_VALUES // size, 50 * size))]))
    if size <= _FEW_EXPERTS:
        weights = _reweight(loss, sample)
    else:
        squares = np.sum([np.einsum("ij,ij->j", errors, errors) for errors, *_ in sample], 0)
        weights = _descend(partial(_summed_loss, loss, sample), squares, sum(errors.size for errors, *_ in sample))
    return float(sum((worth * costs(loss, y + e @ weights, y, level)).sum() for e, y, level, worth in chunks(rows)))


def _summed_loss(loss: Loss, sample: list[Chunk], weights: Floats) -> tuple[float, Floats]:
    total, gradient = 0.0, np.zeros(weights.size)
    for errors, y, level, worth in sample:
        forecast = y + errors @ weights
        total += (worth * costs(loss, forecast, y, level)).sum()
        gradient += (worth * slopes(loss, forecast, y, level)) @ errors
    return total, gradient


def _descend(objective: Objective, squares: Floats, values_per_step: int) -> Floats:
    """L-BFGS-B over weights that are normalised afterwards, and scaled by the experts' summed `squares` of errors."""
    from scipy.optimize import Bounds, minimize

    if not squares.all():
        return (squares == 0) / np.count_nonzero(squares == 0)  # type: ignore[no-any-return]
    units = np.sqrt(squares.min() / squares)
    start = units * units / (units @ units)
    scale = objective(start)[0] or 1.0

    def scaled(point: Floats) -> tuple[float, Floats]:
        mass = point @ units or 1.0
        total, gradient = objective(weights := point * units / mass)
        # The mass changes no loss. Holding it near 1 keeps the steps well scaled, and away from the origin.
        return total / scale + (mass - 1) ** 2, units * (
            (gradient - gradient @ weights) / (mass * scale) + 2 * (mass - 1)
        )

    steps = int(np.clip(_DESCENT_VALUES // values_per_step, 50, 2000))
    options = {"maxfun": steps, "ftol": 1e-12, "gtol": 1e-10}
    weights: Floats = (
        units * minimize(scaled, start / units, method="L-BFGS-B", jac=True, bounds=Bounds(0), options=options).x
    )
    return weights / float(weights.sum())


def _reweight(loss: Loss, sample: list[Chunk]) -> Floats:
    """Each step fits the parabola that has each row's slope at the current mix, and its minimum at the outcome."""
    size = sample[0][0].shape[1]
    weights = best = np.full(size, 1 / size)
    least, stalled = np.inf, 0
    for step in range(_MOST_STEPS):
        total, gram = 0.0, np.zeros(1)
        for errors, y, level, worth in sample:
            miss = errors @ weights
            total += (worth * costs(loss, y + miss, y, level)).sum()
            # A floor on the misses, lowered step by step, keeps a kink from pinning the weights too soon.
            floor = np.median(np.abs(miss)) * max(0.7**step, _PRECISION) + np.spacing(np.abs(y)) * 4 + 1e-150
            miss = np.copysign(np.maximum(np.abs(miss), floor), miss)
            gram = gram + errors.T @ (errors * np.abs(worth * slopes(loss, y + miss, y, level) / miss)[:, None])
        stalled = 0 if total < least * (1 - _PRECISION) else stalled + 1
        if total < least:
            least, best = total, weights
        if stalled == 8:
            break
        weights = minimise_on_simplex(gram)
    return best
