"""The summary that the command prints."""

import numpy as np

from hannan.forecast.combination import Combination
from hannan.forecast.coverage import interval_scores, quantile_scores
from hannan.forecast.intake import Layout
from hannan.forecast.report.facts import describe_input, remarks, row_names, score_name
from hannan.report.summary import definitions, screen
from hannan.text import change, columns, counted, listing, number

_EXPERTS_SHOWN = 3
_FORECASTS_SHOWN = 6


def summarise(run: Combination, layout: Layout | None) -> str:
    return screen(
        _heading(run, describe_input(run, layout)),
        _scores(run) if run.scores.cases else [],
        [*_coverage(run), _regret(run)] if run.scores.cases else [],
        remarks(run, layout),
        [_weights(run)],
        _upcoming(run, layout),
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
        covered = [f"{float(level):.0%} intervals cover {share:.1%}" for level, share in found.coverage.items()]
        lines.append(f"Weighted interval score {number(found.weighted_interval_score)}. {listing(covered, 12)}")
    for level, interval in interval_scores(run.scores, run.issued.ends).items():
        early = f"There is none for {counted(interval.without, 'row')}, which came before enough errors were seen."
        scored = f"cover {interval.coverage:.1%}, with interval score {number(interval.score)}. "
        lines.append(
            f"{100 * level:g}% intervals {'are not scored yet. ' if np.isnan(interval.score) else scored}{early}"
        )
    return lines


def _regret(run: Combination) -> str:
    bound = run.bound
    limit = f"no bound applies: {bound.reason}" if bound.value is None else f"its bound is {number(bound.value)}"
    return f"Regret against the best expert, in summed loss, is {number(run.scores.regret)}; {limit}."


def _weights(run: Combination) -> str:
    weights = run.current_weights
    shown = [
        f"{run.panel.names[i]} {weights[i]:.1%}" for i in np.argsort(-weights, kind="stable") if weights[i] >= 5e-4
    ]
    averaged = run.panel.series.labels.size > 1 or run.horizon.any() or run.setup.forecast_type == "quantiles"
    return f"Current weights{', on average' if averaged else ''}: {listing(shown) or 'none'}"


def _upcoming(run: Combination, layout: Layout | None) -> list[str]:
    rows = run.upcoming[:_FORECASTS_SHOWN]
    if not rows.size:
        return ["Next forecast: none, as there is no row beyond the last outcome. Add one with the target empty."]
    coverages, ends = run.setup.intervals, run.issued.ends
    table = []
    for name, row in zip(row_names(run, layout, rows), rows, strict=True):
        bands = [
            f"{100 * c:g}%: {number(ends[row, k])} to {number(ends[row, ~k])}" for k, c in enumerate(coverages[::-1])
        ]
        table.append([f"  {name}", number(run.issued.forecast[row]), *bands[::-1]])
    more = (
        [f"  and {run.upcoming.size - rows.size:,} more; --out writes them all"]
        if run.upcoming.size > rows.size
        else []
    )
    return ["Next forecasts" if rows.size > 1 else "Next forecast", *columns(table), *more]
