"""Scores for quantiles and intervals."""

import math
from typing import NamedTuple

import numpy as np

from hannan.forecast.cases import case_codes
from hannan.forecast.scores import Scores
from hannan.losses import Pinball
from hannan.numerics.arrays import Floats, count


class QuantileScores(NamedTuple):
    weighted_interval_score: float
    coverage: dict[str, float]  # of each central interval whose two ends are among the levels
    below: dict[str, float]  # for each level, the share of outcomes at or below its forecast


class IntervalScores(NamedTuple):
    coverage: float
    score: float  # the width, plus 2/(1 − coverage) times the miss
    without: int  # rows that have a forecast but no interval


class LevelScores(NamedTuple):
    below: float  # the share of outcomes at or below the quantile
    pinball_loss: float


def quantile_scores(scores: Scores) -> QuantileScores:
    """For levels that are symmetric around a median, the weighted interval score is twice the mean pinball loss."""
    panel, cases = scores.panel, case_codes(scores.panel)
    rows = {float(label): scores.scored & (panel.level.codes == k) for k, label in enumerate(panel.level.labels)}
    below = {str(level): _mean(panel.outcomes[rows[level]] <= scores.forecast[rows[level]]) for level in sorted(rows)}
    coverage = {}
    for level in sorted(rows, reverse=True):
        if level < 0.5 and (upper := rows.get(round(1 - level, 9))) is not None:
            inside = np.full((2, count(cases)), np.nan)
            inside[0, cases[rows[level]]] = scores.forecast[rows[level]] <= panel.outcomes[rows[level]]
            inside[1, cases[upper]] = panel.outcomes[upper] <= scores.forecast[upper]
            both = inside.prod(0)
            coverage[str(round(1 - 2 * level, 9))] = _mean(both[~np.isnan(both)])
    return QuantileScores(2 * scores.combined, coverage, below)


def interval_scores(scores: Scores, ends: Floats) -> dict[float, IntervalScores]:
    found = {}
    for coverage in scores.setup.intervals:
        lower, upper = scores.setup.interval_columns(coverage)
        given = ~np.isnan(ends[:, lower])
        rows = given & scores.scored
        low, high, outcomes = ends[rows, lower], ends[rows, upper], scores.panel.outcomes[rows]
        miss = np.maximum(low - outcomes, 0) + np.maximum(outcomes - high, 0)
        without = int(np.count_nonzero(~given & ~np.isnan(scores.forecast)))
        found[coverage] = IntervalScores(_mean(miss == 0), _mean(high - low + 2 / (1 - coverage) * miss), without)
    return found


def level_scores(scores: Scores, ends: Floats) -> dict[float, LevelScores]:
    """Of each quantile that was asked for or, under a pinball loss, of the forecast itself."""
    setup, found = scores.setup, {}
    quantiles = {level: ends[:, setup.tails.index(level)] for level in setup.quantiles}
    if not quantiles and setup.forecast_type == "points" and isinstance(setup.loss, Pinball):
        quantiles = {setup.loss.level: scores.forecast}
    for level, quantile in quantiles.items():
        over = (quantile - scores.panel.outcomes)[scores.scored & ~np.isnan(quantile)]
        found[level] = LevelScores(_mean(over >= 0), _mean(((over > 0) - level) * over))
    return found


def _mean(values: np.ndarray) -> float:
    return float(values.mean()) if values.size else math.nan
