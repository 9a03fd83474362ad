"""Keep a correction within the range that the outcomes have had."""

from typing import NamedTuple

from hannan.forecast.auto.stage import Forecast, Row
from hannan.numerics.compiled import inline
from hannan.numerics.machine import larger, smaller
from hannan.numerics.vector import HUGE, TIE


class Limit(NamedTuple):
    unused: float = 0.0  # Numba cannot call the methods of an empty tuple

    def forward(self, row: Row, forecast: Forecast) -> Forecast:
        floor, ceiling = limits(row, forecast.mixed)
        correction = smaller(larger(forecast.correction, floor - forecast.mixed), ceiling - forecast.mixed)
        return Forecast(forecast.mixed, correction)


@inline
def limits(row: Row, mixed: float) -> tuple[float, float]:
    """A correction may not cross zero or one, while no outcome has been past them."""
    if row.task.probabilities:  # and it goes only half of the way there, since certainty can cost without limit
        return mixed / 2, (1 + mixed) / 2
    ceiling = HUGE if row.pool.not_binary else mixed if mixed > 1 + TIE else 1.0
    return -HUGE if row.series.negative else min(mixed, 0.0), ceiling
