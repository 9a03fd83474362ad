"""statsforecast's own output, with no reshaping."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from statsforecast import StatsForecast
from statsforecast.models import HistoricAverage, Naive, SeasonalNaive

import hannan


@pytest.fixture(scope="module", params=["MS", "B", 1])
def made(request):
    """Months and business days are uneven steps."""
    freq, random = request.param, np.random.default_rng(0)
    times = np.arange(60) if freq == 1 else pd.date_range("2020-01-01", periods=60, freq=freq)
    parts = [
        pd.DataFrame(
            {"unique_id": name, "ds": times, "y": size * (20 + np.arange(60) % 4 + random.normal(size=60).cumsum() / 3)}
        )
        for name, size in (("01", 1), ("1", 50))
    ]
    models, history = StatsForecast([Naive(), SeasonalNaive(4), HistoricAverage()], freq), pd.concat(parts)
    past = models.cross_validation(df=history, h=3, n_windows=30, level=[80])
    return past, models.forecast(df=history, h=3, level=[80]), history


def test_cross_validation_is_recognised_with_no_options(made, tmp_path):
    past = made[0]
    result = hannan.combine(past)
    assert result.experts == ["Naive", "SeasonalNaive", "HistoricAverage"]
    assert "issued at cutoff, up to 3 steps ahead" in str(result)
    assert result.run.horizon.tolist() == past.groupby(["unique_id", "cutoff"]).cumcount().tolist()
    assert result.score < result.scores["mean"]
    past.to_csv(tmp_path / "cv.csv", index=False)
    for other in (tmp_path / "cv.csv", pl.from_pandas(past)):
        np.testing.assert_allclose(hannan.combine(other).forecast, result.forecast, 1e-6)


def test_overlapping_windows_do_not_leak(made):
    past = made[0]
    day = sorted(set(past.cutoff))[15]
    changed = hannan.combine(past.assign(y=past.y + 5 * (past.ds == day))).forecast != hannan.combine(past).forecast
    assert not changed[past.cutoff < day].any()
    assert changed[past.cutoff == day].all()


def test_next_weeks_forecasts_through_a_state_or_under_the_history(made, tmp_path):
    past, future, history = made
    now = history.ds.max()
    expected = hannan.combine(pd.concat([past, future.assign(cutoff=now)])).forecast[-6:].to_numpy()
    np.testing.assert_allclose(hannan.combine(pd.concat([past, future]), as_of=now).forecast[-6:], expected)
    hannan.combine(past, state=tmp_path / "state")
    with pytest.raises(hannan.InputError, match="--as-of"):
        hannan.combine(future, state=tmp_path / "state")
    np.testing.assert_allclose(hannan.combine(future, history, state=tmp_path / "state", as_of=now).forecast, expected)
