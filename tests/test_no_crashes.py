"""Compiled code checks no bounds, so whatever could make it overrun an array must be refused before it runs."""

import copy
import gc
import pickle
import sys
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import hannan
from hannan import approach, games, losses, pricing, rules
from hannan.calibration import Forecaster
from hannan.forecast import engine
from hannan.forecast.state import log
from hannan.structured import ContextTree, Router

X, Y = np.random.default_rng(0).random((20, 3)), np.random.default_rng(1).random(20)
TABLE = np.random.default_rng(2).normal(size=(3, 4, 2))

USES_OF_A_RULE = {
    "play": lambda rule: rules.play(rule, X),
    "swap": lambda rule: rules.play(rules.Swap(rule), X),
    "combine": lambda rule: hannan.combine(X, Y, rule=rule),
    "Combiner": lambda rule: hannan.Combiner(3, rule=rule).predict(X[0]),
    "replay": lambda rule: pricing.replay(Y, [0.2, 0.5], feedback="bids", rule=rule),
    "Forecaster": lambda rule: Forecaster(rule=rule).predict(),
    "self_play": lambda rule: games.self_play(X, rule, 2),
}


class Overrunning(NamedTuple):
    totals: np.ndarray = rules.PER_EXPERT

    def weigh(self, slot, awake, out):
        out[0] = self.totals[slot, out.size]

    def learn(self, slot, awake, played, losses, incurred):
        pass


class Lookup(NamedTuple):
    """Square loss, times a factor from a table."""

    factors: np.ndarray

    def cost(self, forecast, outcome):
        return self.factors[0, 1] * (forecast - outcome) ** 2

    def slope(self, forecast, outcome):
        return self.factors[0, 1] * 2 * (forecast - outcome)


@pytest.mark.parametrize("use", USES_OF_A_RULE)
def test_a_rule_that_already_has_state_is_refused(use):
    started = rules.Learner("hedge", 1).rule
    for rule in (started, rules.MLPoly(peak=np.ones(1)), rules.Hedge(learning_rate=started.learning_rate)):
        with pytest.raises(hannan.InputError, match="already has state"):
            USES_OF_A_RULE[use](rule)


def test_a_pickled_rule_is_still_new():
    rule = rules.Hedge(eta=0.5)
    assert (rules.play(pickle.loads(pickle.dumps(rule)), X).played == rules.play(rule, X).played).all()


@pytest.mark.parametrize("use", ["play", "swap", "combine"])
def test_a_wrong_index_in_a_users_rule_raises(use):
    with pytest.raises(IndexError):
        USES_OF_A_RULE[use](Overrunning())


def test_a_wrong_index_in_a_users_loss_raises():
    assert losses.costs(Lookup(np.full((1, 2), 3.0)), 1, 3) == 12
    with pytest.raises(IndexError):
        losses.costs(Lookup(np.ones((1, 1))), 1, 3)


@pytest.mark.slow
def test_an_array_in_a_users_loss_is_not_freed_too_soon():
    factors = np.ones((1, 2))
    references = sys.getrefcount(factors)
    scores = hannan.combine(X, Y, rule="mlpol", loss=Lookup(factors)).expert_scores
    assert list(scores.values()) == pytest.approx(((X - Y[:, None]) ** 2).mean(0))
    gc.collect()
    assert sys.getrefcount(factors) == references


@pytest.mark.parametrize("writeable", [True, False])
@pytest.mark.slow
def test_threads_read_a_users_array_in_its_own_memory_order(writeable, monkeypatch):
    factors = np.asfortranarray([[0.0, 1.0], [-1.0, 0.0]])
    factors.flags.writeable = writeable
    table = pd.DataFrame(X).assign(y=Y, series=np.arange(20) % 2, time=np.arange(20) // 2)
    expected = hannan.combine(table, rule="mlpol").forecast
    monkeypatch.setattr(engine, "workers", lambda cells: 2)
    assert np.allclose(hannan.combine(table, rule="mlpol", loss=Lookup(factors)).forecast, expected)


def test_levels_are_broadcast_or_refused():
    pinball = losses.Pinball(0.5)
    assert losses.costs(pinball, np.zeros((2, 2)), 1, [0.1, 0.9]).tolist() == [[0.1, 0.9]] * 2
    for levels in ([], [0.1, 0.5, 0.9]):
        with pytest.raises(hannan.InputError, match="do not fit"):
            losses.slopes(pinball, [0, 0], 1, levels)


@pytest.mark.parametrize("vector", [np.ones(0), np.ones(1), np.ones(6), np.ones((2, 1))], ids=np.shape)
def test_a_direction_of_the_wrong_shape_is_refused(vector):
    class Misdirected(approach.Projection):
        def aim(self, average):
            return vector

    for game, dimension in ((TABLE, 2), (approach.InternalRegret(2), 4)):
        with pytest.raises(hannan.InputError, match="must have shape"):
            approach.Approacher(game, approach.Orthant(dimension), Misdirected())
    with pytest.raises(hannan.InputError, match="must have shape"):
        approach.Cone(np.eye(2)).nearest(vector)


@pytest.mark.parametrize("form", [sparse.csr_array, sparse.csc_array])
def test_a_sparse_matrix_with_an_index_out_of_range_is_refused(form):
    with pytest.raises(hannan.InputError, match="not a valid sparse matrix"):
        hannan.solve(form(([1.0], [10**8], [0, 1, 1]), shape=(2, 2)))


def test_a_mask_hides_no_bit_from_the_check():
    with pytest.raises(hannan.InputError, match="Bit 1 is 200"):
        ContextTree(0).run(np.ma.masked_greater([1, 200], 1))


def test_a_swap_of_a_swap_needs_a_fixed_grid():
    with pytest.raises(hannan.InputError, match="Give a list of prices"):
        hannan.Seller("0:1", feedback="bids", rule=rules.Swap(rules.Swap("hedge")))


def test_the_sizes_that_compiled_code_relies_on_cannot_be_changed():
    learner = rules.Learner("hedge", 2)
    for owner, name in ((ContextTree(2), "depth"), (Forecaster(), "outcomes"), (learner, "regrets"), (learner, "rule")):
        with pytest.raises(AttributeError):
            setattr(owner, name, 20)

    router = Router([(0, 1), (0, 1)], 0, 1)
    router.edges.pop()
    with pytest.raises(hannan.InputError, match="a row of 2 costs"):
        router.update([1.0])

    result = hannan.combine(X, Y, rule="mlpol")
    result.experts.pop()
    assert np.allclose((result.weights * X).sum(1), result.forecast)


def go_on(combiner):
    forecasts = [combiner.predict({"0": 1.0 + t % 3, "1": 2.0}, t) for t in range(200)]
    for t in range(200):
        combiner.update(1.5, t)
    return [*forecasts, combiner.predict([1.0, 2.0])]


def test_a_combiner_that_refuses_to_grow_is_as_it_was():
    combiner = hannan.Combiner(2, rule=rules.Hedge(prior=[1, 2]))
    combiner.predict([1.0, 2.0], "a"), combiner.predict([1.0, 2.0], "b")
    twin = copy.copy(combiner)
    for _ in range(2):
        with pytest.raises(hannan.InputError, match="prior"):
            combiner.predict({"0": 1.0, "1": 2.0, "new": 3.0}, "c")
    assert go_on(combiner) == go_on(twin)


def test_a_combiner_that_is_interrupted_while_it_grows_is_as_it_was(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    combiner = hannan.Combiner(2, rule="mlpol")
    combiner.predict([1.0, 2.0], "a"), combiner.predict([1.0, 2.0], "b")
    twin = copy.copy(combiner)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(log.Stream, "grown", interrupt)
        combiner.predict({"0": 1.0, "1": 2.0, "new": 3.0}, "c")
    assert go_on(combiner) == go_on(twin)


def test_a_combiner_that_grows_during_its_own_call_raises():
    class Reentering:
        def __float__(self):
            for key in range(50):
                combiner.predict([1.0, 2.0], key)
            return 1.0

    combiner = hannan.Combiner(2, rule="mlpol")
    combiner.predict([1.0, 2.0], "a")
    with pytest.raises(IndexError, match="middle of another call"):
        combiner.predict({"0": Reentering(), "1": 2.0}, "b")
    assert combiner.pending == ["a", *range(50)]
