"""A schedule as the sequence of steps that a model takes."""

from typing import NamedTuple

import numpy as np

from hannan.numerics.arrays import Codes, Integers
from hannan.numerics.compiled import Kernel
from hannan.schedule.rounds import NEVER, Schedule


class Events(NamedTuple):
    """In `steps`, the value `row` means forecast that row, and `~row` means learn its outcome.

    Between the two, the row's ticket is kept at index `ticket_row[row]` of a table with `ticket_rows` rows. Indices
    are reused, so memory grows only with the number of forecasts that are open at once.
    """

    steps: Codes
    tasks: Integers  # where each run of whole pools starts and ends; these share nothing, so can run at once
    ticket_row: Codes
    ticket_rows: int


def order_events(schedule: Schedule, already_issued: int = 0, tasks: int = 1) -> Events:
    """The first `already_issued` rows were forecast earlier, and their tickets come first."""
    steps, round_starts = _sort_steps(schedule.round, schedule.release, schedule.pool_of_round.size, already_issued)
    pool_starts = np.append(round_starts[np.flatnonzero(np.diff(schedule.pool_of_round, prepend=-1))], steps.size)
    even_cuts = np.linspace(0, steps.size, tasks + 1)
    cuts = np.unique(pool_starts[np.abs(pool_starts[:, None] - even_cuts).argmin(0)])
    ticket_row = np.arange(schedule.round.size, dtype=np.int32)
    return Events(steps, cuts, ticket_row, _assign_ticket_rows(steps, cuts, ticket_row, already_issued))


@Kernel
def _sort_steps(rounds: Codes, release: Codes, round_count: int, already_issued: int) -> tuple[Codes, Integers]:
    """A counting sort: each round learns what has been released, and then forecasts."""
    cursor = np.zeros(2 * round_count + 1, np.int64)
    for row in range(rounds.size):
        cursor[2 * rounds[row] + 2] += row >= already_issued
        if release[row] != NEVER:
            cursor[2 * release[row] + 1] += 1
    round_starts = np.empty(round_count, np.int64)
    for bucket in range(2 * round_count):
        if bucket % 2 == 0:
            round_starts[bucket // 2] = cursor[bucket]
        cursor[bucket + 1] += cursor[bucket]
    steps = np.empty(cursor[-1], np.int32)
    for row in range(rounds.size):
        if row >= already_issued:
            steps[cursor[2 * rounds[row] + 1]] = row
            cursor[2 * rounds[row] + 1] += 1
        if release[row] != NEVER:
            steps[cursor[2 * release[row]]] = ~row
            cursor[2 * release[row]] += 1
    return steps, round_starts


@Kernel
def _assign_ticket_rows(steps: Codes, cuts: Integers, ticket_row: Codes, ticket_rows: int) -> int:
    vacated = np.empty(ticket_row.size, np.int32)
    for task in range(cuts.size - 1):
        vacant = 0
        for row in steps[cuts[task] : cuts[task + 1]]:
            if row < 0:
                vacated[vacant] = ticket_row[~row]
                vacant += 1
            elif vacant:
                vacant -= 1
                ticket_row[row] = vacated[vacant]
            else:
                ticket_row[row] = ticket_rows
                ticket_rows += 1
    return ticket_rows
