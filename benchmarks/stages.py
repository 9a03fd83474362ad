"""What each stage of `auto` is worth: python -m benchmarks.stages

Each figure is the score with that stage switched off, over the score with all of them.
"""

import numpy as np
import pandas as pd

import hannan
from benchmarks.accuracy import geometric_mean, synthetic_ratio
from benchmarks.real_data import FORECASTS, OPTIONS, suite
from benchmarks.synthetic import FAMILIES
from hannan.forecast.auto.switches import Switches


def scores(rule, tables):
    real = {name: hannan.combine(table, rule=rule, **options).score for name, (table, options) in tables.items()}
    made = {family: synthetic_ratio(family, 300, 5, range(5), rule) for family in FAMILIES}
    return pd.concat({"real": pd.Series(real), "synthetic": pd.Series(made)})


def main():
    tables = {name: (FORECASTS / f"{name}.csv", options) for name, options in OPTIONS.items()} | suite()
    whole, rows = scores("auto", tables), {}
    for stage in Switches._fields:
        rows[stage] = {}
        for kind, ratios in (scores(f"auto:{stage}=0", tables) / whole).groupby(level=0):
            worst = f"{ratios.max():.3g} {ratios.idxmax()[1]}" if not np.isclose(ratios.max(), 1) else ""
            rows[stage] |= {kind: f"{geometric_mean(ratios):.4f}", f"worst {kind}": worst}
    print(pd.DataFrame(rows).T.to_string())


if __name__ == "__main__":
    main()
