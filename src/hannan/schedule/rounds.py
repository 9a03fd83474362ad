"""Which round forecasts each row, and which round may first use its outcome."""

from typing import NamedTuple

import numpy as np

from hannan.numerics.arrays import Codes, Floats, count, last_rows, rank, rank_pairs, rank_within
from hannan.schedule.timing import DAY, Timing

NEVER = -1
_MONDAY = 4  # days from 1970-01-01 to the first one


class Clock(NamedTuple):
    """Each row's times. `wall` is the local clock time, which decides the calendar day."""

    time: Floats
    wall: Floats
    issued: Floats | None = None
    known: Floats | None = None


class Schedule(NamedTuple):
    """Rounds are numbered pool after pool, so that nothing in one pool depends on another."""

    round: Codes
    release: Codes  # the first round that may use the row's outcome, or NEVER if none in the table may
    pool_of_round: Codes
    horizon: Codes  # the row's index among the times that its round forecasts for its series, from 0


def plan(clock: Clock, timing: Timing, pool: Codes, series: Codes, scope: Codes | None = None) -> Schedule:
    """An outcome is not known while an issue in its `scope`, the whole table by default, still forecasts its time."""
    times = rank(clock.time)
    if clock.issued is not None:
        issues = rank(clock.issued)
    elif timing.block_days:
        issues = rank(_calendar_block(clock.wall, timing))
    else:
        issues = rank_within(pool, times) // timing.block_times if timing.block_times > 1 else times
    rounds = rank_pairs(pool, issues)
    pool_of_round = pool[last_rows(rounds)]

    release = rounds + 1
    if clock.issued is not None or clock.known is not None or timing.delay_duration:
        targets = times if scope is None else rank_pairs(scope, times)
        issued, known = _moments(clock, timing, targets)
        release = np.maximum(release, _first_informed(issued, known, pool, rounds, pool_of_round))
    release += min(timing.delay_rounds, pool_of_round.size)
    pool_ends = np.searchsorted(pool_of_round, np.arange(count(pool)), "right").astype(np.int32)
    release[release >= pool_ends[pool]] = NEVER

    horizon = np.zeros_like(rounds) if issues is times else rank_within(rank_pairs(series, issues), times)
    return Schedule(rounds, release, pool_of_round, horizon)


def _calendar_block(wall: Floats, timing: Timing) -> Floats:
    """The local midnight that starts each row's day or week."""
    return wall - (wall - _MONDAY * DAY) % (timing.block_days * DAY)


def _moments(clock: Clock, timing: Timing, targets: Codes) -> tuple[Floats, Floats]:
    """When each row is issued, and the earliest issue that may use its outcome."""
    by_calendar = clock.issued is None and clock.known is None and not timing.delay_duration % DAY
    time = clock.wall if by_calendar else clock.time  # a delay of a day is a day, even one of 25 hours
    known = (time if clock.known is None else clock.known) + timing.delay_duration
    if clock.issued is None:  # a round is then issued just before its first time
        issued = time - (clock.wall - _calendar_block(clock.wall, timing)) if timing.block_days else time
        return issued, np.nextafter(known, np.inf)
    last_issue = np.full(count(targets), -np.inf)
    np.maximum.at(last_issue, targets, clock.issued)
    return clock.issued, np.maximum(known, np.nextafter(last_issue, np.inf)[targets])


def _first_informed(issued: Floats, known: Floats, pool: Codes, rounds: Codes, pool_of_round: Codes) -> Codes:
    """The first round of each row's pool that is issued once its outcome is known."""
    starts = np.full(pool_of_round.size, np.inf)
    np.minimum.at(starts, rounds, issued)
    moments = np.unique(starts)
    stride = np.int64(moments.size + 1)
    round_keys = np.minimum.accumulate((pool_of_round * stride + np.searchsorted(moments, starts))[::-1])[::-1]
    return np.searchsorted(round_keys, pool * stride + np.searchsorted(moments, known)).astype(np.int32)
