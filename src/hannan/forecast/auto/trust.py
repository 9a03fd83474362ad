"""Give weight back to a screened expert whose departures have come true, as those for promotions do."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hannan.forecast.auto.history import ABSURD, MANYFOLD
from hannan.forecast.auto.stage import Forecast, Row
from hannan.forecast.model import Sizes
from hannan.losses import Loss
from hannan.numerics.arrays import Floats
from hannan.numerics.compiled import inline, method
from hannan.numerics.state import record, versioned
from hannan.numerics.vector import mix, total

_LEAST_TRUST, _LEAST_TRUST_IF_MANYFOLD = 0.4, 0.7
_DECISIVE = 5.0  # error scales: a smaller departure may come true by chance
_STEP = 0.1
_MOST_CREDIT = 1.25  # over 1, so that an expert who is right on average is trusted in full

# The share of an expert's departure from the median that came true.
_DEPARTURES = record("last", "mean", "rounds", "sum", "rows")


@versioned(2)
class Trust(NamedTuple):
    sides: NDArray[Any]  # for each pool and expert, upwards and downwards
    rows: Floats
    scratch: Floats  # the weights of the screened experts

    @staticmethod
    def start(sizes: Sizes) -> "Trust":
        departures = np.zeros((sizes.pools, sizes.experts, 2), _DEPARTURES)
        return Trust(departures, np.zeros(sizes.pools), np.zeros(sizes.experts))

    def forward(self, row: Row, forecast: Forecast) -> Forecast:
        if self.rows[row.slots.pool]:
            self.close_round(row.slots.pool)
        if not row.summary.screened:
            return forecast
        median, weights = row.ticket.median, self.scratch
        for i in range(weights.size):
            weights[i], own = 0.0, self.sides[row.slots.pool, i, int(row.experts[i] < median)]
            if _departs(row, i) and abs(row.experts[i] - median) < ABSURD * max(abs(median), row.series.largest):
                trust = min(2 * own.last, own.mean, 1.0)  # one miss ends it, and one hit restores it
                is_manyfold = not median * median / MANYFOLD < median * row.experts[i] < median * median * MANYFOLD
                weights[i] = trust if trust > (_LEAST_TRUST_IF_MANYFOLD if is_manyfold else _LEAST_TRUST) else 0.0
                if not (own.rounds or (is_manyfold and row.summary.present + row.summary.screened > 2)):
                    weights[i] = 1 / (row.summary.present + 1)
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
            if _departs(row, i):
                median = row.ticket.median
                own = self.sides[row.slots.pool, i, int(row.experts[i] < median)]
                own.sum += min(
                    max((feedback.outcome - median) / (row.experts[i] - median), -_MOST_CREDIT), _MOST_CREDIT
                )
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
        for i in range(2 * self.scratch.size):
            own = self.sides[pool, i // 2, i % 2]
            if own.rows:
                own.rounds += 1
                own.last = own.sum / own.rows
                own.mean += max(_STEP, 1 / own.rounds) * (own.last - own.mean)
                own.sum = own.rows = 0.0


@inline
def _departs(row: Row, i: int) -> bool:
    return np.isnan(row.kept[i]) and abs(row.experts[i] - row.ticket.median) > _DECISIVE * row.ticket.unit  # type: ignore[no-any-return]
