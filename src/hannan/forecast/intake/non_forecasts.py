"""Columns that look like experts but may hold no forecasts.

They are refused, and never dropped silently: they are found from the outcomes, so dropping one would look ahead.
"""

import re

import numpy as np

from hannan.errors import InputError
from hannan.forecast.panel import Panel
from hannan.numerics.arrays import Floats
from hannan.tables.names import plain
from hannan.text import quoted

_COVARIATE = re.compile(
    r"(avg|mean|min|max|air|unit)?(temp(erature)?|humidity|wind(speed)?|rain(fall)?|precip(itation)?|pressure"
    r"|cloud(cover)?|irradiance|price|discount|population|lat(itude)?|lon(gitude)?|elevation|[hc]dd)[cfk]?"
)
_SAMPLE_ROWS = 5000
_FEWEST_ROWS = 8  # to judge a column by


def check_for_non_forecasts(source: str, target: str, panel: Panel) -> list[str]:
    """Stop at a copy of the target, a row counter or a covariate.

    A covariate with an unfamiliar name cannot be told from a hopeless expert, so it stays, with a note.
    """
    rows = np.flatnonzero(~np.isnan(panel.outcomes))
    rows = rows[:: rows.size // min(_SAMPLE_ROWS, 200 + 10**6 // len(panel.names)) + 1]
    outcomes = panel.outcomes[rows]
    pairs = [(x[~np.isnan(x)], outcomes[~np.isnan(x)]) for x in panel.experts[rows].T]
    least_error = min((np.abs(x - y).mean() for x, y in pairs if x.size >= _FEWEST_ROWS), default=np.inf)
    doubtful = []
    for name, column, (x, y) in zip(panel.names, panel.experts.T, pairs, strict=True):
        poor = x.size >= _FEWEST_ROWS and np.abs(x - y).mean() > 3 * least_error
        if _is_copy(x, y) and _is_copy(column, panel.outcomes):
            problem = f"is a copy of the target {target!r}"
        elif poor and _is_counter(column):
            problem = "counts the rows"
        elif poor and _COVARIATE.fullmatch(plain(name)):
            problem = f"looks like an input to the models, not a forecast of {target!r}"
        else:
            if poor and _is_far(x, y):
                doubtful.append(name)
            continue
        raise InputError(
            f"{source}: column {name!r} {problem}. "
            "Leave it out with --ignore or, if it is a forecast, list the experts with --experts."
        )
    note = f"Combined, though far from {target!r}: {quoted(doubtful, 5)}. Use --ignore for any that is no forecast."
    return [note] if doubtful else []


def _is_copy(x: Floats, y: Floats) -> bool:
    """Whether `x` equals `y` but for rounding, over so many different outcomes that it cannot be a forecast."""
    both = ~np.isnan(x + y)
    x, y = x[both], y[both]
    if x.size < 3 or (np.abs(x - y) > 1e-5 * np.abs(y)).any():
        return False
    varied = np.unique(y).size >= 3 or np.count_nonzero(np.diff(y)) >= 10
    return bool(varied and np.abs(x - y).max() <= 1e-3 * np.abs(np.diff(y)).mean())


def _is_counter(column: Floats) -> bool:
    return bool(column[0] % 1 == 0 and np.ptp(column) == column.size - 1 and (np.diff(np.sort(column)) == 1).all())


def _is_far(x: Floats, y: Floats) -> bool:
    """Whether each one's median lies outside the other's 5% to 95% range."""
    (low, middle, high), (own_low, own_middle, own_high) = (np.quantile(v, [0.05, 0.5, 0.95]) for v in (y, x))
    return not (low <= own_middle <= high or own_low <= middle <= own_high)
