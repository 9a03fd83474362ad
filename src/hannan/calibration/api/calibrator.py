"""Calibrate probabilities as they come."""

import math
from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from hannan.calibration.class_model import FORECAST, ClassModel
from hannan.calibration.groups import Groups, Model
from hannan.calibration.model import SavedSettings
from hannan.calibration.scorecard import Scorecard
from hannan.calibration.scores import as_distributions
from hannan.errors import InputError
from hannan.numerics.arrays import Floats
from hannan.numerics.threads import locked
from hannan.online.driver import ISSUED, OnlineDriver
from hannan.online.groups import checked_names, label_of, labels_of
from hannan.online.live import ScalarLive, as_number
from hannan.online.waiting import MAX_OPEN
from hannan.report.parts import Page
from hannan.tables.names import Names
from hannan.text import quoted


class Calibrator(ScalarLive[Model]):
    """Corrects a model's probabilities as their outcomes come.

    Its total Brier loss never exceeds the raw probabilities' by more than ln(3)/2, or ln 3 summed over classes. With
    late outcomes, multiply that by the most forecasts that were open at once.

    Parameters
    ----------
    by
        The names of the ways in which rows are grouped, such as ["region", "device"]. Each group is calibrated, and a
        small one borrows from the whole.
    classes
        A classifier's classes, in the order of its probabilities.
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

    def __init__(
        self,
        *,
        by: Names = None,
        classes: Sequence[Hashable] | None = None,
        hedge: bool = False,
        seed: int | None = None,
        max_open: int = MAX_OPEN,
    ) -> None:
        labels = [] if classes is None else classes if isinstance(classes, str) else list(map(label_of, classes))
        settings = SavedSettings(
            hedge=bool(hedge), by=checked_names(by, "by"), classes=checked_names(labels, "classes")
        )
        super().__init__(OnlineDriver(self._start(settings), seed, max_open))

    def _start(self, settings: Any) -> Model:
        self._groups = Groups(settings)
        self._is_plain, self._classes = self._groups.is_plain, {name: k for k, name in enumerate(self.classes)}
        return self._groups.new_model()

    @property
    def hedge(self) -> bool:
        return self._groups.hedge

    @property
    def by(self) -> list[str]:
        return list(self._groups.by)

    @property
    def classes(self) -> list[str]:
        return list(self._groups.classes)

    @overload
    def predict(self, probability: float, key: Hashable = None, *, group: Any = None) -> float: ...
    @overload
    def predict(
        self, probability: Mapping[Any, float] | ArrayLike, key: Hashable = None, *, group: Any = None
    ) -> Any: ...
    def predict(self, probability: Any, key: Hashable = None, *, group: Any = None) -> Any:
        """The calibrated probability. It waits for its outcome under `key`, and replaces any that was waiting there.

        With classes, give a probability for each, in their order or as a mapping; an array comes back. `group` is the
        row's label for each name in `by`: a mapping, a tuple, or the one label. None is in no group.
        """
        if self._classes:
            raw = self._distribution(probability)
            return self._issue(raw, key, group)[FORECAST : FORECAST + raw.size]
        if type(probability) is not float:
            probability = as_number(probability, "The probability")
        if not 0 <= probability <= 1:
            raise InputError(f"A probability runs from 0 to 1, so it cannot be {probability:g}.")
        if group is not None or not self._is_plain:
            if self._is_plain:
                raise InputError("This calibrator was made without by=…, so it takes no group.")
            return float(self._issue(np.array([1 - probability, probability]), key, group)[ISSUED])
        self._lock.acquire()
        try:
            if (key := None if key is None else self._waiting.find(key)) in self._waiting.rows:
                self._driver.settle(key, math.nan)
            return self._driver.issue(probability, key)[0]
        finally:
            self._lock.release()

    def update(self, outcome: Any, key: Hashable = None) -> None:
        """Settle the forecast under `key` with 1 or 0, or with its class. `None` or NaN closes it unlearned."""
        if self._classes:
            if (label := label_of(outcome)) and label not in self._classes:
                raise InputError(f"The outcome is one of {quoted(self._classes)}, or None; not {outcome!r}.")
            outcome = float(self._classes.get(label, math.nan))
        else:
            outcome = float(outcome) if type(outcome) is bool else as_number(outcome, "The outcome")
            if outcome not in (0, 1) and not math.isnan(outcome):
                raise InputError(f"The outcome is 1 or 0, or None if it will never be known; not {outcome:g}.")
        self._lock.acquire()
        try:
            if key is not None or not self._driver.settle(None, outcome):
                self._driver.settle(self._waiting.require(key, "forecast"), outcome)
        finally:
            self._lock.release()

    @locked
    def _issue(self, raw: Floats, key: Hashable, group: Any) -> Floats:
        key = self._waiting.find(key)
        slots = self._groups.slots([labels_of(group, self._groups.by)])[0]
        self._groups.make_room(self._driver)
        self._driver.settle(key, math.nan)
        return self._driver.issue_with(np.append(raw, slots), raw[-1], key).copy()

    def _distribution(self, given: Any) -> Floats:
        if isinstance(given, Mapping):
            named = {label_of(name): share for name, share in given.items()}
            given = [named[name] for name in self._classes] if named.keys() == self._classes.keys() else []
        shares = [as_number(share, "A probability") for share in given] if np.iterable(given) else []
        if len(shares) != len(self._classes) or not all(0 <= share <= 1 for share in shares):
            raise InputError(f"Give a probability from 0 to 1 for each of the classes {quoted(self._classes)}.")
        return as_distributions(np.array([shares]), lambda _: "The probabilities")[0]  # type: ignore[no-any-return]

    @property
    @locked
    def scores(self) -> Scorecard:
        """Brier score and calibration error so far, beside the raw forecasts'."""
        return Scorecard(self._driver, self._groups)

    def __repr__(self) -> str:
        name = "Calibrator, hedged" if self.hedge else "Calibrator"
        return f"<{name}: {self._driver.issued:,} issued, {len(self._waiting.rows):,} waiting>"

    def _page(self, title: str | None) -> Page:
        from hannan.calibration.report.page import calibration_page

        return calibration_page(self.scores, title)

    def _restate(self, key: Hashable, issued: Sequence[float]) -> None:
        if isinstance(model := self._driver.model, ClassModel):
            forecast = np.array(issued if self._classes else [1 - issued[0], issued[0]])
            model.restate(self._driver.tickets[self._waiting.rows[key]], forecast)
        else:
            super()._restate(key, issued)

    def _settings(self) -> dict[str, Any]:
        return dict(self._groups.settings())


def reopen(path: Path) -> Calibrator:
    calibrator = Calibrator.__new__(Calibrator)
    calibrator._load(path, lambda settings: OnlineDriver(calibrator._start(settings), 0))
    return calibrator
