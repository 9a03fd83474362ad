"""How the columns that forecast badly stand to the target."""

from enum import Enum

import numpy as np

from hannan.numerics.arrays import Flags, Floats, count
from hannan.online.look_ahead.history import History, correlations, means_by

_FEWEST_ROWS = 8  # or three, for a column that is a hundred times worse
_POOR = 3  # times the error of the better columns
_LONGEST_LAG = 60
_LONG = 30  # times. Over fewer, a real forecast may be far off and unrelated throughout


class Fit(Enum):
    POOR = "in the target's range"
    BIASED = "outside it, but moving with it, or near enough to be a forecast that went wrong"
    UNRELATED = "about as large as the target, but long apart from it, or moving with no regard to it"
    OTHER_SCALE = "several times larger or smaller, and not moving with it"


def fits(history: History) -> dict[int, Fit]:
    """For each column whose errors are several times those of the best, by its index."""
    errors = np.abs(history.experts - history.outcomes[:, None])
    scored = ~np.isnan(errors)
    if errors.shape[1] < 2 or not scored.any():
        return {}
    # The yardstick of each series is the mean error of its best column, among those that forecast much of it.
    shares = means_by(history.series, scored.astype(np.float64))
    best = np.where(shares >= shares.max(1, keepdims=True) / 2, means_by(history.series, errors), np.inf).min(1)
    deviations = history.outcomes - means_by(history.series, history.outcomes)
    unit = best + means_by(history.series, np.abs(deviations))
    scored &= (unit > 0)[:, None]
    unit[unit == 0] = np.nan
    own, theirs = (np.where(scored, e / unit[:, None], 0).sum(0) for e in (errors, best[:, None]))
    rows = scored.sum(0)
    poor = ((rows >= _FEWEST_ROWS) & (own > _POOR * theirs)) | ((rows >= 3) & (own > 100 * theirs))
    return {i: _fit(history, history.experts[:, i], scored[:, i], best, unit) for i in np.flatnonzero(poor).tolist()}


def _fit(history: History, column: Floats, rows: Flags, best: Floats, unit: Floats) -> Fit:
    series, outcomes = history.series, np.where(rows, history.outcomes, np.nan)
    column = np.where(rows, column, np.nan)
    centre, miss = means_by(series, outcomes), np.abs(column - outcomes)
    if np.mean(miss[rows] <= 1.5 * best[rows]) > 1 / 3:  # it is a good forecast much of the time
        return Fit.POOR
    x, y = (_winsorised((values - means_by(series, values)) / unit) for values in (column, outcomes))
    size, x_spread, y_spread = history.times(rows), np.nanstd(x), np.nanstd(y)
    correlation = float(correlations(x[:, None], y)[0][0])
    steepness = x_spread / y_spread if y_spread else np.inf
    slope = correlation * steepness if correlation else 0.0
    x_step, y_step = (np.nansum(np.abs(values - history.earlier(values))) for values in (x, y))
    # A forecast, however noisy, has a slope of about 1 on its target.
    unrelated = correlation < 0.3 and slope + 3 * steepness / np.sqrt(size) < 0.5 and steepness > 0.7
    unrelated = unrelated and size >= _LONG and x_step > 0.3 * y_step and not _follows_past(history, x, y)
    is_dwarfed = np.mean(10 * np.abs(column[rows]) < np.abs(outcomes[rows])) > 0.7  # zeros may stretch the range to it
    if not is_dwarfed and not _are_apart(((column - centre) / unit)[rows], ((outcomes - centre) / unit)[rows]):
        return Fit.UNRELATED if unrelated else Fit.POOR

    level = means_by(series, column)[rows] / np.where(centre == 0, np.nan, centre)[rows]
    is_near, is_alike = (float(np.mean((level > 1 / times) & (level < times))) > 0.5 for times in (1.6, 4))
    is_alike = is_alike or (not is_dwarfed and float(np.nanmedian(miss / unit)) < 8)  # for a target near zero
    moves_with = correlation > 0.35 and slope > 1 / 3 and steepness < 4
    # A trend leaves a naive forecast behind.
    early = history.position[rows] <= count(history.position) // 10
    is_left_behind = steepness < 1 and early.any() and not is_dwarfed
    is_left_behind = is_left_behind and np.mean((miss / unit)[rows][early]) < np.nanmean(miss / unit) / 2
    if moves_with or ((is_near or is_left_behind or (is_alike and size < _LONG)) and not unrelated):
        return Fit.BIASED
    return Fit.UNRELATED if is_alike else Fit.OTHER_SCALE


def _winsorised(values: Floats) -> Floats:
    low, high = np.quantile(values[~np.isnan(values)], [0.02, 0.98])
    return values.clip(low, high)


def _follows_past(history: History, x: Floats, y: Floats) -> bool:
    """As a seasonal naive forecast does, even of a series that has no season."""
    lags = range(1, min(_LONGEST_LAG, count(history.position)) + 1)
    strength, rows = correlations(np.column_stack([history.earlier(y, lag) for lag in lags]), x)
    return bool((strength > np.maximum(0.6, np.tanh(4 / np.sqrt(rows.clip(4) - 3)))).any())


def _are_apart(x: Floats, y: Floats) -> bool:
    """Whether the median of `x` lies outside the 5% to 95% range of `y`, and far or with its own range outside too."""
    (low, middle, high), (own_low, own_middle, own_high) = (np.quantile(v, [0.05, 0.5, 0.95]) for v in (y, x))
    is_far = abs(own_middle - middle) > max(3 * (high - low), (own_high - own_low) / 10) and x.size >= 30
    return bool(not (low <= own_middle <= high) and (is_far or not own_low <= middle <= own_high))
