"""What the regressions of `auto` learn, and what they must not take for evidence."""

from statistics import NormalDist

import numpy as np
import pandas as pd
import pytest

import hannan
from tests.tables_of_forecasts import EXPERTS


def rmse(errors):
    return np.sqrt(np.mean(np.square(errors)))


def around(random, signal, sizes=(1, 1, 1)):
    return signal[:, None] + random.normal(size=(signal.size, 3)) * sizes


@pytest.mark.parametrize("loss", ["square", "absolute"])
@pytest.mark.parametrize("bias", [9, -60])
def test_a_large_bias_is_learned_in_full(bias, loss):
    random = np.random.default_rng(0)
    signal = 200 + 8 * np.sin(np.arange(1000) / 20)
    y = signal + random.normal(size=1000)
    errors = (hannan.combine(around(random, signal + bias), y, loss=loss).forecast - y)[500:]
    assert abs(errors.mean()) < max(0.25, 0.01 * abs(bias))
    assert rmse(errors) < 1.35


def test_errors_that_the_experts_share_are_cancelled_by_a_negative_weight():
    random = np.random.default_rng(0)
    y, shared = 100 + random.normal(size=1500).cumsum(), 3 * random.normal(size=(1500, 1))
    x = around(random, y, 0.3) + shared * [1, 2, 3]
    assert rmse((hannan.combine(x, y).forecast - y)[750:]) < 0.4 * rmse(x[:, 0] - y)


def test_a_bias_that_grows_at_high_levels_is_learned():
    random = np.random.default_rng(0)
    signal = random.uniform(80, 120, 2000)
    y = signal + 0.5 * np.maximum(signal - 110, 0) + random.normal(size=2000)
    errors = (hannan.combine(around(random, signal, 0.5), y).forecast - y)[1000:]
    assert abs(errors[signal[1000:] > 117].mean()) < 1.2  # of about 4


def test_a_mostly_zero_outcome_is_forecast_at_its_median():
    random = np.random.default_rng(0)
    y = (random.random(2000) < 0.25) * random.exponential(8, 2000)
    forecast = hannan.combine(2 + random.random((2000, 3)), y, loss="absolute").forecast[1000:]
    assert 0 <= forecast.min() <= forecast.mean() < 0.5


def test_a_shock_shared_by_many_series_counts_as_one():
    """Every series runs 3 above its experts in one round of six. Row by row, that would prove a bias."""
    random, shocks = np.random.default_rng(0), np.array([0, 0, 0, 0, 3.0, 0]).repeat(500)
    table = pd.DataFrame(around(random, np.full(3000, 100.0)), columns=EXPERTS)
    table = table.assign(y=100 + shocks + random.normal(size=3000), time=np.repeat(range(6), 500))
    result = hannan.combine(table.assign(series=np.tile(range(500), 6)), by="series", experts=EXPERTS)
    assert abs(result.correction[2500:].mean()) < 0.25


def test_quantile_levels_learn_from_each_other():
    """The level 0.9 is new in the last round, and already prefers the expert that was best at the others."""
    random, parts = np.random.default_rng(0), []
    y = 100 + 3 * random.normal(size=60)
    for level in (0.1, 0.5, 0.9):
        x = around(random, y + NormalDist().inv_cdf(level), (0.5, 5, 5))
        parts.append(pd.DataFrame(x, columns=EXPERTS).assign(y=y, time=range(60), level=level))
    table = pd.concat([*parts[:2], parts[2][-1:]], ignore_index=True)
    assert hannan.combine(table, experts=EXPERTS).weights.ets.iloc[-1] > 0.8


def test_after_a_peak_the_forecast_comes_down_with_the_experts():
    truth = 100 * np.r_[1.35 ** np.arange(11), 1.35**10 * 0.65 ** np.arange(1, 9)]
    rows = [
        (issue, issue + ahead, truth[issue + ahead], *truth[issue] * np.array([1.25**ahead, 1, 0.9**ahead]))
        for issue in range(15)
        for ahead in range(1, 5)
    ]
    table = pd.DataFrame(rows, columns=["cutoff", "time", "y", *EXPERTS])
    after = table.cutoff > 11
    assert (hannan.combine(table, loss="absolute").forecast <= table[EXPERTS].max(axis=1))[after].all()


def test_no_correction_leaves_the_experts_range_in_the_first_rounds():
    x = around(np.random.default_rng(0), np.full(40, 100.0))
    forecast = hannan.combine(x, np.full(40, 120.0) + np.arange(40) % 3).forecast
    assert (forecast[:5] <= x[:5].max(1) + 1e-9).all()
    assert forecast[15:] == pytest.approx(121, abs=5)


@pytest.mark.parametrize("scale", [1, 1000])
def test_rows_that_weigh_more_teach_more(scale):
    """Each expert is the better one in every other row."""
    random, is_odd = np.random.default_rng(0), np.arange(400) % 2
    y = 100 + random.normal(size=400)
    x = y[:, None] + random.normal(size=(400, 2)) * np.where(is_odd[:, None], [0.5, 3], [3, 0.5])
    table = pd.DataFrame(x, columns=["odd", "even"]).assign(y=y, revenue=scale * (1 + 49 * is_odd))
    assert hannan.combine(table, sample_weight="revenue", experts="odd,even").weights.odd[200:].mean() > 0.8
