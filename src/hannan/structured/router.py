"""Online shortest paths."""

from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hannan.errors import InputError
from hannan.numerics.arrays import Floats, Integers
from hannan.numerics.checked import checked_floats
from hannan.numerics.compiled import Box, Kernel, box, inline
from hannan.numerics.draws import checked_seed, pick
from hannan.numerics.state import record
from hannan.numerics.threads import Locked, locked
from hannan.numerics.vector import gap
from hannan.rules.learner import LARGEST_LOSS
from hannan.structured.graph import Graph, lay_out, list_edges
from hannan.structured.sweeps import Sweep, cheapest_path, least_costs, spread_flow, weigh_paths

_ACCOUNT = record("eta", "log_paths", "rate", "log_weight", "gaps", "cost")
_RATES = 1e-100, 1e100
_VALUES_PER_CALL = 20_000_000  # compiled code cannot be interrupted, so it returns this often


class _State(NamedTuple):
    graph: Graph
    sweep: Sweep  # between rounds, its weights are the flows
    totals: Floats
    account: Any


class Router(Locked):
    """Hedge over all M paths from `source` to `sink`, in time linear in the edges each round.

    With Δ the summed gaps between the expected cost and the mix loss, the regret against the best path is at most

        ln M / η + Δ ≤ ln M / η + ηK²T/8    at a fixed rate `eta`, where paths' costs in a round differ by at most K;
        2Δ                                  without one: AdaHedge's rate ln M / Δ, which is free of units.

    de Rooij, van Erven, Grünwald and Koolen (2014), "Follow the Leader If You Can, Hedge If You Must", JMLR 15.

    Parameters
    ----------
    edges
        A directed NetworkX graph, a list of (tail, head) pairs, or an array with those two columns.
    source, sink
        The nodes at which every path starts and ends.
    eta
        A fixed learning rate. By default it is tuned as the rounds go.
    seed
        Needed to draw paths with `sample`.

    Examples
    --------
    >>> router = Router([("home", "work"), ("home", "ring"), ("ring", "work")], "home", "work")
    >>> router.update([30, 10, 10])
    25.0
    >>> router.best_path.tolist(), router.regret
    ([1, 2], 5.0)
    """

    def __init__(
        self, edges: Any, source: Hashable, sink: Hashable, eta: float | None = None, seed: int | None = None
    ) -> None:
        if eta is not None and not _RATES[0] <= eta <= _RATES[1]:
            raise InputError(f"eta must be from {_RATES[0]:g} to {_RATES[1]:g}, not {eta}. Omit it to have it tuned.")
        self.edges, pairs = list_edges(edges)
        """Costs and flows are in this order, and a path is a list of indices into it."""
        self.rounds, self._edge_count = 0, len(self.edges)
        graph = lay_out(pairs, source, sink)
        self._state = _State(graph, Sweep.over(graph), np.zeros(graph.heads.size), np.zeros(1, _ACCOUNT))
        self._account["eta"] = eta or 0.0
        self._random = None if seed is None else np.random.default_rng(checked_seed(seed))
        self._bind()
        _begin(self._box)

    def _bind(self) -> None:
        boxed = box(self._state)
        self._compiled = boxed, _play.bind(boxed, np.zeros((0, 0)), np.zeros(0))

    @property
    def _box(self) -> Box[_State]:
        return self._compiled[0]

    @property
    def _account(self) -> Any:
        return self._state.account[0]

    @locked
    def flows(self) -> Floats:
        """The probability that this round's path takes each edge; or the share of the traffic to send along it."""
        flows = np.zeros(self._edge_count)
        flows[self._state.graph.given] = self._state.sweep.weights
        return flows

    @locked
    def sample(self) -> Integers:
        """A fresh draw of this round's path."""
        if self._random is None:
            raise InputError("Drawing a path needs a seed: Router(edges, source, sink, seed=0).")
        return _draw_path(self._box, self._random)

    def update(self, costs: ArrayLike | Mapping[Any, float]) -> float:
        """End the round with every edge's cost, in order or by edge. Returns the round's expected cost."""
        if isinstance(costs, Mapping):
            try:
                costs = [costs[tuple(edge)] for edge in self.edges]
            except KeyError as error:
                raise InputError(f"The edge {error} has no cost. Every edge needs one in every round.") from None
        return float(self.run(checked_floats(costs, "The costs", finite=False)[None])[0])

    @locked
    def run(self, costs: ArrayLike) -> Floats:
        """Play a round for each row of `costs`, and return the expected cost of each."""
        matrix = checked_floats(costs, "The costs", finite=False)
        if matrix.ndim != 2 or matrix.shape[1] != self._edge_count:
            raise InputError(f"Each round needs a row of {self._edge_count} costs; these have shape {matrix.shape}.")
        if _any_out_of_range(matrix.reshape(-1)):
            row, edge = np.argwhere(~(np.abs(matrix) <= LARGEST_LOSS))[0]
            raise InputError(
                f"Round {self.rounds + row}, edge {edge}: the cost is {matrix[row, edge]}, "
                f"not a number within ±{LARGEST_LOSS:g}."
            )
        expected, stride = np.empty(len(matrix)), 1 + _VALUES_PER_CALL // self._edge_count
        boxed, play = self._compiled
        for first in range(0, len(matrix), stride):
            play(boxed, matrix[first : first + stride], expected[first : first + stride])
            self.rounds += min(stride, len(matrix) - first)
        return expected

    @property
    def log_paths(self) -> float:
        """ln M."""
        return float(self._account["log_paths"])

    @property
    def cost(self) -> float:
        """The expected cost of all rounds so far."""
        return float(self._account["cost"])

    @property
    @locked
    def best_path(self) -> Integers:
        """The path that has cost least so far."""
        return _best(self._box)[0]

    @property
    @locked
    def regret(self) -> float:
        return self.cost - _best(self._box)[1]

    @property
    @locked
    def bound(self) -> float:
        eta, gaps = float(self._account["eta"]), float(self._account["gaps"])
        return gaps + (self.log_paths / eta if eta else gaps)


@Kernel
def _any_out_of_range(costs: Floats) -> bool:
    in_range = 0
    for i in range(costs.size):
        in_range += abs(costs[i]) <= LARGEST_LOSS
    return in_range < costs.size


@Kernel
def _begin(boxed: Box[_State]) -> None:
    graph, sweep, totals, accounts = boxed.content
    account = accounts[0]
    account.log_weight = account.log_paths = weigh_paths(graph, totals, 0.0, sweep)
    account.rate = account.eta
    spread_flow(graph, sweep)


@Kernel
def _play(boxed: Box[_State], costs: Floats, expected: Floats) -> None:
    graph, sweep, totals, accounts = boxed.content
    account = accounts[0]
    for t in range(len(costs)):
        expected[t] = _charge(graph, sweep.weights, costs[t], totals)
        account.cost += expected[t]
        if account.rate:
            before, account.log_weight = account.log_weight, weigh_paths(graph, totals, account.rate, sweep)
            account.gaps += max(expected[t] - (before - account.log_weight) / account.rate, 0.0)
        else:  # all paths were tied, so the mix loss at AdaHedge's infinite rate is the cheapest one's
            account.gaps = max(gap(account.cost, least_costs(graph, totals, sweep.through)), 0.0)
        if not account.eta:
            account.rate = min(account.log_paths / account.gaps, _RATES[1]) if account.gaps else 0.0
            account.log_weight = weigh_paths(graph, totals, account.rate, sweep)
        spread_flow(graph, sweep)


@inline
def _charge(graph: Graph, flows: Floats, costs: Floats, totals: Floats) -> float:
    expected = 0.0
    for edge in range(totals.size):
        cost = costs[graph.given[edge]]
        totals[edge] += cost
        expected += flows[edge] * cost
    return expected


@Kernel
def _draw_path(boxed: Box[_State], random: np.random.Generator) -> Integers:
    graph, sweep, _, _ = boxed.content
    node, path = 0, []
    while node < graph.first.size - 1:
        flows = sweep.weights[graph.first[node] : graph.first[node + 1]]
        edge = graph.first[node] + pick(flows, random.random() * flows.sum())
        path.append(np.int64(graph.given[edge]))
        node = int(graph.heads[edge])
    return np.array(path)


@Kernel
def _best(boxed: Box[_State]) -> tuple[Integers, float]:
    graph, sweep, totals, _ = boxed.content
    cost, path = least_costs(graph, totals, sweep.through), np.empty(graph.first.size, np.int64)
    return path[: cheapest_path(graph, totals, sweep.through, path)].copy(), cost
