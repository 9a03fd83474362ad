"""Calibrate a whole table of probabilities."""

import os
from typing import Any

import numpy as np

from hannan.calibration.model import CalibratorModel, SavedSettings
from hannan.calibration.report.summary import Waiting, summarise
from hannan.calibration.scorecard import Scorecard
from hannan.numerics.arrays import Floats
from hannan.online.driver import ISSUED
from hannan.online.input_table import InputTable
from hannan.online.journal import open_journal
from hannan.online.results import Reading, TableResult
from hannan.report.parts import Page
from hannan.schedule.timing import Block, Delay
from hannan.tables.flags import read_flags
from hannan.tables.names import TARGETS
from hannan.text import counted

_WAITING_SHOWN = 5
_PROBABILITIES = {"p", "prob", "proba", "probability", "chance", "forecast", "prediction", "pred", "yprob", "score"}
_EVENTS = TARGETS | {"label", "event", "happened", "result", "won"}


class Calibrated(TableResult):
    """`calibrated` is in the order of the input's rows. With a state, `scores` cover all that it has seen."""

    def __init__(self, reading: Reading, calibrated: Floats, scores: Scorecard, waiting: list[Waiting]) -> None:
        super().__init__(reading, {"calibrated": calibrated})
        self.calibrated, self.scores, self._waiting = calibrated, scores, waiting

    def __repr__(self) -> str:
        return summarise(self.scores, self._reading.facts, self._reading.notes, self._waiting)

    def _figures(self) -> dict[str, Any]:
        return self.scores.to_dict()

    def _page(self, title: str | None) -> Page:
        from hannan.calibration.report.page import calibration_page

        return calibration_page(self.scores, title, self._reading.facts, self._reading.notes)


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

    `table` is a pandas, Polars or Arrow table, or the path of a file. The options are those of `hannan calibrate`.
    For arrays, see `hannan.calibration.recalibrate`.
    """
    with open_journal(state, "calibrator", SavedSettings) as journal:
        stated = {"probability": probability, "target": target, "time": time, "known": known, "id": id}
        inputs = InputTable(table, journal, stated)
        inputs.claim("target", {"y"})  # these two names come before the other usual ones
        inputs.claim("probability", {"p"})
        if (target := inputs.claim("target", _EVENTS)) is None and not journal.resumes:
            raise inputs.missing("column of outcomes", "Name it with --target.")
        if inputs.claim("probability", _PROBABILITIES) is None and inputs.claim_numbers("probability") is None:
            raise inputs.missing("column of probabilities", "Name it with --probability.")
        raw = inputs.within("probability", 1, "Write a probability as 0.45 or as 45%.")
        outcomes = np.full(raw.size, np.nan) if target is None else read_flags(inputs.table, target)
        if target is None:
            inputs.notes.append(
                "The table has no column of outcomes, so it teaches nothing. If it has, name it with --target."
            )
        if empty := np.count_nonzero(np.isnan(raw)):
            inputs.notes.append(f"The probability is empty in {counted(int(empty), 'row')}, which got no forecast.")
        driver = journal.driver(CalibratorModel.start(journal.setting("hedge", hedge, False)), seed)
        issued = inputs.run(driver, raw, outcomes, block, delay, dayfirst)
    scores = Scorecard(driver)
    scores.rows = journal.rows.given.size  # a revised row is issued twice
    calibrated = issued[ISSUED]
    latest = np.flatnonzero(np.isnan(outcomes) & (calibrated >= 0))[-_WAITING_SHOWN:]
    waiting = [Waiting(inputs.table.row_number(int(row)), raw[row], calibrated[row]) for row in latest]
    return Calibrated(inputs.reading(), calibrated, scores, waiting)
