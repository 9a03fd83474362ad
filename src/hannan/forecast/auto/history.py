"""Running summaries of the outcomes and errors of each cell, series and pool.

Each is a record whose `sum_` fields gather the open round. A *scale* is an exponentially weighted mean absolute error.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hannan.forecast.auto.stage import Forecast, Row
from hannan.forecast.model import Sizes
from hannan.losses import Loss, tangent_at
from hannan.numerics.compiled import inline
from hannan.numerics.state import record, versioned
from hannan.numerics.vector import TINY, gap, inverse

_SIZE_STEP, _BIAS_STEP, _LEVEL_STEP, _USUAL_STEP, _MEAN_STEP, _RATIO_STEP = 0.1, 0.2, 0.12, 0.01, 0.003, 0.05
_PAST_SHARE, _PAST_SHARE_OF_QUANTILES, _USUAL_SHARE, _SPREAD_SHARE = 0.6, 0.3, 0.1, 0.3
_MOST_RATIO = 20.0
_LARGEST_FADES = 0.99
_COLLAPSE = 0.25  # of the usual level and spread, below which the history no longer applies

ABSURD = 10.0  # times the level
MANYFOLD = 7.0  # a slip of one decimal place, with room for noise
FEWEST_ROUNDS = 3  # to know an error scale by

TICKET = dict.fromkeys(("scale", "rounds", "collapsed", "apart", "unit", "usual", "steady"), ())


CELL = record(
    *("rounds", "age", "scale", "median_scale", "spread", "size", "level", "error", "bias", "outlier_run"),
    *("screened", "sum_screened", "usual", "sum_blend_miss"),
    *(
        "rows",
        "sum_miss",
        "sum_median_miss",
        "sum_spread",
        "sum_outcome",
        "sum_error",
        "sum_outlier_side",
        "sum_collapsed",
    ),
)
SERIES = record(
    *("rounds", "last", "largest", "negative", "mean", "deviation", "error"),
    *("rows", "sum_last", "sum_horizon", "sum_largest", "all_rows", "sum_outcome", "sum_deviation", "sum_error"),
)
POOL = record(
    *("rounds", "seen", "scale", "median_scale", "spread", "error", "lag", "not_binary"),
    *("rows", "sum_miss", "sum_median_miss", "sum_spread", "sum_error", "sum_lag"),
)


POOL_HORIZON = record("rounds", "ratio", "rows", "sum_ratio")  # of the error to how far apart the experts were


@versioned(2)
class History(NamedTuple):
    """It sets the row's `unit`, the error to expect, which looks forward as well as back.

    That is partly the experts' spread and the width of their quantiles, times how errors have compared with those. So
    it serves new series and peaks too.
    """

    cells: NDArray[Any]
    series: NDArray[Any]
    pool_horizons: NDArray[Any]
    pools: NDArray[Any]

    @staticmethod
    def start(sizes: Sizes) -> "History":
        return History(*map(np.zeros, sizes[:4], (CELL, SERIES, POOL_HORIZON, POOL)))

    def forward(self, row: Row, forecast: Forecast) -> Forecast:
        ticket, cell = row.ticket, row.cell
        ticket.collapsed = ticket.spread <= _COLLAPSE * cell.spread and abs(ticket.median) < _COLLAPSE * cell.size
        ticket.scale, ticket.rounds = 0.0 if ticket.collapsed else cell.scale, cell.rounds
        age = 0.0 if ticket.collapsed else cell.age
        guess = ticket.apart * (row.pool_horizon.ratio if row.pool_horizon.rounds else 1.0)
        share = age / (age + 2) * (_PAST_SHARE_OF_QUANTILES if row.task.quantiles else _PAST_SHARE)
        ticket.usual = cell.usual if age else guess
        ticket.unit = (
            share * ticket.scale + (1 - share) * guess + _USUAL_SHARE * ticket.usual + _SPREAD_SHARE * ticket.spread
        )
        ticket.steady = math.sqrt(ticket.unit) * math.sqrt(0.7 * ticket.usual + 0.3 * ticket.unit)
        return forecast

    def update(self, row: Row, loss: Loss, feedback: Any) -> None:
        ticket, cell, pool, target = row.ticket, row.cell, row.pool, feedback.target
        miss, median_miss = abs(feedback.error), abs(gap(target, ticket.median - ticket.offset))
        error, per_unit = 0.0 if feedback.is_outlier else feedback.error, _per_unit(row, feedback.error)
        cell.rows += 1
        cell.sum_miss += miss
        cell.sum_median_miss += median_miss
        cell.sum_blend_miss += abs(gap(target, ticket.blend - ticket.offset))
        cell.sum_spread += ticket.spread
        cell.sum_outcome += target
        cell.sum_error += error
        cell.sum_collapsed += ticket.collapsed and miss < _COLLAPSE * cell.scale
        add_to_series(row.series, row.horizon, target, error, abs(target if feedback.is_outlier else feedback.outcome))
        if ticket.apart:
            row.pool_horizon.rows += 1
            row.pool_horizon.sum_ratio += min(miss / ticket.apart, _MOST_RATIO)
        pool.rows += 1
        pool.sum_miss += miss * per_unit
        pool.sum_median_miss += median_miss * per_unit
        pool.sum_spread += ticket.spread * per_unit
        pool.sum_error += error * per_unit
        pool.sum_lag += feedback.lag
        row.series.negative = max(row.series.negative, feedback.outcome < 0 and not feedback.is_outlier)
        pool.not_binary = max(pool.not_binary, feedback.outcome * (feedback.outcome - 1) != 0)


@inline
def weigh_row(row: Row, loss: Loss, feedback: Any, levels: float) -> None:
    """Turbulent times count for more. So do large series, as a root of their size, except in the `even_weight`."""
    feedback.error, feedback.lag = gap(feedback.target, row.ticket.centre), row.cell.rounds - row.ticket.rounds
    feedback.repeats, degree = levels * (1 + feedback.lag), row.task.degree
    # For a quantile the weight may not depend on the outcome, or it would tilt the level.
    steady = max(row.ticket.steady, abs(feedback.error) / 10) if degree == 2 else row.ticket.steady
    per_unit = inverse(steady)
    root = math.sqrt(per_unit)
    given, in_series = row.ticket.sample_weight, per_unit if degree == 2 else root if degree else 1.0
    turbulence = math.sqrt(min(steady / (row.ticket.usual + TINY), _MOST_RATIO))
    feedback.series_weight = given * in_series
    feedback.pool_weight = feedback.series_weight * (root if degree == 2 else 1.0)
    feedback.even_weight = feedback.series_weight * (in_series * turbulence if degree else 1.0)
    feedback.ridge_weight = given * (1.0 if row.task.probabilities else per_unit * root)
    feedback.tangent = feedback.even_weight * tangent_at(loss, row.ticket.corrected, feedback.target)


@inline
def _per_unit(row: Row, error: float) -> float:
    return inverse(max(row.ticket.unit, abs(error) / 10))


@inline
def close_rounds(row: Row) -> None:
    close_cell(row.cell)
    close_series(row.series)
    close_pool_horizon(row.pool_horizon)
    close_pool(row.pool)


@inline
def close_cell(cell: Any) -> None:
    if not cell.rows:
        return
    share = 1 / cell.rows
    cell.rounds += 1
    cell.age = 1 if cell.sum_collapsed == cell.rows else cell.age + 1  # a series that has collapsed starts afresh
    first_steps = 1 / cell.age
    step, outcome = max(_SIZE_STEP, first_steps), cell.sum_outcome * share
    cell.scale += step * (cell.sum_miss * share - cell.scale)
    cell.median_scale += step * (cell.sum_median_miss * share - cell.median_scale)
    cell.spread += step * (cell.sum_spread * share - cell.spread)
    cell.usual += max(_USUAL_STEP, first_steps) * (cell.sum_blend_miss * share - cell.usual)
    cell.size += step * (abs(outcome) - cell.size)
    cell.level += max(_LEVEL_STEP, first_steps) * (outcome - cell.level)
    cell.error = cell.sum_error * share
    cell.bias += max(_BIAS_STEP, first_steps) * (cell.error - cell.bias)
    side = np.sign(cell.sum_outlier_side)
    cell.outlier_run, cell.screened = side + cell.outlier_run * (cell.outlier_run * side > 0), cell.sum_screened
    cell.rows = cell.sum_miss = cell.sum_median_miss = cell.sum_spread = cell.sum_screened = 0.0
    cell.sum_outcome = cell.sum_error = cell.sum_outlier_side = cell.sum_collapsed = cell.sum_blend_miss = 0.0


@inline
def add_to_series(series: Any, horizon: int, outcome: float, error: float, size: float) -> None:
    """Of a round's outcomes, the latest is the one that was forecast farthest ahead."""
    if not series.rows or horizon > series.sum_horizon:
        series.rows, series.sum_last, series.sum_horizon = 0.0, 0.0, horizon
    if horizon == series.sum_horizon:
        series.rows += 1
        series.sum_last += outcome
    series.sum_largest = max(series.sum_largest, size)
    series.all_rows += 1
    series.sum_outcome += outcome
    series.sum_error += error
    series.sum_deviation += abs(outcome - series.mean) if series.rounds else 0.0


@inline
def close_series(series: Any) -> None:
    if series.rows:
        series.last = series.sum_last / series.rows
        series.largest = max(_LARGEST_FADES * series.largest, series.sum_largest)
        series.rounds += 1
        share, step = 1 / series.all_rows, max(_MEAN_STEP, 1 / series.rounds)
        series.mean += step * (series.sum_outcome * share - series.mean)
        series.deviation += step * (series.sum_deviation * share - series.deviation)
        series.error = series.sum_error * share
        series.rows = series.sum_largest = series.all_rows = series.sum_outcome = series.sum_deviation = (
            series.sum_error
        ) = 0.0


@inline
def close_pool_horizon(own: Any) -> None:
    if own.rows:
        own.rounds += 1
        own.ratio += max(_RATIO_STEP, 1 / own.rounds) * (own.sum_ratio / own.rows - own.ratio)
        own.rows = own.sum_ratio = 0.0


@inline
def close_pool(pool: Any) -> None:
    """A pool's errors are in each series' own units."""
    if not pool.rows:
        return
    share = 1 / pool.rows
    pool.rounds += 1
    pool.seen += pool.rows
    step = max(_SIZE_STEP, 1 / pool.rounds)
    pool.scale += step * (pool.sum_miss * share - pool.scale)
    pool.median_scale += step * (pool.sum_median_miss * share - pool.median_scale)
    pool.spread += step * (pool.sum_spread * share - pool.spread)
    pool.error, pool.lag = pool.sum_error * share, pool.sum_lag * share
    pool.rows = pool.sum_miss = pool.sum_median_miss = pool.sum_spread = pool.sum_error = pool.sum_lag = 0.0
