"""Forecasts that add up, by weighted least squares on a sparse summing matrix."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from hannan.forecast.hierarchy.structure import Hierarchy
from hannan.forecast.panel import Panel
from hannan.numerics.arrays import Floats, Integers, occurrence, rank, rank_pairs, rank_rows

_VALUES_AT_ONCE = 2_000_000


class Block(NamedTuple):
    """Cases that have the same series: a column of rows for each case, and as many cases from each issue."""

    sums: Integers
    bottom: Integers
    summing: Any  # sparse, with a row for each sum and a column for each series at the bottom
    horizons: int


def blocks(hierarchy: Hierarchy, panel: Panel, values: Floats) -> Iterator[Block]:
    """In each case, the bottom is the series with no part among its rows. A sum with a part of no value is left out.

    A case is the rows that must add up: those issued together, for one time.
    """
    contains, series, clock = hierarchy.containment(panel.series.labels), panel.series.codes, panel.clock
    issues = rank(clock.time if clock.issued is None else clock.issued)
    moments = rank_rows(issues, clock.time)
    cases = rank_pairs(moments, occurrence(rank_pairs(series, moments)))
    order = np.argsort(rank_pairs(cases, series))
    members, ends = (series * 2 + np.isnan(values))[order], np.cumsum(np.bincount(cases)).tolist()
    alike: dict[bytes, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for start, end in pairwise([0, *ends]):
        alike[members[start:end].tobytes()][issues[order[start]]].append(start)
    for key, of_issues in alike.items():
        present, empty = np.divmod(np.frombuffer(key, members.dtype), 2)
        own = contains[present][:, present]
        is_sum = np.diff(own.indptr) > 0
        sums = np.flatnonzero(is_sum & (own @ (empty * ~is_sum) == 0))
        bottom = np.flatnonzero(~is_sum & (empty == 0))
        summing = own[sums][:, bottom]
        for horizons in {len(starts) for starts in of_issues.values() if sums.size}:
            starts = np.array([starts for starts in of_issues.values() if len(starts) == horizons])
            step = max(1, _VALUES_AT_ONCE // (summing.nnz + horizons * present.size))
            for first in range(0, len(starts), step):
                at = starts[first : first + step].ravel()
                yield Block(order[sums[:, None] + at], order[bottom[:, None] + at], summing, horizons)


def reconcile(hierarchy: Hierarchy, panel: Panel, forecast: Floats, low: float) -> Floats:
    """The forecasts moved until they add up. None at the bottom changes its sign, or goes below `low`."""
    coherent = forecast.copy()
    for sums, bottom, summing, horizons in blocks(hierarchy, panel, forecast):
        coherent[bottom] = parts = np.maximum(project(summing, forecast[sums], forecast[bottom], horizons), low)
        coherent[sums] = summing @ parts
    return coherent


def project(summing: Any, sums: Floats, bottom: Floats, horizons: int) -> Floats:
    """The bottom series that, with their sums, are nearest to these. Each `horizons` columns in turn are one issue.

    This is MinT with a diagonal covariance (Wickramasuriya, Athanasopoulos and Hyndman, 2019). A series' variance is
    its mean size in the issue, so each moves in proportion, and one factorisation serves all the horizons. A sum's is
    that of its typical part, which trusts it as ordinary least squares does. No series moves by more than its size.
    """
    from scipy import sparse
    from scipy.sparse.linalg import splu

    order = np.argsort(np.diff(summing.indptr), kind="stable")  # eliminating the small sums first keeps it sparse
    summing, sizes, issues = summing[order], np.abs(bottom), bottom.shape[1] // horizons
    gaps = sums[order] - summing @ bottom
    variances = sizes.reshape(len(sizes), issues, horizons).mean(2)
    totals = summing @ variances
    typical = np.divide(summing @ variances**2, totals, out=np.ones_like(totals), where=totals > 0)
    stacked = summing if issues == 1 else sparse.kron(summing, sparse.eye_array(issues), "csr")
    weighted = sparse.csr_array((variances.ravel()[stacked.indices], stacked.indices, stacked.indptr), stacked.shape)
    equations = weighted @ stacked.T + sparse.diags_array(typical.ravel())
    factors = splu(equations.T, "NATURAL", diag_pivot_thresh=0, relax=1, panel_size=1, options={"SymmetricMode": True})
    multipliers = factors.solve(gaps.reshape(-1, horizons))
    moves = (weighted.T @ multipliers).reshape(bottom.shape)
    return bottom + np.clip(moves, -sizes, sizes, out=moves)  # type: ignore[no-any-return]
