"""Targets whose projections have closed forms."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hannan.approach.targets.base import FLAT, Faces, Target, checked_dimension, unit_faces
from hannan.errors import InputError
from hannan.numerics.arrays import Floats
from hannan.numerics.checked import checked_floats
from hannan.numerics.vector import TINY

Limits = ArrayLike | Sequence[float | None] | None


class Box(Target):
    """low ≤ z ≤ high in each coordinate. A limit that is infinite, None or left out is no limit.

    Parameters
    ----------
    low, high
        A limit for each coordinate, or one for all.

    Examples
    --------
    >>> from hannan import approach
    >>> approach.Box(high=[1, None]).project([3, 4]).round(6).tolist()
    [1.0, 4.0]
    """

    def __init__(self, low: Limits = None, high: Limits = None) -> None:
        lows, highs = _limits(low, -np.inf), _limits(high, np.inf)
        self.dimension = max(lows.size, highs.size)
        if not (self.dimension and {lows.shape, highs.shape} <= {(1,), (self.dimension,)}):
            raise InputError(f"The limits must be two lists of one length, not {lows.shape} and {highs.shape}.")
        self.low, self.high = np.resize(lows, self.dimension), np.resize(highs, self.dimension)
        if not (fits := (self.low <= self.high) & (self.low < np.inf) & (self.high > -np.inf)).all():
            at = fits.argmin()
            raise InputError(f"The box is empty: coordinate {at} runs from {self.low[at]:g} to {self.high[at]:g}.")
        self.is_cone = bool(np.isin([self.low, self.high], (0, np.inf, -np.inf)).all())

    def nearest(self, points: Floats) -> Floats:
        return np.minimum(np.maximum(points, self.low), self.high)

    def faces(self) -> Faces:
        offsets = np.concatenate([self.high, -self.low])
        places = np.flatnonzero(np.isfinite(offsets))
        if not places.size:
            raise InputError("The box has no finite limit, so there is nothing to approach.")
        normals = np.zeros((places.size, self.dimension))
        normals[np.arange(places.size), places % self.dimension] = np.where(places < self.dimension, 1, -1)
        return Faces(normals, offsets[places], is_orthogonal=True)

    def _furthest(self, unit: Floats) -> Floats | None:
        corner = self.nearest(np.where(unit, np.copysign(np.inf, unit), 0.0))
        return corner if np.isfinite(corner).all() else None


def _limits(side: Any, absent: float) -> Floats:
    limits = np.atleast_1d(checked_floats(side, "The limits", finite=False))
    if (unknown := np.isnan(limits)).any():  # as None becomes
        if any(limit is not None for limit in np.atleast_1d(np.array(side, object))[unknown]):
            raise InputError("The limits hold NaN. For no limit, give None or an infinity.")
        return np.where(unknown, absent, limits)
    return limits


class Orthant(Box):
    """z ≤ 0 in every coordinate.

    Parameters
    ----------
    dimension
        The number of coordinates.

    Examples
    --------
    >>> from hannan import approach
    >>> approach.Orthant(2).project([3, -4]).round(6).tolist()
    [0.0, -4.0]
    """

    def __init__(self, dimension: int) -> None:
        super().__init__(high=np.zeros(checked_dimension(dimension)))


class Halfspace(Target):
    """⟨normal, z⟩ ≤ offset.

    Parameters
    ----------
    normal, offset
        A vector that points out of the set, and the limit along it.

    Examples
    --------
    >>> from hannan import approach
    >>> approach.Halfspace([0, 1], 2).project([3, 4]).round(6).tolist()
    [3.0, 2.0]
    """

    def __init__(self, normal: ArrayLike, offset: float) -> None:
        vector = checked_floats(np.atleast_1d(normal), "The normal", None)
        self._faces = unit_faces(vector[None], checked_floats([offset], "The offset", 1))
        self.normal, self.limit = self._faces.normals[0], float(self._faces.offsets[0])
        self.dimension, self.is_cone = vector.size, not offset

    def nearest(self, points: Floats) -> Floats:
        return points - np.maximum(points @ self.normal - self.limit, 0)[..., None] * self.normal  # type: ignore[no-any-return]

    def faces(self) -> Faces:
        return self._faces

    def _furthest(self, unit: Floats) -> Floats | None:
        return self.limit * self.normal if np.linalg.norm(unit - self.normal) <= FLAT else None


class Ball(Target):
    """‖z − centre‖ ≤ radius. A radius of zero is a single point.

    Parameters
    ----------
    centre, radius
        A point, and a distance from it.

    Examples
    --------
    >>> from hannan import approach
    >>> approach.Ball([0, 0], 1).project([3, 4]).round(6).tolist()
    [0.6, 0.8]
    """

    def __init__(self, centre: ArrayLike, radius: float) -> None:
        self.centre = checked_floats(np.atleast_1d(centre), "The centre", None).copy()
        if not 0 <= radius < np.inf:
            raise InputError(f"The radius must be finite, and zero or more, not {radius}.")
        self.dimension, self.radius = self.centre.size, float(radius)

    def nearest(self, points: Floats) -> Floats:
        centred = points - self.centre
        lengths = np.sqrt(np.vecdot(centred, centred))[..., None]
        return points - centred * (np.maximum(lengths - self.radius, 0) / (lengths + TINY))  # type: ignore[no-any-return]

    def reach(self) -> float:
        return float(np.linalg.norm(self.centre)) + self.radius

    def _furthest(self, unit: Floats) -> Floats:
        return self.centre + self.radius * unit
