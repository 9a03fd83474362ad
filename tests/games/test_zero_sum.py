"""Zero-sum games of every size, shape and temper, against HiGHS and against their own certificates."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.optimize import linprog

from hannan import InputError, solve
from hannan.games.pivoting import Tableau
from hannan.numerics.compiled import Kernel


def true_gap(matrix, x, y):
    assert min(x.min(), y.min()) >= 0
    assert (x.sum(), y.sum()) == pytest.approx((1, 1), abs=1e-12)
    return ((matrix @ y).max() - (x @ matrix).min()) / (matrix.max() - matrix.min() or 1)


def value_by_highs(matrix):
    m, n = matrix.shape
    bounds = [(0, None)] * m + [(None, None)]
    return -linprog(-np.eye(m + 1)[m], np.c_[-matrix.T, np.ones(n)], np.zeros(n), [[1] * m + [0]], [1], bounds).fun


def awkward(kind, m, n, seed=0):
    random = np.random.default_rng(seed)
    plain = random.random((m, n))
    return {
        "uniform": lambda: plain,
        "ties": lambda: np.rint(2 * plain),
        "duplicated": lambda: plain[random.integers(m // 3 + 1, size=m) % m][
            :, random.integers(n // 3 + 1, size=n) % n
        ],
        "low rank": lambda: random.normal(size=(m, 3)) @ random.normal(size=(3, n)),
        "badly scaled": lambda: (
            (plain - 0.5) * np.outer(10 ** random.uniform(-4, 4, m), 10 ** random.uniform(-4, 4, n))
        ),
        "diagonal": lambda: np.eye(m, n) * np.arange(1, n + 1),
        "smooth": lambda: np.sin(7 * np.subtract.outer(np.linspace(0, 1, m), np.linspace(0, 1, n)) ** 2),
        "mostly zero": lambda: (plain - 0.5) * (random.random((m, n)) < 0.03),
    }[kind]()


KINDS = ["uniform", "ties", "duplicated", "low rank", "badly scaled", "diagonal", "smooth", "mostly zero"]


@pytest.mark.parametrize("kind", KINDS)
@given(m=st.integers(1, 30), n=st.integers(1, 30), seed=st.integers(0, 10**6))
def test_small_games_match_highs(kind, m, n, seed):
    matrix = awkward(kind, m, n, seed)
    found = solve(matrix, gap=1e-8)
    assert found.reached
    assert found.gap == pytest.approx(true_gap(matrix, *found.strategies), abs=1e-13)
    assert found.value == pytest.approx(value_by_highs(matrix), abs=1e-6 * np.ptp(matrix) + 1e-12)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("m", "n"), [(250, 300), (40, 3000), (3000, 40), (120, 2000)])
def test_larger_games_reach_each_gap(kind, m, n):
    matrix = awkward(kind, m, n)
    for target in (1e-4, 1e-8):
        found = solve(matrix, gap=target)
        assert found.gap == pytest.approx(true_gap(matrix, *found.strategies), abs=1e-13)
        assert found.gap <= target


@pytest.mark.parametrize("form", [sparse.csr_array, sparse.coo_matrix, sparse.csc_array])
@pytest.mark.parametrize(("size", "low"), [(20, -0.5), (400, -0.5), (400, 1)])
def test_sparse_games_equal_their_dense_form(form, size, low):
    random = np.random.default_rng(0)
    matrix = (random.random((size, size + 9)) + low) * (random.random((size, size + 9)) < 0.04)
    found = solve(form(matrix))
    assert found.gap == pytest.approx(true_gap(matrix, *found.strategies), abs=1e-13)
    assert found.value == pytest.approx(solve(matrix).value, abs=2e-6 * np.ptp(matrix))
    assert found.reached


def test_a_sparse_game_that_is_hard_for_iteration_is_pivoted():
    matrix = awkward("badly scaled", 300, 300) * (np.random.default_rng(1).random((300, 300)) < 0.05)
    found = solve(sparse.csr_array(matrix), gap=1e-11)
    assert true_gap(matrix, *found.strategies) <= 1e-11
    assert found.method == "simplex"


@pytest.mark.parametrize("shape", [(1, 1), (3, 4), (300, 300), (1, 50_000)])
@pytest.mark.parametrize("level", [0, -7.5])
def test_constant_games(shape, level):
    found = solve(np.full(shape, level))
    assert (found.value, found.gap) == pytest.approx((level, 0))
    assert solve(sparse.csr_array(shape)).value == 0


@pytest.mark.parametrize(("scale", "shift"), [(1e-200, 0), (1e200, 0), (1, 1e9)])
@pytest.mark.parametrize("size", [6, 150])
def test_units_do_not_matter(scale, shift, size):
    matrix = np.random.default_rng(0).integers(1000, size=(size, size))
    assert true_gap(matrix, *solve(scale * matrix + shift).strategies) <= 1e-6


def test_any_layout_or_type_of_array():
    matrix = np.random.default_rng(0).integers(9, size=(7, 5))
    frozen = matrix.astype(float)
    frozen.flags.writeable = False
    for form in (frozen, matrix.tolist(), np.asfortranarray(frozen), matrix.astype(">f4"), matrix.repeat(2, 1)[:, ::2]):
        assert solve(form).value == pytest.approx(value_by_highs(matrix))


def test_a_constant_sum_game_has_a_value():
    first = np.array([[0.3, 0.1], [0.1, 0.2]])
    found = solve([first, 1 - first])
    assert found.payoffs == pytest.approx((1 / 6, 5 / 6))
    assert found.value == pytest.approx(1 / 6)


def test_the_extra_memory_is_one_copy_in_float32():
    matrix = np.random.default_rng(0).random((1000, 1000))
    solve(matrix[:200, :200], gap=1e-4)
    tracemalloc.start()
    solve(matrix, gap=1e-4)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 0.6 * matrix.nbytes


def test_stopping_early_gives_the_best_so_far_with_its_true_gap():
    matrix, seen = np.random.default_rng(0).random((300, 300)), []

    def interrupt_fourth(gap):
        seen.append(gap)
        if len(seen) == 4:
            raise KeyboardInterrupt

    interrupted, late = solve(matrix, progress=interrupt_fourth), solve(matrix, max_seconds=0)
    assert (interrupted.stopped, late.stopped) == ("interrupted", "out of time")
    assert interrupted.gap == min(seen) < late.gap
    for found in (interrupted, late):
        assert not found.reached
        assert found.gap == pytest.approx(true_gap(matrix, *found.strategies))


def test_a_gap_of_zero_ends_at_rounding():
    assert solve(np.random.default_rng(0).random((150, 150)), gap=0).gap < 1e-13


@Kernel
def solve_each(tableau, matrices, x, y):
    return np.array([tableau.solve_game(matrices[t], x[t], y[t]) for t in range(len(matrices))])


@pytest.mark.parametrize(("m", "n"), [(10, 10), (1, 3), (7, 2)])
@pytest.mark.slow
def test_compiled_code_reuses_one_tableau(m, n):
    matrices = np.array([np.zeros((m, n))] + [awkward(kind, m, n, seed) for kind in KINDS for seed in range(40)])
    xs, ys = np.empty((len(matrices), m)), np.empty((len(matrices), n))
    values = solve_each(Tableau.of(m, n), matrices, xs, ys)
    assert values == pytest.approx(np.einsum("ti,tij,tj->t", xs, matrices, ys))
    assert max(map(true_gap, matrices, xs, ys)) < 1e-10


@pytest.mark.parametrize(
    ("payoffs", "options", "message"),
    [
        ([[1, 2], [3]], {}, r"ragged: payoffs\[1\] has shape \(1,\)"),
        ([[1, 2], [3, np.nan]], {}, "row '1', column '1': the payoff is nan"),
        (sparse.csr_array([[0, np.inf]]), {}, "row '0', column '1': the payoff is inf"),
        ([[1, None]], {}, "the payoff is nan"),
        ([["a", "b"]], {}, "only real numbers"),
        ([[1j]], {}, "only real numbers"),
        ([[]], {}, "is empty"),
        ([1, 2], {}, "Give one matrix"),
        (np.zeros((3, 3, 2)), {}, "np.moveaxis"),
        ([[1e308, -1e308]], {}, "Rescale"),
        ([[1]], {"concept": "pareto"}, "nash, cce, ce"),
        ([[1]], {"gap": np.nan}, "share of the payoff range"),
        ([[1]], {"max_seconds": -1}, "time limit"),
        ([[1]], {"welfare": True}, "ce or cce"),
    ],
)
def test_bad_input_is_named(payoffs, options, message):
    with pytest.raises(InputError, match=message):
        solve(payoffs, **options)
