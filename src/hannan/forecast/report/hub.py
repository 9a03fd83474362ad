"""What a run on a forecast hub adds to the summary: a score for each target, and the state of the submission."""

from typing import NamedTuple

import numpy as np

from hannan.forecast.cases import case_codes
from hannan.forecast.combination import Combination
from hannan.forecast.intake import Layout
from hannan.forecast.versions import ReplayedCombination
from hannan.tables.columns import as_text
from hannan.tables.keys import show_key
from hannan.text import change, counted, number


class TargetScore(NamedTuple):
    target: str
    output_type: str
    loss: str
    scored: int
    score: float
    mean: float  # the plain mean's


def target_scores(run: Combination, layout: Layout) -> list[TargetScore]:
    """Targets have units of their own, so a score over all of them is mostly that of the largest."""
    found = []
    for own, own_layout in [(run, layout), *layout.other_types.values()]:
        scores, targets, submission = own.scores, own_layout.targets, own_layout.submission
        if targets is None or submission is None:
            continue
        kind = as_text(submission.tasks["output_type"]).labels[0]
        cases = case_codes(own.panel) if own.setup.forecast_type == "classes" else np.arange(len(own.panel))
        costs = [scores.costs(forecast) for forecast in (scores.forecast, scores.baselines.mean)]
        for code, target in enumerate(targets.labels):
            rows = targets.codes == code
            size = np.unique(cases[rows & scores.scored]).size
            ours, plain = scores.from_total([cost[rows].sum() for cost in costs], size).tolist()
            found.append(TargetScore(show_key(target), kind, own.setup.loss_name, size, ours, plain))
    return found


def hub_remarks(run: Combination, layout: Layout) -> list[str]:
    if (submission := layout.submitted(run.issued.forecast)) is None:
        return []
    scores, notes = target_scores(run, layout), []
    if isinstance(run, ReplayedCombination):
        notes.append("Each round learned from the outcomes as they then stood, and is scored against their latest.")
    for target, kind, loss, scored, score, mean in scores if len(scores) > 1 else ():
        name = "RMSE" if loss == "square" else f"{loss} loss"
        result = f"{name} {number(score)} over {counted(scored, 'forecast')}, {change(score, mean)} against the mean"
        notes.append(f"{f'{target} ({kind})' if target else kind}: {result if scored else 'no outcomes yet'}.")
    return [*notes, *submission.notes, *filter(None, [submission.fault])]
