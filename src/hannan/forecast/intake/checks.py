"""Checks for faults in a panel that would otherwise silently give a wrong answer."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from hannan.errors import InputError
from hannan.forecast.cases import case_codes
from hannan.forecast.panel import Panel
from hannan.forecast.setup import LARGEST_VALUE, MOST_EXPERTS, MOST_ROWS, Setup
from hannan.losses import Percentage, is_for_probabilities
from hannan.numerics.arrays import Floats, count, last_rows

Place = Callable[[int, int | None], str]  # names a row's value for an expert or, given None, its outcome


def check_size(rows: int, experts: int) -> None:
    if not (rows and experts):
        raise InputError("There are no forecasts to combine: that needs at least one row and one expert.")
    if rows > MOST_ROWS or experts > MOST_EXPERTS:
        raise InputError(
            f"{rows:,} rows of {experts:,} experts is past the limits, {MOST_ROWS:,} rows and {MOST_EXPERTS:,} experts."
        )


def check_values(setup: Setup, experts: Floats, outcomes: Floats, place: Place) -> None:
    check_outcomes(setup, outcomes, place)
    if (entry := _first_outside(experts, *allowed_range(setup))) is not None:
        raise InputError(f"{place(*divmod(entry, experts.shape[1]))}: {_complaint(setup, experts.flat[entry])}")


def check_outcomes(setup: Setup, outcomes: Floats, place: Place) -> None:
    if (row := _first_outside(outcomes, *allowed_range(setup))) is not None:
        raise InputError(f"{place(row, None)}: {_complaint(setup, outcomes[row])}")
    if isinstance(setup.loss, Percentage) and (zero := np.abs(outcomes) < 1 / LARGEST_VALUE).any():
        raise InputError(
            f"{place(int(zero.argmax()), None)}: percentage loss divides by the outcome, which is zero. "
            "Use --loss absolute, or leave this outcome empty."
        )


def allowed_range(setup: Setup) -> tuple[float, float]:
    return (0.0, 1.0) if is_for_probabilities(setup.loss) else (-LARGEST_VALUE, LARGEST_VALUE)


def check_classes(panel: Panel, place: Place) -> None:
    """In each case one class happened, and each expert that is awake spreads a probability of one."""
    cases = case_codes(panel)
    sizes, example = np.bincount(cases), last_rows(cases)
    for expert in (None, *range(len(panel.names))):
        column = panel.outcomes if expert is None else panel.experts[:, expert]
        present = np.bincount(cases, ~np.isnan(column), count(cases))
        totals = np.bincount(cases, np.nan_to_num(column), count(cases))
        if (bad := (present > 0) & ((present < sizes) | (np.abs(totals - 1) > 0.02))).any():
            case = bad.argmax()
            raise InputError(
                f"{place(int(example[case]), expert)}: over the {sizes[case]} classes of this case, "
                f"{present[case]:.0f} cells are filled and they add up to {totals[case]:.4g}. "
                "They must all be empty, or add up to 1; keep the rows of each case together."
            )


def _first_outside(values: NDArray[np.float64], low: float, high: float) -> int | None:
    if np.fmin.reduce(values, None, initial=low) >= low and np.fmax.reduce(values, None, initial=high) <= high:
        return None
    return int(((values < low) | (values > high)).argmax())


def _complaint(setup: Setup, value: float) -> str:
    if is_for_probabilities(setup.loss):
        remedy = "Write 35% as 0.35, and outcomes as 0 or 1."
        return f"{value:g} is not a probability, as {setup.loss_name} loss needs. {remedy}"
    return f"{value:g} is beyond ±{LARGEST_VALUE:g}. Leave the cell empty if it has no value."
