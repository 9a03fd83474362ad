"""Calibration against any opponent, on top of a forecast that is usually good."""

import math
from itertools import permutations
from typing import NamedTuple

import numpy as np

from hannan.calibration.corrections import bin_of
from hannan.calibration.grid import grid, grid_size, nearest, rounds_on
from hannan.calibration.scores import BINS
from hannan.numerics.arrays import Floats, Integers
from hannan.numerics.compiled import inline, method
from hannan.numerics.stationary import stationary
from hannan.numerics.vector import fill

_NOISE = 2.0  # times √n, this is two standard deviations at least of the difference of two outcomes' counts
_PATIENCE = 8
_FIRST_POINTS = 200


class Hedging(NamedTuple):
    """Issues the given forecast, unless the outcomes at its nearest grid point are off by more than chance.

    This is internal regret matching between neighbouring points. The regret for issuing a point in place of its
    neighbour, less an allowance for noise, is a flow. Any distribution that balances the flows keeps the summed squares
    of those regrets at O(T); we take one that the given forecast's point flows into. So on K points 1/m apart, the
    expected C₁ over the points is O(1/m + √(K/T)) against any opponent who cannot see the current draw.

    After Foster (1999), "A proof of calibration via Blackwell's approachability theorem", Games and Economic
    Behavior 29.
    """

    steps: int
    lasts_until: int
    points: Floats
    neighbours: Integers  # [k, a, b] is the point with a step more on outcome a and a step less on b, or −1
    counts: Floats
    surplus: Floats  # [k, a] is how many times more outcome a followed point k than it predicted
    weights: Floats
    flows: Floats  # scratch
    reached: Floats  # scratch
    queue: Integers  # scratch

    @staticmethod
    def start(outcomes: int, steps: int = 0) -> "Hedging":
        if outcomes == 2:  # each point's interval lies within one scored bin, or an opponent could exploit the edge
            steps = steps or 2 * BINS
            lattice = np.rint(grid(2, steps - 1) * (steps - 1)) + 0.5
        else:
            steps = steps or next(m for m in (16, 8, 4, 2) if grid_size(outcomes, m) <= _FIRST_POINTS)
            lattice = grid(outcomes, steps) * steps
        points, size, moves = lattice / steps, len(lattice), np.eye(outcomes)
        place = {tuple(point): k for k, point in enumerate(lattice)}
        neighbours = np.full((size, outcomes, outcomes), -1)
        for a, b in permutations(range(outcomes), 2):
            neighbours[:, a, b] = [place.get(tuple(point), -1) for point in lattice + moves[a] - moves[b]]
        learned = np.zeros(size), np.zeros(points.shape), np.zeros(size)
        scratch = np.zeros((size, size)), np.zeros(size), np.zeros(size, np.int64)
        return Hedging(steps, rounds_on(outcomes, steps, _PATIENCE), points, neighbours, *learned, *scratch)

    def refined(self) -> "Hedging":
        return Hedging.start(self.points.shape[1], 2 * self.steps)

    @method
    def nearest_point(self, forecast: Floats) -> int:
        if forecast.size == 2:
            return self.steps - 1 - bin_of(forecast[1], self.steps)
        return nearest(self.points, forecast)

    def mix_points(self, given: Floats) -> int:
        own = self.nearest_point(given)
        if _trace_flows(self, own) == 1:
            fill(self.weights, 0.0)
            self.weights[own] = 1.0
        else:
            for k in range(self.reached.size):
                if not self.reached[k]:
                    fill(self.flows[k], 0.0)
            stationary(self.flows, self.reached, self.weights)
        return own

    def learn_outcome(self, drawn: int, outcome: Floats) -> None:
        self.counts[drawn] += 1
        for a in range(outcome.size):
            self.surplus[drawn, a] += outcome[a] - self.points[drawn, a]


@inline
def _trace_flows(hedging: Hedging, source: int) -> int:
    """Write the flows out of every point that can be reached from `source`, and count those points."""
    reached, queue, outcomes = hedging.reached, hedging.queue, hedging.points.shape[1]
    fill(reached, 0.0)
    queue[0], reached[source], done, found = source, 1.0, 0, 1
    while done < found:
        k = queue[done]
        allowed = hedging.counts[k] / hedging.steps + _NOISE * math.sqrt(hedging.counts[k])
        fill(hedging.flows[k], 0.0)
        for a in range(outcomes):
            for b in range(outcomes):
                j, flow = hedging.neighbours[k, a, b], hedging.surplus[k, a] - hedging.surplus[k, b] - allowed
                if j >= 0 and flow > 0:
                    hedging.flows[k, j] = flow
                    if not reached[j]:
                        queue[found], reached[j], found = j, 1.0, found + 1
        done += 1
    return found
