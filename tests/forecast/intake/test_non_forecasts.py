import numpy as np
import pandas as pd
import pytest

import hannan
from hannan.tables.distributions import Quantile, quantile_columns
from tests.forecast.intake.backtests import backtest

RANDOM = np.random.default_rng(0)
EXPERTS = ["last", "smooth", "noisy"]


@pytest.fixture
def table():
    return backtest("walk", 200, 0)[["date", "y", *EXPERTS]]


@pytest.mark.parametrize(
    ("lower", "upper", "model", "level", "is_end"),
    [
        ("AutoETS-lo-80", "AutoETS-hi-80", "AutoETS", 0.1, True),  # statsforecast
        ("NHITS-lo-95.0", "NHITS-hi-95.0", "NHITS", 0.025, True),  # neuralforecast
        ("NHITS_ql0.1", "NHITS_ql0.9", "NHITS", 0.1, False),
        ("TimeGPT-q-10", "TimeGPT-q-90", "TimeGPT", 0.1, False),
        ("lower_bound", "upper_bound", "", None, True),  # skforecast
        ("q_0.05", "q_0.95", "", 0.05, False),
        ("yhat_lower", "yhat_upper", "yhat", None, True),  # Prophet
        ("y_q0.100", "y_q0.900", "y", 0.1, False),  # darts
        ("0.1", "0.9", "", 0.1, False),  # AutoGluon
        ("y_0.05", "y_0.95", "y", 0.05, False),  # sktime
        ("y_0.9_lower", "y_0.9_upper", "y", 0.05, True),
        ("Lo 80", "Hi 80", "", 0.1, True),
        ("mean_ci_lower", "mean_ci_upper", "mean", None, True),
        ("forecastLow", "forecastHigh", "forecast", None, True),
        ("P10", "P90", "", 0.1, False),
        ("gbm_q025", "gbm_q975", "gbm", 0.025, False),
        ("yhat1 5.0%", "yhat1 95.0%", "yhat1", 0.05, False),
    ],
)
def test_quantiles_and_bounds_are_recognised_and_left_out(take, table, lower, upper, model, level, is_end):
    table[lower], table[upper] = table.smooth - 3, table.smooth + 3
    assert quantile_columns(list(table), lambda name: table[name].to_numpy()) == {
        lower: Quantile(model, level, "lower" * is_end),
        upper: Quantile(model, level and 1 - level, "upper" * is_end),
    }
    assert take(table).panel.names == EXPERTS
    assert sorted(take(table.melt(["date", "y"], var_name="model")).panel.names) == EXPERTS[:1] + EXPERTS[:0:-1]


@pytest.mark.parametrize(
    "names",
    [
        ("ses_0.1", "ses_0.9"),
        ("q1", "q2"),
        ("ar_p5", "ar_p10"),
        ("0.1", "0.9"),
        ("upper_austria", "high_res"),
        ("smooth_var", "y_var"),
        ("smooth-median", "q_0.5"),
    ],
)
def test_names_that_only_resemble_them_stay(take, table, names):
    table[names[0]], table[names[1]] = table["last"], table.noisy
    assert take(table).panel.names == [*EXPERTS, *names]


def test_the_quantile_that_the_loss_asks_for_is_an_expert(take, table):
    quantiles = table[["date", "y"]].assign(**{f"{m}_q{q}": table[m] + 4 * q for m in EXPERTS[:2] for q in (0.1, 0.9)})
    assert take(quantiles, loss="pinball:0.9").panel.names == ["last_q0.9", "smooth_q0.9"]
    with pytest.raises(hannan.InputError, match="seem to describe distributions"):
        take(quantiles)


def test_parameters_and_flags_are_left_out_of_every_table_of_a_state(table, tmp_path):
    extra = {"smooth-loc": table.smooth, "smooth-scale": 2.5, "smooth-df": 4.5, "stockout": table.index % 9 == 1}
    expected = hannan.combine(table).forecast
    table.loc[199, "last"] = 0
    for rows in slice(198), slice(198, 199):
        result = hannan.combine(table.assign(**extra)[rows], state=tmp_path / "state")
        np.testing.assert_allclose(result.forecast, expected[rows])
    assert hannan.combine(table[199:], state=tmp_path / "state").layout.left_out == {}


@pytest.mark.parametrize(
    "covariate",
    [
        lambda y: RANDOM.normal(5000, 500, 200).round(),
        lambda y: 50 * y + RANDOM.normal(0, 200, 200),
        lambda y: RANDOM.random(200),
        lambda y: np.full(200, 4.99),
        lambda y: RANDOM.normal(y.mean(), y.std(), 200),
    ],
)
def test_a_column_that_does_not_track_the_target_is_asked_about(take, table, covariate):
    table["x"] = covariate(table.y)
    with pytest.raises(hannan.InputError, match=r"'x' does not track the target 'y'.*--ignore x"):
        take(table)
    assert take(table, ignore="x").layout.left_out == {"x": "by --ignore"}


def test_a_biased_model_is_combined_with_a_note(take, table):
    intake = take(table.assign(cold=table.noisy - 60, half=table.noisy / 2))
    assert intake.layout.notes[0].startswith("Combined, though far from 'y': 'cold', 'half'.")


def test_the_summary_names_every_column(table):
    more = {f"model{k}": table.noisy + RANDOM.normal(size=200) for k in range(12)}
    table = table.assign(**more, **{f"model{k}-lo-80": 0.5 for k in range(6)}, theirs=table["last"], junk=1.5)
    summary = str(hannan.combine(table, ignore="junk", compare="theirs")).partition(" scored\n")[2]
    assert [name for name in table if name not in summary] == []


@pytest.mark.parametrize("scored", [0, 5])
def test_an_expert_with_few_scored_rows_is_never_the_best(table, scored):
    table = pd.DataFrame({"y": table.y[:199], "over": table.noisy + 5, "under": table.noisy - 5})
    result = hannan.combine(table.assign(new=table.under[199 - scored :] + 5))
    assert result.scores["best_expert"] == min(result.expert_scores["over"], result.expert_scores["under"])
    assert np.isnan(result.expert_scores["new"]) == (scored == 0)
    assert "expert new" not in str(result)
    assert "Too few scored rows to be ranked: new." in str(result)
