"""The effect of a covariate that is a number: a broken line, less what the experts already know of it."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hannan.forecast.auto.gate import Gate
from hannan.forecast.auto.limits import capped
from hannan.forecast.auto.ridge import Ridge
from hannan.forecast.auto.stage import Row
from hannan.forecast.model import Sizes
from hannan.numerics.arrays import Floats
from hannan.numerics.compiled import inline, method
from hannan.numerics.machine import window
from hannan.numerics.state import record
from hannan.numerics.vector import gap, inverse

_BASES = 4  # the standardised value, and three hinges of it
_FEATURES = 3 * _BASES
NOTES = _FEATURES + _BASES + 1  # the features, the bases, and the curve's whole effect
_KNOT = 1.0  # standard deviations from the mean
_FARTHEST = 5.0  # standard deviations
_MOMENT_STEP, _MEAN_STEP = 0.002, 0.15
_PRECISIONS = (15.0, 25.0, 10.0)  # of the slopes on the bases, and on their change from the last round and the mean
_DOUBT = 3.0  # the prior odds against any effect
_CAP = 10.0  # error scales

_MOMENTS = record("rounds", "mean", "variance", "varies", "rows", "sum", "sum_square", "sum_varies")
_RECENT = record("rounds", "rows", last=(_BASES,), mean=(_BASES,), sum=(_BASES,))


class Curves(NamedTuple):
    """Experts that extrapolate have taken in the covariate's recent values, so those are features too."""

    ridge: Ridge  # this and the gate have a slot for each pool and covariate
    gate: Gate
    moments: NDArray[Any]  # for each series and covariate
    recent: NDArray[Any]  # for each cell and covariate

    @staticmethod
    def start(sizes: Sizes, covariates: int) -> "Curves":
        return Curves(
            Ridge.start(0.998, 0.1, np.repeat(_PRECISIONS, _BASES).tolist(), sizes.pools * covariates),
            Gate.start(_DOUBT, 2.0, sizes.pools * covariates),
            np.zeros((sizes.series, covariates), _MOMENTS),
            np.zeros((sizes.cells, covariates), _RECENT),
        )

    @method
    def varies(self, row: Row, k: int) -> bool:
        """Whether it has been anything but 0 and 1."""
        moments = self.moments[row.slots.series, k]
        return moments.varies + moments.sum_varies > 0  # type: ignore[no-any-return]

    @method
    def effect(self, row: Row, k: int, value: float, notes: Floats) -> float:
        moments, recent, ticket = self.moments[row.slots.series, k], self.recent[row.slots.cell, k], row.ticket
        _close_moments(moments)
        _close_recent(recent)
        features, bases = window(notes, 0, _FEATURES), window(notes, _FEATURES, _BASES)
        z = capped(gap(value, moments.mean) * inverse(math.sqrt(moments.variance)), _FARTHEST)
        bases[0], bases[1], bases[2], bases[3] = z, abs(z) - 0.8, max(z - _KNOT, 0.0), max(-z - _KNOT, 0.0)
        scale = ticket.usual * (recent.rounds > 0)
        if not row.series.negative:  # the effect grows with the level
            scale *= min(abs(ticket.blend - ticket.offset) * inverse(row.cell.size), 3.0)
        for j in range(_BASES):
            own = scale if moments.varies > 0 or j == 0 else 0.0  # a flag has no use for hinges
            features[j], features[_BASES + j] = own * bases[j], own * (bases[j] - recent.last[j])
            features[2 * _BASES + j] = own * (bases[j] - recent.mean[j])
        slot = _slot(row, k)
        notes[NOTES - 1] = capped(self.ridge.estimate(slot, features), _CAP * ticket.usual)
        return self.gate.share(slot) * notes[NOTES - 1]  # type: ignore[no-any-return]

    @method
    def add_outcome(self, row: Row, k: int, value: float, notes: Floats, effect: float, feedback: Any) -> None:
        moments, recent, ticket = self.moments[row.slots.series, k], self.recent[row.slots.cell, k], row.ticket
        moments.rows += 1
        moments.sum += value - moments.mean
        moments.sum_square += (value - moments.mean) ** 2
        moments.sum_varies += value * (value - 1) != 0
        recent.rows += 1
        for j in range(_BASES):
            recent.sum[j] += notes[_FEATURES + j]
        expected, slot = ticket.blend + ticket.effect + ticket.stack, _slot(row, k)
        self.gate.judge(slot, notes[NOTES - 1], feedback.tangent)
        error = gap(feedback.target, expected - effect)
        self.ridge.add_error(slot, window(notes, 0, _FEATURES), error, feedback)


@inline
def _slot(row: Row, k: int) -> int:
    return np.int64(row.slots.pool) * row.task.covariates + k  # type: ignore[return-value]


@inline
def _close_moments(moments: Any) -> None:
    if moments.rows:
        moments.rounds += 1
        step, shift = max(_MOMENT_STEP, 1 / moments.rounds), moments.sum / moments.rows
        within = max(gap(moments.sum_square / moments.rows, shift * shift), 0.0)
        moments.variance = (1 - step) * (moments.variance + step * shift * shift) + step * within
        moments.mean += step * shift
        moments.varies += moments.sum_varies
        moments.rows = moments.sum = moments.sum_square = moments.sum_varies = 0.0


@inline
def _close_recent(recent: Any) -> None:
    if recent.rows:
        recent.rounds += 1
        for j in range(_BASES):
            recent.last[j], recent.sum[j] = recent.sum[j] / recent.rows, 0.0
            recent.mean[j] += max(_MEAN_STEP, 1 / recent.rounds) * (recent.last[j] - recent.mean[j])
        recent.rows = 0.0
