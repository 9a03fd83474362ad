"""The report on a calibrator."""

from collections.abc import Mapping, Sequence

import numpy as np

from hannan.calibration.report.reliability import reliability_section, where_off
from hannan.calibration.report.summary import guarantee, score_text, verdict
from hannan.calibration.scorecard import Scorecard
from hannan.report.parts import Chart, Facts, Line, Page, Section, Table, TableCell, Tile
from hannan.report.thinning import stretches
from hannan.text import counted

_MOST_STRETCHES = 40


def calibration_page(
    scores: Scorecard, title: str | None, facts: Mapping[str, str] | None = None, notes: Sequence[str] = ()
) -> Page:
    sentence, tone = verdict(scores)
    sections = (
        [reliability_section(scores.raw, scores.calibrated), _over_time(scores), _decomposition(scores)]
        if scores.scored
        else []
    )
    sections += [Section("What was calibrated", [Facts(facts)])] if facts else []
    tiles = [
        Tile("Brier score", score_text(scores.brier), f"raw: {score_text(scores.raw_brier)}", tone),
        Tile(
            "Calibration error",
            score_text(scores.calibration_error),
            f"raw: {score_text(scores.raw_calibration_error)}",
        ),
        Tile("Error by luck alone", score_text(scores.calibrated.chance_error), "if perfectly calibrated"),
    ]
    subtitle = f"{counted(scores.rows, 'forecast')} · {counted(scores.scored, 'outcome')}"
    if scores.hedged:
        subtitle += " · hedged"
    answer = where_off(scores.raw, "raw") if scores.scored else ""
    return Page(title or "Calibrated probabilities", sentence, sections, tiles, notes, tone, subtitle, answer)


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
