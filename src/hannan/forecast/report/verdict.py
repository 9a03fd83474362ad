"""How a run came out: in a sentence, in headline figures and in a table. Importing this does not load Bokeh."""

import math
from typing import Any

import numpy as np

from hannan.forecast.combination import Combination
from hannan.forecast.report.facts import FEWEST_ROUNDS, score_name
from hannan.forecast.report.ranges import main_coverages
from hannan.forecast.significance import Significance, lead_over_mean
from hannan.report.markup import label
from hannan.report.parts import Table, TableCell, Tile, Tone
from hannan.text import counted, number

_CHANCE = 0.05
_LEVEL = 5e-4  # a smaller change would be shown as 0.0%


def judge(run: Combination) -> Significance:
    """The test, withheld wherever the summary calls the history too short."""
    test = lead_over_mean(run)
    if test.times < FEWEST_ROUNDS:
        return Significance(math.nan, math.nan, test.times, test.steps, "the history is too short")
    return test


def verdict(run: Combination, test: Significance) -> tuple[str, Tone]:
    scores, names = run.scores, run.panel.names
    if not scores.cases:
        return "No forecast has its outcome yet, so it is too early to say whether combining helps.", "unsure"
    change, best = _change(scores.combined, scores.mean), scores.best_expert
    gave = f"gave {_more_or_less(change, f' error ({score_name(run)})')}"
    if len(names) == 1:
        result, gap = f"The forecast {gave} its one expert ({label(names[0], 40)})", "the gap"
    else:
        rival = _more_or_less(_change(scores.combined, scores.experts[best]))
        result = (
            f"Combining {counted(len(names), 'expert')} {gave} their plain mean, "
            f"and {rival} the best of them in hindsight ({label(names[best], 40)})"
        )
        gap = "the lead over the mean" if change < 0 else "the shortfall against the mean"
    if abs(change) < _LEVEL:
        return f"{result}.", "unsure"
    if test.reason:
        return f"{result}; there is too little evidence to tell {gap} from chance.", "unsure"
    if test.p_value >= _CHANCE:
        return f"{result}; {gap} could be chance.", "unsure"
    return f"{result}; {gap} is more than chance.", "good" if change < 0 else "bad"


def ledger_verdict(run: Combination, state: dict[str, Any]) -> str:
    """For a table that is only the latest part of a saved state, whose own few rows would mislead."""
    gave = _more_or_less(_change(state["score"], state["mean"]), f" error ({score_name(run)})")
    return f"Over the {counted(state['scored'], 'scored forecast')} on record, combining gave {gave} the plain mean."


def evidence(test: Significance) -> str:
    question = "Is the difference from the mean more than chance?"
    if test.reason:
        return f"{question} The Diebold–Mariano test cannot say: {test.reason}."
    side = "ahead" if test.statistic < 0 else "behind"
    answer = f"Yes, the combination is {side}" if test.p_value < _CHANCE else "Not on this evidence"
    overlap = f", allowing for forecasts up to {test.steps:,} steps ahead" if test.steps > 1 else ""
    return (
        f"{question} {answer}: the Diebold–Mariano test gives {_p(test)} "
        f"(statistic {test.statistic:.2f}, over {counted(test.times, 'time')}{overlap})."
    )


def tiles(run: Combination, test: Significance) -> list[Tile]:
    scores = run.scores
    if not scores.cases:
        return []
    best = scores.best_expert
    plain, rival = against(scores.combined, scores.mean), against(scores.combined, scores.experts[best])
    answer = "Can't say"
    if not test.reason:
        answer = "Yes" if test.p_value < _CHANCE else "Unproven"
    return [
        Tile(f"Combined {score_name(run)}", number(scores.combined), f"over {counted(scores.cases, 'forecast')}"),
        Tile("Against the mean", plain.text, f"which has {number(scores.mean)}", plain.tone),
        Tile("Against best expert", rival.text, f"which has {number(scores.experts[best])}", rival.tone),
        Tile("More than chance?", answer, test.reason or _p(test)),
        *(Tile(f"{100 * c:g}% interval", f"{p:.1%}", "of outcomes inside") for c, p in main_coverages(run)[-1:]),
    ]


def score_table(run: Combination, most_experts: int) -> Table:
    """The combination, the simple alternatives and the best experts."""
    scores, blank = run.scores, TableCell("")

    def row(name: str, score: float, *rest: TableCell) -> list[TableCell | str]:
        return [name, TableCell.number(score), against(score, scores.mean), *rest]

    plain = {"Combined": scores.combined, "Mean": scores.mean, "Median": scores.median}
    rows = [row(name, score, blank, blank) for name, score in plain.items()]
    rows.append(row("Best fixed mix, in hindsight", scores.best_mix, blank, blank))
    awake = scores.baselines.awake / np.count_nonzero(scores.scored)
    for i in scores.ranking[:most_experts]:
        shares = TableCell.share(run.current_weights[i]), TableCell(f"{awake[i]:.0%}", awake[i])
        rows.append(row(expert_name(run, i), scores.experts[i], *shares))
    header = ["Forecast", score_name(run), "Against the mean", "Weight now"]
    if scores.has_sleepers:
        header.append("Awake")
    return Table(header, [cells[: len(header)] for cells in rows], highlight=0)


def expert_name(run: Combination, i: int) -> str:
    """The name, with "Expert" before it if it could be taken for a number or for one of the page's own rows."""
    name = run.panel.names[i]
    return f"Expert {name}" if name.isdecimal() or name.lower() in ("combined", "mean", "median") else name


def against(score: float, reference: float) -> TableCell:
    change = _change(score, reference)
    if abs(change) < _LEVEL:
        return TableCell("0.0%", change)
    if not math.isfinite(change):
        return TableCell("-", math.nan)
    text = f"{change:+.1%}".replace("-", "−") if change < 10 else f"{1 + change:.3g}×"
    return TableCell(text, change, "good" if change < 0 else "bad")


def _change(score: float, reference: float) -> float:
    if reference == 0:
        return math.inf if score else 0.0
    return float(score / reference - 1)


def _more_or_less(change: float, what: str = "") -> str:
    if abs(change) < _LEVEL:
        return f"about the same{what} as"
    if not math.isfinite(change):
        return f"more{what} than"
    amount = f"{abs(change):.1%}" if change < 10 else "far"
    return f"{amount} {'less' if change < 0 else 'more'}{what} than"


def _p(test: Significance) -> str:
    return "p < 0.001" if test.p_value < 0.001 else f"p = {test.p_value:.3f}"
