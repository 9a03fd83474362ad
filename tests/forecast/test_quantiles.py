"""Quantiles and intervals from points, from the models' own quantiles, and from both."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm, poisson

import hannan
from hannan.forecast.model_quantiles import at_levels
from tests.commands import run
from tests.tables_of_forecasts import arrays

Z = norm.ppf(0.9)


def backtest(series=30, times=12, seed=0):
    """The noise changes from row to row, and only the model A knows by how much."""
    random, rows = np.random.default_rng(seed), series * times
    names, ds = np.repeat([f"s{k}" for k in range(series)], times), np.tile(np.arange(times), series)
    centre, sd = random.uniform(900, 1100, rows), np.exp(random.normal(2.5, 0.7, rows))
    table = pd.DataFrame({"unique_id": names, "ds": ds, "cutoff": ds - 1, "y": random.normal(centre, sd)})
    a, b = centre + random.normal(size=(2, rows))
    ends = {"A-lo-80": a - Z * sd, "A-hi-80": a + Z * sd, "B-lo-80": b - 60, "B-hi-80": b + 60}
    return table.assign(A=a, B=b, **ends), centre, sd


def pinball(quantiles, y):
    return np.mean([np.mean(((y < q) - level) * (q - y)) for level, q in quantiles.items()])


def test_other_levels_are_exact_for_a_normal_model():
    given = {0.1: np.array([10 - 2 * Z, np.nan, np.nan]), 0.9: np.array([10 + 2 * Z, 10 + 2 * Z, np.nan])}
    found, expected = at_levels(np.full(3, 10.0), given, [0.01, 0.5, 0.7]), norm.ppf([0.01, 0.5, 0.7], 10, 2)
    np.testing.assert_allclose(found, [expected, expected, [np.nan] * 3])


def test_the_models_quantiles_are_used_from_the_first_row_and_the_better_one_leads():
    table, centre, sd = backtest(60, 30)
    levels = [0.05, 0.3, 0.5, 0.95]
    result = hannan.combine(table, quantiles=levels)
    assert list(result.table)[-4:] == ["forecast-q-5", "forecast-q-30", "forecast-q-50", "forecast-q-95"]
    assert (np.diff(list(result.quantiles.values()), axis=0) >= 0).all()
    assert [np.mean(table.y <= q) for q in result.quantiles.values()] == pytest.approx(levels, abs=0.03)
    ideal = pinball({level: norm.ppf(level, centre, sd) for level in levels}, table.y)
    from_points = hannan.combine(table.iloc[:, :6], quantiles=levels).quantiles
    assert pinball(result.quantiles, table.y) < 1.04 * ideal < 0.98 * pinball(from_points, table.y)
    assert result.to_dict()["quantiles"]["0.3"]["below"] == np.mean(table.y <= result.quantiles[0.3])


@pytest.mark.parametrize(
    "names",
    [
        ("A-q-10", "A-q-90"),
        ("A_ql0.1", "A_ql0.9"),
        ("A_lower", "A_upper"),
        ("A_0.1", "A_0.9"),
        ("A_0.8_lower", "A_0.8_upper"),
        ("A_q0.100", "A_q0.900"),
    ],
)
def test_spellings(names):
    table = backtest()[0]
    renamed = table.rename(columns=dict(zip(("A-lo-80", "A-hi-80"), names, strict=True)))
    np.testing.assert_allclose(*(hannan.combine(own, interval="80").intervals[0.8] for own in (table, renamed)))


def test_autogluons_frames_in_a_dict_or_stacked():
    table = backtest()[0]
    keys = table[["unique_id", "ds", "cutoff", "y"]]
    frames = {
        m: keys.assign(mean=table[m], **{"0.1": table[f"{m}-lo-80"], "0.5": table[m], "0.9": table[f"{m}-hi-80"]})
        for m in "AB"
    }
    expected = hannan.combine(table, quantiles="10,50,90")
    stacked = pd.concat(frame.assign(model=name) for name, frame in frames.items())
    for result in (hannan.combine(frames, quantiles="10,50,90"), hannan.combine(stacked)):
        assert result.experts == ["A", "B"]
        np.testing.assert_allclose(list(result.quantiles.values()), list(expected.quantiles.values()))


def test_models_with_only_a_point_or_only_ends_contribute():
    table = backtest()[0]
    ends_only = hannan.combine(table.drop(columns="A"), interval=0.8)
    assert ends_only.experts == ["B", "A"]
    np.testing.assert_allclose(ends_only.intervals[0.8], hannan.combine(table, interval=0.8).intervals[0.8])
    assert np.isfinite(hannan.combine(table.drop(columns=["B-lo-80", "B-hi-80"]), interval=0.95).intervals[0.95]).all()


def test_an_absurd_model_does_not_widen_the_interval():
    table = backtest()[0]
    wild = table.assign(C=table.A + 1, **{"C-lo-80": -1e9, "C-hi-80": 1e9})
    usual, ours = (np.diff(hannan.combine(own, interval=0.8).intervals[0.8], axis=0).mean() for own in (table, wild))
    assert ours < 1.5 * usual


def test_a_new_series_gets_the_width_of_series_like_it():
    random = np.random.default_rng(0)
    sizes = {"total": (10_000, 200), **{f"item{k}": (20, 4) for k in range(6)}}
    rows = [
        (name, t, random.normal(*own), own[0] * 0.99, own[0] * 1.01) for name, own in sizes.items() for t in range(9)
    ]
    table = pd.DataFrame([*rows, ("new", 8, np.nan, 19.8, 20.2)], columns=["unique_id", "ds", "y", "A", "B"])
    low, high = (end.iloc[-1] for end in hannan.combine(table, interval=0.95).intervals[0.95])
    assert (low, high) == pytest.approx((20 - 1.96 * 4, 20 + 1.96 * 4), abs=4)


def test_rare_sales_get_a_high_quantile_of_their_own():
    random = np.random.default_rng(0)
    rates = np.tile(random.lognormal(-1.5, 1.2, 200), 60)
    table = pd.DataFrame({"unique_id": np.tile(np.arange(200), 60), "ds": np.arange(60).repeat(200)})
    table = table.assign(y=random.poisson(rates), A=rates * random.lognormal(0, 0.1, rates.size), B=rates * 1.1)
    ours, later = hannan.combine(table, experts="A,B", quantiles=0.99).quantiles[0.99], table.ds >= 20
    ideal = poisson.ppf(0.99, rates[later])
    assert pinball({0.99: ours[later]}, table.y[later]) < 1.5 * pinball({0.99: ideal}, table.y[later])


def test_quantiles_do_not_depend_on_the_units_and_a_stream_gives_the_same():
    x, y = arrays(asleep=0.2)
    options = {"quantiles": [0.1, 0.6], "interval": "80%"}
    result, live, made = hannan.combine(x, y, **options), hannan.Combiner(4, **options), []
    np.testing.assert_array_equal(result.quantiles[0.1], result.intervals[0.8][0])
    np.testing.assert_allclose(
        hannan.combine(x * 1e6, y * 1e6, **options).quantiles[0.6] / 1e6, result.quantiles[0.6], 1e-5
    )
    for row, outcome in zip(x, y, strict=True):
        live.predict(row)
        made.append(live.quantiles[0.6])
        live.update(outcome)
    np.testing.assert_allclose(made, result.quantiles[0.6])


def test_a_state_and_dask_give_the_quantiles_of_one_run(tmp_path):
    table = backtest()[0]
    table.loc[table.ds < 3, ["A-lo-80", "A-hi-80", "B-lo-80", "B-hi-80"]] = np.nan
    table.loc[table.ds < 6, ["B", "B-lo-80", "B-hi-80"]] = np.nan
    expected, state = hannan.combine(table, quantiles=[0.1, 0.95]).table, tmp_path / "state"
    hannan.combine(table[table.ds < 3].dropna(axis=1), quantiles=[0.1, 0.95], state=state)
    for times in (range(3, 6), range(6, 9), range(9, 12)):
        own = table[table.ds.isin(times)].dropna(axis=1)
        pd.testing.assert_frame_equal(hannan.combine(own, state=state).table, expected.loc[own.index])
    table = backtest()[0].assign(region=lambda own: own.unique_id.str[-1])
    options = {"pool": "region", "quantiles": [0.1, 0.95]}
    lazy = hannan.combine(dd.from_pandas(table, 2), **options).table.compute(scheduler="sync").sort_index()
    np.testing.assert_allclose(lazy.iloc[:, -3:], hannan.combine(table, **options).table.iloc[:, -3:])


def test_the_command_says_how_often_outcomes_fell_below(tmp_path):
    backtest(1, 200)[0].iloc[:, :6].to_csv(path := tmp_path / "points.csv", index=False)
    assert "at or below the quantile of 95%" in run("combine", path, "--loss", "quantile:0.95")
    assert "80% intervals cover" in run("combine", path, "--interval", "80,95", "--loss", "mae", "--quantiles", "0.5")
    assert "Cannot read --interval" in run("combine", path, "--interval", "0.8,95", status=2)
