"""A faulty feed, of outcomes or of an expert, does no harm and is named."""

import numpy as np
import pandas as pd
import pytest

import hannan
from benchmarks.faults import FAULTS, START, after_fault, sound
from tests.tables_of_forecasts import EXPERTS, panel


@pytest.mark.parametrize("rounds", [1, 3, 7, 14])
@pytest.mark.parametrize("fault", FAULTS)
def test_the_rounds_after_a_fault_are_as_good_as_the_mean(fault, rounds):
    assert max(after_fault(fault, rounds, seed) for seed in range(5)) < 1.25


@pytest.mark.parametrize("loss", ["square", "absolute", "pinball:0.7"])
@pytest.mark.parametrize("rounds", [3, 14])
@pytest.mark.parametrize("fault", FAULTS)
def test_the_next_forecast_stays_with_the_experts_and_every_row_is_named(fault, rounds, loss):
    x, y = (values[: START + rounds + 1] for values in sound(0))
    y[START:-1], y[-1] = FAULTS[fault](y)[:rounds], np.nan
    result = hannan.combine(x, y, loss=loss)
    assert x[-1].min() - 2 < result.forecast[-1] < x[-1].max() + 2
    assert result.to_dict()["faulty"] == [f"row {row}" for row in range(START, START + rounds)]
    assert f"row {START} to row {START + rounds - 1}" in " ".join(str(result).split())


def test_a_sound_feed_is_not_called_faulty():
    random = np.random.default_rng(0)
    for seed in range(10):
        assert not hannan.combine(*sound(seed)).to_dict()["faulty"]
    counts = random.poisson(2, 500).astype(float)
    assert not hannan.combine(random.normal(2, 0.3, (500, 3)), counts).to_dict()["faulty"]


def test_an_expert_that_echoes_the_sentinel_is_not_believed():
    x, y = sound(0)
    y[START : START + 7] = x[START + 1 : START + 8, 0] = -999
    assert np.abs(hannan.combine(x, y).forecast - x[:, 1:].mean(1))[START:].max() < 10


@pytest.mark.parametrize(("factor", "rounds"), [(1.5, 8), (0.5, 8), (10, 35), (0, 35)])
def test_a_real_shift_that_every_expert_misses_is_followed(factor, rounds):
    x, y = sound(0)
    shift = (factor - 1) * y[START:].mean()
    y[START:] = y[START:] + shift if factor else 0
    errors = (hannan.combine(x, y).forecast - y)[START + rounds :]
    assert np.abs(errors).mean() < 0.25 * abs(shift)


@pytest.mark.parametrize("row", [1, 60])
@pytest.mark.parametrize("factor", [10, 0.1, -10, 0])
def test_an_expert_that_is_tenfold_off_gets_no_weight(factor, row):
    x, y = sound(0)
    x[row, 2] *= factor
    result = hannan.combine(x, y)
    assert result.weights[row, 2] == 0
    assert result.forecast[row] == pytest.approx(x[row, :2].mean(), abs=5)


def test_departures_that_came_true_earn_trust_on_their_own_side_only():
    x, y = sound(0)
    x[20:100:20, 0], y[20:100:20], x[110, 0], x[120, 0] = 1000, [990, 1005, 1010, 995], 1000, 10
    y[110] = 1000
    forecast = hannan.combine(x, y).forecast
    assert forecast[[20, 110, 120]] == pytest.approx([y[19], 1000, y[120]], abs=20)


def test_intervals_are_not_widened_by_a_fault():
    x, y = sound(0)
    faulty, live = np.where((np.arange(y.size) - START) // 7 == 0, -999, y), hannan.Combiner(3, interval=0.9)
    widths = [np.ptp(hannan.combine(x, own, interval=0.9).intervals[0.9], 0) for own in (y, faulty)]
    assert widths[1][START:].max() < 1.3 * widths[0][START:].max()
    for row in range(START + 10):
        live.predict(x[row])
        live.update(faulty[row])
    assert np.ptp(live.intervals[0.9]) == pytest.approx(widths[1][START + 9])


def test_a_fault_in_one_series_of_a_backtest_is_named_once_for_each_time(tmp_path):
    table = panel(horizons=3)
    days = pd.date_range("2024-01-25", periods=5)
    table.loc[(table.series == "01") & table.time.isin(days), "y"] = -999
    hannan.combine(table[table.cutoff < days[2]], state=tmp_path / "state", experts=EXPERTS)
    daily, whole = hannan.combine(table, state=tmp_path / "state"), hannan.combine(table, experts=EXPERTS)
    assert whole.to_dict()["faulty"] == daily.to_dict()["faulty"] == [f"{day:%Y-%m-%d} 01" for day in days]
    np.testing.assert_allclose(daily.forecast, whole.forecast, 1e-9)


@pytest.mark.parametrize("alone", [False, True])
def test_a_daily_run_names_the_faulty_outcome_that_it_settles(tmp_path, alone):
    table, state = panel(series=1).drop(columns="series"), tmp_path / "state"
    hannan.combine(table[:39].assign(y=table.y[:38]), state=state)
    outcomes = table[38:39][["time"]].assign(y=0.0)
    result = hannan.combine(None if alone else table[39:].drop(columns="y"), outcomes, state=state)
    assert result.to_dict()["faulty"] + result.state["faulty"] == ["2024-02-09"]
    assert "as a faulty feed or a closure: 2024-02-09 (0)" in " ".join(str(result).split())
