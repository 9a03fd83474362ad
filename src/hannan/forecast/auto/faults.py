"""Tell the outcomes of a faulty feed from real ones."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hannan.forecast.auto.history import FEWEST_ROUNDS, MANYFOLD
from hannan.forecast.auto.stage import Forecast, Row
from hannan.forecast.auto.summary import foresaw
from hannan.forecast.model import Sizes
from hannan.losses import Loss
from hannan.numerics.compiled import inline
from hannan.numerics.state import record
from hannan.numerics.vector import gap

LONGEST_FAULT = 14  # rounds
_ABSURD_SCALES, _VANISHED_SCALES, _ZERO_SCALES = 8.0, 5.0, 2.5  # the least miss, in error scales
_RARE_REPEAT = 1e-4  # the chance of a run of equal outcomes, below which the feed is taken to be stuck
_RARE_DROP = 0.05  # the share of rounds

_FEED = record(
    *("rounds", "last", "repeats", "drops", "surprise", "run"),
    *("rows", "sum_outcome", "sum_repeats", "sum_drops", "sum_suspects"),
)


class Faults(NamedTuple):
    """An outcome is faulty if it is absurd, has vanished or is stuck. No stage but the guard then learns from it.

    It is absurd if it is many times both the forecast and the earlier outcomes. It has vanished if it is a small
    fraction of the forecast, or of the other sign, in a series where that is rare. It is stuck if it repeats the last
    more often than the series' own repeats explain. One that an expert foresaw is real, unless it repeats a fault, and
    so is whatever lasts beyond `LONGEST_FAULT` rounds.
    """

    feeds: NDArray[Any]  # for each cell

    @staticmethod
    def start(sizes: Sizes) -> "Faults":
        return Faults(np.zeros(sizes.cells, _FEED))

    def forward(self, row: Row, forecast: Forecast) -> Forecast:
        feed = self.feeds[row.own_cell]
        if feed.rows:
            repeated, share = feed.sum_repeats == feed.rows, 1 / feed.rows
            feed.surprise = (
                max(feed.surprise, 1.0) / _repeat_chance(feed)
                if repeated and feed.surprise < 1e9
                else feed.surprise * repeated
            )
            if not 0 < feed.run < LONGEST_FAULT:  # a fault counts once, however long it lasts
                feed.rounds += 1
                feed.repeats += feed.sum_repeats * share
                feed.drops += feed.sum_drops * share
            feed.run = feed.run + 1 if 2 * feed.sum_suspects > feed.rows else 0.0
            feed.last = feed.sum_outcome * share
            feed.rows = feed.sum_outcome = feed.sum_repeats = feed.sum_drops = feed.sum_suspects = 0.0
        return forecast

    def update(self, row: Row, loss: Loss, feedback: Any) -> None:
        if row.task.probabilities:
            return
        feed, ticket, outcome = self.feeds[row.own_cell], row.ticket, feedback.outcome
        miss, scale, known = (
            abs(outcome - ticket.centre),
            max(ticket.scale, row.cell.scale, ticket.spread),
            row.cell.age >= FEWEST_ROUNDS,
        )
        repeats = feed.rounds > 0 and not gap(outcome, feed.last)
        drops = outcome * ticket.centre < ticket.centre**2 / MANYFOLD
        earlier = row.series.largest if row.series.negative else row.series.largest / 2
        absurd = abs(outcome) > MANYFOLD * max(abs(ticket.centre), earlier * known)
        if not (repeats and outcome):
            absurd = absurd and known and earlier > 0 and miss > _ABSURD_SCALES * scale
        rare_drop = drops and feed.drops - (feed.run > 0) < _RARE_DROP * feed.rounds and not row.series.negative
        suspect = absurd or (
            rare_drop
            and known
            and miss > (_VANISHED_SCALES if outcome else _ZERO_SCALES) * scale
            and not ticket.collapsed
        )
        if suspect and not (repeats and feed.run):
            suspect = not foresaw(row.experts, outcome, miss)
        if repeats and outcome and gap(outcome, ticket.median):
            suspect |= (
                feed.run > 0
                or row.cell.outlier_run != 0
                or _repeat_chance(feed) < _RARE_REPEAT * max(feed.surprise, 1.0)
            )
        feedback.is_faulty = suspect and feed.run < LONGEST_FAULT
        feed.rows += 1
        feed.sum_outcome += outcome
        feed.sum_repeats += repeats and outcome != 0
        feed.sum_drops += drops
        feed.sum_suspects += suspect


@inline
def _repeat_chance(feed: Any) -> float:
    return (feed.repeats + 0.5) / (feed.rounds + 1)  # type: ignore[no-any-return]
