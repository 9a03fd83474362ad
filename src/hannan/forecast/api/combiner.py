"""Combine forecasts as they come, one row at a time."""

import math
import struct
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from operator import itemgetter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hannan.errors import InputError
from hannan.files.output import FilePath
from hannan.forecast.api.ledger import standing_forecasts
from hannan.forecast.api.result import Result
from hannan.forecast.engine import Engine
from hannan.forecast.intake import Options
from hannan.forecast.intake.checks import allowed_range, check_outcomes, check_values
from hannan.forecast.intake.covariates import read_row_covariates
from hannan.forecast.intake.row import read_cell, read_row
from hannan.forecast.setup import LARGEST_VALUE, Coverages, Setup
from hannan.forecast.state import live
from hannan.forecast.state.live import Blank, Retention, Snapshot
from hannan.forecast.state.log import Log
from hannan.forecast.stream import CELL, FLAGS, FORECAST
from hannan.losses import Loss, Percentage
from hannan.numerics.arrays import Floats
from hannan.numerics.threads import locked
from hannan.online.live import Live
from hannan.rules import Rule
from hannan.tables.names import Names

Forecasts = Mapping[str, float | None] | ArrayLike


class Combiner(Live):
    """Gives the same forecasts as `combine` does for a table with the same things known at the same moments.

    Threads may share one.

    Parameters
    ----------
    experts
        Their names, or how many there are. Others may join later.
    loss, rule, gradient, shared, min, max, interval, quantiles
        As for `combine`.
    covariates
        The names of the numbers, flags or categories that come with each forecast.
    history
        Keep only about this many of the latest forecasts, so that an endless stream needs bounded memory.
    max_open
        Beyond this many forecasts that wait for their outcomes, the oldest expires unlearned. By default it is
        100,000, or 100 for each series and horizon if that is more.

    Examples
    --------
    >>> live = Combiner(["arima", "gbm"], rule="ftl")
    >>> live.predict({"arima": 10.0, "gbm": 12.0})
    11.0
    >>> live.update(12.5)
    >>> live.weights
    {'arima': 0.0, 'gbm': 1.0}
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
        quantiles: Coverages = None,
        covariates: Names = None,
        history: int | None = None,
        max_open: int | None = None,
    ) -> None:
        options = Options(loss=loss, rule=rule, gradient=gradient, shared=shared, min=min, max=max, interval=interval)
        options = replace(options, covariates=covariates, quantiles=quantiles)
        if isinstance(experts, str):
            raise InputError(f"Give the experts as a list of names, such as [{experts!r}, …].")
        names = [str(name) for name in (range(experts) if isinstance(experts, int | np.integer) else experts)]
        if len(set(names)) < len(names):
            raise InputError("Each expert needs a name of its own.")
        for name, count in (("history", history), ("max_open", max_open)):
            if not (count is None or (type(count) is int and count > 0)):
                raise InputError(f"{name} counts forecasts from 1, so it cannot be {count!r}.")
        self._hold(Blank(Engine(options.setup()), names, None, Retention(history, max_open=max_open)), False)

    @property
    def setup(self) -> Setup:
        return self._log.engine.setup

    @property
    def experts(self) -> list[str]:
        return list(self._log.names)

    def predict(
        self,
        forecasts: Forecasts,
        key: Hashable = None,
        *,
        series: Hashable = None,
        horizon: int = 1,
        pool: Hashable = None,
        covariates: Mapping[str, float | str | None] | None = None,
    ) -> float:
        """The combined forecast; NaN if every expert sleeps.

        Parameters
        ----------
        forecasts
            One for each expert, in order or by name. In a mapping, a missing expert sleeps and a new name joins.
        key
            The forecast waits for its outcome under this, and replaces any that was waiting under the same one.
        series, pool
            What is forecast, and the group of series that learn from each other.
        horizon
            How many steps ahead, from 1.
        covariates
            Their values by name. One that is left out is a gap.
        """
        self._lock.acquire()
        try:
            log, waiting = self._log, self._waiting
            key = None if key is None else waiting.find(key)
            names = log.engine.setup.covariates
            context = read_row_covariates(covariates, names) if names or covariates is not None else None
            line, cell = len(log.keys), log.cells.get((series, horizon, pool))
            try:  # the fast path: every expert is present, and no array has to grow
                if cell is None or line == log.lines or not waiting.vacant or len(forecasts) != len(log.names):  # type: ignore[arg-type]
                    raise KeyError
                stream = log.streams[0]
                if type(forecasts) is dict:
                    stream.pack(stream.input_row, 0, *log.values_of(forecasts))
                elif type(forecasts) is np.ndarray and forecasts.ndim == 1:
                    stream.input_row[:] = forecasts
                else:
                    raise KeyError
            except (KeyError, TypeError, ValueError, struct.error):
                cell = self._prepare(forecasts, key, series, horizon, pool)
                log, waiting = self._log, self._waiting
                line, stream = len(log.keys), log.streams[0]
            replaces = key in waiting.rows
            ticket = waiting.rows[key] if replaces else waiting.vacant[-1]
            if context:
                self._check(stream.input_row, log.names)  # first, since this may be the ticket of one that waits
                log.covariates[line] = stream.tickets[ticket, -len(context) :] = context
            forecast = stream.predict(stream.box, line, ticket, cell)
            if forecast == math.inf:
                self._check(stream.input_row, log.names)
            for tracker in log.streams[1:]:
                tracker.input_row[0], tracker.input_row[1:] = forecast, stream.input_row
                tracker.predict(tracker.box, line, ticket, cell)
            if replaces:
                waiting.close(key)
            log.line_of_ticket[ticket], waiting.rows[key] = line, waiting.vacant.pop()
            log.keys.append(key)
            return forecast
        finally:
            self._lock.release()

    def update(self, outcome: float | None, key: Hashable = None) -> None:
        """Settle the forecast that waits under `key`. An outcome of `None` or NaN closes it, and teaches nothing."""
        if not (type(outcome) is float and self._low <= outcome <= self._high and abs(outcome) >= self._least):
            outcome = self._checked_outcome(outcome)
        self._lock.acquire()
        try:
            log, waiting = self._log, self._waiting
            if key is not None or None not in waiting.rows:
                key = waiting.require(key, "forecast")
            waiting.vacant.append(ticket := waiting.rows.pop(key))
            for stream in log.streams:
                outcome = stream.observe(stream.box, log.line_of_ticket[ticket], ticket, outcome)
        finally:
            self._lock.release()

    @property
    @locked
    def weights(self) -> dict[str, float]:
        """The weights of the latest forecast, while it waits; after that, those that the same row would get now."""
        log = self._log
        if not log.keys:
            return dict.fromkeys(log.names, 1 / max(len(log.names), 1))
        stream, line, ticket = log.streams[0], len(log.keys) - 1, self._waiting.rows.get(log.keys[-1])
        if ticket is not None and log.line_of_ticket[ticket] == line:
            weights = stream.weights[line]
        else:
            weights = log.engine.peek(stream.experts[line], int(stream.log[line, CELL]))
        return dict(zip(log.names, weights.tolist(), strict=True))

    @property
    @locked
    def correction(self) -> float:
        """The latest forecast less Σ weight × expert, with the weights that it was issued with."""
        line, stream = self._latest_line(), self._log.streams[0]
        return float(stream.log[line, FORECAST] - np.nansum(stream.weights[line] * stream.experts[line]))

    @property
    @locked
    def intervals(self) -> dict[float, tuple[float, float]]:
        """For each coverage, the interval around the latest forecast: NaN in the first few rounds."""
        line = self._latest_line()
        ends = self._log.ends(slice(line, line + 1))[0].tolist()
        return {c: itemgetter(*self.setup.interval_columns(c))(ends) for c in reversed(self.setup.intervals)}

    @property
    @locked
    def quantiles(self) -> dict[float, float]:
        """For each level, the quantile of the latest forecast: NaN in the first few rounds."""
        line = self._latest_line()
        ends = dict(zip(self.setup.tails, self._log.ends(slice(line, line + 1))[0].tolist(), strict=True))
        return {level: ends[level] for level in self.setup.quantiles}

    @locked
    def save(self, path: FilePath, overwrite: bool = False) -> None:
        """Keep what has been learned, what still waits, and every forecast issued. `hannan.load` goes on from there.

        A file that this combiner came from, or last saved to, is added to. Any other is replaced only on `overwrite`.
        """
        self._waiting.saved_keys()
        self._hold(live.save(self._log.snapshot(), Path(path), overwrite), self._waiting.were_saved)

    @property
    @locked
    def ledger(self) -> Result:
        """Every forecast issued, as a result that can be scored, exported and reported on."""
        own = Options(loss=self.setup.loss if self.setup.forecast_type == "points" else None, rule=self.setup.rule)
        if (origin := self._log.origin) and not origin.live:
            return standing_forecasts(origin.path, own)
        with TemporaryDirectory() as folder:
            live.save(self._log.snapshot(), path := Path(folder, "ledger"), False)
            return standing_forecasts(path, own)

    def __repr__(self) -> str:
        return f"<Combiner of {len(self._log.names)} experts: {self.setup.rule_name}, {self.setup.loss_name} loss>"

    def _hold(self, held: Snapshot | Blank, keys_were_saved: bool) -> None:
        cells = vars(self)["_log"].cells if "_log" in vars(self) else {}  # saving and trimming keep their numbers
        self._log = Log.of(held, keys_were_saved)
        self._log.cells = cells
        self._waiting, (self._low, self._high) = self._log.waiting, allowed_range(self.setup)
        self._least = 1 / LARGEST_VALUE if isinstance(self.setup.loss, Percentage) else 0.0

    def _restate(self, key: Hashable, issued: Sequence[float]) -> None:
        log = self._log
        line = log.line_of_ticket[log.waiting.rows[key]]
        log.streams[0].log[line, FORECAST], log.retention = issued[0], log.retention._replace(rule_changed=True)
        for tracker, end in zip(log.streams[1:], issued[1:], strict=True):
            tracker.log[line, [FORECAST, FLAGS]] = np.nan_to_num(end), np.isnan(end)

    def _latest_line(self) -> int:
        if not self._log.keys:
            raise InputError("No forecast has been made yet.")
        return len(self._log.keys) - 1

    def _prepare(self, forecasts: Forecasts, key: Hashable, series: Hashable, horizon: int, pool: Hashable) -> int:
        """Check a row, make room for whatever is new in it, write it to `input_row`, and return its cell."""
        if self._log.is_due_for_trimming:
            self._hold(self._log.snapshot().trimmed(), self._waiting.were_saved)
        log = self._log
        (names, row), cell = read_row(forecasts, log.names), log.cells.get((series, horizon, pool))
        if cell is None or names is not log.names or len(log.keys) == log.lines or not log.waiting.vacant:
            self._check(row, names)
            cell = read_cell(log.engine, len(names), series, horizon, pool)
            log.make_room(names, for_ticket=key not in log.waiting.rows)
            log.cells[series, horizon, pool] = cell
        log.streams[0].input_row[:] = row
        return cell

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
    combiner = Combiner.__new__(Combiner)
    combiner._hold(live.load(path, Options(rule=rule, loss=loss)), keys_were_saved=True)
    return combiner
