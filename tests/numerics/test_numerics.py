import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numba import njit

from hannan.numerics.arrays import occurrence, rank, rank_rows
from hannan.numerics.median import middle
from hannan.numerics.simplex import minimise_on_simplex, project_to_simplex
from hannan.numerics.vector import exp

compiled_exp, compiled_middle = njit(lambda x: exp(x)), njit(lambda row, work: middle(row, work))


def test_exp_matches_the_systems():
    x = np.linspace(-300, 700, 20_001)
    assert list(map(compiled_exp, x)) == pytest.approx(np.exp(x), rel=2e-13, abs=0)
    assert compiled_exp(0.0) == 1
    assert compiled_exp(-1e200) == compiled_exp(-300.0)


@settings(max_examples=500)
@given(st.lists(st.floats(-1e60, 1e60) | st.sampled_from([0.0, 1.0, 1 + 2e-16, np.nan]), min_size=1, max_size=70))
def test_middle_matches_sorting(values):
    row = np.array(values)
    lower, upper, _, present = compiled_middle(row, np.empty(row.size))
    ordered = np.sort(row[~np.isnan(row)])
    assert present == ordered.size
    assert not present or (lower, upper) == (ordered[(present - 1) // 2], ordered[present // 2])


@pytest.mark.parametrize("spread", [5, 10**12])
@pytest.mark.parametrize("kind", [np.int64, np.float64])
def test_rank_numbers_distinct_keys_in_order(spread, kind):
    keys = np.random.default_rng(0).integers(spread, size=70_000).astype(kind)
    for own in (keys, np.sort(keys), keys[:100]):
        assert (rank(own) == np.unique(own, return_inverse=True)[1]).all()


def test_rank_rows_and_occurrence():
    codes = rank_rows(np.array([2.0, 1, 2, 2]), None, np.array([0, 5, 1, 0], np.int32))
    assert codes.tolist() == [1, 0, 2, 1]
    assert occurrence(codes).tolist() == [0, 0, 0, 1]


@given(st.integers(0, 1000))
def test_simplex_solutions_meet_their_optimality_conditions(seed):
    random = np.random.default_rng(seed)
    point = random.normal(size=6)
    nearest = project_to_simplex(point)
    assert nearest.sum() == pytest.approx(1)
    assert (point - nearest).max() == pytest.approx((point - nearest) @ nearest)
    errors = random.normal(size=(30, 6)) * 10.0 ** random.integers(-2, 3, 6) + random.normal(size=(30, 1))
    weights = minimise_on_simplex(gram := errors.T @ errors)
    assert (gram @ weights).min() == pytest.approx(weights @ gram @ weights, rel=1e-6)
