"""Combine forecasts as they come, one row at a time."""

import math
import os
import struct
from collections.abc import Hashable, Iterable, Mapping
from operator import itemgetter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hannan.errors import InputError
from hannan.forecast.api.ledger import read_ledger
from hannan.forecast.api.result import Result
from hannan.forecast.engine import Engine, Issued
from hannan.forecast.intake import Options
from hannan.forecast.intake.checks import allowed_range, check_outcomes, check_size, check_values
from hannan.forecast.intervals import nest
from hannan.forecast.panel import Panel, join_key, no_key
from hannan.forecast.setup import LARGEST_VALUE, Coverages, Setup
from hannan.forecast.state import live
from hannan.forecast.state.live import Blank, Snapshot, as_saved
from hannan.forecast.stream import CELL, EXPERTS, FLAGS, FORECAST, ISSUED, KNOWN, OUTCOME, Stream
from hannan.losses import Loss, Percentage
from hannan.numerics.arrays import Floats
from hannan.rules import Rule
from hannan.schedule import Clock

Forecasts = Mapping[str, float | None] | ArrayLike
_MOST_WEIGHTS = 5 * 10**7
_FIRST_LINES = 64
_SLACK_LINES = 1000  # so that a short history is not trimmed at every step


class Combiner:
    """Gives the same forecasts as `combine` does for a table with the same things known at the same moments.

    `experts` are their names, or how many there are. The options are those of `combine`. With a `history`, the
    ledger keeps only about that many of the latest forecasts, so that an endless stream needs bounded memory.
    """

    def __init__(
        self,
        experts: Iterable[str] | int = (),
        *,
        loss: str | Loss = "square",
        rule: str | Rule = "auto",
        gradient: bool = True,
        shared: bool = False,
        min: float | None = None,
        max: float | None = None,
        interval: Coverages = None,
        history: int | None = None,
    ) -> None:
        options = Options(loss=loss, rule=rule, gradient=gradient, shared=shared, min=min, max=max, interval=interval)
        if isinstance(experts, str):
            raise InputError(f"Give the experts as a list of names, such as [{experts!r}, …].")
        names = [str(name) for name in (range(experts) if isinstance(experts, int | np.integer) else experts)]
        if len(set(names)) < len(names):
            raise InputError("Each expert needs a name of its own.")
        if not (history is None or (type(history) is int and history > 0)):
            raise InputError(f"history counts forecasts from 1, so it cannot be {history!r}.")
        self._begin(Blank(Engine(options.setup()), names, None, history))

    def _begin(self, blank: Blank) -> None:
        self._engine, self._names, self._origin, self._history = blank
        self._ids = np.zeros(0, np.int64)  # where the first lines of the log are already saved
        self._forgotten = 0
        self._streams: list[Stream] = []  # one for each of the engine's models
        self._cells: dict[tuple[Hashable, int, Hashable], int] = {}
        self._keys: list[Hashable] = []  # one for each line of the log
        self._open: dict[Hashable, tuple[int, int]] = {}  # the line and the ticket_row of each forecast still waiting
        self._vacant: list[int] = []
        self._lines = 0
        self._pick: Any = None
        self._low, self._high = allowed_range(self.setup)
        self._least = 1 / LARGEST_VALUE if isinstance(self.setup.loss, Percentage) else 0.0

    @property
    def setup(self) -> Setup:
        return self._engine.setup

    @property
    def experts(self) -> list[str]:
        return list(self._names)

    @property
    def pending(self) -> list[Hashable]:
        """The keys of the forecasts that still wait for their outcomes."""
        return list(self._open)

    def predict(
        self,
        forecasts: Forecasts,
        key: Hashable = None,
        *,
        series: Hashable = None,
        horizon: int = 1,
        pool: Hashable = None,
    ) -> float:
        """The combined forecast; NaN if every expert sleeps.

        In a mapping, a missing expert sleeps and a new name joins. A forecast waits for its outcome under `key`, and
        replaces any that was waiting under the same one.
        """
        line, cell = len(self._keys), self._cells.get((series, horizon, pool))
        try:  # the usual case, with no time to spare: every expert is there, and nothing has to grow
            if cell is None or line == self._lines or not self._vacant or len(forecasts) != len(self._names):  # type: ignore[arg-type]
                raise KeyError
            stream = self._streams[0]
            if type(forecasts) is dict:
                stream.pack(stream.inbox, 0, *self._pick(forecasts))
            elif type(forecasts) is np.ndarray and forecasts.ndim == 1:
                stream.inbox[:] = forecasts
            else:
                raise KeyError
        except (KeyError, TypeError, ValueError, struct.error):
            cell = self._prepare(forecasts, series, horizon, pool)
            line, stream = len(self._keys), self._streams[0]
        ticket_row = self._vacant[-1]
        forecast = stream.predict(stream.box, line, ticket_row, cell)
        if forecast == math.inf:
            self._check(stream.inbox, self._names)
        for tracker in self._streams[1:]:
            tracker.inbox[0] = forecast
            tracker.predict(tracker.box, line, ticket_row, cell)
        self._vacant.pop()
        if key in self._open:
            self._vacant.append(self._open.pop(key)[1])
        self._open[key] = line, ticket_row
        self._keys.append(key)
        return forecast

    def update(self, outcome: float | None, key: Hashable = None) -> None:
        """Settle the forecast that waits under `key`. An outcome of `None` or NaN closes it, and teaches nothing."""
        if key not in self._open and (key := as_saved(key)) not in self._open:
            which = "No forecast without a key" if key is None else f"No forecast with key {key!r}"
            raise InputError(
                f"{which} is waiting for its outcome. Each is settled once; "
                "to have several waiting, give each its own key=… in predict and update."
            )
        if not (type(outcome) is float and self._low <= outcome <= self._high and abs(outcome) >= self._least):
            outcome = self._checked_outcome(outcome)
        line, ticket_row = self._open.pop(key)
        for stream in self._streams:
            stream.observe(stream.box, line, ticket_row, outcome)
        self._vacant.append(ticket_row)

    @property
    def weights(self) -> dict[str, float]:
        """The weights of the latest forecast, while it waits; after that, those that the same row would get now."""
        if not self._keys:
            return dict.fromkeys(self._names, 1 / max(len(self._names), 1))
        stream, line = self._streams[0], len(self._keys) - 1
        if self._open.get(self._keys[-1], (None,))[0] == line:
            weights = stream.weights[line]
        else:
            weights = self._engine.peek(stream.experts[line], int(stream.log[line, CELL]))
        return dict(zip(self._names, weights.tolist(), strict=True))

    @property
    def correction(self) -> float:
        """The latest forecast less Σ weight × expert, with the weights that it was issued with."""
        stream, line = self._streams[0], self._latest_line()
        return float(stream.log[line, FORECAST] - np.nansum(stream.weights[line] * stream.experts[line]))

    @property
    def intervals(self) -> dict[float, tuple[float, float]]:
        """For each coverage, the interval round the latest forecast: NaN in the first few rounds."""
        line = self._latest_line()
        ends = self._ends(slice(line, line + 1))[0].tolist()
        return {coverage: (ends[k], ends[~k]) for k, coverage in enumerate(reversed(self.setup.intervals))}

    def save(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Keep what has been learned, what still waits, and every forecast issued. `hannan.load` goes on from there.

        A file that this combiner came from, or last saved to, is added to. Any other is replaced only on `overwrite`.
        """
        self._adopt(live.save(self._snapshot(), Path(path), overwrite))

    @property
    def ledger(self) -> Result:
        """Every forecast issued, as a result that can be scored, exported and reported on."""
        own = Options(loss=self.setup.loss if self.setup.kind == "points" else None, rule=self.setup.rule)
        if self._origin and not self._origin.live:
            return read_ledger(self._origin.path, own)[0]
        with TemporaryDirectory() as folder:
            live.save(self._snapshot(), path := Path(folder, "ledger"), False)
            return read_ledger(path, own)[0]

    def __repr__(self) -> str:
        return f"<Combiner of {len(self._names)} experts: {self.setup.rule_name}, {self.setup.loss_name} loss>"

    def _snapshot(self) -> Snapshot:
        if not self._streams:
            self._make_room(self._names)
        stream, lines = self._streams[0], slice(len(self._keys))
        log = np.array(stream.log[lines, :EXPERTS].T)
        steps, waiting = np.arange(log.shape[1], dtype=float), np.array(list(self._open.values()), int).reshape(-1, 2)
        series, pool, horizon = self._engine.slots.keys_of(log[CELL].astype(np.int32))
        clock = Clock(steps, steps, log[ISSUED], log[KNOWN])
        panel = Panel(
            self._names, stream.experts[lines], log[OUTCOME], clock, False, series, pool, no_key(steps.size), horizon
        )
        issued = Issued(log[FORECAST], self._ends(lines), stream.weights[lines], log[FLAGS].astype(np.uint8))
        ids = np.append(self._ids, np.full(steps.size - self._ids.size, -1))
        tickets = [own.tickets[waiting[:, 1]] for own in self._streams]
        rows = panel, issued, self._keys, ids, waiting[:, 0], tickets
        return Snapshot(self._engine, *rows, stream.ticks[0], self._origin, self._history, self._forgotten)

    def _adopt(self, held: Snapshot) -> None:
        panel, issued = held.panel, held.issued
        self._begin(Blank(held.engine, panel.names, held.origin, held.history))
        cells = held.engine.slots.cells_of(held.engine.slots.series_levels_of(panel), panel.horizon)  # type: ignore[arg-type]
        self._make_room(panel.names, len(panel) + _FIRST_LINES, held.waiting.size + 2)
        shared = {OUTCOME: panel.outcomes, ISSUED: panel.clock.issued, KNOWN: panel.clock.known, CELL: cells}
        rows = [(panel.experts, issued.forecast, issued.flags)]
        rows += [(issued.forecast[:, None], np.nan_to_num(end), np.isnan(end)) for end in issued.ends.T]
        for stream, tickets, (inputs, forecast, flags) in zip(self._streams, held.tickets, rows, strict=True):
            stream.preload(inputs, shared | {FORECAST: forecast, FLAGS: flags}, tickets, held.ticks)  # type: ignore[arg-type]
        self._streams[0].weights[: len(panel)] = issued.weights
        self._keys, self._ids, self._forgotten = list(held.keys), held.ids, held.forgotten
        self._open = {held.keys[line]: (line, ticket_row) for ticket_row, line in enumerate(held.waiting.tolist())}
        del self._vacant[: held.waiting.size]

    def _ends(self, lines: slice) -> Floats:
        logs = [stream.log[lines] for stream in self._streams]
        ends, flags = (np.column_stack([log[:, field] for log in logs])[:, 1:] for field in (FORECAST, FLAGS))
        return nest(ends, flags, self.setup)

    def _latest_line(self) -> int:
        if not self._keys:
            raise InputError("No forecast has been made yet.")
        return len(self._keys) - 1

    def _prepare(self, forecasts: Forecasts, series: Hashable, horizon: int, pool: Hashable) -> int:
        """Check a row, make room for whatever is new in it, put it in the inbox, and return its cell."""
        if self._history and len(self._keys) == self._lines > 2 * (self._history + len(self._open)) + _SLACK_LINES:
            self._adopt(self._snapshot().trimmed())
        names, row = self._read(forecasts)
        cell = self._cells.get((series, horizon, pool))
        if cell is None or names is not self._names or len(self._keys) == self._lines or not self._vacant:
            self._check(row, names)
            if not (isinstance(horizon, int | np.integer) and horizon >= 1):
                raise InputError(f"horizon counts steps ahead from 1, so it cannot be {horizon!r}.")
            if self.setup.kind != "points":
                raise InputError(
                    f"This state combines {self.setup.kind}, which need a table: hannan.combine(table, state=…)."
                )
            slots = self._engine.slots
            series_level = self._track(series, pool)
            is_new = (slots.series_levels.get(series_level), horizon - 1) not in slots.cells
            if (len(slots.cells) + is_new) * max(len(names), 10) > _MOST_WEIGHTS:
                raise InputError(
                    f"series × horizons × experts (counted as at least 10) may be up to {_MOST_WEIGHTS:,}."
                )
            cell = slots.add_cell(slots.add_series_level(series_level), int(horizon) - 1)
            self._make_room(names)
            self._cells[series, horizon, pool] = cell
        self._streams[0].inbox[:] = row
        return cell

    def _track(self, series: Hashable, pool: Hashable) -> tuple[str, str, str]:
        parts = [*(series if isinstance(series, tuple) else [series]), pool]
        return join_key(str(part) for part in parts if part is not None), "" if pool is None else str(pool), ""

    def _read(self, forecasts: Any) -> tuple[list[str], Floats]:
        names = self._names
        if hasattr(forecasts, "keys"):  # a mapping, or a pandas Series
            given = {str(name): value for name, value in forecasts.items()}
            forecasts = [given.pop(name, None) for name in names]
            if given:
                names, forecasts = [*names, *given], [*forecasts, *given.values()]
        try:
            row = np.array(forecasts, np.float64)
        except (TypeError, ValueError) as error:
            raise InputError(f"Forecasts must be numbers, or None for an expert that sleeps: {error}.") from None
        if row.shape != (len(names),):
            raise InputError(
                f"Expected one forecast for each of {len(names)} experts, or a mapping; got shape {row.shape}."
            )
        check_size(1, len(names))
        return names, row

    def _make_room(self, names: list[str], first_lines: int = _FIRST_LINES, first_seats: int = 2) -> None:
        ticket_rows = len(self._open) + len(self._vacant)
        more_seats = ticket_rows if self._vacant else 2 * ticket_rows or first_seats
        lines = self._lines if len(self._keys) < self._lines else 2 * self._lines or first_lines
        outgrown = self._engine.make_room(len(names), spare=2 if self._streams else 1)
        if outgrown or (lines, more_seats) != (self._lines, ticket_rows):
            widths = [len(names)] + [1] * len(self.setup.tails)
            sized = [
                (model, width, lines, more_seats) for model, width in zip(self._engine.models, widths, strict=True)
            ]
            if self._streams:
                self._streams = [
                    old.grown(*size, len(self._keys)) for old, size in zip(self._streams, sized, strict=True)
                ]
            else:
                self._streams = [Stream(*size, (self._low, self._high)) for size in sized]
            self._vacant.extend(range(ticket_rows, more_seats))
            self._names, self._lines, self._pick = names, lines, itemgetter(*names) if names else None

    def _check(self, row: Floats, names: list[str]) -> None:
        check_values(self.setup, row[None], np.zeros(0), lambda _, expert: f"Expert {names[expert or 0]!r}")

    def _checked_outcome(self, outcome: Any) -> float:
        if not isinstance(outcome, float):
            try:
                outcome = np.array(outcome, np.float64).item()
            except (TypeError, ValueError):
                raise InputError(f"An outcome is one number, not {outcome!r}.") from None
        if not (self._low <= outcome <= self._high and abs(outcome) >= self._least):
            check_outcomes(self.setup, np.array([outcome]), lambda *_: "The outcome")
        return float(outcome)


def reopen(path: Path, *, rule: Rule | None = None, loss: Loss | None = None) -> Combiner:
    held, combiner = live.load(path, Options(rule=rule, loss=loss)), Combiner.__new__(Combiner)
    if isinstance(held, Blank):
        combiner._begin(held)
    else:
        combiner._adopt(held)
    return combiner
