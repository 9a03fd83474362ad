"""Running summaries of the outcomes and errors of each cell, series and pool.

Each is a record whose `sum_` fields gather the open round. A *scale* is an exponentially weighted mean absolute error.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hannan.forecast.auto.stage import Forecast, Row
from hannan.forecast.model import Sizes
from hannan.losses import Loss
from hannan.numerics.compiled import inline
from hannan.numerics.state import record
from hannan.numerics.vector import gap, inverse

_SIZE_STEP, _BIAS_STEP, _LEVEL_STEP, _UNIT_STEP = 0.1, 0.2, 0.05, 0.002
_LARGEST_FADES = 0.99
_COLLAPSE = 0.25  # of the usual level and spread, below which the history no longer applies

ABSURD = 10.0  # times the level
FEWEST_ROUNDS = 3  # to know an error scale by

TICKET = {"scale": (), "rounds": (), "collapsed": ()}


CELL = record(
    *("rounds", "age", "scale", "median_scale", "spread", "size", "level", "error", "bias", "outlier_run"),
    *("screened", "sum_screened", "unit", "per_root_unit"),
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
SERIES = record("last", "largest", "negative", "rows", "sum_last", "sum_horizon", "sum_largest")
POOL = record(
    *("rounds", "seen", "scale", "median_scale", "spread", "error", "lag", "not_binary"),
    *("rows", "sum_miss", "sum_median_miss", "sum_spread", "sum_error", "sum_lag"),
)


class History(NamedTuple):
    cells: NDArray[Any]
    series: NDArray[Any]
    pools: NDArray[Any]

    @staticmethod
    def start(sizes: Sizes) -> "History":
        return History(np.zeros(sizes.cells, CELL), np.zeros(sizes.series, SERIES), np.zeros(sizes.pools, POOL))

    def forward(self, row: Row, forecast: Forecast) -> Forecast:
        ticket, cell = row.ticket, row.cell
        ticket.collapsed = ticket.spread <= _COLLAPSE * cell.spread and abs(ticket.median) < _COLLAPSE * cell.size
        ticket.scale, ticket.rounds = 0.0 if ticket.collapsed else cell.scale, cell.rounds
        return forecast

    def update(self, row: Row, loss: Loss, feedback: Any) -> None:
        ticket, cell, pool, target = row.ticket, row.cell, row.pool, feedback.target
        miss, median_miss = abs(feedback.error), abs(gap(target, ticket.median))
        error, per_unit = 0.0 if feedback.is_outlier else feedback.error, _per_unit(row, feedback.error)
        cell.rows += 1
        cell.sum_miss += miss
        cell.sum_median_miss += median_miss
        cell.sum_spread += ticket.spread
        cell.sum_outcome += target
        cell.sum_error += error
        cell.sum_collapsed += ticket.collapsed and miss < _COLLAPSE * cell.scale
        add_to_series(row.series, row.horizon, target, abs(target if feedback.is_outlier else feedback.outcome))
        pool.rows += 1
        pool.sum_miss += miss * per_unit
        pool.sum_median_miss += median_miss * per_unit
        pool.sum_spread += ticket.spread * per_unit
        pool.sum_error += error * per_unit
        pool.sum_lag += feedback.lag
        row.series.negative += feedback.outcome < 0
        pool.not_binary += feedback.outcome != 0 and feedback.outcome != 1


@inline
def weigh_row(row: Row, feedback: Any) -> None:
    """Large series and turbulent times count for more, but only as a root of their size."""
    feedback.error, feedback.lag = gap(feedback.target, row.ticket.blend), row.cell.rounds - row.ticket.rounds
    degree, per_unit = row.task.degree, _per_unit(row, feedback.error)
    # For a quantile the weight may not depend on the outcome, or it would tilt the level.
    root = math.sqrt(per_unit if degree == 2 else inverse(row.ticket.scale + row.ticket.spread)) if degree else 1.0
    feedback.series_weight = per_unit if degree == 2 else root
    feedback.pool_weight = per_unit * root if degree == 2 else root
    feedback.even_weight = feedback.pool_weight * (row.cell.per_root_unit or root) if degree else 1.0


@inline
def _per_unit(row: Row, error: float) -> float:
    return inverse(max(row.ticket.scale + row.ticket.spread, abs(error) / 10))


@inline
def close_rounds(row: Row) -> None:
    close_cell(row.cell)
    close_series(row.series)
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
    cell.unit += max(_UNIT_STEP, first_steps) * (cell.scale + cell.spread - cell.unit)
    cell.per_root_unit = 1 / math.sqrt(cell.unit) if cell.unit > 1e-100 else 0.0
    cell.size += step * (abs(outcome) - cell.size)
    cell.level += max(_LEVEL_STEP, first_steps) * (outcome - cell.level)
    cell.error = cell.sum_error * share
    cell.bias += max(_BIAS_STEP, first_steps) * (cell.error - cell.bias)
    side = np.sign(cell.sum_outlier_side)
    cell.outlier_run, cell.screened = side + cell.outlier_run * (cell.outlier_run * side > 0), cell.sum_screened
    cell.rows = cell.sum_miss = cell.sum_median_miss = cell.sum_spread = cell.sum_screened = 0.0
    cell.sum_outcome = cell.sum_error = cell.sum_outlier_side = cell.sum_collapsed = 0.0


@inline
def add_to_series(series: Any, horizon: int, outcome: float, size: float) -> None:
    """Of a round's outcomes, the latest is the one that was forecast farthest ahead."""
    if not series.rows or horizon > series.sum_horizon:
        series.rows, series.sum_last, series.sum_horizon = 0.0, 0.0, horizon
    if horizon == series.sum_horizon:
        series.rows += 1
        series.sum_last += outcome
    series.sum_largest = max(series.sum_largest, size)


@inline
def close_series(series: Any) -> None:
    if series.rows:
        series.last = series.sum_last / series.rows
        series.largest = max(_LARGEST_FADES * series.largest, series.sum_largest)
        series.rows = series.sum_largest = 0.0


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
