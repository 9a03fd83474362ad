"""`hannan.solve` beside other solvers, in one run: python -m benchmarks.games [--seed N] [WORD …]

Words keep only the cases whose names hold them all. A peer's time leaves out building its model, and counts only if its
answer has the gap asked for. A peer that meets its time cap is stopped, and a ratio against it is a lower limit (>).
"""

import argparse
import secrets
import sys
from functools import partial

import numpy as np

import hannan
from benchmarks import game_families as families
from benchmarks.game_peers import HIGHS, ITERATIVE, PEERS, race
from benchmarks.timing import best_seconds, run_process

GAPS = (1e-4, 1e-6)
HIGHS_TARGET = 25  # on large dense games, at the smaller gap
SQUARE = {
    "uniform": lambda random, size: families.uniform(random, size, size),
    "low-rank": families.low_rank,
    "antisymmetric": families.antisymmetric,
}


def cases():
    """Each case's name, concept, family, and the ratio to reach at each gap."""
    for size, targets in {200: (4, 1.5), 1000: (3, 5), 2000: (3, 5)}.items():
        for name, family in SQUARE.items():
            yield f"dense {name} {size}x{size}", "nash", partial(family, size=size), targets
    yield "sparse 3000x3000", "nash", partial(families.thinly_filled, size=3000), (2, 4)
    yield "blotto 286x286", "nash", partial(families.blotto, soldiers=10, fields=4), (5, 5)
    yield "blotto 1001x1001", "nash", partial(families.blotto, soldiers=10, fields=5), (5, 5)
    yield "lopsided 50x15000", "nash", partial(families.uniform, rows=50, columns=15_000), (5, 5)
    for shape in [(50, 50), (200, 200), (20, 20, 20), (10, 10, 10, 10)]:
        for name, conflict in {"independent": 0, "opposed": 0.9}.items():
            for concept, kind in {"ce": "correlated", "cce": "coarse"}.items():
                family = partial(families.general_sum, shape=shape, conflict=conflict)
                yield f"{kind} {name} {'x'.join(map(str, shape))}", concept, family, (10,)


def our_seconds(payoffs, concept, gap):
    def call():
        if not hannan.solve(payoffs, concept, gap).reached:
            raise RuntimeError("the gap was not reached")

    return best_seconds(call, repeat=3 if np.prod(payoffs.shape) > 500_000 else 15)


def compare(name, concept, payoffs, targets, absent):
    ours = {gap: our_seconds(payoffs, concept, gap) for gap in GAPS[: len(targets)]}
    against_highs = name.startswith("dense") and min(payoffs.shape) >= 1000
    results = {}
    for (gap, seconds), target in zip(ours.items(), targets, strict=True):
        for peer in PEERS[concept].keys() - absent:
            if peer in ITERATIVE or peer not in results:
                needed = HIGHS_TARGET if against_highs and peer in HIGHS else max(targets)
                cap = np.clip(1.3 * needed * (seconds if peer in ITERATIVE else max(ours.values())), 1, 15)
                try:
                    results[peer] = cap, race(peer, concept, payoffs, gap, cap)
                except ModuleNotFoundError as error:
                    print(f"{peer} is left out: {error}.")
                    absent.add(peer)
        times = {peer: run[0] if run else cap for peer, (cap, run) in results.items() if not run or run[1] <= gap}
        marks = {peer: "" if results[peer][1] else ">" for peer in times}
        print(f"{name}, gap {gap:.0e}: hannan {1e3 * seconds:.2f} ms")
        listed = [f"{peer} {marks[peer]}{1e3 * times[peer]:.1f}" for peer in sorted(times, key=times.get)]
        print(
            "    ms: "
            + ", ".join(listed + [f"{peer} failed or missed the gap" for peer in results.keys() - times.keys()])
        )
        rivals = [(list(times), target)]
        if against_highs and gap == GAPS[1]:
            rivals.append((times.keys() & HIGHS, HIGHS_TARGET))
        for peers, needed in filter(lambda rival: rival[0], rivals):
            fastest = min(peers, key=times.get)
            ratio = times[fastest] / seconds
            verdict = "met" if ratio >= needed else "not shown" if marks[fastest] else "MISSED"
            print(f"    {marks[fastest]}{ratio:.1f}x {fastest}, target {needed}x: {verdict}", flush=True)


def small(random):
    for size in (3, 10, 30):
        slowest = max(our_seconds(family(random, size), "nash", GAPS[1]) for family in SQUARE.values())
        verdict = "met" if slowest < 1e-3 else "MISSED"
        print(f"small {size}x{size}, slowest family: {1e3 * slowest:.3f} ms, target under 1 ms: {verdict}")


def memory(random, size=10_000):
    hannan.solve(random.random((200, 200)), gap=1e-4)  # so that the process below need not compile
    game = f"numpy.random.default_rng({random.integers(2**32)}).random(({size}, {size}))"
    seconds, peak = run_process(
        [sys.executable, "-c", f"import hannan, numpy; assert hannan.solve({game}, gap=1e-4).reached"]
    )
    ratio = peak / (8 * size**2)
    verdict = "met" if ratio < 2 else "MISSED"
    print(f"memory {size}x{size}, gap 1e-04: {seconds:.1f} s, peak {ratio:.2f}x its own, target under 2x: {verdict}")


def by_best_responses(_):
    seconds = best_seconds(lambda: hannan.solve(hannan.games.blotto(10, 100)), repeat=1)
    print(f"blotto by best responses, 10 fields and 100 soldiers, gap 1e-06: {seconds:.2f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    options, absent = parser.parse_args(), set()
    print(f"seed {options.seed}")
    for name, concept, family, targets in cases():
        if all(word in name for word in options.words):
            compare(name, concept, family(np.random.default_rng(options.seed)), targets, absent)
    for name, run in {"small": small, "memory": memory, "blotto by best responses": by_best_responses}.items():
        if all(word in name for word in options.words):
            run(np.random.default_rng(options.seed))


if __name__ == "__main__":
    main()
