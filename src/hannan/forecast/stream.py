"""One model, fed a row at a time from Python, with a log of all that it issues."""

import struct
from collections.abc import Callable
from typing import Any

import numpy as np

from hannan.forecast.model import OUTCOME_FAULTY, Model
from hannan.numerics.arrays import Floats
from hannan.numerics.checked import check_index
from hannan.numerics.compiled import Box, Kernel, box, inline
from hannan.numerics.machine import borrow, unsigned
from hannan.numerics.state import width

# A line of the log holds these, then each expert's forecast, then each one's weight.
FORECAST, OUTCOME, ISSUED, KNOWN, CELL, FLAGS, EXPERTS = range(7)

_Boxed = Box[tuple[Model, Floats, Floats, Floats, Floats, float, float]]


class Stream:
    """A model with fixed-size arrays in one box, so that a call passes little. `grown` makes a larger one.

    `predict(box, line, ticket_row, cell)` forecasts the row in `input_row`, and returns infinity if a value is out
    of range. `observe(box, line, ticket_row, outcome)` settles a line, and returns the outcome, or NaN if it
    was taken for a fault.
    """

    def __init__(self, model: Model, experts: int, lines: int, ticket_rows: int, allowed: tuple[float, float]) -> None:
        self.input_row = np.zeros(experts)
        self.log = np.zeros((lines, EXPERTS + 2 * experts))
        self.tickets = np.zeros((ticket_rows, width(model.ticket_type)))
        self.ticks = np.zeros(1)  # counts forecasts and outcomes, which puts them in order
        self.model, self.allowed = model, allowed
        self._bind()

    def _bind(self) -> None:
        self.box = box((self.model, self.input_row, self.log, self.tickets, self.ticks, *self.allowed))
        self.predict = _predict.bind(self.box, 0, 0, 0)
        self.observe = _observe.bind(self.box, 0, 0, 0.0)
        self.pack: Callable[..., None] = struct.Struct(f"{self.input_row.size}d").pack_into

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("model", "input_row", "log", "tickets", "ticks", "allowed")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._bind()

    @property
    def experts(self) -> Floats:
        return self.log[:, EXPERTS : EXPERTS + self.input_row.size]

    @property
    def weights(self) -> Floats:
        return self.log[:, EXPERTS + self.input_row.size :]

    def preload(self, rows: Floats, columns: dict[int, Floats], tickets: Floats, ticks: float) -> None:
        """Start the log with these rows, and the tickets with these."""
        self.experts[: len(rows)], self.tickets[: len(tickets)], self.ticks[0] = rows, tickets, ticks
        for field, values in columns.items():
            self.log[: len(rows), field] = values

    def grown(self, model: Model, experts: int, lines: int, ticket_rows: int, used: int) -> "Stream":
        new, known = Stream(model, experts, lines, ticket_rows, self.allowed), self.input_row.size
        new.log[:used, : EXPERTS + known] = self.log[:used, : EXPERTS + known]
        new.experts[:used, known:] = np.nan
        new.weights[:used, :known] = self.weights[:used]
        new.tickets[: len(self.tickets), : self.tickets.shape[1]] = self.tickets
        new.ticks[:] = self.ticks
        return new


@Kernel
def _predict(boxed: _Boxed, line: int, ticket_row: int, cell: int) -> float:
    return _predict_line(boxed, line, ticket_row, cell)


@Kernel
def _observe(boxed: _Boxed, line: int, ticket_row: int, outcome: float) -> float:
    return _observe_line(boxed, line, ticket_row, outcome)


@inline
def _predict_line(boxed: _Boxed, line: int, ticket_row: int, cell: int) -> float:
    model, input_row, log, tickets, ticks, low, high = borrow(boxed)
    check_index(line, len(log))
    check_index(ticket_row, len(tickets))
    check_index(cell, model.cells.pool.size)
    entry = log[line]
    for i in range(input_row.size):
        if input_row[i] < low or input_row[i] > high:
            return np.inf
        entry[EXPERTS + i] = input_row[i]
    ticks[0] += 1
    forecast, entry[FLAGS] = model.predict(unsigned(cell), input_row, tickets[ticket_row])
    entry[FORECAST], entry[OUTCOME], entry[ISSUED], entry[KNOWN], entry[CELL] = forecast, np.nan, ticks[0], np.inf, cell
    if not np.isnan(forecast):
        model.explain(unsigned(cell), input_row, tickets[ticket_row], entry[EXPERTS + input_row.size :])
    return forecast  # type: ignore[no-any-return]


@inline
def _observe_line(boxed: _Boxed, line: int, ticket_row: int, outcome: float) -> float:
    model, input_row, log, tickets, ticks, _, _ = borrow(boxed)
    check_index(line, len(log))
    check_index(ticket_row, len(tickets))
    entry = log[line]
    ticks[0] += 1
    entry[OUTCOME], entry[KNOWN] = outcome, ticks[0]
    if not np.isnan(entry[FORECAST] + outcome):
        entry[FLAGS] += model.observe(
            unsigned(entry[CELL]), entry[EXPERTS : EXPERTS + input_row.size], outcome, tickets[ticket_row]
        )
    return np.nan if int(entry[FLAGS]) & OUTCOME_FAULTY else outcome
