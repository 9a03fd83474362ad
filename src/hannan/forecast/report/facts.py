"""How a run read its table, and what stands out in it, in words. The summary and the page share these."""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from hannan.forecast.combination import Combination
from hannan.forecast.coverage import interval_scores, level_scores, quantile_scores
from hannan.forecast.intake import Layout
from hannan.forecast.report.hub import hub_remarks, target_scores
from hannan.forecast.report.planning import hierarchy_remarks, usual_measures
from hannan.forecast.report.ranges import coverage_warning
from hannan.forecast.report.row_names import row_names
from hannan.forecast.report.screening import screening_facts, screening_in_words
from hannan.forecast.scores import Scores
from hannan.losses import Square
from hannan.report.schedule import schedule_in_words
from hannan.tables.columns import as_text
from hannan.text import change, counted, listing, number

FEWEST_ROUNDS = 30  # below this, a lead over the mean says little
_MOST_NAMES = 200


def score_name(run: Combination) -> str:
    return "RMSE" if type(run.setup.loss) is Square else f"{run.setup.loss_name} loss"


def describe_input(run: Combination, layout: Layout | None) -> dict[str, str]:
    """What was taken as target, time, series, experts and schedule."""
    panel, taken = run.panel, {}
    if layout:
        roles, time = layout.roles, panel.clock.time
        taken["Target"] = roles.target
        taken["Time"] = "no column, so the rows are taken in order"
        if roles.time is not None:
            names, rows = (
                [n for n in (roles.time, roles.hour) if n is not None],
                np.array([time.argmin(), time.argmax()]),
            )
            ends = map(" ".join, zip(*(as_text(layout.keys[name][rows]).cells() for name in names), strict=True))
            taken["Time"] = f"{' and '.join(map(_shown, names))}, from {' to '.join(ends)}"
        taken["Series"] = (
            f"{panel.series.labels.size:,}, by {', '.join(map(_shown, roles.series))}" if roles.series else "one"
        )
        if roles.pool:
            taken["Series"] += f"; {counted(panel.pool.labels.size, 'pool')}, by {roles.pool}"
        if roles.level:
            taken[run.setup.forecast_type.title()] = f"{roles.level}: {listing(panel.level.labels.tolist())}"
    taken["Experts"] = listing(panel.names, _MOST_NAMES)
    if layout and layout.roles.model:
        taken["Experts"] += f"; named in {layout.roles.model}, with forecasts in {layout.roles.value}"
    if layout and layout.quantile_columns:
        taken["Quantiles"] = f"the models' own, in {listing(layout.quantile_columns, 6)}"
    if hierarchy := run.setup.hierarchy:
        taken["Hierarchy"] = f"{', '.join(hierarchy.columns) or 'as given'}; the forecasts add up"
    if layout and layout.roles.sample_weight:
        taken["Weighted"] = f"scores, by {layout.roles.sample_weight}"
    if run.setup.covariates:
        taken["Covariates"] = listing(list(run.setup.covariates), _MOST_NAMES)
    if layout and layout.compared:
        taken["Compared"] = listing(list(layout.compared), _MOST_NAMES)
    if layout and layout.left_out:
        by_reason = defaultdict(list)
        for name, reason in layout.left_out.items():
            by_reason[reason].append(_shown(name))
        taken["Left out"] = "; ".join(f"{listing(names, _MOST_NAMES)} ({why})" for why, names in by_reason.items())
    issued, known = (layout.roles.issued, layout.roles.known) if layout else (None, None)
    stated = schedule_in_words(run.setup.timing, known, issued, int(run.horizon.max()) + 1 if issued else 1)
    taken["Schedule"] = stated or "one step ahead: each forecast uses the outcomes of all earlier times"
    taken["Rule"] = f"{run.setup.rule_name}, for {run.setup.loss_name} loss"
    if run.setup.shared:
        taken["Rule"] += ", with shared weights"
    return taken


def _shown(name: str) -> str:
    return name or "the first column"


class Comparison(NamedTuple):
    rows: int
    score: float
    combined: float


def comparisons(run: Combination, layout: Layout | None) -> dict[str, Comparison]:
    """Each forecast named by `--compare` beside ours, on the rows that both cover."""
    found = {}
    for name, theirs in layout.compared.items() if layout else ():
        both = Scores(run.setup, run.panel, np.where(np.isnan(theirs), np.nan, run.issued.forecast))
        if both.cases:
            found[name] = Comparison(both.cases, both.of(theirs), both.combined)
    return found


def remarks(run: Combination, layout: Layout | None) -> list[str]:
    """What a reader should know before trusting the scores."""
    notes = [*coverage_warning(run), *(layout.notes if layout else ())]
    if not run.scores.cases:
        notes.append("No forecast has its outcome yet, so there is nothing to score.")
    elif run.scores.times < FEWEST_ROUNDS:
        notes.append(
            f"The history is too short to tell these scores apart: {counted(run.scores.times, 'time')} with an outcome."
        )
    if run.scores.cases and (unranked := np.setdiff1d(range(len(run.panel.names)), run.scores.ranking)).size:
        notes.append(f"Too few scored rows to be ranked: {listing([run.panel.names[i] for i in unranked])}.")
    for name, (shared, theirs, ours) in comparisons(run, layout).items():
        notes.append(
            f"Compared with {name}, over the {counted(shared, 'scored row')} that it forecast: "
            f"{score_name(run)} {number(ours)} against its {number(theirs)} ({change(ours, theirs)})."
        )
    notes += hierarchy_remarks(run)
    notes += hub_remarks(run, layout) if layout else []
    if empty := int(np.isnan(run.issued.forecast).sum()):
        notes.append(f"No expert is awake in {counted(empty, 'row')}, so there is no forecast there.")
    if gains := run.covariate_gains:
        each = ", ".join(f"{name} {change(1 - gain, 1)}" for name, gain in gains.items())
        notes.append(f"Each covariate changed the {score_name(run)} by: {each}.")
    return notes + screening_in_words(run, layout)


def details(run: Combination, layout: Layout | None) -> dict[str, Any]:
    """The parts of `--json` beyond the headline scores."""
    scores, upcoming = run.scores, run.upcoming[:1000]
    facts: dict[str, Any] = {
        "read_as": {name.lower().replace(" ", "_"): text for name, text in describe_input(run, layout).items()},
        "series": run.panel.series.labels.size,
        **screening_facts(run, layout),
        "notes": remarks(run, layout),
        "next": [
            {"row": name, "forecast": forecast}
            for name, forecast in zip(
                row_names(run, layout, upcoming), run.issued.forecast[upcoming].tolist(), strict=True
            )
        ],
    }
    if compared := comparisons(run, layout):
        facts["compared"] = {name: found._asdict() for name, found in compared.items()}
    if run.setup.covariates:
        facts["covariate_gains"] = run.covariate_gains
    if layout and layout.targets is not None:
        facts["targets"] = [found._asdict() for found in target_scores(run, layout)]
    if run.panel.series.labels.size > 1:
        facts["scaled_error"] = scores.scaled(run.issued.forecast)
    if run.setup.forecast_type == "quantiles":
        facts |= quantile_scores(scores)._asdict()
    if levels := level_scores(scores, run.issued.ends):
        facts["quantiles"] = {str(level): found._asdict() for level, found in levels.items()}
    if usual := usual_measures(run):
        facts["measures"] = {name: found._asdict() for name, found in usual.items()}
    if run.setup.intervals:
        facts["intervals"] = {
            str(level): found._asdict() for level, found in interval_scores(scores, run.issued.ends).items()
        }
    return facts
