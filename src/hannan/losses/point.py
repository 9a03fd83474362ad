"""Losses for forecasts of a quantity."""

from typing import NamedTuple


class Square(NamedTuple):
    """(forecast − outcome)², least at the mean.

    Examples
    --------
    >>> from hannan import losses
    >>> losses.Square().cost(3.0, 5.0)
    4.0
    """

    def cost(self, forecast: float, outcome: float) -> float:
        return (forecast - outcome) * (forecast - outcome)

    def slope(self, forecast: float, outcome: float) -> float:
        return 2 * (forecast - outcome)


class Absolute(NamedTuple):
    """|forecast − outcome|, least at the median.

    Examples
    --------
    >>> from hannan import losses
    >>> losses.Absolute().cost(3.0, 5.0)
    2.0
    """

    def cost(self, forecast: float, outcome: float) -> float:
        return abs(forecast - outcome)

    def slope(self, forecast: float, outcome: float) -> float:
        return 1.0 * (forecast > outcome) - (forecast < outcome)


class Percentage(NamedTuple):
    """|forecast − outcome| / |outcome|, as a fraction. No outcome may be zero.

    Examples
    --------
    >>> from hannan import losses
    >>> losses.Percentage().cost(3.0, 5.0)
    0.4
    """

    def cost(self, forecast: float, outcome: float) -> float:
        return abs(forecast - outcome) / abs(outcome)

    def slope(self, forecast: float, outcome: float) -> float:
        return (1.0 * (forecast > outcome) - (forecast < outcome)) / abs(outcome)


class Pinball(NamedTuple):
    """(1[outcome < forecast] − level)(forecast − outcome), least at the quantile of that level.

    Parameters
    ----------
    level
        Between 0 and 1.

    Examples
    --------
    >>> from hannan import losses
    >>> losses.Pinball(0.9).cost(3.0, 5.0)
    1.8
    """

    level: float

    def cost(self, forecast: float, outcome: float) -> float:
        return ((outcome < forecast) - self.level) * (forecast - outcome)

    def slope(self, forecast: float, outcome: float) -> float:
        return (outcome < forecast) - self.level

    def at_level(self, level: float) -> "Pinball":
        return Pinball(level)
