"""Seeded tables for the tests."""

import numpy as np
import pandas as pd


def arrays(seed=0, rows=120, experts=4, asleep=0.0):
    random = np.random.default_rng(seed)
    signal = 50 + random.normal(size=rows).cumsum()
    x = signal[:, None] + random.normal(size=(rows, experts)) * np.linspace(1, 3, experts) + random.normal(size=experts)
    x[random.random(x.shape) < asleep] = np.nan
    return x, signal + random.normal(size=rows)


def panel(seed=0, series=3, times=40, horizons=0, asleep=0.0):
    """With `horizons`, each day issues that many forecasts, as a cross-validation does."""
    parts, days = [], pd.date_range("2024-01-01", periods=times + horizons + 1)
    for k in range(series):
        x, y = arrays((seed, k), len(days), 3)
        for ahead in range(1, max(horizons, 1) + 1):
            random, rows = np.random.default_rng((seed, k, ahead)), slice(ahead, times + ahead)
            own = x[rows] + random.normal(size=(times, 3)) * ahead / 2
            own[random.random(own.shape) < asleep] = np.nan
            keys = {"series": f"{k:02}", "time": days[rows]} | ({"cutoff": days[:times]} if horizons else {})
            parts.append(
                pd.DataFrame(
                    keys | dict(zip(["y", "ets", "gbm", "naive"], 3.0**k * np.c_[y[rows], own].T, strict=True))
                )
            )
    return pd.concat(parts, ignore_index=True)


EXPERTS = ["ets", "gbm", "naive"]


def troubled():
    """Something for every stage of `auto` to do: sleepers, a bias, faults, promotions, zeros and an exact expert."""
    table = panel(times=80, asleep=0.05)
    table[EXPERTS] += 3.0
    table.loc[[30, 31, 110], "gbm"] = 900.0
    table.loc[[20, 40, 60], ["y", "naive"]] += 200
    table.loc[125, "y"] = 1999.0
    table.loc[70:79, ["y", *EXPERTS]] = np.array([0.0, 0.5, 1.0, 1.5])
    table.loc[160:, "naive"] = table.y[160:]
    return table
