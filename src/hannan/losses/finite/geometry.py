"""Mixability as geometry. Under the map cost → exp(−η × cost), mixing forecasts is taking a convex combination."""

from collections.abc import Callable

import numpy as np

from hannan.losses.finite.base import typical
from hannan.numerics.arrays import Flags, Floats

_ROUNDING = 1e-14
_INSIDE = 1 - 1e-9  # clear of the joggle that Qhull adds
_PRECISION = 1e-7
_LEAST_RATE, _MOST_RATE = 1e-5, 1e9  # for costs of size one
_MOST_MU = 1e15
_VALUES_PER_BLOCK = 1 << 16


def least_factor(profiles: Floats, corners: Floats, eta: float) -> float:
    """Vovk's μ(η): the least c for which no mix of `profiles` has a mix loss below any of `corners` divided by c.

    A corner is a list of allowed costs, one for each outcome, that no forecast can beat under all of them.
    """
    eta = max(eta, 10 * _LEAST_RATE / typical(profiles))  # below this the curve is flat, and rounding would show
    least = profiles.min(0)
    facets = _facets(np.exp(-eta * (profiles - least)))
    suspects = corners

    def suffices(factor: float) -> bool:
        nonlocal suspects
        points = np.exp(np.minimum(-eta * (suspects / factor - least), 1.0))
        beaten = largest_products(points, facets) < _INSIDE
        if beaten.any():  # the search only goes up from here, where the others stay unbeaten
            suspects = suspects[beaten]
        return not beaten.any()

    if suffices(1.0):
        return 1.0
    return _boundary(suffices, _MOST_MU, 1.0) if suffices(_MOST_MU) else np.inf


def largest_rate(holds: Callable[[float], bool], scale: float) -> float:
    """The largest η at which `holds` is true, given that it is then true at all smaller ones."""
    if not holds(_LEAST_RATE / scale):
        return 0.0
    return np.inf if holds(_MOST_RATE / scale) else _boundary(holds, _LEAST_RATE / scale, _MOST_RATE / scale)


def steps(profiles: Floats, eta: float) -> tuple[Floats, Floats, Floats]:
    """Along a path, the relative change of exp(−η × cost) to the point before and after, and its rounding error."""
    middle = profiles[1:-1]
    with np.errstate(invalid="ignore"):  # costs may be infinite; comparisons then skip the NaN
        before, after = (np.expm1(np.minimum(eta * (middle - side), 300)) for side in (profiles[:-2], profiles[2:]))
    return before, after, eta * _ROUNDING * (middle + typical(profiles))


def is_exp_concave(positions: Floats, profiles: Floats, eta: float) -> bool:
    """Whether exp(−η × cost) is concave along one straight path of forecasts, whose first axis runs along it."""
    before, after, noise = steps(profiles, eta)
    gaps = np.diff(positions).reshape(-1, *[1] * (profiles.ndim - 1))
    bulging: Flags = gaps[1:] * before + gaps[:-1] * after > (gaps[1:] + gaps[:-1]) * noise
    return not bulging.any()


def chebyshev_points(points: int) -> Floats:
    """Points from 0 to 1, densest at the ends, where losses bend most. 0 and 1 are avoided: formulas fail there."""
    places: Floats = (1 - np.cos(np.linspace(0, np.pi, points))) / 2
    return places.clip(2.0**-50, 1 - 2.0**-50)


def largest_products(rows: Floats, others: Floats) -> Floats:
    """Each row's largest inner product with any of `others`, without holding them all."""
    blocks = np.array_split(rows, 1 + len(rows) * len(others) // _VALUES_PER_BLOCK)
    return np.concatenate([(block @ others.T).max(1) for block in blocks])


def _facets(points: Floats) -> Floats:
    """Rows q such that a vector v lies below some mix of `points` exactly when every ⟨q, v⟩ ≤ 1."""
    from scipy.spatial import HalfspaceIntersection

    size = points.shape[1]
    halfspaces = np.block([[points, -np.ones((len(points), 1))], [-np.eye(size), np.zeros((size, 1))]])
    normals = np.maximum(HalfspaceIntersection(halfspaces, np.full(size, 0.5 / size), False, "QJ").intersections, 0)
    normals = normals[normals.sum(1) > 0.5]
    return normals / largest_products(normals, points)[:, None]  # type: ignore[no-any-return]


def _boundary(holds: Callable[[float], bool], good: float, bad: float) -> float:
    """Bisect on a logarithmic scale, and end on the side where the property holds."""
    while abs(good / bad - 1) > _PRECISION:
        middle = (good * bad) ** 0.5
        good, bad = (middle, bad) if holds(middle) else (good, middle)
    return good
