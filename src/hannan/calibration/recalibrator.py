"""The default calibrator: three corrections and the raw probability, merged by the aggregating algorithm."""

import math
from typing import NamedTuple

import numpy as np

from hannan.calibration.corrections import Bins, Correction, Curve, Platt
from hannan.calibration.guard import RAW_PRIOR, Guard, bound_of, open_forecast, settle_forecast, start_guard
from hannan.losses import Square
from hannan.numerics.arrays import Floats
from hannan.numerics.compiled import inline, method
from hannan.rules import Aggregating, Rule
from hannan.rules.aggregating import Merger, aggregation
from hannan.rules.base import start

_PRIOR = (RAW_PRIOR, 1 / 3, 1 / 4, 1 / 12)  # of the raw forecast, Platt, the bins and the curve
_EXPERTS = len(_PRIOR)

TICKET = ("raw", "platt", "bins", "curve", "merged", "most_open")
RAW, MERGED, MOST_OPEN = 0, _EXPERTS, _EXPERTS + 1


class Recalibrator(NamedTuple):
    """Vovk's aggregating algorithm over the raw forecast and three corrections of it.

    Square loss is mixable at the rate 2 and the raw forecast has a third of the prior, so on any sequence the total
    Brier loss exceeds the raw forecasts' by at most ln(3)/2 < 0.55. Late outcomes void that proof. So a guard counts
    each open forecast at its worst, and moves a new one towards the raw just enough to keep the excess within ln(3)/2
    times the most forecasts that have been open at once. With no delay it never acts.

    Vovk (1998), "A game of prediction with expert advice", Journal of Computer and System Sciences 56.
    """

    platt: Correction
    bins: Correction
    curve: Correction
    rule: Rule
    merger: Merger
    loss: Square
    guard: Guard
    weights: Floats  # scratch
    losses: Floats  # scratch
    awake: Floats

    @staticmethod
    def start() -> "Recalibrator":
        rule, merger = aggregation(Aggregating(prior=np.array(_PRIOR)), Square())
        arrays = start_guard(), np.zeros(_EXPERTS), np.zeros(_EXPERTS), np.ones(_EXPERTS)
        corrections = Platt.start(), Bins.start(), Curve.start()
        return Recalibrator(*corrections, start(rule, 1, _EXPERTS), merger, Square(), *arrays)

    @method
    def recalibrate(self, raw: float, ticket: Floats) -> float:
        """The forecast. `ticket` keeps what `take_outcome` will need."""
        ticket[RAW], ticket[1] = raw, self.platt.corrected(raw)
        ticket[2], ticket[3] = self.bins.corrected(raw), self.curve.corrected(raw)
        self.rule.weigh(0, self.awake, self.weights)
        merged = self.merger.merge(self.loss, self.weights, ticket[:_EXPERTS], raw)
        guard, room = self.guard[0], open_forecast(self.guard)
        if _worst_excess(merged, raw) > room:
            merged = min(max(merged, 1 - math.sqrt((1 - raw) ** 2 + room)), math.sqrt(raw * raw + room))
        guard.worst_total += _worst_excess(merged, raw)
        ticket[MERGED], ticket[MOST_OPEN] = merged, guard.most_open
        return merged

    @method
    def take_outcome(self, ticket: Floats, outcome: float) -> None:
        raw, merged = ticket[RAW], ticket[MERGED]
        incurred = (merged - outcome) ** 2
        settle_forecast(self.guard, _worst_excess(merged, raw), incurred - (raw - outcome) ** 2, ticket[MOST_OPEN])
        if np.isnan(outcome):
            return
        for i in range(_EXPERTS):
            self.losses[i] = (ticket[i] - outcome) ** 2
        self.rule.learn(0, self.awake, self.weights, self.losses, incurred)
        self.platt.refit(raw, outcome)
        self.bins.refit(raw, outcome)
        self.curve.refit(raw, outcome)

    def bound(self) -> float:
        """The most by which the total Brier loss so far can exceed the raw forecasts'."""
        return bound_of(self.guard)


@inline
def _worst_excess(forecast: float, raw: float) -> float:
    return max(forecast * forecast - raw * raw, (1 - forecast) ** 2 - (1 - raw) ** 2)
