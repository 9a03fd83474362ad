"""Forecasts that add up."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

import hannan
from hannan.forecast.hierarchy.reconcile import project
from tests.commands import run

KEYS = ["region", "product"]
BOTTOM = [(region, product) for region in ("north", "south") for product in ("tea", "jam", "oil")]
SERIES = [
    ("ALL", "ALL"),
    *((r, "ALL") for r in ("north", "south")),
    *(("ALL", p) for p in ("tea", "jam", "oil")),
    *BOTTOM,
]
SUMMING = np.array([[r in ("ALL", br) and p in ("ALL", bp) for br, bp in BOTTOM] for r, p in SERIES], float)


def sales(times=20, seed=0):
    """Regions and products cross. The outcomes add up, and the models' forecasts do not."""
    random = np.random.default_rng(seed)
    y = (random.poisson([50, 20, 0.3, 80, 5, 0.1], (times, 6)) @ SUMMING.T).ravel()
    table = pd.DataFrame(SERIES * times, columns=KEYS).assign(ds=np.arange(times).repeat(len(SERIES)), y=y)
    return table.assign(A=(y + 0.2) * random.lognormal(0, 0.3, y.size), B=y * random.lognormal(0.1, 0.2, y.size))


def assert_adds_up(forecast):
    forecast = np.reshape(np.asarray(forecast), (-1, len(SERIES)))
    np.testing.assert_allclose(forecast[:, -6:] @ SUMMING.T, forecast, 1e-12)


def test_the_projection_is_weighted_least_squares_issue_by_issue():
    random = np.random.default_rng(0)
    bottom = random.uniform(10, 100, (6, 6))
    sums = SUMMING[:6] @ bottom * random.uniform(0.95, 1.05, (6, 6))
    solved = project(csr_array(SUMMING[:6]), sums, bottom, 3)
    for issue in (slice(3), slice(3, 6)):
        sizes = bottom[:, issue].mean(1, keepdims=True)
        scale = (SUMMING @ sizes**2 / (SUMMING @ sizes)) ** -0.5
        expected = np.linalg.lstsq(SUMMING * scale, np.vstack([sums, bottom])[:, issue] * scale)[0]
        np.testing.assert_allclose(solved[:, issue], expected)


def test_no_series_changes_its_sign_and_zero_stays_zero():
    summing, bottom = csr_array([[1.0, 1, 0], [1, 1, 1]]), np.array([[0.0, 5], [10, 10], [10, 10]])
    solved = project(summing, np.array([[40.0, -90], [50, 5]]), bottom, 2)
    assert (solved[0, 0], solved[0, 1], solved[1, 1]) == (0, 0, 0)
    assert solved[1, 0] > 10


def test_forecasts_add_up_and_stay_non_negative_and_quantiles_follow():
    table = sales()
    result = hannan.combine(table.sample(frac=1, random_state=0), hierarchy=KEYS, min=0, interval=0.8)
    assert_adds_up(result.forecast.sort_index())
    assert result.forecast.min() >= 0
    assert result.score < hannan.combine(table, by=KEYS).score
    low, high = result.intervals[0.8]
    assert not ((low > result.forecast) | (high < result.forecast)).any()
    mixed = (result.weights * table[["A", "B"]]).sum(axis=1)
    np.testing.assert_allclose((mixed + result.correction).sort_index(), result.forecast.sort_index(), atol=1e-9)


def test_every_way_to_state_the_hierarchy(tmp_path):
    table = sales()
    expected = hannan.combine(table, hierarchy=KEYS).forecast
    named = table.assign(unique_id=table.region + "/" + table["product"])
    ids = ["/".join(keys) for keys in SERIES]
    matrix = pd.DataFrame(SUMMING, pd.Index(ids, name="unique_id"), ids[-6:]).reset_index()
    matrix.to_csv(tmp_path / "S.csv", index=False)
    nested = {ids[k]: list(np.array(ids[-6:])[SUMMING[k] > 0]) for k in range(1, 6)} | {ids[0]: ids[1:3]}
    cases = [(table.replace("ALL", mark), KEYS) for mark in (None, "Total")] + [(named, KEYS)]
    for own, hierarchy in cases + [(named.drop(columns=KEYS), how) for how in (matrix, tmp_path / "S.csv", nested)]:
        np.testing.assert_allclose(hannan.combine(own, hierarchy=hierarchy).forecast, expected, 1e-6, 1e-6)
    blank = table.replace("ALL", None)
    apart = hannan.combine(blank.drop(columns="y"), blank[[*KEYS, "ds", "y"]], hierarchy=KEYS)
    np.testing.assert_allclose(apart.forecast, expected, 1e-6, 1e-6)


def test_a_sum_with_a_part_that_has_no_forecast_is_left_alone_and_named():
    table = sales()
    table.loc[len(table) - 1, ["A", "B"]] = np.nan
    result = hannan.combine(table, hierarchy=KEYS)
    last = result.forecast.to_numpy()[-12:]
    assert last[1] == pytest.approx(last[6:9].sum())
    assert "3 sums could not be reconciled" in str(result)


def test_a_table_that_is_not_the_hierarchy_is_refused():
    table = sales()
    with pytest.raises(hannan.InputError, match="not the sums of its parts"):
        hannan.combine(table.query("not (region == 'south' and product == 'tea')"), hierarchy=KEYS)
    with pytest.raises(hannan.InputError, match="no series that --hierarchy makes a sum"):
        hannan.combine(table.replace("ALL", "any"), hierarchy=KEYS)


def test_a_state_gives_one_runs_forecasts_and_reissues_a_whole_case(tmp_path):
    table, state = sales().replace("ALL", None), tmp_path / "state"
    expected = hannan.combine(table, hierarchy=KEYS, quantiles=0.9).table
    hannan.combine(table[table.ds < 10], hierarchy=KEYS, quantiles=0.9, state=state)
    pd.testing.assert_frame_equal(hannan.combine(table[table.ds.between(10, 18)], state=state).table, expected[120:-12])
    today = table[-12:].assign(y=np.nan)
    assert "ALL ALL" in str(hannan.combine(today, state=state))
    today.loc[today.index[-1], "A"] += 3
    assert_adds_up(hannan.combine(today, state=state).forecast)
    with pytest.raises(hannan.InputError, match="all the series"):
        hannan.combine(today[-2:].assign(A=9.0), state=state)


def test_dask_reconciles_within_pools_and_refuses_sums_across_them():
    table = pd.concat([sales(seed=k).assign(country=name) for k, name in enumerate("xy")], ignore_index=True)
    options = {"hierarchy": KEYS, "pool": "country"}
    lazy = hannan.combine(dd.from_pandas(table, 2), **options).forecast.compute(scheduler="sync").sort_index()
    np.testing.assert_allclose(lazy, hannan.combine(table, **options).forecast, 1e-5, 1e-5)
    assert_adds_up(lazy)
    with pytest.raises(hannan.InputError):
        hannan.combine(dd.from_pandas(sales(), 2), hierarchy=KEYS, pool="region").table.compute(scheduler="sync")


def test_the_command_reconciles_or_says_how(tmp_path):
    sales().to_csv(path := tmp_path / "sales.csv", index=False)
    assert "give --hierarchy" in run("combine", path, "--by", "region,product")
    run("combine", path, "--hierarchy", "region,product", "--out", tmp_path / "out.csv")
    assert_adds_up(pd.read_csv(tmp_path / "out.csv").forecast)
