"""Restarted, reflected Halpern PDHG for max over x, min over y of xᵀAy, where both range over simplices.

An *epoch* starts from an anchor whose payoffs are known in float64. Within it, only differences from the anchor are
multiplied by A, in float32: half the memory traffic, with errors that shrink as the differences do.

Lu and Yang (2024), "Restarted Halpern PDHG for linear programming".
"""

import math
from collections.abc import Generator
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from hannan.games.search import WORK_BETWEEN_PAUSES
from hannan.numerics.arrays import Floats
from hannan.numerics.compiled import inline, method
from hannan.numerics.machine import larger
from hannan.numerics.quick import QuickKernel, padded
from hannan.numerics.vector import HUGE

Singles = NDArray[np.float32]

# Each player's array has these rows: the latest PDHG step, the anchor and the Halpern iterate; then what each
# action earns against the same three strategies of the other player.
_POINT, _ANCHOR, _ITERATE, _AT_POINT, _AT_ANCHOR, _AT_ITERATE = range(6)
# The fields of the state that is kept between calls of the kernel.
_STEP, _STEP_LIMIT, _ITERATIONS, _AGE, _FIRST_RESIDUAL, _LAST_RESIDUAL, _ROW_CUT, _COLUMN_CUT = range(8)
_NORM, _SUPPORT = 8, 9  # the last estimate of the norm, and how many actions were played then
_SHORTEST_EPOCH, _LONGEST_SHARE = 10, 0.45  # iterations, and their share of all so far
_NEW_SUPPORT = 0.1  # the norm is estimated again once the count of actions played changes by this share
_PATIENCE = 50_000  # iterations


class Operator(Protocol):
    """A matrix with entries of about unit range, as a named tuple. Vectors come padded with zeros."""

    @method
    def times_column(self, y: Singles, out: Singles) -> None:
        """Write Ay."""

    @method
    def row_times(self, x: Singles, out: Singles) -> None:
        """Write xᵀA."""

    @method
    def shortfall(self, row_payoffs: Floats, column_payoffs: Floats) -> float:
        """The gap, given Ay and −xᵀA."""


class Halpern:
    """The step size and the count of iterations, which carry over from one epoch to the next."""

    def __init__(self, target: float) -> None:
        self._target, self._state = target, np.zeros(10)
        self._state[_STEP_LIMIT] = HUGE
        self._record, self._record_at, self._idle_epochs = math.inf, 0, 0

    @property
    def iterations(self) -> int:
        return int(self._state[_ITERATIONS])

    def stalls_at(self, gap: float) -> bool:
        """Note an epoch's gap, and say whether more epochs look futile."""
        self._idle_epochs += 1
        if gap < 0.7 * self._record:
            self._record, self._record_at, self._idle_epochs = gap, self.iterations, 0
        at_rounding = self._record < 1e-13 and self._idle_epochs > 3
        return at_rounding or self.iterations > _PATIENCE + 10 * self._record_at

    def epoch(
        self, matrix: Operator, work: int, x: Floats, row_payoffs: Floats, y: Floats, column_payoffs: Floats
    ) -> Generator[None, None, tuple[Floats, Floats]]:
        """Improve on (x, y), pausing now and then. A product with `matrix` takes `work` multiplications."""
        rows, columns = np.empty((6, x.size)), np.empty((6, y.size))
        rows[:3], rows[3:], columns[:3], columns[3:] = x, row_payoffs, y, column_payoffs
        scratch = np.zeros((2, padded(x.size)), np.float32), np.zeros((2, padded(y.size)), np.float32)
        self._state[_AGE] = 0
        while not _iterate(matrix, rows, columns, *scratch, self._state, self._target, 1 + WORK_BETWEEN_PAUSES // work):
            yield None
        return rows[_POINT] / rows[_POINT].sum(), columns[_POINT] / columns[_POINT].sum()


@QuickKernel
def _iterate(
    matrix: Operator,
    rows: Floats,
    columns: Floats,
    row_scratch: Singles,
    column_scratch: Singles,
    state: Floats,
    target: float,
    budget: int,
) -> bool:
    """Run up to `budget` iterations, and say whether the epoch is over."""
    dx, a_dy, dy, dx_a = row_scratch[0], row_scratch[1], column_scratch[0], column_scratch[1]
    if not state[_AGE]:
        support = np.count_nonzero(rows[_POINT]) + np.count_nonzero(columns[_POINT])
        if abs(support - state[_SUPPORT]) > _NEW_SUPPORT * support:
            state[_NORM], state[_SUPPORT] = _norm_on_supports(matrix, rows[_POINT], columns[_POINT], dx, dy), support
        state[_STEP] = min(0.9 / state[_NORM], state[_STEP_LIMIT])
        state[_STEP_LIMIT] = 1.5 * state[_STEP]
    step = state[_STEP]
    for _ in range(budget):
        state[_AGE] += 1
        state[_ITERATIONS] += 1
        age = state[_AGE]
        state[_ROW_CUT] = _ascend(rows, step, 0.0, state[_ROW_CUT], dx)
        matrix.row_times(dx, dx_a)
        _update_payoffs(columns, -1.0, dx_a)
        state[_COLUMN_CUT] = _ascend(columns, step, 2.0, state[_COLUMN_CUT], dy)
        matrix.times_column(dy, a_dy)
        _update_payoffs(rows, 1.0, a_dy)
        moved, coupled = _reflect(rows, age / (age + 1))
        moved += _reflect(columns, age / (age + 1))[0]
        if 2 * step * abs(coupled) > moved:  # impossible if step × norm ≤ 1
            state[_STEP_LIMIT], state[_NORM] = 0.7 * step, max(state[_NORM], 1.05 / step)
            return True
        residual = math.sqrt(moved + 2 * step * coupled)
        if age == 1:
            state[_FIRST_RESIDUAL] = state[_LAST_RESIDUAL] = residual
        first, rising = state[_FIRST_RESIDUAL], residual > state[_LAST_RESIDUAL]
        state[_LAST_RESIDUAL] = residual
        is_long = age >= max(_SHORTEST_EPOCH, _LONGEST_SHARE * state[_ITERATIONS])
        if is_long or residual <= (0.8 if rising else 0.2) * first:
            return True
        if age % 2 == 0 and matrix.shortfall(rows[_AT_POINT], columns[_AT_POINT]) <= 0.98 * target:
            return True
    return False


@inline
def _ascend(side: Floats, step: float, lookahead: float, cut: float, change: Singles) -> float:
    """Step along the payoffs and project on the simplex, by Newton's method from the last threshold `cut`."""
    point, before = side[_POINT], -1
    for i in range(point.size):
        point[i] = side[_ITERATE, i] + step * (
            side[_AT_ITERATE, i] + lookahead * (side[_AT_POINT, i] - side[_AT_ITERATE, i])
        )
    for _ in range(64):
        mass, count = 0.0, 0
        for i in range(point.size):
            mass += larger(point[i] - cut, 0.0)
            count += point[i] > cut
        if count == before:
            break
        if count:
            cut, before = cut + (mass - 1) / count, count
        else:
            cut, before = highest(point) - 1, -1
    for i in range(point.size):
        point[i] = larger(point[i] - cut, 0.0)
        change[i] = point[i] - side[_ANCHOR, i]
    return cut


@inline
def _update_payoffs(side: Floats, sign: float, change: Singles) -> None:
    for i in range(side.shape[1]):
        side[_AT_POINT, i] = side[_AT_ANCHOR, i] + sign * change[i]


@inline
def _reflect(side: Floats, share: float) -> tuple[float, float]:
    """Reflect the iterate in the point and pull it to the anchor. Returns the two terms of the squared residual."""
    point, anchor, iterate = side[_POINT], side[_ANCHOR], side[_ITERATE]
    at_point, at_anchor, at_iterate = side[_AT_POINT], side[_AT_ANCHOR], side[_AT_ITERATE]
    moved = coupled = 0.0
    for i in range(point.size):
        move, change = point[i] - iterate[i], at_point[i] - at_iterate[i]
        moved += move * move
        coupled += move * change
        iterate[i] = anchor[i] + share * (point[i] + move - anchor[i])
        at_iterate[i] = at_anchor[i] + share * (at_point[i] + change - at_anchor[i])
    return moved, coupled


@inline
def _norm_on_supports(matrix: Operator, x: Floats, y: Floats, left: Singles, right: Singles) -> float:
    """The norm of A along the faces that x and y lie in, by power iteration. It allows longer steps than A's own."""
    for j in range(y.size):
        right[j] = (j * j * 40503 + j * 7919) % 1021 - 510
    _centre(right, y)
    norm = 0.0
    for _ in range(3):
        matrix.times_column(right, left)
        _centre(left, x)
        matrix.row_times(left, right)
        norm = _centre(right, y)
    return 1.1 * norm if norm > 1e-12 else 1.0  # three rounds underestimate it; at a vertex it is zero


@inline
def _centre(vector: Singles, strategy: Floats) -> float:
    """Make `vector` a unit direction within the face of `strategy`, and return the length that it had there."""
    mass = count = squares = 0.0
    for i in range(strategy.size):
        mass += vector[i] * (strategy[i] > 0)
        count += strategy[i] > 0
    for i in range(strategy.size):
        centred = (vector[i] - mass / count) * (strategy[i] > 0)
        vector[i] = centred
        squares += centred * centred
    for i in range(strategy.size):
        vector[i] /= math.sqrt(squares) + 1e-30
    return math.sqrt(squares)


@inline
def highest(values: Floats) -> float:
    result = -HUGE
    for i in range(values.size):
        result = larger(result, values[i])
    return result
