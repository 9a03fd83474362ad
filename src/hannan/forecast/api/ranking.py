"""Every rule on one table."""

from dataclasses import dataclass
from typing import Any

from hannan.errors import InputError
from hannan.forecast.api.combine import combine
from hannan.forecast.combination import Combination
from hannan.forecast.drive import Progress
from hannan.forecast.intake import Layout
from hannan.forecast.report.summary import summarise_ranking
from hannan.online.results import without_nan
from hannan.rules import RULES, parse_rule


@dataclass(frozen=True)
class Ranking:
    """The rules' scores, best first. Choosing by them is hindsight, as choosing an expert would be."""

    scores: dict[str, float]
    skipped: dict[str, str]  # rules that cannot run on this table, and why
    run: Combination  # of auto, for what all have in common
    layout: Layout | None

    def to_dict(self) -> dict[str, Any]:
        ranking = [{"rule": rule, "score": score} for rule, score in self.scores.items()]
        baselines = {"mean": self.run.scores.mean, "median": self.run.scores.median}
        facts = {"rows": len(self.run.panel), "experts": self.run.panel.names, "loss": self.run.setup.loss_name}
        return without_nan(facts | {"ranking": ranking, "baselines": baselines, "skipped": self.skipped})  # type: ignore[no-any-return]

    def __repr__(self) -> str:
        return summarise_ranking(self.run, self.layout, self.scores, self.skipped)


def rank_rules(forecasts: Any, outcomes: Any = None, *, progress: Progress | None = None, **options: Any) -> Ranking:
    """Score every rule on one table. The arguments are those of `combine`."""
    for_auto = {name: value for name, value in options.items() if name not in ("rule", "gradient", "interval")}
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
