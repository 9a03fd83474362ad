"""Discounted Bayesian ridge regression, in which the rows of a round share one random shock."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hannan.forecast.auto.stage import Row
from hannan.losses import Loss, slope
from hannan.numerics.arrays import Floats
from hannan.numerics.compiled import called_method, inline, method
from hannan.numerics.lanes import scale_and_add
from hannan.numerics.machine import larger, smaller, window
from hannan.numerics.state import record, versioned
from hannan.numerics.vector import TINY, dot, inverse

_NOISE_STEP = 0.01
_LEAST_CORRELATION, _MOST_CORRELATION = 0.01, 0.95
_PRIOR_CORRELATION = 0.1
_LEAST_PENALTY = 1e-4  # of a feature's own squares, which keeps the equations well conditioned
_STALE_SHARE, _STALE_ROWS = 0.06, 32.0  # the slopes are solved again after this share of the rounds, or these rows
_NEWTON_STEP = 1.2  # error scales, for the median
_SMOOTHING = 2.0

_MOMENT, _SLOPES, _ROUND_SUM = range(3)
_STATISTICS = record(
    *("rounds", "memory", "noise", "covariance", "variance", "repeats", "unsolved"),
    *("rows", "sum_target", "sum_residual", "sum_square", "sum_repeats", "sum_loading"),
)


@versioned(2)
class Ridge(NamedTuple):
    """Generalised least squares, with features that are in the error's own units.

    With a correlation ρ between the m rows of a round, ρ / (1 − ρ + mρ) times the outer product of the round's sums is
    taken from the Gram matrix, each row's part of the shock being in proportion to its `steady` error scale.
    What the rows have in common then counts as about 1 / ρ rows, however many there are.
    The penalty is multiplied by the number of rows that one outcome settles.

    The number of features is a multiple of four.
    """

    discount: float
    prior_rounds: float  # every slope is also held back as if it had been zero for this many rounds
    statistics: NDArray[Any]
    grams: Floats
    vectors: Floats
    scratch: Floats  # a square to solve in, and then each slope's prior precision

    @staticmethod
    def start(discount: float, prior_rounds: float, precisions: Sequence[float], slots: int) -> "Ridge":
        size = len(precisions)
        arrays = np.zeros(slots, _STATISTICS), np.zeros((slots, size, size)), np.zeros((slots, 3, size))
        return Ridge(discount, prior_rounds, *arrays, np.vstack([np.zeros((size, size)), precisions]))

    @method
    def estimate(self, slot: int, features: Floats) -> float:
        if self.statistics[slot].rows:
            self.close_round(slot, features.size)
        return self.fitted(slot, features)

    @method
    def fitted(self, slot: int, features: Floats) -> float:
        return dot(features, self.vectors[slot, _SLOPES])

    @called_method
    def add_error(self, slot: int, features: Floats, error: float, feedback: Any) -> None:
        """Add a row whose `error` is to be explained."""
        fitted, own = self.fitted(slot, features), self.statistics[slot]
        residual, weight = error - fitted, feedback.ridge_weight
        if feedback.step:
            is_below = smaller(larger(0.5 - _SMOOTHING * residual * inverse(feedback.unit), 0.0), 1.0)
            residual = feedback.step * (feedback.level - is_below)
        if not weight:
            return
        target, on_shock, gram = fitted + residual, weight * feedback.steady, self.grams[slot]
        kept = 1.0 if own.rows else self.discount
        for j in range(features.size):
            scale_and_add(gram[j], kept, weight * features[j], features, j)
        scale_and_add(self.vectors[slot, _MOMENT], kept, weight * target, features)
        scale_and_add(self.vectors[slot, _ROUND_SUM], 1.0 if own.rows else 0.0, on_shock, features)
        own.rows += 1
        own.sum_target += on_shock * target
        own.sum_residual += on_shock * residual
        own.sum_loading += on_shock * feedback.steady
        own.sum_square += weight * residual * residual
        own.sum_repeats += feedback.repeats

    @called_method
    def close_round(self, slot: int, size: int) -> None:
        own = self.statistics[slot]
        rows, share = own.rows, 1 / own.rows
        own.rounds += 1
        own.memory = self.discount * own.memory + 1
        own.unsolved += max(rows, own.sum_square / (own.noise + TINY))  # a surprise counts as several rows
        step = max(_NOISE_STEP, 1 - self.discount, 1 / own.rounds)
        own.noise += step * (own.sum_square * share - own.noise)
        own.repeats += step * (own.sum_repeats * share - own.repeats)
        if rows > 1:
            per_loading = rows * inverse(own.sum_loading)
            own.covariance += step * (
                (own.sum_residual**2 * per_loading - own.sum_square) * share / (rows - 1) - own.covariance
            )
            own.variance += step * (own.sum_square * share - own.variance)
            correlation = own.covariance / (own.variance + TINY)
            correlation += (1 - correlation) * _PRIOR_CORRELATION / own.rounds
            correlation = smaller(larger(correlation, _LEAST_CORRELATION), _MOST_CORRELATION)
            shared, sums = (
                per_loading * correlation / (1 - correlation + rows * correlation),
                self.vectors[slot, _ROUND_SUM],
            )
            scale_and_add(self.vectors[slot, _MOMENT], 1.0, -shared * own.sum_target, sums)
            for j in range(size):
                scale_and_add(self.grams[slot, j], 1.0, -shared * sums[j], sums, j)
        own.rows = own.sum_target = own.sum_residual = own.sum_square = own.sum_repeats = own.sum_loading = 0.0
        if own.unsolved >= min(_STALE_SHARE * own.memory, _STALE_ROWS):
            own.unsolved = 0.0
            self.solve(slot, size)

    @method
    def solve(self, slot: int, size: int) -> None:
        """By Gaussian elimination on the upper triangle. It is exact, so the order of the features does not matter."""
        own, work, slopes = self.statistics[slot], self.scratch, window(self.vectors[slot, _SLOPES], 0, size)
        inflation, noise = 1 + _LEAST_PENALTY + self.prior_rounds / own.memory, own.noise * own.repeats
        for j in range(size):
            scale_and_add(work[j], 0.0, 1.0, window(self.grams[slot, j], 0, size), j)
            work[j, j] = inflation * work[j, j] + work[size, j] * noise + 1e-200
            slopes[j] = self.vectors[slot, _MOMENT, j]
        for j in range(size):
            per_pivot = 1 / work[j, j]
            for i in range(j + 1, size):
                factor = work[j, i] * per_pivot
                scale_and_add(work[i], 1.0, -factor, window(work[j], 0, size), i)
                slopes[i] -= factor * slopes[j]
        for j in range(size - 1, -1, -1):
            slopes[j] /= work[j, j]
            for i in range(j):
                slopes[i] -= work[i, j] * slopes[j]


@inline
def prepare_regressions(row: Row, loss: Loss, feedback: Any) -> None:
    """Under a loss with a kink, what least squares explains is a Newton step towards the loss's quantile."""
    feedback.unit, feedback.steady, feedback.step = row.ticket.unit, row.ticket.steady, 0.0
    if not (row.task.degree == 2 or row.task.probabilities):
        outcome, unit = feedback.target, row.ticket.unit
        over, under = abs(slope(loss, outcome + unit, outcome)), abs(slope(loss, outcome - unit, outcome))
        feedback.level = under * inverse(over + under)
        balance = 2 * math.sqrt(feedback.level * (1 - feedback.level))  # 1 for the median, and less in the tails
        feedback.step = 2 * _NEWTON_STEP * unit * inverse(balance * balance)
        feedback.ridge_weight *= balance
