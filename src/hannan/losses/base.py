"""The interface of a loss, and its values over arrays."""

from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from hannan.errors import InputError
from hannan.numerics.arrays import Floats, as_floats
from hannan.numerics.compiled import Kernel, forwarding, inline
from hannan.numerics.vector import TIE, gap


class Loss(Protocol):
    """A `NamedTuple` with two methods that Numba can compile. Bounds assume it is convex in the forecast."""

    def cost(self, forecast: float, outcome: float) -> float:
        """What the forecast costs."""

    def slope(self, forecast: float, outcome: float) -> float:
        """The derivative of `cost` in the forecast; at a kink, any subgradient."""


@forwarding
def cost(loss: Loss, forecast: float, outcome: float) -> float:
    return loss.cost(forecast, outcome)


@forwarding
def slope(loss: Loss, forecast: float, outcome: float) -> float:
    return loss.slope(forecast, outcome)


@forwarding
def at_level(loss: Loss, level: float) -> Loss:
    """The loss for one quantile level. Only pinball loss depends on it.

    A user's loss may hold arrays, so call this from `inline` code, and never straight from a kernel.
    """
    return loss


@inline
def tangent_at(loss: Loss, forecast: float, outcome: float) -> float:
    """`slope`, with a forecast that misses only by rounding taken as exact."""
    beside, exact = slope(loss, forecast, outcome), slope(loss, outcome, outcome)
    return beside if abs(forecast - outcome) > TIE * abs(outcome) else exact


@forwarding
def excess_costs(loss: Loss, row: Floats, forecast: float, outcome: float, out: Floats) -> float:
    """Write how much more each expert's forecast costs than ours, zero for a sleeper, and return our cost."""
    return each_excess_cost(loss, row, forecast, outcome, out)


@inline
def each_excess_cost(loss: Loss, row: Floats, forecast: float, outcome: float, out: Floats) -> float:
    incurred = cost(loss, forecast if gap(forecast, outcome) else outcome, outcome)
    for i in range(row.size):
        excess = gap(cost(loss, row[i], outcome), incurred)
        out[i] = excess if gap(row[i], forecast) else 0.0
    return incurred


def costs(loss: Loss, forecasts: ArrayLike, outcomes: ArrayLike, levels: ArrayLike | None = None) -> Floats:
    """The cost of each forecast; NaN where it or its outcome is NaN. `levels` gives each its own quantile level.

    Parameters
    ----------
    loss
        A loss, such as `Square()`.
    forecasts, outcomes
        Arrays that broadcast together.
    levels
        For pinball loss, in place of its own level.

    Examples
    --------
    >>> from hannan import losses
    >>> losses.costs(losses.Square(), [1, 2, 3], [2, 2, 0]).tolist()
    [1.0, 0.0, 9.0]
    """
    return _evaluate(loss, forecasts, outcomes, levels, False)


def slopes(loss: Loss, forecasts: ArrayLike, outcomes: ArrayLike, levels: ArrayLike | None = None) -> Floats:
    """The derivatives of `costs` in the forecasts.

    Parameters
    ----------
    loss, forecasts, outcomes, levels
        As for `costs`.

    Examples
    --------
    >>> from hannan import losses
    >>> losses.slopes(losses.Square(), [1, 2, 3], [2, 2, 0]).tolist()
    [-2.0, 0.0, 6.0]
    """
    return _evaluate(loss, forecasts, outcomes, levels, True)


def _evaluate(loss: Loss, forecasts: ArrayLike, outcomes: ArrayLike, levels: ArrayLike | None, derive: bool) -> Floats:
    forecasts, outcomes = np.broadcast_arrays(forecasts, outcomes)
    levels = as_floats(getattr(loss, "level", 0.0) if levels is None else levels)
    if levels.size not in (1, forecasts.size):
        try:
            levels = as_floats(np.broadcast_to(levels, forecasts.shape))
        except ValueError:
            raise InputError(f"Levels of shape {levels.shape} do not fit forecasts of {forecasts.shape}.") from None
    out = np.empty(forecasts.shape)
    _each(loss, as_floats(forecasts.ravel()), as_floats(outcomes.ravel()), levels.ravel(), derive, out.reshape(-1))
    return out


@Kernel
def _each(loss: Loss, forecasts: Floats, outcomes: Floats, levels: Floats, derive: bool, out: Floats) -> None:
    for t in range(out.size):
        value = _one(loss, levels[min(t, levels.size - 1)], forecasts[t], outcomes[t], derive)
        out[t] = np.nan if np.isnan(forecasts[t] + outcomes[t]) else value


@inline
def _one(loss: Loss, level: float, forecast: float, outcome: float, derive: bool) -> float:
    own = at_level(loss, level)
    return slope(own, forecast, outcome) if derive else cost(own, forecast, outcome)
