"""A user's own target."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from hannan.approach.targets.base import Target, checked_dimension, one_by_one
from hannan.approach.targets.polyhedra import nearest_mixture
from hannan.errors import InputError
from hannan.numerics.arrays import Floats
from hannan.numerics.checked import checked_floats

Function = Callable[[Floats], ArrayLike]

_NUDGE = 1e-7
_SLOPES_AGREE = 1e-5
_CLOSE = 1e-9
_MOST_STEPS = 200
_PROBES = 32


class ConvexSet(Target):
    """A closed convex set, known by either of two functions.

    `project(z)` is the set's nearest point to z. `support(a)` is the largest ⟨a, s⟩ over the set, or a point s that
    attains it, which is quicker and more exact. A set known only by its support must be bounded.

    Parameters
    ----------
    dimension
        The number of coordinates.
    project, support
        Either function, or both.

    Examples
    --------
    >>> from hannan import approach
    >>> approach.ConvexSet(2, project=lambda z: z.clip(0, 1)).project([3, 4]).round(6).tolist()
    [1.0, 1.0]
    """

    def __init__(self, dimension: int, project: Function | None = None, support: Function | None = None) -> None:
        if project is None and support is None:
            raise InputError("A ConvexSet needs a function: project=… or support=….")
        self.dimension, self._project, self._support = checked_dimension(dimension), project, support
        if project is None:
            sides = np.array([[self.support(axis), -self.support(-axis)] for axis in np.eye(dimension)])
            if not np.isfinite(sides).all():
                raise InputError("A set known only by its support must be bounded. Give its projection instead.")
            self._centre, self._size = sides.mean(1), float(np.abs(sides).max())

    def nearest(self, points: Floats) -> Floats:
        return one_by_one(self._by_support if self._project is None else self._by_projection, points)

    def support(self, direction: ArrayLike) -> float:
        if self._support is None:
            return super().support(direction)
        vector = checked_floats(direction, "The direction", self.dimension)
        answer = self._ask(vector)
        return float(answer @ vector if answer.ndim else answer)

    def offset(self, normal: Floats, nearest: Floats) -> float:
        return self.support(normal) if self._project is None else super().offset(normal, nearest)

    def check_convex(self, centre: Floats, radius: float) -> None:
        """Probe the projection around `centre`. This catches common mistakes, and proves nothing."""
        if self._project is None:
            return
        points = centre + radius * np.random.default_rng(0).normal(size=(_PROBES, self.dimension))
        nearest = self.nearest(points)
        normals = points - nearest
        beyond = normals @ nearest.T - np.vecdot(normals, nearest)[:, None]
        if beyond.max() > 1e-6 * np.abs([points, nearest]).max() * (np.abs(normals).max() + radius):
            raise InputError(
                f"`project` is not the projection on a convex set: some of the set lies beyond the plane through "
                f"its answer for {points[beyond.max(1).argmax()]}. Blackwell's theorem needs a convex target."
            )

    def _by_projection(self, point: Floats) -> Floats:
        assert self._project is not None
        return checked_floats(self._project(point.copy()), "The answer of `project`", self.dimension)

    def _by_support(self, point: Floats) -> Floats:
        """Project on the hull of a few of the set's points, and add the one that lies furthest towards `point`."""
        corners = np.array([self._support_point(point - self._centre)])
        nearest: Floats = corners[0]
        for _ in range(_MOST_STEPS):
            normal = point - nearest
            length = np.linalg.norm(normal)
            if length <= _CLOSE * self._size:
                return point.copy()
            corner = self._support_point(normal)
            if normal @ (corner - nearest) <= _CLOSE * self._size * length:
                break
            corners = np.vstack([corners, corner])
            weights = nearest_mixture(corners, point)
            nearest, corners = weights @ corners, corners[weights > 0]
            if not weights[-1]:
                break
        return nearest

    def _furthest(self, unit: Floats) -> Floats | None:
        return self._support_point(unit) if self._project is None else super()._furthest(unit)

    def _support_point(self, direction: Floats) -> Floats:
        """The furthest point is the support's gradient. At a kink, where the slopes either side differ, step aside."""
        unit = direction / np.linalg.norm(direction) if direction.any() else np.eye(self.dimension)[0]
        if (answer := self._ask(unit)).ndim:
            return answer
        nudges = _NUDGE * np.eye(self.dimension)
        for attempt in range(20):
            up, down = (np.array([self._ask(unit + nudge) for nudge in side]) for side in (nudges, -nudges))
            if np.abs(up + down - 2 * answer).max() <= _SLOPES_AGREE * _NUDGE * self._size:
                return (up - down) / (2 * _NUDGE)
            unit = unit + _NUDGE * 2**attempt * np.random.default_rng(attempt).normal(size=self.dimension)
            answer = self._ask(unit)
        raise InputError(f"`support` has no steady slope near {direction}. Let it return the furthest point instead.")

    def _ask(self, direction: Floats) -> Floats:
        assert self._support is not None
        answer = np.asarray(self._support(direction.copy()), float)
        if answer.shape not in ((), (self.dimension,)) or np.isnan(answer).any():
            raise InputError(f"`support` must return a number or a point of {self.dimension} numbers, not {answer}.")
        return answer
