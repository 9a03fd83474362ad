"""Rows that are one forecast together: the quantiles of a distribution, or the classes of an outcome."""

from collections.abc import Iterator

import numpy as np

from hannan.forecast.panel import Panel
from hannan.forecast.setup import Setup
from hannan.losses import ClassLog
from hannan.numerics.arrays import Codes, Floats, Integers, occurrence, rank_pairs, rank_rows
from hannan.numerics.median import row_medians
from hannan.numerics.simplex import project_to_simplex
from hannan.rules import Aggregating
from hannan.rules.aggregating import substitute_classes


def case_codes(panel: Panel) -> Codes:
    """Where a time has several cases, the first row of each level is one case, the second the next, and so on."""
    moment = rank_rows(panel.series.codes, panel.clock.issued, panel.clock.time)
    return rank_pairs(moment, occurrence(rank_pairs(moment, panel.level.codes)))


def row_levels(panel: Panel) -> Floats:
    return panel.level.labels.astype(np.float64)[panel.level.codes]


def blocks(cases: Codes, rows: Integers, order: Floats | Codes) -> Iterator[Integers]:
    """`rows` as matrices with a line for each case, in `order` along it: one matrix for each size of case."""
    rows = rows[np.lexsort((order[rows], cases[rows]))]
    sizes = np.bincount(cases[rows])[cases[rows]]
    for size in np.unique(sizes):
        yield rows[sizes == size].reshape(-1, size)


def make_coherent(setup: Setup, panel: Panel, forecast: Floats, weights: Floats) -> Floats:
    """Quantiles that never cross, and probabilities that add up to one. Neither step can raise a case's loss."""
    if setup.forecast_type == "points":
        return forecast
    coherent = forecast.copy()
    order = row_levels(panel) if setup.forecast_type == "quantiles" else panel.level.codes
    for rows in blocks(case_codes(panel), np.flatnonzero(~np.isnan(forecast)), order):
        if setup.forecast_type == "quantiles":
            coherent[rows] = np.sort(forecast[rows])
        elif isinstance(setup.loss, ClassLog):
            coherent[rows] = forecast[rows] / forecast[rows].sum(1, keepdims=True)
        elif isinstance(setup.rule, Aggregating):
            experts = np.nan_to_num(panel.experts[rows])
            coherent[rows] = substitute_classes(weights[rows[:, 0]], experts, setup.rule.eta or 1.0)
        else:
            coherent[rows] = project_to_simplex(forecast[rows])
    return coherent


def case_shapes(panel: Panel) -> Floats:
    """Three columns, from the experts' median at each level: how far that lies from the one at the case's middle level,
    the mean size of those offsets in the case, and how many levels the case has."""
    medians, shapes = row_medians(panel.experts), np.zeros((len(panel), 3))
    for rows in blocks(case_codes(panel), np.flatnonzero(~np.isnan(medians)), levels := row_levels(panel)):
        own, nearness = medians[rows], np.abs(levels[rows] - 0.5).round(9)
        is_middle = nearness == nearness.min(1, keepdims=True)
        offsets = own - (own * is_middle).sum(1, keepdims=True) / is_middle.sum(1, keepdims=True)
        shapes[rows, 0], shapes[rows, 1], shapes[rows, 2] = (
            offsets,
            np.abs(offsets).mean(1, keepdims=True),
            rows.shape[1],
        )
    return shapes
