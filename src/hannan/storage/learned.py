"""A model's arrays and tickets, saved and restored by name, so that no change of layout can scramble them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hannan.numerics.arrays import Floats
from hannan.numerics.state import learned_arrays

Arrays = dict[str, NDArray[Any]]


def as_records(tickets: Floats, ticket_type: np.dtype[Any]) -> NDArray[Any]:
    """A view of `tickets` that has their fields' names."""
    return tickets.view(ticket_type)[:, 0]


def learned_by(model: Any, tickets: Floats | None = None, prefix: str = "") -> Arrays:
    """The model's own arrays, not copies."""
    arrays = learned_arrays(model)
    if tickets is not None:
        arrays["tickets"] = as_records(tickets, model.ticket_type)
    return {prefix + name: array for name, array in arrays.items()}


def copy_by_name(saved: Mapping[str, Any], into: Arrays) -> bool:
    """Copy each array, or field of an array of records, that still has its name and shape. True if all did.

    A saved array may have slots to spare.
    """
    found, complete = by_field(saved), True
    for name, target in by_field(into).items():
        source = found.get(name)
        if source is not None and _fits(source, target):
            target[...] = source[: len(target)]
        else:
            complete = False
    return complete


def _fits(source: NDArray[Any], target: NDArray[Any]) -> bool:
    alike = (source.dtype, source.ndim, source.shape[1:]) == (target.dtype, target.ndim, target.shape[1:])
    return alike and len(source) >= len(target)


def by_field(arrays: Mapping[str, Any]) -> Arrays:
    """The arrays among these values, with an array of records as one for each field."""
    fields: Arrays = {}
    for name, array in arrays.items():
        if isinstance(array, np.ndarray) and array.dtype.names:
            fields |= {f"{name}.{field}": array[field] for field in array.dtype.names}
        elif isinstance(array, np.ndarray):
            fields[name] = array
    return fields
