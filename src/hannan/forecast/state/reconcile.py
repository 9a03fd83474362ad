"""What a new table adds to the ledger: new rows, replaced forecasts, and outcomes that settle or revise old ones."""

from dataclasses import dataclass, field

import numpy as np

from hannan.forecast.state.entries import Entries
from hannan.numerics.arrays import (
    Codes,
    Flags,
    Floats,
    Integers,
    count,
    fingerprints,
    occurrence,
    rank,
    rank_pairs,
    rank_rows,
)

_ROUNDING = 1e-13  # a number written out and read back may differ by this much


@dataclass
class Changes:
    """Counts of rows."""

    issued: int = 0
    replaced: int = 0
    settled: int = 0
    backfilled: int = 0
    revised: int = 0
    kept_as_issued: int = 0
    withdrawn: int = 0
    left_blank: int = 0  # outcomes that were empty in the table, and stay on record
    outdated: int = 0  # waiting forecasts that were issued before this run's correction
    unmatched: int = 0
    new_series: int = 0
    relearned: bool = False
    models: list[str] = field(default_factory=list)  # those that were renamed, restarted or new, in words


def pair_rows(old: Entries, fresh: Entries, shared_experts: Codes) -> Integers:
    """For each fresh row, the old row that it repeats, or −1.

    Where several cases share a key, those with the same forecasts pair up first. The rest pair up in order, unless
    none did and the old ones are settled: then the table brings further cases.
    """
    size, live = old["time"].size, ~old["replaced"]
    keys = rank_rows(*(np.append(old[name], fresh[name]) for name in ("series", "level", "time", "issued")))
    old_keys, fresh_keys = np.where(live, keys[:size], -1), keys[size:]
    cases = np.maximum(*(np.bincount(own, minlength=count(keys)) for own in (old_keys[live], fresh_keys)))
    if cases.max() == 1:
        return _lookup(old_keys, fresh_keys)

    forecasts = np.concatenate([rows["experts"][:, shared_experts] for rows in (old, fresh)])
    alike = rank_pairs(keys, fingerprints(np.where(np.isnan(forecasts), np.inf, forecasts).T, keys.size))
    partner = _in_order(np.where(live, alike[:size], -1), alike[size:])
    repeated, unsettled = np.zeros((2, cases.size), np.bool_)
    repeated[fresh_keys[partner >= 0]] = True
    unsettled[old_keys[live & np.isnan(old["outcomes"])]] = True
    old_keys[partner[partner >= 0]] = -1
    may_pair = (partner < 0) & (repeated | unsettled | (cases == 1))[fresh_keys]
    return np.maximum(partner, _in_order(old_keys, np.where(may_pair, fresh_keys, -1)))


def outcomes_for(old: Entries, fresh: Entries) -> Integers:
    """For each old row, a fresh row that has the outcome of its series and time, or −1."""
    keys = rank_rows(*(np.append(old[name], fresh[name]) for name in ("series", "level", "time")))
    return _lookup(np.where(np.isnan(fresh["outcomes"]), -1, keys[old["time"].size :]), keys[: old["time"].size])


def take_outcomes(rows: Entries, which: Integers, values: Floats, known: Floats | None) -> Integers:
    """Give `rows` the outcomes that `which` picks, and return those that got one. An empty one takes nothing away."""
    given = np.flatnonzero(which >= 0)
    given = given[~np.isnan(values[which[given]]) & ~rows["replaced"][given]]
    changed = given[differ(rows["outcomes"][given], values[which[given]])]
    rows["outcomes"][changed] = values[which[changed]]
    if known is not None:
        rows["known"][given] = known[which[given]]
    return given


def differ(old: Floats, new: Floats) -> Flags:
    return ~np.isclose(old, new, _ROUNDING, 0, equal_nan=True)


def _lookup(keys: Codes, wanted: Codes) -> Integers:
    """Where in `keys` each of `wanted` is, or −1. A key of −1 matches nothing."""
    position = np.full(max(count(keys), count(wanted)) + 1, -1)
    position[keys] = np.arange(keys.size)
    position[-1] = -1
    return position[wanted]


def _in_order(keys: Codes, wanted: Codes) -> Integers:
    """`_lookup` that pairs the first of a key with the first, the second with the second, and so on."""
    both = np.append(keys, wanted)
    turns = rank_pairs(both + 1, np.append(occurrence(rank(keys)), occurrence(rank(wanted))))
    turns[both < 0] = -1
    return _lookup(turns[: keys.size], turns[keys.size :])
