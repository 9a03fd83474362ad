"""What a planner asks of a run, in words: the usual measures, whether totals add up, and which models are needed."""

import math
from typing import Any

import numpy as np

from hannan.forecast.combination import Combination
from hannan.forecast.contributions import TOLERANCE, Contributions
from hannan.forecast.hierarchy.reconcile import blocks
from hannan.forecast.measures import Measures, measures
from hannan.losses import is_for_probabilities
from hannan.tables.keys import show_key
from hannan.text import change, columns, counted, listing, number

UNCOVERED = "rows left with no forecast"
_FAR = 0.25  # of a sum, beyond all the models
_CONTRIBUTIONS_SHOWN = 30


def usual_measures(run: Combination) -> dict[str, Measures]:
    """Ours and the plain mean's, for forecasts of a quantity."""
    scores = run.scores
    if run.setup.forecast_type != "points" or is_for_probabilities(run.setup.loss) or not scores.cases:
        return {}
    if getattr(run.setup.loss, "level", 0.5) != 0.5:  # such a quantile is meant to be off
        return {}
    return dict(zip(("combined", "mean"), measures(scores, scores.forecast, scores.baselines.mean), strict=True))


def measures_in_words(run: Combination) -> list[str]:
    forms = {"WAPE": "{:.1%}", "MASE": "{:.3g}", "bias": "{:+.1%}"}
    ours, plain = usual_measures(run).values() or ((), ())
    found = [(name, own, theirs) for name, own, theirs in zip(forms, ours, plain, strict=False) if math.isfinite(own)]
    both = (f"{name} {forms[name].format(own)} (mean {forms[name].format(theirs)})" for name, own, theirs in found)
    return [f"{', '.join(both)}."] if found else []


def hierarchy_remarks(run: Combination) -> list[str]:
    if run.setup.hierarchy is None:
        return []
    panel, forecast, plain = run.panel, run.issued.forecast, run.scores.baselines.mean
    notes, reconciled = list[str](), np.zeros(len(panel), np.bool_)
    for sums, bottom, summing, _ in blocks(run.setup.hierarchy, panel, forecast):
        reconciled[sums] = True
        own, parts = np.abs(plain[sums]).sum(1), (summing @ np.abs(plain[bottom])).sum(1)
        if not notes and parts[top := int(own.argmax())] < (1 - _FAR) * own[top]:
            name = show_key(panel.series.labels[panel.series.codes[sums[top, 0]]])
            notes.append(
                f"The models' forecasts of the parts of {name!r} come to only {parts[top] / own[top]:.0%} of theirs of "
                "the whole. Check that no part's rows are missing: the parts that are there were raised to match."
            )
    unreconciled = ~reconciled & ~np.isnan(forecast)
    with_gaps = blocks(run.setup.hierarchy, panel, np.zeros(len(panel))) if np.isnan(forecast).any() else ()
    if left := sum(np.count_nonzero(unreconciled[block.sums]) for block in with_gaps):
        notes.append(f"{counted(int(left), 'sum')} could not be reconciled, as a part has no forecast.")
    return notes


def contributions_in_words(found: Contributions, name: str) -> list[str]:
    """`name` is that of the score."""
    rows = [
        [model, number(own.score), change(1 + own.change, 1), f"{own.uncovered:,}" if own.uncovered else ""]
        for model, own in list(found.without.items())[:_CONTRIBUTIONS_SHOWN]
    ]
    heading = ["Without", name, "change", UNCOVERED if any(row[3] for row in rows) else ""]
    return [*(columns([heading, *rows]) if rows else []), *smallest_set_in_words(found, name)]


def smallest_set_in_words(found: Contributions, name: str) -> list[str]:
    if not found.unneeded:
        return [f"No smaller set of models was found within {TOLERANCE:.0%}."]
    return [
        f"The smallest set found within {TOLERANCE:.0%} is {listing(found.smallest_set, 30)}: {name} "
        f"{number(found.smallest_score)} ({change(found.smallest_score, found.score)}). It was chosen in hindsight.",
        f"You can switch off {listing(found.unneeded, 30)}.",
    ]


def contribution_facts(found: Contributions) -> dict[str, Any]:
    return found._asdict() | {"without": {model: own._asdict() for model, own in found.without.items()}}
