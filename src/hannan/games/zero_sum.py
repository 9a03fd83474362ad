"""Two-player zero-sum games, by the method that suits their size and shape.

Small games are pivoted. Games with one short side grow a working set of the other side's actions, and pivot on that.
The rest run PDHG on the actions still in contention, and turn to pivoting once that would have cost less.
"""

import math

import numpy as np

from hannan.games.halpern import Halpern, highest
from hannan.games.matrices import Matrix, Sparse
from hannan.games.pivoting import pivot_to_optimum
from hannan.games.search import ROUNDING, Attempt, Attempts
from hannan.numerics.arrays import Floats, Integers
from hannan.numerics.quick import QuickKernel, aligned_empty, padded
from hannan.numerics.vector import HUGE, dot

SMALL_ENTRIES = 128 * 128
SHORT_SIDE = 100
TABLEAU_ENTRIES = 4_000_000
PIVOT_COST, PIVOTING_GROWTH = 0.25, 1.45  # pivoting on k actions a side costs about 0.25 k**1.45 PDHG iterations
EARLIEST_PIVOT = 0.6  # the share of that cost which PDHG gets first, to narrow the field
ITERATION_COST = 10_000  # of an iteration's work on vectors, in entries of the matrix
SPARSE_COST = 8  # of a non-zero, in entries of a dense matrix
WORTH_A_COPY = 0.8  # the contenders are gathered afresh once they fill less than this share of the last copy
SPARE_SLACK = 0.1  # actions stay in contention within this share of the usual distance from the value


def minimax(matrix: Matrix, target: float) -> Attempts:
    """Ever better pairs of strategies (x, y)."""
    m, n = matrix.entries.shape
    if not isinstance(matrix.entries, np.ndarray):
        if m * n > max(4 * SMALL_ENTRIES, SPARSE_COST * matrix.entries.nnz):
            yield from _sparse(matrix, target)
            return
        matrix = matrix.in_full()
    if m * n <= SMALL_ENTRIES:
        yield from _working_set(matrix, np.arange(m), np.arange(n))
    elif min(m, n) <= SHORT_SIDE:
        x, y = _uniform(matrix)
        row_payoffs, column_payoffs, gap = matrix.payoffs(x, y)
        yield Attempt(gap, (x, y), "uniform play")
        yield from _working_set(matrix, _best(row_payoffs, 2 * min(m, n)), _best(column_payoffs, 2 * min(m, n)))
    yield from _dense(matrix, target)  # reached from above only if pivoting fell short


def _working_set(matrix: Matrix, rows: Integers, columns: Integers) -> Attempts:
    """Solve a subgame exactly, add the best replies from outside it, and repeat."""
    while rows.size * columns.size <= TABLEAU_ENTRIES:
        pair = yield from pivot_to_optimum(matrix, rows, columns)
        row_payoffs, column_payoffs, gap = matrix.payoffs(*pair)
        yield Attempt(gap, pair, "simplex")
        before = rows.size + columns.size
        rows, columns = _widened(rows, row_payoffs), _widened(columns, column_payoffs)
        if rows.size + columns.size == before:
            return


def _widened(kept: Integers, payoffs: Floats) -> Integers:
    if payoffs.max() <= payoffs[kept].max():
        return kept
    others = payoffs.copy()
    others[kept] = -np.inf
    return np.append(kept, _best(others, min(50 + kept.size // 8, others.size - kept.size)))


def _best(payoffs: Floats, count: int) -> Integers:
    return np.arange(payoffs.size) if count >= payoffs.size else np.argpartition(payoffs, -count)[-count:].copy()


def _uniform(matrix: Matrix) -> tuple[Floats, Floats]:
    m, n = matrix.entries.shape
    return np.full(m, 1 / m), np.full(n, 1 / n)


def _dense(matrix: Matrix, target: float) -> Attempts:
    (x, y), halpern = _uniform(matrix), Halpern(target)
    room = aligned_empty(padded(x.size) * padded(y.size), np.float32)
    rows, columns = np.arange(x.size), np.arange(y.size)
    caution, spent, part, may_pivot = 1.0, 0, None, True
    while True:
        row_payoffs, column_payoffs, gap = matrix.payoffs(x, y)
        yield Attempt(gap, (x, y), "PDHG")
        if halpern.stalls_at(gap):
            return
        new_rows, rows_missed = _contenders(x, row_payoffs, rows, caution * gap, caution * SPARE_SLACK)
        new_columns, columns_missed = _contenders(y, column_payoffs, columns, caution * gap, caution * SPARE_SLACK)
        if rows_missed + columns_missed > gap / 3:  # too many actions were dropped last time
            caution *= 2
        if may_pivot and _pivoting_pays(new_rows.size, new_columns.size, halpern.iterations, spent, gap, target):
            yield from _working_set(matrix, new_rows, new_columns)
            may_pivot = False  # it fell short
        shrunk = new_rows.size * new_columns.size < WORTH_A_COPY * rows.size * columns.size
        if part is None or shrunk or max(rows_missed, columns_missed) > -gap / 4:
            rows, columns = new_rows, new_columns
            part = matrix.part(rows, columns, room)
        before = halpern.iterations
        p, q = yield from halpern.epoch(
            part, part.entries.size, x[rows], row_payoffs[rows], y[columns], column_payoffs[columns]
        )
        spent += (halpern.iterations - before) * (part.entries.size + ITERATION_COST)
        x, y = matrix.spread(rows, p, columns, q)


def _pivoting_cost(rows: int, columns: int) -> float:
    """Measured, like all costs here, in entries of the matrix that a PDHG iteration reads."""
    return (rows * columns + ITERATION_COST) * PIVOT_COST * math.pow(min(rows, columns), PIVOTING_GROWTH)


def _pivoting_pays(rows: int, columns: int, iterations: int, spent: int, gap: float, target: float) -> bool:
    """Whether pivoting should finish sooner, given that PDHG's gap tends to fall as 1 / iterations²."""
    cost = _pivoting_cost(rows, columns)
    ahead = (rows * columns + ITERATION_COST) * iterations * (math.sqrt(gap / max(target, ROUNDING)) - 1)
    return rows * columns <= TABLEAU_ENTRIES and (spent > 2 * cost or (spent > EARLIEST_PIVOT * cost and ahead > cost))


@QuickKernel
def _contenders(
    strategy: Floats, payoffs: Floats, kept: Integers, margin: float, slack_share: float
) -> tuple[Integers, float]:
    """The actions that are played or earn nearly as much, and how far the best outside `kept` leads the best in it."""
    value, slack, idle = dot(strategy, payoffs), 0.0, 1e-9
    for i in range(strategy.size):
        slack += abs(value - payoffs[i]) * (strategy[i] == 0)
        idle += strategy[i] == 0
    cut = min(value, highest(payoffs)) - margin - slack_share * slack / idle
    chosen, count = np.empty(strategy.size, np.int64), 0
    for i in range(strategy.size):
        chosen[count] = i
        count += (strategy[i] > 0) | (payoffs[i] >= cut)
    outside, best_kept = payoffs.copy(), -HUGE
    for i in kept:
        best_kept, outside[i] = max(best_kept, payoffs[i]), -HUGE
    return chosen[:count], highest(outside) - best_kept


def _sparse(matrix: Matrix, target: float) -> Attempts:
    (x, y), halpern, quick = _uniform(matrix), Halpern(target), Sparse.of(matrix)
    work, may_pivot = SPARSE_COST * (matrix.entries.nnz + x.size + y.size), x.size * y.size <= TABLEAU_ENTRIES
    while True:
        row_payoffs, column_payoffs, gap = matrix.payoffs(x, y)
        yield Attempt(gap, (x, y), "sparse PDHG")
        if halpern.stalls_at(gap):
            return
        rows, columns = np.flatnonzero(x), np.flatnonzero(y)
        if may_pivot and halpern.iterations * work > _pivoting_cost(rows.size, columns.size):
            yield from _working_set(matrix.in_full(), rows, columns)
            may_pivot = False  # it fell short
        x, y = yield from halpern.epoch(quick, work, x, row_payoffs, y, column_payoffs)
