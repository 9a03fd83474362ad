"""Games given by best-response functions."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import LinearConstraint, milp

from hannan import InputError, games, solve


def by_replies(matrix):
    return games.BestResponses(
        lambda rows, columns: matrix[np.ix_(rows, columns)],
        lambda columns, q: int((matrix[:, columns] @ q).argmax()),
        lambda rows, p: int((p @ matrix[rows]).argmin()),
        first_row=0,
    )


def splits(soldiers, fields):
    return [split for split in itertools.product(range(soldiers + 1), repeat=fields) if sum(split) == soldiers]


@given(m=st.integers(1, 40), n=st.integers(1, 40), seed=st.integers(0, 10**6), target=st.sampled_from([0.2, 1e-8]))
def test_the_gap_is_that_of_the_whole_game(m, n, seed, target):
    matrix = 5 * np.random.default_rng(seed).random((m, n))
    found, unscaled = (solve(replace(by_replies(matrix), span=span), gap=target) for span in (5, None))
    for answer, span in ((found, 5), (unscaled, np.ptp(matrix) or 1)):
        (rows, columns), (p, q) = answer.supports, answer.strategies
        true_gap = ((matrix[:, columns] @ q).max() - (p @ matrix[rows]).min()) / span
        assert true_gap - 1e-12 <= answer.gap <= target
        assert answer is unscaled or answer.gap == pytest.approx(true_gap, abs=1e-12)


def test_small_uneven_blotto_equals_its_matrix():
    worth = np.array([1, 2, 4.0])
    matrix = np.sign(np.array(splits(9, 3))[:, None] - np.array(splits(6, 3))) @ worth
    assert solve(games.blotto(worth, 9, 6), gap=1e-9).value == pytest.approx(solve(matrix).value)


@pytest.mark.slow
def test_blotto_with_ten_fields_and_a_hundred_soldiers():
    found = solve(games.blotto(10, 100))
    assert found.reached
    assert found.value == pytest.approx(0, abs=1e-4)
    assert {sum(split) for split in found.supports[0]} == {100}
    # The best reply again, as an integer programme: one size for each field, adding up to the army.
    sizes = np.arange(101)
    won = np.sign(sizes[:, None] - np.array(found.supports[0]).T[:, None]) @ found.strategies[0]
    totals = np.r_[np.ones(10), 100]
    rules = LinearConstraint(np.vstack([np.kron(np.eye(10), np.ones(101)), np.tile(sizes, 10)]), totals, totals)
    assert -milp(-won.ravel(), constraints=rules, integrality=1).fun <= 2e-5


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"payoffs": lambda rows, columns: 1.0}, "a row for each of 1 row actions"),
        ({"payoffs": lambda rows, columns: [[np.nan]]}, "finite numbers"),
        ({"best_row": lambda columns, q: 1 - columns[0]}, "not the best"),
        ({"span": 0}, "above 0"),
    ],
)
def test_faulty_functions_are_named(change, message):
    with pytest.raises(InputError, match=message):
        solve(replace(by_replies(np.array([[1.0, 2], [0, 3]])), **change))
