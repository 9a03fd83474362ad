"""Give `auto` its guarantee, at no cost while the stages before do well."""

import math
from typing import Any, NamedTuple

import numpy as np

from hannan.forecast.auto.stage import Forecast, Row
from hannan.forecast.model import Sizes
from hannan.losses import Loss, cost, excess_costs
from hannan.numerics.arrays import Floats
from hannan.numerics.machine import window
from hannan.numerics.vector import total, weighted_mean
from hannan.rules import Bound, MLPoly
from hannan.rules.buffered import BufferedRule

MARGIN = 5.0


class Guard(NamedTuple):
    """ML-Poly on the regret beyond a margin of 5√Sᵢ, where Sᵢ sums the squares of the rounds' regrets.

    While no expert is that far ahead, ML-Poly's potential is flat and any forecast keeps its invariant. Once one
    is, ML-Poly's own forecast is issued. So Rᵢ ≤ 5√Sᵢ + ML-Poly's bound, on the real losses and outcomes. An expert
    sleeps here while it is screened, and whatever it gained in those rows is added to its bound.
    """

    fallback: BufferedRule
    margins: Floats
    forgone: Floats
    scratch: Floats  # ML-Poly's weights, all zero unless it has taken over

    @staticmethod
    def start(sizes: Sizes) -> "Guard":
        margins, forgone = np.zeros((sizes.cells, sizes.experts)), np.zeros((sizes.pools, sizes.experts))
        return Guard(BufferedRule.start(MLPoly(), *margins.shape), margins, forgone, np.zeros(sizes.experts))

    def forward(self, row: Row, forecast: Forecast) -> Forecast:
        slot, weights = row.slots.cell, window(self.scratch, 0, row.kept.size)
        if self.fallback.rows[slot]:
            excess, margins = self.fallback.excess[slot], self.margins[slot]
            for i in range(weights.size):
                margin = math.sqrt(margins[i] * margins[i] + MARGIN * MARGIN * excess[i] * excess[i])
                excess[i] += margin - margins[i]
                margins[i] = margin
            self.fallback.close(slot, row.awake, weights)
        self.fallback.rule.weigh(slot, row.awake, weights)
        return Forecast(weighted_mean(weights, row.kept, row.awake), 0.0) if total(weights) > 0 else forecast

    def update(self, row: Row, loss: Loss, feedback: Any) -> None:
        incurred = excess_costs(loss, row.kept, row.ticket.forecast, feedback.outcome, row.work)
        self.fallback.add(row.slots.cell, row.work, 1.0, 0.0)
        if row.summary.screened:
            for i in range(row.kept.size):
                if np.isnan(row.kept[i]) and not np.isnan(row.experts[i]):
                    gained = incurred - cost(loss, row.experts[i], feedback.outcome)
                    self.forgone[row.slots.pool, i] += max(gained, 0.0)

    def explain(self, row: Row, share: float, weights: Floats) -> float:
        if not total(self.scratch):
            return share
        for i in range(weights.size):
            weights[i] += share * self.scratch[i]
        return 0.0

    def bound(self) -> Bound:
        rule: Any = self.fallback.rule
        return Bound((self.margins + rule.bound().per_expert).sum(0) + self.forgone.sum(0))
