"""The report on a calibrator."""

from collections.abc import Mapping, Sequence

import numpy as np

from hannan.calibration.report.summary import guarantee, score_text, verdict
from hannan.calibration.scorecard import Scorecard
from hannan.calibration.scores import BINS, Reliability
from hannan.report.parts import ACCENT, GREY, PALETTE, Band, Chart, Facts, Line, Page, Section, Table, TableCell, Tile
from hannan.report.thinning import stretches
from hannan.text import counted

_RAW = PALETTE[0]
_MOST_STRETCHES = 40


def calibration_page(
    scores: Scorecard, title: str | None, facts: Mapping[str, str] | None = None, notes: Sequence[str] = ()
) -> Page:
    sentence, tone = verdict(scores)
    sections = [_reliability(scores), _over_time(scores), _decomposition(scores)] if scores.scored else []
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
    return Page(title or "Calibrated probabilities", sentence, sections, tiles, notes, tone, subtitle)


def _reliability(scores: Scorecard) -> Section:
    curves = {"ours": scores.calibrated, "raw": scores.raw}
    x = np.unique(np.concatenate([np.linspace(0, 1, 51), *(curve.forecast for curve in curves.values())]))
    ours = scores.calibrated
    luck = 2 * np.sqrt(np.abs(x * (1 - x)) / np.interp(x, ours.forecast, ours.count, np.nan, np.nan))
    drawn = ~np.isnan(luck)
    luck[~drawn] = 0  # an area cannot skip a point
    data = {"x": (100 * x).round(4), "ideal": x, "low": (x - luck).clip(0, 1), "high": (x + luck).clip(0, 1)}
    for name, curve in curves.items():
        data[name] = np.interp(x, curve.forecast, curve.frequency, np.nan, np.nan)
        data[f"{name}_dots"] = np.where(np.isin(x, curve.forecast), data[name], np.nan)
    marks: list[Line | Band] = [
        Line("ours", "Calibrated", ACCENT, 2.5),
        Line("ours_dots", "", ACCENT, 0, dots=9),
        Line("raw", "Raw", _RAW, 2),
        Line("raw_dots", "", _RAW, 0, dots=8),
        Line("ideal", "Perfect", GREY, 1, dashed=True),
        Band("low", "high", "Within luck", GREY),
    ]
    chart = Chart(
        "How often the event followed", marks, data, "Forecast, %", percent=True, y_range=(-0.02, 1.02), height=440
    )
    note = (
        f"Forecasts are grouped in {BINS} bins. Above the diagonal, the event came more often than was said. "
        "The band is two standard errors, for the number of calibrated forecasts in each bin."
    )
    return Section("Reliability", [note, chart, _bins(scores)])


def _bins(scores: Scorecard) -> Table:
    def cells(own: Reliability, k: int) -> list[TableCell]:
        for count, forecast, frequency in zip(*(column[own.bin == k] for column in own[1:4]), strict=True):
            return [
                TableCell(f"{count:,.0f}", count),
                TableCell(f"{forecast:.1%}", forecast),
                TableCell(f"{frequency:.1%}", frequency),
            ]
        return [TableCell("0", 0), TableCell("-"), TableCell("-")]

    rows = [
        [TableCell(f"{k / BINS:.0%} to {(k + 1) / BINS:.0%}", k), *cells(scores.calibrated, k), *cells(scores.raw, k)]
        for k in np.union1d(scores.calibrated.bin, scores.raw.bin).tolist()
    ]
    return Table(["Bin", "Calibrated", "Said", "Happened", "Raw", "Said", "Happened"], rows)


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
