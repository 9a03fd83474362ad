"""The best mix of many experts, against the exact method for few."""

import numpy as np
import pytest

from hannan.forecast import best_mix as module
from hannan.losses import parse_loss


def least(name, x, y):
    loss = parse_loss(name)
    return module.best_mix(
        loss, x, x.mean(1), y, np.full(1, getattr(loss, "level", 0.0)), np.ones(1), np.arange(y.size)
    )


@pytest.mark.parametrize("rows", [30, 400])
@pytest.mark.parametrize(("name", "tolerance"), [("square", 1e-6), ("absolute", 1e-2), ("pinball:0.9", 1e-2)])
def test_descent_finds_what_least_squares_does(monkeypatch, name, tolerance, rows):
    random = np.random.default_rng(0)
    y, shared = random.normal(100, 5, rows), random.normal(0, 4, (rows, 1))
    x = y[:, None] + shared + random.normal(size=(rows, 60)) * np.append(np.geomspace(0.3, 3, 59), 1e4)
    exact = least(name, x, y)
    monkeypatch.setattr(module, "_FEW_EXPERTS", 0)
    assert least(name, x, y) == pytest.approx(exact, rel=tolerance)


@pytest.mark.parametrize("name", ["square", "absolute"])
def test_thousands_of_experts_fit_a_few_rows_exactly(name):
    x = np.random.default_rng(0).normal(0, 3, (30, 3000))
    assert least(name, x, np.zeros(30)) < 1e-3
