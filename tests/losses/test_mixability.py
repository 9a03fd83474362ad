"""The numerical methods against the closed forms, and against the definition by brute force."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp

import hannan
from hannan.losses import ProperLoss, ScalarLoss, TableLoss, exp_concave_rate, mixability, mixable_rate

RATES = np.array([0.01, 0.5, 1, 1.05, 2, 3, 10, 40])
B = np.log(2 / (1 + np.exp(-RATES)))


def square(x, y):
    return (x - y) ** 2


def absolute(x, y):
    return abs(x - y)


def log(x, y):
    return -y * math.log(x) - (1 - y) * math.log(1 - x)


def brier(p, y):
    return ((p - np.eye(p.size)[y]) ** 2).sum()


def class_log(p, y):
    return -np.log(p[y])


def by_definition(table, mixes, eta):
    mix_losses = -logsumexp(-eta * table, 1, mixes[..., None]) / eta
    return (table / mix_losses[:, None]).max(2).min(1).max()


@pytest.mark.parametrize(
    ("name", "own", "curve"),
    [
        ("log", log, np.maximum(RATES, 1)),
        ("absolute", absolute, RATES / (2 * B)),
        ("zero-one", TableLoss([[0, 1], [1, 0]]), RATES / B),
    ],
)
def test_curves(name, own, curve):
    assert mixability(name, RATES) == pytest.approx(curve)
    assert mixability(own, RATES) == pytest.approx(curve, abs=1e-3)


@pytest.mark.parametrize(
    ("name", "classes", "own", "mixable", "exp_concave"),
    [
        ("square", None, square, 2, 0.5),
        ("log", None, log, 1, 1),
        ("absolute", None, absolute, 0, 0),
        ("pinball:0.8", None, ScalarLoss("pinball:0.8"), 0, 0),
        ("brier", 2, ProperLoss(brier, 2), 1, 0.25),
        ("brier", 3, ProperLoss(brier, 3), 1, 0.25),
        ("brier", 4, ProperLoss(brier, 4), 1, 0.25),
        ("log", 3, ProperLoss(class_log, 3), 1, 1),
    ],
)
def test_largest_rates(name, classes, own, mixable, exp_concave):
    assert (mixable_rate(name, classes), exp_concave_rate(name, classes)) == (mixable, exp_concave)
    assert (mixable_rate(own), exp_concave_rate(own)) == pytest.approx((mixable, exp_concave), abs=1e-3)


def test_curves_with_more_classes():
    assert mixability(ProperLoss(class_log, 3), [0.5, 2.5]) == pytest.approx([1, 2.5], abs=1e-3)
    assert mixability(TableLoss(1 - np.eye(5)), RATES) == pytest.approx(mixability("zero-one", RATES, 5), abs=1e-3)
    assert mixability("brier", 3.0, classes=2) == pytest.approx(mixability("square", 6.0), abs=1e-3)
    assert mixability("brier", 3.0, classes=3) >= mixability("square", 6.0) - 1e-3


@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_rates_follow_the_units(unit):
    loss = ScalarLoss(square, outcomes=unit * np.array([-1, 0, 0.3, 1]))
    assert mixable_rate(loss) * 4 * unit**2 == pytest.approx(2, abs=1e-3)
    assert exp_concave_rate(loss) * 4 * unit**2 == pytest.approx(0.5, abs=1e-3)
    assert mixability(loss, 5 / (4 * unit**2)) == pytest.approx(mixability("square", 5), abs=1e-3)


@given(seed=st.integers(0, 10**6), outcomes=st.integers(2, 4), eta=st.floats(0.1, 5))
def test_a_table_matches_the_definition(seed, outcomes, eta):
    random = np.random.default_rng(seed)
    table = random.random((3, outcomes))
    found = by_definition(table, random.dirichlet([0.5] * 3, 20_000), eta)
    assert found - 1e-6 <= mixability(TableLoss(table), eta) <= 1.03 * max(found, 1)


def test_the_worst_pair_of_outcomes_decides():
    def lopsided(x, y):
        return abs(x - y) ** 1.5 * (1 + y)

    grid, outcomes = np.linspace(0, 1, 401), np.array([0, 0.4, 1])
    mixes = np.zeros((3000, grid.size))
    random = np.random.default_rng(0)
    mixes[:, [0, 20, 160, 380, 400]] = random.dirichlet([0.2] * 5, 3000)
    found = by_definition(lopsided(grid[:, None], outcomes), mixes, 4.0)
    assert mixability(ScalarLoss(lopsided, outcomes), 4.0) == pytest.approx(found, rel=0.02)


def test_a_forecast_that_is_always_best_mixes_at_any_rate():
    for loss in (TableLoss([[1, 1], [2, 3]]), ScalarLoss(lambda x, y: x + y)):
        assert (mixability(loss, 50), mixable_rate(loss)) == (1, np.inf)


def test_the_curve_is_plotted():
    figure = hannan.plot_mixability("log", absolute, etas=RATES).children[0]
    assert figure.renderers[0].data_source.data["mu1"] == pytest.approx(RATES / (2 * B), abs=1e-3)
    assert [item.label.value for item in figure.legend[0].items] == ["log", "absolute"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: mixability(lambda x, y: -1.0, 1), "zero or more"),
        (lambda: mixability(lambda x, y: math.nan, 1), "costs nan"),
        (lambda: mixability(lambda x, y: math.sin(9 * x) ** 2, 1), "falls again"),
        (lambda: mixability(lambda x, y: float((x > 0.5) != y), 1), "jumps near the forecast 0.5"),
        (lambda: mixability(ProperLoss(lambda p, y: p.argmax() != y, 3), 1), "jumps"),
        (lambda: mixability([[0, 1], [1, 0]], 1), "TableLoss"),
        (lambda: mixability("percentage", 1), "outcome 0"),
        (lambda: mixability("square", 0), "above zero"),
        (lambda: mixability("cubed", 1), "no loss"),
        (lambda: mixability("absolute", 1, classes=3), "Only log"),
        (lambda: mixability("brier", 2, classes=9), "2 to 4 classes"),
        (lambda: mixability(ProperLoss(lambda p, y: 1 - p[y], 3), 1), "not proper"),
        (lambda: exp_concave_rate("zero-one"), "averaged"),
        (lambda: ScalarLoss(square, range(100)), "2 to 32"),
        (lambda: TableLoss(np.ones((100, 20))), "faces"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(hannan.InputError, match=message):
        call()
