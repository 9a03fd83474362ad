"""The effect of a flag or a category: how far its relative errors lie from the rest, if that is beyond chance."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hannan.forecast.auto.history import FEWEST_ROUNDS
from hannan.forecast.auto.limits import capped
from hannan.forecast.auto.stage import Row
from hannan.forecast.covariates import CATEGORY_STEP
from hannan.forecast.model import Sizes
from hannan.numerics.compiled import inline, method
from hannan.numerics.state import record
from hannan.numerics.vector import TINY, inverse

_SLOTS = 64  # in a hash table for each pool and covariate; a category that finds it full has no effect
_THRESHOLD = 3.0  # the squared t statistic at which half of an effect is believed
_PRIOR_ROUNDS = 1.0  # for which a category's errors are taken to vary as single rows do
_STEP = 0.01
_MOST_ERROR = 10.0  # relative
_FARTHEST = 3.0  # standard deviations, for the outcomes of an established category

_ERRORS = record("key", "rounds", "mean", "variance", "rows", "sum", "sum_square")


class Categories(NamedTuple):
    """The mean passes a smooth threshold, so a holiday is learned at once and a random label hardly ever."""

    own: NDArray[Any]
    overall: NDArray[Any]  # the errors that are left, for each pool and covariate

    @staticmethod
    def start(sizes: Sizes, covariates: int) -> "Categories":
        return Categories(
            np.zeros((sizes.pools, covariates, _SLOTS), _ERRORS), np.zeros((sizes.pools, covariates), _ERRORS)
        )

    @method
    def effect(self, row: Row, k: int, value: float) -> float:
        table, overall = self.own[row.slots.pool, k], self.overall[row.slots.pool, k]
        if overall.rows:
            _close(overall, True)
            for slot in range(_SLOTS):
                _close(table[slot], False)
        slot = _find(table, value)
        if slot < 0 or not table[slot].rounds or overall.rounds < FEWEST_ROUNDS:
            return 0.0
        own = table[slot]
        rounds, contrast = min(own.rounds, 2 / _STEP), own.mean - overall.mean
        variance = (_PRIOR_ROUNDS * overall.variance + rounds * own.variance) / (_PRIOR_ROUNDS + rounds - 1)
        doubt = _THRESHOLD * variance / max(rounds / (1 + row.pool.lag), 1.0)
        return contrast / (1 + min(doubt / (contrast * contrast + TINY), 1e6) ** 3) * _size(row, row.ticket.blend)  # type: ignore[no-any-return]

    @method
    def add_outcome(self, row: Row, k: int, value: float, effect: float, feedback: Any) -> None:
        table, overall, ticket = self.own[row.slots.pool, k], self.overall[row.slots.pool, k], row.ticket
        slot, size = _find(table, value), _size(row, ticket.blend - ticket.offset)
        if slot < 0 or not size:
            return
        own, left = table[slot], (feedback.outcome - ticket.centre) / size
        if feedback.is_faulty and own.rounds >= FEWEST_ROUNDS:  # a new one may be a closure, which looks like a fault
            return
        error = left + effect * inverse(_size(row, ticket.blend))
        own.key = value + 1
        _add(own, max(capped(error, _MOST_ERROR), -_MOST_ERROR if row.series.negative else -1.0), overall.variance)
        _add(overall, capped(left, _MOST_ERROR), 0.0)


@inline
def _size(row: Row, forecast: float) -> float:
    """What an effect is in proportion to."""
    return 5 * row.ticket.usual if row.series.negative else abs(forecast) + row.ticket.usual  # type: ignore[no-any-return]


@inline
def _find(table: NDArray[Any], value: float) -> int:
    """The category's slot, or the empty one that it would take, or −1."""
    first = int(value / CATEGORY_STEP)
    for probe in range(first, first + _SLOTS):
        key = table[probe % _SLOTS].key
        if key == value + 1 or not key:
            return probe % _SLOTS
    return -1


@inline
def _add(errors: Any, error: float, least_variance: float) -> None:
    variance = max(errors.variance, least_variance)
    if errors.rounds >= FEWEST_ROUNDS and variance > 0:
        error = errors.mean + capped(error - errors.mean, _FARTHEST * np.sqrt(variance))
    errors.rows += 1
    errors.sum += error
    errors.sum_square += error * error


@inline
def _close(errors: Any, of_rows: bool) -> None:
    """The variance is that of single rows, or else that of the rounds' means."""
    if errors.rows:
        errors.rounds += 1
        step, mean = max(_STEP, 1 / errors.rounds), errors.sum / errors.rows
        within = max(errors.sum_square / errors.rows - mean * mean, 0.0) if of_rows else 0.0
        errors.variance = (1 - step) * (errors.variance + step * (mean - errors.mean) ** 2) + step * within
        errors.mean += step * (mean - errors.mean)
        errors.rows = errors.sum = errors.sum_square = 0.0
