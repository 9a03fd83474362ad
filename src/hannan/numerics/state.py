"""State as data: nested named tuples of arrays that start at zero, and so can be grown, copied and saved alike."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from hannan.numerics.arrays import Floats

State = TypeVar("State")

# Defaults that mark a field as state. `allocate` replaces each with zeros, with one, two or three axes.
PER_SLOT: Floats = np.zeros(0)
PER_EXPERT: Floats = np.zeros((0, 0))
PER_PAIR: Floats = np.zeros((0, 0, 0))


def record(*names: str, **shapes: tuple[int, ...]) -> np.dtype[Any]:
    """A type for arrays whose elements compiled code reads by name, as in `history[slot].scale`."""
    fields = dict.fromkeys(names, ()) | shapes
    return np.dtype([(name, np.float64, shape) for name, shape in fields.items()], align=True)


def width(ticket_type: np.dtype[Any]) -> int:
    """How many floats a record holds."""
    return ticket_type.itemsize // 8


def versioned(version: int) -> Callable[[State], State]:
    """Number a rule or a stage that has changed since its first version, so that saved states are relearned.

    A field that keeps its name and shape may be inherited from the older state, so rename one whose meaning changes.
    """

    def mark(cls: Any) -> Any:
        cls.version = version
        return cls

    return mark


def parts(state: object, path: str = "") -> Iterator[tuple[str, Any]]:
    """`state` and every named tuple inside it, by dotted name."""
    if isinstance(state, tuple) and hasattr(state, "_fields"):
        yield path, state
        for name, value in zip(state._fields, state, strict=True):
            yield from parts(value, f"{path}.{name}".lstrip("."))


def versions(state: object, path: str = "") -> dict[str, int]:
    """The version of each part of `state` that is past its first."""
    numbered = ((name, getattr(type(part), "version", 1)) for name, part in parts(state, path))
    return {name: version for name, version in numbered if isinstance(version, int) and version != 1}


def map_fields(state: State, change: Callable[[str, Any], Any], prefix: str = "") -> State:
    """A copy of `state` with `change(dotted name, value)` in place of each value."""
    if not (isinstance(state, tuple) and hasattr(state, "_fields")):
        return change(prefix.lstrip("."), state)  # type: ignore[no-any-return]
    fields = zip(state._fields, state, strict=True)
    return type(state)(*(map_fields(value, change, f"{prefix}.{name}") for name, value in fields))


def allocate(blank: State, slots: int, experts: int) -> State:
    """`blank` ready to run. Whole numbers become floats, so that `eta=1` and `eta=1.0` share compiled code."""

    def fill(_: str, value: Any) -> Any:
        if isinstance(value, np.ndarray) and not value.size:
            return np.zeros((slots, experts, experts)[: value.ndim], value.dtype)
        return float(value) if isinstance(value, int | np.number) and not isinstance(value, bool) else value

    return map_fields(blank, fill)


def named_arrays(state: object) -> dict[str, NDArray[Any]]:
    """The arrays of `state`, by dotted name."""
    found: dict[str, NDArray[Any]] = {}

    def collect(name: str, value: Any) -> None:
        if isinstance(value, np.ndarray):
            found[name] = value

    map_fields(state, collect)
    return found


def is_scratch(name: str) -> bool:
    """Whether the array of this dotted name is working space, which holds nothing from one row to the next."""
    return "scratch" in name.split(".")


def learned_arrays(model: object) -> dict[str, NDArray[Any]]:
    """The arrays that hold what a model has learned: not its working space, nor the `cells` that index it."""
    arrays = named_arrays(model).items()
    return {name: array for name, array in arrays if not (is_scratch(name) or name.startswith("cells."))}


def restore(state: object, arrays: Mapping[str, NDArray[Any]]) -> None:
    """Copy `arrays` into the leading corners of the arrays of `state`, which may have more or less room to spare."""
    targets = named_arrays(state)
    for name, values in arrays.items():
        corner = tuple(map(slice, map(min, values.shape, targets[name].shape)))
        targets[name][corner] = values[corner]
