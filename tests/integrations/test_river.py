import pickle
import sys

import numpy as np
import pytest
from river import checks, dummy, stats

import hannan
from hannan.integrations.river import CombiningRegressor
from tests.tables_of_forecasts import arrays

MODELS = [CombiningRegressor(**params) for params in CombiningRegressor._unit_test_params()]


@pytest.mark.parametrize(
    ("model", "check"),
    [(model, check) for model in MODELS for check in checks.yield_checks(model)],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_rivers_own_checks(model, check):
    check(model.clone())


def test_it_gives_the_tables_forecasts_in_bounded_memory():
    x, y = arrays(rows=4000, asleep=0.1)
    model, forecasts, sizes = CombiningRegressor(), [], []
    for t, row in enumerate(x):
        features = {f"m{i}": value for i, value in enumerate(row) if not np.isnan(value)}
        forecasts.append(model.predict_one(features))
        model.learn_one(features, y[t])
        sizes += [len(pickle.dumps(model))] if t % 100 == 99 else []
    np.testing.assert_allclose(forecasts, np.nan_to_num(hannan.combine(x, y).forecast), 1e-8)
    assert max(sizes[20:]) < 1.1 * max(sizes[:20])  # it grows and is trimmed, over and over


def test_it_trains_its_models_and_a_clone_starts_afresh():
    model = CombiningRegressor([dummy.StatisticRegressor(stats.Mean()), dummy.StatisticRegressor(stats.EWMean(0.9))])
    for y in range(100):
        model.learn_one({}, y)
    assert model.predict_one({}) == pytest.approx(100, abs=0.5)
    assert model.weights["1"] > 0.9
    assert model.clone()._combiner.experts == []


def test_a_missing_extra_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "river", None)
    monkeypatch.delitem(sys.modules, "hannan.integrations.river")
    with pytest.raises(ImportError, match=r"pip install '\.\[river\]'"):
        __import__("hannan.integrations.river")
