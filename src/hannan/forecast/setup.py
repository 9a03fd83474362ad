"""What to learn and how: the options of a run, checked and in their working form."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

import numpy as np

from hannan.errors import InputError
from hannan.forecast.auto.switches import Switches
from hannan.forecast.covariates import MOST_COVARIATES
from hannan.losses import ClassLog, Log, Loss, Pinball, is_for_probabilities, loss_name, parse_loss
from hannan.losses.names import usual_name
from hannan.rules import Aggregating, Likelihood, Rule, Swap, parse_rule, rule_name
from hannan.schedule import Timing

if TYPE_CHECKING:
    from hannan.forecast.hierarchy.structure import Hierarchy

ForecastType = Literal["points", "quantiles", "classes"]
Coverages = str | float | Sequence[float] | None

LARGEST_VALUE = 1e60  # rules square the square loss's regrets, and then add them up
MOST_EXPERTS = 10_000
MOST_ROWS = 10**9
WIDTH_LEVELS = (0.1, 0.9)  # the quantiles by which a model's width is measured and scored
_MOST_LEVELS = {"interval": 50, "quantiles": 99}


@dataclass(frozen=True)
class Setup:
    loss: Loss
    rule: Rule | None  # None is auto
    gradient: bool
    shared: bool
    low: float
    high: float
    intervals: tuple[float, ...]
    timing: Timing
    forecast_type: ForecastType
    stages: Switches  # of auto
    covariates: tuple[str, ...] = ()
    quantiles: tuple[float, ...] = ()
    hierarchy: "Hierarchy | None" = None

    @classmethod
    def parse(
        cls,
        loss: str | Loss | None = None,
        rule: str | Rule = "auto",
        gradient: bool = True,
        shared: bool = False,
        low: float | None = None,
        high: float | None = None,
        interval: Coverages = None,
        timing: Timing | None = None,
        levelled: bool = False,
        covariates: Sequence[str] = (),
        quantiles: Coverages = None,
    ) -> "Setup":
        """`levelled` says that the table has a column of quantile levels, or of classes."""
        parsed, forecast_type = _loss_and_type(loss, levelled)
        stages = Switches.parse(rule) if isinstance(rule, str) else None
        named = None if stages else parse_rule(rule)
        if named is None and not gradient:
            raise InputError("--no-gradient is for named rules. Choose one with --rule, such as --rule mlpol.")
        limits = (0.0, 1.0) if is_for_probabilities(parsed) else (-math.inf, math.inf)
        low, high = (
            max(-math.inf if low is None else low, limits[0]),
            min(math.inf if high is None else high, limits[1]),
        )
        if not low < high:
            raise InputError(f"--min must be below --max, but they are {low:g} and {high:g}.")
        intervals, levels = _parse_levels(interval, "interval"), _parse_levels(quantiles, "quantiles")
        if (intervals or levels) and (forecast_type != "points" or is_for_probabilities(parsed)):
            raise InputError(
                f"--{'interval' if intervals else 'quantiles'} is for point forecasts, with or without columns of "
                "their quantiles. Rows of quantile levels, and probabilities, already state their uncertainty."
            )
        timing, stages = timing or Timing(), stages or Switches()
        auto = cls(parsed, None, True, bool(shared), float(low), float(high), intervals, timing, forecast_type, stages)
        auto = replace(auto, quantiles=levels)
        _check_covariates(covariates, corrects=named is None and not shared)
        return replace(auto, covariates=tuple(covariates)) if named is None else auto.with_rule(named, gradient)

    def with_hierarchy(self, hierarchy: "Hierarchy") -> "Setup":
        if self.forecast_type != "points" or is_for_probabilities(self.loss):
            raise InputError(
                "--hierarchy is for point forecasts: quantiles and probabilities do not add up. "
                "For quantiles around forecasts that do, give points and --quantiles."
            )
        if math.isfinite(self.high) or -math.inf < self.low < 0:
            raise InputError(
                "A sum cannot be held to its parts' limits. With --hierarchy, give only a --min of 0 or more."
            )
        return replace(self, hierarchy=hierarchy)

    def with_rule(self, rule: Rule, gradient: bool) -> "Setup":
        if isinstance(rule, Swap):  # its slots depend on the number of experts, which here may grow
            raise InputError("Swap is for games, and does not combine forecasts. Pass the rule inside it.")
        defined_on_losses = isinstance(rule, Aggregating | Likelihood)
        return replace(self, rule=rule, gradient=gradient and not defined_on_losses)

    @property
    def loss_name(self) -> str:
        return "pinball" if self.forecast_type == "quantiles" else loss_name(self.loss)

    @property
    def rule_name(self) -> str:
        return self.stages.rule_name if self.rule is None else rule_name(self.rule)

    @property
    def series_alone(self) -> bool:
        """Whether each series is a pool of its own."""
        return self.rule is not None and not self.shared

    @property
    def interval_levels(self) -> list[float]:
        return [level for coverage in self.intervals for level in _ends_of(coverage)]

    @property
    def tails(self) -> list[float]:
        """The levels of the quantiles and of the intervals' ends, in increasing order."""
        return sorted({*self.interval_levels, *self.quantiles})

    @property
    def model_levels(self) -> list[float]:
        """The levels at which each model's own quantiles are kept."""
        return [*self.tails, *WIDTH_LEVELS]

    def interval_columns(self, coverage: float) -> list[int]:
        """Where among the `tails` an interval's lower and upper ends are."""
        return list(map(self.tails.index, _ends_of(coverage)))


def _ends_of(coverage: float) -> list[float]:
    return [round((1 + side * coverage) / 2, 12) for side in (-1, 1)]


def _check_covariates(names: Sequence[str], corrects: bool) -> None:
    if names and not corrects:
        raise InputError("--covariates correct the default rule's forecast, so leave out --rule and --shared.")
    if len(names) > MOST_COVARIATES:
        raise InputError(f"There are {len(names):,} covariates, and the limit is {MOST_COVARIATES}.")


def _loss_and_type(loss: str | Loss | None, levelled: bool) -> tuple[Loss, ForecastType]:
    if not levelled:
        return parse_loss("square" if loss is None else loss), "points"
    if loss is None or (isinstance(loss, str) and usual_name(loss) == "pinball"):
        return Pinball(0.5), "quantiles"
    if not is_for_probabilities(parsed := parse_loss(loss)):
        raise InputError(
            f"A column of levels holds quantiles (--loss pinball) or classes (--loss log or brier), "
            f"so it does not go with --loss {loss_name(parsed)}."
        )
    return ClassLog() if isinstance(parsed, Log) else parsed, "classes"


def _parse_levels(given: Coverages, option: str) -> tuple[float, ...]:
    """Shares or, if any is above one or has its sign, percentages."""
    if given is None:
        return ()
    try:
        levels = np.array(given.replace("%", "").split(",") if isinstance(given, str) else given, float).ravel()
    except (TypeError, ValueError):
        levels = np.full(1, np.nan)
    if (levels > 1).any() or "%" in str(given):
        levels = np.where(levels < 1, np.nan if option == "interval" else levels, levels) / 100
    levels = np.unique(levels.round(11))
    if not ((levels > 0) & (levels < 1)).all() or levels.size > _MOST_LEVELS[option]:
        what = "coverages, such as 0.8,0.95 or 80,95" if option == "interval" else "levels, such as 0.1,0.9 or 10,90"
        raise InputError(f"Cannot read --{option} {given!r}: give up to {_MOST_LEVELS[option]} {what}.")
    return tuple(levels.tolist())
