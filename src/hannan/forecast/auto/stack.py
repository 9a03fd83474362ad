"""Regress the blend's error on each expert's deviation from it, and on the level."""

import math
from typing import Any, NamedTuple

import numpy as np

from hannan.forecast.auto.gate import Gate
from hannan.forecast.auto.limits import capped, within_limits
from hannan.forecast.auto.ridge import Ridge
from hannan.forecast.auto.stage import Forecast, Row
from hannan.forecast.model import Sizes
from hannan.losses import Loss, tangent_at
from hannan.numerics.arrays import Floats
from hannan.numerics.compiled import inline, method
from hannan.numerics.lanes import padded
from hannan.numerics.machine import larger, smaller, window
from hannan.numerics.vector import fill, gap

MOST_STACKED = 32  # further experts share a slope with an earlier one, so that the cost stays linear
_OWN_FEATURES, _SHAPE_FEATURES = 12, 3
# Of each slope's prior, for the features in their order.
_PRECISIONS = (25.0, 75.0, 1.0, 10.0, 0.3, 150.0, 150.0, 30.0, 30.0, 50.0, 150.0, 150.0)
_EXPERT_PRECISION = 7.0
_FEATURE_CAP, _CAP = 5.0, 5.0  # error scales

TICKET = {"stack_features": (_OWN_FEATURES,), "whole_stack": (), "stack": (), "deviation_scale": ()}


class Stack(NamedTuple):
    """One regression for each pool, over all its series, horizons and levels.

    It learns what the experts' errors share, which may amount to negative weights; a bias of any size; how the bias
    changes with the level; and whether quantiles are too narrow or skewed.
    """

    ridge: Ridge
    gate: Gate
    scratch: Floats  # the features

    @staticmethod
    def start(sizes: Sizes) -> "Stack":
        precisions = [*_PRECISIONS, *[_EXPERT_PRECISION] * padded(min(sizes.experts, MOST_STACKED))]
        return Stack(
            Ridge.start(0.999, 0.1, precisions, sizes.pools),
            Gate.start(3.5, 0.8, sizes.pools),
            np.zeros(len(precisions)),
        )

    def forward(self, row: Row, forecast: Forecast) -> Forecast:
        if row.task.shared:
            return forecast
        ticket = row.ticket
        _write_own_features(row, window(ticket.stack_features, 0, _OWN_FEATURES))
        ticket.deviation_scale = 1 / math.sqrt(math.sqrt(row.summary.present))
        self.write_features(row)
        features, cap = self.scratch, _CAP * larger(ticket.unit, ticket.usual)
        estimate = self.ridge.estimate(row.slots.pool, features)
        ticket.whole_stack = (
            within_limits(row, forecast.mixed, forecast.correction + capped(estimate, cap)) - forecast.correction
        )
        ticket.stack = self.gate.share(row.slots.pool) * ticket.whole_stack
        if ticket.whole_stack:  # what widens a distribution does not move its centre
            widening = self.ridge.fitted(row.slots.pool, window(features, 0, _SHAPE_FEATURES))
            ticket.centre += ticket.stack * (1 - capped(widening, cap) / ticket.whole_stack)
        return Forecast(forecast.mixed, forecast.correction + ticket.stack)

    def update(self, row: Row, loss: Loss, feedback: Any) -> None:
        if row.task.shared:
            return
        ticket, before = row.ticket, row.ticket.blend + row.ticket.effect
        # Judged without the later corrections, which would hide what is left of a bias.
        tangent = feedback.even_weight * tangent_at(loss, before + ticket.stack, feedback.target)
        self.gate.judge(row.slots.pool, ticket.whole_stack, tangent)
        if not feedback.is_outlier:  # no correction may chase an outlier
            error = gap(feedback.target, before)
            self.write_features(row)
            self.ridge.add_error(row.slots.pool, self.scratch, error, feedback)

    @method
    def write_features(self, row: Row) -> None:
        ticket, features, kept = row.ticket, self.scratch, row.kept
        cap = _FEATURE_CAP * (ticket.unit + ticket.spread)
        fill(features, 0.0)
        for j in range(_OWN_FEATURES):
            features[j] = ticket.stack_features[j]
        for first in range(0, kept.size, MOST_STACKED):
            part = window(kept, first, min(MOST_STACKED, kept.size - first))
            for i in range(part.size):
                features[_OWN_FEATURES + i] += ticket.deviation_scale * capped(gap(part[i], ticket.blend), cap)


@inline
def _write_own_features(row: Row, features: Floats) -> None:
    ticket, series = row.ticket, row.series
    unit, usual, known = ticket.unit, ticket.usual, ticket.scale > 0
    cap, above = _FEATURE_CAP * usual, known * gap(ticket.centre, series.mean)
    features[0], features[1] = ticket.offset, abs(ticket.offset)
    features[2] = unit * math.log(row.level / (1 - row.level)) if row.task.quantiles else 0.0
    features[3], features[4] = ticket.steady, usual  # the first is what a shock that the rows share looks like
    features[5], features[6] = smaller(larger(above, 0.0), cap), smaller(larger(-above, 0.0), cap)
    features[7] = smaller(larger(above - series.deviation, 0.0), cap)
    features[8] = smaller(larger(-above - series.deviation, 0.0), cap)
    features[9] = capped(ticket.centre, cap)
    features[10] = capped(ticket.centre, usual)  # for outcomes that are mostly zero
    features[11] = ticket.spread
