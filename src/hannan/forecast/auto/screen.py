"""Set aside an expert that is far from the rest."""

from typing import Any, NamedTuple

from hannan.forecast.auto.history import FEWEST_ROUNDS, MANYFOLD
from hannan.forecast.auto.stage import Forecast, Row
from hannan.forecast.auto.summary import keep_within, summarise
from hannan.losses import Loss
from hannan.numerics.compiled import method
from hannan.numerics.median import middle
from hannan.numerics.state import versioned
from hannan.numerics.vector import HUGE

_CLEAR = 4.0  # error scales from zero, beyond which a small fraction of the median is implausible too

TICKET = {"low": (), "high": ()}  # the range of the experts that were kept


@versioned(2)
class Screen(NamedTuple):
    """An expert is screened if it is `far` error scales from the median, and also `far_of_level` times the median."""

    far: float = 15.0
    still_far: float = 5.0  # just after a screening, lest an expert in the wrong unit slip back in by chance
    far_of_level: float = 0.5

    def forward(self, row: Row, forecast: Forecast) -> Forecast:
        ticket, summary = row.ticket, row.summary
        centre = ticket.median if summary.present > 2 else row.series.last
        if (
            row.task.shared
            or row.task.probabilities
            or summary.farthest <= min(self.reach(row, centre, 0.0), abs(centre)) / 2
        ):
            return forecast
        ticket.low, ticket.high = self.plausible_range(row)
        summary.screened = keep_within(row, ticket.low, ticket.high)
        if summary.screened:
            summarise(row)
        return Forecast(summary.mean, 0.0)

    def update(self, row: Row, loss: Loss, feedback: Any) -> None:
        row.cell.sum_screened += row.summary.screened > 0

    @method
    def reach(self, row: Row, centre: float, deviation: float) -> float:
        far = self.still_far if row.cell.screened else self.far
        return max(far * max(row.cell.median_scale, row.cell.spread, deviation), self.far_of_level * abs(centre))

    @method
    def plausible_range(self, row: Row) -> tuple[float, float]:
        lower, upper, last, work = row.summary.lower, row.summary.upper, row.series.last, row.work
        centre = (lower + upper) / 2
        for i in range(work.size):
            work[i] = abs(row.experts[i] - centre)
        deviation = middle(work, work)[0]
        if row.summary.present == 2 and row.cell.age:  # there is no majority, so the last outcome decides
            centre = lower if abs(lower - last) < abs(upper - last) else upper
            deviation = abs(centre - last)
        reach = self.reach(row, centre, deviation)
        if row.cell.age < FEWEST_ROUNDS:
            reach = max(reach, (MANYFOLD - 1) * abs(centre))
        low, high = (centre - reach, centre + reach) if reach else (-HUGE, HUGE)
        if row.summary.present > 2 and abs(centre) > _CLEAR * max(row.cell.median_scale, deviation):
            return (max(low, centre / MANYFOLD), high) if centre > 0 else (low, min(high, centre / MANYFOLD))
        return low, high
