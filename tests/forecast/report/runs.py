"""Small runs of each kind, for the tests of the summary and the page."""

import numpy as np
import pandas as pd
from scipy.stats import norm

import hannan

HUB_LEVELS = [0.01, 0.025, 0.05, 0.1, 0.25, 0.45, 0.5, 0.55, 0.75, 0.9, 0.95, 0.975, 0.99]


def table(times=60, series=("a",), experts=("good", "fair", "poor")):
    rng, rows = np.random.default_rng(0), times * len(series)
    y = 50 + 10 * rng.normal(size=rows)
    forecasts = {name: y + (1 + k) * rng.normal(size=rows) + 3 * k for k, name in enumerate(experts)}
    return pd.DataFrame(
        {"t": np.tile(np.arange(times), len(series)), "series": np.repeat(series, times), "y": y} | forecasts
    )


def combined(*inputs, **options):
    result = hannan.combine(*inputs, **{"rule": "mlpol"} | options)
    return result.run, result.layout


def rolling(frame):
    """Each time is forecast from one, two and three steps before."""
    return pd.concat(
        [frame.assign(issued=frame.t - ahead, good=frame.good + ahead / 10) for ahead in (1, 2, 3)], ignore_index=True
    )


def quantiles(frame, levels=(0.05, 0.25, 0.5, 0.75, 0.95), spread=1):
    """With a `spread` of 1, the good expert's quantiles are the true ones."""
    experts = ["good", "fair", "poor"]
    return pd.concat(
        [frame.assign(quantile=q, **{name: frame[name] + spread * norm.ppf(q) for name in experts}) for q in levels],
        ignore_index=True,
    )


def unsettled(frame, since):
    return frame.assign(y=frame.y.mask(frame.t >= since))
