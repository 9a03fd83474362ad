"""Drop the old part of a ledger, and keep what was learned from it."""

from dataclasses import replace

import numpy as np

from hannan.errors import InputError
from hannan.forecast.engine import Engine
from hannan.forecast.intake import Intake
from hannan.forecast.state.entries import Entries, join, take
from hannan.forecast.state.saved import Saved
from hannan.tables.frames import AsGiven


def rows_to_keep(saved: Saved, before: float) -> Entries:
    """Whole rounds stay or go, so that blocks and horizons fall as they did. The rounds that still wait stay."""
    entries = join(saved.ledger.read())
    rounds = Engine(saved.setup).locate(saved.labels.panel_of(entries))[0].round
    needed = (entries["time"] >= before) | np.isin(entries["id"], saved.waiting)
    return take(entries, np.isin(rounds, rounds[needed]))


def keep_only(saved: Saved, kept: Entries, before: float) -> None:
    """Write the state afresh with these rows. Its store must have been emptied."""
    head, old_ids = saved.head, kept.pop("id")
    head["forgotten"] = head.get("forgotten", 0) + len(saved.ledger) - old_ids.size
    head["replaced"] = int(kept["replaced"].sum())
    head["trimmed_before"] = max(head.get("trimmed_before", -np.inf), min(before, float(kept["time"].max())))
    saved.clear_ledger()
    saved.waiting = saved.ledger.append(kept)[np.searchsorted(old_ids, saved.waiting)]
    saved.write()


def without_trimmed(saved: Saved, intake: Intake) -> Intake:
    """A table may still bring the whole history. Its rows from before the trim are passed over."""
    layout, kept = intake.layout, intake.panel.clock.time >= saved.head.get("trimmed_before", -np.inf)
    if kept.all():
        return intake
    if not kept.any():
        raise InputError("Every row is for a time that was trimmed from the state. Check the dates.")
    rows, (names, given) = np.flatnonzero(kept), layout.as_given
    layout = replace(
        layout,
        keys={name: column[rows] for name, column in layout.keys.items()},
        compared={name: column[rows] for name, column in layout.compared.items()},
        same_rows=False,
        targets=None if layout.targets is None else layout.targets[rows],
        as_given=AsGiven(names, rows if given is None else given[rows]),
        submission=layout.submission and replace(layout.submission, rows=np.searchsorted(rows, layout.submission.rows)),
        notes=(*layout.notes, f"Passed over the rows from before the state was trimmed: {kept.size - rows.size:,}."),
    )
    return replace(intake, panel=intake.panel.take(rows), layout=layout)
