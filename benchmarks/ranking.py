"""`hannan rank`: python -m benchmarks.ranking [speed|coverage] [--seed N]"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.linear_model import LogisticRegression

import hannan
from benchmarks.parts import run_seeded_parts, verdict
from benchmarks.timing import best_process, show

ELO_UNIT = 400 / np.log(10)


def true_rates(random, agents, spread, cyclic):
    """Skills of that spread, in log odds, plus a part that goes in circles."""
    skills, (u, v) = random.normal(0, spread, agents), random.normal(size=(2, agents))
    return 1 / (1 + np.exp(skills - skills[:, None] - cyclic * (np.outer(u, v) - np.outer(v, u))))


def battle_log(random, rates, battles, popularity=0.0):
    """A tenth of the battles are ties. With `popularity`, some agents play far more, and some pairs never meet."""
    shares = np.exp(random.normal(0, popularity, len(rates)))
    first, second = random.choice(len(rates), (2, 2 * battles), p=shares / shares.sum())
    first, second = first[first != second][:battles], second[first != second][:battles]
    winner = np.where(random.random(first.size) < rates[first, second], "model_a", "model_b")
    names = np.array([f"agent {i:04}" for i in range(len(rates))])
    winner = np.where(random.random(first.size) < 0.1, "tie", winner)
    return pd.DataFrame({"model_a": names[first], "model_b": names[second], "winner": winner})


def logistic_ratings(log):
    """scikit-learn's, from a weighted row for each pair and result."""
    names = np.unique(log[["model_a", "model_b"]])
    counts = log.value_counts().reset_index()
    first, second = (np.searchsorted(names, counts[side]) for side in ("model_a", "model_b"))
    score = counts.winner.map({"model_a": 1, "tie": 0.5, "model_b": 0}).to_numpy(float)
    agents = sparse.eye_array(names.size, format="csr")
    rows, weights = agents[first] - agents[second], np.append(score, 1 - score) * np.tile(counts["count"], 2)
    model = LogisticRegression(C=np.inf, fit_intercept=False, tol=1e-10, max_iter=10_000)
    strengths = model.fit(sparse.vstack([rows, rows]), np.repeat([1, 0], score.size), weights).coef_[0]
    return dict(zip(names, 1000 + ELO_UNIT * (strengths - strengths.mean()), strict=True))


def speed(random):
    """The whole command, from CSV, with 200 resamples. scikit-learn's time is for one fit of the ratings alone."""
    cases = {
        "skill alone": (200, 10**6, 1.0, 0.0, 0.0),
        "cycles": (200, 10**6, 0.5, 0.5, 0.0),
        "uneven play, pairs missing": (200, 10**6, 0.7, 0.2, 1.5),
        "all equal": (200, 10**6, 0.0, 0.0, 0.0),
        "few battles": (200, 10**4, 1.0, 0.2, 0.0),
        "ten times the battles": (200, 10**7, 0.7, 0.2, 0.0),
    }
    show("", "seconds", "GB", "one fit", "Elo apart", "10 s")
    with TemporaryDirectory() as folder:
        for name, (agents, battles, spread, cyclic, popularity) in cases.items():
            log = battle_log(random, true_rates(random, agents, spread, cyclic), battles, popularity)
            log.to_csv(path := Path(folder, "log.csv"), index=False)
            ranking = hannan.rank(path, resamples=40).ranking  # also compiles
            seconds, peak = best_process([sys.executable, "-m", "hannan", "rank", path], repeat=1)
            began, theirs = perf_counter(), logistic_ratings(log)
            fit, apart = perf_counter() - began, max(abs(each.rating - theirs[each.name]) for each in ranking)
            met = verdict(seconds < 10) if battles <= 10**6 else ""
            show(name, f"{seconds:.1f}", f"{peak / 1e9:.2f}", f"{fit:.2f}", f"{apart:.1e}", met)


def coverage(random, trials=40):
    """How often an interval holds the rank that the true win rates give."""
    show("agents, battles", "cycles", "covered", "mean width")
    for agents, battles in (5, 100), (10, 2000), (20, 50_000):
        for cyclic in 0.0, 0.5:
            covered, widths = [], []
            for _ in range(trials):
                rates = true_rates(random, agents, 0.7, cyclic)
                truth = {int(each.name): each.rank for each in hannan.rank(rates).ranking}
                for each in hannan.rank(battle_log(random, rates, battles), seed=int(random.integers(2**32))).ranking:
                    covered.append(each.rank_low <= truth[int(each.name.split()[1])] <= each.rank_high)
                    widths.append(each.rank_high - each.rank_low + 1)
            show(
                f"{agents}, {battles:,}", "yes" if cyclic else "no", f"{np.mean(covered):.1%}", f"{np.mean(widths):.1f}"
            )


if __name__ == "__main__":
    run_seeded_parts(speed, coverage)
