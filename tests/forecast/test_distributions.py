"""Quantiles, intervals and probabilities."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax
from scipy.stats import norm

import hannan
from tests.tables_of_forecasts import EXPERTS, arrays

LEVELS = np.array([0.05, 0.25, 0.5, 0.75, 0.95])


def quantile_table(rows=600):
    """The experts are too sure of themselves, and one's own quantiles cross."""
    x, y = arrays(rows=rows, experts=3)
    quantiles = x[:, None] + norm.ppf(LEVELS)[:, None] * [0.5, 0.3, -0.4]
    keys = {"time": np.arange(rows).repeat(5), "quantile": np.tile(LEVELS, rows), "y": y.repeat(5)}
    return pd.DataFrame(quantiles.reshape(-1, 3), columns=EXPERTS).assign(**keys)


@pytest.mark.parametrize("rule", ["auto", "mlpol"])
def test_quantiles_never_cross_and_under_a_named_rule_are_each_level_alone_sorted(rule):
    table = quantile_table().sample(frac=1, random_state=0)
    result = hannan.combine(table, level="quantile", rule=rule)
    alone = [
        hannan.combine(own.drop(columns="quantile").sort_values("time"), loss=f"pinball:{level}", rule=rule).forecast
        for level, own in table.groupby("quantile")
    ]
    assert (np.diff(alone, axis=0) < 0).any()
    fans = result.forecast.sort_index().to_numpy().reshape(-1, len(alone))
    assert (np.diff(fans) >= 0).all()
    assert np.allclose(fans, np.sort(alone, 0).T) == (rule != "auto")
    np.testing.assert_allclose((result.weights * table[EXPERTS]).sum(axis=1) + result.correction, result.forecast)
    assert result.regret <= result.bound


def test_quantile_scores_follow_their_definitions_and_auto_mends_coverage():
    table = quantile_table()
    result = hannan.combine(table)
    q, y, facts = result.forecast.to_numpy().reshape(-1, 5), table.y.to_numpy()[::5], result.to_dict()
    score = np.abs(y - q[:, 2]) / 2
    for k, alpha in enumerate([0.1, 0.5]):
        low, high = q[:, k], q[:, ~k]
        score += alpha / 2 * (high - low) + np.maximum(low - y, 0) + np.maximum(y - high, 0)
        assert facts["coverage"][str(1 - alpha)] == pytest.approx(np.mean((low <= y) & (y <= high)))
    assert facts["weighted_interval_score"] == pytest.approx(score.mean() / 2.5)
    assert facts["coverage"]["0.9"] > 0.8
    assert facts["score"] < 0.8 * facts["baselines"]["mean"]


def noise(kind, random, size):
    return {
        "normal": random.normal(size=size),
        "heavy": random.standard_t(1.5, size),
        "skewed": random.exponential(size=size),
        "growing": random.normal(size=size) * np.geomspace(1, 1000, size),
        "bursts": random.normal(size=size) * np.where(np.arange(size) // 100 % 2, 10, 1),
    }[kind]


@pytest.mark.parametrize("kind", ["normal", "heavy", "skewed", "growing", "bursts"])
@pytest.mark.parametrize("delay", [0, 10])
def test_intervals_are_finite_nested_and_cover(kind, delay):
    x, y = arrays(rows=3000)
    y += 3 * noise(kind, np.random.default_rng(0), 3000)
    result = hannan.combine(x, y, interval="0.95,0.8", delay=delay)
    (low, high), (lowest, highest) = result.intervals[0.8], result.intervals[0.95]
    ends = np.array([lowest, low, result.forecast, high, highest])
    assert np.isnan(ends[[0, 1, 3, 4], : delay + 3]).all()
    ends, y = ends[:, delay + 3 :], y[delay + 3 :]
    assert np.isfinite(ends).all()
    assert (np.diff(ends, axis=0) >= 0).all()
    assert [np.mean((ends[k] <= y) & (y <= ends[~k])) for k in (0, 1)] == pytest.approx([0.95, 0.8], abs=0.012)
    assert f"none for {delay + 3} rows" in str(result)


def test_intervals_survive_a_run_of_zeros_and_a_wild_outcome():
    x, y = arrays(rows=1000)
    x[100:400], y[100:400], y[450] = 0, 0, 1e12
    low, high = hannan.combine(x, y, interval=0.9).intervals[0.9]
    assert np.mean(((low <= y) & (y <= high))[400:600]) > 0.85
    assert (high - low)[500:].max() < 3 * np.median((high - low)[20:100])


def test_a_stream_gives_the_same_intervals_and_uses_no_later_outcome():
    x, y = arrays(asleep=0.4)
    live, ends = hannan.Combiner(4, interval=[0.5, 0.9]), []
    for row, outcome in zip(x, y, strict=True):
        live.predict(row)
        ends.append(live.intervals[0.9])
        live.update(outcome)
    np.testing.assert_allclose(np.transpose(ends), hannan.combine(x, y, interval=[0.5, 0.9]).intervals[0.9])


@pytest.mark.parametrize("loss", ["log", "brier", "square"])
def test_probabilities_stay_probabilities_and_timid_experts_are_sharpened(loss):
    random = np.random.default_rng(0)
    odds = 3 * random.normal(size=3000)
    y = 1.0 * (random.random(3000) < expit(odds))
    x = expit(odds[:, None] / 2 + 0.3 * random.normal(size=(3000, 3)))
    x[::50, 0], x[::70] = 1 - y[::50], y[::70, None]  # sure and wrong; all sure and right
    result = hannan.combine(x, y, loss=loss)
    assert 0 <= result.forecast.min() <= result.forecast.max() <= 1
    assert result.score < 0.99 * result.scores["best_mix"]
    assert result.regret <= result.bound


@pytest.mark.parametrize("loss", ["log", "brier"])
@pytest.mark.parametrize("rule", ["auto", "mlpol"])
def test_classes_from_arrays_and_from_a_long_table(loss, rule):
    random = np.random.default_rng(0)
    odds = 1.5 * random.normal(size=(800, 1, 3))
    y = (odds[:, 0] + random.gumbel(size=(800, 3))).argmax(1)
    x = softmax(odds + random.normal(size=(800, 3, 3)) * [[0.3], [1], [2]], 2)
    result = hannan.combine(x, y, loss=loss, rule=rule)
    p = result.forecast
    assert p.min() >= 0
    assert p.sum(1) == pytest.approx(1)
    by_hand = -np.log(p[range(800), y]) if loss == "log" else ((p - np.eye(3)[y]) ** 2).sum(1)
    assert result.score == pytest.approx(by_hand.mean())
    assert result.score < result.scores["mean"]
    assert result.regret <= result.bound

    names = np.array(["home", "draw", "away"])
    table = pd.DataFrame(x.transpose(0, 2, 1).reshape(-1, 3), columns=EXPERTS)
    table = table.assign(time=np.arange(800).repeat(3), result=np.tile(names, 800))
    for target in (names[y].repeat(3), np.eye(3)[y].ravel()):
        from_table = hannan.combine(table.assign(y=target), level="result", loss=loss, rule=rule)
        np.testing.assert_allclose(from_table.forecast, p.ravel(), 1e-9)
