"""The report on a combination, and its charts for a notebook."""

from collections.abc import Mapping

from bokeh.models import Column

from hannan.forecast.combination import Combination
from hannan.forecast.contributions import Contributions
from hannan.forecast.coverage import level_scores, quantile_scores
from hannan.forecast.intake import Layout
from hannan.forecast.report.breakdown import Breakdown, cumulative_loss, horizon_scores, worst_rows, worst_series
from hannan.forecast.report.facts import describe_input, remarks, score_name
from hannan.forecast.report.outlook import Outlook
from hannan.forecast.report.planning import UNCOVERED, measures_in_words, smallest_set_in_words
from hannan.forecast.report.ranges import Ranges, coverages, ranges_for_page
from hannan.forecast.report.series_picker import SeriesPicker
from hannan.forecast.report.timeline import Timeline
from hannan.forecast.report.verdict import evidence, judge, score_table, tiles, verdict
from hannan.forecast.significance import Significance
from hannan.numerics.arrays import rank
from hannan.report.charts import for_notebook
from hannan.report.markup import label
from hannan.report.parts import Bars, Block, Facts, Page, Section, Table, TableCell
from hannan.text import counted, number

_MOST_EXPERTS = 300
_MOST_NEXT = 1000


def plot(run: Combination, layout: Layout | None, series: str | None = None) -> Column:
    """One series' forecasts, weights and correction over time: by default, the largest's."""
    return for_notebook(SeriesPicker(Timeline(run, layout, Ranges(run))).charts(series))


def forecast_page(
    run: Combination, layout: Layout | None, title: str | None = None, contributions: Contributions | None = None
) -> Page:
    test, panel, ranges = judge(run), run.panel, ranges_for_page(run)
    sentence, tone = verdict(run, test)
    timeline, outlook = Timeline(run, layout, ranges), Outlook(run, layout, ranges, _MOST_NEXT)
    series = SeriesPicker(timeline)
    sections = [_next(run, outlook, series.links)] if outlook.count else []
    sections.append(Section("Forecasts over time", [series.picker(), *series.limits()]))
    read_as = Section("What was combined", [Facts(describe_input(run, layout))])
    if run.scores.cases:
        worst = _worst(run, layout, timeline.by_series, series.links)
        sections += [_cumulative(run, layout), _scores(run, test), *_needed(run, contributions), *_horizons(run), worst]
    sections += [read_as, _regret(run)] if run.scores.cases else [read_as]
    target = layout.roles.target if layout else ""
    usual_title = f"Combined forecast of {label(target)}" if len(target) > 1 else "Combined forecast"  # not "of y"
    sizes = [counted(len(panel), "row"), counted(panel.series.labels.size, "series", "series")]
    return Page(
        title or usual_title,
        sentence,
        sections,
        tiles(run, test),
        remarks(run, layout),
        tone,
        " · ".join([*sizes, counted(len(panel.names), "expert"), f"{run.setup.loss_name} loss"]),
        outlook.sentence() if outlook.count else "",
    )


def _next(run: Combination, outlook: Outlook, links: Mapping[int, int]) -> Section:
    codes, times = run.panel.series.codes[outlook.first_rows], rank(run.panel.clock.time[outlook.first_rows])
    names = [
        TableCell(name, float(time), link=links.get(code))
        for name, time, code in zip(outlook.names, times, codes, strict=True)
    ]
    table = Table(["Forecast for", *outlook.columns], list(zip(names, *outlook.columns.values(), strict=True)))
    notes = []
    if run.setup.forecast_type == "points" and len(outlook.columns) > 1:
        notes.append("A range comes from past errors, and aims to hold that share of outcomes in the long run.")
    if outlook.count > len(names):
        notes.append(f"The earliest {len(names):,} of {outlook.count:,} are listed.")
    return Section("Next forecasts" if outlook.count > 1 else "Next forecast", [table, *notes])


def _cumulative(run: Combination, layout: Layout | None) -> Section:
    chart = cumulative_loss(run, layout)
    note = "Lower is better: a line falls while it beats the plain mean. Poor experts may run off the top."
    if unnamed := sum(not mark.label for mark in chart.marks):
        is_all = len(chart.marks) - 2 == len(run.panel.names)
        note += f" Pale lines are {'all' if is_all else f'the best {unnamed} of'} the other experts."
    return Section("Cumulative loss", [note, chart])


def _scores(run: Combination, test: Significance) -> Section:
    scores = run.scores
    blocks: list[Block] = [evidence(test), score_table(run, _MOST_EXPERTS)]
    notes = ["Lower scores are better."]
    if len(run.panel.names) > _MOST_EXPERTS:
        notes.append(f"The best {_MOST_EXPERTS} of the {len(run.panel.names):,} experts are listed.")
    if scores.has_sleepers:
        notes.append("Where an expert gave no forecast the mean stands in, so that all are scored on the same rows.")
    if run.panel.series.labels.size > 1 and (scaled := scores.scaled(scores.forecast)) >= 0:
        notes.append(f"Large series count for more; counting each alike, the score is {scaled:.3f} times the mean's.")
    if run.setup.forecast_type == "quantiles":
        notes.append(f"The weighted interval score is {number(quantile_scores(scores).weighted_interval_score)}.")
    blocks.append(" ".join([*notes, *measures_in_words(run)]))
    if levels := level_scores(scores, run.issued.ends).items():
        below = [[TableCell(f"{100 * level:g}%", level), TableCell.share(own.below)] for level, own in levels]
        blocks.append(Table(["Quantile", "Outcomes at or below"], below, "Quantiles"))
    if rows := [[TableCell(f"{100 * stated:g}%", stated), TableCell.share(share)] for stated, share in coverages(run)]:
        blocks.append(Table(["Interval", "Outcomes inside"], rows, "Coverage"))
    return Section("Scores", blocks)


def _needed(run: Combination, found: Contributions | None) -> list[Section]:
    if found is None:
        return []
    rows = [
        [TableCell(model), TableCell.number(own.score), TableCell.share(own.change), TableCell.number(own.uncovered)]
        for model, own in found.without.items()
    ]
    table = Table(["Without", score_name(run), "Change", UNCOVERED.capitalize()], rows)
    return [Section("Which models are needed", [*smallest_set_in_words(found, score_name(run)), table])]


def _horizons(run: Combination) -> list[Section]:
    return [Section("Scores by horizon", horizon_scores(run))] if run.horizon[run.scores.scored].any() else []


def _worst(run: Combination, layout: Layout | None, by_series: Breakdown, links: Mapping[int, int]) -> Section:
    series = [worst_series(run, by_series, links)] if run.panel.series.labels.size > 1 else []
    return Section("Where it does worst", [*series, worst_rows(run, layout, links)])


def _regret(run: Combination) -> Section:
    regret, bound = run.scores.regret, run.bound.value
    meaning = "Regret is the combination's summed loss less that of the best expert in hindsight"
    meaning += ", over the rows where that expert gave a forecast." if run.scores.has_sleepers else "."
    if regret < 0:
        meaning += " It is negative, so the combination beat every expert."
    if bound is None:
        return Section("Regret", [f"{meaning} Here it is {number(regret)}. No bound applies: {run.bound.reason}."])
    meaning += " The bound is the most that a theorem allows it to be on this run"
    if regret > bound + 1e-9 * abs(bound):
        meaning += ", and the regret exceeds it, which points to a fault."
    elif regret > 0:
        meaning += f"; the regret is {f'{regret / bound:.1%}' if regret > 1e-3 * bound else 'under 0.1%'} of that."
    else:
        meaning += "."
    return Section("Regret and its bound", [meaning, Bars({"Regret": regret, "Bound": bound})])
