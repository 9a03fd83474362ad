"""Sums and minima over all the paths of a graph, each in one pass over its edges.

A sum over paths leaves the range of floats within a few hundred edges. Logarithms would avoid that, but cost
a call for every edge and node, so a weight is held instead as a mantissa and a separate power of two.
"""

import math
from typing import NamedTuple

import numpy as np

from hannan.numerics.arrays import Floats, Integers
from hannan.numerics.compiled import inline
from hannan.numerics.machine import larger, unsigned
from hannan.numerics.vector import HUGE, exp, fill
from hannan.structured.graph import Graph

_LN2 = math.log(2)
_NEGLIGIBLE_TWOS = -400.0  # a product of two such shares is still clear of subnormal numbers, which are slow
_NEGLIGIBLE = 2.0**_NEGLIGIBLE_TWOS
_MANTISSA, _TWOS = range(2)


class Sweep(NamedTuple):
    """Working space for the passes."""

    weights: Floats  # of the edges
    twos: Floats
    onward: Floats  # (node, mantissa or twos): the summed weight of the paths from there to the sink
    scale: Floats  # 1 / the total of each node's `weights`
    through: Floats

    @staticmethod
    def over(graph: Graph) -> "Sweep":
        edges, nodes = graph.heads.size, graph.first.size
        return Sweep(np.zeros(edges), np.zeros(edges), np.zeros((nodes, 2)), np.zeros(nodes), np.zeros(nodes))


@inline
def weigh_paths(graph: Graph, costs: Floats, rate: float, sweep: Sweep) -> float:
    """ln Σ exp(−rate × cost) over the paths. Leaves a node's `weights` in proportion to the paths that they start."""
    weights, twos, onward = sweep.weights, sweep.twos, sweep.onward
    for e in range(costs.size):
        exponent = costs[e] * (-rate / _LN2)
        twos[e] = whole = np.rint(exponent)
        weights[e] = exp(min(exponent - whole, 1.0) * _LN2)
    sink = graph.first.size - 1
    onward[sink, _MANTISSA], onward[sink, _TWOS] = 1.0, 0.0
    for step in range(sink):
        node = unsigned(sink - 1 - step)
        first, end = unsigned(graph.first[node]), unsigned(graph.first[unsigned(sink - step)])
        top, mass = -HUGE, 0.0
        edge = first
        while edge < end:  # most nodes have too few edges to repay the set-up of a vectorised loop
            twos[edge] += onward[graph.heads[edge], _TWOS]
            top = larger(top, twos[edge])
            edge += unsigned(1)
        edge = first
        while edge < end:
            weights[edge] *= onward[graph.heads[edge], _MANTISSA] * _two_to(twos[edge] - top)
            mass += weights[edge]
            edge += unsigned(1)
        carried = (np.float64(mass).view(np.int64) >> 52) - 1023
        onward[node, _MANTISSA], onward[node, _TWOS] = mass * _two_to_whole(-carried), top + carried
        sweep.scale[node] = 1 / mass
    return math.log(onward[0, _MANTISSA]) + _LN2 * onward[0, _TWOS]  # type: ignore[no-any-return]


@inline
def spread_flow(graph: Graph, sweep: Sweep) -> None:
    """After `weigh_paths`, replace each edge's weight with the probability that the path takes it."""
    weights, through = sweep.weights, sweep.through
    fill(through, 0.0)
    through[0] = 1.0
    for node in range(graph.first.size - 1):
        share = through[node] * sweep.scale[node] if through[node] > _NEGLIGIBLE else 0.0
        edge, end = unsigned(graph.first[node]), unsigned(graph.first[node + 1])
        while edge < end:
            weights[edge] *= share
            through[graph.heads[edge]] += weights[edge]
            edge += unsigned(1)


@inline
def least_costs(graph: Graph, costs: Floats, out: Floats) -> float:
    """Write the cost of the cheapest way to the sink from each node, and return the source's."""
    out[-1] = 0.0
    for node in range(graph.first.size - 2, -1, -1):
        out[node] = HUGE
        for edge in range(graph.first[node], graph.first[node + 1]):
            out[node] = min(out[node], costs[edge] + out[graph.heads[edge]])
    return out[0]  # type: ignore[no-any-return]


@inline
def cheapest_path(graph: Graph, costs: Floats, least: Floats, out: Integers) -> int:
    """After `least_costs`, write the edges of a cheapest path, and return how many they are."""
    node = length = 0
    while node < graph.first.size - 1:
        best = np.int64(graph.first[node])
        for edge in range(best, np.int64(graph.first[node + 1])):
            if costs[edge] + least[graph.heads[edge]] < costs[best] + least[graph.heads[best]]:
                best = np.int64(edge)
        out[length], node, length = graph.given[best], int(graph.heads[best]), length + 1
    return length


@inline
def _two_to(twos: float) -> float:
    return _two_to_whole(np.int64(larger(twos, _NEGLIGIBLE_TWOS)))


@inline
def _two_to_whole(twos: np.int64) -> float:
    return np.int64((twos + 1023) << 52).view(np.float64)
