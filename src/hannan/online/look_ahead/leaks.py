"""Columns that were computed from the outcome that they seem to forecast, or from a later one."""

import numpy as np

from hannan.numerics.arrays import Flags, Floats, count
from hannan.online.look_ahead.history import History, correlations, means_by

_FEWEST_ROWS = 12
_OWN_LAGS, _OUTCOME_LAGS, _MOST_EXPERTS, _MOST_ROWS = 4, 31, 100, 1000
_CLOSE_CALLS = 8
_SURE = 6.0  # standard errors


def disguised_target(history: History) -> int | None:
    """The index of a column that gives the outcome away, beside others that do not.

    It is the outcome rounded, or on another scale; or else it is ten times as informative as any other column, as a
    moving average that includes the outcome is.
    """
    if history.times(~np.isnan(history.outcomes)) < _FEWEST_ROWS or history.experts.shape[1] < 2:
        return None
    if (rounded := _functions_of_outcome(history)).any():
        return int(rounded.argmax())
    left = _unexplained(history)
    judged = np.flatnonzero(~np.isnan(left))
    order = judged[np.argsort(left[judged], kind="stable")]
    for leaks in range(1, order.size // 2 + 1):
        factor = 10 if order.size - leaks > 1 else 25  # a lone rival may just be poor
        if factor * max(left[order[leaks - 1]], 1e-4) < left[order[leaks]]:
            return int(order[0])
    return None


def disguised_event(probabilities: Floats, events: Floats) -> bool:
    """Whether probabilities of a yes or no are a function of it, but for a little noise."""
    groups = [probabilities[(events == event) & ~np.isnan(probabilities)] for event in (0, 1)]
    if min(group.size for group in groups) < _FEWEST_ROWS or np.count_nonzero(np.abs(np.diff(events)) == 1) < 10:
        return False
    return bool(max(map(np.ptp, groups)) < abs(groups[1].mean() - groups[0].mean()) / 5)


def leading_expert(history: History) -> int | None:
    """The index of a column whose changes are far more like the next row's change in outcome than its own or the last.

    A forecast follows the outcomes before it, so this one's rows run backwards, or it was shifted the wrong way.
    """
    if len(history) < _FEWEST_ROWS or not history.one_row_a_time:
        return None
    history = history.scaled()
    moves, step = (values - history.earlier(values) for values in (history.experts, history.outcomes))
    with_next, *others = (correlations(moves, history.earlier(step, lag))[0].clip(-0.99, 0.99) for lag in (-1, 0, 1))
    lead = np.arctanh(with_next) - np.arctanh(np.maximum(*others).clip(0))
    for expert in np.flatnonzero((with_next > 0.5) & (lead > 0.4)).tolist():
        times = history.times((np.abs(moves[:, expert]) > 0) & ~np.isnan(history.earlier(step, -1)))
        if lead[expert] * np.sqrt(max(times - 3, 0)) > _SURE:
            return int(expert)
    return None


def _functions_of_outcome(history: History) -> Flags:
    """Which columns rise, or fall, with the outcome without fail, even where others cannot tell outcomes apart."""
    order = np.lexsort((history.outcomes, history.series))
    order = order[~np.isnan(history.outcomes[order])]
    series, outcomes, experts = history.series[order], history.outcomes[order], history.experts[order]
    gaps, rises = np.diff(outcomes), np.diff(experts, axis=0)
    rises[np.diff(series) != 0] = np.nan
    up, down = (rises > 0).any(0), (rises < 0).any(0)
    monotone = (up != down) & ~(np.abs(rises[gaps == 0]) > 0).any(0)
    steps = history.outcomes - history.earlier(history.outcomes)
    turns = np.count_nonzero(steps * history.earlier(steps) < 0)  # any forecast of a steady trend rises with it
    if not monotone.any() or monotone.all() or turns < _CLOSE_CALLS:
        return np.zeros(monotone.size, bool)
    errors = np.abs(experts[:, ~monotone] - outcomes[:, None])
    least_error = np.fmin.reduce(np.where(np.isnan(errors), np.nan, means_by(series, errors)), 1)
    close = gaps < least_error[1:]
    return monotone & ((np.abs(rises[close]) > 0).sum(0) >= _CLOSE_CALLS)  # type: ignore[no-any-return]


def _unexplained(history: History) -> Floats:
    """For each column, what share of the error of an autoregression is left once the column is added to it."""
    history = history.scaled()
    outcomes, experts = (v - means_by(history.series, v) for v in (history.outcomes, history.experts))
    length = len(history) // max(count(history.series), 1)
    lags = min(_OUTCOME_LAGS, length // 6) if experts.shape[1] <= _MOST_EXPERTS and length >= 24 else 0
    past = np.column_stack([np.ones(len(history)), *(history.earlier(outcomes, k) for k in range(1, lags + 1))])
    own = np.stack([history.earlier(experts, k) for k in range(1 + min(_OWN_LAGS, lags // 2))], 2)
    usable = ~np.isnan(past.sum(1) + outcomes)
    usable[np.flatnonzero(usable)[:-_MOST_ROWS]] = False
    left, grams = np.full(experts.shape[1], np.nan), {}
    for expert in range(left.size):
        rows = usable & ~np.isnan(own[:, expert].sum(1))
        if (key := rows.tobytes()) not in grams:
            changes, terms = np.count_nonzero(np.diff(outcomes[rows])), past.shape[1] + own.shape[2] + 4
            is_enough = min(rows.sum() / 2, changes) >= terms and history.times(rows) >= _FEWEST_ROWS
            grams[key] = _products(past[rows], past[rows]) if is_enough else None
        if (gram := grams[key]) is not None:
            added = np.column_stack([own[rows, expert], outcomes[rows]])
            cross = _products(past[rows], added)
            left[expert] = _share_left(np.block([[gram, cross], [cross.T, _products(added, added)]]), len(gram))
    return left


def _products(first: Floats, second: Floats) -> Floats:
    """Without BLAS, whose threads would cost more to wake than this takes."""
    return np.einsum("ri,rj->ij", first, second)  # type: ignore[no-any-return]


def _share_left(gram: Floats, first: int) -> float:
    """The residual of the last variable given all the others, over that given only the `first` of them."""
    size = np.sqrt(np.diag(gram)).clip(1e-150)
    residuals = np.linalg.cholesky(gram / size / size[:, None] + 1e-11 * np.eye(size.size))[-1]
    before = np.linalg.norm(residuals[first:])
    return float(residuals[-1] / before) if before > 1e-3 else np.nan
