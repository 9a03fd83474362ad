"""How large the next error is likely to be."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hannan.forecast.model import Sizes
from hannan.numerics.arrays import Floats
from hannan.numerics.compiled import inline, method
from hannan.numerics.state import record, versioned
from hannan.numerics.vector import dot, fill

FEATURES, GUESSES = 6, 4
TICKET = {"scale": (), "unit": (), "features": (FEATURES,), "guesses": (GUESSES,)}

_FEWEST_ERRORS = 3
_LEVEL_SHARE = 0.05  # of the forecast, in the unit of a row whose models state no quantiles
_LOG_UNIT = 2  # the feature that is the logarithm of the unit
_SLOPE_PENALTIES = (1e-12, 4.0, 12.0, 4.0, 4.0, 4.0)  # none on the intercept, so that the outcome's units do not matter
_SOFTENING, _MEAN_OVER_TYPICAL = 0.15, 1.2  # errors are regressed as log(|error| + softening × scale)
_PRIOR_WEIGHTS, _WEIGHT_PENALTIES = (0.5, 0.25, 0.1, 0.15), (75.0, 75.0, 75.0, 75.0)
_SLOW_STEP, _FAST_STEP, _CELL_STEP = 0.1, 0.4, 0.02
_MODELS_WORTH, _POOL_WORTH, _MOST_OWN = 10.0, 7.5, 30.0  # in errors
_MOST_GROWTH, _MOST_WEIGHED = 20.0, 4.0  # an outlier counts as at most this many error scales

_POOL = record("rows", "seen", slopes=(FEATURES,), weights=(GUESSES,))
_SERIES = record("rows", "rounds", "evidence", **dict.fromkeys(("sums", "slow", "fast"), (FEATURES + 1,)))
_CELL = record("rows", "rounds", "sum_miss", "mean_miss")


@versioned(2)
class ErrorScale(NamedTuple):
    """The expected absolute error: a pool's regression, corrected by each series' own errors.

    The regression looks forward. It takes the width of the models' intervals, their spread, the level and the horizon,
    so it serves a new series as well as an old one. The corrections are the series' errors over what the regression
    expects of it, with a slow and a fast memory, and the cell's mean error. Least squares weighs these four guesses.
    """

    of_pools: NDArray[Any]
    of_series: NDArray[Any]
    of_cells: NDArray[Any]
    regression: Floats  # normal equations: the Gram matrix's lower triangle, and then a row for the right-hand side
    weighing: Floats
    scratch: Floats

    @staticmethod
    def start(sizes: Sizes) -> "ErrorScale":
        records = np.zeros(sizes.pools, _POOL), np.zeros(sizes.series, _SERIES), np.zeros(sizes.cells, _CELL)
        regression, weighing = (np.zeros((sizes.pools, size + 1, size)) for size in (FEATURES, GUESSES))
        return ErrorScale(*records, regression, weighing, np.zeros((FEATURES, FEATURES)))

    @method
    def guess(self, slots: Any, forecast: float, spread: float, width: float, ticket: Any) -> float:
        """NaN until a few errors have been seen, unless the models' own quantiles imply the scale `width`."""
        cell, series, pool, horizon = slots
        shared, own, alone = self.of_pools[pool], self.of_series[series], self.of_cells[cell]
        if shared.rows:
            self.refit(pool)
        _close_series(own)
        _close_cell(alone)
        features, guesses, expected = ticket.features, ticket.guesses, 0.0
        ticket.unit = unit = width if width else spread + _LEVEL_SHARE * abs(forecast)
        if unit > 0:
            features[0], features[1], features[_LOG_UNIT] = 1.0, math.log(1.0 + horizon), math.log(unit)
            features[3], features[4] = math.log(abs(forecast) / unit + 1), math.log(spread / unit + 0.1)
            features[5] = 1.0 if width else 0.0
            expected = _expected(shared.slopes, features)
            if width:
                expected = width * (expected / width) ** (shared.seen / (shared.seen + _MODELS_WORTH))
        if shared.seen < _FEWEST_ERRORS and not width:
            return np.nan
        guesses[0] = guesses[1] = guesses[2] = expected
        if own.rounds:
            share = own.evidence / (own.evidence + _POOL_WORTH)
            guesses[1] *= 1 - share + share * own.slow[FEATURES] / _expected(shared.slopes, own.slow)
            guesses[2] *= 1 - share + share * own.fast[FEATURES] / _expected(shared.slopes, own.fast)
        guesses[3] = guesses[1] + alone.rounds / (alone.rounds + _POOL_WORTH) * (alone.mean_miss - guesses[1])
        scale, least = 0.0, np.inf
        for k in range(GUESSES):
            scale += (_PRIOR_WEIGHTS[k] + shared.weights[k]) * guesses[k]
            least = min(least, guesses[k])
        scale = max(scale, least / 2, guesses[3] / 10)
        return scale if width else scale * (1 + 1 / shared.seen)  # few errors say little of the next

    @method
    def add_miss(self, slots: Any, miss: float, ticket: Any) -> None:
        cell, series, pool, _ = slots
        scale, features, guesses = ticket.scale, ticket.features, ticket.guesses
        if scale > 0:
            miss = min(miss, _MOST_GROWTH * scale)
            residual = min(miss / scale, _MOST_WEIGHED)
            for k in range(GUESSES):
                residual -= _PRIOR_WEIGHTS[k] * guesses[k] / scale
            _add_row(self.weighing[pool], guesses, 1 / scale, residual)
        if ticket.unit > 0:
            softened = miss + _SOFTENING * (scale if scale > 0 else min(ticket.unit, miss) if miss else ticket.unit)
            _add_row(self.regression[pool], features, 1.0, math.log(softened) - features[_LOG_UNIT])
            own = self.of_series[series]
            own.rows += 1
            own.sums[FEATURES] += miss
            for k in range(FEATURES):
                own.sums[k] += features[k]
        self.of_pools[pool].rows += 1
        self.of_cells[cell].rows += 1
        self.of_cells[cell].sum_miss += miss

    @method
    def refit(self, pool: int) -> None:
        shared = self.of_pools[pool]
        kept = kept_after(shared.rows)
        _solve(self.regression[pool], _SLOPE_PENALTIES, kept, self.scratch, shared.slopes)
        _solve(self.weighing[pool], _WEIGHT_PENALTIES, kept, self.scratch, shared.weights)
        shared.seen += shared.rows
        shared.rows = 0.0


@inline
def kept_after(rows: float) -> float:
    """The discount for a round: a memory of 2,500 rounds for one series, and of 300 for a panel."""
    return 1 - min(rows, 8.0) / 2500


@inline
def _expected(slopes: Floats, features: Floats) -> float:
    return _MEAN_OVER_TYPICAL * math.exp(min(max(features[_LOG_UNIT] + dot(slopes, features), -300.0), 300.0))


@inline
def _add_row(equations: Floats, row: Floats, factor: float, target: float) -> None:
    for i in range(row.size):
        equations[row.size, i] += factor * row[i] * target
        for j in range(i + 1):
            equations[i, j] += (factor * row[i]) * (factor * row[j])


@inline
def _solve(equations: Floats, penalties: Any, kept: float, lower: Floats, out: Floats) -> None:
    """Ridge regression by Cholesky's method. The equations are then discounted."""
    size = out.size
    for i in range(size):
        for j in range(i + 1):
            rest = equations[i, j]
            for k in range(j):
                rest -= lower[i, k] * lower[j, k]
            lower[i, j] = math.sqrt(max(rest, 0.0) + penalties[i]) if i == j else rest / lower[j, j]
            equations[i, j] *= kept
        rest = equations[size, i]
        for k in range(i):
            rest -= lower[i, k] * out[k]
        out[i] = rest / lower[i, i]
        equations[size, i] *= kept
    for i in range(size - 1, -1, -1):
        for k in range(i + 1, size):
            out[i] -= lower[k, i] * out[k]
        out[i] /= lower[i, i]


@inline
def _close_series(own: Any) -> None:
    """Keep means of the features beside that of the errors, so that the latest regression can say what it expects."""
    if own.rows:
        own.rounds += 1
        own.evidence = min(own.evidence + math.sqrt(own.rows), _MOST_OWN)
        for k in range(FEATURES + 1):
            own.slow[k] += max(_SLOW_STEP, 1 / own.rounds) * (own.sums[k] / own.rows - own.slow[k])
            own.fast[k] += max(_FAST_STEP, 1 / own.rounds) * (own.sums[k] / own.rows - own.fast[k])
        fill(own.sums, 0.0)
        own.rows = 0.0


@inline
def _close_cell(alone: Any) -> None:
    if alone.rows:
        alone.rounds += 1
        alone.mean_miss += max(_CELL_STEP, 1 / alone.rounds) * (alone.sum_miss / alone.rows - alone.mean_miss)
        alone.rows = alone.sum_miss = 0.0
