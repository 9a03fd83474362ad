"""Pull in an outcome that is far from every expert."""

from typing import Any, NamedTuple

from hannan.forecast.auto.history import ABSURD, FEWEST_ROUNDS
from hannan.forecast.auto.stage import Row
from hannan.forecast.auto.summary import foresaw
from hannan.losses import Loss
from hannan.numerics.state import versioned
from hannan.numerics.vector import gap


@versioned(2)
class Winsorise(NamedTuple):
    """An outcome over `far` error scales from the forecast is learned as if it were just that far.

    One that a kept expert foresaw is learned as it is, and so is one that follows `run` outliers on the same side.
    """

    far: float = 8.0
    run: float = 2.0

    def update(self, row: Row, loss: Loss, feedback: Any) -> None:
        ticket, outcome = row.ticket, feedback.outcome
        miss = outcome - ticket.centre
        reach = self.far * max(ticket.scale, ticket.spread + abs(ticket.offset), abs(gap(ticket.blend, ticket.median)))
        if row.cell.age < FEWEST_ROUNDS and reach:
            reach = max(reach, ABSURD * abs(ticket.blend))
        if abs(miss) <= reach or not reach or row.task.probabilities or foresaw(row.kept, outcome, abs(miss)):
            return
        side, foreseen = 1.0 if miss > 0 else -1.0, foresaw(row.experts, outcome, abs(miss))
        if not foreseen:
            row.cell.sum_outlier_side += side
            if row.cell.outlier_run * side >= self.run:
                return
        feedback.target, feedback.is_outlier = ticket.centre + side * reach, not foreseen
