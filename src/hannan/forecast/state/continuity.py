"""Whether a new table spells its series and times as the state does. If not, history would be doubled or mixed."""

from pathlib import Path
from typing import Any

import numpy as np

from hannan.errors import InputError
from hannan.forecast.intake import Intake, Roles
from hannan.forecast.intake.outcomes import Outcomes
from hannan.forecast.state.entries import Labels
from hannan.forecast.state.saved import Saved
from hannan.numerics.arrays import Floats
from hannan.schedule import DAY
from hannan.tables.keys import KEY_SEPARATOR, join_key, show_key
from hannan.tables.names import loosely
from hannan.text import quoted


def first_table_facts(intake: Intake) -> dict[str, Any]:
    """What the head records of the first table. A column that is constant there may later turn out to be a key."""
    spare = intake.layout.spare_keys.items()
    constants = {name: keys.labels[0] for name, keys in spare if keys.labels.size == 1 and keys.codes.min() == 0}
    return {"zoned": intake.layout.zoned, "constants": constants}


def extend_keys(saved: Saved, roles: Roles) -> None:
    """Let `by` gain columns that have had one value so far."""
    settings, constants = saved.head["settings"], saved.head["constants"]
    before = list(dict.fromkeys([*settings["by"], *filter(None, [settings["pool"]])]))
    if set(before) < set(roles.series) <= {*before, *constants}:
        parts = (dict(zip(before, label.split(KEY_SEPARATOR), strict=False)) for label in saved.labels.series)
        saved.rename_series([join_key((constants | own)[name] for name in roles.series) for own in parts])
        settings["by"] = list(roles.by)


def refuse_new_key(saved: Saved, intake: Intake, path: Path) -> None:
    for name, keys in intake.layout.spare_keys.items():
        if (was := saved.head["constants"].get(name)) is not None and (others := sorted(set(keys.labels) - {was})):
            raise InputError(
                f"Column {name!r} was {was!r} in every row when {path} was begun, and is {others[0]!r} here. If it "
                f"tells series apart, give --by {','.join([*saved.head['settings']['by'], name])}; if not, --ignore it."
            )


def refuse_other_spelling(saved: Saved, intake: Intake, path: Path) -> None:
    if intake.panel.dated != saved.labels.dated:
        kinds = ("plain numbers", "dates")
        raise InputError(f"The times here are {kinds[intake.panel.dated]}, but {path} has {kinds[saved.labels.dated]}.")
    if intake.layout.zoned != saved.head["zoned"]:
        here, there = ("have UTC offsets", "none") if intake.layout.zoned else ("have no UTC offsets", "them")
        raise InputError(f"The times here {here}, but those in {path} have {there}. Write them as before.")
    for series in (intake.panel.series, *([intake.outcomes.series] if intake.outcomes else [])):
        if new_labels := [label for label in series.labels if label not in saved.labels.series]:
            absent = {loosely(label): label for label in saved.labels.series.keys() - set(series.labels)}
            for label in new_labels:
                if twin := absent.get(loosely(label)):
                    raise InputError(
                        f"The series {show_key(label)!r} is new, but {path} has {show_key(twin)!r}. "
                        "Keys are text: spell it as before."
                    )


def refuse_foreign_outcomes(outcomes: Outcomes, labels: Labels, times: Floats) -> None:
    """Refuse unmatched outcomes whose series or time of day are all unknown. A day never forecast is no fault."""
    if not any(label in labels.series for label in outcomes.series.labels):
        theirs, ours = (quoted(map(show_key, own), 3) for own in (outcomes.series.labels, labels.series))
        raise InputError(f"The outcomes settle no forecast: their series are {theirs}, not {ours}. Spell them alike.")
    if labels.dated and np.unique(times % DAY).size == 1 and not np.isin(outcomes.time % DAY, times % DAY).any():
        raise InputError("The outcomes settle no forecast: they are for another time of day. Write the times alike.")
