"""Non-negative least squares for small problems, by an active set.

SciPy 1.15's `nnls` can stop far from the optimum, with no warning, when there are no more equations than unknowns.
"""

import numpy as np

from hannan.numerics.arrays import Floats, Integers, as_floats
from hannan.numerics.checked import checked_vector
from hannan.numerics.compiled import inline
from hannan.numerics.quick import QuickKernel
from hannan.numerics.vector import dot

_ROUNDING = 1e-15
_INDEPENDENT = 1e-13  # the least share of a ray's length that must lie outside the span of those in use


def nonnegative_weights(rays: Floats, goal: Floats) -> Floats:
    """The u ≥ 0 that brings u @ rays nearest to `goal`."""
    _, size = rays.shape
    return _solve(as_floats(rays), checked_vector(goal, "The point", size))


@QuickKernel
def _solve(rays: Floats, goal: Floats) -> Floats:
    count, size = rays.shape
    room = min(count, size) + 1
    weights, lengths, residual = np.zeros(count), np.empty(count), goal.copy()
    basis, triangle, trial = np.empty((room, size)), np.empty((room, room)), np.empty(room)
    used, barred, n = np.empty(room, np.int64), np.zeros(count, np.bool_), 0
    for i in range(count):
        lengths[i] = np.sqrt(dot(rays[i], rays[i]))
    for _ in range(30 * (count + size)):
        entering, steepest = -1, _ROUNDING * np.sqrt(dot(residual, residual))
        for i in range(count):
            if not (weights[i] or barred[i]) and dot(rays[i], residual) > steepest * lengths[i]:
                entering, steepest = i, dot(rays[i], residual) / lengths[i]
        if entering < 0 or n == size or dot(residual, residual) <= _ROUNDING**2 * dot(goal, goal):
            break
        used[n] = entering
        if _extend(basis, triangle, n, rays[entering]) <= _INDEPENDENT * lengths[entering] or dot(basis[n], goal) <= 0:
            barred[entering] = True  # only rounding made it look useful
            continue
        barred[:] = False
        n = _settle(rays, goal, weights, used, n + 1, basis, triangle, trial)
        residual = goal.copy()
        _remove_span(basis, n, residual, trial)
    return weights


@inline
def _settle(
    rays: Floats, goal: Floats, weights: Floats, used: Integers, n: int, basis: Floats, triangle: Floats, trial: Floats
) -> int:
    """Move towards the least squares weights of the `n` rays in use, dropping each that reaches zero on the way."""
    while True:
        share, blocking = 1.0, -1
        for k in range(n - 1, -1, -1):
            trial[k] = dot(basis[k], goal)
            for later in range(k + 1, n):
                trial[k] -= triangle[later, k] * trial[later]
            trial[k] /= triangle[k, k]
            weight = weights[used[k]]
            if trial[k] <= 0 and weight <= share * (weight - trial[k]):
                share, blocking = weight / (weight - trial[k]) if weight else 0.0, k
        kept = 0
        for k in range(n):
            ray = used[k]
            weights[ray] = 0.0 if k == blocking else max((1 - share) * weights[ray] + share * trial[k], 0.0)
            if weights[ray]:
                if kept < k:
                    _extend(basis, triangle, kept, rays[ray])
                used[kept] = ray
                kept += 1
        if kept == n:
            return n
        n = kept


@inline
def _extend(basis: Floats, triangle: Floats, n: int, ray: Floats) -> float:
    """Add `ray` to an orthonormal basis of `n` rows, and return the length of its new part."""
    new = basis[n]
    for j in range(new.size):
        new[j] = ray[j]
    _remove_span(basis, n, new, triangle[n])
    triangle[n, n] = length = float(np.sqrt(dot(new, new)))
    for j in range(new.size):
        new[j] /= length or 1.0
    return length


@inline
def _remove_span(basis: Floats, n: int, vector: Floats, parts: Floats) -> None:
    """Gram–Schmidt, in two passes, since one leaves a very short remainder far from orthogonal to the basis."""
    for sweep in range(2):
        for k in range(n):
            part = dot(basis[k], vector)
            parts[k] = parts[k] + part if sweep else part
            for j in range(vector.size):
                vector[j] -= part * basis[k, j]
