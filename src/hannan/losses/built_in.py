"""Every built-in loss as one type, so that a large model is compiled once for all of them."""

from typing import NamedTuple

from hannan.losses.base import Loss, cost, each_excess_cost, slope
from hannan.losses.point import Absolute, Percentage, Pinball, Square
from hannan.losses.probability import Brier, ClassLog, Log
from hannan.numerics.arrays import Floats

_SQUARE, _ABSOLUTE, _PINBALL, _PERCENTAGE, _LOG, _CLASS_LOG = range(6)
_KINDS = {
    Square: _SQUARE,
    Brier: _SQUARE,
    Absolute: _ABSOLUTE,
    Pinball: _PINBALL,
    Percentage: _PERCENTAGE,
    Log: _LOG,
    ClassLog: _CLASS_LOG,
}


def as_built_in(loss: Loss) -> Loss:
    """A user's own loss is returned as it is."""
    return BuiltIn(_KINDS[type(loss)], float(getattr(loss, "level", 0.0))) if type(loss) in _KINDS else loss


class BuiltIn(NamedTuple):
    kind: int
    level: float

    def cost(self, forecast: float, outcome: float) -> float:
        if self.kind == _SQUARE:
            return cost(Square(), forecast, outcome)
        if self.kind == _ABSOLUTE:
            return cost(Absolute(), forecast, outcome)
        if self.kind == _PINBALL:
            return cost(Pinball(self.level), forecast, outcome)
        if self.kind == _PERCENTAGE:
            return cost(Percentage(), forecast, outcome)
        return cost(Log(), forecast, outcome) if self.kind == _LOG else cost(ClassLog(), forecast, outcome)

    def slope(self, forecast: float, outcome: float) -> float:
        if self.kind == _SQUARE:
            return slope(Square(), forecast, outcome)
        if self.kind == _ABSOLUTE:
            return slope(Absolute(), forecast, outcome)
        if self.kind == _PINBALL:
            return slope(Pinball(self.level), forecast, outcome)
        if self.kind == _PERCENTAGE:
            return slope(Percentage(), forecast, outcome)
        return slope(Log(), forecast, outcome) if self.kind == _LOG else slope(ClassLog(), forecast, outcome)

    def at_level(self, level: float) -> "BuiltIn":
        return BuiltIn(self.kind, level)

    def excess_costs(self, row: Floats, forecast: float, outcome: float, out: Floats) -> float:
        """The usual kinds are chosen outside the loop, so that it vectorises."""
        if self.kind == _SQUARE:
            return each_excess_cost(Square(), row, forecast, outcome, out)
        if self.kind == _ABSOLUTE:
            return each_excess_cost(Absolute(), row, forecast, outcome, out)
        if self.kind == _PINBALL:
            return each_excess_cost(Pinball(self.level), row, forecast, outcome, out)
        return each_excess_cost(self, row, forecast, outcome, out)
