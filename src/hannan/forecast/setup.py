"""What to learn and how: the options of a run, checked and in their working form."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from hannan.errors import InputError
from hannan.forecast.auto.switches import Switches
from hannan.forecast.covariates import MOST_COVARIATES
from hannan.losses import ClassLog, Log, Loss, Pinball, is_for_probabilities, loss_name, parse_loss
from hannan.rules import Aggregating, Likelihood, Rule, Swap, parse_rule, rule_name
from hannan.schedule import Timing

ForecastType = Literal["points", "quantiles", "classes"]
Coverages = str | float | Sequence[float] | None

LARGEST_VALUE = 1e60  # rules square the square loss's regrets, and then add them up
MOST_EXPERTS = 10_000
MOST_ROWS = 10**9
_MOST_INTERVALS = 50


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
        intervals = _parse_coverages(interval)
        if intervals and (forecast_type != "points" or is_for_probabilities(parsed)):
            raise InputError(
                "--interval is for point forecasts; quantiles and probabilities already state their uncertainty."
            )
        timing, stages = timing or Timing(), stages or Switches()
        auto = cls(parsed, None, True, bool(shared), float(low), float(high), intervals, timing, forecast_type, stages)
        _check_covariates(covariates, corrects=named is None and not shared)
        return replace(auto, covariates=tuple(covariates)) if named is None else auto.with_rule(named, gradient)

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
    def tails(self) -> list[float]:
        """The quantile levels of the intervals' ends, in increasing order."""
        return sorted((1 + side * coverage) / 2 for coverage in self.intervals for side in (-1, 1))


def _check_covariates(names: Sequence[str], corrects: bool) -> None:
    if names and not corrects:
        raise InputError("--covariates correct the default rule's forecast, so leave out --rule and --shared.")
    if len(names) > MOST_COVARIATES:
        raise InputError(f"There are {len(names):,} covariates, and the limit is {MOST_COVARIATES}.")


def _loss_and_type(loss: str | Loss | None, levelled: bool) -> tuple[Loss, ForecastType]:
    if not levelled:
        return parse_loss("square" if loss is None else loss), "points"
    if loss is None or (isinstance(loss, str) and loss.strip().lower() == "pinball"):
        return Pinball(0.5), "quantiles"
    if not is_for_probabilities(parsed := parse_loss(loss)):
        raise InputError(
            f"A column of levels holds quantiles (--loss pinball) or classes (--loss log or brier), "
            f"so it does not go with --loss {loss_name(parsed)}."
        )
    return ClassLog() if isinstance(parsed, Log) else parsed, "classes"


def _parse_coverages(interval: Coverages) -> tuple[float, ...]:
    if interval is None:
        return ()
    try:
        coverages = np.unique(np.array(interval.split(",") if isinstance(interval, str) else interval, float))
    except ValueError:
        coverages = np.full(1, np.nan)
    if not ((coverages > 0) & (coverages < 1)).all() or coverages.size > _MOST_INTERVALS:
        raise InputError(
            f"Cannot read --interval {interval!r}: give up to {_MOST_INTERVALS} coverages between 0 and 1, "
            "such as 0.8,0.95."
        )
    return tuple(coverages.tolist())
