"""The summary that the command prints."""

from typing import Any

import numpy as np

from hannan.forecast.combination import Combination
from hannan.forecast.contributions import Contributions
from hannan.forecast.coverage import interval_scores, level_scores, quantile_scores
from hannan.forecast.intake import Layout
from hannan.forecast.report.facts import describe_input, remarks, score_name
from hannan.forecast.report.outlook import Outlook
from hannan.forecast.report.planning import contributions_in_words, measures_in_words
from hannan.forecast.report.ranges import Ranges, main_coverages
from hannan.forecast.report.verdict import judge, ledger_verdict, verdict
from hannan.report.summary import definitions, screen
from hannan.text import change, columns, counted, listing, number

_EXPERTS_SHOWN = 3
_FORECASTS_SHOWN = 6


def summarise(
    run: Combination,
    layout: Layout | None,
    state: dict[str, Any] | None = None,
    contributions: Contributions | None = None,
) -> str:
    """The answer first, then the evidence, then how the table was read. Regret is left to `--json` and the page."""
    return screen(
        [ledger_verdict(run, state) if state and state["scored"] > run.scores.cases else verdict(run, judge(run))[0]],
        _upcoming(run, layout),
        _scores(run) if run.scores.cases else [],
        [*(_coverage(run) if run.scores.cases else []), *measures_in_words(run), _weights(run)],
        contributions_in_words(contributions, score_name(run)) if contributions else [],
        _heading(run, describe_input(run, layout)),
        remarks(run, layout),
    )


def summarise_ranking(
    run: Combination, layout: Layout | None, scores: dict[str, float], skipped: dict[str, str]
) -> str:
    plain = {"(mean)": run.scores.mean, "(median)": run.scores.median}
    rows = sorted((scores | plain).items(), key=lambda row: row[1])
    table = [[name, number(score), change(score, run.scores.mean)] for name, score in rows]
    notes = [f"Skipped {name}. {reason}" for name, reason in skipped.items()]
    notes.append("The winner is picked in hindsight, so expect a small lead not to last.")
    taken = {name: text for name, text in describe_input(run, layout).items() if name != "Rule"}
    return screen(
        _heading(run, taken), columns([["rule", score_name(run), "vs mean"], *table]), notes, remarks(run, layout)
    )


def _heading(run: Combination, taken: dict[str, str]) -> list[str]:
    size = f"{counted(len(run.panel), 'row')}, {run.scores.cases:,} scored"
    return [size, *definitions(taken, len("Quantiles"))]


def _scores(run: Combination) -> list[str]:
    scores, panel = run.scores, run.panel
    rows = [("combined", scores.combined), ("mean", scores.mean), ("median", scores.median)]
    rows += [(f"expert {panel.names[i]}", scores.experts[i]) for i in scores.ranking[:_EXPERTS_SHOWN]]
    rows.append(("best fixed mix, in hindsight", scores.best_mix))
    table = [
        ["", score_name(run), "vs mean"],
        *([name, number(value), change(value, scores.mean)] for name, value in rows),
    ]
    if panel.series.labels.size > 1:
        scaled = [f"{scores.scaled(f):.3f}" for f in (scores.forecast, scores.baselines.mean, scores.baselines.median)]
        for row, cell in zip(table, ["scaled per series", *scaled, *[""] * len(table)], strict=False):
            row.append(cell)
    lines = columns(table)
    if scores.has_sleepers:
        lines.append("Where an expert sleeps, the mean stands in for it.")
    return lines


def _coverage(run: Combination) -> list[str]:
    lines = []
    if run.setup.forecast_type == "quantiles":
        found = quantile_scores(run.scores)
        covered = [f" {100 * stated:g}% intervals cover {share:.1%}." for stated, share in main_coverages(run)]
        lines.append(f"Weighted interval score {number(found.weighted_interval_score)}.{''.join(covered)}")
    for level, interval in interval_scores(run.scores, run.issued.ends).items():
        early = f"There is none for {counted(interval.without, 'row')}, which came before enough errors were seen."
        scored = f"cover {interval.coverage:.1%}, with interval score {number(interval.score)}."
        scored = "are not scored yet." if np.isnan(interval.score) else scored
        lines.append(f"{100 * level:g}% intervals {scored}{f' {early}' if interval.without else ''}")
    found_levels = level_scores(run.scores, run.issued.ends).items()
    if below := [f"{100 * level:g}%: {own.below:.1%}" for level, own in found_levels if not np.isnan(own.below)]:
        lines.append(f"Outcomes at or below the quantile of {listing(below, 12)}.")
    return lines


def _weights(run: Combination) -> str:
    weights = run.current_weights
    shown = [
        f"{run.panel.names[i]} {weights[i]:.1%}" for i in np.argsort(-weights, kind="stable") if weights[i] >= 5e-4
    ]
    averaged = run.panel.series.labels.size > 1 or run.horizon.any() or run.setup.forecast_type == "quantiles"
    return f"Current weights{', on average' if averaged else ''}: {listing(shown) or 'none'}"


def _upcoming(run: Combination, layout: Layout | None) -> list[str]:
    outlook = Outlook(run, layout, Ranges(run), _FORECASTS_SHOWN)
    if not outlook.count:
        return ["Next forecast: none, as there is no row beyond the last outcome. Add one with the target empty."]
    if outlook.count == 1:
        return [outlook.sentence()]
    cells = ([heading.lower(), *(cell.text for cell in column)] for heading, column in outlook.columns.items())
    lines = columns(list(zip(["Next forecasts", *outlook.names], *cells, strict=True)))
    unshown = outlook.count - len(outlook.names)
    return [*lines, f"and {unshown:,} more; --out writes them all"] if unshown else lines
