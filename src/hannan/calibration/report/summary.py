"""A calibrator's scores in words, for the terminal and for its page."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hannan.calibration.scorecard import Scorecard
from hannan.report.parts import Tone
from hannan.report.summary import as_notes, definitions, screen
from hannan.text import columns, counted, number

_SLIGHT = 0.005


class Waiting(NamedTuple):
    """A row that has no outcome yet."""

    row: int
    raw: float
    calibrated: float


def score_text(score: float) -> str:
    return f"{score:#.4g}" if score == score else "-"


def verdict(scores: Scorecard) -> tuple[str, Tone]:
    if not scores.scored:
        return "No forecast has its outcome yet.", ""
    change = (
        f"from {score_text(scores.raw_brier)} to {score_text(scores.brier)} over {counted(scores.scored, 'outcome')}"
    )
    if abs(scores.brier - scores.raw_brier) <= _SLIGHT * scores.raw_brier:
        return f"Calibration changed little: the Brier score went {change}.", ""
    if scores.brier < scores.raw_brier:
        return f"Calibration lowered the Brier score by {1 - scores.brier / scores.raw_brier:.1%}, {change}.", "good"
    return f"The raw forecasts did better: calibration raised the Brier score {change}.", "unsure"


def guarantee(scores: Scorecard) -> str:
    side = "above" if scores.excess > 0 else "below"
    total = f"The total Brier loss is {number(abs(scores.excess))} {side} the raw forecasts'"
    if (bound := scores.bound.value) is None:
        return f"{total}. No bound applies: {scores.bound.reason}."
    return f"{total}; it could be at most {bound:,.3f} above."


def summarise(scores: Scorecard, facts: Mapping[str, str], notes: Sequence[str], waiting: Sequence[Waiting]) -> str:
    rows = [["", "Brier score", "calibration error", "by luck alone"]]
    for name, own in ("calibrated", scores.calibrated), ("raw", scores.raw):
        rows.append([name, *map(score_text, (own.brier, own.error, own.chance_error))])
    ahead = [[f"row {row:,}", score_text(raw), score_text(ours)] for row, raw, ours in waiting]
    last = columns([["No outcome yet", "raw", "calibrated"], *ahead]) if ahead else []
    described = definitions({**facts, "Guarantee": guarantee(scores)})
    return screen([verdict(scores)[0]], columns(rows), described, as_notes(notes), last)
