"""Every rule on one table."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from hannan.errors import InputError
from hannan.forecast.api.combine import combine
from hannan.forecast.combination import Combination
from hannan.forecast.drive import Progress
from hannan.forecast.intake import Layout
from hannan.forecast.report.summary import summarise_ranking
from hannan.numerics.compiled import Arguments
from hannan.online.results import without_nan
from hannan.rules import RULES, parse_rule


@dataclass(frozen=True)
class Ranking:
    """The rules' scores, best first. A rule chosen by them is chosen in hindsight."""

    scores: dict[str, float]
    skipped: dict[str, str]  # rules that cannot run on this table, and why
    run: Combination  # auto's run, which holds the panel and the baselines
    layout: Layout | None

    def to_dict(self) -> dict[str, Any]:
        ranking = [{"rule": rule, "score": score} for rule, score in self.scores.items()]
        baselines = {"mean": self.run.scores.mean, "median": self.run.scores.median}
        facts = {"rows": len(self.run.panel), "experts": self.run.panel.names, "loss": self.run.setup.loss_name}
        return without_nan(facts | {"ranking": ranking, "baselines": baselines, "skipped": self.skipped})  # type: ignore[no-any-return]

    def __repr__(self) -> str:
        return summarise_ranking(self.run, self.layout, self.scores, self.skipped)


def _same_arguments_as(
    model: Callable[Arguments, Any],
) -> Callable[[Callable[..., Ranking]], Callable[Arguments, Ranking]]:
    """Show `model`'s typed keywords to `help`, editors and type checkers, without listing them again."""

    def decorate(function: Any) -> Any:
        function.__signature__ = inspect.signature(model).replace(return_annotation=Ranking)
        return function

    return decorate


@_same_arguments_as(combine)
def rank_rules(forecasts: Any, outcomes: Any = None, *, progress: Progress | None = None, **options: Any) -> Ranking:
    """Score `auto` and every named rule on one table.

    Parameters
    ----------
    forecasts, outcomes, **options
        As for `hannan.combine`. `rule`, `interval` and `quantiles` are ignored.

    Examples
    --------
    >>> ranking = rank_rules([[1, 5], [2, 6], [3, 7]], [1, 2, 3])
    >>> ranking.scores["ftl"] < ranking.scores["hedge"]
    True
    """
    for_auto = {
        name: value for name, value in options.items() if name not in ("rule", "gradient", "interval", "quantiles")
    }
    result = combine(forecasts, outcomes, **for_auto)
    first, skipped = result.run, {}
    if not first.scores.cases:
        raise InputError("--rule all ranks rules by their scores, and no forecast here has its outcome yet.")
    scores = {"auto": result.score}
    for name in RULES:
        try:
            setup = first.setup.with_rule(parse_rule(name), options.get("gradient") is not False)
            scores[name] = Combination(setup, first.panel).scores.combined
        except InputError as reason:
            skipped[name] = str(reason)
        if progress:
            progress(1 / len(RULES))
    return Ranking(dict(sorted(scores.items(), key=lambda item: item[1])), skipped, first, result.layout)
