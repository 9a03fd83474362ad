import numpy as np
import pandas as pd
import pytest

import hannan
from benchmarks.accuracy import geometric_mean, planner_scores, real_ratios
from benchmarks.real_data import OPTIONS
from benchmarks.suite import covariate_ratios, season_ratios, suite_ratios


@pytest.mark.parametrize("name", ["fr_load_weekly", "uk_supply_monthly"])
@pytest.mark.parametrize(("column", "rule"), [("MLpol", "mlpol"), ("BOA", "boa"), ("EWA", "hedge:eta=1e-7")])
@pytest.mark.parametrize("gradient", [True, False])
def test_operas_forecasts_are_reproduced(data, name, column, rule, gradient):
    golden = pd.read_csv(data / "forecast" / "golden" / f"{name}.csv")[column + "_nograd" * (not gradient)]
    result = hannan.combine(data / "forecast" / f"{name}.csv", rule=rule, gradient=gradient)
    np.testing.assert_allclose(result.forecast, golden, 1e-10)


@pytest.mark.parametrize("name", OPTIONS)
def test_baselines_match_the_reference_and_intervals_cover(data, name):
    reference = pd.read_csv(data / "forecast" / "reference.csv").set_index(["file", "method"]).score[f"{name}.csv"]
    reference = reference.rename({"best_expert_hindsight": "best_expert", "best_convex_hindsight": "best_mix"})
    interval = None if name == "tennis_odds" else 0.9
    facts = hannan.combine(data / "forecast" / f"{name}.csv", interval=interval, **OPTIONS[name]).to_dict()
    for method in reference.index.intersection(facts["baselines"]):
        assert facts["baselines"][method] == pytest.approx(reference[method], rel=1e-5)
    assert name == "weather_srft" or facts["regret"] <= facts["bound"]
    if interval and facts["rows"] > 1000:
        excess = 0.035 if name == "flusight_q90" else 0.01  # an interval holds its forecast, here a high quantile
        assert 0.89 <= facts["intervals"]["0.9"]["coverage"] <= 0.9 + excess


def test_auto_is_ahead_of_opera_the_mean_and_the_hub(data):
    ratios = real_ratios()
    assert geometric_mean(ratios.opera) <= 0.922
    assert geometric_mean(ratios["best opera"]) <= 0.97
    assert ratios.opera.max() <= 1.005
    assert ratios["mean"].max() <= 1.01
    assert ratios.official.max() < 1


def test_auto_leads_on_the_suite_and_fails_on_no_table(data):
    ratios = suite_ratios()
    assert geometric_mean(ratios["stack"]) <= 0.955
    assert geometric_mean(ratios["stack, later half"]) <= 0.98
    assert ratios["mean or median"].max() <= 1.02
    assert max(ratios.official.max(), season_ratios().max()) <= 0.96


def test_covariates_gain_and_noise_costs_nothing(data):
    ratios = covariate_ratios()
    assert (ratios["0.1.0"] <= [0.78, 0.95]).all()
    assert ratios.noise.max() <= 1.005


def test_auto_is_ahead_on_a_planners_tables(data):
    for _, scores in planner_scores().groupby("file"):
        scores = scores.droplevel("file")
        assert scores.scaled_mae.idxmin() == "auto"
        assert scores.rmse["auto"] <= 1.02 * scores.rmse["mean"]
