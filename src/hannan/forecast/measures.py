"""The measures that planners report beside a loss."""

import math
from typing import NamedTuple

import numpy as np

from hannan.forecast.scores import Scores
from hannan.numerics.arrays import Floats, count, last_rows, rank_rows


class Measures(NamedTuple):
    """Each is NaN where it would divide by zero."""

    wape: float  # the summed absolute error, over the summed absolute outcomes
    mase: float  # each series' mean absolute error over the mean step of its outcomes, averaged
    bias: float  # the summed forecasts less the summed outcomes, over the summed absolute outcomes


def measures(scores: Scores, *forecasts: Floats) -> list[Measures]:
    panel, rows = scores.panel, np.flatnonzero(scores.scored)
    series, outcomes = panel.series.codes[rows], panel.outcomes[rows]
    weights = scores.weights[rows] if scores.weights.size > 1 else np.ones(rows.size)
    in_order = last_rows(rank_rows(series, panel.clock.time[rows]))
    owner, follows = series[in_order][1:], np.diff(series[in_order]) == 0
    steps = np.bincount(owner, np.abs(np.diff(outcomes[in_order])) * follows, count(series))
    per_step = np.divide(np.bincount(owner, follows, count(series)), steps, out=np.zeros(steps.size), where=steps > 0)
    mass, size, found = np.bincount(series, weights), weights @ np.abs(outcomes), []
    shares = (mass / np.bincount(series).clip(1)) * (per_step > 0)  # a series counts by its mean weight
    for forecast in forecasts:
        errors = weights * (forecast[rows] - outcomes)
        misses = np.bincount(series, np.abs(errors))
        scaled = per_step * np.divide(misses, mass, out=np.zeros(mass.size), where=mass > 0)
        ratios = (misses.sum(), size), (shares @ scaled, shares.sum()), (errors.sum(), size)
        found.append(Measures(*(float(part / whole) if whole else math.nan for part, whole in ratios)))
    return found
