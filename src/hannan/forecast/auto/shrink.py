"""Lean towards the mean and the median while the history is short."""

from typing import NamedTuple

from hannan.forecast.auto.stage import MEAN, MEDIAN, Forecast, Row
from hannan.numerics.arrays import Floats
from hannan.numerics.compiled import method
from hannan.numerics.machine import larger
from hannan.numerics.vector import TIE


class Shrink(NamedTuple):
    prior: float = 2.0  # rows of evidence that the mean and the median start with
    fair_spread: float = 1.5  # times the median's error scale

    def forward(self, row: Row, forecast: Forecast) -> Forecast:
        shrinkage, mean = self.shrinkage(row), row.summary.mean
        median = mean if row.task.shared else row.ticket.median
        plain = median + row.summary.lean_to_mean * (mean - median)
        return Forecast(forecast.mixed + shrinkage * (plain - forecast.mixed), (1 - shrinkage) * forecast.correction)

    def explain(self, row: Row, share: float, weights: Floats) -> float:
        shrinkage = self.shrinkage(row)
        row.shares[MEAN] += share * shrinkage * row.summary.lean_to_mean
        row.shares[MEDIAN] += share * shrinkage * (1 - row.summary.lean_to_mean)
        return share * (1 - shrinkage)

    @method
    def shrinkage(self, row: Row) -> float:
        pool = row.pool
        prior, lead = self.prior * (1 + pool.lag), (pool.median_scale + TIE) / (pool.scale + TIE)
        # Where the experts are far apart and yet their median is close, a small slip in the weights costs much.
        prior *= larger(pool.spread / (self.fair_spread * pool.median_scale + TIE), 1.0) ** 2
        return prior / (prior + pool.seen * lead * lead)  # type: ignore[no-any-return]
