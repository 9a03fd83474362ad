"""`combine` with a state: go on from where the last run stopped."""

from collections.abc import Callable, Collection
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

import msgspec
import numpy as np

from hannan.errors import InputError
from hannan.forecast.api.ledger import standing_forecasts
from hannan.forecast.api.result import Result, Source
from hannan.forecast.drive import Progress
from hannan.forecast.engine import Pass
from hannan.forecast.intake import Intake, Options
from hannan.forecast.intake.memory import Memory
from hannan.forecast.intake.sources import Tables
from hannan.forecast.model import OUTCOME_FAULTY
from hannan.forecast.report.changes import changes_in_words, state_in_words
from hannan.forecast.report.screening import faults_in_words, faulty_names
from hannan.forecast.state.advance import advance
from hannan.forecast.state.continuity import extend_keys, first_table_facts, refuse_new_key, refuse_other_spelling
from hannan.forecast.state.entries import Entries
from hannan.forecast.state.head import new_head, read_head
from hannan.forecast.state.outcomes_alone import from_ledger
from hannan.forecast.state.renaming import rename_models, restart_models
from hannan.forecast.state.request import Request
from hannan.forecast.state.review import review
from hannan.forecast.state.saved import Saved, open_saved
from hannan.forecast.state.settings import fill_in, refuse_contradictions, settings_of
from hannan.forecast.state.trimming import without_trimmed
from hannan.forecast.state.view import ledger_layout, recorded_run
from hannan.numerics.arrays import Integers
from hannan.storage.store import Store, open_store
from hannan.storage.undo import undoable

# Reads what the user gave; given the experts, it resumes. `Tables` hold outcomes alone, and None is nothing at all.
Reader = Callable[[Options, Collection[str] | None], Intake | Tables | None]


def resume(
    path: Path, read: Reader, options: Options, progress: Progress | None, source: Source, request: Request
) -> Result:
    """Add a table to the state at `path`. It is committed first, so any forecast that is returned is on record."""
    with open_store(path, writing=True, dry_run=request.dry_run) as store, undoable(store) as record:
        if store.is_new:
            request.require_none(f"there is none at {path}")
        saved, intake, models = _begin(store, read, options) if store.is_new else _go_on(store, read, options, request)
        is_own_table = bool(intake.layout.keys)
        remembered = {"settings": saved.head["settings"], "memory": msgspec.to_builtins(_memory_after(intake))}
        if is_own_table:
            remembered["settings"] = settings_of(intake.setup, intake.layout.roles, options, saved.head["settings"])
        ids, changes, finished, settled, notes = advance(saved, intake, progress, request, options)
        changes.relearned |= saved.replayed
        changes.models[:0] = models
        saved.head["replaced"] = saved.head.get("replaced", 0) + changes.replaced
        is_other = remembered["settings"] != saved.head["settings"]
        if saved.ledger.has_changed or saved.replayed or saved.renamed or models or is_other:
            saved.head |= remembered
            saved.write(learned=bool(changes.issued or changes.relearned or saved.renamed))
        weights_now = saved.engine.conclude(finished)
        faults = _late_faults(saved, finished)
        entries, elsewhere = (_flagged_rows(saved, own, faults) for own in (ids, np.setdiff1d(settled, ids)))
        state = asdict(changes) | review(saved, settled) | {"dry_run": request.dry_run}
        record.what = changes_in_words(state).replace("nothing new", "options changed")
    run = recorded_run(saved, entries, weights_now)
    layout = (
        intake.layout if is_own_table else replace(ledger_layout(saved, entries, run.panel), like=intake.layout.like)
    )
    state["faulty"] = []
    if elsewhere and (past := recorded_run(saved, elsewhere, weights_now)).faulty_runs:
        keys = ledger_layout(saved, elsewhere, past.panel)
        notes, state["faulty"] = [*notes, *faults_in_words(past, keys)], faulty_names(past, keys)
    layout = replace(layout, notes=(*layout.notes, *notes, *state_in_words(run, state)))
    ledger = None if request.dry_run else partial(standing_forecasts, path.resolve(), options)
    return Result(entries["forecast"], run, layout, source._replace(ledger=ledger), state=state)


def _late_faults(saved: Saved, concluded: Pass) -> Integers:
    """The ledger's rows whose outcomes came after the last forecast, and were taken for faults."""
    late = concluded.waiting[~np.isnan(concluded.batches[0].outcomes[concluded.waiting])]
    if not (faulty := concluded.issued.flags[late] & OUTCOME_FAULTY > 0).any():
        return saved.waiting[:0]
    return saved.waiting[~np.isnan(saved.ledger.rows(saved.waiting)["outcomes"])][faulty]


def _flagged_rows(saved: Saved, ids: Integers, faults: Integers) -> Entries:
    if not ids.size:
        return {}
    entries = saved.ledger.rows(ids)
    return entries | {"flags": entries["flags"] | np.isin(ids, faults) * np.uint8(OUTCOME_FAULTY)}


def _memory_after(intake: Intake) -> Memory:
    memory = intake.layout.memory
    return replace(memory, outcomes=intake.outcomes.conventions) if intake.outcomes else memory


def _begin(store: Store, read: Reader, options: Options) -> tuple[Saved, Intake, list[str]]:
    intake = read(options, None)
    if not isinstance(intake, Intake):
        raise InputError(f"There is no state at {store.path}. Check the name, or begin one with a table of forecasts.")
    roles = intake.layout.roles
    if roles.time is None:
        raise InputError(
            "--state needs a column of times, to tell new rows from those it has seen. Name it with --time."
        )
    clock = intake.panel.clock
    head = new_head({}, False, intake.panel.dated, clock.issued is not None, clock.known is not None)
    return Saved(store, head | first_table_facts(intake), intake.setup), intake, []


def _go_on(store: Store, read: Reader, options: Options, request: Request) -> tuple[Saved, Intake, list[str]]:
    head = read_head(store)
    if head["live"]:
        raise InputError(
            f"{store.path} was saved by a Combiner, which has no times to match a table's rows by. "
            "Go on from it with hannan.load, or use a new state file."
        )
    saved = open_saved(store, options, head)
    models = rename_models(saved, request.rename) if request.rename else []
    models += restart_models(saved, request.restart) if request.restart else []
    filled = replace(
        fill_in(options, head["settings"], store.path), memory=msgspec.convert(head.get("memory", {}), Memory)
    )
    intake = read(filled, {*saved.labels.experts, *head.get("retired", {}).values()})
    if isinstance(intake, Intake):
        extend_keys(saved, intake.layout.roles)
        refuse_new_key(saved, intake, store.path)
        refuse_contradictions(head["settings"], settings_of(intake.setup, intake.layout.roles, filled, {}), store.path)
    saved.load_engine()
    if not isinstance(intake, Intake):
        intake = from_ledger(saved, intake, filled)
    refuse_other_spelling(saved, intake, store.path)
    return saved, without_trimmed(saved, intake), models
