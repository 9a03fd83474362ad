"""Correct the blend by regressions of its error."""

import math
from typing import Any, NamedTuple

import numpy as np

from hannan.forecast.auto.limit import limits
from hannan.forecast.auto.ridge import FEATURES, Ridge
from hannan.forecast.auto.stage import Forecast, Row
from hannan.forecast.model import Sizes
from hannan.losses import Loss, slope, tangent_at
from hannan.numerics.arrays import Floats
from hannan.numerics.compiled import inline
from hannan.numerics.machine import larger, smaller, window
from hannan.numerics.vector import gap, inverse
from hannan.rules import MLEwa
from hannan.rules.buffered import BufferedRule

_CHOICES = 3  # the blend, and each regression's correction of it
_CAP = 5.0  # error scales, for a feature or a correction
_KINK_STEP = 0.5  # error scales by which one miss moves a quantile's target

TICKET = {"corrected": (_CHOICES,), "chosen": (), "features": (FEATURES,)}


class Correct(NamedTuple):
    """One regression for the cell and one for the pool. Exponential weights decide how much of each to add."""

    own: Ridge
    pooled: Ridge
    choice: BufferedRule
    scratch: Floats

    @staticmethod
    def start(sizes: Sizes) -> "Correct":
        choice = BufferedRule.start(MLEwa(0.5, discount=0.998), sizes.pools, _CHOICES)
        ridges = Ridge.start(1.0, 20.0, sizes.cells), Ridge.start(0.9, 5.0, sizes.pools)
        return Correct(*ridges, choice, np.ones((2, _CHOICES)))

    def forward(self, row: Row, forecast: Forecast) -> Forecast:
        blend, ticket, slots = forecast.mixed, row.ticket, row.slots
        corrected, features = window(ticket.corrected, 0, _CHOICES), window(ticket.features, 0, FEATURES)
        _write_features(row, blend, features)
        floor, ceiling = limits(row, blend)
        cap = 0.0 if row.task.shared else _CAP * ticket.scale
        floor, ceiling = larger(floor, blend - cap), smaller(ceiling, blend + cap)
        corrected[0] = blend
        corrected[1] = smaller(larger(blend + self.own.estimate(slots.cell, features), floor), ceiling)
        corrected[2] = smaller(larger(blend + self.pooled.estimate(slots.pool, features), floor), ceiling)
        every, weights = window(self.scratch[0], 0, _CHOICES), window(self.scratch[1], 0, _CHOICES)
        ticket.chosen = self.choice.predict(slots.pool, corrected, every, weights)
        return Forecast(blend, gap(ticket.chosen, blend))

    def update(self, row: Row, loss: Loss, feedback: Any) -> None:
        ticket, slots, target, unit = row.ticket, row.slots, feedback.target, row.ticket.scale + row.ticket.spread
        corrected, features = window(ticket.corrected, 0, _CHOICES), window(ticket.features, 0, FEATURES)
        tangent = feedback.even_weight * tangent_at(loss, ticket.chosen, target)
        self.choice.add_tangent(slots.pool, corrected, ticket.chosen, tangent)
        if row.task.degree == 2 or row.task.probabilities:
            own_error = pool_error = feedback.error
            own_weight, pool_weight = feedback.series_weight, feedback.pool_weight
        else:
            own_error = corrected[1] - corrected[0] + _pseudo_residual(loss, corrected[1], target, unit)
            pool_error = corrected[2] - corrected[0] + _pseudo_residual(loss, corrected[2], target, unit)
            own_weight = inverse(unit)
            pool_weight = own_weight * own_weight
        if feedback.is_outlier:  # it widens the error scale, but no correction may chase it
            own_weight = pool_weight = 0.0
        self.own.add_case(slots.cell, features, own_error, own_weight, feedback.lag)
        self.pooled.add_case(slots.pool, features, pool_error, pool_weight, feedback.lag)


@inline
def _write_features(row: Row, blend: float, features: Floats) -> None:
    unit, known = row.ticket.scale + row.ticket.spread, row.cell.age > 0 and not row.ticket.collapsed
    cap = _CAP * unit
    features[0] = known * smaller(larger(row.cell.error, -cap), cap)
    features[1] = known * smaller(larger(row.cell.bias, -cap), cap)
    features[2] = smaller(larger(row.pool.error * unit, -cap), cap)
    features[3] = known * gap(row.cell.level, blend)
    features[4] = known * gap(row.series.last, blend)
    features[5] = unit


@inline
def _pseudo_residual(loss: Loss, forecast: float, outcome: float, unit: float) -> float:
    """A step against the slope of a loss with a kink, which stands in for the error."""
    steepness = math.sqrt(abs(slope(loss, outcome + unit, outcome) * slope(loss, outcome - unit, outcome)))
    return -_KINK_STEP * unit * tangent_at(loss, forecast, outcome) * inverse(steepness)
