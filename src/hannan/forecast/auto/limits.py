"""The range within which every correction stays."""

from hannan.forecast.auto.stage import Row
from hannan.numerics.compiled import inline
from hannan.numerics.machine import larger, smaller
from hannan.numerics.vector import HUGE, TIE


@inline
def capped(value: float, cap: float) -> float:
    return smaller(larger(value, -cap), cap)


@inline
def within_limits(row: Row, mixed: float, correction: float) -> float:
    """A correction may not cross zero or one, while no outcome has been past them."""
    if row.task.probabilities:  # and it goes only half of the way there, since certainty can cost without limit
        floor, ceiling = mixed / 2, (1 + mixed) / 2
    else:
        floor = -HUGE if row.series.negative else min(mixed, 0.0)
        ceiling = HUGE if row.pool.not_binary else mixed if mixed > 1 + TIE else 1.0
    return smaller(larger(correction, floor - mixed), ceiling - mixed)
