"""Correct what is left of the error by regressions on recent errors and outcomes."""

from typing import Any, NamedTuple

from hannan.forecast.auto.gate import Gate
from hannan.forecast.auto.limits import capped, within_limits
from hannan.forecast.auto.ridge import Ridge
from hannan.forecast.auto.stage import Forecast, Row
from hannan.forecast.model import Sizes
from hannan.losses import Loss
from hannan.numerics.arrays import Floats
from hannan.numerics.compiled import inline
from hannan.numerics.machine import window
from hannan.numerics.state import versioned
from hannan.numerics.vector import gap

_FEATURES = 8
_PRECISIONS = (100.0, 50.0, 50.0, 50.0, 150.0, 30.0, 20.0, 25.0)  # of each slope's prior
_FEATURE_CAP, _LEVEL_CAP, _CAP = 5.0, 8.0, 5.0  # error scales

TICKET = {"of_pool": (), "of_cell": (), "admitted_of_pool": (), "correct_features": (_FEATURES,)}


@versioned(2)
class Correct(NamedTuple):
    """One regression for the pool's last few rounds, and one for what that leaves in the cell's whole history."""

    recent: Ridge
    by_cell: Ridge
    recent_gate: Gate
    cell_gate: Gate

    @staticmethod
    def start(sizes: Sizes) -> "Correct":
        return Correct(
            Ridge.start(0.5, 4.0, [0.6 * precision for precision in _PRECISIONS], sizes.pools),
            Ridge.start(0.999, 35.0, [0.25 * precision for precision in _PRECISIONS], sizes.cells),
            Gate.start(0.5, 0.3, sizes.pools),
            Gate.start(0.6, 0.7, sizes.pools),
        )

    def forward(self, row: Row, forecast: Forecast) -> Forecast:
        if row.task.shared:
            return forecast
        ticket, slots, cap = row.ticket, row.slots, _CAP * row.ticket.unit
        features = window(ticket.correct_features, 0, _FEATURES)
        _write_features(row, features)
        ticket.of_pool = capped(self.recent.estimate(slots.pool, features), cap)
        ticket.of_cell = capped(self.by_cell.estimate(slots.cell, features), cap)
        ticket.admitted_of_pool = self.recent_gate.share(slots.pool) * ticket.of_pool
        correction = forecast.correction + ticket.admitted_of_pool + self.cell_gate.share(slots.pool) * ticket.of_cell
        return Forecast(forecast.mixed, within_limits(row, forecast.mixed, correction))

    def update(self, row: Row, loss: Loss, feedback: Any) -> None:
        if row.task.shared:
            return
        ticket, slots = row.ticket, row.slots
        features = window(ticket.correct_features, 0, _FEATURES)
        self.recent_gate.judge(slots.pool, ticket.of_pool, feedback.tangent)
        self.cell_gate.judge(slots.pool, ticket.of_cell, feedback.tangent)
        if not feedback.is_outlier:  # it widens the error scale, but no correction may chase it
            error = gap(feedback.target, ticket.blend + ticket.effect + ticket.stack)
            self.recent.add_error(slots.pool, features, error, feedback)
            self.by_cell.add_error(slots.cell, features, error - ticket.admitted_of_pool, feedback)


@inline
def _write_features(row: Row, features: Floats) -> None:
    ticket, unit, known = row.ticket, row.ticket.unit, row.cell.age > 0 and not row.ticket.collapsed
    cap, level_cap = _FEATURE_CAP * unit, _LEVEL_CAP * unit
    features[0] = known * capped(row.cell.error, cap)
    features[1] = known * capped(row.cell.bias, cap)
    features[2] = capped(row.pool.error * unit, cap)
    features[3] = known * capped(row.series.error, cap)
    features[4] = known * capped(gap(row.cell.level, ticket.centre), level_cap)
    features[5] = known * capped(gap(row.series.last, ticket.centre), level_cap)
    features[6], features[7] = ticket.steady, ticket.offset
