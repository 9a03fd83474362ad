"""The stages of `auto`, in their order."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hannan.forecast.auto import correct, effects, history, mix, screen, stack, stage
from hannan.forecast.auto.blend import Blend
from hannan.forecast.auto.faults import Faults
from hannan.forecast.auto.guard import Guard
from hannan.forecast.auto.ridge import prepare_regressions
from hannan.forecast.auto.shrink import Shrink
from hannan.forecast.auto.stage import CANDIDATES, MEAN, MIXES, Forecast, Row, Slots, Task
from hannan.forecast.auto.summary import explain_mean_and_median, keep_within, summarise
from hannan.forecast.auto.switches import Switches
from hannan.forecast.auto.trust import Trust
from hannan.forecast.auto.winsorise import Winsorise
from hannan.forecast.model import EXPERT_SCREENED, OUTCOME_FAULTY, OUTCOME_SCREENED, Cells, Sizes
from hannan.losses import Absolute, Loss, Pinball, Square, at_level, is_for_probabilities
from hannan.losses.built_in import as_built_in
from hannan.numerics.arrays import Floats
from hannan.numerics.compiled import inline, substituted
from hannan.numerics.machine import as_record, larger, smaller, unsigned, window
from hannan.numerics.state import record, versioned, width
from hannan.numerics.vector import HUGE, fill

if TYPE_CHECKING:
    from hannan.forecast.setup import Setup

_FIELDS = stage.TICKET | screen.TICKET | history.TICKET | mix.TICKET | stack.TICKET | correct.TICKET
TICKET = record(**_FIELDS)
_WIDTH = width(TICKET)
_OFFSET, _HALF_WIDTH, _LEVELS = -3, -2, -1  # a quantile's ticket ends with the shape of its case


class Scratch(NamedTuple):
    kept: Floats
    awake: Floats
    work: Floats
    shares: Floats
    summary: NDArray[Any]
    feedback: NDArray[Any]
    ticket: NDArray[Any]  # empty: it gives compiled code the ticket's type


@versioned(2)
class Auto(NamedTuple):
    """Screen the inputs, mix the experts several ways, blend the mixes, correct the blend, and guard the result."""

    screen: screen.Screen
    faults: Faults
    winsorise: Winsorise
    history: history.History
    mix: mix.Mix
    blend: Blend
    effects: effects.Effects
    stack: stack.Stack
    correct: correct.Correct
    shrink: Shrink
    trust: Trust
    guard: Guard

    on: Switches
    loss: Loss
    task: Task
    low: float
    high: float
    cells: Cells
    scratch: Scratch

    @staticmethod
    def start(setup: "Setup", cells: Cells, sizes: Sizes) -> "Auto":
        degree = {Square: 2, Absolute: 1, Pinball: 1}.get(type(setup.loss), 0)
        records = np.zeros(1, stage.SUMMARY), np.zeros(1, stage.FEEDBACK), np.zeros(0, TICKET)
        kept, awake, work = np.zeros((3, sizes.experts))
        return Auto(
            screen=screen.Screen(),
            faults=Faults.start(sizes),
            winsorise=Winsorise(),
            history=history.History.start(sizes),
            mix=mix.Mix.start(sizes),
            blend=Blend.start(sizes),
            effects=effects.Effects.start(sizes, len(setup.covariates)),
            stack=stack.Stack.start(sizes),
            correct=correct.Correct.start(sizes),
            shrink=Shrink(),
            trust=Trust.start(sizes),
            guard=Guard.start(sizes),
            on=setup.stages,
            loss=as_built_in(setup.loss),
            task=Task(
                degree,
                is_for_probabilities(setup.loss),
                setup.shared,
                setup.forecast_type == "quantiles",
                len(setup.covariates),
            ),
            low=setup.low,
            high=setup.high,
            cells=cells,
            scratch=Scratch(kept, awake, work, np.zeros(CANDIDATES), *records),
        )

    @property
    def ticket_type(self) -> np.dtype[Any]:
        case = {"case": (3,)} if self.task.quantiles else {}
        return record(**_FIELDS, **effects.ticket_fields(self.task.covariates), **case)

    def predict(self, cell: int, experts: Floats, ticket: Floats) -> tuple[float, int]:
        row, on = row_of(self, cell, experts, ticket), self.on
        history.close_rounds(row)
        row.ticket.low, row.ticket.high, row.summary.screened = -HUGE, HUGE, keep_within(row, -HUGE, HUGE)
        summarise(row)
        if not row.summary.present:
            row.ticket.forecast = np.nan
            return np.nan, 0
        forecast = Forecast(row.summary.mean, 0.0)
        forecast = self.screen.forward(row, forecast) if on.screen else forecast
        _start_from(row, forecast)
        forecast = self.faults.forward(row, forecast) if on.faults else forecast
        forecast = self.history.forward(row, forecast) if on.history else forecast
        forecast = self.mix.forward(row, forecast) if on.mix else forecast
        forecast = self.blend.forward(row, forecast) if on.blend else forecast
        row.ticket.centre = forecast.mixed - row.ticket.offset
        forecast = self.effects.forward(row, forecast) if on.effects else forecast
        forecast = self.stack.forward(row, forecast) if on.stack else forecast
        forecast = self.correct.forward(row, forecast) if on.correct else forecast
        row.ticket.corrected = forecast.mixed + forecast.correction
        forecast = self.shrink.forward(row, forecast) if on.shrink else forecast
        forecast = self.trust.forward(row, forecast) if on.trust else forecast
        forecast = self.guard.forward(row, forecast) if on.guard else forecast
        row.ticket.forecast = smaller(larger(forecast.mixed + forecast.correction, self.low), self.high)
        return row.ticket.forecast, EXPERT_SCREENED if row.summary.screened else 0

    def explain(self, cell: int, experts: Floats, ticket: Floats, weights: Floats) -> None:
        row, on = row_of(self, cell, experts, ticket), self.on
        fill(weights, 0.0)
        fill(row.shares, 0.0)
        share = self.guard.explain(row, 1.0, weights) if on.guard else 1.0
        share = self.trust.explain(row, share, weights) if on.trust else share
        share = self.shrink.explain(row, share, weights) if on.shrink else share
        share = self.blend.explain(row, share, weights) if on.blend else share
        share = self.mix.explain(row, share, weights) if on.mix else share
        row.shares[MEAN] += share
        explain_mean_and_median(row, weights)

    def observe(self, cell: int, experts: Floats, outcome: float, ticket: Floats) -> int:
        row, on, feedback = row_of(self, cell, experts, ticket), self.on, self.scratch.feedback[0]
        loss = at_level(self.loss, self.cells.level[cell])
        row.summary.screened = keep_within(row, row.ticket.low, row.ticket.high)
        feedback.outcome, feedback.target, feedback.is_faulty, feedback.is_outlier = outcome, outcome, False, False
        if on.screen:
            self.screen.update(row, loss, feedback)
        if on.faults:
            self.faults.update(row, loss, feedback)
        if on.guard:  # the bound is on the outcomes as they came
            self.guard.update(row, loss, feedback)
        if on.winsorise and not feedback.is_faulty:
            self.winsorise.update(row, loss, feedback)
        history.weigh_row(row, loss, feedback, row.extra[_LEVELS] if self.task.quantiles else 1.0)
        prepare_regressions(row, loss, feedback)
        if on.effects:
            self.effects.update(row, loss, feedback)
        if feedback.is_faulty:
            return OUTCOME_FAULTY
        if on.history:
            self.history.update(row, loss, feedback)
        if on.mix:
            self.mix.update(row, loss, feedback)
        if on.blend:
            self.blend.update(row, loss, feedback)
        if on.stack:
            self.stack.update(row, loss, feedback)
        if on.correct:
            self.correct.update(row, loss, feedback)
        if on.trust:
            self.trust.update(row, loss, feedback)
        return OUTCOME_SCREENED if feedback.is_outlier else 0


@substituted
def row_of(model: Auto, cell: int, experts: Floats, ticket: Floats) -> Row:
    cells, scratch, past, n = model.cells, model.scratch, model.history, experts.size
    pool, series = unsigned(cells.pool[cell]), unsigned(cells.series[cell])
    own = Slots(unsigned(cell), series, unsigned(cells.pool_horizon[cell]), pool)
    return Row(
        model.task,
        Slots(pool, pool, pool, pool) if model.task.shared else own,
        own.cell,
        cells.horizon[cell],
        cells.level[cell],
        experts,
        window(scratch.kept, 0, n),
        window(scratch.awake, 0, n),
        window(scratch.work, 0, n),
        window(scratch.shares, 0, CANDIDATES),
        scratch.summary[0],
        as_record(ticket, scratch.ticket),
        window(ticket, _WIDTH, ticket.size - _WIDTH),
        past.cells[cell],
        past.series[series],
        past.pool_horizons[own.pool_horizon],
        past.pools[pool],
    )


@inline
def _start_from(row: Row, forecast: Forecast) -> None:
    """What later stages read where an earlier one is switched off."""
    ticket, quantiles = row.ticket, row.task.quantiles
    ticket.blend, ticket.sample_weight, row.summary.lean_to_mean = forecast.mixed, 1.0, 0.5
    ticket.offset, ticket.effect, ticket.stack = row.extra[_OFFSET] if quantiles else 0.0, 0.0, 0.0
    ticket.apart = ticket.spread + (row.extra[_HALF_WIDTH] if quantiles else 0.0) + 1e-3 * abs(ticket.median)
    ticket.unit = ticket.usual = ticket.steady = ticket.apart
    for k in range(CANDIDATES):
        row.ticket.candidates[k], row.summary.ready[k] = forecast.mixed, k >= MIXES
