"""A run's losses, split by time, by horizon and by series."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from hannan.forecast.cases import case_codes
from hannan.forecast.combination import Combination
from hannan.forecast.intake import Layout
from hannan.forecast.report.facts import score_name
from hannan.forecast.report.row_names import row_names
from hannan.forecast.report.verdict import against, expert_name
from hannan.losses import costs
from hannan.numerics.arrays import Codes, Floats, Integers, as_floats, count, rank
from hannan.report.parts import ACCENT, FAINT, GREY, PALETTE, Chart, Line, Table, TableCell
from hannan.report.thinning import stretches
from hannan.tables.keys import show_key

_MOST_LINES = 100
_LINE_POINTS = 300
_MOST_HORIZONS = 100
_MOST_SERIES = 500
_WORST = 10
_VALUES_AT_ONCE = 2**18


class Breakdown:
    """Our loss and the mean's, in each row and summed over groups of rows."""

    def __init__(self, run: Combination, groups: Codes) -> None:
        self.run, scores = run, run.scores
        self.row_costs = scores.costs(scores.forecast), scores.costs(scores.baselines.mean)
        self.row_cases: Floats = scores.scored.astype(float)
        if run.setup.forecast_type == "classes":  # a case's rows count once together
            cases = case_codes(run.panel)
            self.row_cases /= np.maximum(np.bincount(cases, scores.scored), 1)[cases]
        totals = [as_floats(np.bincount(groups, values)) for values in (*self.row_costs, self.row_cases)]
        self.excess: Floats = totals[0] - totals[1]
        self.cases = totals[2].round()
        self.combined, self.mean = (scores.from_total(total, self.cases) for total in totals[:2])

    @property
    def ratio(self) -> Floats:
        """Our score over the mean's; 1 where there is none."""
        with np.errstate(invalid="ignore", divide="ignore"):
            return np.nan_to_num(self.combined / self.mean, nan=1.0)

    def table(self, heading: str, names: Sequence[TableCell | str], groups: Integers, title: str = "") -> Table:
        rows = [
            [
                name,
                against(ours, plain),
                TableCell.number(ours),
                TableCell.number(plain),
                TableCell(f"{cases:,.0f}", cases),
            ]
            for name, cases, ours, plain in zip(
                names, self.cases[groups], self.combined[groups], self.mean[groups], strict=True
            )
        ]
        score = score_name(self.run)
        return Table([heading, "Against the mean", f"Combined {score}", f"Mean's {score}", "Forecasts"], rows, title)


def by_series(run: Combination) -> Breakdown:
    return Breakdown(run, run.panel.series.codes)


def time_axis(run: Combination, layout: Layout | None) -> tuple[Floats, str]:
    """Each row's place along a chart, and the name of that axis. Dates are on the local clock."""
    clock = run.panel.clock
    name = layout.roles.time if layout else None
    return clock.wall / 1000 if run.panel.dated else clock.time, name or "Step"


def named_experts(run: Combination) -> dict[int, str]:
    """The colours of the experts that charts name: the best, and those given the most weight."""
    weight = run.weights.sum(0, where=~np.isnan(run.issued.forecast)[:, None])
    if run.scores.cases:
        weight[run.scores.best_expert] = np.inf
    return dict(zip(np.argsort(-weight, kind="stable").tolist(), PALETTE, strict=False))


def cumulative_loss(run: Combination, layout: Layout | None) -> Chart:
    """Each line is a summed loss less the mean's, since the sums themselves lie almost on top of each other."""
    scores, named = run.scores, named_experts(run)
    rest = [i for i in np.argsort(scores.experts).tolist() if i not in named][:_MOST_LINES]
    rows = np.flatnonzero(scores.scored)
    rows = rows[np.argsort(run.panel.clock.time[rows], kind="stable")]
    times = np.flatnonzero(np.diff(run.panel.clock.time[rows], prepend=-np.inf))
    parts = np.split(rows, times[stretches(times.size, _LINE_POINTS)][1:])
    sums = np.cumsum([_excess_costs(run, part, np.array([*named, *rest])) for part in parts], 0).T

    x, x_label = time_axis(run, layout)
    lines = [Line("combined", "Combined", ACCENT, 3, dots=6 if len(parts) == 1 else 0)]
    lines += [Line(f"e{i}", expert_name(run, i), colour) for i, colour in named.items()]
    lines += [Line(f"e{i}", "", FAINT, 1) for i in rest]
    data = {"x": x[[part[-1] for part in parts]], "mean": np.zeros(len(parts))}
    data |= {line.column: column for line, column in zip(lines, sums, strict=True)}
    lines.insert(1, Line("mean", "Plain mean", GREY, dashed=True))

    # A poor expert may run off the top, rather than flatten the lines that matter.
    low = min(sums.min(), 0)
    high = max(min(sums.max(), max(-2 * low, 1.5 * sums[:2].max())), 0)
    margin = 0.05 * (high - low) or 1.0
    span = low - margin, high + margin
    return Chart("Summed loss, less the mean's", lines, data, x_label, run.panel.dated, y_range=span, height=340)


def _excess_costs(run: Combination, rows: Integers, experts: Integers) -> Floats:
    """Over these rows, how much more than the mean we lost, and then each of these experts."""
    scores, total = run.scores, np.zeros(len(experts) + 2)
    for some in np.array_split(rows, 1 + rows.size * total.size // _VALUES_AT_ONCE):
        mean = scores.baselines.mean[some, None]
        forecasts = np.column_stack([mean, scores.forecast[some], run.panel.experts[np.ix_(some, experts)]])
        levels = scores.levels[some].repeat(total.size) if scores.levels.size > 1 else scores.levels
        filled = np.where(np.isnan(forecasts), mean, forecasts)
        total += costs(run.setup.loss, filled, run.panel.outcomes[some, None], levels).sum(0)
    return as_floats(total[1:] - total[0])


def horizon_scores(run: Combination) -> tuple[Chart, Table]:
    width = -(-count(run.horizon) // _MOST_HORIZONS)
    found = Breakdown(run, run.horizon // width)
    groups = np.flatnonzero(found.cases)
    steps = as_floats(groups * width + 1)
    last = count(run.horizon)
    names = [TableCell(f"{h:.0f}–{min(h + width - 1, last):.0f}" if width > 1 else f"{h:.0f}", h) for h in steps]
    lines = [Line("combined", "Combined", ACCENT, 2, dots=6), Line("mean", "Plain mean", GREY, dashed=True, dots=4)]
    data = {"x": steps, "combined": found.combined[groups], "mean": found.mean[groups]}
    return Chart(score_name(run), lines, data, "Steps ahead", height=240), found.table("Steps ahead", names, groups)


def worst_series(run: Combination, found: Breakdown, links: Mapping[int, int]) -> Table | str:
    """The series that are behind the mean, the costliest first. `links` has their places in the picker."""
    is_behind = found.combined > found.mean * (1 + 1e-9)
    if not (behind := np.count_nonzero(is_behind)):
        return "The combination is behind the mean in none of the series."
    worst = in_turns([-found.excess, -found.ratio], _MOST_SERIES, np.flatnonzero(is_behind))
    worst = worst[np.argsort(-found.excess[worst], kind="stable")]
    title = f"Behind the mean in {behind:,} of {np.count_nonzero(found.cases):,} series, the costliest first"
    if behind > worst.size:
        title += f"; the worst {worst.size:,} by loss or by percent are listed"
    names = [TableCell(show_key(run.panel.series.labels[k]), link=links.get(k)) for k in worst.tolist()]
    return replace(found.table("Series", names, worst, title), descending=True)


def in_turns(keys: Sequence[Floats], most: int, among: Integers) -> Integers:
    """At most `most` of `among`: the least by each key in turn, then the next least, and so on."""
    turns = np.column_stack([among[np.argsort(key[among], kind="stable")[:most]] for key in keys])
    return np.array(list(dict.fromkeys(turns.ravel().tolist()))[:most])


def worst_rows(run: Combination, layout: Layout | None, links: Mapping[int, int]) -> Table | str:
    scores, panel = run.scores, run.panel
    losses = scores.costs(scores.forecast)
    if not (total := losses.sum()) > 0:
        return "Every forecast was exact."
    if run.setup.forecast_type == "classes":  # a case's whole loss, on the row of the class that happened
        cases = case_codes(panel)
        losses = as_floats(np.bincount(cases, losses)[cases] * (panel.outcomes > 0.5))
    rows = np.argpartition(-losses, min(_WORST, losses.size) - 1)[:_WORST]
    rows = rows[np.argsort(-losses[rows], kind="stable")]
    rows = rows[losses[rows] > 0]
    names = row_names(run, layout, rows if layout else rows // panel.level.labels.size)
    columns = panel.outcomes, scores.forecast, scores.baselines.mean
    cells = [
        [
            TableCell(name, float(order), link=links.get(panel.series.codes[row])),
            *(TableCell.number(column[row]) for column in columns),
            TableCell.share(losses[row] / total),
        ]
        for name, row, order in zip(names, rows, rank(panel.clock.time[rows]), strict=True)
    ]
    return Table(["Forecast for", "Outcome", "Combined", "Plain mean", "Share of all loss"], cells, "Largest misses")
