"""The account that keeps a calibrator's loss near the raw forecasts' when outcomes come late.

Losses here are those of one probability, (p − y)². The Brier loss of a distribution is twice that for two classes.
"""

import math
from typing import Any

import numpy as np

from hannan.numerics.compiled import inline
from hannan.numerics.state import record

Guard = Any  # `worst_total` is the excess loss so far, with each open forecast at its worst outcome

RAW_PRIOR = 1 / 3
ALLOWANCE = -math.log(RAW_PRIOR) / 2


def start_guard() -> Guard:
    return np.zeros(1, record("open", "most_open", "worst_total", "most_open_settled"))


@inline
def open_forecast(guard: Guard) -> float:
    """Count a new forecast, and return the excess that it may risk. The caller adds that risk to `worst_total`."""
    own = guard[0]
    own.open += 1
    own.most_open = max(own.most_open, own.open)
    return max(ALLOWANCE * own.most_open - own.worst_total, 0.0)


@inline
def settle_forecast(guard: Guard, worst: float, excess: float, most_open: float) -> None:
    """Replace a forecast's `worst` excess with the real one, which is NaN if it has no outcome."""
    own = guard[0]
    own.open -= 1
    own.worst_total -= worst
    if not np.isnan(excess):
        own.worst_total += excess
        own.most_open_settled = max(own.most_open_settled, most_open)


def bound_of(guard: Guard) -> float:
    """The most by which the total loss so far can exceed the raw forecasts'."""
    return ALLOWANCE * max(float(guard[0]["most_open_settled"]), 1.0)
