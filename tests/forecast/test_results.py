"""What goes in and comes out, the scores, and the stream's own promises."""

import copy
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy.optimize import linprog, minimize

import hannan
from hannan.losses import costs, parse_loss, slopes
from tests.tables_of_forecasts import EXPERTS, arrays, panel


@pytest.mark.parametrize(
    ("name", "cost"),
    [
        ("square", 0.36),
        ("absolute", 0.6),
        ("percentage", 0.6),
        ("pinball:0.9", 0.54),
        ("log", -np.log(0.4)),
        ("brier", 0.36),
    ],
)
def test_losses_and_their_slopes(name, cost):
    loss = parse_loss(name)
    assert costs(loss, 0.4, 1) == pytest.approx(cost)
    at, outcomes = np.array([0.1, 0.5, 0.9]), np.array([[0.3], [1.0]])
    rise = costs(loss, at + 1e-6, outcomes) - costs(loss, at - 1e-6, outcomes)
    assert slopes(loss, at, outcomes) == pytest.approx(rise / 2e-6, rel=1e-5)


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.Table.from_pandas, pd.DataFrame])
def test_the_kind_that_goes_in_comes_out(convert):
    table = panel().iloc[::-1].reset_index(drop=True)
    given = convert(table)
    result = hannan.combine(given, rule="mlpol")
    assert type(result.table) is type(result.weights) is type(given)
    assert type(result.forecast) is type(given["y"])
    assert np.asarray(result.table["series"]).tolist() == table.series.tolist()
    expected = hannan.combine(table[EXPERTS].to_numpy()[:39:-1][:40], table.y.to_numpy()[:39:-1][:40], rule="mlpol")
    assert np.asarray(result.forecast)[::-1][:40] == pytest.approx(expected.forecast)


def test_rows_without_an_outcome_are_forecast_and_teach_nothing():
    x, y = arrays()
    y[[10, 11, 119]] = np.nan
    x[20] = np.nan
    used = np.delete(np.arange(120), [10, 11, 20])
    result = hannan.combine(x, y)
    assert result.forecast[used] == pytest.approx(hannan.combine(x[used], y[used]).forecast)
    assert np.flatnonzero(np.isnan(result.forecast)).tolist() == [20]
    assert result.to_dict()["next"] == [{"row": "row 119", "forecast": result.forecast[-1]}]
    assert list(result.current_weights.values()) == pytest.approx(result.weights[-1])


def test_the_gradient_trick_competes_with_every_mix():
    random = np.random.default_rng(0)
    y, shared = random.normal(size=(2, 2000))
    x = y[:, None] + shared[:, None] * [1, -3]
    with_trick, without = (hannan.combine(x, y, rule="mlpol", gradient=gradient) for gradient in (True, False))
    assert with_trick.scores["best_mix"] < 1e-4
    assert 2000 * with_trick.score**2 <= with_trick.bound
    assert with_trick.score < 0.6 * without.score


@pytest.mark.parametrize("name", ["absolute", "percentage", "pinball:0.9"])
def test_the_best_mix_matches_a_linear_programme(name):
    x, y = arrays(rows=200, experts=6)
    over, under = (costs(parse_loss(name), y + side, y) for side in (1, -1))
    equalities = np.block([[x, -np.eye(200), np.eye(200)], [np.ones(6), np.zeros(400)]])
    best = linprog(np.r_[np.zeros(6), over, under], A_eq=equalities, b_eq=np.r_[y, 1]).fun / 200
    assert hannan.combine(x, y, rule="mlpol", loss=name).scores["best_mix"] == pytest.approx(best, rel=2e-4)


def test_the_best_mix_for_log_loss_matches_a_general_solver():
    random = np.random.default_rng(0)
    chance = random.uniform(0.1, 0.9, 500)
    x, y = np.clip(chance[:, None] + random.normal(0, 0.2, (500, 3)), 0.01, 0.99), 1.0 * (random.random(500) < chance)
    best = minimize(lambda z: costs(parse_loss("log"), x @ (z**2 / (z @ z)), y).mean(), np.ones(3)).fun
    assert hannan.combine(x, y, rule="mlpol", loss="log").scores["best_mix"] == pytest.approx(best, rel=1e-5)


@pytest.mark.parametrize("rule", ["auto", "mlpol"])
@pytest.mark.parametrize(
    ("x", "y", "options", "message"),
    [
        ([[1, np.inf]], [1], {}, r"forecasts\[0, 1\]: inf"),
        ([[1, 2], [1e99, 2]], [1, 2], {}, r"forecasts\[1, 0\]"),
        ([[1, 2]], [-np.inf], {}, r"outcomes\[0\]"),
        ([[1, 2]], [1, 2], {}, "shape"),
        ([["a", 2]], [1], {}, "must be numbers"),
        (np.zeros((0, 2)), [], {}, "at least one row"),
        (np.zeros((1, 10_001)), [1], {}, "limit"),
        ([[35, 0.2]], [1], {"loss": "log"}, "not a probability"),
        ([[1, 2]], [0], {"loss": "percentage"}, "divides by the outcome"),
        ([[1, 2]], [1], {"loss": "pinball:90"}, "between 0 and 1"),
        ([[1, 2]], [1], {"loss": "huber"}, "no loss 'huber'"),
        ([[1, 2]], [1], {"interval": 190}, "--interval"),
        ([[1, 2]], [1], {"min": 2, "max": 1}, "--min must be below"),
    ],
)
def test_bad_input_is_named(rule, x, y, options, message):
    with pytest.raises(hannan.InputError, match=message):
        hannan.combine(x, y, rule=rule, **options)


def test_a_stream_matches_experts_by_name():
    live = hannan.Combiner(["a", "b"], rule="mlpol")
    assert live.predict({"b": 3, "a": 1}) == 2
    live.update(1)
    assert live.weights == {"a": 1, "b": 0}
    assert live.predict(pd.Series({"b": 5, "a": 7})) == 7
    assert live.predict({"b": 5, "a": None}) == 5
    assert live.predict({"c": 9, "b": 5}) == 7
    assert np.isnan(live.predict({}))
    assert live.experts == ["a", "b", "c"]


def test_bad_input_leaves_a_stream_as_it_was():
    x, y = arrays(rows=30, experts=2)
    live, streamed = hannan.Combiner(["a", "b"]), []
    for row, outcome in zip(x, y, strict=True):
        streamed.append(live.predict(row))
        for bad in ({"a": np.inf, "b": 1.0}, {"new": np.inf}, {"a": "x", "b": 1}, [1.0], np.ones((2, 2)), 3):
            with pytest.raises(hannan.InputError):
                live.predict(bad)
        for bad in (np.inf, "x", [1, 2]):
            with pytest.raises(hannan.InputError):
                live.update(bad)
        live.update(outcome)
        with pytest.raises(hannan.InputError, match="settled once"):
            live.update(outcome)
    assert live.experts == ["a", "b"]
    assert streamed == pytest.approx(hannan.combine(x, y).forecast)


def test_looking_at_a_stream_or_copying_it_changes_nothing():
    x, y = arrays(rows=90)
    live, streamed = hannan.Combiner(4), []
    for first in range(0, 90, 3):
        streamed += [live.predict(x[t], t) for t in range(first, first + 3)]
        assert streamed[-1] == pytest.approx(x[first + 2] @ list(live.weights.values()) + live.correction)
        for t in (first + 2, first, first + 1):
            live.update(y[t], t)
            assert sum(live.weights.values()) == pytest.approx(1)
        live = pickle.loads(pickle.dumps(copy.deepcopy(live)))
    table = pd.DataFrame(x).assign(y=y, time=np.arange(90) // 3)
    assert streamed == pytest.approx(hannan.combine(table).forecast.tolist())


def test_the_swap_reduction_is_refused():
    with pytest.raises(hannan.InputError, match="Swap is for games"):
        hannan.Combiner(2, rule=hannan.rules.Swap("hedge"))
