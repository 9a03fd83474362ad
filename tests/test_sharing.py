"""Every learner can be copied, pickled and shared between threads. tests/online has the three that take keys."""

import copy
import pickle
from contextlib import suppress

import numpy as np
import pytest

import hannan
from hannan import approach, games, rules
from hannan.calibration import Forecaster
from hannan.integrations.river import CombiningRegressor
from hannan.structured import ContextTree, Router

TABLE = np.random.default_rng(0).normal(size=(3, 4, 2))
EDGES = [(0, 1), (0, 2), (1, 2), (1, 3), (2, 3)]
COPIES = {"copy": copy.copy, "deepcopy": copy.deepcopy, "pickle": lambda thing: pickle.loads(pickle.dumps(thing))}


def row(turn, size):
    return np.arange(1, size + 1) * (turn + 1) * 0.37 % 1


def calibrated_player():
    player = games.CalibratedPlayer()
    player.join(np.eye(2), np.random.default_rng(0))
    return player


# For each: how to make it, what it says now, and how to end a round.
LEARNERS = {
    "Learner": (
        lambda: rules.Learner(rules.Swap("hedge"), 4, seed=0),
        lambda it: [*it.weights(), it.sample(), it.regret],
        lambda it, turn: it.update(row(turn, 4)),
    ),
    "Aggregator": (
        lambda: rules.Aggregator(hannan.losses.TableLoss(1 - np.eye(2)), 3),
        lambda it: [it.predict([0, 1, 1]), it.bound],
        lambda it, turn: it.update(turn % 2),
    ),
    "Forecaster": (
        lambda: Forecaster(seed=0),
        lambda it: [*it.predict(), it.error],
        lambda it, turn: it.update(turn % 2),
    ),
    "CalibratedPlayer": (
        calibrated_player,
        lambda it: [*it.strategy(), it.error],
        lambda it, turn: it.observe(np.eye(2)[turn % 2]),
    ),
    "Router": (
        lambda: Router(EDGES, 0, 3, seed=0),
        lambda it: [*it.flows(), it.sample()[0], it.cost, it.regret],
        lambda it, turn: it.update(row(turn, 5)),
    ),
    "ContextTree": (
        lambda: ContextTree(3),
        lambda it: [it.predict(), it.code_length],
        lambda it, turn: it.update(turn % 3 % 2),
    ),
    "Approacher": (
        lambda: approach.Approacher(TABLE, approach.Box(high=[-0.5, -0.5]), approach.Exponential(), seed=0),
        lambda it: [*it.weights(), it.sample(), it.distance],
        lambda it, turn: it.update(turn % 4),
    ),
    "InternalRegret": (
        lambda: approach.Approacher(approach.InternalRegret(3), approach.Orthant(9)),
        lambda it: [*it.weights(), it.distance],
        lambda it, turn: it.update(row(turn, 3)),
    ),
    **{
        kind.__name__: (
            lambda kind=kind: kind(approach.Ball([0, 0], 1)),
            lambda it: [*it.point(), it.regret],
            lambda it, turn: it.update(row(turn, 2)),
        )
        for kind in (approach.GradientDescent, approach.BlackwellLearner)
    },
    "CombiningRegressor": (
        lambda: CombiningRegressor(rule="mlpol"),
        lambda it: [it.predict_one({"a": 0.0, "b": 1.0})],
        lambda it, turn: it.learn_one(dict(zip("ab", row(turn, 2), strict=True)), 0.3),
    ),
}
ASKED_FIRST = ["Aggregator", "Forecaster", "CalibratedPlayer"]  # these refuse an outcome that has no forecast


def play(name, learner, turns):
    _, ask, end_round = LEARNERS[name]
    said = []
    for turn in turns:
        said.append(ask(learner))
        end_round(learner, turn)
    return said


@pytest.mark.parametrize("how", COPIES)
@pytest.mark.parametrize("name", LEARNERS)
def test_a_copy_goes_on_alike_and_alone(name, how):
    original = LEARNERS[name][0]()
    play(name, original, range(5))
    twin = COPIES[how](original)
    assert play(name, twin, range(5, 40)) == play(name, original, range(5, 40))


@pytest.mark.parametrize("name", [name for name in LEARNERS if name not in ASKED_FIRST])
def test_threads_lose_no_round(name, eager_threads):
    """Every round is the same, so their order does not matter."""
    make, _, end_round = LEARNERS[name]
    shared, alone = make(), make()

    def work(learner):
        for _ in range(250):
            end_round(learner, 1)
        return COPIES["pickle"](learner)

    list(eager_threads.map(work, [shared] * 4))
    list(map(work, [alone] * 4))
    assert play(name, shared, [2]) == play(name, alone, [2])


@pytest.mark.parametrize("name", ASKED_FIRST)
def test_threads_settle_each_forecast_once(name, eager_threads):
    make, ask, end_round = LEARNERS[name]
    shared, alone = make(), make()

    def work(_):
        settled = 0
        for _ in range(250):
            ask(shared)
            with suppress(hannan.InputError):  # another thread has settled it
                end_round(shared, 1)
                settled += 1
        return settled

    play(name, alone, [1] * sum(eager_threads.map(work, range(4))))
    assert play(name, shared, [2]) == play(name, alone, [2])


def test_threads_may_share_a_table_game(eager_threads):
    game = approach.Approacher(TABLE, approach.Orthant(2)).game
    directions = np.random.default_rng(1).normal(size=(4, 300, 2))

    def answer(own):
        return [game.respond(direction).tolist() for direction in own]

    assert list(eager_threads.map(answer, directions)) == list(map(answer, directions))
