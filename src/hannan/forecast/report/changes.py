"""What a run did to its state, in words."""

from typing import Any

from hannan.forecast.combination import Combination
from hannan.forecast.report.facts import score_name
from hannan.text import change, counted, number

_COUNTS = {
    "issued": ("forecast", "issued"),
    "replaced": ("waiting forecast", "replaced"),
    "settled": ("outcome", "settled"),
    "backfilled": ("outcome", "backfilled"),
    "revised": ("outcome", "revised"),
    "withdrawn": ("outcome", "withdrawn"),
    "unmatched": ("outcome", "matched no forecast, and not kept"),
    "kept_as_issued": ("settled row", "changed in the table, but kept as issued"),
}


def changes_in_words(state: dict[str, Any]) -> str:
    done = [f"{counted(state[key], noun)} {what}" for key, (noun, what) in _COUNTS.items() if state[key]]
    if state["new_series"]:
        done.append(counted(state["new_series"], "new series", "new series"))
    if state["relearned"]:
        done.append("relearned from the ledger")
    return "; ".join([*state["models"], *done]) or "nothing new"


def state_in_words(run: Combination, state: dict[str, Any]) -> list[str]:
    """The changes, how the forecasts just settled did, what is overdue, and how the whole ledger stands."""

    def scored(found: dict[str, Any]) -> str:
        ours, plain = found["score"], found["mean"]
        return f"{score_name(run)} is {number(ours)}, against the mean's {number(plain)}"

    lines = [f"State: {changes_in_words(state)}."]
    if state["dry_run"]:
        lines = [f"Dry run, so nothing was changed or written. A real run: {changes_in_words(state)}."]
    if latest := state["just_settled"]:
        lines.append(
            f"Over the {counted(latest['rows'], 'forecast')} just settled, {scored(latest)} "
            f"({change(latest['score'], latest['mean'])})."
        )
    if state["overdue"]:
        example = f", such as {state['latest_overdue']}" if state["latest_overdue"] else ""
        lines.append(f"Overdue: {counted(state['overdue'], 'forecast')} of earlier rounds with no outcome{example}.")
    if state["left_blank"]:
        lines.append(
            f"Kept {counted(state['left_blank'], 'outcome')} on record that this run left empty. "
            "To take them back, add --withdraw."
        )
    if state["outdated"]:
        lines.append(
            f"Issued before this correction, and left as issued: {counted(state['outdated'], 'waiting forecast')}. "
            "To forecast afresh, run again with --reissue."
        )
    whole = f"The ledger holds {counted(state['forecasts'], 'forecast')}"
    return [
        *lines,
        f"{whole}; over the {state['scored']:,} scored, {scored(state)}." if state["scored"] else f"{whole}.",
    ]
