"""Outcomes, forecasts, weights and corrections over time, a series at a time."""

from collections.abc import Iterator
from functools import cached_property
from itertools import product

import numpy as np

from hannan.errors import InputError
from hannan.forecast.combination import Combination
from hannan.forecast.intake import Layout
from hannan.forecast.report.breakdown import Breakdown, by_series, named_experts, time_axis
from hannan.forecast.report.facts import score_name
from hannan.forecast.report.verdict import against, expert_name
from hannan.losses import is_for_probabilities
from hannan.numerics.arrays import Floats, Integers, count, rank_pairs, rank_rows
from hannan.report.markup import label
from hannan.report.packing import pack
from hannan.report.parts import ACCENT, FAINT, GREY, INK, PALETTE, Band, Chart, Columns, Layer, Line, Picker, View
from hannan.report.thinning import averages, keep_spikes, stretches
from hannan.tables.keys import show_key
from hannan.text import counted, listing, number

_BUDGET = 2_000_000  # characters of the page, for all the views
_MOST_SERIES = 300
_MOST_HORIZONS = 6
_MOST_BANDS = 3
_MOST_POINTS = 2000  # for a lone series; one of many gets a quarter
_WEIGHT_POINTS = 250
_LATEST = 168  # times: a week of hours
_DOTTED = 80  # times, up to which each is marked


class Timeline:
    def __init__(self, run: Combination, layout: Layout | None) -> None:
        self.run, self.panel = run, run.panel
        self.x, self.x_label = time_axis(run, layout)
        self.experts = named_experts(run)
        self.corrected = bool(np.nan_to_num(run.correction).any())

    def picker(self) -> Picker:
        """As many series as fit the page, the most notable first."""
        menus = {"Horizon": [f"{counted(h + 1, 'step')} ahead" for h in self._horizons] or ["All"]}
        is_long = np.bincount(self.panel.series.codes[self._moments]).max() > 3 * _LATEST
        menus["Period"] = ["Whole history", f"Latest {_LATEST} times"] if is_long else ["Whole history"]
        points = _MOST_POINTS if self.panel.series.labels.size == 1 else _MOST_POINTS // 4
        choices = list(product(*(range(len(entries)) for entries in menus.values())))
        views: dict[int, list[View]] = {}
        spent = 0
        for series in self._notable_series():
            rows = self._rows(series)
            own = [self._view(self._at_horizon(rows, horizon), points, bool(latest)) for horizon, latest in choices]
            spent += sum(len(str(pack(view))) for view in own)
            if views and spent > _BUDGET:
                break
            views[series] = own
        largest, *others = views
        listed = [largest, *sorted(others, key=self._name)]
        return Picker(
            {"Series": list(map(self._name, listed)), **menus},
            self._charts(views[largest][0]),
            {(k, *at): view for k, one in enumerate(listed) for at, view in zip(choices, views[one], strict=True)},
        )

    def charts(self, series: str | None) -> list[Chart]:
        """The charts of one series, by default the largest, at the shortest horizon."""
        names = list(map(show_key, self.panel.series.labels))
        if series is not None and str(series) not in names:
            known = f"The series are {listing(list(map(label, names)))}." if any(names) else "There is only one."
            raise InputError(f"There is no series {series!r}. {known}")
        code = next(self._notable_series()) if series is None else names.index(str(series))
        view = self._view(self._at_horizon(self._rows(code), 0), 10 * _MOST_POINTS, latest=False)
        which = [label(names[code]), "1 step ahead" if self._horizons else ""]
        return self._charts(view, "".join(f" · {part}" for part in which if part))

    def limits(self, picker: Picker) -> str:
        """What the picker leaves out, in words."""
        series, shown, horizons = self.panel.series.labels.size, len(picker.menus["Series"]), count(self.run.horizon)
        notes = []
        if shown < series:
            notes.append(
                f"The menu holds {shown:,} of the {series:,} series: the largest, and those where the combination "
                "does worst and best against the mean. The other sections cover them all."
            )
        if 0 < len(self._horizons) < horizons:
            notes.append(f"{len(self._horizons)} of the {horizons:,} horizons can be picked.")
        return " ".join(notes)

    @cached_property
    def _series(self) -> Breakdown:
        return by_series(self.run)

    @cached_property
    def _moments(self) -> Integers:
        """A row for each time of each series."""
        return np.unique(rank_rows(self.panel.series.codes, self.panel.clock.time), return_index=True)[1]

    @cached_property
    def _horizons(self) -> list[int]:
        """The horizons to choose from; none if each time is forecast once, as then they join up into one line."""
        horizon = self.run.horizon
        if not horizon.any():
            return []
        moments = rank_rows(self.panel.series.codes, self.panel.clock.time)
        if count(rank_pairs(moments, horizon)) == count(moments):
            return []
        return sorted(set(np.linspace(0, horizon.max(), _MOST_HORIZONS).round().astype(int).tolist()))

    def _notable_series(self) -> Iterator[int]:
        """The largest, the worst and the best, in turn."""
        size = np.bincount(self.panel.series.codes, np.nan_to_num(np.abs(self.panel.outcomes)))
        excess = self._series.excess
        turns = np.column_stack([np.argsort(key, kind="stable")[:_MOST_SERIES] for key in (-size, -excess, excess)])
        return iter(list(dict.fromkeys(turns.ravel().tolist()))[:_MOST_SERIES])

    def _name(self, series: int) -> str:
        return show_key(self.panel.series.labels[series])

    def _rows(self, series: int) -> Integers:
        rows = np.flatnonzero(self.panel.series.codes == series)
        return rows[np.argsort(self.panel.clock.time[rows], kind="stable")]

    def _at_horizon(self, rows: Integers, place: int) -> Integers:
        return rows[self.run.horizon[rows] == self._horizons[place]] if self._horizons else rows

    def _view(self, rows: Integers, points: int, latest: bool) -> View:
        starts = np.flatnonzero(np.diff(self.panel.clock.time[rows], prepend=-np.inf))
        if latest and starts.size > _LATEST:
            rows, starts = rows[starts[-_LATEST] :], starts[-_LATEST:] - starts[-_LATEST]
        x = self.x[rows[starts]]
        forecasts = {"x": x} | {name: averages(values, starts) for name, values in self._forecasts(rows).items()}
        data = [keep_spikes(forecasts, list(forecasts)[1:3], points), self._weights(rows, starts)]
        if self.corrected:
            data.append(keep_spikes({"x": x, "y": averages(self.run.correction[rows], starts)}, ["y"], points // 2))
        return View(self._caption(rows, starts.size, points), data)

    def _caption(self, rows: Integers, times: int, points: int) -> str:
        if not times:
            return "This series has no forecasts at this horizon."
        scores, caption = self.run.scores, f"{counted(times, 'time')}"
        if cases := self._series.row_cases[rows].sum():
            ours, plain = (float(scores.from_total(costs[rows].sum(), cases)) for costs in self._series.row_costs)
            caption += (
                f", with {score_name(self.run)} {number(ours)} against the mean's {number(plain)}"
                f" ({against(ours, plain).text})"
            )
        caption += "."
        if rows.size > times * self.panel.level.labels.size:
            caption += " Rows that share a time are averaged."
        if times > points:
            caption += " Only the highs and lows of each stretch are drawn."
        return caption

    def _forecasts(self, rows: Integers) -> dict[str, Floats]:
        """The chart's columns. Thinning keeps the extremes of the first two."""
        issued, forecast_type = self.run.issued, self.run.setup.forecast_type
        forecast, outcomes = issued.forecast[rows], self.panel.outcomes[rows]
        if forecast_type == "points":
            ends = {f"c{k}": issued.ends[rows, k] for band in self._bands.values() for k in band}
            return {"forecast": forecast, "outcome": outcomes, "mean": self.run.scores.baselines.mean[rows], **ends}

        def at(level: int) -> Floats:
            return np.where(self.panel.level.codes[rows] == level, forecast, np.nan)

        if forecast_type == "classes":
            classes = {f"c{k}": at(k) for k in self._classes}
            return {"outcome": np.where(outcomes > 0.5, forecast, np.nan), **classes}
        ends = {f"c{k}": at(k) for band in self._bands.values() for k in band}
        return {"forecast": at(self._centre), "outcome": outcomes, **ends}

    def _weights(self, rows: Integers, starts: Integers) -> Columns:
        starts = starts[stretches(starts.size, _WEIGHT_POINTS)]
        weights = self.run.weights[np.ix_(rows, np.array(list(self.experts)))]
        weights[np.isnan(self.run.issued.forecast[rows])] = np.nan
        shares = averages(weights, starts)
        x = self.x[rows[starts]]
        if x.size > 1:
            x[-1] = self.x[rows[-1]]  # so that the last stretch reaches the end of the axis
        others = {"others": np.maximum(1 - shares.sum(1), 0).round(9)} if self._others else {}
        return {"x": x, **{f"w{i}": share for i, share in zip(self.experts, shares.T, strict=True)}, **others}

    @property
    def _others(self) -> int:
        return len(self.panel.names) - len(self.experts)

    @property
    def _classes(self) -> range:
        return range(min(self.panel.level.labels.size, len(PALETTE)))

    @cached_property
    def _centre(self) -> int:
        return int(np.abs(self.panel.level.labels.astype(float) - 0.5).argmin())

    @cached_property
    def _bands(self) -> dict[str, tuple[int, int]]:
        """By name, the narrowest first: two quantile levels, or two columns of the intervals' ends."""
        setup = self.run.setup
        levels = self.panel.level.labels.astype(float) if setup.forecast_type == "quantiles" else np.array(setup.tails)
        order, pairs = np.argsort(levels).tolist(), levels.size // 2
        bands = {}
        for k in np.unique(np.linspace(0, pairs - 1, min(pairs, _MOST_BANDS)).round().astype(int))[::-1]:
            low, high = 100 * levels[order[k]], 100 * levels[order[~k]]
            name = f"{high - low:g}% interval" if np.isclose(low + high, 100) else f"{low:g}% to {high:g}% quantile"
            bands[name] = order[k], order[~k]
        return bands

    def _charts(self, view: View, which: str = "") -> list[Chart]:
        def chart(k: int, title: str, marks: list[Line | Band | Layer], height: int, percent: bool = False) -> Chart:
            dated, span = self.panel.dated, (0.0, 1.0) if k == 1 else None
            return Chart(title, marks, view.data[k], self.x_label, dated, percent, y_range=span, height=height)

        layers: list[Line | Band | Layer] = [
            Layer(f"w{i}", expert_name(self.run, i), colour) for i, colour in self.experts.items()
        ]
        if self._others:
            layers.append(Layer("others", counted(self._others, "other"), FAINT))
        is_probability = is_for_probabilities(self.run.setup.loss) or self.run.setup.forecast_type == "classes"
        marks = self._forecast_marks(view.data[0]["x"].size, is_probability)
        charts = [
            chart(0, "Forecast and outcome" + which, marks, 330, is_probability),
            chart(1, "Weights", layers, 190, True),
        ]
        if self.corrected:
            charts.append(chart(2, "Correction, added to the weighted experts", [Line("y", "Correction")], 150))
        return charts

    def _forecast_marks(self, times: int, is_probability: bool) -> list[Line | Band | Layer]:
        forecast_type, labels = self.run.setup.forecast_type, self.panel.level.labels
        dots, width = (5, 2.0) if times <= _DOTTED else (0, 1.6 if times <= 3 * _LATEST else 1.0)
        if forecast_type == "classes":
            lines = [Line(f"c{k}", labels[k], PALETTE[k], width, dots=dots) for k in self._classes]
            return [Line("outcome", "What happened", INK, 0, dots=max(dots, 3)), *lines]
        name = (
            f"Combined {100 * float(labels[self._centre]):g}% quantile" if forecast_type == "quantiles" else "Combined"
        )
        return [
            Line("forecast", name, ACCENT, width, dots=dots),
            Line(
                "outcome",
                "Outcome",
                INK,
                0 if is_probability else 0.7 * width,
                dots=max(dots, 3) if is_probability else dots,
            ),
            *([Line("mean", "Plain mean", GREY, 1, dashed=True)] if forecast_type == "points" else []),
            *(Band(f"c{low}", f"c{high}", name) for name, (low, high) in self._bands.items()),
        ]
