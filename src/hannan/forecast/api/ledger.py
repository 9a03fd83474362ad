"""Everything that a saved combiner has issued: reading it, and trimming it."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from hannan.errors import InputError
from hannan.files.output import FilePath
from hannan.forecast.api.result import Result
from hannan.forecast.intake import Options
from hannan.forecast.intake.options import Moment
from hannan.forecast.state.entries import Entries, join, take
from hannan.forecast.state.review import recent_rows
from hannan.forecast.state.saved import Saved, open_saved
from hannan.forecast.state.trimming import keep_only, rows_to_keep
from hannan.forecast.state.view import ledger_layout, recorded_run
from hannan.losses import Loss
from hannan.numerics.arrays import last_rows, rank
from hannan.online.results import joined
from hannan.rules import Rule
from hannan.storage.store import open_store
from hannan.storage.undo import start_over
from hannan.tables import Column, Moments
from hannan.tables.moments import read_as_of
from hannan.text import counted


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


class Trimmed(NamedTuple):
    """How many rows of the ledger were dropped and kept, and where the state was copied first."""

    dropped: int
    kept: int
    copy: Path | None

    def __str__(self) -> str:
        if not self.copy:
            return "There is nothing that old to drop."
        return (
            f"Dropped {counted(self.dropped, 'forecast')}, and kept {self.kept:,} and all that was learned.\n"
            f"The state as it was is in {self.copy}. `hannan undo` needs that file; delete it to free the space."
        )


def trim(
    state: FilePath, before: Moment, *, dry_run: bool = False, rule: Rule | None = None, loss: Loss | None = None
) -> Trimmed:
    """Drop old forecasts from a state's ledger, and keep what was learned from them.

    Parameters
    ----------
    state
        A file made by `combine`.
    before
        The earliest time to keep. Whole rounds are kept, and so are those that still wait.
    dry_run
        Only count the rows.
    rule, loss
        If the state uses one of your own.

    Examples
    --------
    >>> import hannan, pandas as pd
    >>> days = pd.DataFrame({"t": [1, 2, 3], "y": [5.0, 6.0, None], "arima": [4.0, 6.5, 6.0], "gbm": [7.0, 8.0, 7.0]})
    >>> _ = hannan.combine(days, state="old.hannan")
    >>> trim("old.hannan", 2)[:2]
    (1, 2)
    """
    path = Path(state)
    if not path.is_file():
        raise InputError(f"{path} is not a saved state: there is no such file.")
    with open_store(path, writing=True, dry_run=dry_run) as store:
        saved = open_saved(store, Options(rule=rule, loss=loss))
        if saved.head["live"]:
            raise InputError(f"{path} was saved by a Combiner, which has no times. Give that history=N instead.")
        saved.load_engine()
        latest = recent_rows(saved)
        clock = Moments(latest["time"], latest["wall"], saved.labels.dated, saved.head["zoned"])
        cut = float(read_as_of(before, saved.head["settings"].get("dayfirst"), clock, "--before").instant[0])
        kept = rows_to_keep(saved, cut)
        size, copy = kept["time"].size, None
        if dropped := len(saved.ledger) - size:
            copy = start_over(store, f"{counted(dropped, 'forecast')} trimmed", dry_run)
            keep_only(saved, kept, cut)
    return Trimmed(dropped, size, copy)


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
