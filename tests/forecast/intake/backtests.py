"""Seeded backtests of simple models on many kinds of series, honest and otherwise."""

import numpy as np
import pandas as pd

WARM_UP = 40
KINDS = ["walk", "noise", "ar", "trend", "weekly", "shop", "growth", "intermittent", "counts", "zero mean", "shift"]


def series(kind, size, random):
    t, noise = np.arange(size), random.normal(size=size)
    ar = pd.Series(random.normal(size=size)).ewm(alpha=0.2).mean().to_numpy() * 5
    return {
        "walk": 100 + 2 * noise.cumsum(),
        "noise": 50 + 5 * noise,
        "ar": 20 + ar,
        "trend": 100 + 1.5 * t + 2 * noise,
        "weekly": 200 + 30 * np.sin(t * 2 * np.pi / 7) + 3 * ar + 2 * noise,
        "shop": (t % 7 != 6) * (300 + 80 * (t % 7 == 5) + 10 * ar + 10 * noise).round(),
        "growth": 10 * np.exp(3 * t / size + 0.03 * noise.cumsum()),
        "intermittent": 1.0 * (random.random(size) < 0.2) * random.poisson(3, size),
        "counts": 1.0 * random.poisson(np.exp(1 + ar / 4)),
        "zero mean": noise * np.exp(ar / 3) / 100,
        "shift": 100 + noise + 60 * (t > 0.6 * size),
    }[kind]


def backtest(kind, rows, seed, block=1, ahead=1):
    """Each model sees the outcomes up to `ahead` rows before the start of the row's block."""
    random = np.random.default_rng([seed, rows, KINDS.index(kind)])
    y = pd.Series(series(kind, WARM_UP + rows, random))
    t = np.arange(WARM_UP, WARM_UP + rows)
    seen, step = t - (t - WARM_UP) % block - ahead, np.diff(y).std()
    smooth = y.ewm(alpha=0.5).mean().to_numpy()
    return pd.DataFrame(
        {
            "date": pd.date_range("2023-01-04", periods=rows),
            "y": y.to_numpy()[t],
            "last": y.to_numpy()[seen],
            "smooth": smooth[seen],
            "window": y.rolling(7).mean().to_numpy()[seen],
            "noisy": smooth[seen] + random.normal(0, step / 5, rows),
            "drift": y.to_numpy()[seen] + (t - seen) * (y.to_numpy()[seen] - y[0]) / seen,
            "same_day": y.to_numpy()[t - 7 * ((t - seen + 6) // 7)],
            "average": y.expanding().mean().to_numpy()[seen],
            "fixed": y[:WARM_UP].mean(),
            # These two know something that the past does not, as a weather model does.
            "informed": y.to_numpy()[t] + random.normal(0, step / 2, rows),
            "biased": y.to_numpy()[t] + step * (6 + series("ar", rows, random) / 2 - 10),
        }
    ).round(dict.fromkeys(["y", "last", "smooth", "window", "noisy", "drift", "same_day", "informed", "biased"], 4))


def ordinary(kind, rows, seed):
    """One step ahead, with a few of the models."""
    table, random = backtest(kind, rows, seed), np.random.default_rng([seed, rows, 1, KINDS.index(kind)])
    return table[["date", "y", *random.choice(table.columns[2:], random.integers(2, 7), replace=False)]]
