"""Columns that were computed from the outcome that they seem to forecast, or from a later one."""

import numpy as np

from hannan.numerics.arrays import Flags, Floats, count
from hannan.online.look_ahead.history import History, means_by

_FEWEST_ROWS = 12
_OWN_LAGS, _OUTCOME_LAGS, _MOST_EXPERTS, _MOST_ROWS = 4, 31, 100, 1000
_CLOSE_CALLS = 8


def disguised_target(history: History) -> int | None:
    """The index of a column that gives the outcome away, beside others that do not.

    It is the outcome rounded, or on another scale; or else it is ten times as informative as any other column, as a
    moving average that includes the outcome is.
    """
    if np.count_nonzero(~np.isnan(history.outcomes)) < _FEWEST_ROWS or history.experts.shape[1] < 2:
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
    """The index of a column that is far nearer to the next row's outcome than to its own or the last.

    A forecast follows the outcomes before it, so this one's rows run backwards, or it was shifted the wrong way.
    """
    if len(history) < _FEWEST_ROWS or not history.one_row_a_time:
        return None
    history = history.scaled()
    errors = [history.experts - history.earlier(history.outcomes, steps)[:, None] for steps in (-1, 0, 1)]
    usable = ~np.isnan(sum(errors))
    to_next, *others = (np.where(usable, np.abs(e - means_by(history.series, e)), 0) for e in errors)
    leads = usable.sum(0) >= _FEWEST_ROWS - 2
    for other in others:
        wins, losses = (to_next < other - 1e-9).sum(0), (to_next > other + 1e-9).sum(0)
        leads &= (to_next.sum(0) < 0.8 * other.sum(0)) & (wins - losses > 3.5 * np.sqrt(wins + losses))
    return int(leads.argmax()) if leads.any() else None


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
    left = np.full(experts.shape[1], np.nan)
    for expert in range(left.size):
        rows = np.flatnonzero(usable & ~np.isnan(own[:, expert].sum(1)))[-_MOST_ROWS:]
        design = np.column_stack([past[rows], own[rows, expert], outcomes[rows]])
        changes = np.count_nonzero(np.diff(outcomes[rows]))
        if min(rows.size / 2, changes) >= design.shape[1] + 3:
            left[expert] = _share_left(design, past.shape[1])
    return left


def _share_left(design: Floats, first: int) -> float:
    """The residual of the last column given all the others, over that given only the `first` of them."""
    gram = design.T @ design
    size = np.sqrt(np.diag(gram)).clip(1e-150)
    residuals = np.linalg.cholesky(gram / size / size[:, None] + 1e-11 * np.eye(size.size))[-1]
    before = np.linalg.norm(residuals[first:])
    return float(residuals[-1] / before) if before > 1e-3 else np.nan
