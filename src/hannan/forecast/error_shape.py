"""The distribution of a pool's errors, in units of their expected size."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hannan.forecast.error_scale import kept_after
from hannan.numerics.arrays import Floats
from hannan.numerics.compiled import inline, method
from hannan.numerics.state import record
from hannan.numerics.vector import total

_SIDE, _STEP = 36, 0.125  # bins on each side, even in asinh(error). Errors of exactly zero have one of their own
_PRIOR_ERRORS = 60.0
_BANDS = 4


def _student_cdf(errors: Floats) -> Floats:
    """With five degrees of freedom, and scaled to a mean absolute value of one."""
    angle = np.arctan(errors * 4 / (3 * np.pi))
    return 0.5 + (angle + np.sin(angle) * np.cos(angle) * (1 + 2 / 3 * np.cos(angle) ** 2)) / np.pi  # type: ignore[no-any-return]


_EDGES = np.sinh(_STEP * np.append(np.arange(-_SIDE, 1), np.arange(_SIDE + 1)))
_PRIOR = _PRIOR_ERRORS * np.diff(_student_cdf(_EDGES))


class ErrorShape(NamedTuple):
    """Discounted histograms, which start as Student's distribution.

    A pool has one for most rows, and one for each band of small counts: a rare sale is many times its mean error.
    """

    level: float
    start_at: float
    counts: Floats
    latest: NDArray[Any]

    @staticmethod
    def start(level: float, pools: int) -> "ErrorShape":
        arrays = np.zeros((pools, _BANDS, _PRIOR.size)), np.zeros((pools, _BANDS), record("rows", "shift"))
        return ErrorShape(level, float(_quantile_of(np.zeros(_PRIOR.size), level)), *arrays)

    @method
    def count_error(self, pool: int, band: int, error: float) -> None:
        distance = min(math.ceil(math.asinh(min(abs(error), 1e9)) / _STEP), _SIDE)
        self.counts[pool, band, _SIDE + distance if error > 0 else _SIDE - distance] += 1
        self.latest[pool, band].rows += 1

    @method
    def error_quantile(self, pool: int, band: int) -> float:
        own, counts = self.latest[pool, band], self.counts[pool, band]
        if own.rows:
            kept = kept_after(own.rows)
            own.shift, own.rows = _quantile_of(counts, self.level) - self.start_at, 0.0
            for k in range(counts.size):
                counts[k] *= kept
        return self.start_at + own.shift  # type: ignore[no-any-return]


@inline
def band_of_count(forecast: float) -> int:
    return (forecast < 1.5) + (forecast < 0.4) + (forecast < 0.1)


@inline
def _quantile_of(counts: Floats, level: float) -> float:
    wanted, below, k = level * (total(counts) + _PRIOR_ERRORS), 0.0, 0
    while k < counts.size - 1 and below + counts[k] + _PRIOR[k] <= wanted:
        below += counts[k] + _PRIOR[k]
        k += 1
    share = min((wanted - below) / (counts[k] + _PRIOR[k] + 1e-12), 1.0)
    return _EDGES[k] + share * (_EDGES[k + 1] - _EDGES[k])  # type: ignore[no-any-return]
