"""What `combine` returns."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from hannan.files import write_table
from hannan.files.output import FilePath, check_outputs
from hannan.forecast.combination import Combination
from hannan.forecast.contributions import Contributions
from hannan.forecast.intake import Layout
from hannan.forecast.report.facts import details
from hannan.forecast.report.planning import contribution_facts
from hannan.forecast.report.summary import summarise
from hannan.forecast.setup import Setup
from hannan.numerics.arrays import Floats
from hannan.online.results import joined, table_like, without_nan
from hannan.tables import Column
from hannan.tables.frames import NONE_AS_GIVEN, AsGiven


class Source(NamedTuple):
    """Where a result came from."""

    files: Sequence[Path] = ()  # which no output may replace
    ledger: "Callable[[], Result] | None" = None  # reads the whole of the state that this run added to


NO_SOURCE = Source()


class Result:
    """Combined forecasts, in the order of the input's rows. Whatever is costly is computed when first asked for.

    Columns and tables are of the kind that went in. For arrays and files they are arrays, and dicts of arrays.
    """

    def __init__(
        self,
        forecast: Floats,
        run: Combination | Callable[[], Combination],
        layout: Layout | None = None,
        source: Source = NO_SOURCE,
        classes: int = 0,
        state: dict[str, Any] | None = None,
    ) -> None:
        self._forecast, self._run, self._source, self._classes = forecast, run, source, classes
        self.state = state
        """With `state=`, what this run changed, and how the whole ledger scores."""
        self.layout = layout
        """The role that each column of the table was given."""
        self._shown: Contributions | None = None
        self._like = layout.like if layout else None

    @property
    def run(self) -> Combination:
        """The underlying run, on arrays and in more detail."""
        if callable(run := self._run):
            self._run = run = run()
        return run

    @property
    def experts(self) -> list[str]:
        """Their names, in the order of the columns of `weights`."""
        return list(self.run.panel.names)

    @cached_property
    def forecast(self) -> Any:
        """The combined forecast for each row; NaN where every expert sleeps."""
        return self._column("forecast", self._forecast)

    @cached_property
    def table(self) -> Any:
        """The rows that `--out` writes: the keys, the target, the forecast and any intervals and quantiles."""
        columns, (names, rows) = self.forecast_columns(), self.layout.as_given if self.layout else NONE_AS_GIVEN
        keys = AsGiven([name for name in names if columns[name] is self._keys()[name]], rows)
        return table_like(self._like, columns, self._same_rows, keys)

    @cached_property
    def weights(self) -> Any:
        """A column for each expert. Each forecast is Σ weight × expert + `correction`."""
        if self._like is None:
            return self._shaped(self.run.weights)
        return self._frame(dict(zip(self.experts, self.run.weights.T, strict=True)))

    @cached_property
    def correction(self) -> Any:
        """For each row, what was added to the weighted experts."""
        return self._column("correction", self.run.correction)

    @property
    def intervals(self) -> dict[float, tuple[Any, Any]]:
        """For each coverage, its lower and its upper column."""
        ends, names = self._end_columns(), {own: _interval_names(own) for own in self.run.setup.intervals}
        return {own: tuple(self._column(name, ends[name]) for name in pair) for own, pair in names.items()}

    @property
    def quantiles(self) -> dict[float, Any]:
        """For each level, its column."""
        ends, names = self._end_columns(), {level: _quantile_name(level) for level in self.run.setup.quantiles}
        return {level: self._column(name, ends[name]) for level, name in names.items()}

    @property
    def current_weights(self) -> dict[str, float]:
        """The weights once every outcome is learned, averaged over series and horizons."""
        return dict(zip(self.experts, self.run.current_weights.tolist(), strict=True))

    @property
    def score(self) -> float:
        """RMSE for square loss, and otherwise the mean loss; NaN if no forecast has its outcome yet."""
        return self.run.scores.combined

    @property
    def scores(self) -> dict[str, float]:
        """The score, beside those of the mean, the median, and the best expert and fixed mix in hindsight."""
        scores = self.run.scores
        baselines = {"best_expert": float(scores.experts[scores.best_expert]), "best_mix": scores.best_mix}
        return {"combined": scores.combined, "mean": scores.mean, "median": scores.median, **baselines}

    @property
    def expert_scores(self) -> dict[str, float]:
        """Where an expert sleeps the mean stands in, so that all are scored on the same rows. NaN if it always does."""
        scores = self.run.scores
        return dict(zip(self.experts, np.where(scores.baselines.awake, scores.experts, np.nan).tolist(), strict=True))

    @property
    def covariate_gains(self) -> dict[str, float]:
        """The share by which each covariate lowers the score. It takes a further run for each."""
        return dict(self.run.covariate_gains)

    @cached_property
    def contributions(self) -> Contributions:
        """The score without each model, and the smallest set within 1%. With a state, over the whole ledger."""
        return (self._source.ledger() if self._source.ledger else self).run.contributions

    def with_contributions(self) -> Self:
        """Add `contributions` to the summary, the JSON and the page."""
        self._shown = self.contributions
        return self

    @property
    def regret(self) -> float:
        """Our summed loss less the best expert's, over the rows where that expert is awake."""
        return self.run.scores.regret

    @property
    def bound(self) -> float | None:
        """What a theorem allows `regret` to be on this run; None if none covers it, and `bound_reason` says why."""
        return self.run.bound.value

    @property
    def bound_reason(self) -> str | None:
        """Why no bound applies, if none does."""
        return self.run.bound.reason or None

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        run, baselines = self.run, self.scores
        facts = {
            "rows": len(run.panel),
            "scored": run.scores.cases,
            "experts": self.experts,
            "loss": run.setup.loss_name,
            "rule": run.setup.rule_name,
            "score": baselines.pop("combined"),
            "baselines": baselines,
            "expert_scores": self.expert_scores,
            "regret": self.regret,
            "bound": self.bound,
            "bound_reason": self.bound_reason,
            "weights": self.current_weights,
            **details(run, self.layout),
            **({"contributions": contribution_facts(self._shown)} if self._shown else {}),
            **({"state": self.state} if self.state else {}),
        }
        return without_nan(facts)  # type: ignore[no-any-return]

    @property
    def submission(self) -> Any:
        """For a forecast hub, the latest round in the hub's columns and checked against its tasks; else None."""
        hub = self.layout.submitted(self._forecast) if self.layout else None
        return self._frame(hub.accepted()) if hub else None

    def report(self, path: FilePath, title: str | None = None) -> None:
        """Write one offline HTML page. With a state, it covers the whole ledger.

        Parameters
        ----------
        path
            The file to write. Only a web page is ever replaced.
        title
            Its heading; by default, it names the target.
        """
        from hannan.forecast.report.page import forecast_page
        from hannan.report.page import write_page

        whole = self._source.ledger() if self._source.ledger else self
        write_page(forecast_page(whole.run, whole.layout, title, self._shown), Path(path), self._source.files)

    def plot(self, series: str | None = None) -> Any:
        """One series' forecasts and weights over time, as a Bokeh layout that a notebook shows.

        Parameters
        ----------
        series
            Its name; by default, the largest.
        """
        from hannan.forecast.report.page import plot

        return plot(self.run, self.layout, series)

    def write(
        self, out: FilePath | None = None, weights: FilePath | None = None, report: FilePath | None = None
    ) -> None:
        """Write what the options of these names do. No input and no saved state is ever replaced."""
        hub, inputs = self.layout.submitted(self._forecast) if self.layout else None, self._source.files
        check_outputs({"out": out, "weights": weights, "report": report}, inputs)
        if out:
            write_table(Path(out), hub.accepted() if hub else self.forecast_columns(), inputs)
        if weights:
            write_table(Path(weights), self.weight_columns(), inputs)
        if report:
            self.report(report)

    def __repr__(self) -> str:
        return summarise(self.run, self.layout, self.state, self._shown)

    def _repr_html_(self) -> str:
        from hannan.forecast.report.notebook import notebook_html

        return notebook_html(self.run, self.layout)

    def forecast_columns(self, with_experts: bool = False) -> dict[str, Column]:
        experts = dict(zip(self.experts, self.run.panel.experts.T, strict=True)) if with_experts else {}
        return joined(joined(self._keys(), experts), {"forecast": self._forecast, **self._end_columns()})

    def weight_columns(self) -> dict[str, Column]:
        """What `--weights` writes: the keys, each expert's weight, and the correction."""
        keys = {
            name: column for name, column in self._keys().items() if self.layout and name != self.layout.roles.target
        }
        weights = dict(zip(self.experts, self.run.weights.T, strict=True))
        return joined(joined(keys, weights), {"correction": self.run.correction})

    def _keys(self) -> dict[str, Column]:
        return self.layout.keys if self.layout else {"y": self.run.panel.outcomes}

    def _end_columns(self) -> dict[str, Floats]:
        return {name: self.run.issued.ends[:, k] for name, k in end_columns(self.run.setup).items()}

    def _column(self, name: str, values: Floats) -> Any:
        return self._shaped(values) if self._like is None else self._frame({name: values})[name]

    def _frame(self, columns: dict[str, Any]) -> Any:
        return table_like(self._like, columns, self._same_rows)

    @property
    def _same_rows(self) -> bool:
        return self.layout is not None and self.layout.same_rows

    def _shaped(self, values: Floats) -> Floats:
        """Arrays of classes come back with an axis for them."""
        return values.reshape(-1, self._classes, *values.shape[1:]) if self._classes else values


def end_columns(setup: Setup) -> dict[str, int]:
    """The name of each interval's end and of each quantile, and its place among the setup's tails."""
    ends = (zip(_interval_names(own), setup.interval_columns(own), strict=True) for own in setup.intervals)
    quantiles = {_quantile_name(level): setup.tails.index(level) for level in setup.quantiles}
    return {name: k for pair in ends for name, k in pair} | quantiles


def _quantile_name(level: float) -> str:
    return f"forecast-q-{100 * level:.10g}"


def _interval_names(coverage: float) -> list[str]:
    return [f"forecast-{end}-{100 * coverage:.10g}" for end in ("lo", "hi")]
