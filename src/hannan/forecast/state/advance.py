"""Take a table into a saved combiner, with the forecasts that one unbroken run would give."""

from shlex import quote
from typing import NamedTuple

import numpy as np

from hannan.errors import InputError
from hannan.forecast.cases import case_codes
from hannan.forecast.drive import Progress
from hannan.forecast.engine import Engine, Issued, Pass
from hannan.forecast.intake import Intake, Options
from hannan.forecast.intake.outcomes import Outcomes
from hannan.forecast.model import EXPERT_SCREENED
from hannan.forecast.panel import Panel
from hannan.forecast.state import plausibility
from hannan.forecast.state.continuity import refuse_foreign_outcomes
from hannan.forecast.state.entries import Entries, amendable, join, take
from hannan.forecast.state.plausibility import Arrival
from hannan.forecast.state.reconcile import Changes, differ, outcomes_for, pair_rows, take_outcomes
from hannan.forecast.state.request import Request
from hannan.forecast.state.review import recent_rows
from hannan.forecast.state.saved import Saved
from hannan.forecast.versions import ReplayedCombination
from hannan.losses import is_for_probabilities
from hannan.numerics.arrays import Codes, Flags, Integers, count, rank_rows
from hannan.schedule import NEVER
from hannan.tables import Text


class Advance(NamedTuple):
    ids: Integers  # the ledger's row for each of the table's
    changes: Changes
    finished: Pass
    settled: Integers  # the rows that had been forecast, and now have their first outcomes
    notes: list[str]


def advance(saved: Saved, intake: Intake, progress: Progress | None, request: Request, options: Options) -> Advance:
    """Update the ledger and the engine in memory."""
    labels, ledger, changes = saved.labels, saved.ledger, Changes()
    old_experts, old_series = len(labels.experts), len(labels.series)
    fresh = labels.entries_of(intake.panel)
    if not ledger.segments:
        changes.issued = len(intake.panel)
        if intake.versions is not None:  # the rounds before the first run go on record as they could have been issued
            fresh |= ReplayedCombination(intake.setup, intake.panel, intake.versions, None).issued._asdict()
            saved.head["relearned"] = True
        ids, finished = _issue(saved, None, fresh, False, progress, on_record=intake.versions is not None)
        return Advance(ids, changes, finished, ids[:0], [])

    told = [own.time for own in (intake.outcomes, intake.outcomes and intake.outcomes.blank) if own]
    old = join(ledger.read(np.unique(np.concatenate([fresh["time"], *told])), saved.waiting))
    before = old | {name: old[name].copy() for name in amendable(old)}
    columns = labels.experts.codes(intake.panel.names)
    partner = pair_rows(old, fresh, columns[columns < old_experts])
    offered = _take_all_outcomes(saved, intake, old, fresh, partner, request.withdraw, changes)
    changes.new_series = len(labels.series) - old_series

    is_open = np.isin(old["id"], saved.waiting)
    had, has = ~np.isnan(before["outcomes"]), ~np.isnan(old["outcomes"])
    altered = differ(before["outcomes"], old["outcomes"])
    changes.settled, changes.backfilled = (int(np.count_nonzero(has & ~had & own)) for own in (is_open, ~is_open))
    changes.revised, changes.withdrawn = (int(np.count_nonzero(altered & had & own)) for own in (has, ~has))
    is_new, changed = _replace(saved, intake, old, fresh, partner, columns, changes)

    newcomers = [
        name for name in list(labels.experts)[old_experts:] if name not in saved.head.get("retired", {}).values()
    ]
    changes.models = [f"new expert {name!r}" for name in newcomers[:3]] + ["more new experts"] * (len(newcomers) > 3)
    notes = []
    if not request.force:
        start, added = min(part.start for part in ledger.segments), take(fresh, is_new)
        arrival = Arrival(
            labels, recent_rows(saved), start, before, old["outcomes"], offered, fresh, partner, changed, added
        )
        notes = _check(saved, intake, arrival, options, newcomers)

    undecided = is_open & ~has & ~old["replaced"]
    others = undecided & request.reissue  # those to reissue that the table lacks
    if request.reissue:
        is_new |= (partner >= 0) & undecided[partner]
        others[partner[partner >= 0]] = False
        old["replaced"] |= undecided
        changes.replaced += int(undecided.sum())
    elif (altered & (had | ~is_open)).any():
        changes.outdated = int(np.count_nonzero(undecided & ~np.isnan(old["forecast"])))
    new = join([take(fresh, is_new), take(before, others)])
    new["horizon"][:], changes.issued = -1, new["time"].size
    ledger.amend(old)

    held = take(old, np.searchsorted(old["id"], saved.waiting))
    if "sample_weights" in old:
        altered |= has & differ(before["sample_weights"], old["sample_weights"])
    rewrites_past = (~is_open & (altered | (before["known"] != old["known"]))).any()
    changes.relearned = bool(
        rewrites_past or _reopens_outcome(saved, old, is_open, new) or not _comes_last(saved, held, new)
    )
    if changes.relearned:
        held = join(ledger.read())
        held = take(held, ~held["replaced"])
        held["horizon"][:] = -1
        saved.engine, saved.head["relearned"] = Engine(saved.setup), True
    ids = old["id"][partner]
    issued, finished = _issue(saved, held, new, not changes.relearned, progress)
    ids[is_new] = issued[: np.count_nonzero(is_new)]
    return Advance(ids, changes, finished, old["id"][has & ~had], notes)


def _check(saved: Saved, intake: Intake, arrival: Arrival, options: Options, newcomers: list[str]) -> list[str]:
    plausibility.check_history(arrival)
    plausibility.check_times(arrival)
    if options.as_of is not None and saved.labels.has_issued and not intake.layout.submission:
        plausibility.check_as_of(arrival)
    if is_for_probabilities(saved.setup.loss):  # these have no units
        return []
    notes = plausibility.check_sizes(arrival)
    if newcomers and options.experts is None and not intake.layout.roles.model:
        plausibility.check_newcomers(arrival, newcomers)
    if len(newcomers) == 1:
        awake = ~np.isnan(arrival.recent["experts"][-1])
        if (
            len(
                gone := [
                    n for n, a in zip(saved.labels.experts, awake, strict=True) if a and n not in intake.panel.names
                ]
            )
            == 1
        ):
            notes.append(
                f"{gone[0]!r} is missing, and {newcomers[0]!r} starts with no record. If they are one model, take this "
                f"run back with `hannan undo`, and repeat it with --rename {quote(f'{gone[0]}={newcomers[0]}')}."
            )
    return notes


def _take_all_outcomes(
    saved: Saved, intake: Intake, old: Entries, fresh: Entries, partner: Integers, withdraw: bool, changes: Changes
) -> Flags:
    """Copy the run's outcomes to the ledger's rows, or `withdraw` those left empty. Returns the rows that got one."""
    series, second = Text(old["series"], np.array(list(saved.labels.series), object)), intake.outcomes
    offered, blank = np.zeros((2, old["time"].size), np.bool_)
    offered[_take_own_outcomes(saved, old, fresh, partner)] = True
    if second:
        found = second.lookup(series, old["time"])
        offered[take_outcomes(old, found, second.values, second.known)] = True
        changes.unmatched = _count_unmatched(saved, old, intake.panel, second, found)
        if second.blank:
            blank = second.blank.lookup(series, old["time"]) >= 0
    elif intake.layout.has_target:
        blank[partner[partner >= 0]] = True
        if saved.labels.has_issued:
            blank |= outcomes_for(old, fresh | {"outcomes": np.zeros(partner.size)}) >= 0
    _take_weights(old, fresh, partner)
    blank &= ~offered & ~np.isnan(old["outcomes"])
    if withdraw:
        old["outcomes"][blank], old["known"][blank] = np.nan, np.inf
    else:
        changes.left_blank = int(np.count_nonzero(blank))
    return offered


def _take_own_outcomes(saved: Saved, old: Entries, fresh: Entries, partner: Integers) -> Integers:
    """One outcome settles every forecast of its series and time."""
    known = fresh["known"] if saved.labels.has_known else None
    repeats = np.full(old["time"].size, -1)
    repeats[partner[partner >= 0]] = np.flatnonzero(partner >= 0)
    if saved.labels.has_issued:
        repeats = np.where((repeats < 0) | np.isnan(fresh["outcomes"][repeats]), outcomes_for(old, fresh), repeats)
    return take_outcomes(old, repeats, fresh["outcomes"], known)


def _take_weights(old: Entries, fresh: Entries, partner: Integers) -> None:
    """Copy the table's sample weights to the ledger's rows. One that is excluded loses its outcome."""
    if "sample_weights" in old:
        given = (partner >= 0) & ~np.isnan(weights := fresh.get("sample_weights", np.full(partner.size, np.nan)))
        old["sample_weights"][partner[given]] = weights[given]
        old["outcomes"][old["sample_weights"] == 0] = np.nan


def _count_unmatched(saved: Saved, old: Entries, panel: Panel, outcomes: Outcomes, found: Integers) -> int:
    """How many of a second table's outcomes, since the ledger began, match no forecast."""
    used = np.zeros(outcomes.time.size + 1, np.bool_)
    used[found] = used[outcomes.lookup(panel.series, panel.clock.time)] = True
    if outcomes.time.size and not used[:-1].any():
        refuse_foreign_outcomes(outcomes, saved.labels, np.append(old["time"], panel.clock.time))
    return int(np.count_nonzero(~used[:-1] & (outcomes.time >= min(part.start for part in saved.ledger.segments))))


def _replace(
    saved: Saved, intake: Intake, old: Entries, fresh: Entries, partner: Integers, columns: Codes, changes: Changes
) -> tuple[Flags, Flags]:
    """Mark the old rows whose forecasts changed while they wait. Returns the fresh rows to issue, and those changed."""
    repeats = np.flatnonzero(partner >= 0)
    offered, earlier = fresh["experts"][repeats], old["experts"][partner[repeats]]
    for retired, name in saved.head.get("retired", {}).items():  # its old forecasts now come under the new name
        if (now := saved.labels.experts.get(name)) is not None and not np.isnan(offered[:, now]).all():
            moved = ~np.isnan(earlier[:, was := saved.labels.experts[retired]]) & np.isnan(offered[:, was])
            settled = moved & ~np.isnan(old["outcomes"][partner[repeats]])
            earlier[settled, now], earlier[moved, was] = earlier[settled, was], np.nan
    # Only an empty cell withdraws a forecast. A column, or a long table's row, that is left out keeps the earlier one.
    withdrawn = np.isin(np.arange(offered.shape[1]), columns) & intake.layout.same_rows
    merged, changed = np.where(np.isnan(offered) & ~withdrawn, earlier, offered), np.zeros(partner.size, np.bool_)
    changed[repeats] = differ(earlier, merged).any(1) & ~np.isnan(offered).all(1)
    if (changed[repeats] & differ(offered, merged).any(1)).any():
        fresh["experts"] = fresh["experts"].copy()
        fresh["experts"][repeats] = merged
    if "covariates" in fresh:  # such as a newer weather forecast
        changed[repeats] |= differ(old["covariates"][partner[repeats]], fresh["covariates"][repeats]).any(1)
    if "quantiles" in fresh:
        own, kept = fresh["quantiles"][repeats], old["quantiles"][partner[repeats]] if "quantiles" in old else np.nan
        changed[repeats] |= (differ(np.broadcast_to(kept, own.shape), own) & ~np.isnan(own)).any((1, 2))
        fresh["quantiles"][repeats] = np.where(np.isnan(own), kept, own)
    waits = np.isnan(old["outcomes"][partner]) & (partner >= 0)
    replaces = changed & waits
    if saved.setup.forecast_type != "points" and replaces.any():  # the rows of a case are made coherent together
        cases = case_codes(intake.panel)
        replaces = np.isin(cases, cases[replaces]) & waits
    if saved.setup.hierarchy:
        replaces = _whole_hierarchies(old, fresh, partner, replaces | (partner < 0)) & waits
    old["replaced"][partner[replaces]] = True
    changes.replaced, changes.kept_as_issued = int(np.count_nonzero(replaces)), int(np.count_nonzero(changed & ~waits))
    return replaces | (partner < 0), changed


def _whole_hierarchies(old: Entries, fresh: Entries, partner: Integers, is_new: Flags) -> Flags:
    """The fresh rows that must add up with a new one, and so are issued with it."""
    moments = rank_rows(*(np.append(old[name], fresh[name]) for name in ("time", "issued")))
    earlier, own = np.split(moments, [old["time"].size])
    absent = np.isnan(old["outcomes"]) & ~old["replaced"] & np.isin(earlier, own[is_new])
    absent[partner[partner >= 0]] = False
    if absent.any():
        raise InputError(
            "Some of these forecasts must add up with others that the state has issued for the same time. "
            "Give all the series of that time again, so that they are reconciled together."
        )
    return np.isin(own, own[is_new])


def _reopens_outcome(saved: Saved, old: Entries, is_open: Flags, new: Entries) -> bool:
    """Whether a new issue forecasts a time whose outcome was already learned, and so was not known after all."""
    if not saved.labels.has_issued:
        return False
    learned = ~is_open & ~np.isnan(old["outcomes"])
    late = new["time"] if saved.labels.has_known else new["time"][new["issued"] >= new["time"]]
    return bool(np.isin(old["time"][learned], late).any())


def _comes_last(saved: Saved, held: Entries, new: Entries) -> bool:
    """Whether, in each pool, everything happens after the last forecast so far, so that the engine can go on."""
    size, both = held["time"].size, join([held, new])
    schedule, _ = saved.engine.locate(saved.labels.panel_of(both))
    pools = schedule.pool_of_round[schedule.round]
    last_round, last_time = np.full((2, count(pools)), -np.inf)
    np.maximum.at(last_round, pools[:size], schedule.round[:size])
    np.maximum.at(last_time, pools[:size], held["time"])
    early = schedule.round[size:] < last_round[pools[size:]]
    if saved.setup.timing.block_times > 1:  # a time that is slipped in moves the blocks after it
        early |= new["time"] < last_time[pools[size:]]
    overdue = (schedule.release[:size] != NEVER) & (schedule.release[:size] <= last_round[pools[:size]])
    return not (early.any() or overdue.any())


def _issue(
    saved: Saved, held: Entries | None, new: Entries, resumes: bool, progress: Progress | None, on_record: bool = False
) -> tuple[Integers, Pass]:
    """Forecast the new rows after the held ones: from their tickets if it `resumes`, and otherwise from the start.

    Rows that are `on_record` keep the forecasts that they come with.
    """
    size, both = (0, new) if held is None else (held["time"].size, join([held, new]))
    finished = saved.engine.run(saved.labels.panel_of(both), saved.tickets if resumes else None, True, progress)
    made = take(finished.issued._asdict() | {"horizon": finished.schedule.horizon}, slice(size, None))
    made |= {name: new[name] for name in Issued._fields if on_record}
    ids = saved.ledger.append(new | made)
    if held is not None:
        flags = finished.issued.flags[:size] & ~np.uint8(EXPERT_SCREENED) | held["flags"] & EXPERT_SCREENED
        saved.ledger.amend(held | {"flags": flags})
    waiting = finished.waiting[~both["replaced"][finished.waiting]]
    saved.waiting, saved.tickets = np.append(held["id"] if held else ids[:0], ids)[waiting], finished.tickets(waiting)
    return ids, finished
