"""Quantile regression averaging (Nowotarski and Weron, 2015), refitted as the outcomes come in."""

import warnings

import numpy as np
from statsmodels.regression.quantile_regression import QuantReg

from hannan.schedule import NEVER, plan

REFITS = 20
MOST_ROWS = 3000  # the latest, in each fit
ROWS_PER_COEFFICIENT = 10  # before the first fit


def quantile_regression_averaging(panel, timing, levels):
    """One regression for each level, over all series. Where their sizes differ tenfold, rows are divided by them."""
    schedule = plan(panel.clock, timing, panel.pool.codes, panel.series.codes)
    x = np.where(np.isnan(panel.experts), np.nanmean(panel.experts, 1, keepdims=True), panel.experts)
    if 2 * ROWS_PER_COEFFICIENT * x.shape[1] > len(x):  # a survey, with too many experts to fit
        x = x.mean(1, keepdims=True)
    size = np.bincount(panel.series.codes, np.abs(x).mean(1)) / np.bincount(panel.series.codes)
    unit = size[panel.series.codes] if size.max() > 10 * size.min() > 0 else np.ones(len(x))
    x, y = np.column_stack([x / unit[:, None], np.ones(len(x))]), panel.outcomes / unit
    known = np.flatnonzero((schedule.release != NEVER) & ~np.isnan(y + x.sum(1)))
    known = known[np.argsort(schedule.release[known], kind="stable")]
    first, last = schedule.release[known[ROWS_PER_COEFFICIENT * x.shape[1]]], schedule.round.max()
    starts = np.unique(np.round([np.geomspace(first, last, REFITS // 2), np.linspace(first, last, REFITS // 2)]))
    quantiles = np.full((len(x), len(levels)), np.nan)
    for start in starts:
        seen, later = known[schedule.release[known] <= start][-MOST_ROWS:], schedule.round >= start
        with warnings.catch_warnings(action="ignore"):
            fits = [QuantReg(y[seen], x[seen]).fit(level, max_iter=100).params for level in levels]
        quantiles[later] = np.sort(x[later] @ np.transpose(fits)) * unit[later, None]
    return quantiles
