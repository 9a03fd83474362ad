"""A table of forecasts, as arrays."""

from dataclasses import dataclass, replace
from typing import Any

from numpy.typing import NDArray

from hannan.numerics.arrays import Codes, Floats
from hannan.schedule import Clock
from hannan.tables import Text


@dataclass(frozen=True)
class Panel:
    """One row for each forecast to be made."""

    names: list[str]
    experts: Floats  # NaN where an expert sleeps
    outcomes: Floats  # NaN where there is none yet
    clock: Clock
    dated: bool  # whether the clock counts microseconds since 1970, or plain numbers
    series: Text
    pool: Text
    level: Text  # quantile levels or classes
    horizon: Codes | None = None  # unless given, it follows from the schedule
    covariates: Floats | None = None  # a column for each of `Setup.covariates`
    quantiles: Floats | None = None  # each expert's own in turn, at `Setup.model_levels`
    sample_weights: Floats | None = None  # in the scores. A row of weight zero has no outcome

    def __len__(self) -> int:
        return self.outcomes.size

    def take(self, rows: NDArray[Any]) -> "Panel":
        return replace(
            self,
            experts=self.experts[rows],
            outcomes=self.outcomes[rows],
            clock=Clock(*(None if moments is None else moments[rows] for moments in self.clock)),  # type: ignore[arg-type]
            series=self.series[rows],
            pool=self.pool[rows],
            level=self.level[rows],
            horizon=None if self.horizon is None else self.horizon[rows],
            covariates=None if self.covariates is None else self.covariates[rows],
            quantiles=None if self.quantiles is None else self.quantiles[rows],
            sample_weights=None if self.sample_weights is None else self.sample_weights[rows],
        )
