"""Every "no" is checked from its witness, and every upper limit against sampled mixtures."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize

from benchmarks.vector_games import knife_edge, minimise_worst
from hannan import InputError
from hannan.approach import Ball, Box, ConvexSet, ExternalRegret, Halfspace, Hull, Orthant, Polytope, decide

SEEDS = st.integers(0, 10**6)


def check_witness(losses, target, decision):
    witness = decision.witness
    assert decision.approachable is False
    assert (np.linalg.norm(witness.normal), witness.mixture.sum()) == pytest.approx((1, 1))
    assert witness.mixture.min() >= 0
    assert target.support(witness.normal) <= witness.offset + 1e-9
    forced = np.einsum("ijd,j,d->i", losses, witness.mixture, witness.normal).min() - witness.offset
    assert forced == pytest.approx(decision.lower)
    assert 0 < decision.lower <= decision.upper


def left_by_best_reply(losses, target, mixture):
    rows, total = len(losses), {"type": "eq", "fun": lambda p: p.sum() - 1}
    found = minimize(
        lambda p: target.distance(p @ (mixture @ losses)) ** 2,
        np.full(rows, 1 / rows),
        bounds=[(0, 1)] * rows,
        constraints=total,
        tol=1e-12,
    )
    return found.fun**0.5


@given(seed=SEEDS)
def test_a_half_line_is_approachable_exactly_from_the_value_on(seed):
    losses = np.random.default_rng(seed).random((5, 7))
    value = minimise_worst(losses)[1]
    for half_line in (lambda end: Box(high=end), lambda end: Halfspace([2], 2 * end)):
        assert decide(losses, half_line(value)).approachable
        short = decide(losses, half_line(value - 1e-5))
        check_witness(losses[..., None], half_line(value - 1e-5), short)
        assert (short.lower, short.upper) == pytest.approx((1e-5, 1e-5), rel=1e-3)


@given(seed=SEEDS)
def test_a_circulant_game_approaches_the_sets_that_hold_its_mean(seed):
    random = np.random.default_rng(seed)
    entries = random.normal(size=(4, 2))
    losses, centre = np.array([np.roll(entries, i, 0) for i in range(4)]), entries.mean(0) + np.array([0.3, 0.4])
    for game in (losses, losses[[1, 0, 2, 3]]):  # the second hides its symmetry, and so is searched
        assert decide(game, Ball(centre, 0.5)).approachable
        short = decide(game, Ball(centre, 0.4), tight=True)
        check_witness(game, Ball(centre, 0.4), short)
        assert short.lower - 1e-9 <= 0.1 <= short.upper + 1e-9 <= short.lower + short.tolerance + 1e-9
    assert "circulant" in decide(losses, Ball(centre, 0.5)).method


def test_a_local_maximum_does_not_pass_for_a_yes():
    losses, disc = np.array([[[1.0, 0], [-3, 0]]]), Ball([0, 0], 1)
    check_witness(losses, disc, decision := decide(losses, disc))
    assert (decision.lower, *decision.witness.normal) == pytest.approx((2, -1, 0))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "target",
    [
        Ball([0.5] * 3, 0.05),
        Box(high=[0.4] * 3),
        Hull(0.4 + 0.2 * np.eye(3)),
        Polytope([[1, 1, 0], [0, -1, 1]], [0.7, 0]),
    ],
)
def test_the_bracket_holds_on_ten_by_four(target, seed):
    random = np.random.default_rng(seed)
    losses = random.random((10, 4, 3))
    decision = decide(losses, target, tolerance=1e-2, max_seconds=60, tight=True)
    assert decision.upper <= decision.lower + 1e-2
    if not decision.approachable:
        check_witness(losses, target, decision)
    for mixture in random.dirichlet([1] * 4, 10):
        assert left_by_best_reply(losses, target, mixture) <= decision.upper + 1e-5


def test_a_yes_with_no_room_to_spare():
    decision = decide(*knife_edge(10, 4, 5, seed=0), tolerance=1e-2, max_seconds=60)
    assert decision.approachable
    assert decision.upper <= 1e-2
    assert "branch and bound" in str(decision)


def test_branching_finds_what_local_search_misses(monkeypatch):
    """Every pure column has a reply inside the target, and only mixtures force a distance."""
    monkeypatch.setattr("hannan.approach.decision._PROBES", 0)
    losses, target = np.eye(3)[:, :, None] * np.ones(2), Ball([0, 0], 0.45)
    losses = losses[[1, 0, 2]]
    check_witness(losses, target, decision := decide(losses, target, tolerance=1e-3, tight=True))
    assert decision.lower == pytest.approx(2**0.5 / 3 - 0.45, abs=1e-3)


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_the_default_tolerance_follows_the_units(unit):
    losses = np.random.default_rng(0).random((4, 3, 2))
    plain, scaled = (decide(k * losses, Ball([k / 2] * 2, k / 100), tight=True) for k in (1, unit))
    assert plain.approachable is scaled.approachable is False
    assert scaled.lower / unit == pytest.approx(plain.lower, rel=1e-3)


PROVIDERS = np.array(
    [
        [[0.4, 150, 0.006], [0.4, 420, 0.01], [0.5, 170, 0.026]],
        [[1.7, 90, 0.002], [1, 120, 0.004], [1.6, 110, 0.003]],
        [[0.9, 260, 0.015], [2, 150, 0.006], [0.6, 160, 0.007]],
    ]
)


@pytest.mark.parametrize("units", [(1, 1, 1), (1, 1e-3, 1), (1, 1e3, 1)])
@pytest.mark.slow
def test_a_wide_coordinate_does_not_hide_a_narrow_one(units):
    losses, strict = PROVIDERS * units, Box(high=np.multiply([1, 200, 0.005], units))
    decision = decide(losses, strict, max_seconds=1)
    assert decision.tolerance == pytest.approx((0.026 - PROVIDERS[..., 2].mean()) / 100)
    if units[1] > 1:  # the miss is below the widest coordinate's rounding
        assert decision.approachable is None
        assert "comparable units" in str(decision)
    else:
        check_witness(losses, strict, decision)
    assert decide(losses, Box(high=np.multiply([1, 200, 0.01], units)), max_seconds=1).approachable is not False


def test_constant_coordinates_leave_a_tolerance():
    losses = PROVIDERS * [0, 1, 0] + [0, 0, 0.1]
    assert decide(losses, Box(high=[0, 200, 0.1])).approachable
    assert decide(losses, Box(high=[0, 200, 0.05])).approachable is False
    assert decide(np.zeros((2, 3, 2)), Orthant(2)).approachable


def test_a_set_known_by_its_support_gives_the_same_answer():
    losses = np.random.default_rng(0).random((4, 3, 2))
    own = ConvexSet(2, support=lambda a: a.sum() / 2 + np.linalg.norm(a) / 100)
    check_witness(losses, own, decision := decide(losses, own, tight=True))
    assert decision.lower == pytest.approx(decide(losses, Ball([0.5] * 2, 0.01), tight=True).lower, abs=1e-3)


def test_a_game_too_large_is_said_to_be_open():
    losses, target = knife_edge(70, 70, 3, seed=0)
    decision = decide(losses, target, tolerance=1e-4)
    assert (decision.approachable, decision.lower) == (None, 0)
    assert "at most 64" in str(decision)
    assert "ran out of time" in decide(*knife_edge(12, 12, 3, seed=0), tolerance=1e-4, max_seconds=0.05).method
    assert decide(losses, Ball([0, 0, 0], 0.5)).approachable
    assert decide(losses, Ball([1, 0, 0], 0.5)).approachable is False
    with pytest.raises(TypeError, match="approachable"):
        bool(decision)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: decide(np.ones((2, 2, 3)), Orthant(2)), "3 coordinates"),
        (lambda: decide([1, 2], Orthant(1)), "axes"),
        (lambda: decide([[1, np.nan]], Orthant(1)), r"entry \[0, 1\]"),
        (lambda: decide(np.eye(2), [0.5]), "must be a set"),
        (lambda: decide(np.eye(2), Orthant(1), tolerance=0), "at least"),
        (lambda: decide(np.ones((600, 600)), Orthant(1)), "600 × 600"),
        (lambda: decide(ExternalRegret(2), Orthant(2)), "table"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
