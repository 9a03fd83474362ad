"""The centre and the spread of a row's experts."""

import numpy as np

from hannan.forecast.auto.stage import MEAN, MEDIAN, Row
from hannan.numerics.arrays import Floats
from hannan.numerics.compiled import inline
from hannan.numerics.machine import larger
from hannan.numerics.median import middle
from hannan.numerics.vector import HUGE, gap, total, wake


@inline
def keep_within(row: Row, low: float, high: float) -> int:
    """Keep the experts from `low` to `high`, and count those that lie outside."""
    experts, kept, screened = row.experts, row.kept, 0
    for i in range(experts.size):
        value = experts[i]
        outside = (value < low) | (value > high)
        kept[i] = np.nan if outside else value
        screened += outside
    return screened


@inline
def summarise(row: Row) -> None:
    """Of the experts that are kept. The spread is their mean distance from the median."""
    kept, summary = row.kept, row.summary
    lower, upper, summary.mean, present = middle(kept, row.work)
    median, distances, farthest = (lower + upper) / 2, 0.0, 0.0
    for i in range(kept.size):
        distance = abs(gap(kept[i], median))
        distances += distance
        farthest = larger(farthest, distance)
    summary.lower, summary.upper, summary.present, summary.farthest = lower, upper, present, farthest
    row.ticket.median, row.ticket.spread = median, distances / present
    wake(kept, row.awake, -HUGE, HUGE)


@inline
def explain_mean_and_median(row: Row, weights: Floats) -> None:
    """With shared weights the mean stands in for the median, which would not add up across series."""
    kept, awake, lower, upper = row.kept, row.awake, row.summary.lower, row.summary.upper
    of_mean, of_median = row.shares[MEAN], row.shares[MEDIAN]
    if row.task.shared:
        of_mean, of_median = of_mean + of_median, 0.0
    at_lower = at_upper = 0
    for i in range(kept.size):
        at_lower += kept[i] == lower
        at_upper += kept[i] == upper
    each, each_lower, each_upper = of_mean / total(awake), of_median / 2 / at_lower, of_median / 2 / at_upper
    for i in range(kept.size):
        weights[i] += each * awake[i] + each_lower * (kept[i] == lower) + each_upper * (kept[i] == upper)


@inline
def foresaw(experts: Floats, outcome: float, miss: float) -> bool:
    """Whether any expert came far closer to the outcome than we did."""
    found = False
    for i in range(experts.size):
        found |= abs(experts[i] - outcome) < miss / 4
    return found
