"""The interface of a target set."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hannan.errors import InputError
from hannan.numerics.arrays import Floats
from hannan.numerics.checked import checked_floats

FLAT = 1e-9  # a direction that climbs less than this along a ray is taken as orthogonal to it


class Faces(NamedTuple):
    """The set of z with normals @ z ≤ offsets. The normals have length one."""

    normals: Floats
    offsets: Floats
    is_orthogonal: bool  # whether the distance is the Euclidean length of the violations


class Target(ABC):
    """A nonempty, closed and convex set. A subclass gives `dimension` and `nearest`."""

    dimension: int
    is_cone = False

    @abstractmethod
    def nearest(self, points: Floats) -> Floats:
        """`project`, without its checks."""

    def project(self, points: ArrayLike) -> Floats:
        """The nearest point of the set to a point, or to each of many along the last axis."""
        return self.nearest(self._checked(points))

    def distance(self, points: ArrayLike) -> Any:
        """From a point to the set, or from each of many along the last axis."""
        checked = self._checked(points)
        return np.linalg.norm(checked - self.nearest(checked), axis=-1)

    def furthest(self, direction: ArrayLike) -> Floats | None:
        """A point of the set that lies furthest along `direction`, or None if the set runs on without end."""
        vector = checked_floats(direction, "The direction", self.dimension)
        length = np.linalg.norm(vector)
        return self._furthest(vector / length) if length else self.nearest(vector)

    def support(self, direction: ArrayLike) -> float:
        """σ(a) = sup ⟨a, s⟩ over the set."""
        point = self.furthest(direction)
        return np.inf if point is None else float(point @ np.asarray(direction))

    def offset(self, normal: Floats, nearest: Floats) -> float:
        """σ(normal), where `normal` points from `nearest` to the point that was projected."""
        return float(normal @ nearest)

    def reach(self) -> float:
        """At least the length of the longest point: that of the bounding box's furthest corner."""
        sides = [max(self.support(axis), self.support(-axis)) for axis in np.eye(self.dimension)]
        return float(np.linalg.norm(sides))

    def faces(self) -> Faces:
        raise InputError(
            f"This strategy weighs the faces of an Orthant, Box, Halfspace or Polytope, and a {type(self).__name__} "
            "lists none. Use Projection, or a Potential of your own."
        )

    def _furthest(self, unit: Floats) -> Floats | None:
        """Step along `unit` and project, until the point stops moving."""
        point = self.nearest(np.zeros(self.dimension))
        if self.is_cone:
            return point if np.linalg.norm(self.nearest(unit)) <= FLAT else None
        push = float(np.linalg.norm(point)) or 1e-6
        for _ in range(200):
            before, point = point, self.nearest(point + push * unit)
            if np.linalg.norm(point - before) <= 1e-13 * push:
                return point
            push = max(push, 100 * float(np.linalg.norm(point))) if push < 1e50 else push
        return None

    def _checked(self, points: ArrayLike) -> Floats:
        checked = checked_floats(points, "The points")
        if checked.shape[-1:] != (self.dimension,):
            raise InputError(f"The target has {self.dimension} dimensions, but the points have shape {checked.shape}.")
        return checked


def one_by_one(nearest: Callable[[Floats], Floats], points: Floats) -> Floats:
    if points.ndim == 1:
        return nearest(points)
    return np.array([nearest(point) for point in points.reshape(-1, points.shape[-1])]).reshape(points.shape)


def checked_dimension(dimension: int) -> int:
    if not (isinstance(dimension, int | np.integer) and dimension >= 1):
        raise InputError(f"The dimension must be a whole number, at least 1, not {dimension!r}.")
    return int(dimension)


def unit_faces(normals: Floats, offsets: Floats) -> Faces:
    lengths = np.linalg.norm(normals, axis=1)
    if not lengths.all():
        raise InputError(f"Normal {lengths.argmin()} is zero, so it bounds nothing.")
    return Faces(normals / lengths[:, None], offsets / lengths, len(normals) == 1)
