"""All that a `Combiner` holds in memory: its engine, a line for each forecast, and the keys that wait."""

from collections.abc import Hashable
from copy import copy
from operator import itemgetter
from typing import Any

import numpy as np

from hannan.forecast.engine import Engine, Issued
from hannan.forecast.intake.checks import allowed_range
from hannan.forecast.intervals import nest, tracker_rows
from hannan.forecast.panel import Panel
from hannan.forecast.state.live import Blank, Snapshot
from hannan.forecast.stream import CELL, EXPERTS, FLAGS, FORECAST, ISSUED, KNOWN, OUTCOME, Stream
from hannan.numerics.arrays import Floats
from hannan.online.waiting import MAX_OPEN, WaitingKeys
from hannan.schedule import Clock
from hannan.tables.keys import no_key

_FIRST_LINES = 64
_SLACK_LINES = 1000  # so that a short history is not trimmed at every step
_OPEN_PER_CELL = 100  # by default, so that a large panel is not held to the limit of a small one


class Log:
    def __init__(self, blank: Blank) -> None:
        self.engine, self.names, self.origin, self.retention = blank
        self.waiting = WaitingKeys(MAX_OPEN if self.retention.max_open is None else self.retention.max_open)
        self.waiting.expired = self.retention.expired
        self.streams: list[Stream] = []  # one for each of the engine's models
        self.cells: dict[tuple[Hashable, int, Hashable], int] = {}  # by series, horizon and pool
        self.keys: list[Hashable] = []  # one for each line
        self.line_of_ticket: list[int] = []
        self.lines = 0  # how many there is room for
        self.covariates = np.zeros((0, len(self.engine.setup.covariates)))  # for each line
        self.values_of: Any = None  # gets the experts' values from a dict
        self._ids = np.zeros(0, np.int64)  # the ledger's ids of the first lines, which are already saved

    @classmethod
    def of(cls, held: Snapshot | Blank, keys_were_saved: bool) -> "Log":
        if isinstance(held, Blank):
            return cls(held)
        panel, issued, slots = held.panel, held.issued, held.engine.slots
        log = cls(Blank(held.engine, panel.names, held.origin, held.retention))
        log.keys, log.line_of_ticket, log._ids = list(held.keys), held.waiting.tolist(), held.ids
        log.waiting.hold([held.keys[line] for line in log.line_of_ticket])
        log.waiting.were_saved = keys_were_saved
        cells = slots.cells_of(slots.series_levels_of(panel), panel.horizon)  # type: ignore[arg-type]
        log.make_room(panel.names)
        shared = {OUTCOME: panel.outcomes, ISSUED: panel.clock.issued, KNOWN: panel.clock.known, CELL: cells}
        rows = [(panel.experts, issued.forecast, issued.flags)]
        rows += [
            (tracker_rows(issued.forecast, panel.experts), np.nan_to_num(end), np.isnan(end)) for end in issued.ends.T
        ]
        for stream, tickets, (inputs, forecast, flags) in zip(log.streams, held.tickets, rows, strict=True):
            stream.preload(inputs, shared | {FORECAST: forecast, FLAGS: flags}, tickets, held.ticks)  # type: ignore[arg-type]
        log.streams[0].weights[: len(panel)] = issued.weights
        if panel.covariates is not None:
            log.covariates[: len(panel)] = panel.covariates
        return log

    @property
    def is_due_for_trimming(self) -> bool:
        history = self.retention.history
        return (
            history is not None and len(self.keys) == self.lines > 2 * (history + len(self.waiting.rows)) + _SLACK_LINES
        )

    def snapshot(self) -> Snapshot:
        if not self.streams:
            self.make_room(self.names)
        stream, lines, tickets = self.streams[0], slice(len(self.keys)), list(self.waiting.rows.values())
        log = np.array(stream.log[lines, :EXPERTS].T)
        steps = np.arange(log.shape[1], dtype=float)
        series, pool, horizon = self.engine.slots.keys_of(log[CELL].astype(np.int32))
        clock, level = Clock(steps, steps, log[ISSUED], log[KNOWN]), no_key(steps.size)
        covariates = self.covariates[lines] if self.engine.setup.covariates else None
        return Snapshot(
            engine=self.engine,
            panel=Panel(
                self.names, stream.experts[lines], log[OUTCOME], clock, False, series, pool, level, horizon, covariates
            ),
            issued=Issued(log[FORECAST], self.ends(lines), stream.weights[lines], log[FLAGS].astype(np.uint8)),
            keys=self.keys,
            ids=np.append(self._ids, np.full(steps.size - self._ids.size, -1)),
            waiting=np.array(self.line_of_ticket, np.int64)[tickets],
            tickets=[own.tickets[tickets] for own in self.streams],
            ticks=stream.ticks[0],
            origin=self.origin,
            retention=self.retention._replace(expired=self.waiting.expired),
        )

    def ends(self, lines: slice) -> Floats:
        """The ends of the intervals, a column for each of `Setup.tails`."""
        logs = [stream.log[lines] for stream in self.streams]
        ends, flags = (np.column_stack([log[:, field] for log in logs])[:, 1:] for field in (FORECAST, FLAGS))
        return nest(ends, flags, self.engine.setup)

    def make_room(self, names: list[str], for_ticket: bool = False) -> None:
        """Grow to fit these experts, the engine's cells and one more line; with `for_ticket`, one more waiting key."""
        used = len(self.keys)
        if self.retention.max_open is None:
            self.waiting.limit = max(MAX_OPEN, _OPEN_PER_CELL * len(self.engine.slots.cells))
        lines = self.lines if used < self.lines else 2 * used + _FIRST_LINES
        tickets = max(self.waiting.next_capacity if for_ticket else 0, len(self.line_of_ticket))
        engine = copy(self.engine)  # if growing fails or is interrupted, the log stays as it was
        outgrown = engine.make_room(len(names), spare=2 if self.streams else 1)
        if outgrown or not self.streams or (lines, tickets) != (self.lines, len(self.line_of_ticket)):
            self._grow_streams(engine, names, lines, tickets)
        self.engine = engine
        if for_ticket:
            self.waiting.make_room(self.waiting.close)

    def _grow_streams(self, engine: Engine, names: list[str], lines: int, tickets: int) -> None:
        widths = [len(names)] + [1 + len(names)] * len(engine.setup.tails)
        sizes = [(model, width, lines, tickets) for model, width in zip(engine.models, widths, strict=True)]
        if self.streams:
            self.streams = [old.grown(*size, len(self.keys)) for old, size in zip(self.streams, sizes, strict=True)]
        else:
            self.streams = [Stream(*size, allowed_range(engine.setup)) for size in sizes]
        self.covariates = np.pad(self.covariates[:lines], ((0, max(lines - len(self.covariates), 0)), (0, 0)))
        self.line_of_ticket += [0] * (tickets - len(self.line_of_ticket))
        self.names, self.lines, self.values_of = names, lines, itemgetter(*names) if names else None
