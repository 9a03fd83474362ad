"""Results as tables and as JSON."""

import math
from typing import Any

import numpy as np

from hannan.tables import Column, to_frame
from hannan.tables.columns import as_text


def table_like(like: Any, columns: dict[str, Column], same_rows: bool = True) -> Any:
    """A frame of the kind that went in or, if none did, a dict of arrays."""
    if like is not None:
        return to_frame(like, columns, same_rows)
    return {name: cells if isinstance(cells, np.ndarray) else as_text(cells).cells() for name, cells in columns.items()}


def joined(first: dict[str, Any], second: dict[str, Any]) -> dict[str, Column]:
    """Ours keep their names; a column of the user's that has one of them gets an underscore."""
    return {f"{name}_" if name in second else name: column for name, column in first.items()} | second


def without_nan(value: Any) -> Any:
    """With None for each number that JSON cannot hold."""
    if isinstance(value, dict):
        return {key: without_nan(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(without_nan, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value
