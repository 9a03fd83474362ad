"""A backtest's column of folds, which says what was forecast at once."""

import re

import numpy as np

from hannan.numerics.arrays import Codes, Floats, count, last_rows, rank, rank_pairs, rank_within
from hannan.tables import Table
from hannan.tables.names import is_fold


def fold_codes(table: Table, name: str) -> Codes | None:
    """None unless every cell is a whole number, or a label that ends in one."""
    folds = table.keys(name)
    numbered = all(re.fullmatch(r"\D*\d+", label) for label in folds.labels)
    return folds.codes if numbered and folds.codes.min() >= 0 else None


def find_fold(table: Table, names: list[str], time: Floats, series: Codes) -> str | None:
    """The first of `names` whose folds each cover a stretch of their series' times, some of them more than one.

    The shuffled folds of a cross-validation do not.
    """
    for name in filter(is_fold, names):
        if (codes := fold_codes(table, name)) is None or (count(codes) == 1 and "fold" not in name.casefold()):
            continue
        folds, steps = rank_pairs(series, codes), rank_within(series, rank(time))
        first, last = _spans(folds, steps.astype(np.float64))
        covered = count(rank_pairs(folds, steps))
        if covered > count(folds) and covered > 0.8 * (last - first + 1).sum():
            return name
    return None


def fold_spans(folds: Codes, time: Floats, series: Codes) -> tuple[Floats, Floats]:
    """The first and last time of each row's fold: over all series, unless that makes a fold longer than in any."""
    own = rank_pairs(series, folds)
    (first, last), (own_first, own_last) = _spans(folds, time), _spans(own, time)
    longest = np.zeros(first.size)
    np.maximum.at(longest, folds[last_rows(own)], own_last - own_first)
    return (first[folds], last[folds]) if (last - first <= longest).all() else (own_first[own], own_last[own])


def _spans(groups: Codes, time: Floats) -> tuple[Floats, Floats]:
    first, last = np.full(count(groups), np.inf), np.full(count(groups), -np.inf)
    np.minimum.at(first, groups, time)
    np.maximum.at(last, groups, time)
    return first, last
