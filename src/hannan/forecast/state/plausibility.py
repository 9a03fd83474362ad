"""Whether a table fits what the state knows. One that does not is usually the wrong file, or a slip."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hannan.errors import InputError
from hannan.forecast.intake.non_forecasts import is_named_as_covariate
from hannan.forecast.state.entries import Entries, Labels, join, take
from hannan.forecast.state.reconcile import differ
from hannan.forecast.state.view import moment_name, row_name
from hannan.numerics.arrays import Flags, Floats, Integers
from hannan.schedule import DAY
from hannan.text import number

_RECENT_TIMES = 60
_ENOUGH_ROWS = 8  # to know a series' size by
_FORECAST_LIMITS, _OUTCOME_LIMITS = (10, 30), (30, 100)  # times above and below the recent extremes
_NOTABLE_LEAP, _ANY_LEAP = 3, 300
_MOST_OF_A_YEAR = 300 * DAY


class ImplausibleError(InputError):
    def __init__(self, problem: str) -> None:
        super().__init__(f"{problem} The state has not been changed. If all is as you mean it, add --force.")


@dataclass(frozen=True)
class Arrival:
    """What a run is about to do to a ledger."""

    labels: Labels
    recent: Entries  # the ledger's latest rows
    start: float  # its earliest time
    old: Entries  # the rows that the table may touch, as they were
    outcomes: Floats  # theirs, as they would be
    offered: Flags  # whether the run gives one for them
    fresh: Entries  # the table's rows
    partner: Integers  # for each, the old row that it repeats, or −1
    changed: Flags  # whether its experts differ from that row's
    new: Entries  # those that would be issued

    @cached_property
    def sizes(self) -> "_Sizes":
        return _Sizes(self.recent, len(self.labels.series))


def check_history(arrival: Arrival) -> None:
    """Refuse to move most outcomes far from their forecasts, or to replace nearly all along with their forecasts."""
    old, outcomes = arrival.old, arrival.outcomes
    compared = arrival.offered & ~np.isnan(old["outcomes"] + old["forecast"])
    revised = compared & differ(old["outcomes"], outcomes)
    if revised.sum() < 5 or 2 * revised.sum() <= compared.sum():
        return
    was, now, forecast = old["outcomes"][revised], outcomes[revised], old["forecast"][revised]
    error, refitted = np.abs(was - forecast), np.count_nonzero(revised[arrival.partner[arrival.changed]])
    is_far = np.mean(np.abs(now - forecast) > 5 * error) > 0.7
    is_other = refitted >= max(10, 0.9 * compared.sum()) and np.mean(np.abs(now - was) > error / 2) > 0.5
    if is_far or is_other:
        raise ImplausibleError(
            f"This seems to be the history of something else: {revised.sum():,} of {compared.sum():,} outcomes differ "
            f"from those on record, such as {number(now[-1])} for {number(was[-1])} at "
            f"{row_name(arrival.labels, old, np.flatnonzero(revised)[-1])}. Check the file."
        )


def check_sizes(arrival: Arrival) -> list[str]:
    """Refuse values of another order than their series' recent ones. Returns a note if they are only unusual."""
    sizes, new, notes = arrival.sizes, arrival.new, []
    settled = take(arrival.old | {"outcomes": arrival.outcomes}, differ(arrival.old["outcomes"], arrival.outcomes))
    settled = join([{name: rows[name] for name in ("series", "time", "wall", "outcomes")} for rows in (settled, new)])
    outcomes = _nonzero_sizes(settled["outcomes"])
    for what, rows, (least, most), (above, below) in (
        ("forecasts", new, _extremes(new["experts"]), _FORECAST_LIMITS),
        ("outcomes", settled, (outcomes, outcomes), _OUTCOME_LIMITS),
    ):
        series = rows["series"]
        rise, fall, known = least / sizes.high[series], sizes.low[series] / most, sizes.known[series]
        off = np.where(
            known,
            (rise > above) | (fall > np.where(sizes.is_level[series], below, 100)),
            np.fmax(rise, fall) > _ANY_LEAP,
        )
        # A single outcome of next to nothing is an ordinary event, such as a closure.
        plainly_off = known & ~np.isnan(fall) & ((np.fmax(rise, fall) if rows is new else rise) > _ANY_LEAP)
        plainly_off &= 2 * np.bincount(series, plainly_off)[series] > np.bincount(series, ~np.isnan(rise))[series]
        unusual, compared = known & (np.fmax(rise, fall) > _NOTABLE_LEAP), np.count_nonzero(~np.isnan(rise))
        refused = off if 2 * off.sum() > compared else plainly_off
        if refused.any() or 2 * unusual.sum() > compared:
            row = int((refused if refused.any() else unusual).argmax())
            found = (
                f"The {what} are far {'larger' if rise[row] > 1 else 'smaller'} than before: {number(least[row])} at "
                f"{row_name(arrival.labels, rows, row)}, where recent values reach {number(sizes.high[series[row]])}."
            )
            if refused.any():
                raise ImplausibleError(f"{found} Check the file, its units and its decimal mark.")
            notes.append(f"{found} If that is a slip, `hannan undo` takes this run back.")
    return notes


def check_times(arrival: Arrival) -> None:
    """Refuse a time that lies far outside the ledger's, or a day's forecasts that are dated a year back."""
    labels, recent, fresh = arrival.labels, arrival.recent, arrival.fresh
    for column in ("time", "issued") if labels.has_issued else ("time",):
        known, times = np.unique(recent[column]), np.unique(arrival.new[column])
        later = np.append(known[-1], times[times > known[-1]])
        earlier = np.append(arrival.start, times[times < arrival.start][::-1] if column == "time" else [])
        for side in (later, earlier):
            if (far := np.abs(np.diff(side)) > _longest_gap(known, labels.dated)).any():
                neighbour, time = (moment_name(moment, labels.dated) for moment in side[far.argmax() :][:2])
                what = "issue time" if column == "issued" else "time"
                raise ImplausibleError(f"The {what} {time} is far from the nearest other, {neighbour}. Is it mistyped?")
    latest = recent["time"].max()
    is_unseen = (arrival.partner < 0) | arrival.changed
    is_old = labels.dated and latest - fresh["time"].max() > _longest_gap(np.unique(recent["time"]), True)
    if is_old and is_unseen.all() and np.isnan(fresh["outcomes"]).all():
        time, last = (moment_name(moment, True) for moment in (fresh["time"].max(), latest))
        raise ImplausibleError(
            f"These forecasts end at {time}, but the state has reached {last}. Is the year mistyped?"
        )


def check_as_of(arrival: Arrival) -> None:
    """Refuse an issue time that was left as it was, while the forecasts moved on."""
    labels, new = arrival.labels, take(arrival.new, np.isnan(arrival.new["outcomes"]))
    if not new["time"].size:
        return
    columns = ("series", "time", "issued", "outcomes")
    parts = (arrival.recent, arrival.old | {"outcomes": arrival.outcomes})
    on_record = join([{name: rows[name] for name in columns} for rows in parts])
    as_of, own = new["issued"].max(), take(on_record, np.isin(on_record["series"], new["series"]))
    seen = np.append(
        own["time"][~np.isnan(own["outcomes"])], arrival.fresh["time"][~np.isnan(arrival.fresh["outcomes"])]
    )
    before, now = own["time"][own["issued"] == as_of], new["time"][new["issued"] == as_of]
    table = arrival.fresh["time"][arrival.fresh["issued"] == as_of]
    if (last := seen.max(initial=-np.inf)) > as_of and (before.size or last >= now.min()):
        reason = f"the outcome of {moment_name(last, labels.dated)} is known"
    elif (last := own["issued"].max(initial=-np.inf)) > as_of:
        reason = f"the state has forecasts issued on {moment_name(last, labels.dated)}"
    elif before.size and table.min() > before.min() and now.max() > before.max():
        reason = f"the forecasts that were issued then began at {moment_name(before.min(), labels.dated)}"
    else:
        return
    raise ImplausibleError(
        f"--as-of {moment_name(as_of, labels.dated)} seems out of date: {reason}. Give the time of these forecasts."
    )


def check_newcomers(arrival: Arrival, newcomers: list[str]) -> None:
    """Refuse a new column that lies far from all the other forecasts. There is no outcome yet to judge it by."""
    labels, new, sizes = arrival.labels, arrival.new, arrival.sizes
    others = np.delete(new["experts"], labels.experts.codes(newcomers), 1)
    low, high = np.fmin.reduce(others, 1, initial=np.nan), np.fmax.reduce(others, 1, initial=np.nan)
    reach = np.maximum(5 * sizes.worst_error[new["series"]], np.minimum(np.abs(low), np.abs(high)) / 3)
    for name in newcomers:
        values = new["experts"][:, labels.experts[name]]
        distance = np.maximum(low - values, values - high)
        far = distance > (reach / 10 if is_named_as_covariate(name) else reach)
        if 2 * far.sum() > np.count_nonzero(~np.isnan(distance + reach)):
            row = int(far.argmax())
            raise ImplausibleError(
                f"{name!r} is new, and seems to be no forecast: it is {number(values[row])} at "
                f"{row_name(labels, new, row)}, where the others are {number(low[row])} to {number(high[row])}. "
                "Leave it out with --ignore."
            )


class _Sizes:
    """For each series, from its recent rows; NaN where they do not tell."""

    def __init__(self, recent: Entries, count: int) -> None:
        recent = take(recent, (recent["time"] >= np.unique(recent["time"])[-_RECENT_TIMES:][0]) & ~recent["replaced"])
        series, outcomes, forecast = recent["series"], recent["outcomes"], recent["forecast"]

        def by_series(pick: np.ufunc, values: Floats) -> Floats:
            result = np.full(count, np.nan)
            pick.at(result, series, values)
            return result

        self.known: Flags = np.bincount(series, np.abs(outcomes) > 0, count) >= _ENOUGH_ROWS
        is_sparse = ~self.known & (np.bincount(series, outcomes == 0, count) > 0)
        self.high = np.where(is_sparse, np.nan, by_series(np.fmax, np.fmax(*map(_nonzero_sizes, (outcomes, forecast)))))
        low, high = by_series(np.fmin, forecast), by_series(np.fmax, forecast)
        nearest, farthest = np.where(low > 0, low, -high), np.where(low > 0, high, -low)
        self.low = np.where((10 * nearest > farthest) & ~is_sparse, nearest, np.nan)  # only if it keeps clear of zero
        self.is_level: Flags = 2 * nearest > farthest  # one that swings more, as temperatures do, may pass through zero
        errors = np.fmax.reduce(np.abs(recent["experts"] - outcomes[:, None]), 1)
        scored = np.bincount(series, ~np.isnan(errors), count)
        self.worst_error = np.bincount(series, np.nan_to_num(errors), count) / np.where(scored < 3, np.nan, scored)


def _nonzero_sizes(values: Floats) -> Floats:
    return np.where(values == 0, np.nan, np.abs(values))


def _extremes(experts: Floats) -> tuple[Floats, Floats]:
    """One expert that is off is screened when it is combined, so only all of them together count."""
    sizes = _nonzero_sizes(experts)
    return np.fmin.reduce(sizes, 1), np.fmax.reduce(sizes, 1)


def _longest_gap(times: Floats, dated: bool) -> float:
    """Plain numbers may count months as 202412, 202501, unless they are years."""
    gaps = np.diff(times)
    if dated:
        return float(max(_MOST_OF_A_YEAR, 3 * gaps.max() if gaps.size else 1200 * DAY))
    return float((10 if 1800 < times[0] <= times[-1] < 2200 else 100) * gaps.max()) if gaps.size else np.inf
