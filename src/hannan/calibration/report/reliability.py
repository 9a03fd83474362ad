"""Where probabilities were off, and whether by more than chance."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.stats import binom

from hannan.calibration.scores import BINS, Reliability
from hannan.numerics.arrays import Floats
from hannan.report.parts import ACCENT, GREY, PALETTE, Band, Chart, Line, Mark, Section, Table, TableCell
from hannan.text import listing

_RAW, _OFF = PALETTE[0], "#c0281c"
_CHANCE = 0.05  # of flagging any bin of forecasts that are calibrated


class Luck(NamedTuple):
    """For each bin, the frequencies that calibrated forecasts could show, and whether its own lies outside them."""

    low: Floats
    high: Floats
    is_off: NDArray[np.bool_]


def luck(bins: Reliability, classes: int = 1) -> Luck:
    """Exact binomial limits, with Bonferroni's allowance for the number of bins, and of classes that are judged."""
    tail = _CHANCE / (2 * bins.count.size * classes)
    low, high = (binom.ppf(end, bins.count, bins.forecast.clip(0, 1)) / bins.count for end in (tail, 1 - tail))
    return Luck(low, high, (bins.frequency < low - 1e-12) | (bins.frequency > high + 1e-12))


def where_off(bins: Reliability, what: str, classes: int = 1) -> str:
    if not (off := np.flatnonzero(luck(bins, classes).is_off)).size:
        return f"The {what} were nowhere off by more than chance."
    off = off[np.argsort(-(bins.count * (bins.frequency - bins.forecast) ** 2)[off], kind="stable")]
    places = [f"{bins.forecast[k]:.1%} (it happened {bins.frequency[k]:.1%} of the time)" for k in off[:1]]
    places += [f"{bins.forecast[k]:.1%} ({bins.frequency[k]:.1%})" for k in off[1:]]
    return f"The {what} were off by more than chance where they said about {listing(places, 4)}."


def reliability_section(raw: Reliability, calibrated: Reliability) -> Section:
    note = f"Forecasts are grouped in {BINS} bins. Above the diagonal, the event came more often than was said."
    bands = (
        "Each band below is what chance allows for the number of those forecasts in each bin. Calibrated, independent "
        f"forecasts stay inside it in every bin {1 - _CHANCE:.0%} of the time. "
        + where_off(calibrated, "calibrated probabilities")
    )
    misses = _misses(raw, "Raw", _RAW), _misses(calibrated, "Calibrated", ACCENT)
    return Section("Reliability", [note, _diagram(raw, calibrated), bands, *misses, _bins(raw, calibrated)])


def _diagram(raw: Reliability, calibrated: Reliability) -> Chart:
    x = np.unique(np.concatenate([[0, 1], raw.forecast, calibrated.forecast]))
    data = {"x": (100 * x).round(1), "ideal": x}
    for name, curve in ("raw", raw), ("ours", calibrated):
        data[name] = np.interp(x, curve.forecast, curve.frequency, np.nan, np.nan)
    marks = [
        Line("ours", "Calibrated", ACCENT, 2.5),
        Line("raw", "Raw", _RAW, 2),
        Line("ideal", "Perfect", GREY, 1, True),
    ]
    return Chart(
        "How often the event followed", marks, data, "Said, %", percent=True, y_range=(-0.02, 1.02), height=360
    )


def _misses(bins: Reliability, name: str, colour: str) -> Chart:
    (low, high, is_off), miss = luck(bins), bins.frequency - bins.forecast
    data = {"x": (100 * bins.forecast).round(1), "miss": miss, "off": np.where(is_off, miss, np.nan)}
    data |= {"low": low - bins.forecast, "high": high - bins.forecast, "ideal": np.zeros(miss.size)}
    marks: list[Mark] = [
        *([Line("off", "Beyond chance", _OFF, 0, dots=12)] if is_off.any() else []),
        Line("miss", name, colour, 2, dots=7),
        Line("ideal", "", GREY, 1, dashed=True),
        Band("low", "high", "Within chance", GREY),
    ]
    reach = 1.2 * max(np.abs(miss).max(), np.median(high - low), 0.01)  # a thin bin's band may run off the chart
    title = f"{name}: what happened, less what was said"
    return Chart(title, marks, data, "Said, %", percent=True, y_range=(-reach, reach), height=240)


def _bins(raw: Reliability, calibrated: Reliability) -> Table:
    def cells(own: Reliability, k: int) -> list[TableCell]:
        for i in np.flatnonzero(own.bin == k):
            count, said, happened, is_off = own.count[i], own.forecast[i], own.frequency[i], luck(own).is_off[i]
            return [
                TableCell(f"{count:,.0f}", count),
                TableCell(f"{said:.1%}", said),
                TableCell(f"{'off: ' if is_off else ''}{happened:.1%}", happened, "bad" if is_off else ""),
            ]
        return [TableCell("0", 0), TableCell("-"), TableCell("-")]

    rows = [
        [TableCell(f"{k / BINS:.0%} to {(k + 1) / BINS:.0%}", k), *cells(raw, k), *cells(calibrated, k)]
        for k in np.union1d(calibrated.bin, raw.bin).tolist()
    ]
    return Table(["Bin", "Raw", "Said", "Happened", "Calibrated", "Said", "Happened"], rows)
