"""What `--contributions` costs for ten models, in runs: python -m benchmarks.contributions [ROWS]"""

import sys

import numpy as np
import pandas as pd

import hannan
from benchmarks.timing import best_seconds, show


def main(rows=300_000):
    """Four sources of information, each in two or three models that are more or less noisy."""
    random, times = np.random.default_rng(0), rows // 100
    table = pd.DataFrame({"unique_id": np.tile(np.arange(100), times), "ds": np.arange(times).repeat(100)})
    y, shared = random.normal(100, 20, len(table)), random.normal(0, 5, (4, len(table)))
    table = table.assign(y=y, **{f"model{k}": y + shared[k % 4] + random.normal(0, 1 + k, y.size) for k in range(10)})
    one = best_seconds(lambda: hannan.combine(table).score, 3)
    every = best_seconds(lambda: hannan.combine(table).contributions, 2)
    show(f"{len(table):,} rows", "one run, s", "with them, s", "ratio")
    show("", f"{one:.2f}", f"{every:.2f}", f"{every / one:.1f}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
