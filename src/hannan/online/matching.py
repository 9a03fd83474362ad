"""Which rows of a table a seller's or a calibrator's state has already seen."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hannan.errors import InputError
from hannan.numerics.arrays import Codes, Flags, Floats, Integers, occurrence, rank, rank_pairs, rank_rows

Where = Callable[[int], str]  # names a row in a message

_CONCLUSIVE_ROWS = 16  # this many equal rows in sequence are taken as a repeat, and not as chance
_ADD_KEYS = "Add a column of times, or name one that tells rows apart with --id, and start a new state."


class Rows(NamedTuple):
    """One entry a row. `time`, `wall` and `ids` are empty if the table has no such column."""

    given: Floats
    outcome: Floats
    known: Floats  # with no times, how many rows later
    time: Floats
    wall: Floats
    ids: NDArray[np.str_]
    context: Floats  # a row of numbers for each: what else a ticket needs. It ends with the codes of the groups


def match(old: Rows, new: Rows, starts: list[int], groups: int, where: Where) -> tuple[Integers, Flags]:
    """For each new row, its index among the old or −1; and whether it revises a row that has no outcome yet.

    `starts` are the indices at which earlier tables began, and `groups` is how many codes end the context.
    """
    if not (new.ids.size or new.time.size):
        return _by_content(old, new, starts, where), np.zeros(new.given.size, bool)
    places = _by_key(old.ids, new.ids) if new.ids.size else _by_key(*_times_by_group(old, new, groups))
    seen = places >= 0
    changed = seen & ~(_same(old.given[places], new.given) & _same(old.context[places], new.context).all(1))
    settled = seen & ~np.isnan(old.outcome[places])
    if (clash := settled & (changed | _contradict(old.outcome[places], new.outcome))).any():
        apart = "" if new.ids.size else " If it is another row with the same time, give the whole history, or an --id."
        raise InputError(
            f"{where(int(clash.argmax()))} differs from the row that the state has already learned in its place. "
            f"To correct the past, start a new state from the whole history.{apart}"
        )
    if not new.ids.size:
        latest = old.time[~np.isnan(old.outcome)].max(initial=-np.inf)
        if (early := (changed | ~seen) & (new.time < latest)).any():
            raise InputError(
                f"{where(int(early.argmax()))} is new or changed, but earlier than outcomes already learned. "
                "Start a new state from the whole history; with --id, rows may come in any order."
            )
    return places, changed


def _times_by_group(old: Rows, new: Rows, groups: int) -> list[Codes]:
    """So that a table may hold some groups' rows of a time, and not the others'."""
    context = np.concatenate([old.context, new.context])
    codes = rank_rows(np.append(old.time, new.time), *context.T[context.shape[1] - groups :])
    return np.split(codes, [old.time.size])


def _by_key(old: NDArray[Any], new: NDArray[Any]) -> Integers:
    """Rows that share a key are told apart by their order."""
    codes = rank(np.concatenate([old, new]))
    turns = np.concatenate([occurrence(codes[: old.size]), occurrence(codes[old.size :])])
    codes = rank_pairs(codes, turns)
    place_of = np.full(codes.size, -1)
    place_of[codes[: old.size]] = np.arange(old.size)
    return place_of[codes[old.size :]]


def _by_content(old: Rows, new: Rows, starts: list[int], where: Where) -> Integers:
    """Without keys, a table must be the whole history, a repeat of an earlier table, or all new. Others raise."""
    size, total = new.given.size, old.given.size
    for start in dict.fromkeys([0, *reversed(starts)]):
        overlap = min(size, total - start)
        theirs, ours = slice(start, start + overlap), slice(overlap)
        agree = _same(old.given[theirs], new.given[ours]) & ~_contradict(old.outcome[theirs], new.outcome[ours])
        agree &= _same(old.context[theirs], new.context[ours]).all(1)
        told = np.count_nonzero(~np.isnan(new.given[ours]) | ~np.isnan(old.outcome[theirs] + new.outcome[ours]))
        if agree.all() and (told >= _CONCLUSIVE_ROWS or (start + overlap == total and (not start or size == overlap))):
            return np.append(np.arange(start, start + overlap), np.full(size - overlap, -1))
        if told and (agree.all() or (told >= _CONCLUSIVE_ROWS and agree.mean() > 0.9)):
            raise InputError(f"{where(int(agree.argmin()))}: cannot tell if the state has seen these rows. {_ADD_KEYS}")
    if _overlaps(_contents(old), _contents(new)):
        raise InputError(f"{where(0)}: the state seems to have seen some of these rows, in another place. {_ADD_KEYS}")
    return np.full(size, -1)


def _contents(rows: Rows) -> Floats:
    return np.column_stack([np.nan_to_num(column, nan=-1) for column in (rows.given, rows.outcome, rows.context)])


def _overlaps(old: Floats, new: Floats) -> bool:
    """Whether a run at either end of the old rows, or at the start of the new, is among the others."""
    pairs = (new[:_CONCLUSIVE_ROWS], old), (old[:_CONCLUSIVE_ROWS], new), (old[-_CONCLUSIVE_ROWS:], new)
    return any(len(run) == _CONCLUSIVE_ROWS and run.tobytes() in rows.tobytes() for run, rows in pairs)


def _same(old: Floats, new: Floats) -> Flags:
    return np.isclose(old, new, rtol=1e-12, atol=0, equal_nan=True)  # a spreadsheet keeps 15 digits


def _contradict(old: Floats, new: Floats) -> Flags:
    return ~(_same(old, new) | np.isnan(old) | np.isnan(new))
