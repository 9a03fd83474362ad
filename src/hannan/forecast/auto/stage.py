"""What a stage of `auto` is, and what the stages pass to each other."""

from typing import Any, NamedTuple, Protocol

from hannan.losses import Loss
from hannan.numerics.arrays import Floats
from hannan.numerics.compiled import method
from hannan.numerics.state import record

MIXES = 5
MEAN, MEDIAN, CANDIDATES = MIXES, MIXES + 1, MIXES + 2  # the candidates are the mixes, then these two

# The fields of the ticket that every stage may read.
# `offset` is a quantile's distance from the middle of its distribution; `centre` is that middle, as corrected so far.
TICKET = dict.fromkeys(
    ("forecast", "sample_weight", "median", "spread", "offset", "blend", "effect", "centre", "corrected"), ()
)

# Of the experts that are kept. `lower` and `upper` are the two middle ones; `ready` marks the usable candidates.
SUMMARY = record("mean", "lower", "upper", "present", "farthest", "screened", "lean_to_mean", ready=(CANDIDATES,))

# `outcome` is as it came, and `target` what is learned from. The weights say how much the row counts.
FEEDBACK = record(
    *("outcome", "target", "is_faulty", "is_outlier", "error", "lag", "repeats"),
    *("pool_weight", "series_weight", "even_weight", "ridge_weight", "tangent", "unit", "steady", "level", "step"),
)


class Task(NamedTuple):
    degree: int  # the loss grows as this power of the units; 0 if it is free of them, or a user's own
    probabilities: bool
    shared: bool
    quantiles: bool  # whether the rows are the levels of distributions
    covariates: int


class Slots(NamedTuple):
    """Whose weights a row uses. With shared weights, all are the pool's."""

    cell: int
    series: int
    pool_horizon: int
    pool: int


class Row(NamedTuple):
    """One forecast on its way through the stages."""

    task: Task
    slots: Slots
    own_cell: int
    horizon: int
    level: float
    experts: Floats  # as they came
    kept: Floats  # NaN where asleep or screened
    awake: Floats  # 1 where kept
    work: Floats  # for any stage to overwrite
    shares: Floats  # of each candidate in the forecast, while it is explained
    summary: Any
    ticket: Any
    extra: Floats  # the rest of the ticket, whose size depends on the table
    cell: Any  # these four are records of `History`
    series: Any
    pool_horizon: Any
    pool: Any


class Forecast(NamedTuple):
    mixed: float  # Σ weight × expert
    correction: float


class Stage(Protocol):
    """A `NamedTuple` of parameters and state, with whichever of these methods it needs.

    Its module's `TICKET` gives the shape of each field that it adds to the ticket. Whatever changes its forecasts or
    its layout raises its version, by `@versioned`.
    """

    @method
    def forward(self, row: Row, forecast: Forecast) -> Forecast:
        """Take the forecast of the stages before, and give the next one. Write to the ticket what `update` needs."""

    @method
    def update(self, row: Row, loss: Loss, feedback: Any) -> None:
        """Add an outcome to the sums of the open round. The next `forward` takes them in."""

    @method
    def explain(self, row: Row, share: float, weights: Floats) -> float:
        """Given the stage's `share` of the forecast, add to the experts' `weights`, and return its input's share."""
