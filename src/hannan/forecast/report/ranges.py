"""A forecast's centre and ranges, whether they are quantile rows or intervals, and how well the ranges held."""

import math
from dataclasses import replace

import numpy as np

from hannan.forecast.combination import Combination
from hannan.forecast.coverage import interval_scores, level_scores, quantile_scores
from hannan.losses import is_for_probabilities
from hannan.numerics.arrays import Floats, Integers

_USUAL = (0.5, 0.95)  # the coverages that readers of a fan expect
_UNASKED = (0.8, 0.95)
_MOST_UNASKED_ROWS = 10**6  # as they take another pass
_MOST_INTERVALS = 3
_STANDARD_ERRORS = 2.5
_SLIGHT = 0.03  # coverage this near to the stated level is not worth a sentence


class Ranges:
    """Each method gives a value for each of `rows`, with NaN in those that hold some other quantile."""

    def __init__(self, run: Combination, ends: Floats | None = None, tails: list[float] | None = None) -> None:
        """`ends`, with a column for each of `tails`, stand in for the run's own intervals."""
        self._run, self._by_level = run, run.setup.forecast_type == "quantiles"
        self._ends = run.issued.ends if ends is None else ends
        self._levels = run.panel.level.labels.astype(float) if self._by_level else np.array(tails or run.setup.tails)
        order = np.argsort(self._levels).tolist()
        pairs = [(order[k], order[~k]) for k in reversed(range(len(order) // 2))]
        if run.setup.intervals and ends is None:
            pairs = [(low, high) for low, high in map(run.setup.interval_columns, run.setup.intervals)]
        shown = _representative([self._levels[high] - self._levels[low] for low, high in pairs])
        self._pairs = {self._name(*pairs[k]): pairs[k] for k in shown}

    @property
    def names(self) -> list[str]:
        """Such as "95%", the narrowest first."""
        return list(self._pairs)

    @property
    def centre_name(self) -> str:
        level = self._levels[self._middle] if self._by_level else None
        return "" if level is None else "median" if level == 0.5 else f"{100 * level:g}% quantile"

    def centre(self, rows: Integers, values: Floats | None = None) -> Floats:
        """Of the combined forecast, or else of `values`, which has one for each of `rows`."""
        values = self._run.issued.forecast[rows] if values is None else values
        return self._at(self._middle, rows, values) if self._by_level else values

    def ends(self, name: str, rows: Integers) -> list[Floats]:
        if self._by_level:
            return [self._at(level, rows, self._run.issued.forecast[rows]) for level in self._pairs[name]]
        return [self._ends[rows, column] for column in self._pairs[name]]

    def other_quantiles(self, rows: Integers) -> dict[str, Floats]:
        """By name, the outermost of the quantiles that were asked for, unless a range shows them."""
        setup, shown = self._run.setup, {column for pair in self._pairs.values() for column in pair}
        columns = {setup.tails.index(level): level for level in (*setup.quantiles[:1], *setup.quantiles[-1:])}
        ends = self._run.issued.ends
        return {f"{100 * level:g}% quantile": ends[rows, k] for k, level in columns.items() if k not in shown}

    @property
    def _middle(self) -> int:
        return int(np.abs(self._levels - 0.5).argmin())

    def _at(self, level: int, rows: Integers, values: Floats) -> Floats:
        return np.where(self._run.panel.level.codes[rows] == level, values, np.nan)

    def _name(self, lower: int, upper: int) -> str:
        low, high = 100 * self._levels[[lower, upper]]
        return f"{high - low:g}%" if np.isclose(low + high, 100) else f"{low:g}–{high:g}% quantile"


def ranges_for_page(run: Combination) -> Ranges:
    """A next forecast means little without its range, so the page finds the ranges that were not asked for."""
    setup = run.setup
    has_none = setup.forecast_type == "points" and not setup.tails and not is_for_probabilities(setup.loss)
    if not (has_none and run.upcoming.size and len(run.panel) <= _MOST_UNASKED_ROWS):
        return Ranges(run)
    again = Combination(replace(setup, intervals=_UNASKED), run.panel)
    shift = run.issued.forecast - again.issued.forecast  # a ledger's forecasts may differ from a replay's
    return Ranges(run, np.clip(again.issued.ends + shift[:, None], setup.low, setup.high), again.setup.tails)


def _representative(widths: list[float]) -> list[int]:
    """The places of all of a few coverages or, of many, those nearest to the usual ones."""
    if len(widths) <= _MOST_INTERVALS:
        return list(range(len(widths)))
    return sorted({int(np.abs(np.array(widths) - usual).argmin()) for usual in _USUAL})


def coverages(run: Combination) -> list[tuple[float, float]]:
    """Each scored interval's stated and actual coverage, the narrowest first."""
    if run.setup.forecast_type == "quantiles":
        found = {float(stated): share for stated, share in quantile_scores(run.scores).coverage.items()}
    else:
        found = {stated: one.coverage for stated, one in interval_scores(run.scores, run.issued.ends).items()}
    return sorted((stated, share) for stated, share in found.items() if not math.isnan(share))


def main_coverages(run: Combination) -> list[tuple[float, float]]:
    found = coverages(run)
    return [found[k] for k in _representative([stated for stated, _ in found])]


def coverage_warning(run: Combination) -> list[str]:
    """A sentence, if the intervals miss their coverage by more than chance. The rows of one time count as one trial."""
    for stated, share in reversed(main_coverages(run)):
        chance = _STANDARD_ERRORS * math.sqrt(stated * (1 - stated) / run.scores.times)
        if abs(share - stated) > max(chance, _SLIGHT):
            fault, only = ("narrow", "only ") if share < stated else ("wide", "")
            return [f"The intervals are too {fault}: the {100 * stated:g}% ones held {only}{share:.1%} of outcomes."]
    for level, (share, _) in level_scores(run.scores, run.issued.ends).items():
        chance = _STANDARD_ERRORS * math.sqrt(level * (1 - level) / max(run.scores.times, 1))
        if not run.setup.quantiles and abs(share - level) > max(chance, _SLIGHT):
            return [
                f"{share:.1%} of outcomes were at or below this forecast, not {100 * level:g}%. If the models give "
                f"points and no such quantile, use --quantiles {level:g} in place of --loss."
            ]
    return []
