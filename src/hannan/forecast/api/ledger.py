"""Everything that a saved combiner has issued."""

from pathlib import Path

import numpy as np

from hannan.errors import InputError
from hannan.forecast.api.result import Result
from hannan.forecast.intake import Options
from hannan.forecast.state.entries import Entries, join, take
from hannan.forecast.state.saved import Saved, open_saved
from hannan.forecast.state.view import ledger_layout, recorded_run
from hannan.numerics.arrays import last_rows, rank
from hannan.online.results import joined
from hannan.storage.store import open_store
from hannan.tables import Column


def read_ledger(path: Path, options: Options) -> tuple[Result, dict[str, Column]]:
    """The forecasts that were not replaced, as a result; and every row with its experts, as columns to export."""
    with open_store(path) as store:
        saved = open_saved(store, options)
        if not len(saved.ledger):
            raise InputError(f"{path} has issued no forecast yet.")
        entries = join(saved.ledger.read())
        if saved.head.get("forgotten"):
            saved.load_engine()
    everything = _result(saved, entries)
    standing = _result(saved, take(entries, ~entries["replaced"])) if entries["replaced"].any() else everything
    return standing, joined(
        everything.forecast_columns(with_experts=True), {"replaced": entries["replaced"].astype(np.int64)}
    )


def standing_forecasts(path: Path, options: Options) -> Result:
    return read_ledger(path, options)[0]


def _result(saved: Saved, entries: Entries) -> Result:
    weights_now = None
    if saved.head.get("forgotten"):  # otherwise a replay of the ledger finds them
        cells = saved.engine.locate(saved.labels.panel_of(entries))[1]
        saved.engine.make_room(len(saved.labels.experts))
        latest = last_rows(rank(cells))
        weights_now = saved.engine.average_weights(entries["experts"][latest], cells[latest])
    run = recorded_run(saved, entries, weights_now)
    return Result(entries["forecast"], run, ledger_layout(saved, entries, run.panel))
