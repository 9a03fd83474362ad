"""How a ledger stands after a run: its score, that of the forecasts just settled, and what is overdue."""

from typing import Any

import numpy as np

from hannan.forecast.scores import Scores, score_of
from hannan.forecast.state.entries import Entries, join, take
from hannan.forecast.state.ledger import lack_outcomes
from hannan.forecast.state.saved import Saved
from hannan.forecast.state.view import row_name
from hannan.numerics.arrays import Integers


def review(saved: Saved, settled: Integers) -> dict[str, Any]:
    """Call this once the ledger is written. It reads no segment that a run would not."""
    segments = saved.ledger.segments
    totals = np.array([(part.cases, part.loss, part.plain_loss) for part in segments])
    cases, (mass, *losses) = totals[:, 0].sum(), [part.mean_weight for part in segments] @ totals
    score, plain_score = score_of(saved.setup.loss, losses, mass).tolist()
    recent = recent_rows(saved)
    unsettled, waits = lack_outcomes(recent), np.isin(recent["id"], saved.waiting)
    late, not_due = take(recent, unsettled & ~waits), np.count_nonzero(unsettled & waits)
    return {
        "forecasts": len(saved.ledger),
        "scored": int(cases),
        "score": score,
        "mean": plain_score,
        "just_settled": _scored(saved, saved.ledger.rows(settled)) if settled.size else None,
        "overdue": saved.ledger.unsettled - int(not_due),
        "latest_overdue": row_name(saved.labels, late, late["time"].argmax()) if late["time"].size else None,
    }


def recent_rows(saved: Saved) -> Entries:
    """The segments of the rows that wait, and of the last thousand."""
    size = len(saved.ledger)
    return join(saved.ledger.read(np.zeros(0), np.append(saved.waiting, np.arange(max(size - 1000, 0), size))))


def _scored(saved: Saved, entries: Entries) -> dict[str, float] | None:
    scores = Scores(saved.setup, saved.labels.panel_of(entries), entries["forecast"])
    return {"rows": scores.cases, "score": scores.combined, "mean": scores.mean} if scores.cases else None
