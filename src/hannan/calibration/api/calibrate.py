"""Calibrate a whole table of probabilities."""

import os
from typing import Any

import numpy as np

from hannan.calibration.model import CalibratorModel, SavedSettings
from hannan.calibration.report.summary import Waiting, summarise
from hannan.calibration.scorecard import Scorecard
from hannan.errors import InputError
from hannan.numerics.arrays import Floats
from hannan.online.driver import ISSUED
from hannan.online.input_table import InputTable
from hannan.online.journal import open_journal
from hannan.online.look_ahead.leaks import disguised_event
from hannan.online.results import InputSummary, TableResult
from hannan.report.parts import Page
from hannan.schedule.timing import Block, Delay
from hannan.tables.flags import read_flags
from hannan.tables.names import TARGETS
from hannan.text import counted

_WAITING_SHOWN = 5
_PROBABILITIES = {"p", "prob", "proba", "probability", "chance", "forecast", "prediction", "pred", "yprob", "score"}
_EVENTS = TARGETS | {"label", "event", "happened", "result", "won"}


class Calibrated(TableResult):
    """What `calibrate` returns. `calibrated` is in the order of the rows. With a state, `scores` cover its history."""

    def __init__(
        self, input_summary: InputSummary, calibrated: Floats, scores: Scorecard, waiting: list[Waiting]
    ) -> None:
        super().__init__(input_summary, {"calibrated": calibrated})
        self.calibrated, self.scores, self._waiting = calibrated, scores, waiting

    def __repr__(self) -> str:
        return summarise(self.scores, self._input_summary.facts, self._input_summary.notes, self._waiting)

    def _figures(self) -> dict[str, Any]:
        return self.scores.to_dict()

    def _page(self, title: str | None) -> Page:
        from hannan.calibration.report.page import calibration_page

        return calibration_page(self.scores, title, self._input_summary.facts, self._input_summary.notes)


def calibrate(
    table: Any,
    *,
    probability: str | None = None,
    target: str | None = None,
    time: str | None = None,
    known: str | None = None,
    id: str | None = None,
    block: Block = None,
    delay: Delay = None,
    dayfirst: bool | None = None,
    hedge: bool | None = None,
    seed: int | None = None,
    state: str | os.PathLike[str] | None = None,
) -> Calibrated:
    """Recalibrate each row's probability from the outcomes known before it.

    An option that is left out is taken from the `state`, or else from what the table's columns suggest. For arrays,
    see `hannan.calibration.recalibrate`.

    Parameters
    ----------
    table
        A pandas, Polars or Arrow table, or the path of a file.
    probability, target
        The columns of the raw probabilities, and of the outcomes: yes or no, or empty if not known yet.
    time, known
        The columns of each row's time, and of when its outcome became known. Without times, the rows are in order.
    id
        The column that tells rows apart for a `state`, if their times do not.
    block, delay, dayfirst
        As for `hannan.combine`.
    hedge
        Randomise where needed, to be calibrated against any opponent. The bound on Brier loss then does not apply.
    seed
        For those draws; 0 by default.
    state
        A file to go on from and add to. No row is learned twice.

    Examples
    --------
    >>> import pandas as pd
    >>> result = calibrate(pd.DataFrame({"p": [0.9] * 200, "y": [1, 0] * 100}))
    >>> round(float(result.calibrated[-1]), 1), result.scores.brier < result.scores.raw_brier
    (0.5, True)
    """
    with open_journal(state, "calibrator", SavedSettings) as journal:
        stated = {"probability": probability, "target": target, "time": time, "known": known, "id": id}
        input_table = InputTable(table, journal, stated)
        input_table.claim("target", {"y"})  # these two names come before the other usual ones
        input_table.claim("probability", {"p"})
        if (target := input_table.claim("target", _EVENTS)) is None and not journal.resumes:
            raise input_table.missing("column of outcomes", "Name it with --target.")
        if (
            input_table.claim("probability", _PROBABILITIES) is None
            and input_table.claim_numbers("probability") is None
        ):
            raise input_table.missing("column of probabilities", "Name it with --probability.")
        raw = input_table.within("probability", 1, "Write a probability as 0.45 or as 45%.")
        outcomes = np.full(raw.size, np.nan) if target is None else read_flags(input_table.table, target)
        if target is None:
            input_table.notes.append(
                "The table has no column of outcomes, so it teaches nothing. If it has, name it with --target."
            )
        if probability is None and not journal.resumes and disguised_event(raw, outcomes):
            name = input_table.roles["probability"]
            raise InputError(
                f"{input_table.table.source}: column {name!r} gives {target!r} away, as if computed from it. "
                f"Name the column of forecasts with --probability, even if it is {name!r}."
            )
        if empty := np.count_nonzero(np.isnan(raw)):
            input_table.notes.append(
                f"The probability is empty in {counted(int(empty), 'row')}, which got no forecast."
            )
        driver = journal.driver(CalibratorModel.start(journal.setting("hedge", hedge, False)), seed)
        issued = input_table.run(driver, raw, outcomes, block, delay, dayfirst, forecasts=True)
    scores = Scorecard(driver)
    scores.rows = journal.rows.given.size  # a revised row is issued twice
    calibrated = issued[ISSUED]
    latest = np.flatnonzero(np.isnan(outcomes) & (calibrated >= 0))[-_WAITING_SHOWN:]
    waiting = [Waiting(input_table.table.row_number(int(row)), raw[row], calibrated[row]) for row in latest]
    return Calibrated(input_table.input_summary(), calibrated, scores, waiting)
