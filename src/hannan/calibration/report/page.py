"""The report on a calibrator."""

from collections.abc import Mapping, Sequence

import numpy as np

from hannan.calibration.report.reliability import luck, reliability_section, where_off
from hannan.calibration.report.summary import group_rows, guarantee, score_text, verdict
from hannan.calibration.scorecard import Scorecard
from hannan.report.markup import label
from hannan.report.parts import Chart, Facts, Line, Page, Section, Table, TableCell, Tile
from hannan.report.thinning import stretches
from hannan.text import counted, listing

_MOST_STRETCHES = 40
_MOST_GROUPS = 1000


def calibration_page(
    scores: Scorecard, title: str | None, facts: Mapping[str, str] | None = None, notes: Sequence[str] = ()
) -> Page:
    sentence, tone = verdict(scores)
    sections = []
    if scores.scored:
        sections += [reliability_section(scores.raw, scores.calibrated), *_classes(scores), *_groups(scores)]
        sections += [_over_time(scores), _decomposition(scores)]
    sections += [Section("What was calibrated", [Facts(facts)])] if facts else []
    tiles = [
        Tile("Brier score", score_text(scores.brier), f"raw: {score_text(scores.raw_brier)}", tone),
        Tile(
            "Calibration error",
            score_text(scores.calibration_error),
            f"raw: {score_text(scores.raw_calibration_error)}",
        ),
        Tile("Error by luck alone", score_text(scores.chance_error), "if perfectly calibrated"),
    ]
    subtitle = f"{counted(scores.rows, 'forecast')} · {counted(scores.scored, 'outcome')}"
    if scores.hedged:
        subtitle += " · hedged"
    answer = _raw_faults(scores) if scores.scored else ""
    return Page(title or "Calibrated probabilities", sentence, sections, tiles, notes, tone, subtitle, answer)


def _raw_faults(scores: Scorecard) -> str:
    """Classes are judged apart, since their faults cancel when they are binned together."""
    if not scores.classes:
        return where_off(scores.raw, "raw probabilities")
    count = len(scores.classes)
    off = [name for name, (_, raw) in scores.classes.items() if luck(raw, count).is_off.any()]
    if not off:
        return "No class's raw probabilities were off by more than chance."
    first = where_off(scores.classes[off[0]][1], f"raw probabilities of {label(off[0])}", count)
    return first + (f" So were those of {listing(list(map(label, off[1:])), 5)}." if off[1:] else "")


def _classes(scores: Scorecard) -> list[Section]:
    rows: list[list[TableCell | str]] = [
        [name, *(TableCell(score_text(error), error) for error in (ours.error, raw.error, ours.chance_error))]
        for name, (ours, raw) in scores.classes.items()
    ]
    note = "The charts above bin the probabilities of all the classes together."
    return (
        [Section("Classes", [note, Table(["Class", "Calibration error", "Raw", "By luck alone"], rows)])]
        if rows
        else []
    )


def _groups(scores: Scorecard) -> list[Section]:
    (_, *header), *texts = group_rows(scores, _MOST_GROUPS)
    rows: list[list[TableCell | str]] = [
        [name, *map(TableCell, cells, group[2:])] for (name, *cells), group in zip(texts, scores.groups, strict=False)
    ]
    note = "Off by: how far the group's mean forecast was from what happened."
    if len(scores.groups) > len(rows):
        note += f" The largest {len(rows):,} of {len(scores.groups):,} groups are listed."
    return [Section("Groups", [note, Table(["Group", *map(str.capitalize, header)], rows)])] if rows else []


def _over_time(scores: Scorecard) -> Section:
    counts, ours, raw, moved = scores.trace
    x, saved = np.append(0, counts.cumsum()), np.append(0, (raw - ours).cumsum())
    gain = Chart(
        "Brier loss saved so far", [Line("saved", "Saved", width=2)], {"x": x, "saved": saved}, "Outcomes", height=240
    )
    starts = stretches(counts.size, _MOST_STRETCHES)
    sizes = np.add.reduceat(counts, starts)
    shifts = {"x": sizes.cumsum(), "moved": np.add.reduceat(moved, starts) / sizes}
    shift = Chart(
        "Mean change to the raw probability", [Line("moved", "Change")], shifts, "Outcomes", percent=True, height=200
    )
    return Section("Over time", [f"The first line rises while calibration helps. {guarantee(scores)}", gain, shift])


def _decomposition(scores: Scorecard) -> Section:
    rows: list[list[TableCell | str]] = [
        [name, *(TableCell(f"{part:.5f}", part) for part in own.decomposition)]
        for name, own in (("Calibrated", scores.calibrated), ("Raw", scores.raw))
    ]
    note = (
        "Brier score = reliability − resolution + uncertainty + within bins. Reliability is the cost of "
        "miscalibration, resolution the reward for telling cases apart, and uncertainty the score of always saying "
        "the base rate."
    )
    header = ["Forecasts", "Brier score", "Reliability", "Resolution", "Uncertainty", "Within bins"]
    return Section("Parts of the Brier score", [note, Table(header, rows, highlight=0)])
