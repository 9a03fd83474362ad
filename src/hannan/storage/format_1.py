"""State format 1 under today's names. It kept tickets by position, and every rule was at its first version."""

import re
from typing import Any

import numpy as np

from hannan.numerics.state import record
from hannan.storage.learned import Arrays, as_records, by_field
from hannan.storage.store import Bundle

# Applied in order to the dotted name of each array, and of each field of an array of records.
_RENAMED = {
    r"\.mixes\.lane\.": ".mix.pool_horizon.",
    r"\.mixes\.": ".mix.",
    r"^0\.blend\.": "0.blend.weights.",
    r"\.guard\.tally\.": ".guard.fallback.",
    r"\.cell_history\.": ".history.cells.",
    r"\.series_history\.": ".history.series.",
    r"\.pool_history\.": ".history.pools.",
    r"wild_(run|side)$": r"outlier_\1",
    r"sum_shrunk$": "sum_collapsed",
    r"^0\.tally\.": "0.buffered.",
    r"^0\.turnout$": "0.round_sums",
    r"^(\d+)\.moved$": r"\1.shifts",
    r"^(\d+)\.pulls$": r"\1.gradients",
    r"\.pace\.": ".learning_rate.",
    r"^diary\.pages$": "trace.bins",
    r"^diary\.place$": "trace.cursor",
    r"\.guard\.crowd$": ".guard.most_open",
    r"\.guard\.settled_crowd$": ".guard.most_open_settled",
    r"\.guard\.exposed$": ".guard.worst_total",
    r"\.(log_)?crowd$": r".\1most_awake",
    r"\.slowness$": ".inverse_rate",
    r"^policy\.shelf$": "policy.old_counts",
    r"^policy\.tally\.expected$": "policy.totals.expected",
    r"^policy\.tally\.forfeit$": "policy.totals.rounding_loss",
    r"^policy\.tally\.weighed$": "policy.totals.weights_are_current",
    r"^policy\.tally\.recall$": "policy.status.undo_cusum",
    r"^policy\.tally\.hunch$": "policy.status.surprise_sale",
    r"^policy\.tally\.lead$": "policy.status.leader_revenue",
    r"^policy\.tally\.": "policy.status.",
}

_AUTO_TICKET = record(
    *("forecast", "blend", "chosen", "median", "spread", "scale", "rounds", "collapsed", "low", "high"),
    candidates=(7,),
    corrected=(3,),
    features=(6,),
)
_INTERVAL_TICKET = record("end", "scale", "mix", "offset", quantiles=(5,), guesses=(4,))
_SCALAR_TICKETS = {
    "seller": record("issued", "chance"),
    "calibrator": record("issued", "chance", "raw", "platt", "bins", "curve", "merged", "most_open"),
}


def renamed(learned: Bundle) -> Arrays:
    """The old names stay beside the new, since a field of a user's own rule may have any name."""
    arrays = by_field(learned)
    for name, array in list(arrays.items()):
        for old, new in _RENAMED.items():
            name = re.sub(old, new, name)
        arrays[name] = array
    return arrays


def of_combiner(learned: Bundle) -> Arrays:
    arrays = by_field(learned)
    for name in [name for name in arrays if re.fullmatch(r"\d+\.tickets", name)]:
        if name != "0.tickets":
            ticket_type = _INTERVAL_TICKET
        elif "0.turnout" in arrays:
            ticket_type = record("forecast", weights=arrays["0.turnout"].shape[-1:])
        else:
            ticket_type = _AUTO_TICKET
        arrays[name] = _named(arrays[name], ticket_type)
    if (trust := arrays.get("0.trust.record")) is not None and trust.ndim == 3:  # it held for both sides
        fields = zip(("last", "mean", "rounds", "sum", "rows"), trust.transpose(1, 0, 2), strict=False)
        arrays |= {f"0.trust.sides.{name}": np.stack([values, values], -1) for name, values in fields}
    return renamed(arrays)


def scalar_tickets(kind: str, tickets: Any) -> Any:
    return _named(tickets, _SCALAR_TICKETS[kind])


def _named(tickets: Any, ticket_type: np.dtype[Any]) -> Any:
    """Tickets that do not fit are left as they are, and so match no name."""
    fits = isinstance(tickets, np.ndarray) and tickets.dtype == np.float64 and tickets.ndim == 2
    if fits and tickets.shape[1] * tickets.itemsize == ticket_type.itemsize:
        return as_records(np.ascontiguousarray(tickets), ticket_type)
    return tickets
