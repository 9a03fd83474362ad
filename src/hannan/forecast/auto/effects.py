"""Learn what each covariate adds to the blend."""

from typing import Any, NamedTuple

from hannan.forecast.auto.categories import Categories
from hannan.forecast.auto.curves import NOTES, Curves
from hannan.forecast.auto.limits import within_limits
from hannan.forecast.auto.stage import Forecast, Row
from hannan.forecast.covariates import CATEGORY_STEP
from hannan.forecast.model import Sizes
from hannan.losses import Loss
from hannan.numerics.compiled import inline
from hannan.numerics.machine import window

_WIDTH = NOTES + 2  # for each covariate, the ticket has a curve's notes, the curve's effect and the category's


def ticket_fields(covariates: int) -> dict[str, tuple[int, ...]]:
    return {"covariate_notes": (covariates, _WIDTH), "covariates": (covariates,)} if covariates else {}


class Effects(NamedTuple):
    """The effects add up, and each is fitted to what the others leave, so the cost is linear in the covariates.

    A covariate that has only been 0 or 1 is a category of two. A gap has no effect.
    """

    curves: Curves
    categories: Categories

    @staticmethod
    def start(sizes: Sizes, covariates: int) -> "Effects":
        return Effects(Curves.start(sizes, covariates), Categories.start(sizes, covariates))

    def forward(self, row: Row, forecast: Forecast) -> Forecast:
        if not row.task.covariates:
            return forecast
        effect = 0.0
        for k in range(row.task.covariates):
            value, notes = _value(row, k), window(row.extra, k * _WIDTH, _WIDTH)
            is_number = abs(value) < CATEGORY_STEP
            is_category = abs(value) >= CATEGORY_STEP or (value * (value - 1) == 0 and not self.curves.varies(row, k))
            notes[NOTES] = self.curves.effect(row, k, value, notes) if is_number else 0.0
            notes[NOTES + 1] = self.categories.effect(row, k, value) if is_category else 0.0
            effect += notes[NOTES] + notes[NOTES + 1]
        row.ticket.effect = within_limits(row, forecast.mixed, effect)
        row.ticket.centre += row.ticket.effect
        return Forecast(forecast.mixed, row.ticket.effect)

    def update(self, row: Row, loss: Loss, feedback: Any) -> None:
        for k in range(row.task.covariates):
            value, notes = _value(row, k), window(row.extra, k * _WIDTH, _WIDTH)
            if abs(value) < CATEGORY_STEP and not feedback.is_faulty:
                self.curves.add_outcome(row, k, value, notes, notes[NOTES], feedback)
            if abs(value) >= CATEGORY_STEP or value * (value - 1) == 0:
                self.categories.add_outcome(row, k, value, notes[NOTES + 1], feedback)


@inline
def _value(row: Row, k: int) -> float:
    return row.extra[row.task.covariates * _WIDTH + k]  # type: ignore[no-any-return]
