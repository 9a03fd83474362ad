"""Calibrate a whole table of probabilities."""

import os
from typing import Any

import numpy as np

from hannan.calibration.class_model import FORECAST
from hannan.calibration.groups import Groups
from hannan.calibration.intake import classes as class_columns
from hannan.calibration.intake.hidden_groups import miscalibrated
from hannan.calibration.model import SavedSettings
from hannan.calibration.report.summary import Waiting, still_off, summarise
from hannan.calibration.scorecard import Scorecard
from hannan.errors import InputError
from hannan.numerics.arrays import Floats, last_rows, rank_rows
from hannan.online.driver import ISSUED, OnlineDriver
from hannan.online.input_table import InputTable
from hannan.online.journal import Journal, open_journal
from hannan.online.look_ahead.leaks import disguised_event
from hannan.online.results import InputSummary, TableResult
from hannan.report.parts import Page
from hannan.schedule.timing import Block, Delay
from hannan.tables.flags import read_flags
from hannan.tables.keys import read_keys
from hannan.tables.names import TARGETS, Names, split
from hannan.text import counted

_WAITING_SHOWN = 5
_PROBABILITIES = {"p", "prob", "proba", "probability", "chance", "forecast", "prediction", "pred", "yprob", "score"}
_EVENTS = TARGETS | {"label", "event", "happened", "result", "won"}


class Calibrated(TableResult):
    """What `calibrate` returns. With a state, `scores` cover its history.

    `calibrated` is in the order of the rows, and with classes has a column for each. `miscalibrated` lists the
    columns that were not calibrated by, and whose groups are off beyond chance.
    """

    def __init__(
        self, summary: InputSummary, calibrated: Floats, scores: Scorecard, waiting: list[Waiting], hidden: list[str]
    ) -> None:
        each = {f"calibrated_{name}": calibrated[:, k] for k, name in enumerate(scores.classes)}
        super().__init__(summary, each or {"calibrated": calibrated})
        self.calibrated, self.scores, self.miscalibrated, self._waiting = calibrated, scores, hidden, waiting

    def __repr__(self) -> str:
        summary = self._input_summary
        return summarise(self.scores, summary.facts, summary.notes, self._waiting, self.miscalibrated)

    def _figures(self) -> dict[str, Any]:
        return self.scores.to_dict() | {"miscalibrated": self.miscalibrated}

    def _page(self, title: str | None) -> Page:
        from hannan.calibration.report.page import calibration_page

        notes = [*still_off(self.miscalibrated), *self._input_summary.notes]
        return calibration_page(self.scores, title, self._input_summary.facts, notes)


def calibrate(
    table: Any,
    *,
    probability: Names = None,
    target: str | None = None,
    by: Names = None,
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
        The columns of the raw probabilities, and of the outcomes: yes or no, or empty if not known yet. For a
        classifier, a column of probabilities for each class, named after it, and the column of the classes that came.
    by
        Columns of labels. Each label's rows are calibrated as a group, and a small group borrows from the whole.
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
        input_table = InputTable(table, journal, {"target": target, "time": time, "known": known, "id": id})
        input_table.claim_list("by", by)
        raw, outcomes, classes = _read(input_table, journal, probability)
        journal.setting("hedge", hedge, False)
        groups = Groups(journal.head["settings"] | {"classes": classes})
        journal.resume(driver := OnlineDriver(groups.new_model(), journal.seed(seed)))
        context = None
        if not groups.is_plain:
            context = np.hstack([raw if classes else np.hstack([1 - raw, raw]), _slots(input_table, groups)])
            journal.head["settings"] |= groups.settings()
            groups.make_room(driver)
        events = np.where(np.isnan(outcomes), np.nan, outcomes == len(classes) - 1) if classes else outcomes
        issued = input_table.run(driver, raw[:, -1], outcomes, block, delay, dayfirst, context, events)
    scores = Scorecard(driver, groups)
    scores.rows = journal.rows.given.size  # a revised row is issued twice
    ours = issued[FORECAST:].T if classes else issued[ISSUED][:, None]
    hidden = miscalibrated(input_table, ours, outcomes, classes)
    input_table.notes += hidden.values()
    latest = np.flatnonzero(np.isnan(outcomes) & (ours[:, 0] >= 0))[-_WAITING_SHOWN:].tolist()
    waiting = [
        Waiting(input_table.table.row_number(row), raw[row, k], ours[row, k], classes[k] if classes else "")
        for row, k in zip(latest, ours[latest].argmax(1), strict=True)
    ]
    return Calibrated(input_table.input_summary(), ours if classes else ours[:, 0], scores, waiting, list(hidden))


def _read(input_table: InputTable, journal: Journal, probability: Names) -> tuple[Floats, Floats, list[str]]:
    """The raw probabilities, with a column for each class or one for the event; the outcomes; and the classes."""
    stated: list[str] | None = split(probability, input_table.table.columns) or None
    if stated and len(stated) == 1:
        input_table.state("probability", stated[0])
        stated = []
    input_table.claim("target", {"y"})  # these two names come before the other usual ones
    if (target := input_table.claim("target", _EVENTS)) is None and not journal.resumes:
        raise input_table.missing("column of outcomes", "Name it with --target.")
    if stated is None and not journal.resumes and not input_table.could_claim(_PROBABILITIES):
        stated = class_columns.guess_columns(input_table)
    if columns := input_table.claim_list("class_columns", stated):
        raw = class_columns.read_distributions(input_table, columns)
    else:
        input_table.claim("probability", {"p"})
        if (
            name := input_table.claim("probability", _PROBABILITIES) or input_table.claim_numbers("probability")
        ) is None:
            raise input_table.missing("column of probabilities", "Name it with --probability.")
        raw = input_table.within(name, 1, class_columns.HOW_TO_WRITE)[:, None]
    if target is None:
        outcomes = np.full(len(raw), np.nan)
        input_table.notes.append(
            "The table has no column of outcomes, so it teaches nothing. If it has, name it with --target."
        )
    elif columns:
        outcomes = class_columns.read_classes(input_table, target, columns)
    else:
        outcomes = read_flags(input_table.table, target)
        if probability is None and not journal.resumes and disguised_event(raw[:, 0], outcomes):
            raise InputError(
                f"{input_table.table.source}: column {name!r} gives {target!r} away, as if computed from it. "
                f"Name the column of forecasts with --probability, even if it is {name!r}."
            )
    if empty := np.count_nonzero(np.isnan(raw[:, 0])):
        input_table.notes.append(f"The probability is empty in {counted(int(empty), 'row')}, which got no forecast.")
    return raw, outcomes, class_columns.class_names(columns) if columns else []


def _slots(input_table: InputTable, groups: Groups) -> Floats:
    if not groups.by:
        return np.zeros((len(input_table.table), 0))
    input_table.check_spelling(groups.by)
    keys = [read_keys(input_table.table, name, may_be_empty=True) for name in groups.by]
    codes = rank_rows(*(column.codes for column in keys))
    rows = last_rows(codes)
    return groups.slots(list(zip(*(column.labels[column.codes[rows]] for column in keys), strict=True)))[codes]
