"""Calibrate a whole table of probabilities."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from hannan.calibration.model import CalibratorModel
from hannan.calibration.report.summary import summarise
from hannan.calibration.scorecard import Scorecard
from hannan.numerics.arrays import Floats
from hannan.online.driver import ISSUED
from hannan.online.input_table import InputTable
from hannan.online.journal import open_journal
from hannan.schedule.timing import Block, Delay
from hannan.tables import Column
from hannan.tables.flags import read_flags
from hannan.tables.names import TARGETS
from hannan.text import counted

_PROBABILITIES = {"p", "prob", "proba", "probability", "chance", "forecast", "prediction", "pred", "yprob", "score"}
_EVENTS = TARGETS | {"label", "event", "happened", "result", "won"}


@dataclass(frozen=True, eq=False, repr=False)
class Calibrated:
    """`calibrated` is in the order of the input's rows. With a state, `scores` cover all that it has seen."""

    calibrated: Floats
    scores: Scorecard
    state: dict[str, int] | None
    _inputs: InputTable

    @property
    def table(self) -> Any:
        """The rows that `--out` writes, as the kind of table that went in."""
        return self._inputs.frame(self.columns())

    def columns(self) -> dict[str, Column]:
        return self._inputs.columns({"calibrated": self.calibrated})

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return self._inputs.with_reading(self.scores.to_dict())

    def report(self, path: str | os.PathLike[str], title: str | None = None) -> None:
        from hannan.calibration.report.page import write_report

        write_report(self.scores, Path(path), title, self._inputs.facts, self._inputs.notes)

    def __repr__(self) -> str:
        table, roles = self._inputs.table, self._inputs.roles
        known = read_flags(table, roles["target"]) >= 0 if "target" in roles else np.zeros(len(table), bool)
        raw, ahead = table.numbers(roles["probability"]), np.flatnonzero(~known & (self.calibrated >= 0))[-5:]
        waiting = [(table.row_number(int(row)), raw[row], self.calibrated[row]) for row in ahead]
        return summarise(self.scores, self._inputs.facts, self._inputs.notes, waiting)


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
    with open_journal(state, "calibrator") as journal:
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
    return Calibrated(issued[ISSUED], scores, journal.changes, inputs)
