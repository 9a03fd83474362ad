"""The compiled model behind `Calibrator`: a recalibrator, an optional hedge on top, and running scores."""

from collections.abc import Mapping
from typing import Any, NamedTuple, NotRequired, TypedDict

import numpy as np

from hannan.calibration.corrections import bin_of
from hannan.calibration.hedging import Hedging
from hannan.calibration.recalibrator import RAW, TICKET, Recalibrator
from hannan.calibration.scores import BINS
from hannan.numerics.arrays import Floats
from hannan.numerics.compiled import inline, method
from hannan.numerics.draws import pick
from hannan.numerics.state import record
from hannan.online.driver import CHANCE, FOREVER, ISSUED
from hannan.online.trace import BinnedTrace
from hannan.rules import Bound

_RECALIBRATOR = 2  # where the recalibrator's part of a ticket starts


class SavedSettings(TypedDict):
    hedge: bool
    by: NotRequired[list[str]]
    classes: NotRequired[list[str]]
    class_columns: NotRequired[list[str]]
    groups: NotRequired[list[str]]  # in the order of their slots


class Unhedged(NamedTuple):
    chance: float = 1.0

    @method
    def publish(self, forecast: float, draw: float) -> tuple[float, float]:
        """What to issue in place of `forecast`, and the probability of that."""
        return forecast, self.chance

    @method
    def learn_issued(self, issued: float, outcome: float) -> None:
        pass


class Hedged(NamedTuple):
    hedging: Hedging
    pair: Floats  # scratch

    def publish(self, forecast: float, draw: float) -> tuple[float, float]:
        self.pair[0], self.pair[1] = 1 - forecast, forecast
        own = self.hedging.mix_points(self.pair)
        drawn = pick(self.hedging.weights, draw)
        return forecast if drawn == own else self.hedging.points[drawn, 1], self.hedging.weights[drawn]

    def learn_issued(self, issued: float, outcome: float) -> None:
        self.pair[0], self.pair[1] = 1 - issued, issued
        drawn = self.hedging.nearest_point(self.pair)
        self.pair[0], self.pair[1] = 1 - outcome, outcome
        self.hedging.learn_outcome(drawn, self.pair)


class CalibratorModel(NamedTuple):
    """A `ScalarModel` whose input is a raw probability. NaN gets no forecast, and teaches nothing."""

    recalibrator: Recalibrator
    hedge: Hedged | Unhedged
    sums: Floats  # by bin, as `Reliability.of_sums` takes them
    raw_sums: Floats
    trace: BinnedTrace  # of our loss, the raw loss, and how far the forecast was moved

    @staticmethod
    def start(hedge: bool) -> "CalibratorModel":
        on_top = Hedged(Hedging.start(2), np.zeros(2)) if hedge else Unhedged()
        return CalibratorModel(
            Recalibrator.start(), on_top, np.zeros((4, BINS)), np.zeros((4, BINS)), BinnedTrace.start()
        )

    @property
    def ticket_type(self) -> np.dtype[Any]:
        return record("issued", "chance", *TICKET)

    @property
    def outputs(self) -> int:
        return 2

    @property
    def lasts_until(self) -> int:
        return self.hedge.hedging.lasts_until if isinstance(self.hedge, Hedged) else FOREVER

    def refined(self) -> "CalibratorModel":
        assert isinstance(self.hedge, Hedged)
        return self._replace(hedge=self.hedge._replace(hedging=self.hedge.hedging.refined()))

    def shaped_as(self, saved: Mapping[str, Any]) -> "CalibratorModel":
        return self

    def is_sound(self) -> bool:
        links = self.hedge.hedging.neighbours if isinstance(self.hedge, Hedged) else np.zeros(1)
        return self.trace.is_sound() and bool((links < len(links)).all())

    def fill_ticket(self, given: float, draw: float, ticket: Floats) -> None:
        if np.isnan(given):
            ticket[ISSUED] = ticket[CHANCE] = np.nan
        else:
            forecast = self.recalibrator.recalibrate(given, ticket[_RECALIBRATOR:])
            ticket[ISSUED], ticket[CHANCE] = self.hedge.publish(forecast, draw)

    def close_ticket(self, ticket: Floats, outcome: float) -> None:
        issued, raw = ticket[ISSUED], ticket[_RECALIBRATOR + RAW]
        if np.isnan(issued):
            return
        self.recalibrator.take_outcome(ticket[_RECALIBRATOR:], outcome)
        if not np.isnan(outcome):
            self.hedge.learn_issued(issued, outcome)
            self.trace.add(
                count_forecast(self.sums, issued, outcome), count_forecast(self.raw_sums, raw, outcome), issued - raw
            )

    def bound(self) -> Bound:
        """The bound on the total Brier loss less the raw forecasts'."""
        if isinstance(self.hedge, Hedged):
            return Bound(None, "hedging gives up the bound on Brier loss, for calibration against any opponent")
        return Bound(np.array([self.recalibrator.bound()]))


@inline
def count_forecast(sums: Floats, forecast: float, outcome: float) -> float:
    k, loss = bin_of(forecast, BINS), (forecast - outcome) ** 2
    sums[0, k] += 1
    sums[1, k] += forecast
    sums[2, k] += outcome
    sums[3, k] += loss
    return loss
