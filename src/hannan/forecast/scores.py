"""How a run's forecasts compare with the simple alternatives."""

import math
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hannan.forecast.best_mix import best_mix
from hannan.forecast.cases import case_codes, row_levels
from hannan.forecast.drive import workers
from hannan.forecast.panel import Panel
from hannan.forecast.setup import Setup
from hannan.losses import Loss, Square, at_level, cost, costs
from hannan.numerics.arrays import Floats, Integers, count, rank
from hannan.numerics.compiled import Kernel, inline
from hannan.numerics.median import middle

_FEWEST_RANKED_ROWS = 30


class Baselines(NamedTuple):
    mean: Floats  # the plain forecasts, for each row
    median: Floats
    totals: Floats  # each expert's summed loss, with the mean standing in while it sleeps
    regrets: Floats  # our loss less each expert's, unweighted, over the rows where it is awake
    awake: Floats  # how many those are


def score_of(loss: Loss, total: ArrayLike, cases: ArrayLike) -> Floats:
    with np.errstate(invalid="ignore", divide="ignore"):
        mean: Floats = np.divide(total, cases)
    return np.sqrt(mean) if type(loss) is Square else mean


class Scores:
    """Scores over the rows that have a forecast and an outcome: RMSE for square loss, else the mean loss.

    They are NaN where there are no such rows. Each is computed when first asked for. Sample weights are scaled to a
    mean of one, unless `weights` are given; `mean_weight` is what they were divided by.
    """

    def __init__(self, setup: Setup, panel: Panel, forecast: Floats, weights: Floats | None = None) -> None:
        self.setup, self.panel, self.forecast = setup, panel, forecast
        self.scored = ~np.isnan(forecast + panel.outcomes)
        self.weights, self.mean_weight = np.ones(1) if weights is None else weights, 1.0
        if weights is None and panel.sample_weights is not None and self.scored.any():
            given = np.nan_to_num(panel.sample_weights, nan=1.0)
            self.mean_weight = float(given[self.scored].mean())
            self.weights = given / self.mean_weight
        self.levels = (
            row_levels(panel) if setup.forecast_type == "quantiles" else np.full(1, getattr(setup.loss, "level", 0.0))
        )

    def costs(self, forecast: Floats) -> Floats:
        """The weighted loss of each row; zero where it is not scored."""
        losses = costs(self.setup.loss, forecast, self.panel.outcomes, self.levels)
        losses[~self.scored] = 0
        if self.weights.size > 1:
            losses *= self.weights
        return losses

    def from_total(self, total: ArrayLike, cases: ArrayLike | None = None) -> Floats:
        return score_of(self.setup.loss, total, self.cases if cases is None else cases)

    def of(self, forecast: Floats) -> float:
        return float(self.from_total(self.costs(forecast).sum()))

    @cached_property
    def combined(self) -> float:
        return self.of(self.forecast)

    @cached_property
    def mean(self) -> float:
        return self.of(self.baselines.mean)

    @cached_property
    def median(self) -> float:
        return self.of(self.baselines.median)

    @cached_property
    def times(self) -> int:
        """How many different times are scored."""
        return count(rank(self.panel.clock.time[self.scored]))

    @cached_property
    def cases(self) -> int:
        if self.setup.forecast_type == "classes":
            return np.unique(case_codes(self.panel)[self.scored]).size
        return int(np.count_nonzero(self.scored))

    @cached_property
    def baselines(self) -> Baselines:
        experts, parts = self.panel.experts, workers(self.panel.experts.size)
        mean, median, sums = np.empty(len(experts)), np.empty(len(experts)), np.zeros((parts, 3, experts.shape[1] + 8))
        cuts = np.linspace(0, len(experts), parts + 1).astype(int).tolist()
        table = self.setup.loss, experts, self.panel.outcomes, self.forecast, self.levels, self.weights, mean, median
        with ThreadPoolExecutor(parts) as threads:
            list(threads.map(lambda k: _add_up(*table, cuts[k], cuts[k + 1], sums[k]), range(parts)))
        return Baselines(mean, median, *sums.sum(0)[:, : experts.shape[1]])

    @cached_property
    def experts(self) -> Floats:
        return self.from_total(self.baselines.totals)

    @cached_property
    def ranking(self) -> Integers:
        """The experts from best to worst, without those whose score is mostly the mean's for want of their own rows."""
        awake = self.baselines.awake
        order = np.argsort(self.experts, kind="stable")
        return order[awake[order] >= min(awake.max() / 2, max(_FEWEST_RANKED_ROWS, awake.max() / 10))]

    @property
    def best_expert(self) -> int:
        return int(self.ranking[0])

    @cached_property
    def best_mix(self) -> float:
        """The score of the best fixed weights in hindsight, with the mean standing in for sleepers."""
        if not self.cases:
            return math.nan
        rows = np.flatnonzero(self.scored)
        total = best_mix(
            self.setup.loss,
            self.panel.experts,
            self.baselines.mean,
            self.panel.outcomes,
            self.levels,
            self.weights,
            rows,
        )
        return float(self.from_total(min(total, self.baselines.totals.min())))

    @property
    def regret(self) -> float:
        """In summed loss, against the expert that it is worst against."""
        return float(self.baselines.regrets[self.baselines.awake > 0].max()) if self.cases else 0.0

    @property
    def has_sleepers(self) -> bool:
        return bool(self.baselines.awake.min() < np.count_nonzero(self.scored))

    def scaled(self, forecast: Floats) -> float:
        """Each series' score over the plain mean's, averaged, so that large series do not drown small ones."""
        series = self.panel.series.codes
        ours, plain = (np.bincount(series, self.costs(f), count(series)) for f in (forecast, self.baselines.mean))
        usable = plain > 0
        return float(self.from_total(ours[usable], plain[usable]).mean()) if usable.any() else math.nan


@Kernel
def _add_up(
    loss: Loss,
    experts: Floats,
    outcomes: Floats,
    forecast: Floats,
    levels: Floats,
    weights: Floats,
    mean: Floats,
    median: Floats,
    first: int,
    end: int,
    sums: Floats,
) -> None:
    work = np.empty(experts.shape[1])
    for t in range(first, end):
        lower, upper, average, present = middle(experts[t], work)
        mean[t], median[t] = (average, (lower + upper) / 2) if present else (np.nan, np.nan)
        if not np.isnan(forecast[t] + outcomes[t]):
            level, weight = levels[min(t, levels.size - 1)], weights[min(t, weights.size - 1)]
            _add_row(loss, level, weight, experts[t], average, forecast[t], outcomes[t], sums)


@inline
def _add_row(
    loss: Loss, level: float, weight: float, row: Floats, mean: float, forecast: float, outcome: float, sums: Floats
) -> None:
    own, totals, regrets, awake = at_level(loss, level), sums[0], sums[1], sums[2]
    incurred = cost(own, forecast, outcome)
    for i in range(row.size):
        theirs = cost(own, row[i] if row[i] == row[i] else mean, outcome)
        totals[i] += weight * theirs
        regrets[i] += incurred - theirs if row[i] == row[i] else 0.0
        awake[i] += row[i] == row[i]
