"""Issue a price or a probability each round, and keep a ticket until its outcome comes."""

import math
from collections.abc import Callable, Hashable, Mapping
from copy import deepcopy
from typing import Any, Generic, Protocol, Self, TypeVar

import numpy as np

from hannan.errors import InputError
from hannan.numerics.arrays import Codes, Floats, as_floats
from hannan.numerics.compiled import Box, Kernel, box, method
from hannan.numerics.draws import checked_seed, stream_of, uniform
from hannan.numerics.state import width
from hannan.online.waiting import MAX_OPEN, WaitingKeys
from hannan.schedule.events import order_events
from hannan.schedule.rounds import NEVER, Clock, Schedule, plan
from hannan.schedule.timing import Timing
from hannan.storage.learned import copy_by_name, learned_by

ISSUED, CHANCE = range(2)  # every ticket starts with what was issued, and the probability of that
FOREVER = 2**62


class ScalarModel(Protocol):
    """A `NamedTuple` that learns to issue a number each round: a seller's model or a calibrator's."""

    @property
    def ticket_type(self) -> np.dtype[Any]:
        """The fields of a ticket. The first is what was issued; the last hold the row's context, if it has any."""

    @property
    def outputs(self) -> int:
        """How many of a ticket's first fields are returned to the caller."""

    @property
    def lasts_until(self) -> int:
        """The number of tickets issued at which the grid must be refined or reviewed."""

    def refined(self) -> Self:
        """The model that takes over at `lasts_until`, perhaps on another grid."""

    def shaped_as(self, saved: Mapping[str, Any]) -> Self:
        """This new model, on any grid that the `saved` arrays record. Refinements are made afterwards."""

    def is_sound(self) -> bool:
        """Whether every stored index is in range. A loaded file is checked by this before compiled code reads it."""

    @method
    def fill_ticket(self, given: float, draw: float, ticket: Floats) -> None:
        """Choose what to issue, from the caller's input `given` and a uniform `draw`, and write it to `ticket`."""

    @method
    def close_ticket(self, ticket: Floats, outcome: float) -> None:
        """Learn the outcome of a ticket. NaN closes it without learning."""


AnyModel = TypeVar("AnyModel", bound=ScalarModel)
RunArrays = tuple[Floats, Floats, Floats, Floats, Floats]  # given, context, outcomes, tickets and outputs
Compiled = tuple[Any, Callable[..., tuple[float, float]], Callable[..., bool]]


class OnlineDriver(Generic[AnyModel]):
    """Runs a `ScalarModel`: a row at a time under keys, or a table at once."""

    def __init__(self, model: AnyModel, seed: int | None, max_open: int = MAX_OPEN) -> None:
        self.waiting, self.seed, self.issued = WaitingKeys(max_open), checked_seed(seed), 0
        self.tickets = np.zeros((0, width(model.ticket_type)))
        self.use(model)

    def use(self, model: AnyModel) -> None:
        self.model, self._lasts_until = model, model.lasts_until
        self._compiled: Compiled | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_compiled": None}

    def copy(self) -> "OnlineDriver[AnyModel]":
        """A copy of what has been learned, without the open tickets."""
        twin = OnlineDriver(deepcopy(self.model), self.seed, self.waiting.limit)
        twin.issued = self.issued
        return twin

    def learned(self) -> dict[str, Any]:
        """What a saved state holds of the model."""
        return learned_by(self.model)

    def restore(self, learned: Mapping[str, Any], issued: int) -> bool:
        """Copy what was `learned` into the model, which is new. Returns whether every array was there."""
        model = self.model.shaped_as(learned)
        while issued > model.lasts_until:
            model = model.refined()
        complete, self.issued = copy_by_name(learned, learned_by(model)), issued
        self.use(model)
        return complete

    def is_sound(self) -> bool:
        return self.model.is_sound()

    def issue(self, given: float, key: Hashable) -> tuple[float, float]:
        """Open a ticket under `key`, which must be free. Returns the number issued, and its probability."""
        waiting = self.waiting
        if not waiting.vacant or self.issued == self._lasts_until:
            self._make_room()
        boxed, issue, _ = self._compiled or self._compile()
        waiting.rows[key] = row = waiting.vacant.pop()
        self.issued = (number := self.issued) + 1
        return issue(boxed, number, row, given)

    def issue_with(self, context: Floats, given: float, key: Hashable) -> Floats:
        """`issue`, for a row that has a context, such as its groups. Returns the ticket."""
        self._make_room()
        ticket: Floats = self.tickets[self.waiting.vacant[-1]]
        ticket[ticket.size - context.size :] = context
        self.issue(given, key)
        return ticket

    def settle(self, key: Hashable, outcome: float, issued: float = math.nan) -> bool:
        """Learn the outcome for `key`. Returns False, and does nothing, if no ticket there matches `issued`."""
        waiting = self.waiting
        row = waiting.rows.get(key)
        boxed, _, settle = self._compiled or self._compile()
        if row is None or not settle(boxed, row, outcome, issued):
            return False
        waiting.vacant.append(waiting.rows.pop(key))
        return True

    def hold(self, keys: list[Hashable], tickets: Floats) -> None:
        """Replace the open tickets with these."""
        self.waiting.hold(keys)
        self.tickets, self._compiled = tickets, None

    def run(
        self, schedule: Schedule, given: Floats, outcomes: Floats, waiting: Floats, context: Floats | None = None
    ) -> tuple[Floats, Floats]:
        """Run many rows at once. The first `len(waiting)` were issued earlier, and `waiting` holds their tickets.

        Returns the model's `outputs`, a row for each, and the tickets that are still open.
        """
        events, outputs = order_events(schedule, len(waiting)), self.model.outputs
        context = np.zeros((given.size, 0)) if context is None else as_floats(context)
        tickets, out = np.zeros((events.ticket_rows, width(self.model.ticket_type))), np.empty((outputs, given.size))
        tickets[: len(waiting)], out[:, : len(waiting)] = waiting, waiting[:, :outputs].T
        self._run_steps(events.steps, events.ticket_row, (given, context, outcomes, tickets, out))
        return out, tickets[events.ticket_row[schedule.release == NEVER]]

    def _run_steps(self, steps: Codes, ticket_row: Codes, arrays: RunArrays) -> None:
        stream = stream_of(self.seed)
        while True:
            done, self.issued = _run(self.model, stream, self.issued, self._lasts_until, steps, ticket_row, *arrays)
            if not (steps := steps[done:]).size:
                return
            self.use(self.model.refined())

    def conclude(self, waiting: Floats, outcomes: Floats) -> None:
        """Learn the outcomes of the tickets that `run` left open."""
        if outcomes.size:
            first = np.zeros(outcomes.size, np.int32)
            self.run(Schedule(first, first, np.zeros(1, np.int32), first), outcomes, outcomes, waiting)

    def play(self, given: Floats, outcomes: Floats, timing: Timing, context: Floats | None = None) -> Floats:
        """`run` and `conclude`, for rows in order."""
        if timing.needs_dates:
            raise InputError("Arrays have no dates, so give block and delay as numbers of rounds.")
        positions = np.arange(given.size, dtype=np.float64)
        schedule = plan_one_series(Clock(positions, positions), timing)
        out, waiting = self.run(schedule, given, outcomes, self.tickets[:0], context)
        self.conclude(waiting, outcomes[schedule.release == NEVER])
        return out

    def _compile(self) -> Compiled:
        boxed = box((self.model, self.tickets, stream_of(self.seed)))
        self._compiled = boxed, _issue.bind(boxed, 0, 0, 0.0), _settle.bind(boxed, 0, 0.0, 0.0)
        return self._compiled

    def _make_room(self) -> None:
        if (more := self.waiting.next_capacity - len(self.tickets)) > 0:
            self.tickets, self._compiled = np.pad(self.tickets, ((0, more), (0, 0))), None
        self.waiting.make_room(lambda key: self.settle(key, math.nan))
        while self.issued == self._lasts_until:
            self.use(self.model.refined())


def plan_one_series(clock: Clock, timing: Timing) -> Schedule:
    only = np.zeros(clock.time.size, np.int32)
    return plan(clock, timing, only, only)


_Boxed = Box[tuple[ScalarModel, Floats, int]]


@Kernel
def _issue(boxed: _Boxed, number: int, ticket_row: int, given: float) -> tuple[float, float]:
    model, tickets, stream = boxed.content
    model.fill_ticket(given, uniform(stream, number), tickets[ticket_row])
    return tickets[ticket_row, ISSUED], tickets[ticket_row, CHANCE]


@Kernel
def _settle(boxed: _Boxed, ticket_row: int, outcome: float, issued: float) -> bool:
    model, tickets, _ = boxed.content
    if abs(tickets[ticket_row, ISSUED] - issued) > 0:
        return False
    model.close_ticket(tickets[ticket_row], outcome)
    return True


@Kernel
def _run(
    model: ScalarModel,
    stream: int,
    issued: int,
    lasts_until: int,
    steps: Codes,
    ticket_row: Codes,
    given: Floats,
    context: Floats,
    outcomes: Floats,
    tickets: Floats,
    out: Floats,
) -> tuple[int, int]:
    for done in range(steps.size):
        row = steps[done]
        if row < 0:
            model.close_ticket(tickets[ticket_row[~row]], outcomes[~row])
        elif issued == lasts_until:
            return done, issued
        else:
            place = ticket_row[row]
            for k in range(context.shape[1]):
                tickets[place, k - context.shape[1]] = context[row, k]
            model.fill_ticket(given[row], uniform(stream, issued), tickets[place])
            for k in range(len(out)):
                out[k, row] = tickets[place, k]
            issued += 1
    return steps.size, issued
