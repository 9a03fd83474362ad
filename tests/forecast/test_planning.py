"""Sample weights, exclusions, the usual measures, and each model's contribution."""

import json

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import hannan
from tests.commands import run


def demand(times=40):
    random, rows = np.random.default_rng(0), 3 * times
    table = pd.DataFrame({"unique_id": np.tile(list("abc"), times), "ds": np.arange(times).repeat(3)})
    table["y"] = y = random.normal(100, 10, rows)
    return table.assign(A=y + random.normal(0, 3, rows), B=y + random.normal(2, 3, rows))


def test_weighted_scores_and_measures_follow_their_definitions():
    table = demand().assign(revenue=np.tile([9.0, 1, 2], 40))
    result = hannan.combine(table, sample_weight="revenue")
    errors, w = result.forecast - table.y, table.revenue

    def rmse(forecast):
        return np.sqrt(np.average((forecast - table.y) ** 2, weights=w))

    assert result.experts == ["A", "B"]
    assert (result.score, result.expert_scores["B"]) == pytest.approx((rmse(result.forecast), rmse(table.B)))
    best = min(rmse(share * table.A + (1 - share) * table.B) for share in np.linspace(0, 1, 201))
    assert result.scores["best_mix"] == pytest.approx(best, 1e-4)
    steps = table.groupby("unique_id").y.diff().abs().groupby(table.unique_id).mean()
    mase = np.average(errors.abs().groupby(table.unique_id).mean() / steps, weights=[9, 1, 2])
    by_hand = {"wape": w @ errors.abs() / (w @ table.y), "mase": mase, "bias": w @ errors / (w @ table.y)}
    assert result.to_dict()["measures"]["combined"] == pytest.approx(by_hand)
    assert f"WAPE {by_hand['wape']:.1%}" in str(result)
    with pytest.raises(hannan.InputError, match=r"row 0, column 'revenue'.*0 or more"):
        hannan.combine(table.assign(revenue=-w), sample_weight="revenue")


def test_weighted_scores_are_the_same_through_a_state_and_on_dask(tmp_path):
    table = demand().assign(revenue=np.arange(120.0) + 1)
    options = {"sample_weight": "revenue", "pool": "unique_id"}
    expected = hannan.combine(table, **options).score
    hannan.combine(table[:60], **options, state=tmp_path / "state")
    hannan.combine(table[60:63].drop(columns=["y", "revenue"]), state=tmp_path / "state")
    assert hannan.combine(table[60:], state=tmp_path / "state").state["score"] == pytest.approx(expected)
    assert hannan.combine(
        table.assign(revenue=table.revenue.mask(table.index == 5, 77)), state=tmp_path / "state"
    ).state["relearned"]
    lazy = hannan.combine(dd.from_pandas(table, 2), **options)
    assert lazy.score.compute(scheduler="sync") == pytest.approx(expected)


def test_an_excluded_row_is_as_if_it_had_no_outcome(tmp_path):
    table = demand()
    out = table.ds.between(20, 24) & (table.unique_id == "a")
    expected = hannan.combine(table.assign(y=table.y.mask(out)))
    table = table.assign(y=table.y.mask(out, 0), stockout=np.where(out, "yes", None))
    result = hannan.combine(table, exclude="stockout")
    np.testing.assert_allclose([result.score, *result.forecast], [expected.score, *expected.forecast])
    assert result.table.y.equals(table.y)
    forecasts, actuals = table.drop(columns=["y", "stockout"]), table.drop(columns=["A", "B"])
    np.testing.assert_allclose(hannan.combine(forecasts, actuals, exclude="stockout").forecast, expected.forecast)
    hannan.combine(table[:90].assign(stockout=None), exclude="stockout", state=tmp_path / "state")
    np.testing.assert_allclose(hannan.combine(table, state=tmp_path / "state").forecast[90:], expected.forecast[90:])


def test_contributions_are_runs_without_each_and_twins_are_not_both_dropped(tmp_path):
    table, random = demand(200), np.random.default_rng(1)
    table = table.assign(twin=table.A + random.normal(0, 0.01, 600), poor=table.y + random.normal(0, 30, 600))
    found = hannan.combine(table).contributions
    for name, without in found.without.items():
        assert without.score == pytest.approx(hannan.combine(table.drop(columns=name)).score)
    assert next(iter(found.without)) == "B"
    assert found.smallest_set in (["A", "B"], ["B", "twin"])
    assert found.smallest_score == pytest.approx(hannan.combine(table, experts=found.smallest_set).score)
    assert found.smallest_score <= 1.01 * found.score

    table.to_csv(path := tmp_path / "demand.csv", index=False)
    assert "You can switch off" in run("combine", path, "--contributions", "--report", tmp_path / "page.html")
    assert "smallest set" in (tmp_path / "page.html").read_text()
    hannan.combine(table[:300], state=tmp_path / "state")
    facts = json.loads(run("combine", path, "--contributions", "--json", "--state", tmp_path / "state"))
    assert facts["contributions"]["smallest_score"] == pytest.approx(found.smallest_score)


def test_a_model_that_alone_forecasts_some_rows_is_needed():
    table = demand().assign(C=np.nan)
    table.loc[:5, ["A", "B", "C"]] = np.nan, np.nan, 100
    found = hannan.combine(table).contributions
    assert (found.without["C"].uncovered, "C" in found.smallest_set) == (6, True)
