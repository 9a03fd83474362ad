"""Columns that describe a model's predictive distribution: its quantiles, interval ends and parameters."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hannan.numerics.arrays import Floats
from hannan.tables.names import TARGETS, VALUES, plain

Values = Callable[[str], Floats]  # a column's numbers, by its name

_MODEL = r"(?:(?P<model>.*?)[-_. ]+)?"
_GAP = r"[-_. ]*"
_NUMBER = r"\d+(?:\.\d+)?"
_INTERVAL = r"(?:ci|pi|conf|(?:prediction|confidence)[-_. ]interval|interval)"
_SIDES = {
    side: pair
    for pair in (("lo", "hi"), ("lower", "upper"), ("lwr", "upr"), ("low", "high"), ("lcl", "ucl"), ("lb", "ub"))
    for side in pair
} | {"min": ("min", "max"), "max": ("min", "max")}
_SIDE = rf"(?P<side>{'|'.join(_SIDES)})"
_ENDS = [
    re.compile(pattern, re.I)
    for pattern in (
        rf"{_MODEL}(?P<before>{_INTERVAL}{_GAP})?(?:(?P<early>{_NUMBER})%?{_GAP}(?:{_INTERVAL}{_GAP})?)?{_SIDE}"
        rf"(?P<after>{_GAP}(?:bound|limit|{_INTERVAL}))?(?:{_GAP}(?P<late>{_NUMBER})%?)?",
        rf"{_SIDE}[-_. ]+(?P<model>.+)",
        r"(?P<model>.+)(?-i:(?P<side>Lower|Upper|Low|High))(?P<after>Bound)?(?P<late>\d+)?",
    )
]
# Each spelling, and whether it could name something else, such as the order or the penalty of a model.
_QUANTILES = [
    (re.compile(_MODEL + pattern, re.I), doubtful)
    for pattern, doubtful in (
        (rf"(?:ql?|quantile|tau){_GAP}(?P<share>0?\.\d+)(?:_d{_NUMBER})?", False),
        (rf"(?:q[-_]|(?:quantile|percentile|pctl?){_GAP})(?P<percent>{_NUMBER})", False),
        (rf"(?P<percent>{_NUMBER})(?:%|th{_GAP}(?:percentile|pctl?))", True),
        (rf"(?P<letter>[pq])_?(?P<percent>{_NUMBER})", True),
        (r"p?(?P<share>0\.\d+)", True),
    )
]
_USUAL_PERCENTS = {0.5, 1, 2.5, *range(5, 100, 5), 97.5, 99, 99.5}
_TUNED = re.compile(r"(?<![a-z])(ses|es|ew?ma?|alpha|ridge|lasso|enet|lr|eta|lambda|decay|holt|croston|tsb)$", re.I)
_PARAMETER = re.compile(
    r"(?P<model>.+?)[-_. ]+(?:(?P<centre>loc|mu|lambda)|scale|df|sigma|std|stdev|std_?dev|sd|se|std_?err|var|variance"
    r"|total_count|logits|probs|log_mu|weight|rate|shape|concentration|dispersion|skew|kurtosis)(?:-\d+)?",
    re.I,
)
_CENTRES = ("mu", "loc", "mean")
NAMELESS = VALUES | {"mean", "median", "pointforecast", "predictions", "predictedmean"}  # name no model


class Quantile(NamedTuple):
    """What a column holds. An end of a central 80% interval has the level 0.1 or 0.9."""

    model: str  # empty where the name has none, as in `lower_bound` or `0.1`
    level: float | None  # None for the end of an interval whose coverage is not stated
    end: str = ""  # "lower" or "upper" if it is named as an interval's end

    @property
    def name(self) -> str:
        """A spelling that `quantile_columns` reads back."""
        if self.level is None:
            return f"{self.model}-{self.end}-bound"
        if self.end:
            return f"{self.model}-{'lo' if self.end == 'lower' else 'hi'}-{100 * abs(2 * self.level - 1):.8g}"
        return f"{self.model}-q-{100 * self.level:.8g}"


def quantile_columns(names: Collection[str], values: Values) -> dict[str, Quantile]:
    """Those of `names` that hold a quantile or an interval's end, as the common forecasting libraries spell them.

    A name that could mean something else counts only if its model's columns rise with their levels.

    >>> quantile_columns(["ETS", "ETS-lo-80"], lambda name: np.ones(1))
    {'ETS-lo-80': Quantile(model='ETS', level=0.1, end='lower')}
    """
    found: dict[str, Quantile] = {}
    families: dict[tuple[str, str, int], dict[str, float]] = defaultdict(dict)
    known = {name.casefold() for name in names}
    for name in names:
        if end := _interval_end(name, known):
            found[name] = end
            continue
        for kind, (pattern, doubtful) in enumerate(_QUANTILES):
            if match := pattern.fullmatch(name):
                parts, model = match.groupdict(), match["model"] or ""
                level = float(parts["share"]) if "share" in parts else _percent(parts["percent"]) / 100
                if doubtful:
                    families[model, parts.get("letter", "").lower(), kind][name] = round(level, 9)
                elif 0 < level < 1:
                    found[name] = Quantile(model, round(level, 9))
                break
    for (model, letter, _), levels in families.items():
        if _could_be_levels(model, letter, levels.values(), known) and _rise(levels, values):
            found |= {name: Quantile(model, level) for name, level in levels.items()}
    return found


def own_point(model: str, names: Collection[str], quantiles: dict[str, Quantile]) -> str | None:
    """Which of `names` is this model's point forecast: `ETS`, `ETS-mean` or the like, or else its median."""
    spellings = [plain(model) + end for end in ("", *_CENTRES, *sorted(NAMELESS))]
    points = {plain(name): name for name in names if name not in quantiles}
    if model in names and model not in quantiles:
        return model
    if point := next((points[name] for name in spellings if name and name in points), None):
        return point
    return next((n for n in names if n in quantiles and quantiles[n][:2] == (model, 0.5)), None)


def parameter_columns(names: Collection[str], values: Values) -> dict[str, str]:
    """Those of `names` that hold a parameter of a distribution whose centre is in another column, and that column."""
    found = {}
    for name in names:
        if not (match := _PARAMETER.fullmatch(name)):
            continue
        model = match["model"]
        centres = [model] if match["centre"] else [model, *(model + mark + end for mark in "-_." for end in _CENTRES)]
        centre = next((other for other in centres if other in names and plain(other) not in TARGETS), None)
        # Beside `pred`, `pred_var` may be a vector autoregression's forecast.
        if centre and not (name.lower().endswith("var") and _are_close(values(name), values(centre))):
            found[name] = centre
    return found


def not_point_forecasts(names: Collection[str], values: Values, level: float = 0.5) -> dict[str, str]:
    """What each such column is, in words. Quantiles at the `level` to be forecast are not among them.

    Nor is a median, unless it is one of several quantiles of a model that has a point forecast as well.
    """
    reasons = dict.fromkeys(parameter_columns(names, values), "a distribution's parameter")
    quantiles = quantile_columns(names, values)
    sizes, others = Counter(quantile.model for quantile in quantiles.values()), set(names) - TARGETS
    for name, quantile in quantiles.items():
        is_second = quantile.level == 0.5 and sizes[quantile.model] > 1
        is_second = is_second and own_point(quantile.model, others, quantiles) not in (name, None)
        if quantile.end or quantile.level not in (0.5, level) or is_second:
            reasons[name] = "an interval's end" if quantile.end else "a quantile"
    return reasons


def _interval_end(name: str, known: set[str]) -> Quantile | None:
    for match in filter(None, (pattern.fullmatch(name) for pattern in _ENDS)):
        parts, side = match.groupdict(), match["side"].lower()
        model, (lower, upper) = parts["model"] or "", _SIDES[side]
        other = name[: match.start("side")] + (upper if side == lower else lower) + name[match.end("side") :]
        stated = float(parts.get("early") or parts.get("late") or 0)
        coverage = stated if stated < 1 else stated / 100
        is_plain = lower in ("lo", "lower", "lwr") and (coverage or not model or model.casefold() in known)
        if other.casefold() in known or is_plain or parts.get("before") or parts.get("after"):
            level = round((1 + (coverage if side == upper else -coverage)) / 2, 9) if 0 < coverage < 1 else None
            return Quantile(model, level, "lower" if side == lower else "upper")
    return None


def _percent(digits: str) -> float:
    """In `q025` and `q975` the point is left out."""
    return int(digits) / 10 if digits in ("005", "025", "975", "995") else float(digits)


def _could_be_levels(model: str, letter: str, levels: Collection[float], known: set[str]) -> bool:
    if not all(0 < level < 1 for level in levels) or _TUNED.search(model):
        return False
    if letter:
        usual = all(round(100 * level, 6) in _USUAL_PERCENTS for level in levels)
        return usual and max(levels) >= (0.5 if letter == "p" else 0.05)
    return not model or model.casefold() in known or plain(model) in TARGETS | VALUES or min(levels) < 0.5 < max(levels)


def _rise(levels: dict[str, float], values: Values) -> bool:
    """Quantiles that were fitted one by one may cross now and then."""
    columns = [values(name) for name in sorted(levels, key=levels.__getitem__)]
    crossed, rising = (
        sum(np.count_nonzero(test(a, b)) for a, b in pairwise(columns)) for test in (np.greater, np.less)
    )
    return bool(crossed <= rising / 10)


def _are_close(values: Floats, centres: Floats) -> bool:
    return bool(np.nansum(np.abs(values - centres)) < 0.3 * np.nansum(np.abs(centres + 0 * values)))
