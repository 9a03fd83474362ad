"""A calibrator's scores in words, for the terminal and for its page."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hannan.calibration.scorecard import Scorecard
from hannan.report.parts import Tone
from hannan.report.summary import as_notes, definitions, screen
from hannan.text import columns, counted, number, quoted

_SLIGHT = 0.005
_GROUPS_SHOWN = 10


class Waiting(NamedTuple):
    """A row that has no outcome yet."""

    row: int
    raw: float
    calibrated: float
    of: str = ""  # with classes, the likeliest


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


def group_rows(scores: Scorecard, most: int) -> list[list[str]]:
    """A header, and the largest groups."""
    gap = "{:.1%}" if scores.classes else "{:+.1%}"
    return [["Group", "outcomes", "Brier score", "raw", "off by", "raw"]] + [
        [f"{column} {label}", f"{scored:,}", score_text(brier), score_text(raw_brier), *map(gap.format, gaps)]
        for column, label, scored, brier, raw_brier, *gaps in scores.groups[:most]
    ]


def still_off(hidden: Sequence[str]) -> list[str]:
    return [f"The groups in {quoted(hidden)} are still miscalibrated."] if hidden else []


def summarise(
    scores: Scorecard, facts: Mapping[str, str], notes: Sequence[str], waiting: Sequence[Waiting], hidden: Sequence[str]
) -> str:
    """`hidden` are the columns whose groups are still miscalibrated."""
    rows = [["", "Brier score", "calibration error", "by luck alone"]]
    rows.append(["calibrated", *map(score_text, (scores.brier, scores.calibration_error, scores.chance_error))])
    rows.append(["raw", *map(score_text, (scores.raw_brier, scores.raw_calibration_error, scores.raw_chance_error))])
    groups = columns(group_rows(scores, _GROUPS_SHOWN)) if scores.groups else []
    if (more := len(scores.groups) - _GROUPS_SHOWN) > 0:
        groups.append(f"and {more:,} more, which --json lists")
    first = [verdict(scores)[0], *still_off(hidden)]
    ahead = [[f"row {row:,} {of}".strip(), score_text(raw), score_text(ours)] for row, raw, ours, of in waiting]
    last = columns([["No outcome yet", "raw", "calibrated"], *ahead]) if ahead else []
    described = definitions({**facts, "Guarantee": guarantee(scores)})
    return screen(first, columns(rows), groups, described, as_notes(notes), last)
