"""Give weight back to a screened expert whose departures have come true, as those for promotions do."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hannan.forecast.auto.history import ABSURD
from hannan.forecast.auto.stage import Forecast, Row
from hannan.forecast.model import Sizes
from hannan.losses import Loss
from hannan.numerics.arrays import Floats
from hannan.numerics.compiled import method
from hannan.numerics.state import record
from hannan.numerics.vector import mix, total

_LEAST_TRUST = 0.2
_STEP = 0.1
_MOST_CREDIT = 1.25  # over 1, so that an expert who is right on average is trusted in full

# The share of an expert's departure from the median that came true.
_DEPARTURES = record("last", "mean", "rounds", "sum", "rows")


class Trust(NamedTuple):
    departures: NDArray[Any]  # for each pool and expert
    rows: Floats
    scratch: Floats  # the weights of the screened experts

    @staticmethod
    def start(sizes: Sizes) -> "Trust":
        departures = np.zeros((sizes.pools, sizes.experts), _DEPARTURES)
        return Trust(departures, np.zeros(sizes.pools), np.zeros(sizes.experts))

    def forward(self, row: Row, forecast: Forecast) -> Forecast:
        if self.rows[row.slots.pool]:
            self.close_round(row.slots.pool)
        if not row.summary.screened:
            return forecast
        median, weights = row.ticket.median, self.scratch
        for i in range(weights.size):
            weights[i], own = 0.0, self.departures[row.slots.pool, i]
            if np.isnan(row.kept[i]) and abs(row.experts[i] - median) < ABSURD * max(abs(median), row.series.largest):
                trust = min(2 * own.last, own.mean, 1.0)  # one miss ends it, and one hit restores it
                weights[i] = 1 / (row.summary.present + 1) if not own.rounds else trust if trust > _LEAST_TRUST else 0.0
        granted = total(weights)
        for i in range(weights.size):
            weights[i] /= max(granted, 1.0)
        rest = 1 - min(granted, 1.0)
        return Forecast(rest * forecast.mixed + mix(weights, row.experts), rest * forecast.correction)

    def update(self, row: Row, loss: Loss, feedback: Any) -> None:
        if not row.summary.screened:
            return
        self.rows[row.slots.pool] += 1
        for i in range(row.kept.size):
            if np.isnan(row.kept[i]) and not np.isnan(row.experts[i]):
                own, median = self.departures[row.slots.pool, i], row.ticket.median
                own.sum += min(max((feedback.outcome - median) / (row.experts[i] - median), 0.0), _MOST_CREDIT)
                own.rows += 1

    def explain(self, row: Row, share: float, weights: Floats) -> float:
        if not row.summary.screened:
            return share
        for i in range(weights.size):
            weights[i] += share * self.scratch[i]
        return share * max(1 - total(self.scratch), 0.0)

    @method
    def close_round(self, pool: int) -> None:
        self.rows[pool] = 0.0
        for i in range(self.scratch.size):
            own = self.departures[pool, i]
            if own.rows:
                own.rounds += 1
                own.last = own.sum / own.rows
                own.mean += max(_STEP, 1 / own.rounds) * (own.last - own.mean)
                own.sum = own.rows = 0.0
