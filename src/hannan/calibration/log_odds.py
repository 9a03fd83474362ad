"""Corrections to the log odds that add up over a row's groups, learned by Kalman filters."""

import math
from typing import NamedTuple

import numpy as np

from hannan.calibration.corrections import logistic
from hannan.numerics.arrays import Floats, Integers
from hannan.numerics.compiled import inline, method

_KNOTS = np.array([-10, -4.5, -2.2, -0.7, 0.7, 2.2, 4.5, 10])
_SIZE = _KNOTS.size
_SPREADS = (0.5, 0.25, 0.5)  # of a curve's height, its slope and its bends, at scale 1
_BEND = 2.0  # bends this far apart in log odds are correlated by 1/e
# A filter for each row: the scale of the whole's curve, that of a group's, and the share forgotten with each outcome.
_FILTERS = np.array([(0.3, 0.05, 0), (2, 0.1, 0), (2, 0.4, 0), (2, 1.5, 0), (2, 0.7, 1e-4), (2, 0.5, 2e-3)])
FILTERS = len(_FILTERS)


class LogOdds(NamedTuple):
    """Each class's log odds against the rest, plus a curve for all rows and one for each of the row's groups.

    A curve is piecewise linear in the raw log odds and has a Gaussian prior at zero, so a group with few outcomes gets
    the whole's correction. With more than two classes, each class has a curve of its own and one that all share. An
    outcome moves each curve by its share of the uncertainty, to the mode of the posterior. Covariance between curves
    is dropped, so a round's cost does not grow with the number of groups. Several filters with different priors run
    side by side.

    After the decoupled extended Kalman filter of Puskorius and Feldkamp (1991), IJCNN.
    """

    heights: Floats  # [slot, class, filter, knot]. Slot 0 is the whole
    explained: Floats  # the prior covariance of the heights, less the posterior's
    scratch: "_Scratch"

    @staticmethod
    def start(classes: int, slots: int, columns: int) -> "LogOdds":
        shape, curves = (slots, curves_for(classes), FILTERS, _SIZE), 2 * (1 + columns)
        height, slope, bend = np.square(_SPREADS)
        kernel = height + slope * np.outer(_KNOTS, _KNOTS) + bend * np.exp(-abs(_KNOTS - _KNOTS[:, None]) / _BEND)
        priors = np.ascontiguousarray(_FILTERS.T[:2, :, None, None] ** 2 * kernel)
        scratch = _Scratch(priors, 1 - _FILTERS[:, 2], np.zeros((curves, 2), np.int64), np.zeros((curves, _SIZE)))
        return LogOdds(np.zeros(shape), np.zeros((*shape, _SIZE)), scratch)

    @method
    def correct_classes(self, raw: Floats, slots: Floats, out: Floats) -> None:
        """Write each filter's distribution to `out`, one after another."""
        classes = raw.size
        for c in range(1 if classes == 2 else 0, classes):
            curves, (log_odds, knot, along) = _choose_curves(self, c, slots), _locate(raw[c])
            for f in range(FILTERS):
                out[f * classes + c] = logistic(log_odds + _height(self, curves, f, knot, along))
        for first in range(0, FILTERS * classes, classes):
            if classes == 2:
                out[first] = 1 - out[first + 1]
            mass = 0.0
            for c in range(classes):
                mass += out[first + c]
            for c in range(classes):
                out[first + c] /= mass

    @method
    def learn_class(self, raw: Floats, slots: Floats, outcome: int) -> None:
        for c in range(1 if raw.size == 2 else 0, raw.size):
            curves, (log_odds, knot, along) = _choose_curves(self, c, slots), _locate(raw[c])
            for f in range(FILTERS):
                mean, variance = log_odds + _height(self, curves, f, knot, along), _gains(self, curves, f, knot, along)
                step, forecast = _to_mode(mean, variance, 1.0 if c == outcome else 0.0)
                information = forecast * (1 - forecast)
                _move(self, curves, f, step / variance, information / (1 + variance * information))


class _Scratch(NamedTuple):
    priors: Floats  # [whole or group, filter, knot, knot]
    kept: Floats
    curves: Integers  # the slot and the class of each curve that bears on a forecast
    gains: Floats  # each one's covariance with the forecast's log odds


def curves_for(classes: int) -> int:
    """How many curves a group has."""
    return 1 if classes == 2 else classes + 1


@inline
def _choose_curves(own: LogOdds, c: int, slots: Floats) -> int:
    curves, shared, count = own.scratch.curves, own.heights.shape[1] - 1, 0
    for column in range(-1, slots.size):
        slot = int(slots[column]) if column >= 0 else 0
        if column < 0 or 0 < slot < len(own.heights):
            curves[count, 0], curves[count, 1], count = slot, shared, count + 1
            if shared:
                curves[count, 0], curves[count, 1], count = slot, c, count + 1
    return count


@inline
def _locate(probability: float) -> tuple[float, int, float]:
    """The log odds, the knot below them, and how far they are towards the next."""
    odds = max(probability, 1e-300) / max(1 - probability, 1e-300)
    log_odds, knot = min(max(math.log(odds), _KNOTS[0]), _KNOTS[-1]), 0
    while log_odds > _KNOTS[knot + 1]:
        knot += 1
    return log_odds, knot, (log_odds - _KNOTS[knot]) / (_KNOTS[knot + 1] - _KNOTS[knot])


@inline
def _height(own: LogOdds, curves: int, f: int, knot: int, along: float) -> float:
    height = 0.0
    for i in range(curves):
        slot, c = own.scratch.curves[i, 0], own.scratch.curves[i, 1]
        height += (1 - along) * own.heights[slot, c, f, knot] + along * own.heights[slot, c, f, knot + 1]
    return height


@inline
def _gains(own: LogOdds, curves: int, f: int, knot: int, along: float) -> float:
    """Write the gains, and return the variance of the log odds."""
    gains, variance = own.scratch.gains, 1e-12
    for i in range(curves):
        slot, c = own.scratch.curves[i, 0], own.scratch.curves[i, 1]
        prior, explained = own.scratch.priors[min(slot, 1), f], own.explained[slot, c, f]
        for j in range(_SIZE):
            left, right = prior[knot, j] - explained[knot, j], prior[knot + 1, j] - explained[knot + 1, j]
            gains[i, j] = left + along * (right - left)
        variance += (1 - along) * gains[i, knot] + along * gains[i, knot + 1]
    return variance


@inline
def _to_mode(mean: float, variance: float, outcome: float) -> tuple[float, float]:
    """Solve step = variance × (outcome − σ(mean + step)). Returns the step, and that σ.

    One Newton step serves when it is short. After a confident mistake it overshoots, so the rest bisect.
    """
    forecast = logistic(mean)
    step = variance * (outcome - forecast) / (1 + variance * forecast * (1 - forecast))
    if abs(step) > 0.3:
        step = reach = variance * (outcome - forecast) / 2
        while abs(reach) > 0.01:
            forecast, reach = logistic(mean + step), reach / 2
            step += abs(reach) if step < variance * (outcome - forecast) else -abs(reach)
    return step, forecast


@inline
def _move(own: LogOdds, curves: int, f: int, pull: float, shrink: float) -> None:
    """Learn, and then revert a little towards the prior."""
    gains, shared = own.scratch.gains, own.heights.shape[1] - 1
    for i in range(curves):
        slot, c = own.scratch.curves[i, 0], own.scratch.curves[i, 1]
        kept = 1 - (1 - own.scratch.kept[f]) / (shared if shared and c == shared else 1)  # it learns for every class
        heights, explained = own.heights[slot, c, f], own.explained[slot, c, f]
        for j in range(_SIZE):
            heights[j] = kept * (heights[j] + pull * gains[i, j])
            for k in range(_SIZE):
                explained[j, k] = kept * kept * (explained[j, k] + shrink * gains[i, j] * gains[i, k])
