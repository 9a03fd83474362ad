"""Lean towards the mean and the median while the history is short."""

from typing import NamedTuple

from hannan.forecast.auto.stage import MEAN, MEDIAN, Forecast, Row
from hannan.numerics.arrays import Floats
from hannan.numerics.compiled import method
from hannan.numerics.machine import larger, smaller
from hannan.numerics.state import versioned
from hannan.numerics.vector import TIE, gap

_MOST_OVERLAP = 5.0
_FIRST_ROUNDS = 5.0  # that do not overlap


@versioned(2)
class Shrink(NamedTuple):
    """In the first rounds only a covariate may take the forecast past every expert: a rise may be about to turn."""

    prior: float = 2.5  # rows of evidence that the mean and the median start with
    fair_spread: float = 1.5  # times the median's error scale

    def forward(self, row: Row, forecast: Forecast) -> Forecast:
        shrinkage, mean = self.shrinkage(row), row.summary.mean
        median = mean if row.task.shared else row.ticket.median
        plain = median + row.summary.lean_to_mean * (mean - median)
        mixed, correction = forecast.mixed + shrinkage * (plain - forecast.mixed), (1 - shrinkage) * forecast.correction
        if row.pool.rounds < _FIRST_ROUNDS * (1 + row.pool.lag):
            least = most = 0.0
            for i in range(row.kept.size):
                least, most = smaller(least, gap(row.kept[i], mixed)), larger(most, gap(row.kept[i], mixed))
            effect = (1 - shrinkage) * row.ticket.effect
            correction = smaller(larger(correction, least + smaller(effect, 0.0)), most + larger(effect, 0.0))
        return Forecast(mixed, correction)

    def explain(self, row: Row, share: float, weights: Floats) -> float:
        shrinkage = self.shrinkage(row)
        row.shares[MEAN] += share * shrinkage * row.summary.lean_to_mean
        row.shares[MEDIAN] += share * shrinkage * (1 - row.summary.lean_to_mean)
        return share * (1 - shrinkage)

    @method
    def shrinkage(self, row: Row) -> float:
        pool = row.pool
        prior, lead = (
            self.prior * (1 + pool.lag) * min(1 + pool.lag, _MOST_OVERLAP),
            (pool.median_scale + TIE) / (pool.scale + TIE),
        )
        # Where the experts are far apart and yet their median is close, a small slip in the weights costs much.
        prior *= larger(pool.spread / (self.fair_spread * pool.median_scale + TIE), 1.0) ** 2
        return prior / (prior + pool.seen * lead * lead)  # type: ignore[no-any-return]
