"""Calibrate probabilities as they come."""

import math
import os
from collections.abc import Hashable
from pathlib import Path
from typing import Any

from hannan.calibration.model import CalibratorModel, Hedged
from hannan.calibration.scorecard import Scorecard
from hannan.errors import InputError
from hannan.online.driver import MAX_OPEN, OnlineDriver
from hannan.online.live import Live, as_number


class Calibrator(Live[CalibratorModel]):
    """Corrects a model's probabilities, and never ends more than ln(3)/2 above their total Brier loss.

    With late outcomes that allowance is for each forecast open at once. With `hedge` it also randomises where it must,
    so as to be calibrated against any opponent, and gives that bound up. Beyond `max_open` forecasts that wait for
    their outcomes, the oldest is closed unlearned.
    """

    _KIND, _TICKET = "calibrator", "forecast"

    def __init__(self, *, hedge: bool = False, seed: int | None = None, max_open: int = MAX_OPEN) -> None:
        super().__init__(OnlineDriver(CalibratorModel.start(hedge), seed, max_open))

    @property
    def hedge(self) -> bool:
        return isinstance(self._driver.model.hedge, Hedged)

    def predict(self, probability: float, key: Hashable = None) -> float:
        """The calibrated probability. It waits for its outcome under `key`, and replaces any that was waiting there."""
        if type(probability) is not float:
            probability = as_number(probability, "The probability")
        if not 0 <= probability <= 1:
            raise InputError(f"A probability runs from 0 to 1, so it cannot be {probability:g}.")
        driver = self._driver
        if (key := self._find(key)) in driver.open:
            driver.settle(key, math.nan)
        return driver.issue(probability, key)[0]

    def update(self, outcome: float | None, key: Hashable = None) -> None:
        """Settle the forecast that waits under `key` with 1 or 0. `None` or NaN closes it, and teaches nothing."""
        outcome = float(outcome) if type(outcome) is bool else as_number(outcome, "The outcome")
        if outcome not in (0, 1) and not math.isnan(outcome):
            raise InputError(f"The outcome is 1 or 0, or None if it will never be known; not {outcome:g}.")
        self._driver.settle(self._waiting_key(key), outcome)

    @property
    def scores(self) -> Scorecard:
        """Brier score and calibration error so far, beside the raw forecasts'."""
        return Scorecard(self._driver)

    def report(self, path: str | os.PathLike[str], title: str | None = None) -> None:
        """Write one HTML page: the reliability diagram, the Brier decomposition, and the gain over time."""
        from hannan.calibration.report.page import write_report

        write_report(self.scores, self._page_path(path), title)

    def __repr__(self) -> str:
        return (
            f"<Calibrator{', hedged' * self.hedge}: {self._driver.issued:,} issued, {len(self._driver.open):,} waiting>"
        )

    def _settings(self) -> dict[str, Any]:
        return {"hedge": self.hedge}


def reopen(path: Path) -> Calibrator:
    calibrator = Calibrator.__new__(Calibrator)
    calibrator._load(path, lambda settings: CalibratorModel.start(settings["hedge"]))
    return calibrator
