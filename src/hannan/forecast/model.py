"""The interface of a model that combines forecasts, which `drive.py` and `stream.py` run."""

from typing import Any, NamedTuple, Protocol

import numpy as np

from hannan.numerics.arrays import Codes, Floats
from hannan.numerics.compiled import method


class Cells(NamedTuple):
    """A *cell* is one horizon of one series, at one quantile level. Each array here has an entry for each cell."""

    series: Codes
    pool_horizon: Codes  # one horizon of one pool
    pool: Codes
    horizon: Codes
    level: Floats

    @staticmethod
    def single(level: float) -> "Cells":
        return Cells(*np.zeros((4, 1), np.int32), np.full(1, level))  # type: ignore[call-arg]


class Sizes(NamedTuple):
    """How much state a model holds room for."""

    cells: int
    series: int
    pool_horizons: int
    pools: int
    experts: int


class Model(Protocol):
    """A `NamedTuple` of arrays that turns the experts' forecasts into one.

    `observe` only adds to sums, which the next `predict` takes in. So a round is whatever is observed between two
    forecasts, the order of its rows does not matter, and a stream gives the same forecasts as a table. A field
    named `scratch` is working space.
    """

    @property
    def cells(self) -> Cells: ...

    @property
    def ticket_type(self) -> np.dtype[Any]:
        """The fields of a ticket. The first is what was issued, and the last are any context of the row."""

    @method
    def predict(self, cell: int, row: Floats, ticket: Floats) -> tuple[float, int]:
        """The forecast, NaN if no expert is awake, and any flags. Writes to `ticket` what `observe` will need."""

    @method
    def explain(self, cell: int, row: Floats, ticket: Floats, weights: Floats) -> None:
        """Write the weights of the forecast just made."""

    @method
    def observe(self, cell: int, row: Floats, outcome: float, ticket: Floats) -> int:
        """Take the outcome of a forecast, and return any flags."""


EXPERT_SCREENED = 1
OUTCOME_SCREENED = 2
NO_INTERVAL = 4
OUTCOME_FAULTY = 8
