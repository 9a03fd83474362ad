"""Checks on what reaches compiled code, which checks nothing itself."""

import numpy as np
from numpy.typing import ArrayLike

from hannan.errors import InputError
from hannan.numerics.arrays import Floats, as_floats
from hannan.numerics.compiled import inline


def checked_floats(values: ArrayLike, name: str, *shape: int | None, finite: bool = True) -> Floats:
    """A user's numbers as an array, or an error that calls them `name`.

    `shape`, if given, has the size of each axis, or None for any size but zero.
    """
    try:
        array = as_floats(values)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be numbers, in rows of equal length.") from None
    if shape and not (
        array.ndim == len(shape)
        and all(0 < size == (want or size) for size, want in zip(array.shape, shape, strict=True))
    ):
        wanted = ", ".join("any" if size is None else str(size) for size in shape)
        raise InputError(f"{name} must have shape ({wanted}), not {array.shape}.")
    if finite and not np.isfinite(array).all():
        place = np.argwhere(~np.isfinite(np.atleast_1d(array)))[0].tolist()
        raise InputError(f"{name} must be finite, but entry {place} is {np.atleast_1d(array)[tuple(place)]}.")
    return array


def checked_vector(values: ArrayLike, name: str, size: int) -> Floats:
    """A quicker `checked_floats` for code that runs every round. It checks only the shape."""
    vector = as_floats(values)
    if vector.shape != (size,):
        raise InputError(f"{name} must have shape ({size}), not {vector.shape}.")
    return vector


@inline
def check_index(index: int, size: int) -> None:
    """For a kernel that Python hands an index, in case an interrupted or re-entered call has left that stale."""
    if not 0 <= index < size:
        raise IndexError("A learner was used in the middle of another call to it, or after that was interrupted.")
