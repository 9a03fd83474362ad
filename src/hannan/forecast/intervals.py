"""Prediction intervals around a point forecast, by tracking quantiles of its errors."""

import math
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from hannan.forecast.error_scale import GUESSES, ErrorScale
from hannan.forecast.model import NO_INTERVAL, Cells, Sizes
from hannan.forecast.setup import Setup
from hannan.numerics.arrays import Floats
from hannan.numerics.compiled import method
from hannan.numerics.state import record
from hannan.numerics.vector import gap
from hannan.rules import MLPoly
from hannan.rules.buffered import BufferedRule

_STEPS = (0.01, 0.03, 0.1, 0.3, 1.0)
_OFFSET_STEP = 0.05
_MOST_EVIDENCE = 8.0  # caps √rows: the errors of a round's rows are correlated, so more rows add little

_END, _SCALE, _MIX, _OFFSET, _AT_QUANTILES = range(5)  # as in `ticket_type`
_AT_GUESSES = _AT_QUANTILES + len(_STEPS)


class Tracker(NamedTuple):
    """One end of an interval: the forecast, plus a quantile of its error in units of the expected absolute error.

    Each pool tracks that quantile by gradient steps of five sizes, which ML-Poly mixes. A final offset tracks the
    issued end's own misses, so that its long-run coverage is the stated level, whatever the errors do.

    Angelopoulos, Candès and Tibshirani (2023), "Conformal PID control for time series prediction", NeurIPS.
    """

    level: float
    start_at: float
    cells: Cells
    scale: ErrorScale
    negatives: Floats  # outcomes below zero, for each series
    shifts: Floats  # each tracker's distance from `start_at`, and then the offset
    gradients: Floats  # the same, summed over the open round
    mix: BufferedRule
    scratch: Floats

    @staticmethod
    def start(level: float, cells: Cells, sizes: Sizes) -> "Tracker":
        if_normal = NormalDist().inv_cdf(level) * math.sqrt(math.pi / 2)
        scale, negatives = ErrorScale.start(sizes), np.zeros(sizes.series)
        shifts, gradients = np.zeros((2, sizes.pools, len(_STEPS) + 1))
        mix = BufferedRule.start(MLPoly(), sizes.pools, len(_STEPS))
        return Tracker(level, if_normal, cells, scale, negatives, shifts, gradients, mix, np.ones((3, len(_STEPS))))

    @property
    def ticket_type(self) -> np.dtype[Any]:
        return record("end", "scale", "mix", "offset", quantiles=(len(_STEPS),), guesses=(GUESSES,))

    def predict(self, cell: int, row: Floats, ticket: Floats) -> tuple[float, int]:
        pool, forecast, quantiles = self.cells.pool[cell], row[0], ticket[_AT_QUANTILES:_AT_GUESSES]
        shifts, gradients = self.shifts[pool], self.gradients[pool]
        rows = self.mix.rows[pool]
        if rows:
            rate = min(math.sqrt(rows), _MOST_EVIDENCE) / rows
            for k, step in enumerate(_STEPS + (_OFFSET_STEP,)):  # noqa: RUF005
                shifts[k] += step * gradients[k] * rate
                gradients[k] = 0.0
        for k in range(quantiles.size):
            quantiles[k] = self.start_at + shifts[k]
        ticket[_MIX], ticket[_OFFSET] = self.mix.predict(pool, quantiles, self.scratch[2], self.scratch[1]), shifts[-1]
        ticket[_SCALE] = self.scale.guess(
            cell, self.cells.pool_horizon[cell], pool, forecast, ticket[_AT_GUESSES:], self.scratch
        )
        if np.isnan(forecast + ticket[_SCALE]):
            ticket[_END] = forecast  # a stand-in, so that the outcome is still observed
            return forecast, NO_INTERVAL
        end = forecast + self.reach(ticket)
        ticket[_END] = end if self.negatives[self.cells.series[cell]] else max(end, min(forecast, 0.0))
        return ticket[_END], 0

    @method
    def reach(self, ticket: Floats) -> float:
        """The signed distance from the forecast to this end, which never crosses the forecast."""
        distance: float = ticket[_SCALE] * (ticket[_MIX] + ticket[_OFFSET])
        return max(distance, 0.0) if self.level > 0.5 else min(distance, 0.0)

    def explain(self, cell: int, row: Floats, ticket: Floats, weights: Floats) -> None:
        """An interval's end has no weights."""

    def observe(self, cell: int, row: Floats, outcome: float, ticket: Floats) -> int:
        pool, error, scale = self.cells.pool[cell], gap(outcome, row[0]), ticket[_SCALE]
        self.negatives[self.cells.series[cell]] += outcome < 0
        if not error and scale > 0:  # a run of zeros must not erase the scale
            return 0
        self.scale.add_miss(cell, self.cells.pool_horizon[cell], pool, row[0], abs(error), ticket[_AT_GUESSES:], scale)
        if scale > 0:
            quantiles, gradients = ticket[_AT_QUANTILES:_AT_GUESSES], self.gradients[pool]
            for k in range(quantiles.size):
                gradients[k] += self.level - (error <= scale * quantiles[k])
            gradients[-1] += self.level - (error <= scale * (ticket[_MIX] + ticket[_OFFSET]))
            self.mix.add_tangent(pool, quantiles, ticket[_MIX], (error <= scale * ticket[_MIX]) - self.level)
        return 0


def nest(ends: Floats, flags: Any, setup: Setup) -> Floats:
    """The trackers' ends along the last axis: in order, within the limits, and NaN where there are none yet."""
    return np.where(flags, np.nan, np.clip(np.sort(ends), setup.low, setup.high))
