"""Plain arrays as a panel: one series, its rows in order of time."""

import numpy as np
from numpy.typing import ArrayLike

from hannan.errors import InputError
from hannan.forecast.intake.checks import check_classes, check_size, check_values
from hannan.forecast.intake.options import Options
from hannan.forecast.panel import Panel
from hannan.forecast.setup import Setup
from hannan.numerics.arrays import Floats, as_floats
from hannan.schedule import Clock
from hannan.tables import Text
from hannan.tables.keys import no_key

_FOR_TABLES = (
    "hierarchy",
    "sample_weight",
    "exclude",
    "target",
    "time",
    "by",
    "pool",
    "level",
    "ignore",
    "compare",
    "covariates",
    "model",
    "value",
    "issued",
    "known",
    "as_of",
)


def read_arrays(experts: ArrayLike, outcomes: ArrayLike | None, options: Options) -> tuple[Floats, Floats, Setup]:
    """Forecasts of shape (rows, experts) or (rows, experts, classes), and an outcome for each row."""
    if stated := [name for name in _FOR_TABLES if getattr(options, name) is not None]:
        raise InputError(f"{stated[0]}= needs a table. Plain arrays are one series, in time order.")
    if outcomes is None:
        raise InputError("An array of forecasts needs its outcomes too: combine(forecasts, outcomes).")
    x, y = _numbers(experts, "forecasts"), _numbers(outcomes, "outcomes")
    y = y[:, 0] if y.ndim == 2 and y.shape[1] == 1 else y
    if x.ndim not in (2, 3) or y.shape != x.shape[:1]:
        raise InputError(
            f"The forecasts need shape (rows, experts) and the outcomes (rows,), but they have {x.shape} and {y.shape}."
        )
    check_size(*x.shape[:2])
    if x.ndim == 3 and options.loss is None:
        raise InputError('Forecasts of shape (rows, experts, classes) need loss="log" or loss="brier".')
    setup = options.setup(levelled=x.ndim == 3)
    if setup.timing.needs_dates:
        raise InputError("Plain arrays have no dates, so count in rows: block=24, delay=2.")
    return x, y, setup


def panel_from_arrays(x: Floats, y: Floats, setup: Setup, names: list[str] | None) -> Panel:
    names = [str(i) for i in range(x.shape[1])] if names is None else names
    if len(set(names)) != len(names) or len(names) != x.shape[1]:
        raise InputError(f"experts= must give a different name to each of the {x.shape[1]} columns.")
    classes = x.shape[2] if x.ndim == 3 else 1
    time, level = np.arange(len(x), dtype=np.float64).repeat(classes), no_key(len(x))
    if x.ndim == 3:
        if (bad := ~(np.isnan(y) | np.isin(y, range(classes)))).any():
            raise InputError(f"outcomes[{bad.argmax()}] is {y[bad][0]:g}, but classes count from 0 to {classes - 1}.")
        level = Text(np.tile(np.arange(classes, dtype=np.int32), len(x)), np.arange(classes).astype(str).astype(object))
        x = as_floats(x.transpose(0, 2, 1).reshape(-1, len(names)))
        y = np.where(np.isnan(y.repeat(classes)), np.nan, y.repeat(classes) == level.codes)
    panel = Panel(names, x, y, Clock(time, time), False, no_key(len(x)), no_key(len(x)), level)

    def place(row: int, expert: int | None) -> str:
        return f"outcomes[{row // classes}]" if expert is None else f"forecasts[{row // classes}, {expert}]"

    check_values(setup, x, y, place)
    if setup.forecast_type == "classes":
        check_classes(panel, place)
    return panel


def _numbers(values: ArrayLike, what: str) -> Floats:
    try:
        return as_floats(np.ma.filled(values.astype(float), np.nan) if np.ma.isMaskedArray(values) else values)
    except (TypeError, ValueError) as error:
        raise InputError(f"The {what} must be numbers, with NaN for an empty cell: {error}.") from None
