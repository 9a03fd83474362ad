"""Approachability, routing and compression beside their targets: python -m benchmarks.theory [--small]"""

import sys
from time import perf_counter

import numpy as np
from scipy.special import softmax

from benchmarks.timing import best_seconds, show
from benchmarks.tree_source import SOURCE, entropy_rate, sample_source
from benchmarks.vector_games import knife_edge, minimise_worst
from hannan import approach
from hannan.structured import ContextTree, Router


def report(name, figure, target="", met=None):
    show(name, figure, target, "" if met is None else "met" if met else "MISSED", first=50, rest=16)


def blackwell_by_highs(losses, target, moves):
    average = np.zeros(losses.shape[2])
    for t, move in enumerate(moves, 1):
        normal = average - target.nearest(average)
        weights = minimise_worst(losses @ normal / (np.linalg.norm(normal) or 1))[0]
        average += (weights @ losses[:, move] - average) / t
    return target.distance(average)


def blackwell(rounds):
    """The target is a point, so that the average is outside it and every round needs its game solved."""
    losses, target = knife_edge(10, 10, 5, seed=0)
    moves = np.random.default_rng(0).integers(10, size=rounds).tolist()
    ours, run = best_seconds(lambda: approach.play(losses, target, moves), 3), approach.play(losses, target, moves)
    start = perf_counter()
    distance = blackwell_by_highs(losses, target, moves)
    theirs = perf_counter() - start
    report(f"Blackwell, {rounds:,} rounds of 10 × 10 × 5", f"{ours:.3f} s")
    report("  HiGHS each round", f"{theirs:.3f} s")
    report("  speed-up", f"{theirs / ours:.1f}x", "≥ 10x", theirs >= 10 * ours)
    report(
        f"  distance (HiGHS: {distance:.2g})", f"{run.distance:.2g}", f"≤ {run.bound:.2g}", run.distance <= run.bound
    )


def deciding(widths):
    for columns in widths:
        start = perf_counter()
        decisions = [approach.decide(*knife_edge(10, columns, 5, seed), 1e-2, max_seconds=60) for seed in range(3)]
        seconds, worst = (perf_counter() - start) / 3, max(decision.upper for decision in decisions)
        report(f"Deciding 10 × {columns} × 5, {seconds:.2f} s a game", f"{worst:.5f}", "≤ 0.01", worst <= 1e-2)
        for decision in decisions:
            print(f"  {decision.method}")


def layered(length, width, degree):
    """Each node leads to `degree` nodes of the next layer. Every path has `length` edges."""
    layer, place, step = np.indices((length - 2, width, degree)).reshape(3, -1)
    inner = np.column_stack([layer * width + place, (layer + 1) * width + (place + 7 * step) % width])
    source, sink, ends = length * width, length * width + 1, np.arange(width)
    first, last = [np.full(width, source), ends], [(length - 2) * width + ends, np.full(width, sink)]
    return np.vstack([np.transpose(first), inner, np.transpose(last)]), source, sink


def routing(edges_a_layer):
    random = np.random.default_rng(0)
    for degree, shuffled in ((10, False), (2, False), (2, True)):
        edges, source, sink = layered(1000, edges_a_layer // degree, degree)
        edges, costs = random.permutation(edges) if shuffled else edges, random.random((10, len(edges)))
        for eta in (1.0, None):
            router = Router(edges, source, sink, eta)
            cost = 1e9 * best_seconds(lambda router=router, costs=costs: router.run(costs), 3) / costs.size
            kind = f"degree {degree}{', shuffled' if shuffled else ''}, {'fixed' if eta else 'tuned'}"
            report(f"Routing, {len(edges):,} edges, {kind}", f"{cost:.1f} ns", "< 20 ns", cost < 20)
    steps, costs = np.arange(1000).repeat(10), 1000 * random.random((1000, 10))
    router = Router(np.column_stack([steps, steps + 1]), 0, 1000, eta=1.0)
    router.update(costs.ravel())
    error = np.abs(router.flows() - softmax(-costs, 1).ravel()).max()
    report("  error in flows, paths of 1,000 edges", f"{error:.1e}", "< 1e-9", error < 1e-9)


def compression(length):
    bits, entropy = sample_source(SOURCE, length, seed=0), entropy_rate(SOURCE)
    for name, stream in (("a tree source", bits), ("noise", np.random.default_rng(0).integers(2, size=length))):
        speed = length / best_seconds(lambda stream=stream: ContextTree(16).run(stream), 3) / 1e6
        report(f"Context tree, depth 16, on {name}", f"{speed:.1f} Mbit/s", "≥ 2 Mbit/s", speed >= 2)
    model = ContextTree(16)
    for end in (length // 100, length // 10, length):
        model.run(bits[model.rounds : end])
        rate, bound = model.code_length / end, model.bound / end
        report(f"  bits a bit after {end:,} (entropy {entropy:.4f})", f"{rate:.4f}", f"≤ {bound:.4f}", rate <= bound)


def main():
    small = "--small" in sys.argv
    report("", "measured", "target")
    blackwell(200 if small else 10_000)
    deciding([4] if small else [4, 6])
    routing(20 if small else 1000)
    compression(50_000 if small else 5_000_000)


if __name__ == "__main__":
    main()
