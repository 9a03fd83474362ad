"""Whether the values themselves show that forecasts were made several steps ahead.

Such forecasts miss the same news several times running, so their errors persist. A learner that is told each outcome
at once would correct them with what nobody knew. Errors may persist for other reasons, so more is asked for: that
the forecasts take in the news only every so many rows, or only some rows late.
"""

from collections.abc import Iterator

import numpy as np

from hannan.numerics.arrays import Codes, Flags, Floats, count, rank, rank_pairs
from hannan.online.look_ahead.history import History, correlations, means_by

_FEWEST_ROWS, _MOST_EXPERTS = 12, 20
_LONGEST_BLOCK, _LONGEST_LAG = 100, 30
_PERSISTENT = 0.2  # the errors' autocorrelation, below which there is little to gain by looking ahead
_SURE = 5.0  # standard errors. Thousands of blocks and starts are tried


def steps_ahead(history: History, calendars: list[Floats]) -> tuple[str, int] | None:
    """("block", N) if N rows were forecast at once, or ("lag", N) if each was forecast N rows ahead.

    `calendars` are ways to number each row's block that are worth trying, such as by its week.
    """
    if len(history) < _FEWEST_ROWS or not history.one_row_a_time:
        return None
    history = history.scaled()
    fullest = np.argsort(np.isnan(history.experts).sum(0), kind="stable")[:_MOST_EXPERTS]
    experts = history.experts[:, fullest]
    step, raw_moves = (values - history.earlier(values) for values in (history.outcomes, experts))
    seasons = _seasons(history, step)
    news, moves, errors = (v - means_by(seasons, v) for v in (step, raw_moves, history.outcomes[:, None] - experts))
    missed = history.earlier(errors)
    persistence, rows = correlations(errors, missed)
    if not (judged := rows >= _FEWEST_ROWS - 2).any() or np.median(persistence[judged]) < _PERSISTENT:
        return None
    errors, missed, moves = errors[:, judged], missed[:, judged], moves[:, judged]
    last_news = history.earlier(news)

    for starts in _flat_blocks(raw_moves, step):
        if not _respond(moves[~starts], last_news[~starts], missed[~starts]):
            return "block", _usual_length(starts)
    best, length = _SURE, 0
    candidates = [np.diff(blocks, prepend=np.nan) != 0 for blocks in calendars]
    for starts in [*candidates, *_periodic_blocks(history, errors, missed)]:
        if (evidence := _evidence_of_resets(history, starts, errors, missed, moves)) > best:
            best, length = evidence, _usual_length(starts)
    if length > 1:
        return "block", length
    lag = 0 if _respond(moves, last_news, missed) else _common_lag(history, moves, news)
    return ("lag", lag) if lag else None


def _seasons(history: History, step: Floats) -> Codes:
    """Number the rows by their series, and by their place in its season if the outcomes have a clear one."""
    lags = range(2, min(_LONGEST_LAG, count(history.position) // 4) + 1)
    if lags:
        strength = correlations(np.column_stack([history.earlier(step, lag) for lag in lags]), step)[0]
        if strength.max() > 0.5:
            return rank_pairs(history.series, history.position % lags[(strength > 0.95 * strength.max()).argmax()])
    return history.series


def _usual_length(starts: Flags) -> int:
    lengths = np.diff(np.flatnonzero(np.append(starts, True)))
    return int(np.bincount(lengths).argmax())


def _respond(moves: Floats, news: Floats, missed: Floats) -> bool:
    """Whether any expert follows the last outcome, as a forecast for one step ahead does."""
    (with_news, rows), (with_error, _) = correlations(moves, news), correlations(moves, missed)
    return bool(((with_news > np.maximum(0.3, 3 / np.sqrt(rows.clip(1)))) & (with_error > 0)).any())


def _flat_blocks(moves: Floats, step: Floats) -> Iterator[Flags]:
    """The starts of blocks of about one length, within which an expert stays the same while the outcome moves."""
    for move in moves.T:
        starts = move != 0
        inner = np.flatnonzero(starts)
        whole = ~np.isnan(move[inner[1:]])  # a series' last block may be cut short
        lengths, first = np.diff(inner)[whole], np.isnan(move[inner[:-1]])[whole]
        if lengths.size < 2 or (usual := np.median(lengths)) < 2 or np.mean(step[~starts] != 0) < 0.5:
            continue
        regular = (np.abs(lengths - usual) <= usual // 10) | (first & (lengths < usual))
        if regular.mean() >= 0.8 and lengths[regular].sum() >= 10 + 10 / usual:
            yield starts


def _periodic_blocks(history: History, errors: Floats, missed: Floats) -> Iterator[Flags]:
    """The few lengths and starts at which the errors jump most, against their usual change."""
    jumps = np.abs(errors - missed)
    jumps = np.nansum(jumps, 1) / (~np.isnan(jumps)).sum(1).clip(1)
    usable = jumps > 0
    if usable.sum() < _FEWEST_ROWS:
        return
    scores = rank(jumps[usable]) / usable.sum()
    scores -= scores.mean()
    clocks: list[Codes] = [history.position]
    if not np.array_equal(by_time := rank(history.time), clocks[0]):
        clocks.append(by_time)
    found = []
    for which, clock in enumerate(clocks):
        positions = clock[usable]
        for length in range(2, min(_LONGEST_BLOCK, count(clock) // 2) + 1):
            phases = positions % length
            excess = np.bincount(phases, scores) / np.sqrt(np.bincount(phases).clip(1))
            found.append((excess.max(), which, length, excess.argmax()))
    for _, which, length, phase in sorted(found, reverse=True)[:4]:
        yield clocks[which] % length == phase


def _evidence_of_resets(history: History, starts: Flags, errors: Floats, missed: Floats, moves: Floats) -> float:
    """How many standard errors more of its last error the typical expert corrects at `starts` than elsewhere.

    The forecast must move by that much, and the error must fall by it: a weekly pattern can mimic either alone.
    """
    if min(starts.sum(), (~starts).sum()) < 4:
        return 0.0
    blocks = np.cumsum(starts)
    phases = np.arange(starts.size) - np.searchsorted(blocks, blocks)
    if history.times(starts) < 8:  # only what sets one series apart from another then counts
        phases = rank(history.time)
    changes, missed, evidence = (moves, missed - errors), missed - means_by(phases, missed), []
    for change in changes:
        change = change - means_by(phases, change)
        (at, at_error), (within, within_error) = (_slopes(missed[rows], change[rows]) for rows in (starts, ~starts))
        agreement = np.sign(np.nan_to_num(missed * change)[starts])  # so that one great jump cannot decide
        plain = (at > 0.4) & (within < at / 2) & (agreement.sum(0) > 0.35 * np.abs(agreement).sum(0))
        evidence.append(np.where(plain, (at - within) / np.hypot(at_error, within_error), 0))
    by_move, by_error = (np.sort(each)[each.size // 2] for each in evidence)
    return float(max(by_move, by_error) if min(by_move, by_error) > 2 else 0)


def _slopes(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Column by column, the slope through zero; and the larger of its plain and its robust standard error."""
    both = ~np.isnan(x + y)
    x, y = np.where(both, x, 0), np.where(both, y, 0)
    squares = (x * x).sum(0).clip(1e-12)
    slopes = (x * y).sum(0) / squares
    misses, spare = (y - slopes * x) ** 2, (both.sum(0) - 2).clip(1e-9)
    variances = np.maximum(misses.sum(0) / squares, (misses * x * x).sum(0) / squares**2 * both.sum(0)) / spare
    return slopes, np.where(spare < 1, np.inf, np.sqrt(variances * (1 + 10 / spare)).clip(1e-6))


def _common_lag(history: History, moves: Floats, step: Floats) -> int:
    """The one number of rows by which most experts trail the outcome, if it is not the length of a season; or 0."""
    lags = range(2, min(_LONGEST_LAG, count(history.position) // 3) + 1)
    if not lags or moves.shape[1] < 2:
        return 0
    earlier = np.column_stack([history.earlier(step, lag) for lag in lags])
    seasonal = correlations(earlier, step)[0]
    trailing = []
    for move in moves.T:
        strength, rows = correlations(earlier, move)
        k = strength.argmax()
        is_sure = strength[k] > max(0.5, _SURE / np.sqrt(max(rows[k], 1))) and seasonal[k] < 0.2
        trailing.append(lags[k] if is_sure else 0)
    votes = np.bincount(trailing)[1:]
    return int(votes.argmax()) + 1 if votes.max(initial=0) >= max(2, moves.shape[1] / 2) else 0
