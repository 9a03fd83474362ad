"""Quantiles and intervals around a point forecast, from its own errors and from the models' quantiles."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hannan.forecast import error_scale
from hannan.forecast.error_scale import ErrorScale, kept_after
from hannan.forecast.error_shape import ErrorShape, band_of_count
from hannan.forecast.model import NO_INTERVAL, Cells, Sizes
from hannan.forecast.model_quantiles import ModelQuantiles
from hannan.forecast.setup import Setup
from hannan.numerics.arrays import Floats
from hannan.numerics.compiled import inline, method
from hannan.numerics.machine import as_record
from hannan.numerics.state import record, versioned
from hannan.numerics.vector import gap

_HISTOGRAM, _TRACKED, _TOWARDS_MEAN, _MODELS_SHAPE, _MODELS_OWN, _CANDIDATES = range(6)
_PRIOR_WEIGHTS = (8.0, 2.0, 1.0, 1.0, 2.5)
_TRACKING_STEP, _OFFSET_STEP = 0.1, 0.01
_LARGEST_STEP = 0.2  # the errors of a round's rows are correlated, so more rows add little

_TICKET = record("end", "forecast", "mix", "offset", "band", candidates=(_CANDIDATES,), **error_scale.TICKET)
_POOL = record(
    *("rows", "noise", "shift", "offset", "shift_gradient", "offset_gradient"),
    **dict.fromkeys(("regrets", "squares", "tangents", "log_weights"), (_CANDIDATES,)),
)
_OUTCOMES = record("seen", "negatives", "fractions")


@versioned(2)
class Tracker(NamedTuple):
    """One quantile: the forecast, plus a quantile of its error in units of the expected absolute error.

    Exponential weights mix five candidates by their pinball loss: the quantile of the pool's past errors; the same,
    tracked by gradient steps; the same, nearer the experts' mean; the models' own quantiles rescaled; and those as
    they came. A final offset tracks the issued quantile's own misses, so that its long-run coverage is the stated
    level, whatever the errors do. Its rows are those of `tracker_rows`.

    Angelopoulos, Candès and Tibshirani (2023), "Conformal PID control for time series prediction", NeurIPS.
    """

    level: float
    is_end: bool  # of an interval, which must hold the forecast
    cells: Cells
    scale: ErrorScale
    shape: ErrorShape
    models: ModelQuantiles
    pools: NDArray[Any]
    pool_outcomes: NDArray[Any]
    series_outcomes: NDArray[Any]
    scratch: NDArray[Any]  # empty: it gives compiled code the ticket's type

    @staticmethod
    def start(setup: Setup, level: float, cells: Cells, sizes: Sizes) -> "Tracker":
        models = ModelQuantiles.start(setup.tails.index(level), sizes)
        parts = cells, ErrorScale.start(sizes), ErrorShape.start(level, sizes.pools), models
        records = np.zeros(sizes.pools, _POOL), np.zeros(sizes.pools, _OUTCOMES), np.zeros(sizes.series, _OUTCOMES)
        return Tracker(level, level in setup.interval_levels, *parts, *records, np.zeros(0, _TICKET))

    @property
    def ticket_type(self) -> np.dtype[Any]:
        return _TICKET

    def predict(self, cell: int, row: Floats, ticket: Floats) -> tuple[float, int]:
        pool, forecast, noted = self.cells.pool[cell], row[0], as_record(ticket, self.scratch)
        shared = self.pools[pool]
        noted.end = noted.forecast = forecast  # a stand-in, so that the outcome is still observed
        if np.isnan(forecast):
            return forecast, NO_INTERVAL
        if shared.rows:
            self.learn_round(pool)
        mean, spread = _mean_and_spread(row[1 : 1 + self.models.scores.shape[1]], forecast)
        width, reach, theirs = self.models.averaged(pool, row)
        noted.scale = scale = self.scale.guess(_slots(self.cells, cell), forecast, spread, width, noted)
        if not scale > 0:
            return forecast, NO_INTERVAL if np.isnan(scale) else 0
        past = self.series_outcomes[self.cells.series[cell]]
        past = past if past.seen else self.pool_outcomes[pool]
        never_negative = past.seen > 0 and past.negatives == 0
        noted.band = band_of_count(forecast) if never_negative and past.fractions == 0 else 0
        candidates, usual = noted.candidates, self.shape.error_quantile(pool, int(noted.band))
        candidates[_HISTOGRAM], candidates[_TRACKED] = usual, usual + shared.shift
        candidates[_TOWARDS_MEAN] = usual + min(max((mean - forecast) / scale, -2.0), 2.0) / 2
        candidates[_MODELS_SHAPE] = reach / width if width else np.nan
        candidates[_MODELS_OWN] = usual + min(max((theirs - forecast) / scale - usual, -5.0), 5.0) if width else np.nan
        mix = mass = 0.0
        for k in range(_CANDIDATES if width else _MODELS_SHAPE):
            weight = _PRIOR_WEIGHTS[k] * math.exp(shared.log_weights[k])
            mix, mass = mix + weight * candidates[k], mass + weight
        noted.mix, noted.offset = mix / mass, shared.offset
        end = forecast + scale * (noted.mix + noted.offset)
        if self.is_end:
            end = max(end, forecast) if self.level > 0.5 else min(end, forecast)
        noted.end = max(end, min(forecast, 0.0)) if never_negative else end
        return noted.end, 0

    def explain(self, cell: int, row: Floats, ticket: Floats, weights: Floats) -> None:
        """A quantile has no weights."""

    def observe(self, cell: int, row: Floats, outcome: float, ticket: Floats) -> int:
        pool, noted = self.cells.pool[cell], as_record(ticket, self.scratch)
        shared, error = self.pools[pool], gap(outcome, noted.forecast)
        for past in (self.pool_outcomes[pool], self.series_outcomes[self.cells.series[cell]]):
            past.seen += 1
            past.negatives += outcome < 0
            past.fractions += outcome != np.floor(outcome)
        if error != 0 or np.isnan(noted.scale):  # a run of zeros must not erase the scale
            self.scale.add_miss(_slots(self.cells, cell), abs(error), noted)
        if noted.scale > 0 and (error != 0 or noted.unit > 0):
            error, candidates = error / noted.scale, noted.candidates
            self.shape.count_error(pool, _band(noted), error)
            self.models.score_models(pool, row, outcome, noted.scale)
            shared.rows += 1
            shared.shift_gradient += self.level - (error <= candidates[_TRACKED])
            shared.offset_gradient += self.level - (error <= noted.mix + noted.offset)
            for k in range(_CANDIDATES):
                shared.tangents[k] += ((error <= noted.mix) - self.level) * gap(candidates[k], noted.mix)
        return 0

    @method
    def learn_round(self, pool: int) -> None:
        shared = self.pools[pool]
        rows, kept, regrets, squares = shared.rows, kept_after(shared.rows), shared.regrets, shared.squares
        shared.shift += min(_TRACKING_STEP * math.sqrt(rows), _LARGEST_STEP) * shared.shift_gradient / rows
        shared.offset += min(_OFFSET_STEP * math.sqrt(rows), _LARGEST_STEP) * shared.offset_gradient / rows
        shared.noise = kept * shared.noise + self.level * (1 - self.level) * max(1.0, rows / 30)
        for k in range(_CANDIDATES):
            regret = -shared.tangents[k] / math.sqrt(rows)
            regrets[k], squares[k], shared.tangents[k] = kept * regrets[k] + regret, kept * squares[k] + regret**2, 0.0
            shared.log_weights[k] = min(max(regrets[k] / math.sqrt(squares[k] + shared.noise), -50.0), 50.0)
        self.models.discount_scores(pool, kept)
        shared.rows = shared.shift_gradient = shared.offset_gradient = 0.0


@inline
def _band(ticket: Any) -> int:
    """A ticket may come from a file, and compiled code checks no index."""
    return 3 if ticket.band >= 3 else 2 if ticket.band >= 2 else 1 if ticket.band >= 1 else 0


@inline
def _slots(cells: Cells, cell: int) -> tuple[int, int, int, int]:
    return cell, cells.series[cell], cells.pool[cell], cells.horizon[cell]


@inline
def _mean_and_spread(experts: Floats, forecast: float) -> tuple[float, float]:
    """The spread is the experts' mean distance from the forecast. The farthest counts as at most a few of the rest."""
    mean = distance = farthest = present = 0.0
    for value in experts:
        if not np.isnan(value):
            own = abs(gap(value, forecast))
            mean, present = mean + value, present + 1
            distance, farthest = distance + min(own, farthest), max(own, farthest)
    if present > 2:
        farthest = min(farthest, 5 * distance / (present - 1))
    return mean / present, (distance + farthest) / present


def tracker_rows(forecast: Floats, experts: Floats, quantiles: Floats | None = None) -> Floats:
    """The forecast, the experts and, if there are any, each expert's quantiles at `Setup.model_levels`."""
    return np.column_stack([forecast, experts, *([] if quantiles is None else [quantiles])])


def nest(ends: Floats, flags: Any, setup: Setup) -> Floats:
    """The trackers' quantiles along the last axis: in order, within the limits, and NaN where there are none yet."""
    return np.where(flags, np.nan, np.clip(np.sort(ends), setup.low, setup.high))
