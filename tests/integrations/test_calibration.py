import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import hannan
from hannan.integrations.calibration import OnlineCalibratedClassifier


@parametrize_with_checks([OnlineCalibratedClassifier(cv=2)])
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_partial_fit_learns_as_a_calibrator_does():
    X, y = make_classification(1500, n_informative=4, n_redundant=10, n_classes=3, random_state=0)
    bayes = GaussianNB().fit(X[:500], y[:500])
    model, live = OnlineCalibratedClassifier(FrozenEstimator(bayes)), hannan.Calibrator(classes=[0, 1, 2])
    for first in range(500, 1200, 100):
        model.partial_fit(X[first : first + 100], y[first : first + 100]).predict_proba(X[:50])
    for raw, label in zip(bayes.predict_proba(X[500:1200]), y[500:1200], strict=True):
        live.predict(raw)
        live.update(label)
    ours = model.predict_proba(X[1200:])
    np.testing.assert_allclose(ours, [live.predict(raw) for raw in bayes.predict_proba(X[1200:])], atol=1e-9)
    assert log_loss(y[1200:], ours) < 0.8 * log_loss(y[1200:], bayes.predict_proba(X[1200:]))
    with pytest.raises(ValueError, match="not among"):
        model.partial_fit(X[:1], [7])


def test_an_online_estimator_learns_each_batch_after_it_was_scored():
    X, y = make_classification(300, random_state=0)
    model = OnlineCalibratedClassifier(GaussianNB())
    for rows in np.split(np.arange(300), 3):
        model.partial_fit(X[rows], y[rows], classes=[0, 1])
    assert (model.estimator_.class_count_.sum(), model.scores_.scored) == (300, 200)


def test_groups_are_columns_of_x():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.normal(size=1000), "site": ["a", "b"] * 500})
    y = rng.random(1000) < np.where(X.site == "a", 0.8, 0.2)
    blind = make_pipeline(make_column_transformer(("passthrough", ["x"])), LogisticRegression())
    model = OnlineCalibratedClassifier(blind, by=["site"]).fit(X, y)
    asked = pd.DataFrame({"x": 0.0, "site": ["a", "b", "unseen"]})
    np.testing.assert_allclose(model.predict_proba(asked)[:, 1], [0.8, 0.2, 0.5], atol=0.06)
