"""The forecasts for a panel, and everything that follows from them, each computed when first asked for."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hannan.forecast.contributions import Contributions, contributions
from hannan.forecast.drive import Progress
from hannan.forecast.engine import Engine, Issued, Pass
from hannan.forecast.faulty_rows import faulty_runs
from hannan.forecast.guarantee import guarantee
from hannan.forecast.model import EXPERT_SCREENED
from hannan.forecast.panel import Panel
from hannan.forecast.scores import Scores
from hannan.forecast.setup import Setup
from hannan.numerics.arrays import Codes, Floats, Integers
from hannan.numerics.threads import Locked
from hannan.rules import Bound


class Combination(Locked):
    def __init__(
        self, setup: Setup, panel: Panel, progress: Progress | None = None, keep_weights: bool = False
    ) -> None:
        self.setup, self.panel = setup, panel
        self._progress, self._keep_weights = progress, keep_weights
        self._weights_now: Floats | None = None

    def _copied(self, state: dict[str, Any]) -> dict[str, Any]:
        """Learn the last outcomes first. Nothing changes after that, so a large table need not be copied."""
        if "_pass" in state:
            state["_weights_now"] = self._concluded[2]
        return state

    @cached_property
    def _pass(self) -> tuple[Engine, Pass]:
        engine = Engine(self.setup)
        progress, self._progress = self._progress, None
        return engine, engine.run(self.panel, keep_weights=self._keep_weights, progress=progress)

    @property
    def _concluded(self) -> tuple[Engine, Pass, Floats]:
        with self._lock:  # concluding changes the engine, so it must happen only once
            engine, finished = self._pass
            if self._weights_now is None:
                self._weights_now = engine.conclude(finished)
            return engine, finished, self._weights_now

    @cached_property
    def issued(self) -> Issued:
        return self._pass[1].issued

    @cached_property
    def horizon(self) -> Codes:
        """Each row's index among the times forecast with it, from 0."""
        return self._pass[1].schedule.horizon

    @cached_property
    def weights(self) -> Floats:
        """Each row's weights. Keeping them doubles the time and the memory, so by default they take a second pass."""
        if len(self.issued.weights):
            return self.issued.weights
        return Engine(self.setup).run(self.panel, keep_weights=True).issued.weights

    @cached_property
    def correction(self) -> Floats:
        """The forecast less Σ weight × expert."""
        mixed = np.einsum("ij,ij->i", self.weights, np.nan_to_num(self.panel.experts))
        correction: Floats = self.issued.forecast - mixed
        return np.where(np.abs(correction) <= 1e-13 * np.abs(mixed), 0.0, correction)

    @cached_property
    def current_weights(self) -> Floats:
        """Once every outcome is learned: the weights for the latest row of each series and horizon, averaged."""
        return self._concluded[2]

    @cached_property
    def scores(self) -> Scores:
        return Scores(self.setup, self.panel, self.issued.forecast)

    @cached_property
    def bound(self) -> Bound:
        if self.setup.hierarchy:
            return Bound(None, "the theorem covers the forecasts before they are reconciled")
        engine, finished, _ = self._concluded
        return guarantee(engine, finished, self.scores)

    @cached_property
    def flags(self) -> NDArray[np.uint8]:
        """What was screened in each row, the last rows' outcomes included."""
        _ = self.current_weights
        return self.issued.flags

    @cached_property
    def faulty_runs(self) -> list[Integers]:
        return faulty_runs(self.panel, self.flags)

    @cached_property
    def covariate_gains(self) -> dict[str, float]:
        """The share by which each covariate lowers the score, against a run in which it is empty."""
        covariates, gains = self.panel.covariates, {}
        if covariates is not None and self.scores.cases:
            for k, name in enumerate(self.setup.covariates):
                lacking = replace(
                    self.panel, covariates=np.where(np.arange(covariates.shape[1]) == k, np.nan, covariates)
                )
                without = Combination(self.setup, lacking).scores.combined
                gains[name] = 1 - self.scores.combined / without if without else 0.0
        return gains

    @cached_property
    def contributions(self) -> Contributions:
        return contributions(self.scores, is_fresh=type(self) is Combination)

    @cached_property
    def screened_experts(self) -> list[str]:
        """In rows flagged as screened, the experts farthest from the median, the most frequent first."""
        experts = self.panel.experts[np.flatnonzero(self.issued.flags & EXPERT_SCREENED)]
        if not experts.size:
            return []
        forecast = self.issued.forecast[(self.issued.flags & EXPERT_SCREENED) > 0]
        centre = np.nanmedian(np.column_stack([experts, forecast]), 1, keepdims=True)
        times = np.bincount(np.nanargmax(np.abs(experts - centre), 1))
        return [self.panel.names[i] for i in np.argsort(-times, kind="stable") if times[i]]

    @cached_property
    def upcoming(self) -> Integers:
        """The rows that have a forecast, and lie beyond the last outcome of their series, earliest first."""
        panel, time = self.panel, self.panel.clock.time
        unsettled = np.isnan(panel.outcomes)
        rows = np.flatnonzero(unsettled & ~np.isnan(self.issued.forecast))
        if rows.size:
            last = np.full(panel.series.labels.size, -np.inf)
            np.maximum.at(last, panel.series.codes, np.where(unsettled, -np.inf, time))
            rows = rows[time[rows] > last[panel.series.codes[rows]]]
        return rows[np.argsort(time[rows], kind="stable")]


class RecordedCombination(Combination):
    """Forecasts as a ledger has them. If they are not those of one unbroken run, `no_bound` says why not."""

    def __init__(self, setup: Setup, panel: Panel, issued: Issued, weights_now: Floats | None, no_bound: str) -> None:
        super().__init__(setup, panel)
        bound = Bound(None, no_bound) if no_bound else None
        known: dict[str, Any] = {
            "issued": issued,
            "horizon": panel.horizon,
            "current_weights": weights_now,
            "bound": bound,
        }
        known |= {"covariate_gains": {} if no_bound else None}  # a fresh run would not compare with these
        vars(self).update({name: value for name, value in known.items() if value is not None})
