"""Some rows of one series, as charts over time: outcomes, forecasts, weights and corrections."""

import numpy as np

from hannan.forecast.combination import Combination
from hannan.forecast.intake import Layout
from hannan.forecast.report.breakdown import by_series, named_experts, time_axis
from hannan.forecast.report.facts import score_name
from hannan.forecast.report.ranges import Ranges
from hannan.forecast.report.verdict import against, expert_name
from hannan.losses import is_for_probabilities
from hannan.numerics.arrays import Flags, Floats, Integers
from hannan.report.parts import ACCENT, FAINT, GREY, INK, PALETTE, Band, Chart, Layer, Line, Mark, View
from hannan.report.thinning import averages, gap_starts, keep_latest, with_gaps
from hannan.text import counted, number

_RECENT = 48  # times before the future, at least, on which a long chart opens
_WEIGHT_STEP = 2.0**-14  # far finer than the page shows, and such fractions pack small


class Timeline:
    def __init__(self, run: Combination, layout: Layout | None, ranges: Ranges) -> None:
        self.run, self.layout, self.ranges = run, layout, ranges
        self.by_series = by_series(run)
        self._x, self._x_label = time_axis(run, layout)
        self._experts = named_experts(run)
        self._others = len(run.panel.names) - len(self._experts)
        self._corrected = bool(np.nan_to_num(run.correction).any())
        self._is_upcoming = np.isin(np.arange(len(run.panel)), run.upcoming)
        is_classes = run.setup.forecast_type == "classes"
        self._classes = run.panel.level.labels[: len(PALETTE)].tolist() if is_classes else []

    def view(self, rows: Integers, most: int, earlier: Integers | None = None, lead: str = "") -> View:
        """`rows` are in order of time. `earlier` rows come before them, and give only their outcomes."""
        own, rows = rows, rows if earlier is None else np.append(earlier, rows)
        time = self.run.panel.clock.time[rows]
        is_first = np.diff(time, prepend=-np.inf) > 0
        starts, x = np.flatnonzero(is_first), self._x[rows[is_first]]

        # Only two columns are made for every row: they decide which times are kept.
        guides = [averages(values[rows], starts) for values in (self.run.issued.forecast, self.run.panel.outcomes)]
        is_kept, in_full = keep_latest(guides, most)
        places = np.flatnonzero(is_kept[is_first.cumsum() - 1])
        data = self._forecasts(rows[places]) | self._weights(rows[places])
        for name in data.keys() - {"outcome"}:
            data[name][places < rows.size - own.size] = np.nan
        data = {name: averages(values, np.flatnonzero(is_first[places])) for name, values in data.items()}
        data = dict(with_gaps({"x": x[is_kept], **data}, x[gap_starts(time[starts])]))

        caption = lead + self._caption(own)
        if in_full < x.size:
            caption += f" The latest {in_full:,} are drawn in full; before them, only each stretch's highs and lows."
        thinned_until = float(x[-in_full]) if in_full < x.size else None
        return View(caption, data, *_future(x, self._is_upcoming[rows[starts]]), thinned_until)

    def charts(self, view: View, which: str = "") -> list[Chart]:
        def chart(title: str, marks: list[Mark], height: int, percent: bool = False) -> Chart:
            span = (0.0, 1.0) if isinstance(marks[0], Layer) else None
            axis = self._x_label, self.run.panel.dated
            return Chart(title, marks, view.data, *axis, percent, y_range=span, height=height, future=view.future)

        layers: list[Mark] = [Layer(f"w{i}", expert_name(self.run, i), colour) for i, colour in self._experts.items()]
        if self._others:
            layers.append(Layer("others", counted(self._others, "other"), FAINT))
        is_probability = is_for_probabilities(self.run.setup.loss) or bool(self._classes)
        marks = self._forecast_marks(is_probability)
        charts = [
            chart("Forecast and outcome" + which, marks, 330, is_probability),
            chart("Weights", layers, 190, True),
        ]
        if self._corrected:
            line = Line("correction", "Correction", width=1)
            charts.append(chart("Correction, added to the weighted experts", [line], 150, is_probability))
        return charts

    def _caption(self, rows: Integers) -> str:
        if not rows.size:
            return "This series has no such forecasts."
        panel, found = self.run.panel, self.by_series
        times = np.unique(panel.clock.time[rows]).size
        caption = f"{counted(times, 'time')} in all"
        if cases := found.row_cases[rows].sum():
            ours, plain = (float(self.run.scores.from_total(costs[rows].sum(), cases)) for costs in found.row_costs)
            caption += (
                f", with {score_name(self.run)} {number(ours)} against the mean's {number(plain)}"
                f" ({against(ours, plain).text})"
            )
        caption += "."
        if rows.size > times * panel.level.labels.size:
            caption += " Rows that share a time are averaged."
        return caption

    def _forecasts(self, rows: Integers) -> dict[str, Floats]:
        panel, forecast = self.run.panel, self.run.issued.forecast[rows]
        if self._classes:
            levels = panel.level.codes[rows]
            classes = {f"c{k}": np.where(levels == k, forecast, np.nan) for k in range(len(self._classes))}
            return {"outcome": np.where(panel.outcomes[rows] > 0.5, forecast, np.nan), **classes}
        columns = {"forecast": self.ranges.centre(rows), "outcome": panel.outcomes[rows]}
        columns["mean"] = self.ranges.centre(rows, self.run.scores.baselines.mean[rows])
        for k, name in enumerate(self.ranges.names):
            columns[f"low{k}"], columns[f"high{k}"] = self.ranges.ends(name, rows)
        return columns | {f"e{i}": self.ranges.centre(rows, panel.experts[rows, i]) for i in self._experts}

    def _weights(self, rows: Integers) -> dict[str, Floats]:
        weights = self.run.weights[np.ix_(rows, np.array(list(self._experts)))]
        weights[np.isnan(self.run.issued.forecast[rows])] = np.nan
        weights = (weights / _WEIGHT_STEP).round() * _WEIGHT_STEP
        columns = {f"w{i}": share for i, share in zip(self._experts, weights.T, strict=True)}
        if self._others:
            columns["others"] = np.maximum(1 - weights.sum(1), 0)
        return columns | ({"correction": self.run.correction[rows]} if self._corrected else {})

    def _forecast_marks(self, is_probability: bool) -> list[Mark]:
        if self._classes:
            lines = [Line(f"c{k}", name, PALETTE[k]) for k, name in enumerate(self._classes)]
            return [Line("outcome", "What happened", INK, 0, dots=4), *lines]
        return [
            Line("forecast", f"Combined {self.ranges.centre_name}".strip(), ACCENT, 1.8),
            Line("outcome", "Outcome", INK, 0, dots=3) if is_probability else Line("outcome", "Outcome", INK, 1.2),
            *(Band(f"low{k}", f"high{k}", f"{name} range") for k, name in enumerate(self.ranges.names)),
            Line("mean", "Plain mean", GREY, 1, dashed=True, hidden=bool(self.ranges.names)),
            *(Line(f"e{i}", expert_name(self.run, i), colour, 1.2, hidden=True) for i, colour in self._experts.items()),
        ]


def _future(x: Floats, is_upcoming: Flags) -> tuple[float | None, float | None]:
    """Where the future starts and, after a long history, where to open so that it is more than a sliver."""
    if not is_upcoming.any():
        return None, None
    first, recent = int(is_upcoming.argmax()), max(_RECENT, 4 * int(is_upcoming.sum()))
    return float(x[max(first - 1, 0) : first + 1].mean()), float(x[first - recent]) if first > 2 * recent else None
