"""A combiner's whole state, and its passes over panels."""

import operator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hannan.forecast.auto import Auto
from hannan.forecast.cases import case_shapes, make_coherent
from hannan.forecast.drive import NO_CONTEXT, Batch, Progress, drive, workers
from hannan.forecast.hierarchy.reconcile import reconcile
from hannan.forecast.intervals import Tracker, nest, tracker_rows
from hannan.forecast.mixture import Mixture
from hannan.forecast.model import OUTCOME_FAULTY, Cells, Model, Sizes
from hannan.forecast.panel import Panel
from hannan.forecast.setup import Setup
from hannan.forecast.slots import SlotIndex
from hannan.numerics.arrays import Codes, Floats, Integers, last_rows, rank
from hannan.numerics.state import learned_arrays, map_fields, restore, versions, width
from hannan.rules import Aggregating
from hannan.schedule import NEVER, Schedule, order_events, plan


class Issued(NamedTuple):
    """What was issued for each row."""

    forecast: Floats
    ends: Floats  # the quantiles and the intervals' ends, a column for each of `Setup.tails`
    weights: Floats  # without rows, unless they were asked for
    flags: NDArray[np.uint8]


@dataclass(frozen=True)
class Pass:
    """A run over a panel, stopped after its last forecast."""

    issued: Issued
    schedule: Schedule
    batches: list[Batch]  # one for each of the engine's models

    @property
    def waiting(self) -> Integers:
        """The rows whose outcomes no forecast could use yet."""
        return np.flatnonzero(self.schedule.release == NEVER)

    def tickets(self, rows: Integers) -> list[Floats]:
        return [batch.tickets[batch.ticket_row[rows]] for batch in self.batches]


class Engine:
    """Holds `models`: first the one that combines, then a tracker for each quantile and each end of an interval."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.slots = SlotIndex(setup)
        self.models: list[Model] = []
        self._room = Sizes(0, 0, 0, 0, 0)
        self._laid_out = 0

    @property
    def versions(self) -> dict[str, int]:
        """The versions of the stages and rules that are past version 1. Empty until `make_room` has made the models."""
        return {
            name: version for k, model in enumerate(self.models) for name, version in versions(model, str(k)).items()
        }

    def make_room(self, experts: int, spare: int = 1) -> bool:
        """Grow the models to fit the slots, to `spare` times the size needed. Returns whether they had to grow.

        A new expert, series or horizon starts as if it had slept all along.
        """
        needed, setup = self.slots.sizes(experts), self.setup
        if outgrown := not self.models or any(map(operator.gt, needed, self._room)):
            self._room = room = Sizes(*(spare * size for size in needed[:-1]), experts)  # type: ignore[call-arg]
            self._cells = Cells(*np.zeros((4, room.cells), np.int32), np.zeros(room.cells))  # type: ignore[call-arg]
            grown: list[Model] = [
                Auto.start(setup, self._cells, room)
                if setup.rule is None
                else Mixture.start(setup, setup.rule, self._cells, room)
            ]
            grown += [Tracker.start(setup, level, self._cells, room) for level in setup.tails]
            for old, new in zip(self.models, grown, strict=False):
                restore(new, learned_arrays(old))
            self.models, self._laid_out = grown, 0
        self.slots.lay_out(self._cells, self._laid_out)
        self._laid_out = needed.cells
        return outgrown

    def locate(self, panel: Panel) -> tuple[Schedule, Codes]:
        """The panel's schedule, and the cell of each row."""
        series_levels = self.slots.series_levels_of(panel)
        pools = rank(np.array(self.slots.pool_of_series_level, np.int32)[series_levels])
        schedule = plan(panel.clock, self.setup.timing, pools, panel.series.codes, panel.pool.codes)
        if panel.horizon is not None:
            schedule = schedule._replace(horizon=np.where(panel.horizon < 0, schedule.horizon, panel.horizon))
        return schedule, self.slots.cells_of(series_levels, schedule.horizon)

    def run(
        self,
        panel: Panel,
        held: list[Floats] | None = None,
        keep_weights: bool = False,
        progress: Progress | None = None,
    ) -> Pass:
        """Forecast every row, learning as the schedule allows.

        `held` has, for each model, the tickets of the panel's first rows, which an earlier pass left waiting.
        """
        schedule, cell = self.locate(panel)
        self.make_room(len(panel.names))
        already_issued = len(held[0]) if held else 0
        events = order_events(schedule, already_issued, workers(panel.experts.size))
        batches: list[Batch] = []

        def run_model(inputs: Floats, weighed: bool, context: Floats = NO_CONTEXT) -> Batch:
            model, forecast = self.models[len(batches)], np.empty(len(panel))
            tickets = np.zeros((events.ticket_rows, width(model.ticket_type)))
            if held:
                earlier = held[len(batches)]
                tickets[:already_issued, : earlier.shape[1]], forecast[:already_issued] = earlier, earlier[:, 0]
            weights = np.zeros((len(panel) if weighed else 0, inputs.shape[1]))
            flags = np.zeros(len(panel), np.uint8)
            outcomes = _sound_outcomes(batches[0]) if batches else panel.outcomes
            batches.append(Batch(inputs, outcomes, cell, events.ticket_row, tickets, forecast, flags, weights, context))
            if isinstance(model, Auto) and panel.sample_weights is not None:
                batches[-1] = batches[-1]._replace(sample_weights=np.nan_to_num(panel.sample_weights, nan=1.0))
            report = (lambda share: progress(share / len(self.models))) if progress else None
            drive(model, batches[-1], events.steps, events.tasks, report)
            return batches[-1]

        substitutes = self.setup.forecast_type == "classes" and isinstance(self.setup.rule, Aggregating)
        main = run_model(panel.experts, keep_weights or substitutes, self._context(panel))
        forecast = make_coherent(self.setup, panel, main.forecast, main.weights)
        if self.setup.hierarchy and already_issued < len(panel):
            new = np.arange(already_issued, len(panel))
            forecast, own = forecast.copy(), panel.take(new) if already_issued else panel
            forecast[new] = reconcile(self.setup.hierarchy, own, forecast[new], self.setup.low)
        ends = np.zeros((2, len(panel), len(self.setup.tails)))
        rows = tracker_rows(forecast, panel.experts, panel.quantiles) if self.setup.tails else panel.experts
        for k in range(len(self.setup.tails)):
            tracked = run_model(rows, False)
            ends[0, :, k], ends[1, :, k] = tracked.forecast, tracked.flags
        return Pass(Issued(forecast, nest(ends[0], ends[1], self.setup), main.weights, main.flags), schedule, batches)

    def _context(self, panel: Panel) -> Floats:
        """What `auto` takes besides the experts: the covariates, and the shape of a quantile's case."""
        if self.setup.rule is not None:
            return NO_CONTEXT
        parts = [] if panel.covariates is None else [panel.covariates]
        if self.setup.forecast_type == "quantiles":
            parts.append(case_shapes(panel))
        return np.hstack(parts) if parts else NO_CONTEXT

    def observe_rest(self, finished: Pass) -> None:
        """Take the outcomes that have come, but that no forecast of the pass could use."""
        for model, batch in zip(self.models, finished.batches, strict=True):
            if batch is not finished.batches[0]:
                batch = batch._replace(outcomes=_sound_outcomes(finished.batches[0]))
            drive(model, batch, ~finished.waiting.astype(np.int32))

    def conclude(self, finished: Pass) -> Floats:
        """`observe_rest`, and return the weights as of now, averaged over the cells."""
        self.observe_rest(finished)
        main = finished.batches[0]
        rows = _latest_rows(main.cell, np.where(np.isnan(main.forecast), 0, finished.schedule.round + 1))
        return self.average_weights(main.experts[rows], main.cell[rows])

    def average_weights(self, experts: Floats, cells: Codes) -> Floats:
        weights = _weigh(self.models[0], experts, cells).sum(0)
        return weights / (weights.sum() or 1)  # type: ignore[no-any-return]

    def peek(self, row: Floats, cell: int) -> Floats:
        """The weights that `row` would get now. A forecast closes the open round, so this works on a copy."""
        copy = map_fields(self.models[0], lambda _, value: value.copy() if isinstance(value, np.ndarray) else value)
        return _weigh(copy, row[None].copy(), np.array([cell], np.int32))[0]  # type: ignore[no-any-return]


def _sound_outcomes(main: Batch) -> Floats:
    """Without those that the first model took for faults, which would widen the intervals for long after."""
    return np.where(main.flags & OUTCOME_FAULTY, np.nan, main.outcomes)


def _weigh(model: Model, experts: Floats, cells: Codes) -> Floats:
    rows = cells.size
    ticket_rows, tickets = np.zeros(rows, np.int32), np.zeros((1, width(model.ticket_type)))
    written = np.empty(rows), np.zeros(rows, np.uint8), np.zeros(experts.shape)
    drive(model, Batch(experts, np.empty(rows), cells, ticket_rows, tickets, *written), np.arange(rows, dtype=np.int32))
    return written[2]


def _latest_rows(cells: Codes, rounds: Codes) -> Integers:
    latest = np.zeros(cells.max() + 1, np.int32)
    np.maximum.at(latest, cells, rounds)
    rows = np.flatnonzero(rounds == latest[cells])
    return rows[last_rows(rank(cells[rows]))]
