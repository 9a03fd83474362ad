"""Zero-sum payoff matrices, dense and sparse: exact products in float64, and quick ones in float32."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hannan.games.halpern import Singles, highest
from hannan.numerics.arrays import Floats, Integers
from hannan.numerics.compiled import inline
from hannan.numerics.quick import QuickKernel, padded

Indices = NDArray[np.uint32]  # unsigned, so that Numba does not check them for counting from the end


class Matrix(NamedTuple):
    """The row player's payoffs, read as (entry − middle) × scale so that their range is 1. They are not copied."""

    entries: Any  # an array, or SciPy's CSR
    middle: float
    scale: float

    @staticmethod
    def of(entries: Any, low: float, high: float) -> "Matrix":
        scale = 0.5 / (high / 2 - low / 2) if high > low else 1.0
        return Matrix(entries, low / 2 + high / 2, scale)

    def payoffs(self, x: Floats, y: Floats) -> tuple[Floats, Floats, float]:
        """What each row earns against y, what each column earns against x, and the duality gap."""
        if isinstance(self.entries, np.ndarray):
            return _payoffs(self.entries, self.middle, self.scale, x, y)
        rows, columns = (self.entries @ y - self.middle) * self.scale, (self.middle - x @ self.entries) * self.scale
        return rows, columns, max(float(rows.max() + columns.max()), 0.0)

    def in_full(self) -> "Matrix":
        """A sparse matrix as a dense one."""
        return self._replace(entries=self.entries.toarray(order="C"))

    def spread(self, rows: Integers, p: Floats, columns: Integers, q: Floats) -> tuple[Floats, Floats]:
        """Strategies over some rows and columns, as strategies over all."""
        m, n = self.entries.shape
        return np.bincount(rows, p, m), np.bincount(columns, q, n)  # type: ignore[return-value]

    def part(self, rows: Integers, columns: Integers, room: Singles) -> "Dense":
        """Some rows and columns of a dense matrix, written into `room`."""
        shape = padded(rows.size), padded(columns.size)
        entries = room[: shape[0] * shape[1]].reshape(shape)
        _gather(self.entries, self.middle, self.scale, rows, columns, entries)
        return Dense(entries, np.empty(shape[0] + 4, np.uint32))


@QuickKernel
def _payoffs(entries: Floats, middle: float, scale: float, x: Floats, y: Floats) -> tuple[Floats, Floats, float]:
    rows, columns = np.empty(x.size), np.zeros(y.size)
    for i in range(x.size):
        earned, weight = 0.0, x[i]
        if weight:
            for j in range(y.size):
                entry = entries[i, j] - middle
                earned += entry * y[j]
                columns[j] -= entry * weight
        else:
            for j in range(y.size):
                earned += (entries[i, j] - middle) * y[j]
        rows[i] = earned * scale
    for j in range(y.size):
        columns[j] *= scale
    return rows, columns, max(highest(rows) + highest(columns), 0.0)


@QuickKernel
def _gather(entries: Floats, middle: float, scale: float, rows: Integers, columns: Integers, out: Singles) -> None:
    for i in range(len(out)):
        filled = columns.size if i < rows.size else 0
        source, target = entries[rows[min(i, rows.size - 1)]], out[i]
        if filled == source.size:
            for j in range(filled):
                target[j] = (source[j] - middle) * scale
        else:
            for j in range(filled):
                target[j] = (source[np.uint64(columns[j])] - middle) * scale
        for j in range(filled, target.size):
            target[j] = 0


class Dense(NamedTuple):
    """Both products read the one copy, four rows at a time, so that it can stay in cache."""

    entries: Singles
    moving: Indices  # scratch

    def times_column(self, y: Singles, out: Singles) -> None:
        for i in range(0, out.size, 4):
            p, q, r, s = self.entries[i], self.entries[i + 1], self.entries[i + 2], self.entries[i + 3]
            a = b = c = d = np.float32(0)
            for j in range(y.size):
                a, b, c, d = a + p[j] * y[j], b + q[j] * y[j], c + r[j] * y[j], d + s[j] * y[j]
            out[i], out[i + 1], out[i + 2], out[i + 3] = a, b, c, d

    def row_times(self, x: Singles, out: Singles) -> None:
        moving, count = self.moving, 0
        for i in range(x.size):
            moving[count] = i
            count += x[i] != 0
        for j in range(out.size):
            out[j] = 0
        # Backwards, to begin with the rows that the other product left in cache.
        for k in range(count - 4, -1, -4):
            e, f, g, h = moving[k], moving[k + 1], moving[k + 2], moving[k + 3]
            p, q, r, s = self.entries[e], self.entries[f], self.entries[g], self.entries[h]
            a, b, c, d = x[e], x[f], x[g], x[h]
            for j in range(out.size):
                out[j] += a * p[j] + b * q[j] + c * r[j] + d * s[j]
        for k in range(count % 4):
            p, a = self.entries[moving[k]], x[moving[k]]
            for j in range(out.size):
                out[j] += a * p[j]

    def shortfall(self, row_payoffs: Floats, column_payoffs: Floats) -> float:
        return highest(row_payoffs) + highest(column_payoffs)


Compressed = tuple[Indices, Indices, Singles]  # where each line starts, its positions, and its values


class Sparse(NamedTuple):
    """Kept by rows and by columns. The middle is left in: a difference of strategies sums to zero, and cancels it."""

    by_row: Compressed
    by_column: Compressed

    @staticmethod
    def of(matrix: Matrix) -> "Sparse":
        def compress(lines: Any) -> Compressed:
            values = (lines.data * matrix.scale).astype(np.float32)
            return lines.indptr.astype(np.uint32), lines.indices.astype(np.uint32), values

        return Sparse(compress(matrix.entries), compress(matrix.entries.tocsc()))

    def times_column(self, y: Singles, out: Singles) -> None:
        _add_lines(self.by_column, y, out)

    def row_times(self, x: Singles, out: Singles) -> None:
        _add_lines(self.by_row, x, out)

    def shortfall(self, row_payoffs: Floats, column_payoffs: Floats) -> float:
        return highest(row_payoffs) + highest(column_payoffs)


@inline
def _add_lines(lines: Compressed, weights: Singles, out: Singles) -> None:
    starts, positions, values = lines
    for j in range(out.size):
        out[j] = 0
    for i in range(starts.size - 1):
        weight = weights[i]
        if weight != 0:
            for k in range(np.int64(starts[i]), np.int64(starts[i + 1])):
                out[positions[np.uint64(k)]] += weight * values[np.uint64(k)]
