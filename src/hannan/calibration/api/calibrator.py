"""Calibrate probabilities as they come."""

import math
from collections.abc import Hashable
from pathlib import Path
from typing import Any

from hannan.calibration.model import CalibratorModel, Hedged, SavedSettings
from hannan.calibration.scorecard import Scorecard
from hannan.errors import InputError
from hannan.numerics.threads import locked
from hannan.online.driver import OnlineDriver
from hannan.online.live import ScalarLive, as_number
from hannan.online.waiting import MAX_OPEN
from hannan.report.parts import Page


class Calibrator(ScalarLive[CalibratorModel]):
    """Corrects a model's probabilities as their outcomes come.

    Its total Brier loss never exceeds the raw probabilities' by more than ln(3)/2. With late outcomes, multiply that
    by the most forecasts that were open at once.

    Parameters
    ----------
    hedge
        Randomise where needed, to be calibrated against any opponent. The bound on Brier loss then does not apply.
    seed
        For those draws. By default, a new one.
    max_open
        Beyond this many forecasts that wait for their outcomes, the oldest expires unlearned.

    Examples
    --------
    >>> calibrator = Calibrator()
    >>> for outcome in [1, 0] * 100:
    ...     forecast = calibrator.predict(0.9)
    ...     calibrator.update(outcome)
    >>> round(calibrator.predict(0.9), 1)
    0.5
    """

    _KIND, _SETTINGS = "calibrator", SavedSettings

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
        self._lock.acquire()
        try:
            if (key := None if key is None else self._waiting.find(key)) in self._waiting.rows:
                self._driver.settle(key, math.nan)
            return self._driver.issue(probability, key)[0]
        finally:
            self._lock.release()

    def update(self, outcome: float | None, key: Hashable = None) -> None:
        """Settle the forecast that waits under `key` with 1 or 0. `None` or NaN closes it, and teaches nothing."""
        outcome = float(outcome) if type(outcome) is bool else as_number(outcome, "The outcome")
        if outcome not in (0, 1) and not math.isnan(outcome):
            raise InputError(f"The outcome is 1 or 0, or None if it will never be known; not {outcome:g}.")
        self._lock.acquire()
        try:
            if key is not None or not self._driver.settle(None, outcome):
                self._driver.settle(self._waiting.require(key, "forecast"), outcome)
        finally:
            self._lock.release()

    @property
    @locked
    def scores(self) -> Scorecard:
        """Brier score and calibration error so far, beside the raw forecasts'."""
        return Scorecard(self._driver)

    def __repr__(self) -> str:
        name = "Calibrator, hedged" if self.hedge else "Calibrator"
        return f"<{name}: {self._driver.issued:,} issued, {len(self._waiting.rows):,} waiting>"

    def _page(self, title: str | None) -> Page:
        from hannan.calibration.report.page import calibration_page

        return calibration_page(self.scores, title)

    def _settings(self) -> dict[str, Any]:
        return {"hedge": self.hedge}


def reopen(path: Path) -> Calibrator:
    calibrator = Calibrator.__new__(Calibrator)
    calibrator._load(path, lambda settings: CalibratorModel.start(settings["hedge"]))
    return calibrator
