"""`combine` with a state: go on from where the last run stopped."""

from collections.abc import Callable, Collection
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

import numpy as np

from hannan.errors import InputError
from hannan.forecast.api.ledger import standing_forecasts
from hannan.forecast.api.result import Result, Source
from hannan.forecast.drive import Progress
from hannan.forecast.intake import Intake, Options
from hannan.forecast.report.facts import state_in_words
from hannan.forecast.state.advance import advance
from hannan.forecast.state.continuity import extend_keys, first_table_facts, refuse_new_key, refuse_other_spelling
from hannan.forecast.state.head import new_head, read_head
from hannan.forecast.state.saved import Saved, open_saved
from hannan.forecast.state.settings import fill_in, refuse_contradictions, settings_of
from hannan.forecast.state.view import recorded_run
from hannan.storage.store import Store, open_store

Reader = Callable[[Options, Collection[str] | None], Intake]  # reads the user's table; given the experts, it resumes


def resume(path: Path, read: Reader, options: Options, progress: Progress | None, source: Source) -> Result:
    """Add a table to the state at `path`. It is committed first, so any forecast that is returned is on record."""
    with open_store(path, writing=True) as store:
        saved, intake = _begin(store, read, options) if store.is_new else _go_on(store, read, options)
        settings = settings_of(intake.setup, intake.layout.roles, options, saved.head["settings"])
        saved.load_engine()
        ids, changes, finished = advance(saved, intake, progress)
        changes.relearned |= saved.replayed
        saved.head["replaced"] = saved.head.get("replaced", 0) + changes.replaced
        if saved.ledger.has_changed or saved.replayed or saved.renamed or settings != saved.head["settings"]:
            saved.head["settings"] = settings
            saved.write(learned=bool(changes.issued or changes.relearned or saved.renamed))
        entries = saved.ledger.rows(ids)
    run = recorded_run(saved, entries, saved.engine.conclude(finished))

    totals = np.array([(part.cases, part.loss, part.plain_loss) for part in saved.ledger.segments])
    cases, (mass, *losses) = totals[:, 0].sum(), [part.mean_weight for part in saved.ledger.segments] @ totals
    score, plain_score = run.scores.from_total(losses, mass).tolist()
    state = asdict(changes) | {
        "forecasts": len(saved.ledger),
        "scored": int(cases),
        "score": score,
        "mean": plain_score,
    }
    layout = replace(intake.layout, notes=(*intake.layout.notes, *state_in_words(run, state)))
    ledger = partial(standing_forecasts, path.resolve(), options)
    return Result(entries["forecast"], run, layout, source._replace(ledger=ledger), state=state)


def _begin(store: Store, read: Reader, options: Options) -> tuple[Saved, Intake]:
    intake = read(options, None)
    roles = intake.layout.roles
    if roles.time is None:
        raise InputError(
            "--state needs a column of times, to tell new rows from those it has seen. Name it with --time."
        )
    clock = intake.panel.clock
    head = new_head({}, False, intake.panel.dated, clock.issued is not None, clock.known is not None)
    return Saved(store, head | first_table_facts(intake), intake.setup), intake


def _go_on(store: Store, read: Reader, options: Options) -> tuple[Saved, Intake]:
    head = read_head(store)
    if head["live"]:
        raise InputError(
            f"{store.path} was saved by a Combiner, which has no times to match a table's rows by. "
            "Go on from it with hannan.load, or use a new state file."
        )
    saved = open_saved(store, options, head)
    intake = read(filled := fill_in(options, head["settings"], store.path), saved.labels.experts)
    extend_keys(saved, intake.layout.roles)
    refuse_new_key(saved, intake, store.path)
    refuse_contradictions(head["settings"], settings_of(intake.setup, intake.layout.roles, filled, {}), store.path)
    refuse_other_spelling(saved, intake, store.path)
    return saved, intake
