"""Three ways to correct a probability from the outcomes so far."""

import math
from typing import Any, NamedTuple, Protocol

import numpy as np

from hannan.numerics.arrays import Floats
from hannan.numerics.compiled import inline, method
from hannan.numerics.state import record
from hannan.numerics.vector import exp

_MEMORY = 0.999
_PRIOR_COUNT = 20.0  # a bin or a knot is shrunk towards the raw forecast as if by this many outcomes
_RIDGE = 3.0
_CLIP = 0.02  # raw forecasts are kept this share of the way from 0 or 1 towards their mean
_FLOOR = 1e-30  # keeps a sum that only decays clear of subnormal numbers, which are slow
_PLATT = record("slope", "shift", "rounds", "raws", "slopes", "both", "shifts")  # the last three: the Hessian


class Correction(Protocol):
    @method
    def corrected(self, raw: float) -> float: ...

    @method
    def refit(self, raw: float, outcome: float) -> None: ...


class Platt(NamedTuple):
    """Platt scaling: a line on the scale of log odds, fitted to recent outcomes by online Newton steps.

    A round near 0 or 1 carries little information, so the past is discounted in proportion to p(1 − p). For the same
    reason, raw forecasts are clipped relative to their mean, and not at fixed limits.
    """

    fit: Any

    @staticmethod
    def start() -> "Platt":
        return Platt(np.array([(1, 0, 0, 0, 0, 0, 0)], _PLATT))

    def corrected(self, raw: float) -> float:
        return logistic(self.fit[0].slope * _log_odds(self, raw) + self.fit[0].shift)

    def refit(self, raw: float, outcome: float) -> None:
        fit, x = self.fit[0], _log_odds(self, raw)
        forecast = logistic(fit.slope * x + fit.shift)
        error, kept = forecast - outcome, 1 - (1 - _MEMORY) * 4 * forecast * (1 - forecast)
        fit.slopes = kept * fit.slopes + (error * x) ** 2 + _FLOOR
        fit.both = kept * fit.both + error * error * x + _FLOOR
        fit.shifts = kept * fit.shifts + error * error
        slopes, shifts = fit.slopes + _RIDGE, fit.shifts + _RIDGE
        step = error / (slopes * shifts - fit.both * fit.both)
        fit.slope -= step * (shifts * x - fit.both)
        fit.shift -= step * (slopes - fit.both * x)
        fit.rounds, fit.raws = fit.rounds + 1, fit.raws + raw


class Bins(NamedTuple):
    """Histogram binning: the recent frequency of the event in each of ten equal bins of the raw forecast."""

    counts: Floats
    hits: Floats

    @staticmethod
    def start() -> "Bins":
        return Bins(np.zeros(10), np.zeros(10))

    def corrected(self, raw: float) -> float:
        k = bin_of(raw, self.counts.size)
        return (self.hits[k] + _PRIOR_COUNT * raw) / (self.counts[k] + _PRIOR_COUNT)  # type: ignore[no-any-return]

    def refit(self, raw: float, outcome: float) -> None:
        counts, hits = self.counts, self.hits
        for k in range(counts.size):
            counts[k], hits[k] = _MEMORY * counts[k] + _FLOOR, _MEMORY * hits[k] + _FLOOR
        counts[bin_of(raw, counts.size)] += 1
        hits[bin_of(raw, counts.size)] += outcome


class Curve(NamedTuple):
    """A piecewise linear correction: the mean error near each of 21 knots, over the whole history."""

    counts: Floats
    errors: Floats

    @staticmethod
    def start() -> "Curve":
        return Curve(np.zeros(21), np.zeros(21))

    def corrected(self, raw: float) -> float:
        k = bin_of(raw, self.counts.size - 1)
        along = raw * (self.counts.size - 1) - k
        left, right = (
            self.errors[k] / (self.counts[k] + _PRIOR_COUNT),
            self.errors[k + 1] / (self.counts[k + 1] + _PRIOR_COUNT),
        )
        return min(max(raw + left + along * (right - left), 0.0), 1.0)

    def refit(self, raw: float, outcome: float) -> None:
        k = bin_of(raw, self.counts.size - 1)
        along = raw * (self.counts.size - 1) - k
        for knot, share in ((k, 1 - along), (k + 1, along)):
            self.counts[knot] += share
            self.errors[knot] += share * (outcome - raw)


@inline
def bin_of(probability: float, bins: int) -> int:
    return min(max(int(probability * bins), 0), bins - 1)


@inline
def _log_odds(platt: Platt, raw: float) -> float:
    usual = (platt.fit[0].raws + raw + 1e-3) / (platt.fit[0].rounds + 1 + 2e-3)
    clipped = min(max(raw, _CLIP * usual), 1 - _CLIP * (1 - usual))
    return math.log(clipped / (1 - clipped))


@inline
def logistic(log_odds: float) -> float:
    return 1 / (1 + exp(min(-log_odds, 300.0)))
