"""A backtest's column of folds, which says what was forecast at once."""

import re

import numpy as np

from hannan.numerics.arrays import Codes, Floats, count, last_rows, rank, rank_pairs, rank_within
from hannan.tables import Table
from hannan.tables.names import is_fold


def fold_codes(table: Table, name: str) -> Codes | None:
    """-1 where a cell is empty. None unless the others are all whole numbers, or labels that end in one."""
    folds = table.keys(name)
    numbered = is_fold(name) and all(re.fullmatch(r"\D*\d+", label) for label in folds.labels)
    return folds.codes if numbered and folds.labels.size else None


def find_fold(table: Table, names: list[str], time: Floats, series: Codes) -> str | None:
    """The first of `names` whose folds each cover a stretch of their series' times, some of them more than one.

    The shuffled folds of a cross-validation do not.
    """
    for name in filter(is_fold, names):
        if (codes := fold_codes(table, name)) is None or (count(codes) == 1 and "fold" not in name.casefold()):
            continue
        rows = codes >= 0
        folds, steps = rank_pairs(series[rows], codes[rows]), rank_within(series, rank(time))[rows]
        first, last = _spans(folds, steps.astype(np.float64))
        covered = count(rank_pairs(folds, steps))
        if covered > count(folds) and covered > 0.8 * (last - first + 1).sum():
            return name
    return None


def fold_spans(folds: Codes, time: Floats, series: Codes) -> Floats:
    """The first and the last time of each row's fold, as two rows; NaN where it has none.

    A fold spans all series, unless that would make it longer than it is in any one.
    """
    spans, rows = np.full((2, time.size), np.nan), folds >= 0
    own = rank_pairs(series[rows], folds := folds[rows])
    (first, last), (own_first, own_last) = _spans(folds, time[rows]), _spans(own, time[rows])
    longest = np.zeros(first.size)
    np.maximum.at(longest, folds[last_rows(own)], own_last - own_first)
    spans[:, rows] = (first[folds], last[folds]) if (last - first <= longest).all() else (own_first[own], own_last[own])
    return spans


def _spans(groups: Codes, time: Floats) -> tuple[Floats, Floats]:
    first, last = np.full(count(groups), np.inf), np.full(count(groups), -np.inf)
    np.minimum.at(first, groups, time)
    np.maximum.at(last, groups, time)
    return first, last
