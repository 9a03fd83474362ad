"""Weigh the mixes, the mean and the median by how they have done."""

from typing import Any, NamedTuple

import numpy as np

from hannan.forecast.auto.stage import CANDIDATES, MEAN, MEDIAN, Forecast, Row
from hannan.forecast.model import Sizes
from hannan.losses import Loss, tangent_at
from hannan.numerics.arrays import Floats
from hannan.numerics.machine import window
from hannan.numerics.state import versioned
from hannan.numerics.vector import total
from hannan.rules import MLEwa
from hannan.rules.buffered import BufferedRule

_PRIORS = (1.5, 1.0, 5.0, 5.0, 1.0, 2.0, 0.3)  # of the candidates


@versioned(2)
class Blend(NamedTuple):
    """Every series counts alike here, so where large series mislead the pool, the series' own mixes take over."""

    weights: BufferedRule
    scratch: Floats  # the weight of each candidate

    @staticmethod
    def start(sizes: Sizes) -> "Blend":
        return Blend(BufferedRule.start(MLEwa(), sizes.pools, CANDIDATES), np.ones(CANDIDATES))

    def forward(self, row: Row, forecast: Forecast) -> Forecast:
        candidates, ready = window(row.ticket.candidates, 0, CANDIDATES), window(row.summary.ready, 0, CANDIDATES)
        candidates[MEAN] = row.summary.mean
        candidates[MEDIAN] = row.summary.mean if row.task.shared else row.ticket.median
        for k in range(CANDIDATES):
            ready[k] *= _PRIORS[k]
        weights = window(self.scratch, 0, CANDIDATES)
        row.ticket.blend = self.weights.predict(row.slots.pool, candidates, ready, weights)
        row.summary.lean_to_mean = weights[MEAN] / (weights[MEAN] + weights[MEDIAN])
        return Forecast(row.ticket.blend, 0.0)

    def update(self, row: Row, loss: Loss, feedback: Any) -> None:
        blend, candidates = row.ticket.blend, window(row.ticket.candidates, 0, CANDIDATES)
        tangent = feedback.even_weight * tangent_at(loss, blend, feedback.target)
        self.weights.add_tangent(row.slots.pool, candidates, blend, tangent)

    def explain(self, row: Row, share: float, weights: Floats) -> float:
        scale = share / total(self.scratch)
        for k in range(CANDIDATES):
            row.shares[k] += scale * self.scratch[k]
        return 0.0
