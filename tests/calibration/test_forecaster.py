"""The randomised forecaster, and the player built on it."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hannan
from benchmarks.calibration import contrary_errors
from hannan import games
from hannan.calibration import Forecaster, calibration_error

SHAPLEY = np.array([np.roll(np.eye(3), 1, 1), np.roll(np.eye(3), 1, 0)])


@pytest.mark.parametrize(
    ("outcomes", "on_top", "most"), [(2, False, 0.15), (2, True, 0.15), (3, False, 0.25), (3, True, 0.2)]
)
def test_the_error_falls_against_the_contrarian(outcomes, on_top, most):
    errors = list(contrary_errors(Forecaster(outcomes, seed=1, on_top=on_top), (100, 1000, 10_000)))
    assert errors[0] > errors[1] > errors[2]
    assert errors[2] < most


def test_on_each_grid_the_squared_error_is_what_swap_regret_allows():
    forecaster, sizes = Forecaster(seed=0), []
    for _ in range(1000):
        points, weights = forecaster.mixture()
        if len(points) not in sizes:
            sizes.append(len(points))
            played, happened = [], []
        outcome = int(weights @ points[:, 1] < 0.37)
        rule = forecaster._mixer.rule
        forecaster.update(outcome)
        played.append(weights)
        happened.append(np.eye(2)[outcome])
        swap = games.regrets(played, ((points - np.array(happened)[:, None]) ** 2).sum(2) / 2).swap
        counts = np.sum(played, 0)
        frequencies = np.transpose(played) @ np.array(happened) / np.maximum(counts, 1e-300)[:, None]
        distances = ((frequencies[:, None] - points) ** 2).sum(2)
        assert counts @ distances.diagonal() == pytest.approx(2 * swap + counts @ distances.min(1), abs=1e-7)
        assert swap <= rule.bound().value + 1e-9
    assert sizes == [3, 5, 9, 17]


@given(outcomes=st.integers(2, 3), seed=st.integers(0, 99))
def test_on_top_no_outcome_raises_the_weighted_regret_in_any_round(outcomes, seed):
    """Blackwell's condition, with the regrets counted afresh from the forecasts that were drawn."""
    forecaster, rng = Forecaster(outcomes, seed=seed, on_top=True), np.random.default_rng(seed)
    points, stated = forecaster._mixer.points, rng.dirichlet(np.ones(outcomes))
    moves, steps = points - points[:, None], forecaster._mixer.steps
    tail, head = np.nonzero(np.isclose(np.abs(moves).sum(2), 2 / steps))
    gains = (
        steps * ((points[tail, None] - np.eye(outcomes)) ** 2 - (points[head, None] - np.eye(outcomes)) ** 2).sum(2) / 2
    )
    regrets, counts, mixed = np.zeros(tail.size), np.zeros(len(points)), 0
    for _ in range(400):
        forecasts, weights = forecaster.mixture(stated)
        flows = np.maximum(regrets - 2 * np.sqrt(counts[tail]), 0)
        assert (weights[tail] * flows) @ gains == pytest.approx(0, abs=1e-9)
        drawn = ((points - forecaster.predict(stated)) ** 2).sum(1).argmin()
        forecaster.update(outcome := (weights @ forecasts).argmin())
        regrets += (tail == drawn) * gains[:, outcome]
        counts[drawn] += 1
        mixed += flows.any()
    assert mixed


def test_on_top_a_calibrated_forecast_is_seldom_changed():
    forecaster, rng, changed = Forecaster(3, seed=0, on_top=True), np.random.default_rng(0), 0
    for stated in rng.dirichlet([9, 5, 2], 3000):
        changed += forecaster.predict(stated).tolist() != stated.tolist()
        forecaster.update(rng.choice(3, p=stated))
    assert changed < 0.1 * 3000


def test_its_own_error_is_that_of_its_draws_and_it_pickles_midway():
    def play(forecaster, rounds):
        for _ in range(rounds):
            points, weights = forecaster.mixture()
            forecast = forecaster.predict()
            forecaster.update(outcome := (weights @ points).argmin())
            yield forecast, outcome

    forecaster = Forecaster(3, seed=2)
    early = list(play(forecaster, 50))
    twin = pickle.loads(pickle.dumps(forecaster))
    forecasts, outcomes = zip(*early, *play(twin, 1100), strict=True)
    assert twin.error == pytest.approx(calibration_error(forecasts, outcomes, bins=None))
    np.testing.assert_array_equal([forecast for forecast, _ in play(forecaster, 1100)], forecasts[50:])


@pytest.mark.slow
def test_calibrated_play_nears_the_correlated_equilibria_of_shapleys_game():
    gaps = []
    for rounds in 10, 1000, 10_000:
        players = [games.CalibratedPlayer(), games.CalibratedPlayer()]
        play = games.self_play(SHAPLEY, players, rounds)
        for regrets, player in zip(play.regrets, players, strict=True):
            assert regrets.swap <= rounds * player.error + 1e-9
        gaps.append(games.ce_gap(SHAPLEY, play.joint).gap)
        assert gaps[-1] <= max(player.error for player in players)
    assert gaps[0] > gaps[1] > gaps[2]
    assert gaps[2] < 0.05


@given(seed=st.integers(0, 99), rounds=st.integers(1, 80), sampled=st.booleans())
def test_swap_regret_is_at_most_the_calibration_error_in_any_game(seed, rounds, sampled):
    payoffs, player = np.random.default_rng(seed).integers(0, 2, (3, 3, 2, 2)), games.CalibratedPlayer()  # many ties
    play = games.self_play(
        payoffs, [player, games.CalibratedPlayer(), games.CalibratedPlayer()], rounds, seed if sampled else None
    )
    assert play.regrets[0].swap <= rounds * player.error / 2 + 1e-9


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Forecaster(1), "from 2 to 10"),
        (lambda: Forecaster().update(1), "Call predict first"),
        (lambda: Forecaster().predict(0.5), "on_top"),
        (lambda: Forecaster(3, on_top=True).predict([0.5, 0.5, 0.5]), "add up to 1"),
        (lambda: games.self_play(np.eye(11), [games.CalibratedPlayer(), "hedge"], 1), "they have 11"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(hannan.InputError, match=message):
        call()
