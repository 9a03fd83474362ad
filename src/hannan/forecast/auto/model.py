"""The layers of `auto`, put together."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hannan.forecast.auto import history
from hannan.forecast.auto.guard import Guard
from hannan.forecast.auto.history import add_to_series, close_cell, close_pool, close_series
from hannan.forecast.auto.ridge import FEATURES, Ridge
from hannan.forecast.auto.screens import Trust, bounds_of_sense, screen, tame, usual_reach
from hannan.forecast.model import EXPERT_SCREENED, OUTCOME_SCREENED, Cells, Sizes
from hannan.forecast.setup import Setup
from hannan.losses import (
    Absolute,
    Loss,
    Pinball,
    Square,
    at_level,
    cost,
    excess_costs,
    is_for_probabilities,
    slope,
    tangent_at,
)
from hannan.numerics.arrays import Floats
from hannan.numerics.compiled import inline
from hannan.numerics.machine import larger, smaller, unsigned, window
from hannan.numerics.median import middle
from hannan.numerics.vector import HUGE, TIE, gap, mix, total, wake, weighted_mean
from hannan.rules import Likelihood, MLEwa, MLPoly
from hannan.rules.buffered import BufferedRule

_MIXES = 5
_CANDIDATES = _MIXES + 2  # with the mean and the median
_FINALISTS = 3  # the blend, and each regression's correction of it
_CAP = 5.0  # usual errors, for a feature or a correction
_COLLAPSE = 0.25
_DOUBT = 2.0  # rows of evidence that the mean and the median start with
_FAIR_SPREAD = 1.5  # usual errors of the median
_KINK_STEP = 0.5  # usual errors that one miss moves a quantile's target by

# A ticket holds these, then the candidates, the finalists and the features.
(_FORECAST, _BLEND, _TOP, _MEDIAN, _SPREAD, _SCALE, _ROUNDS, _SHRUNK, _LOW, _HIGH, _AT_CANDIDATES) = range(11)
_AT_FINALISTS = _AT_CANDIDATES + _CANDIDATES
_AT_FEATURES = _AT_FINALISTS + _FINALISTS

# The rows of the scratch space. The first hold the weights of the mixes.
(_AWAKE, _KEPT, _WORK, _OVERRIDE, _ONES, _READY, _BLEND_WEIGHTS, _TOP_WEIGHTS, _SHARES, _SCRATCH_ROWS) = range(
    _MIXES, _MIXES + 10
)
_OF_BLEND, _OF_MEAN, _OF_MEDIAN, _OVERRIDDEN, _LOWER, _UPPER = range(6)  # along the row of shares


class Mixes(NamedTuple):
    """Two that seek the best convex mix, and three that seek the best expert, over short and long memories."""

    pool_horizon: BufferedRule
    series: BufferedRule
    pool_leader: BufferedRule
    series_leader: BufferedRule
    recent_leader: BufferedRule

    @staticmethod
    def start(sizes: Sizes) -> "Mixes":
        return Mixes(
            BufferedRule.start(MLPoly(), sizes.pool_horizons, sizes.experts),
            BufferedRule.start(MLPoly(discount=0.99), sizes.series, sizes.experts),
            BufferedRule.start(Likelihood(2.0, discount=0.98), sizes.pools, sizes.experts),
            BufferedRule.start(Likelihood(0.5, discount=0.98), sizes.series, sizes.experts),
            BufferedRule.start(Likelihood(2.0, discount=0.8), sizes.series, sizes.experts),
        )


class Auto(NamedTuple):
    """Screen the experts, mix them several ways, blend the mixes, correct the blend, and guard the result."""

    loss: Loss
    degree: int  # the loss grows as this power of the units; 0 if it is free of them, or a user's own
    probabilities: bool
    shared: bool
    low: float
    high: float
    cells: Cells
    mixes: Mixes
    blend: BufferedRule
    own_ridge: Ridge
    pool_ridge: Ridge
    top: BufferedRule
    trust: Trust
    guard: Guard
    cell_history: NDArray[Any]
    series_history: NDArray[Any]
    pool_history: NDArray[Any]
    scratch: Floats

    @staticmethod
    def start(setup: Setup, cells: Cells, sizes: Sizes) -> "Auto":
        return Auto(
            loss=setup.loss,
            degree={Square: 2, Absolute: 1, Pinball: 1}.get(type(setup.loss), 0),
            probabilities=is_for_probabilities(setup.loss),
            shared=setup.shared,
            low=setup.low,
            high=setup.high,
            cells=cells,
            mixes=Mixes.start(sizes),
            blend=BufferedRule.start(MLEwa(), sizes.pools, _CANDIDATES),
            own_ridge=Ridge.start(1.0, 20.0, sizes.cells),
            pool_ridge=Ridge.start(0.9, 5.0, sizes.pools),
            top=BufferedRule.start(MLEwa(0.5, discount=0.998), sizes.pools, _FINALISTS),
            trust=Trust.start(sizes.pools, sizes.experts),
            guard=Guard.start(sizes.cells, sizes.pools, sizes.experts),
            cell_history=np.zeros(sizes.cells, history.CELL),
            series_history=np.zeros(sizes.series, history.SERIES),
            pool_history=np.zeros(sizes.pools, history.POOL),
            scratch=np.ones((_SCRATCH_ROWS, max(sizes.experts, _CANDIDATES))),
        )

    @property
    def ticket_size(self) -> int:
        return _AT_FEATURES + FEATURES

    def predict(self, cell: int, row: Floats, ticket: Floats) -> tuple[float, int]:
        n, scratch = row.size, self.scratch
        own_slot, series_slot, pool_horizon, pool_slot = _slots(self.cells, self.shared, cell)
        own, series = self.cell_history[cell], self.series_history[self.cells.series[cell]]
        pool = self.pool_history[pool_slot]
        close_cell(own)
        close_series(series)
        close_pool(pool)
        self.trust.review(pool_slot)

        kept, awake, override, shares = (
            window(scratch[_KEPT], 0, n),
            window(scratch[_AWAKE], 0, n),
            window(scratch[_OVERRIDE], 0, n),
            scratch[_SHARES],
        )
        screens = not (self.shared or self.probabilities)
        mean, present, screened = _summarise(
            row, screens, own, series, kept, window(scratch[_WORK], 0, n), shares, ticket
        )
        if not present:
            ticket[_FORECAST] = np.nan
            return np.nan, 0
        wake(kept, awake, -HUGE, HUGE)

        mixes, candidates = self.mixes, window(ticket, _AT_CANDIDATES, _CANDIDATES)
        candidates[0] = mixes.pool_horizon.predict(pool_horizon, kept, awake, window(scratch[0], 0, n))
        candidates[1] = mixes.series.predict(series_slot, kept, awake, window(scratch[1], 0, n))
        candidates[2] = mixes.pool_leader.predict(pool_slot, kept, awake, window(scratch[2], 0, n))
        candidates[3] = mixes.series_leader.predict(series_slot, kept, awake, window(scratch[3], 0, n))
        candidates[4] = mixes.recent_leader.predict(series_slot, kept, awake, window(scratch[4], 0, n))
        candidates[5], candidates[6] = mean, mean if self.shared else ticket[_MEDIAN]
        ready = window(scratch[_READY], 0, _CANDIDATES)  # a mix that has learned nothing yet has no vote
        ready[0] = mixes.pool_horizon.rule.peak[pool_horizon] > 0  # type: ignore[attr-defined]
        ready[1] = ready[3] = ready[4] = mixes.series.rule.peak[series_slot] > 0  # type: ignore[attr-defined]
        blend = self.blend.predict(pool_slot, candidates, ready, window(scratch[_BLEND_WEIGHTS], 0, _CANDIDATES))

        finalists, features = window(ticket, _AT_FINALISTS, _FINALISTS), window(ticket, _AT_FEATURES, FEATURES)
        _describe(blend, own, series, pool, ticket)
        floor, ceiling = _limits(blend, self.probabilities, series, pool)
        cap = 0.0 if self.shared else _CAP * ticket[_SCALE]
        floor, ceiling = larger(floor, blend - cap), smaller(ceiling, blend + cap)
        finalists[0] = blend
        finalists[1] = smaller(larger(blend + self.own_ridge.estimate(cell, features), floor), ceiling)
        finalists[2] = smaller(larger(blend + self.pool_ridge.estimate(pool_slot, features), floor), ceiling)
        top = self.top.predict(
            pool_slot, finalists, window(scratch[_ONES], 0, _FINALISTS), window(scratch[_TOP_WEIGHTS], 0, _FINALISTS)
        )

        # Short histories favour the mean and the median, unless the blend is plainly ahead of them.
        prior, lead = _DOUBT * (1 + pool.lag), (pool.median_scale + TIE) / (pool.scale + TIE)
        # Where the experts are far apart and yet their median is close, a small slip in the weights costs much.
        prior *= larger(pool.spread / (_FAIR_SPREAD * pool.median_scale + TIE), 1.0) ** 2
        doubt = prior / (prior + pool.seen * lead * lead)
        to_mean = scratch[_BLEND_WEIGHTS, 5] / (scratch[_BLEND_WEIGHTS, 5] + scratch[_BLEND_WEIGHTS, 6])
        mixed = blend + doubt * (candidates[6] + to_mean * (candidates[5] - candidates[6]) - blend)
        correction, rest = (1 - doubt) * gap(top, blend), 1.0
        if screened:
            rest -= self.trust.grant(pool_slot, row, kept, ticket[_MEDIAN], series.largest, 1 / (present + 1), override)
            mixed, correction = rest * mixed + mix(override, row), rest * correction
        floor, ceiling = _limits(mixed, self.probabilities, series, pool)
        forecast = smaller(larger(mixed + correction, floor), ceiling)

        work = window(scratch[_WORK], 0, n)
        if self.guard.objects(own_slot, awake, work):
            forecast, rest = weighted_mean(work, kept, awake), 0.0
            for i in range(n):
                override[i] = work[i]
        shares[_OF_BLEND], shares[_OVERRIDDEN] = rest * (1 - doubt), rest < 1
        shares[_OF_MEAN], shares[_OF_MEDIAN] = rest * doubt * to_mean, rest * doubt * (1 - to_mean)
        ticket[_FORECAST], ticket[_BLEND], ticket[_TOP] = smaller(larger(forecast, self.low), self.high), blend, top
        return ticket[_FORECAST], EXPERT_SCREENED if screened else 0

    def explain(self, cell: int, row: Floats, ticket: Floats, weights: Floats) -> None:
        scratch, n = self.scratch, row.size
        kept, awake, shares, blend = (
            window(scratch[_KEPT], 0, n),
            window(scratch[_AWAKE], 0, n),
            scratch[_SHARES],
            scratch[_BLEND_WEIGHTS],
        )
        per_blend = shares[_OF_BLEND] / total(blend[:_CANDIDATES])
        of_mean, of_median = shares[_OF_MEAN] + per_blend * blend[5], shares[_OF_MEDIAN] + per_blend * blend[6]
        if self.shared:
            of_mean, of_median = of_mean + of_median, 0.0
        lower, upper, at_lower, at_upper = shares[_LOWER], shares[_UPPER], 0, 0
        for i in range(n):
            at_lower += kept[i] == lower
            at_upper += kept[i] == upper
        each, each_lower, each_upper = of_mean / total(awake), of_median / 2 / at_lower, of_median / 2 / at_upper
        for i in range(n):
            weights[i] = each * awake[i] + each_lower * (kept[i] == lower) + each_upper * (kept[i] == upper)
            weights[i] += scratch[_OVERRIDE, i] if shares[_OVERRIDDEN] else 0.0
        for k in range(_MIXES):
            share = per_blend * blend[k] / total(window(scratch[k], 0, n))
            for i in range(n):
                weights[i] += share * scratch[k, i]

    def observe(self, cell: int, row: Floats, outcome: float, ticket: Floats) -> int:
        own_slot, series_slot, pool_horizon, pool_slot = _slots(self.cells, self.shared, cell)
        own, series = self.cell_history[cell], self.series_history[self.cells.series[cell]]
        pool, loss = self.pool_history[pool_slot], at_level(self.loss, self.cells.level[cell])
        kept, excess = window(self.scratch[_KEPT], 0, row.size), window(self.scratch[_WORK], 0, row.size)

        if screen(row, ticket[_LOW], ticket[_HIGH], kept):
            own.sum_screened += 1
            self.trust.add_departures(pool_slot, row, kept, ticket[_MEDIAN], outcome)
            for i in range(row.size):
                if np.isnan(kept[i]) and not np.isnan(row[i]):
                    gained = cost(loss, ticket[_FORECAST], outcome) - cost(loss, row[i], outcome)
                    self.guard.forgone[pool_slot, i] += max(gained, 0.0)
        excess_costs(loss, kept, ticket[_FORECAST], outcome, excess)
        self.guard.tally.add(own_slot, excess, 1.0, 0.0)
        series.negative += outcome < 0
        pool.not_binary += outcome != 0 and outcome != 1

        blend, median, spread, scale = ticket[_BLEND], ticket[_MEDIAN], ticket[_SPREAD], ticket[_SCALE]
        usual = 0.0 if self.probabilities else max(scale, spread, abs(gap(blend, median)))
        y, wild = tame(outcome, blend, usual, row, kept, own)
        error, lag = gap(y, blend), own.rounds - ticket[_ROUNDS]
        unit = scale + spread
        per_unit = _inverse(max(unit, abs(error) / 10))
        # Large series and turbulent times count for more, but only as a root of their size. For a quantile, the say
        # may not depend on the outcome, or it would tilt the level.
        root = math.sqrt(per_unit if self.degree == 2 else _inverse(unit)) if self.degree else 1.0
        own_say = per_unit if self.degree == 2 else root
        say = own_say * root if self.degree == 2 else own_say
        # The layers that choose between the pool's mixes and a series' own hear every series alike, whatever its size.
        even_say = say * (own.per_root_unit or root) if self.degree else say

        mixes, candidates = self.mixes, window(ticket, _AT_CANDIDATES, _CANDIDATES)
        finalists, features = window(ticket, _AT_FINALISTS, _FINALISTS), window(ticket, _AT_FEATURES, FEATURES)
        mixes.pool_horizon.add_tangent(pool_horizon, kept, candidates[0], say * tangent_at(loss, candidates[0], y))
        series_say = say if self.shared else own_say
        mixes.series.add_tangent(series_slot, kept, candidates[1], series_say * tangent_at(loss, candidates[1], y))
        incurred = excess_costs(loss, kept, blend, y, excess) * (1 + lag)  # late errors overlap, and so tell less
        mixes.pool_leader.add(pool_slot, excess, say, say * incurred)
        mixes.series_leader.add(series_slot, excess, series_say, series_say * incurred)
        mixes.recent_leader.add(series_slot, excess, series_say, series_say * incurred)
        self.blend.add_tangent(pool_slot, candidates, blend, even_say * tangent_at(loss, blend, y))
        self.top.add_tangent(pool_slot, finalists, ticket[_TOP], even_say * tangent_at(loss, ticket[_TOP], y))

        if self.degree == 2 or self.probabilities:
            own_target = pool_target = error
            own_weight, pool_weight = own_say, say
        else:
            own_target = finalists[1] - blend + _nudge(loss, finalists[1], y, unit)
            pool_target = finalists[2] - blend + _nudge(loss, finalists[2], y, unit)
            own_weight = _inverse(unit)
            pool_weight = own_weight * own_weight
        if wild:  # it widens the usual error, but no correction may chase it
            own_weight = pool_weight = 0.0
        self.own_ridge.add_case(cell, features, own_target, own_weight, lag)
        self.pool_ridge.add_case(pool_slot, features, pool_target, pool_weight, lag)

        own.rows += 1
        own.sum_miss += abs(error)
        own.sum_median_miss += abs(gap(y, median))
        own.sum_spread += spread
        own.sum_outcome += y
        own.sum_error += 0.0 if wild else error
        own.sum_shrunk += ticket[_SHRUNK] and abs(error) < _COLLAPSE * own.scale
        add_to_series(series, self.cells.horizon[cell], y, abs(y if wild else outcome))
        pool.rows += 1
        pool.sum_miss += abs(error) * per_unit
        pool.sum_median_miss += abs(gap(y, median)) * per_unit
        pool.sum_spread += spread * per_unit
        pool.sum_error += 0.0 if wild else error * per_unit
        pool.sum_lag += lag
        return OUTCOME_SCREENED if wild else 0


@inline
def _slots(cells: Cells, shared: bool, cell: int) -> tuple[int, int, int, int]:
    """Whose weights a cell uses, as itself, as its series, as its pool_horizon and as its pool."""
    pool = unsigned(cells.pool[cell])
    if shared:
        return pool, pool, pool, pool
    return unsigned(cell), unsigned(cells.series[cell]), unsigned(cells.pool_horizon[cell]), pool


@inline
def _summarise(
    row: Floats, screens: bool, own: Any, series: Any, kept: Floats, work: Floats, shares: Floats, ticket: Floats
) -> tuple[float, int, int]:
    """Screen `row` into `kept`, and note its median and spread. Returns the mean, and the counts kept and screened."""
    low, high = -HUGE, HUGE
    while True:  # twice at most
        screened = screen(row, low, high, kept)
        lower, upper, mean, present = middle(kept, work)
        median, spread, farthest = (lower + upper) / 2, 0.0, 0.0
        for i in range(row.size):
            distance = abs(gap(kept[i], median))
            spread += distance
            farthest = larger(farthest, distance)
        if screened or not screens or farthest <= usual_reach(median if present > 2 else series.last, own) / 2:
            break
        low, high = bounds_of_sense(row, lower, upper, present, own, series, work)
        if not screen(row, low, high, kept):
            break
    ticket[_MEDIAN], ticket[_SPREAD], ticket[_LOW], ticket[_HIGH] = median, spread / present, low, high
    shares[_LOWER], shares[_UPPER] = lower, upper
    return mean, present, screened


@inline
def _describe(blend: float, own: Any, series: Any, pool: Any, ticket: Floats) -> None:
    """Write the scale and the features. If level and spread have both collapsed, the history no longer applies."""
    shrunk = ticket[_SPREAD] <= _COLLAPSE * own.spread and abs(ticket[_MEDIAN]) < _COLLAPSE * own.size
    known = own.age > 0 and not shrunk
    ticket[_SHRUNK], ticket[_SCALE], ticket[_ROUNDS] = shrunk, own.scale * known, own.rounds
    unit = ticket[_SCALE] + ticket[_SPREAD]
    cap = _CAP * unit
    ticket[_AT_FEATURES] = known * smaller(larger(own.error, -cap), cap)
    ticket[_AT_FEATURES + 1] = known * smaller(larger(own.bias, -cap), cap)
    ticket[_AT_FEATURES + 2] = smaller(larger(pool.error * unit, -cap), cap)
    ticket[_AT_FEATURES + 3] = known * gap(own.level, blend)
    ticket[_AT_FEATURES + 4] = known * gap(series.last, blend)
    ticket[_AT_FEATURES + 5] = unit


@inline
def _limits(forecast: float, probabilities: bool, series: Any, pool: Any) -> tuple[float, float]:
    """How far a correction may take a forecast: not past zero or one, while no outcome has been past them."""
    if probabilities:  # and only half of the way there, since certainty can cost without limit
        return forecast / 2, (1 + forecast) / 2
    ceiling = HUGE if pool.not_binary else forecast if forecast > 1 + TIE else 1.0
    return -HUGE if series.negative else min(forecast, 0.0), ceiling


@inline
def _nudge(loss: Loss, forecast: float, outcome: float, unit: float) -> float:
    """A step against the slope of a loss with a kink, which stands in for the error."""
    steepness = math.sqrt(abs(slope(loss, outcome + unit, outcome) * slope(loss, outcome - unit, outcome)))
    return -_KINK_STEP * unit * tangent_at(loss, forecast, outcome) * _inverse(steepness)


@inline
def _inverse(size: float) -> float:
    return 1 / size if size > 1e-100 else 0.0
