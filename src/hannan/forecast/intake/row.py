"""One row of forecasts, as a `Combiner` is given it."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from hannan.errors import InputError
from hannan.forecast.engine import Engine
from hannan.forecast.intake.checks import check_size
from hannan.numerics.arrays import Floats
from hannan.tables.keys import join_key

_MOST_WEIGHTS = 5 * 10**7


def read_row(forecasts: Any, names: list[str]) -> tuple[list[str], Floats]:
    """The experts' names and their forecasts. The names are the list `names` itself, unless new experts have joined."""
    if hasattr(forecasts, "keys"):  # a mapping, or a pandas Series
        given = {str(name): value for name, value in forecasts.items()}
        forecasts = [given.pop(name, None) for name in names]
        if given:
            names, forecasts = [*names, *given], [*forecasts, *given.values()]
    try:
        row = np.array(forecasts, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"Forecasts must be numbers, or None for an expert that sleeps: {error}.") from None
    if row.shape != (len(names),):
        raise InputError(
            f"Expected one forecast for each of {len(names)} experts, or a mapping; got shape {row.shape}."
        )
    check_size(1, len(names))
    return names, row


def series_key(series: Hashable, pool: Hashable) -> tuple[str, str, str]:
    parts = [*(series if isinstance(series, tuple) else [series]), pool]
    return join_key(str(part) for part in parts if part is not None), "" if pool is None else str(pool), ""


def read_cell(engine: Engine, experts: int, series: Hashable, horizon: int, pool: Hashable) -> int:
    """The number of the row's cell, which joins the engine's slots if it is new."""
    if not (isinstance(horizon, int | np.integer) and horizon >= 1):
        raise InputError(f"horizon counts steps ahead from 1, so it cannot be {horizon!r}.")
    if (forecast_type := engine.setup.forecast_type) != "points":
        raise InputError(f"This state combines {forecast_type}, which need a table: hannan.combine(table, state=…).")
    slots, key = engine.slots, series_key(series, pool)
    is_new = (slots.series_levels.get(key), horizon - 1) not in slots.cells
    if (len(slots.cells) + is_new) * max(experts, 10) > _MOST_WEIGHTS:
        raise InputError(f"series × horizons × experts (counted as at least 10) may be up to {_MOST_WEIGHTS:,}.")
    return slots.add_cell(slots.add_series_level(key), int(horizon) - 1)
