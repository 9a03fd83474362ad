import pickle
import sys

import numpy as np
import pytest
from river import base, checks, dummy, evaluate, metrics, stats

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


class Last(base.Regressor):
    value = 0.0

    def learn_one(self, x, y):
        self.value = y

    def predict_one(self, x):
        return self.value


class Given(Last):
    def predict_one(self, x):
        return x["given"]


@pytest.mark.parametrize("places", [6, -1])  # rounded, the same features wait many times over
def test_a_late_label_is_learned_against_what_was_predicted(places):
    rng = np.random.default_rng(0)
    y = rng.normal(size=300).cumsum()
    given = (y + rng.normal(0, 1.6, 300)).round(places)
    stream = [({"given": value}, label) for value, label in zip(given.tolist(), y.tolist(), strict=True)]
    found = evaluate.progressive_val_score(
        stream, CombiningRegressor([Last(), Given()], rule="mlpol"), metrics.RMSE(), delay=30
    )
    table = hannan.combine(np.c_[np.r_[np.zeros(30), y[:-30]], given], y, delay=29, rule="mlpol")
    assert found.get() == pytest.approx(table.score)


def test_predictions_that_get_no_label_change_nothing_and_are_forgotten():
    plain, asked = (CombiningRegressor([Last(), Given()], rule="mlpol", max_open=5) for _ in range(2))
    for t in range(50):
        x = {"given": float(t % 3)}
        asked.predict_one(dict(x)), asked.predict_one(x)
        assert asked.predict_one(x) == plain.predict_one(x)
        asked.learn_one(x, t / 10), plain.learn_one(x, t / 10)
    assert len(asked._combiner.pending) <= 5
