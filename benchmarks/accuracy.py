"""`auto` beside its peers: python -m benchmarks.accuracy [suite | covariates | faults | real | planner | synthetic]"""

import sys

import numpy as np
import pandas as pd

import hannan
from benchmarks.faults import FAULTS, after_fault
from benchmarks.real_data import DATA, FORECASTS, OPTIONS
from benchmarks.suite import HELD_OUT, covariate_ratios, season_ratios, suite_ratios
from benchmarks.synthetic import FAMILIES
from benchmarks.timing import show

SHAPES = ((200, 3), (200, 10), (1000, 5))
SEEDS = 40


def geometric_mean(values):
    return float(np.exp(np.log(values).mean()))


def real_ratios():
    """For each file: our score, and that over opera's default, the mean, opera's best rule and the hub's ensemble."""
    reference = pd.read_csv(FORECASTS / "reference.csv").set_index(["file", "method"]).score
    rows = {}
    for name, options in OPTIONS.items():
        score, theirs = hannan.combine(FORECASTS / f"{name}.csv", **options).score, reference[f"{name}.csv"]
        rows[name] = {
            "score": score,
            "opera": score / theirs.get("opera_MLpol_true_delay", theirs["opera_MLpol"]),
            "mean": score / theirs["mean"],
            "best opera": score / theirs.filter(like="opera_").min(),
            "official": score / theirs.get("official_ensemble", np.nan),
        }
    return pd.DataFrame(rows).T


def planner_scores():
    """Scaled error is each series' mean absolute error over that of the seasonal naive forecast, averaged."""
    reference = pd.read_csv(DATA / "planner" / "reference.csv").set_index(["file", "method"])
    for name in reference.index.unique("file"):
        table = pd.read_csv(DATA / "planner" / name)
        result = hannan.combine(table)
        ours, naive = (
            (f - table.y).abs().groupby(table.unique_id).mean() for f in (result.forecast, table.SeasonalNaive)
        )
        reference.loc[(name, "auto"), :] = result.score, (ours / naive).mean()
    return reference.sort_index()


def synthetic_ratio(family, rounds, experts, seeds, rule="auto"):
    """RMSE averaged over seeds, over that of the better of the mean and ML-Poly. In a panel, series count alike."""
    scores = []
    for seed in seeds:
        case = FAMILIES[family](np.random.default_rng(seed), rounds, experts)
        if case.series is None:
            forecasts = [
                hannan.combine(case.experts, case.outcomes, rule=own, delay=case.delay) for own in (rule, "mlpol")
            ]
        else:
            table = pd.DataFrame(case.experts).assign(y=case.outcomes, series=case.series, time=case.time)
            forecasts = [hannan.combine(table, rule=own) for own in (rule, "mlpol")]
        errors = np.array([*(result.forecast for result in forecasts), np.nanmean(case.experts, 1)]) - case.outcomes
        squares = pd.DataFrame(np.delete(errors, case.spoiled, 1).T ** 2)
        if case.series is None:
            scores.append(np.sqrt(squares.mean()))
        else:
            each = np.sqrt(squares.groupby(case.series).mean())
            scores.append(each.div(each[2], axis=0).mean())
    auto, *others = np.mean(scores, 0)
    return auto / min(others)


def show_suite():
    ratios, summary = suite_ratios(), {}
    for group, own in {"held out": ratios.loc[HELD_OUT], "searched": ratios.drop(HELD_OUT), "all": ratios}.items():
        summary |= {f"{group}: geometric mean": own.apply(geometric_mean), f"{group}: median table": own.median()}
        summary[f"{group}: worst table"] = own.max()
    for table in (ratios, pd.DataFrame(summary).T, season_ratios().to_frame("season ÷ official")):
        print(table.to_string(float_format="{:.3f}".format, na_rep=""), end="\n\n")


def main(parts):
    if "suite" in parts:
        show_suite()
    if "covariates" in parts:
        print(covariate_ratios().round(3).to_string(), end="\n\n")
    if "faults" in parts:
        show("after a fault ÷ the mean", "mean", "worst")
        for fault in FAULTS:
            ratios = [after_fault(fault, rounds, seed) for rounds in (1, 3, 7, 14) for seed in range(100, 120)]
            show(fault, f"{np.mean(ratios):.3f}", f"{max(ratios):.3f}")
    if "real" in parts:
        ratios = real_ratios()
        ratios.loc["geometric mean"] = ratios[["opera", "mean", "best opera"]].apply(geometric_mean)
        print(ratios.to_string(float_format="{:.5g}".format, na_rep=""), end="\n\n")
    if "planner" in parts:
        print(planner_scores().round(4).to_string(), end="\n\n")
    if "synthetic" in parts:
        show("÷ better of mean and ML-Poly", *(f"{rounds} × {experts}" for rounds, experts in SHAPES))
        for family in FAMILIES:
            show(family, *(f"{synthetic_ratio(family, *shape, range(1000, 1000 + SEEDS)):.3f}" for shape in SHAPES))


if __name__ == "__main__":
    main(sys.argv[1:] or ["suite", "covariates", "faults", "real", "planner", "synthetic"])
