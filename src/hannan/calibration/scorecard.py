"""How calibrated probabilities have done, beside the raw ones."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hannan.calibration.class_model import HAPPENED, RAW_SAID, SAID, ClassModel
from hannan.calibration.groups import Groups, Model
from hannan.calibration.model import CalibratorModel
from hannan.calibration.scores import Reliability, checked_stream
from hannan.numerics.arrays import Floats
from hannan.online.driver import ISSUED, OnlineDriver
from hannan.schedule import Timing


class GroupScores(NamedTuple):
    """`gap` is the mean forecast less the frequency; with classes, the total variation distance between them."""

    column: str
    label: str
    scored: int
    brier: float
    raw_brier: float
    gap: float
    raw_gap: float


class Scorecard:
    """Scores are NaN until an outcome has come. `excess` is the total Brier loss less the raw forecasts'.

    With classes, the Brier score is summed over them and the calibration error is their mean. `calibrated` and `raw`
    bin all their probabilities together, and `classes` has that pair for each. `groups` are those that have outcomes,
    largest first.
    """

    def __init__(self, driver: OnlineDriver[Model], groups: Groups) -> None:
        model = driver.model
        if isinstance(model, ClassModel):
            sums, self.groups = model.sums[:, 0 if groups.classes else 1 :], _group_scores(model, groups)
        else:
            sums, self.groups = np.array([[model.sums], [model.raw_sums]]), []
        self.rows, self.scored = driver.issued, int(sums[0, 0, 0].sum())
        self.calibrated, self.raw = (Reliability.of_sums(own.sum(0), len(own)) for own in sums)
        each = [(Reliability.of_sums(ours), Reliability.of_sums(raw)) for ours, raw in zip(*sums, strict=True)]
        self.classes = dict(zip(groups.classes, each, strict=False))
        self.brier, self.raw_brier = self.calibrated.brier, self.raw.brier
        errors = np.mean([[(own.error, own.chance_error) for own in pair] for pair in each], 0).tolist()
        (self.calibration_error, self.chance_error), (self.raw_calibration_error, self.raw_chance_error) = errors
        self.excess, self.bound = float(sums[0, :, 3].sum() - sums[1, :, 3].sum()), model.bound()
        self.hedged, self.trace = groups.hedge, model.trace.columns()

    def to_dict(self) -> dict[str, Any]:
        names = "rows scored brier raw_brier calibration_error raw_calibration_error excess hedged"
        return {name: getattr(self, name) for name in names.split()} | {
            "bound": self.bound.value,
            "bound_reason": self.bound.reason or None,
            "decomposition": self.calibrated.decomposition._asdict(),
            "raw_decomposition": self.raw.decomposition._asdict(),
            "classes": list(self.classes),
            "groups": [group._asdict() for group in self.groups],
        }


def _group_scores(model: ClassModel, groups: Groups) -> list[GroupScores]:
    counts = model.group_sums[:, HAPPENED].sum(1)
    misses = model.group_sums[:, [SAID, RAW_SAID]] - model.group_sums[:, [HAPPENED]]
    gaps = abs(misses).sum(2) / 2 if groups.classes else misses[:, :, 1]
    means = (np.hstack([model.group_losses, gaps]) / counts.clip(1)[:, None]).tolist()
    found = [GroupScores(name, label, int(counts[slot]), *means[slot]) for slot, name, label in groups.named()]
    return sorted(
        (group for group in found if group.scored), key=lambda group: (-group.scored, group.column, group.label)
    )


def recalibrate(
    forecasts: ArrayLike,
    outcomes: ArrayLike,
    *,
    hedge: bool = False,
    seed: int | None = 0,
    block: int = 1,
    delay: int = 0,
) -> Floats:
    """What a `Calibrator` would issue for each probability in turn, knowing only the outcomes before it.

    Parameters
    ----------
    forecasts, outcomes
        The raw probabilities, and for each a 1, a 0, or NaN if it is unknown.
    hedge, seed
        As for `hannan.Calibrator`.
    block, delay
        How many forecasts are made at once, and how many blocks late their outcomes come.

    Examples
    --------
    >>> recalibrate([0.9] * 200, [1, 0] * 100)[[0, -1]].round(1).tolist()
    [0.9, 0.5]
    """
    driver = OnlineDriver(CalibratorModel.start(hedge), seed)
    return driver.play(*checked_stream(forecasts, outcomes), Timing.parse(block, delay))[ISSUED]  # type: ignore[no-any-return]
