"""Small vector operations, written so that they vectorise. `awake` holds ones and zeros."""

import numpy as np

from hannan.numerics.arrays import Floats
from hannan.numerics.compiled import inline
from hannan.numerics.machine import larger, smaller

HUGE = 1e300
TINY = 1e-300
TIE = 1e-12  # numbers this close, relative to their size, differ only by rounding

_LEAST_EXPONENT = -300.0  # keeps a product of two weights clear of subnormal numbers, which are slow
_LN2 = 0.6931471805599453


@inline
def exp(x: float) -> float:
    """e**x for x ≤ 700, floored at e**-300. The system's `exp` is a call, which no loop can vectorise."""
    x = larger(x, _LEAST_EXPONENT)
    twos = np.rint(x * (1 / _LN2))
    r = x - twos * _LN2
    r2 = r * r
    r4 = r2 * r2
    low = (1 + r) + r2 * (1 / 2 + r * (1 / 6))
    middle = (1 / 24 + r * (1 / 120)) + r2 * (1 / 720 + r * (1 / 5040))
    high = (1 / 40320 + r * (1 / 362880)) + r2 * (1 / 3628800 + r * (1 / 39916800))
    # The sum leaves the biased exponent in the low bits. A conversion to integer would need AVX-512 to vectorise.
    power = np.int64(np.float64(twos + (2.0**52 + 1023)).view(np.int64) << 52).view(np.float64)
    return (low + r4 * (middle + r4 * high)) * power  # type: ignore[no-any-return]


@inline
def total(values: Floats) -> float:
    result = 0.0
    for i in range(values.size):
        result += values[i]
    return result


@inline
def dot(left: Floats, right: Floats) -> float:
    result = 0.0
    for i in range(left.size):
        result += left[i] * right[i]
    return result


@inline
def fill(out: Floats, value: float) -> None:
    for i in range(out.size):
        out[i] = value


@inline
def top(values: Floats, awake: Floats) -> float:
    """The largest value among those awake."""
    result = -HUGE
    for i in range(awake.size):
        value = values[i]
        result = larger(result, value if awake[i] else -HUGE)
    return result


@inline
def normalise(weights: Floats, awake: Floats) -> None:
    """Scale `weights` to add up to one; if they are all zero, spread them evenly over those awake."""
    mass = total(weights)
    if mass > 0:
        for i in range(weights.size):
            weights[i] /= mass
    else:
        present = total(awake)
        for i in range(weights.size):
            weights[i] = awake[i] / present


@inline
def average(weights: Floats, row: Floats, awake: Floats) -> tuple[float, float]:
    """The weighted mean of `row`, and the total of `weights`. Weights that are all zero are first made even."""
    mass = result = 0.0
    for i in range(row.size):
        mass += weights[i]
        result += weights[i] * (row[i] if row[i] == row[i] else 0.0)
    if mass > 0:
        return result / mass, mass
    normalise(weights, awake)
    return mix(weights, row), 1.0


@inline
def weighted_mean(weights: Floats, row: Floats, awake: Floats) -> float:
    """`average`, leaving the weights scaled to add up to one."""
    mean, mass = average(weights, row, awake)
    for i in range(weights.size):
        weights[i] /= mass
    return mean


@inline
def exponential_weights(scores: Floats, rate: float, awake: Floats, out: Floats) -> None:
    """Weights in proportion to exp(rate × score) among those awake."""
    best = top(scores, awake)
    for i in range(out.size):
        out[i] = awake[i] * exp(smaller(rate * (scores[i] - best), 0.0))


@inline
def leaders(scores: Floats, tolerance: float, awake: Floats, out: Floats) -> None:
    """Equal weights on the awake whose score is within `tolerance` of the best."""
    cut = top(scores, awake) - tolerance
    for i in range(out.size):
        out[i] = awake[i] * (scores[i] >= cut)


@inline
def wake(row: Floats, awake: Floats, low: float, high: float) -> float:
    """Mark and count the values of `row` that are not NaN. The count is negative if any is outside `low` to `high`."""
    present = 0.0
    for i in range(row.size):
        value = row[i]
        flag = 1.0 if value == value else 0.0
        awake[i] = flag
        present += -HUGE if (value < low) | (value > high) else flag
    return present


@inline
def mix(weights: Floats, row: Floats) -> float:
    """The weighted sum of `row`, ignoring NaN."""
    result = 0.0
    for i in range(row.size):
        result += weights[i] * (row[i] if row[i] == row[i] else 0.0)
    return result


@inline
def gap(value: float, origin: float) -> float:
    """`value − origin`, or zero if `value` is NaN or they differ only by rounding.

    A scale-free rule would magnify a rounding error into evidence, and its forecasts would then depend on the units.
    """
    difference = value - origin
    return difference if abs(difference) > TIE * abs(origin) else 0.0


@inline
def inverse(size: float) -> float:
    """1 / `size`, or zero if `size` is nearly zero."""
    return 1 / size if size > 1e-100 else 0.0
