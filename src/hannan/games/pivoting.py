"""The simplex method with steepest edges, for games that fit in cache. Its answers are exact up to rounding.

With the payoffs shifted to be positive, the column player maximises Σy subject to Ay ≤ 1; the row player's strategy
is the dual solution. The tableau holds only the columns that are not in the basis.
"""

from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from hannan.games.matrices import Matrix
from hannan.games.search import WORK_BETWEEN_PAUSES
from hannan.numerics.arrays import Floats, Integers
from hannan.numerics.compiled import inline, method
from hannan.numerics.machine import larger, smaller, unsigned
from hannan.numerics.quick import QuickKernel, aligned_empty
from hannan.numerics.vector import HUGE, dot, fill, total

_LEAST_GAIN = 1e-13
_LEAST_WEIGHT = 1e-14
_LEAST_PIVOT = 1e-11
_OVERSHOOT = 1e-15  # how far a constraint may be broken for the sake of a larger pivot
_JITTER = 1e-12  # breaks ties between constraints, which could otherwise make the method cycle


class Tableau(NamedTuple):
    """Working space for games of one shape. Compiled code can call `solve_game` every round: it allocates nothing."""

    table: Floats  # below the constraints, each column's gain and squared length; beside them, true and jittered limits
    basic: Integers  # columns are numbered first, then the rows' slacks
    free: Integers
    edge: Floats  # scratch

    @staticmethod
    def of(rows: int, columns: int) -> "Tableau":
        table = aligned_empty((rows + 2) * ((columns + 5) // 4 * 4), np.float64).reshape(rows + 2, -1)
        return Tableau(table, np.empty(rows, np.int64), np.empty(columns, np.int64), np.empty((2, rows + 1)))

    @method
    def solve_game(self, payoffs: Floats, x: Floats, y: Floats) -> float:
        """Write optimal strategies for the rows, who maximise, and the columns. Returns the value, xᵀAy."""
        low, high = HUGE, -HUGE
        for i in range(x.size):
            for j in range(y.size):
                low, high = smaller(low, payoffs[i, j]), larger(high, payoffs[i, j])
        for i in range(x.size):
            for j in range(y.size):
                self.table[i, j] = (payoffs[i, j] - low) / (high - low or 1.0) + 0.5
        _begin(self)
        _pivot(self, _most_pivots(x.size, y.size))
        _read(self, x, y)
        value = 0.0
        for i in range(x.size):
            value += x[i] * dot(payoffs[i], y)
        return value


def pivot_to_optimum(matrix: Matrix, rows: Integers, columns: Integers) -> Generator[None, None, tuple[Floats, Floats]]:
    """Optimal strategies when only `rows` and `columns` may be played, pausing now and then."""
    tableau, p, q = Tableau.of(rows.size, columns.size), np.empty(rows.size), np.empty(columns.size)
    _load(tableau, matrix.entries, matrix.middle, matrix.scale, rows, columns)
    allowed = _most_pivots(rows.size, columns.size)
    budget = min(allowed, 1 + WORK_BETWEEN_PAUSES // tableau.table.size)
    for _ in range(0, allowed, budget):
        if _advance(tableau, budget, p, q):
            break
        yield None
    return matrix.spread(rows, p, columns, q)


@QuickKernel
def _load(tableau: Tableau, entries: Floats, middle: float, scale: float, rows: Integers, columns: Integers) -> None:
    for i in range(rows.size):
        source, line = entries[rows[i]], tableau.table[i]
        for j in range(columns.size):
            line[j] = (source[unsigned(columns[j])] - middle) * scale + 1
    _begin(tableau)


@QuickKernel
def _advance(tableau: Tableau, budget: int, x: Floats, y: Floats) -> bool:
    done = _pivot(tableau, budget)
    _read(tableau, x, y)
    return done


@inline
def _most_pivots(rows: int, columns: int) -> int:
    return 10 * (rows + columns) + 100


@inline
def _begin(tableau: Tableau) -> None:
    """Fill in all but the payoffs."""
    table, m, n = tableau.table, tableau.basic.size, tableau.free.size
    gains, lengths = table[m], table[m + 1]
    fill(gains, 0.0)
    fill(lengths, 1.0)
    for j in range(n):
        tableau.free[j], gains[j] = j, 1
    for i in range(m):
        line = table[i]
        for j in range(n):
            lengths[j] += line[j] * line[j]
        fill(line[n:], 0.0)
        tableau.basic[i], line[n], line[n + 1] = n + i, 1, 1 + _JITTER * (i * i * 40503 % 1021 + i / m) / 1021


@inline
def _pivot(tableau: Tableau, budget: int) -> bool:
    """Make up to `budget` pivots, and say whether none is left to make."""
    table, basic, free, m, n = tableau.table, tableau.basic, tableau.free, tableau.basic.size, tableau.free.size
    gains, lengths, edge, limits = table[m], table[m + 1], tableau.edge[0], tableau.edge[1]
    for _ in range(budget):
        entering, steepest = -1, 0.0
        for j in range(n):
            if gains[j] > _LEAST_GAIN and gains[j] * gains[j] > steepest * lengths[j]:
                entering, steepest = j, gains[j] * gains[j] / lengths[j]
        if entering < 0:
            return True
        for i in range(m + 1):
            edge[i], limits[i] = table[i, entering], larger(table[i, n + 1], 0.0)
            table[i, entering] = 0
        leaving = _tightest(edge[:m], limits)
        if leaving < 0:
            return True
        basic[leaving], free[entering] = free[entering], basic[leaving]
        lead, size, gain = table[leaving], edge[leaving], edge[m]
        lead[entering], lead[n + 1], edge[leaving] = 1, limits[leaving], 0
        for j in range(lead.size):
            lead[j] /= size
            gains[j] -= gain * lead[j]
            lengths[j] = 1
        _eliminate(table, edge[:m], lead, lengths)
    return False


@inline
def _tightest(edge: Floats, limits: Floats) -> int:
    """Among the constraints that an edge meets first, or nearly so, the one with the largest pivot."""
    reach = HUGE
    for i in range(edge.size):
        ratio = (limits[i] + _OVERSHOOT) / edge[i]
        reach = smaller(reach, ratio if edge[i] > _LEAST_PIVOT else HUGE)
    leaving, size = -1, _LEAST_PIVOT
    for i in range(edge.size):
        if (limits[i] <= reach * edge[i]) & (edge[i] > size):
            leaving, size = i, edge[i]
    return leaving


@inline
def _eliminate(table: Floats, edge: Floats, lead: Floats, lengths: Floats) -> None:
    for i in range(edge.size):
        line, factor = table[i], edge[i]
        if factor:
            for j in range(lead.size):
                entry = line[j] - factor * lead[j]
                line[j] = entry
                lengths[j] += entry * entry
        else:  # kept separate: `line` may be the pivot row itself, and that aliasing would stop vectorisation
            for j in range(lead.size):
                lengths[j] += line[j] * line[j]


@inline
def _read(tableau: Tableau, x: Floats, y: Floats) -> None:
    fill(x, 0.0)
    fill(y, 0.0)
    limits = y.size
    for i in range(x.size):
        if tableau.table[i, y.size] < -_OVERSHOOT:  # the basis suits only the jittered limits, which cost less to keep
            limits = y.size + 1
    for i in range(x.size):
        if tableau.basic[i] < y.size:
            y[tableau.basic[i]] = tableau.table[i, limits]
    for j in range(y.size):
        if tableau.free[j] >= y.size:
            x[tableau.free[j] - y.size] = -tableau.table[x.size, j]
    _make_distribution(x)
    _make_distribution(y)


@inline
def _make_distribution(weights: Floats) -> None:
    for i in range(weights.size):
        weights[i] = weights[i] if weights[i] > _LEAST_WEIGHT else 0.0
    mass = total(weights)
    for i in range(weights.size):
        weights[i] = weights[i] / mass if mass else 1 / weights.size
