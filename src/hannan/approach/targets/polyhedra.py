"""Targets with flat sides. Each projection is one non-negative least squares problem."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import linprog

from hannan.approach.targets.base import Faces, Target, one_by_one, unit_faces
from hannan.errors import InputError
from hannan.numerics.arrays import Floats
from hannan.numerics.checked import checked_floats
from hannan.numerics.nonnegative import nonnegative_weights

_LEEWAY = 1e-14  # without it, rounding could put a point on the wrong side of both faces of an equality


class Polytope(Target):
    """normals @ z ≤ offsets. It need not be bounded.

    Parameters
    ----------
    normals, offsets
        A row and a limit for each inequality.

    Examples
    --------
    >>> from hannan import approach
    >>> approach.Polytope([[1, 0], [0, 1]], [1, 2]).project([3, 4]).round(6).tolist()
    [1.0, 2.0]
    """

    def __init__(self, normals: ArrayLike, offsets: ArrayLike) -> None:
        matrix = checked_floats(normals, "The normals", None, None)
        self._faces = unit_faces(matrix, checked_floats(offsets, "The offsets", len(matrix)))
        self.dimension, self.is_cone = matrix.shape[1], not self._faces.offsets.any()
        self._scale = float(np.abs(self._faces.offsets).max())
        with np.errstate(divide="ignore", invalid="ignore"):
            inside = self.nearest(np.zeros(self.dimension))
            if not (self._faces.normals @ inside - self._faces.offsets <= 1e-9 * self._scale).all():
                raise InputError("The polytope is empty: no point meets all its inequalities.")

    def nearest(self, points: Floats) -> Floats:
        normals, offsets, _ = self._faces
        violations = points @ normals.T - offsets - _LEEWAY * (np.abs(points) @ np.abs(normals.T) + np.abs(offsets))
        nearest, outside = points.copy(), violations.max(-1) > 0
        if outside.any():
            nearest[outside] -= [self._shortest_step(row) for row in violations[outside]]
        return nearest

    def faces(self) -> Faces:
        return self._faces

    def _shortest_step(self, violations: Floats) -> Floats:
        """The shortest y with normals @ y ≥ violations, from the residual of the dual problem."""
        worst = violations.max()
        weights = _towards_last_axis(self._faces.normals, violations / worst)
        return weights @ self._faces.normals * (worst / (1 - weights @ violations / worst))  # type: ignore[no-any-return]

    def _furthest(self, unit: Floats) -> Floats | None:
        scale = self._scale or 1.0  # HiGHS has absolute tolerances
        solution = linprog(-unit, self._faces.normals, self._faces.offsets / scale, bounds=(None, None))
        return solution.x * scale if solution.success else None


class Hull(Target):
    """The polytope of all mixtures of `points`, a row each.

    Parameters
    ----------
    points
        A row for each.

    Examples
    --------
    >>> from hannan import approach
    >>> approach.Hull([[0, 0], [4, 0]]).project([3, 4]).round(6).tolist()
    [3.0, 0.0]
    """

    def __init__(self, points: ArrayLike) -> None:
        self.points = checked_floats(points, "The points", None, None).copy()
        self.dimension = self.points.shape[1]

    def nearest(self, points: Floats) -> Floats:
        return one_by_one(lambda point: nearest_mixture(self.points, point) @ self.points, points)

    def reach(self) -> float:
        return float(np.linalg.norm(self.points, axis=1).max())

    def _furthest(self, unit: Floats) -> Floats:
        return self.points[(self.points @ unit).argmax()].copy()  # type: ignore[no-any-return]


class Cone(Target):
    """All sums of nonnegative multiples of `rays`, a row each.

    Parameters
    ----------
    rays
        A row for each.

    Examples
    --------
    >>> from hannan import approach
    >>> approach.Cone([[1, 0], [1, 1]]).project([3, 4]).round(6).tolist()
    [3.5, 3.5]
    """

    is_cone = True

    def __init__(self, rays: ArrayLike) -> None:
        matrix = checked_floats(rays, "The rays", None, None)
        self.rays = matrix / np.where(matrix.any(1), np.linalg.norm(matrix, axis=1), 1)[:, None]
        self.dimension = matrix.shape[1]

    def nearest(self, points: Floats) -> Floats:
        return one_by_one(lambda point: nonnegative_weights(self.rays, point) @ self.rays, points)


def nearest_mixture(points: Floats, point: Floats) -> Floats:
    """The weights on `points` whose mixture is nearest to `point`."""
    centred = points - point
    weights = _towards_last_axis(centred / (np.abs(centred).max() or 1.0), np.ones(len(points)))
    return weights / weights.sum()  # type: ignore[no-any-return]


def _towards_last_axis(rows: Floats, last: Floats) -> Floats:
    """The nonnegative u that brings u @ rows nearest to zero and u @ last nearest to one."""
    goal = np.zeros(rows.shape[1] + 1)
    goal[-1] = 1
    return nonnegative_weights(np.concatenate([rows, last[:, None]], 1), goal)
