"""Reconciliation beside hierarchicalforecast's: python -m benchmarks.hierarchy [accuracy|speed] [ITEMS]

hierarchicalforecast needs an older pandas, so give this an environment of its own.
"""

import sys
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from hierarchicalforecast import methods
from scipy import sparse

import hannan
from benchmarks.real_data import SUITE
from benchmarks.timing import best_seconds, show
from hannan.forecast.hierarchy.reconcile import blocks, project

FEWEST_RESIDUALS = 6  # before which the peers that need them use structural weights


def accuracy():
    """The peers reconcile the mean of the models. Their residuals are its one-step errors so far."""
    table, keys = pd.read_parquet(SUITE / "visitor_nights_hierarchy.parquet"), ["key_state", "key_zone", "key_region"]
    plain, ours = (
        hannan.combine(table, by=keys, ignore="series"),
        hannan.combine(table, hierarchy=keys, ignore="series"),
    )
    panel, forecast = ours.run.panel, ours.run.issued.forecast
    [(sums, bottom, summing, _)] = blocks(ours.run.setup.hierarchy, panel, forecast)
    rows, matrix = np.vstack([sums, bottom]), np.vstack([summing.toarray(), np.eye(len(bottom))])
    y, mean = panel.outcomes[rows], panel.experts.mean(1)[rows]
    time, issued, is_first = panel.clock.time[rows[0]], panel.clock.issued[rows[0]], ours.run.horizon[rows[0]] == 0
    peers = {"BottomUp": methods.BottomUp()}
    peers |= {f"MinTrace {name}": methods.MinTrace(name) for name in ("ols", "wls_struct", "wls_var", "mint_shrink")}
    scores = {"hannan, unreconciled": plain.score, "hannan": ours.score, "mean of the models": rmse(mean, y)}
    for name, peer in peers.items():
        reconciled = np.empty_like(mean)
        for day in np.unique(issued):
            seen, now = is_first & (time <= day), issued == day
            past = {"y_insample": y[:, seen], "y_hat_insample": mean[:, seen]} if name != "BottomUp" else {}
            lacks = name.endswith(("var", "shrink")) and seen.sum() < FEWEST_RESIDUALS
            own = methods.MinTrace("wls_struct") if lacks else peer
            reconciled[:, now] = own.fit_predict(S=matrix, y_hat=mean[:, now], **past)["mean"]
        scores[name] = rmse(reconciled, y)
    show("", "RMSE")
    for name, score in scores.items():
        show(name, f"{score:.2f}")
    show("largest gap in a sum", f"{np.abs(summing @ forecast[bottom] - forecast[sums]).max():.1e}")


def rmse(forecast, outcomes):
    return np.sqrt(np.mean((forecast - outcomes) ** 2))


def retail(items):
    """Twelve levels, as in the M5 competition: items in 7 departments of 3 categories, by 10 stores in 3 states."""
    item, store = np.divmod(np.arange(items * 10), 10)
    goods, places = [0 * item, item % 7 % 3, item % 7, item], [0 * store, store % 3, store]
    groups = [np.unique(good * 10 + place, return_inverse=True)[1] for good, place in product(goods, places)][:-1]
    return sparse.vstack([sparse.csr_array((np.ones(item.size), (own, np.arange(item.size)))) for own in groups], "csr")


def speed(items=3049, horizons=28):
    """From the summing matrix and the forecasts as arrays, to forecasts that add up."""
    random, summing = np.random.default_rng(0), retail(items)
    matrix = sparse.csr_matrix(sparse.vstack([summing, sparse.eye_array(summing.shape[1])]))
    base = matrix @ (random.lognormal(0, 1, (summing.shape[1], 1)) * random.lognormal(0, 0.2, horizons))
    base *= random.lognormal(0, 0.3 / (matrix @ np.ones((matrix.shape[1], 1))) ** 0.2, base.shape)
    sums, bottom = base[: summing.shape[0]], base[summing.shape[0] :]
    ours = best_seconds(lambda: summing @ project(summing, sums, bottom, horizons), 3)
    show(f"{len(base):,} series, {horizons} horizons", "seconds", "/ hannan", "negatives", first=44)
    show("hannan", f"{ours:.3f}", "1.0", 0, first=44)
    heuristic = partial(methods.MinTraceSparse, nonnegative=True, qp=False)
    peers = {f"MinTraceSparse {name}": methods.MinTraceSparse(name) for name in ("ols", "wls_struct")}
    for name, peer in (peers | {"MinTraceSparse wls_struct, non-negative": heuristic("wls_struct")}).items():
        reconcile = partial(peer.fit_predict, S=matrix, y_hat=base)
        seconds, negatives = best_seconds(reconcile, 1), np.count_nonzero(reconcile()["mean"] < 0)
        show(name, f"{seconds:.3f}", f"{seconds / ours:.1f}", negatives, first=44)


if __name__ == "__main__":
    if "speed" not in sys.argv:
        accuracy()
    if "accuracy" not in sys.argv:
        speed(*(int(word) for word in sys.argv[1:] if word.isdecimal()))
