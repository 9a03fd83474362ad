"""The experts and outcomes that the default rule set aside, in words and as data."""

from typing import Any

import numpy as np

from hannan.forecast.combination import Combination
from hannan.forecast.intake import Layout
from hannan.forecast.model import EXPERT_SCREENED, OUTCOME_SCREENED
from hannan.forecast.report.row_names import row_names
from hannan.numerics.arrays import Integers
from hannan.text import counted, listing

_MOST_RUNS = 5


def faults_in_words(run: Combination, layout: Layout | None) -> list[str]:
    if not (runs := run.faulty_runs):
        return []
    spans = [_span(run, layout, rows) for rows in runs[:_MOST_RUNS]]
    rest = f"; and {len(runs) - _MOST_RUNS:,} more, which --json lists" if len(runs) > _MOST_RUNS else ""
    outcomes = counted(sum(map(len, runs)), "outcome")
    return [f"Set aside {outcomes} as a faulty feed or a closure: {'; '.join(spans)}{rest}. The scores include them."]


def faulty_names(run: Combination, layout: Layout | None) -> list[str]:
    return row_names(run, layout, np.concatenate([np.zeros(0, np.int64), *run.faulty_runs]), of_outcomes=True)


def screening_in_words(run: Combination, layout: Layout | None) -> list[str]:
    notes = faults_in_words(run, layout)
    for flag, what in ((EXPERT_SCREENED, "an expert far from the rest"), (OUTCOME_SCREENED, "a wild outcome")):
        if (rows := np.flatnonzero(run.flags & flag)).size:
            who = f" ({listing(run.screened_experts, 3)})" if flag == EXPERT_SCREENED else ""
            notes.append(
                f"Screened {what}{who} in {counted(rows.size, 'row')}: {listing(row_names(run, layout, rows[:3]), 3)}"
                + (", …" if rows.size > 3 else ".")
            )
    return notes


def screening_facts(run: Combination, layout: Layout | None) -> dict[str, Any]:
    faulty = faulty_names(run, layout)
    return {
        "screened": {
            "experts": run.screened_experts,
            "expert_rows": int(np.count_nonzero(run.flags & EXPERT_SCREENED)),
            "outcomes": int(np.count_nonzero(run.flags & OUTCOME_SCREENED)) + len(faulty),
        },
        "faulty": faulty,
    }


def _span(run: Combination, layout: Layout | None, rows: Integers) -> str:
    first, last = row_names(run, layout, rows[[0, -1]], of_outcomes=True)
    values = np.unique(run.panel.outcomes[rows])
    span = first if rows.size == 1 else f"{first} to {last}"
    return f"{span} ({values[0]:g})" if values.size == 1 else span
