"""The models' own quantiles: brought to common levels, and averaged with weights that follow their scores."""

import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hannan.forecast.model import Sizes
from hannan.forecast.setup import WIDTH_LEVELS
from hannan.numerics.arrays import Floats, last_rows, rank_rows
from hannan.numerics.compiled import inline, method
from hannan.numerics.median import middle
from hannan.numerics.state import record

_LOW, _HIGH = WIDTH_LEVELS
_WIDTH_IN_ERRORS = 3.21  # of a normal distribution's 80% interval, in mean absolute errors
_TRUST, _TRUST_ROWS = 5.0, 30.0  # how steeply, and how soon, a model's weight follows its score
_MOST_FOR_NARROWNESS, _MOST_LOSS = 2.0, 10.0

_SCORE = record("rows", "excess", "usual")  # a model's pinball loss less the models' mean, and that mean


def at_levels(point: Floats | None, given: dict[float, Floats], levels: Sequence[float]) -> Floats:
    """One model's quantiles at other levels: linear in the normal quantile, through those that each row has.

    Its point stands in for a median that it lacks. A row needs two of them.
    """
    if point is not None:
        given = given | {0.5: np.where(np.isnan(given.get(0.5, point)), point, given.get(0.5, point))}
    knots = np.array([NormalDist().inv_cdf(level) for level in sorted(given)])
    values = np.column_stack([given[level] for level in sorted(given)])
    wanted = np.array([NormalDist().inv_cdf(level) for level in levels])
    quantiles, patterns = np.full((len(values), wanted.size), np.nan), rank_rows(*np.isnan(values).T.astype(np.int32))
    for pattern, example in enumerate(last_rows(patterns)):
        if (own := knots[filled := ~np.isnan(values[example])]).size > 1:
            known = np.sort(values[patterns == pattern][:, filled])
            left = np.clip(np.searchsorted(own, wanted) - 1, 0, own.size - 2)
            share = (wanted - own[left]) / (own[left + 1] - own[left])
            quantiles[patterns == pattern] = known[:, left] + share * (known[:, left + 1] - known[:, left])
    return quantiles


class ModelQuantiles(NamedTuple):
    """Reads rows of the forecast, each expert's point and, if there are any, each one's quantiles in turn."""

    position: int  # of the level to average, among each model's
    scores: NDArray[Any]
    scratch: Floats

    @staticmethod
    def start(position: int, sizes: Sizes) -> "ModelQuantiles":
        return ModelQuantiles(position, np.zeros((sizes.pools, sizes.experts), _SCORE), np.zeros((2, sizes.experts)))

    @method
    def averaged(self, pool: int, row: Floats) -> tuple[float, float, float]:
        """The error scale that the models imply, their quantile less their point, and their quantile; or zeros.

        A model counts for more if it has scored well, and if it is narrow, so that one absurd width does no harm.
        """
        experts = self.scores.shape[1]
        levels, widths = (row.size - 1) // experts - 1, self.scratch[0]
        if not levels:
            return 0.0, 0.0, 0.0
        for i in range(experts):
            last = experts + (i + 1) * levels
            widths[i] = row[last] - row[last - 1] if row[last] > row[last - 1] and row[1 + i] == row[1 + i] else np.nan
        typical, _, _, present = middle(widths, self.scratch[1])
        if not present:
            return 0.0, 0.0, 0.0
        mass = width = reach = quantile = 0.0
        for i in range(experts):
            own = widths[i]
            if own > 0:
                score, theirs = self.scores[pool, i], row[1 + experts + i * levels + self.position]
                excess = score.excess / score.usual * score.rows / (score.rows + _TRUST_ROWS) if score.usual else 0.0
                weight = math.exp(-_TRUST * min(excess, 10.0)) * min(typical / own, _MOST_FOR_NARROWNESS)
                mass, width = mass + weight, width + weight * own
                reach, quantile = reach + weight * (theirs - row[1 + i]), quantile + weight * theirs
        return width / mass / _WIDTH_IN_ERRORS, reach / mass, quantile / mass

    @method
    def score_models(self, pool: int, row: Floats, outcome: float, scale: float) -> None:
        experts = self.scores.shape[1]
        levels, usual, present = (row.size - 1) // experts - 1, 0.0, 0
        for i in range(experts if levels else 0):
            loss = _interval_loss(row, experts + (i + 1) * levels, outcome, scale)
            if not np.isnan(loss):
                usual, present = usual + loss, present + 1
        for i in range(experts if present else 0):
            loss = _interval_loss(row, experts + (i + 1) * levels, outcome, scale)
            if not np.isnan(loss):
                score = self.scores[pool, i]
                score.rows += 1
                score.excess += loss - usual / present
                score.usual += usual / present

    @method
    def discount_scores(self, pool: int, kept: float) -> None:
        for i in range(self.scores.shape[1]):
            score = self.scores[pool, i]
            score.rows, score.excess, score.usual = kept * score.rows, kept * score.excess, kept * score.usual


@inline
def _interval_loss(row: Floats, last: int, outcome: float, scale: float) -> float:
    """The pinball loss of the two quantiles that end at `last`, in error scales, and capped."""
    low, high = row[last - 1], row[last]
    loss = (((outcome < low) - _LOW) * (low - outcome) + ((outcome < high) - _HIGH) * (high - outcome)) / scale
    return _MOST_LOSS if loss > _MOST_LOSS else loss
