"""Groups and classes beside scikit-learn: python -m benchmarks.calibration_groups [classifiers|football] [--small]"""

import warnings

import numpy as np
import pandas as pd
from scipy.stats import gmean

import hannan
from benchmarks.classifiers import REPORTED, streams
from benchmarks.parts import run_parts
from benchmarks.real_data import DATA
from benchmarks.refitted import METHODS, refitted
from benchmarks.timing import show

EVERY = 1000  # rows between the peers' refits. The first of these blocks is not scored, since they have no fit for it


def ours(p, y, groups, block):
    """As a user would: one column for two classes."""
    names = [f"p_{c}" for c in range(p.shape[1])]
    by = {f"group {j}": column for j, column in enumerate(groups.T)}
    table = pd.DataFrame(p, columns=names).assign(y=y, **by)
    probability = names if len(names) > 2 else names[1]
    q = hannan.calibrate(table, probability=probability, by=list(by), block=block, delay=0).calibrated
    return q if q.ndim == 2 else np.column_stack([1 - q, q])


def briers(p, y, groups):
    def brier(q):
        return ((q - np.eye(p.shape[1])[y]) ** 2).sum(1)[EVERY:].mean()

    scores = {"raw": brier(p)}
    for name, method in METHODS.items():
        pooled, *by_column = map(brier, refitted(method, p, y, groups, EVERY))
        scores |= {name: pooled, f"{name}, by group": min(by_column)}
    scores["best of these for each stream"] = min(scores.values())
    return scores | {
        "hannan": brier(ours(p, y, groups[:, :0], 1)),
        "hannan --by": brier(ours(p, y, groups, 1)),
        "hannan --by, in blocks": brier(ours(p, y, groups, EVERY)),
    }


def compare(title, runs):
    table = pd.DataFrame(runs)
    show(f"{title}, {len(table)} streams", "Brier / raw", "--by ahead", "in blocks", first=36, rest=12)
    for name, scores in table.items():
        wins = (f"{(table[own] < scores).sum()}" for own in ("hannan --by", "hannan --by, in blocks"))
        show(name, f"{gmean(scores / table.raw):.4f}", *wins, first=36, rest=12)


def classifiers(small):
    warnings.simplefilter("ignore")  # of classifiers that have not converged
    tasks = list(REPORTED.values())[2:3] if small else REPORTED.values()
    for drifts in (False, True):
        runs = [briers(*stream) for task in tasks for _, *stream in streams(task, drifts)]
        compare("With drift" if drifts else "Shuffled", runs)


def football(small):
    """Each bookmaker that quoted nearly every match, grouped by the home team."""
    if not DATA.is_dir():
        return
    odds, runs = pd.read_parquet(DATA / "suite" / "football_odds.parquet"), []
    for name in ["B365", "BW", "IW", "VC", "WH"][: 1 if small else None]:
        wide = odds.pivot(index=["time", "series"], columns="level", values=[name, "y"]).dropna()
        teams = pd.factorize(wide.index.get_level_values("series"))[0]
        runs.append(briers(wide[name].to_numpy(), wide["y"].to_numpy().argmax(1), teams[:, None]))
    compare("Football", runs)


if __name__ == "__main__":
    run_parts(classifiers, football)
