"""How calibrated probabilities have done, beside the raw ones."""

from typing import Any

from numpy.typing import ArrayLike

from hannan.calibration.model import CalibratorModel, Hedged
from hannan.calibration.scores import Reliability, checked_stream
from hannan.numerics.arrays import Floats
from hannan.online.driver import ISSUED, OnlineDriver
from hannan.schedule import Timing


class Scorecard:
    """Scores are NaN until an outcome has come. `excess` is the total Brier loss less the raw forecasts'."""

    def __init__(self, driver: OnlineDriver[CalibratorModel]) -> None:
        model = driver.model
        self.rows, self.scored = driver.issued, int(model.sums[0].sum())
        self.calibrated, self.raw = Reliability.of_sums(model.sums), Reliability.of_sums(model.raw_sums)
        self.brier, self.raw_brier = self.calibrated.brier, self.raw.brier
        self.calibration_error, self.raw_calibration_error = self.calibrated.error, self.raw.error
        self.excess, self.bound = float(model.sums[3].sum() - model.raw_sums[3].sum()), model.bound()
        self.hedged, self.trace = isinstance(model.hedge, Hedged), model.trace.columns()

    def to_dict(self) -> dict[str, Any]:
        names = "rows scored brier raw_brier calibration_error raw_calibration_error excess hedged"
        return {name: getattr(self, name) for name in names.split()} | {
            "bound": self.bound.value,
            "bound_reason": self.bound.reason or None,
            "decomposition": self.calibrated.decomposition._asdict(),
            "raw_decomposition": self.raw.decomposition._asdict(),
        }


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
