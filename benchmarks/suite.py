"""`auto` on the suite of 17 real tables, beside the peers' scores that come with it."""

import numpy as np
import pandas as pd

import hannan
from benchmarks.real_data import SUITE, suite
from hannan.forecast.scores import Scores

# No constant of `auto` was searched on these.
HELD_OUT = [
    "aus_retail_deciles",
    "covid_quantiles",
    "ecb_spf_gdp_deciles",
    "football_odds",
    "m3_monthly_entries",
    "m3_yearly_entries",
    "sp500_volatility",
]
COVARIATES = {"vic_elec": ("square", ["temperature", "holiday"], 715.62), "chicago": ("absolute", ["holiday"], 0.27969)}


def score_on(result, rows):
    return Scores(result.run.setup, result.run.panel, np.where(rows, result.forecast, np.nan)).combined


def against_official(result, table):
    """On the rows that the hub's ensemble forecast."""
    if "compare_ensemble" not in table:
        return np.nan
    both = Scores(result.run.setup, result.run.panel, np.where(table.compare_ensemble.isna(), np.nan, result.forecast))
    return both.combined / both.of(table.compare_ensemble.to_numpy(float))


def suite_ratios():
    reference, rows = pd.read_csv(SUITE / "reference.csv").set_index(["name", "method"]), {}
    for name, (table, options) in suite().items():
        result, theirs = hannan.combine(table, **options), reference.loc[name]
        issues = np.unique(table.issued)
        late = score_on(result, table.issued >= issues[issues.size // 2])
        peers = theirs.score[~theirs.index.str.match("release|compare_")]
        rows[name] = {
            "stack": result.score / peers["stack_greedy"],
            "stack, later half": late / theirs.score_late["stack_greedy"],
            "AutoGluon": result.score / peers.get("ag_greedy", np.nan),
            "best peer": result.score / peers.min(),
            "mean or median": result.score / peers[["mean", "median"]].min(),
            "official": against_official(result, table),
            "0.1.0": result.score / theirs.score["release"],
        }
    return pd.DataFrame(rows).T


def season_ratios():
    """Each influenza season, run alone, over the official ensemble."""
    table, options = suite()["flusight_quantiles"]
    seasons = table.groupby((pd.to_datetime(table.issued) - pd.DateOffset(months=8)).dt.year)
    return pd.Series({year: against_official(hannan.combine(own, **options), own) for year, own in seasons})


def covariate_ratios():
    rows, keys = {}, {"target": "y", "time": "time", "issued": "issued", "by": "series"}
    for name, (loss, covariates, first_release) in COVARIATES.items():
        table = pd.read_parquet(SUITE / "covariates" / f"{name}.parquet")
        score = hannan.combine(table, covariates=covariates, loss=loss, **keys).score
        table = table.drop(columns=covariates)
        without, noises = hannan.combine(table, loss=loss, **keys).score, []
        for random in map(np.random.default_rng, range(5)):
            noisy = table.assign(noise=random.normal(size=len(table)))
            noises.append(hannan.combine(noisy, covariates="noise", loss=loss, **keys).score)
        rows[name] = {"0.1.0": score / first_release, "without": score / without, "noise": max(noises) / without}
    return pd.DataFrame(rows).T
