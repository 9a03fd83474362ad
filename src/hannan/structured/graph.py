"""A user's graph, cut down to the edges between source and sink and laid out for one sweep."""

from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, connected_components

from hannan.errors import InputError
from hannan.numerics.arrays import Codes, Flags, count, rank
from hannan.numerics.compiled import Kernel

Indices = NDArray[np.uint32]  # unsigned, so that compiled code need not allow for counting from the end
MOST_EDGES = 10**9


class Graph(NamedTuple):
    """Nodes are in topological order, from the source to the sink, and edges in the order of their tails."""

    first: Indices  # each node's first edge
    heads: Indices
    given: Indices  # each edge's index in the user's order


def list_edges(graph: Any) -> tuple[Any, Any]:
    """The edges in the user's order: as the user knows them, and as (tail, head) without a multigraph's keys."""
    if hasattr(graph, "is_directed"):
        if not graph.is_directed():
            raise InputError("The graph is undirected. Routing needs a directed acyclic graph, such as a DiGraph.")
        return list(graph.edges), list(graph.edges())
    edges = np.asarray(graph) if hasattr(graph, "__array__") or not isinstance(graph, Iterable) else list(graph)
    return edges, edges


def lay_out(edges: Any, source: Hashable, sink: Hashable) -> Graph:
    tails, heads, start, end = _number_nodes(edges, source, sink)
    links = csr_array((np.ones(tails.size, np.bool_), (tails, heads)), shape=(max(count(tails), count(heads)),) * 2)
    useful = _reached(links, start) & _reached(links.T, end)
    if start == end or not useful[end]:
        raise InputError(f"No path of one edge or more leads from {source!r} to {sink!r}.")
    kept = np.flatnonzero(useful[tails] & useful[heads])
    component = connected_components(links, connection="strong")[1]
    if (looping := kept[component[tails[kept]] == component[heads[kept]]]).size:
        tail, head = edges[looping[0]].tolist() if isinstance(edges, np.ndarray) else edges[looping[0]]
        raise InputError(f"The edge from {tail!r} to {head!r} lies on a cycle. Routing needs an acyclic graph.")

    kept = kept[np.argsort(tails[kept], kind="stable")]
    first = np.searchsorted(tails[kept], np.arange(useful.size + 1))
    order = _topological_order(first, heads[kept], np.bincount(heads[kept], minlength=useful.size), start)
    place = np.zeros(useful.size, np.uint32)
    place[order] = np.arange(order.size)
    kept = kept[np.argsort(place[tails[kept]], kind="stable")]
    first = np.searchsorted(place[tails[kept]], np.arange(order.size))
    return Graph(first.astype(np.uint32), place[heads[kept]], kept.astype(np.uint32))


def _number_nodes(edges: Any, source: Hashable, sink: Hashable) -> tuple[Codes, Codes, int, int]:
    """Each edge's tail and head, the source and the sink, as numbers from zero."""
    wanted = "The edges must be a NetworkX graph, a list of (tail, head) pairs, or an array with those two columns."
    if isinstance(edges, np.ndarray):
        if edges.ndim != 2 or edges.shape[1] != 2:
            raise InputError(f"{wanted} These have shape {edges.shape}.")
        if len(edges) > MOST_EDGES:
            raise InputError(f"A graph may have at most {MOST_EDGES:,} edges.")
        ends = edges.ravel()
        if ends.dtype.kind in "iu":
            codes = rank(ends)
            numbers = {node: codes[at[0]] for node in (source, sink) if (at := np.flatnonzero(ends == node)).size}
        else:
            return _number_nodes(edges.tolist(), source, sink)
    else:
        numbers = {}
        try:
            codes = np.array([numbers.setdefault(node, len(numbers)) for u, v in edges for node in (u, v)], np.int32)
        except (TypeError, ValueError):
            raise InputError(wanted) from None
    for role, node in (("source", source), ("sink", sink)):
        if node not in numbers:
            raise InputError(f"The {role} {node!r} is not on any edge.")
    return codes[::2], codes[1::2], int(numbers[source]), int(numbers[sink])


def _reached(links: Any, node: int) -> Flags:
    reached = np.zeros(links.shape[0], np.bool_)
    reached[breadth_first_order(links, node, return_predecessors=False)] = True
    return reached


@Kernel
def _topological_order(first: NDArray[np.intp], heads: Codes, waiting: NDArray[np.intp], source: int) -> Codes:
    """Breadth first, so that neighbours in the order seldom depend on each other, and the processor overlaps them."""
    order = np.full(waiting.size, source, np.int32)
    done, known = 0, 1
    while done < known:
        for head in heads[first[order[done]] : first[order[done] + 1]]:
            waiting[head] -= 1
            if not waiting[head]:
                order[known] = head
                known += 1
        done += 1
    return order[:known]
