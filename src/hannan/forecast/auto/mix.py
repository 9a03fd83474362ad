"""Five ways to weigh the experts, each of which gives a candidate forecast."""

import math
from typing import Any, NamedTuple

import numpy as np

from hannan.forecast.auto.stage import CANDIDATES, MIXES, Forecast, Row
from hannan.forecast.model import Sizes
from hannan.losses import Loss, excess_costs, tangent_at
from hannan.numerics.arrays import Floats
from hannan.numerics.machine import window
from hannan.numerics.state import versioned
from hannan.numerics.vector import total
from hannan.rules import Likelihood, MLPoly
from hannan.rules.buffered import BufferedRule

TICKET = {"candidates": (CANDIDATES,)}


@versioned(2)
class Mix(NamedTuple):
    """Two seek the best convex mix, and three the best expert, over short and long memories."""

    pool_horizon: BufferedRule
    series: BufferedRule
    pool_leader: BufferedRule
    series_leader: BufferedRule
    recent_leader: BufferedRule
    scratch: Floats  # the weights of each

    @staticmethod
    def start(sizes: Sizes) -> "Mix":
        return Mix(
            BufferedRule.start(MLPoly(), sizes.pool_horizons, sizes.experts),
            BufferedRule.start(MLPoly(discount=0.99), sizes.series, sizes.experts),
            BufferedRule.start(Likelihood(6.0, discount=0.98), sizes.pools, sizes.experts),
            BufferedRule.start(Likelihood(0.75, discount=0.99), sizes.series, sizes.experts),
            BufferedRule.start(Likelihood(3.0, discount=0.8), sizes.series, sizes.experts),
            np.ones((MIXES, sizes.experts)),
        )

    def forward(self, row: Row, forecast: Forecast) -> Forecast:
        slots, kept, awake, n = row.slots, row.kept, row.awake, row.kept.size
        candidates, weights, ready = row.ticket.candidates, self.scratch, row.summary.ready
        candidates[0] = self.pool_horizon.predict(slots.pool_horizon, kept, awake, window(weights[0], 0, n))
        candidates[1] = self.series.predict(slots.series, kept, awake, window(weights[1], 0, n))
        candidates[2] = self.pool_leader.predict(slots.pool, kept, awake, window(weights[2], 0, n))
        candidates[3] = self.series_leader.predict(slots.series, kept, awake, window(weights[3], 0, n))
        candidates[4] = self.recent_leader.predict(slots.series, kept, awake, window(weights[4], 0, n))
        # A mix that has learned nothing yet takes no part in the blend.
        ready[0], ready[2] = self.pool_horizon.rule.peak[slots.pool_horizon] > 0, 1.0  # type: ignore[attr-defined]
        ready[1] = ready[3] = ready[4] = self.series.rule.peak[slots.series] > 0  # type: ignore[attr-defined]
        row.ticket.blend = candidates[0]
        return Forecast(candidates[0], 0.0)

    def update(self, row: Row, loss: Loss, feedback: Any) -> None:
        slots, kept, candidates, target = row.slots, row.kept, row.ticket.candidates, feedback.target
        in_pool = feedback.pool_weight
        in_series = in_pool if row.task.shared else feedback.series_weight
        self.pool_horizon.add_tangent(
            slots.pool_horizon, kept, candidates[0], in_pool * tangent_at(loss, candidates[0], target)
        )
        self.series.add_tangent(slots.series, kept, candidates[1], in_series * tangent_at(loss, candidates[1], target))
        # Late errors overlap, and so tell less.
        overlap = 1 + feedback.lag
        incurred = excess_costs(loss, kept, row.ticket.blend, target, row.work) * overlap * math.sqrt(overlap)
        self.pool_leader.add(slots.pool, row.work, in_pool, in_pool * incurred)
        self.series_leader.add(slots.series, row.work, in_series, in_series * incurred)
        self.recent_leader.add(slots.series, row.work, in_series, in_series * incurred)

    def explain(self, row: Row, share: float, weights: Floats) -> float:
        row.shares[0] += share
        for k in range(MIXES):
            own = window(self.scratch[k], 0, weights.size)
            scale = row.shares[k] / total(own)
            for i in range(weights.size):
                weights[i] += scale * own[i]
        return 0.0
