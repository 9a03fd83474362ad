"""Losses for forecasts of a probability."""

import math
from typing import NamedTuple

from hannan.losses.point import Square
from hannan.numerics.compiled import inline

LEAST_PROBABILITY = 1e-15


class Brier(Square):
    """Square loss on a probability. Summed over the classes of a case, it is the multi-class Brier loss.

    Examples
    --------
    >>> from hannan import losses
    >>> losses.Brier().cost(0.75, 1.0)
    0.0625
    """


class Log(NamedTuple):
    """−ln of the probability given to what happened, which counts as at least 1e-15.

    Examples
    --------
    >>> from hannan import losses
    >>> round(losses.Log().cost(0.5, 1.0), 3)
    0.693
    """

    def cost(self, forecast: float, outcome: float) -> float:
        return _surprise(forecast, outcome) + _surprise(1 - forecast, 1 - outcome)

    def slope(self, forecast: float, outcome: float) -> float:
        return (1 - outcome) / max(1 - forecast, LEAST_PROBABILITY) - outcome / max(forecast, LEAST_PROBABILITY)


class ClassLog(NamedTuple):
    """One class's term of the multi-class log loss.

    The linear part adds up to zero over a case, and keeps a class from gaining by an inflated probability.

    Examples
    --------
    >>> from hannan import losses
    >>> round(losses.ClassLog().cost(0.5, 1.0), 3)
    0.193
    """

    def cost(self, forecast: float, outcome: float) -> float:
        return _surprise(forecast, outcome) + forecast - outcome

    def slope(self, forecast: float, outcome: float) -> float:
        return 1 - outcome / max(forecast, LEAST_PROBABILITY)


@inline
def _surprise(probability: float, happened: float) -> float:
    return -happened * math.log(max(probability, LEAST_PROBABILITY)) if happened else 0.0
