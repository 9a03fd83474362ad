"""How large the next error is likely to be."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hannan.forecast.model import Sizes
from hannan.numerics.arrays import Floats
from hannan.numerics.compiled import inline, method
from hannan.numerics.state import record
from hannan.numerics.vector import HUGE, wake
from hannan.rules import MLEwa
from hannan.rules.buffered import BufferedRule

GUESSES = 4
_FEWEST_ERRORS = 3
_RECENT_STEP, _LASTING_STEP = 0.1, 0.02
_MOST_GROWTH = 20.0  # an outlier counts as at most this many error scales
_ERRORS = record("rounds", "recent", "lasting", "size", "rows", "sum_miss", "sum_size")


class ErrorScale(NamedTuple):
    """Four estimates of the mean absolute error, mixed with weights that follow their likelihood.

    Two are the cell's exponentially weighted mean absolute errors, over a short and a long memory. Two are the
    forecast's size times a relative error, the cell's and the pool's. So a new series starts from its pool's errors.
    """

    own: NDArray[Any]
    pooled: NDArray[Any]
    mix: BufferedRule

    @staticmethod
    def start(sizes: Sizes) -> "ErrorScale":
        mix = BufferedRule.start(MLEwa(), sizes.pools, GUESSES)
        return ErrorScale(np.zeros(sizes.cells, _ERRORS), np.zeros(sizes.pool_horizons, _ERRORS), mix)

    @method
    def guess(
        self, cell: int, pool_horizon: int, pool: int, forecast: float, guesses: Floats, scratch: Floats
    ) -> float:
        """The expected absolute error, or NaN until a few errors have been seen. Writes the four `guesses`."""
        own, pooled = self.own[cell], self.pooled[pool_horizon]
        _close(own)
        _close(pooled)
        inflation = 1 + 1 / own.rounds if own.rounds >= _FEWEST_ERRORS else np.nan
        guesses[0], guesses[1] = inflation * own.recent, inflation * own.lasting
        guesses[2] = inflation * own.recent * abs(forecast) / own.size if own.size else np.nan
        guesses[3] = (
            pooled.recent * abs(forecast) / pooled.size if pooled.size and pooled.rounds >= _FEWEST_ERRORS else np.nan
        )
        awake, weights = scratch[0, :GUESSES], scratch[1, :GUESSES]
        return self.mix.predict(pool, guesses, awake, weights) if wake(guesses, awake, -HUGE, HUGE) else np.nan

    @method
    def add_miss(
        self, cell: int, pool_horizon: int, pool: int, forecast: float, miss: float, guesses: Floats, scale: float
    ) -> None:
        if scale > 0:
            miss = min(miss, _MOST_GROWTH * scale)
            self.mix.add_tangent(pool, guesses, scale, (1 - miss / scale) / scale)  # Laplace's log-likelihood
        for errors in (self.own[cell], self.pooled[pool_horizon]):
            errors.rows += 1
            errors.sum_miss += miss
            errors.sum_size += abs(forecast)


@inline
def _close(errors: Any) -> None:
    if errors.rows:
        errors.rounds += 1
        miss, first_steps = errors.sum_miss / errors.rows, 1 / errors.rounds if errors.lasting else 1.0
        errors.recent += max(_RECENT_STEP, first_steps) * (miss - errors.recent)
        errors.lasting += max(_LASTING_STEP, first_steps) * (miss - errors.lasting)
        errors.size += max(_RECENT_STEP, first_steps) * (errors.sum_size / errors.rows - errors.size)
        errors.rows = errors.sum_miss = errors.sum_size = 0.0
