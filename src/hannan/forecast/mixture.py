"""One rule weighing the experts' forecasts."""

from typing import Any, NamedTuple

import numpy as np

from hannan.forecast.model import Cells, Sizes
from hannan.forecast.setup import Setup
from hannan.losses import Loss, at_level, excess_costs, tangent_at
from hannan.numerics.arrays import Floats
from hannan.numerics.compiled import Kernel, method
from hannan.numerics.machine import larger, prefetch, smaller
from hannan.numerics.state import record
from hannan.numerics.vector import HUGE, fill, gap, normalise, total, wake, weighted_mean
from hannan.rules import Aggregating, Rule
from hannan.rules.aggregating import Merger, WeightedMean, aggregation
from hannan.rules.buffered import BufferedRule

_AWAKE, _PLAYED = range(2)
_EXCESS = 1
_VALUES_PER_BLOCK = 255


class Mixture(NamedTuple):
    """A rule with a slot for each pool.

    With the gradient trick the rule sees the loss's tangent at our forecast, so that its bound holds against every
    fixed mix of the experts, and not only against each alone.
    """

    buffered: BufferedRule
    loss: Loss
    merger: Merger
    gradient: bool
    low: float
    high: float
    cells: Cells
    round_sums: Floats  # over the rows of the open round: (slot, awake or played, expert)
    scratch: Floats

    @staticmethod
    def start(setup: Setup, rule: Rule, cells: Cells, sizes: Sizes) -> "Mixture":
        merger: Merger = WeightedMean()
        if isinstance(rule, Aggregating):
            rule, merger = aggregation(rule, setup.loss, setup.low, setup.high, setup.forecast_type == "classes")
        slots, experts = sizes.pools, sizes.experts
        options = setup.loss, merger, setup.gradient, setup.low, setup.high
        return Mixture(
            BufferedRule.start(rule, slots, experts),
            *options,
            cells,
            np.zeros((slots, 2, experts)),
            np.zeros((2, experts)),
        )

    @property
    def ticket_type(self) -> np.dtype[Any]:
        return record("forecast", weights=self.scratch[0].shape)

    def predict(self, cell: int, row: Floats, ticket: Floats) -> tuple[float, int]:
        slot = self.cells.pool[cell]
        self.close_round(slot)
        awake = self.scratch[_AWAKE]
        ticket[0] = self.combine(slot, row, awake, ticket[1:]) if wake(row, awake, -HUGE, HUGE) else np.nan
        return ticket[0], 0

    def explain(self, cell: int, row: Floats, ticket: Floats, weights: Floats) -> None:
        for i in range(weights.size):
            weights[i] = ticket[1 + i]

    def observe(self, cell: int, row: Floats, outcome: float, ticket: Floats) -> int:
        slot, excess = self.cells.pool[cell], self.scratch[_EXCESS]
        self.buffered.add(slot, excess, 1.0, self.charge(cell, row, ticket[0], outcome, excess))
        awake, played = self.round_sums[slot, _AWAKE], self.round_sums[slot, _PLAYED]
        for i in range(row.size):
            awake[i] = larger(awake[i], 1.0 if row[i] == row[i] else 0.0)
            played[i] += ticket[1 + i]
        return 0

    @method
    def close_round(self, slot: int) -> None:
        if self.buffered.rows[slot]:
            awake, played = self.round_sums[slot, _AWAKE], self.round_sums[slot, _PLAYED]
            normalise(played, awake)
            self.buffered.close(slot, awake, played)
            fill(awake, 0.0)
            fill(played, 0.0)

    @method
    def combine(self, slot: int, row: Floats, awake: Floats, weights: Floats) -> float:
        self.buffered.rule.weigh(slot, awake, weights)
        forecast = self.merger.merge(self.loss, weights, row, weighted_mean(weights, row, awake))
        return smaller(larger(forecast, self.low), self.high)

    @method
    def charge(self, cell: int, row: Floats, forecast: float, outcome: float, excess: Floats) -> float:
        """The losses that the rule is shown: writes each expert's excess over ours, and returns ours."""
        loss = at_level(self.loss, self.cells.level[cell])
        if not self.gradient:
            return excess_costs(loss, row, forecast, outcome, excess)
        tangent = tangent_at(loss, forecast, outcome)
        for i in range(row.size):
            excess[i] = tangent * gap(row[i], forecast)
        return 0.0


@Kernel
def run_in_sequence(
    model: Mixture, experts: Floats, outcomes: Floats, low: float, high: float, forecast: Floats
) -> bool:
    """One series, a row a round, with no delay. No ticket is needed, so this is the fastest path.

    It checks each row as it reads it, and stops with False at a value outside `low` to `high`.
    """
    rows, n = experts.shape
    block = 1 + _VALUES_PER_BLOCK // n  # short rows are checked several at once, as one long row
    values, awake, weights, losses = experts.reshape(-1), np.empty((block, n)), np.empty(n), np.empty(n)
    flags = awake.reshape(-1)
    for first in range(0, rows, block):
        block_values = values[first * n : (first + block) * n]
        present = wake(block_values, flags, low, high)
        if present < 0:
            return False
        prefetch(values[(first + block) * n : (first + 2 * block) * n])
        for t in range(first, min(first + block, rows)):
            if present < block_values.size and not total(awake[t - first]):
                forecast[t] = np.nan
                continue
            forecast[t] = guess = model.combine(0, experts[t], awake[t - first], weights)
            if not np.isnan(outcomes[t]):
                incurred = model.charge(0, experts[t], guess, outcomes[t], losses)
                model.buffered.learn(0, awake[t - first], weights, losses, incurred)
    return True
