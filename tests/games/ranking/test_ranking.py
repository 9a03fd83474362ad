"""The lottery, the order, the ratings, the intervals and the cycles."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog

from benchmarks.ranking import battle_log, logistic_ratings, true_rates
from hannan import InputError, rank
from hannan.games.ranking.lottery import maximal_lottery

CIRCLE = np.array([[0, 60, 20], [40, 0, 70], [80, 30, 0]])


def by_agent(ranking, field):
    return np.array([getattr(each, field) for each in sorted(ranking.ranking, key=lambda each: int(each.name))])


def degenerate_margins(seed):
    """Few distinct margins and many ties, so that there is seldom just one maximal lottery."""
    random = np.random.default_rng(seed)
    n = random.integers(2, 12 if seed % 4 else 45)
    upper = np.triu(random.integers(-2, 3, (n, n)) * (random.random((n, n)) < random.random()), 1)
    return (upper - upper.T) / 2


@settings(max_examples=150)
@given(st.integers(0, 10**6))
def test_the_lottery_is_maximal_and_of_greatest_entropy(seed):
    margins = degenerate_margins(seed)
    n = len(margins)
    lottery = np.bincount(*maximal_lottery(margins, np.arange(n)), n)

    def most(gains):
        return -linprog(-gains, margins, np.zeros(n), np.ones((1, n)), [1]).fun

    assert (lottery.sum(), (margins @ lottery).max()) == pytest.approx((1, 0), abs=1e-10)
    assert most(1.0 * (lottery == 0)) < 1e-9  # no maximal lottery plays another agent
    slopes = -np.log(lottery, where=lottery > 0, out=np.zeros(n))
    assert most(slopes) == pytest.approx(slopes @ lottery, abs=1e-7)  # and entropy rises towards none


@settings(max_examples=60)
@given(st.integers(0, 10**6), st.booleans())
def test_copies_share_their_weight_and_move_nobody_else(seed, has_gaps):
    random, rates = np.random.default_rng(seed), 0.5 + degenerate_margins(seed) / 3
    n = len(rates)
    if has_gaps:
        is_missing = np.triu(random.random((n, n)) < 0.3, 2)
        rates[is_missing | is_missing.T] = np.nan
    agents = np.append(np.arange(n), [random.integers(n)] * 3)
    before, after = rank(rates), rank(rates[np.ix_(agents, agents)])
    if any(str(agents[-1]) in group for group in before.copies):
        return  # it had copies already, which must now share too
    weights, places = by_agent(after, "probability"), by_agent(after, "rank")
    assert np.bincount(agents, weights) == pytest.approx(by_agent(before, "probability"), abs=1e-9)
    assert (weights[n:] == weights[agents[-1]]).all()
    assert (places[n:] == places[agents[-1]]).all()
    assert [each.name for each in after.ranking if int(each.name) < n] == [each.name for each in before.ranking]


@given(st.integers(0, 10**6))
def test_who_beats_all_is_first_and_who_loses_to_all_is_last(seed):
    rates = np.pad(0.5 + degenerate_margins(seed) / 2, 1, constant_values=0.5)
    rates[0, 1:], rates[1:, 0], rates[:-1, -1], rates[-1, :-1] = 0.51, 0.49, 0.51, 0.49
    first, *_, last = rank(rates).ranking
    assert (first.name, first.probability, last.name, last.rank) == ("0", 1, str(len(rates) - 1), len(rates))


def test_a_pair_that_never_met_is_not_taken_as_even():
    rates = [[np.nan, 0.9, np.nan], [0.1, np.nan, 0.9], [np.nan, 0.1, np.nan]]
    assert by_agent(rank(rates), "probability").tolist() == [1, 0, 0]
    with pytest.raises(InputError, match="no battle links '0', '1' to '2', '3'"):
        rank(np.kron(np.eye(2), [[0, 7], [3, 0]]))


def test_ratings_are_those_of_logistic_regression():
    random = np.random.default_rng(0)
    log = battle_log(random, true_rates(random, 30, 1.0, 0.3), 20_000, popularity=1.0)
    ratings = {each.name: each.rating for each in rank(log, resamples=0).ranking}
    assert ratings == pytest.approx(logistic_ratings(log), abs=0.01)


def test_ratings_of_lopsided_records():
    assert by_agent(rank([[0, 10**9], [10, 0]], resamples=0), "rating") == pytest.approx([2600, -600])
    ranking = rank(50 * np.eye(30, k=1) + np.pad([[0, 0], [1, 0]], (0, 28)), resamples=0)
    assert (np.diff(by_agent(ranking, "rating")) < 0).all()
    assert "a weak prior keeps the ratings finite" in repr(ranking)


def test_intervals_narrow_with_more_battles_and_follow_the_seed():
    wins = np.array([[0, 6, 7], [4, 0, 6], [3, 4, 0]])
    few, many = rank(wins), rank(100 * wins)
    assert (by_agent(few, "rank_low").tolist(), by_agent(few, "rank_high")[1]) == ([1, 1, 1], 3)
    assert by_agent(many, "rank_low").tolist() == by_agent(many, "rank_high").tolist() == [1, 2, 3]
    assert ("partly luck" in repr(rank(wins // 2)), "partly luck" in repr(many)) == (True, False)
    assert rank(wins).to_dict() == few.to_dict()
    assert rank(wins / 10).ranking[0].rank_low is None
    assert rank(wins / 10, battles_per_pair=1000).ranking == many.ranking


@pytest.mark.slow
def test_intervals_cover_the_true_ranks():
    random, covered, widths = np.random.default_rng(0), [], []
    for _ in range(25):
        rates = true_rates(random, 6, 0.6, 0.3)
        truth = by_agent(rank(rates), "rank")
        for each in rank(battle_log(random, rates, 3000), resamples=100).ranking:
            covered.append(each.rank_low <= truth[int(each.name[-4:])] <= each.rank_high)
            widths.append(each.rank_high - each.rank_low + 1)
    assert np.mean(covered) >= 0.95
    assert np.mean(widths) < 3


def test_cycles():
    (cycle,) = rank(10 * CIRCLE).cycles
    assert cycle == (("1", "2", "0"), pytest.approx((0.7, 0.8, 0.6)), True)
    assert (rank(CIRCLE // 10).cycles[0].beyond_chance, rank(CIRCLE / 100).cycles[0].beyond_chance) == (False, None)
    ring = np.roll(np.eye(5), 1, 1)
    assert len(rank(80 * ring + 10 * ring.T).cycles[0].agents) == 5
    assert rank([[0, 6, 7], [4, 0, 6], [3, 4, 0]]).cycles == []


def test_noise_makes_cycles_but_none_beyond_chance():
    random = np.random.default_rng(1)
    ranking = rank(battle_log(random, true_rates(random, 60, 0.1, 0.0), 100_000), resamples=0)
    assert [cycle.beyond_chance for cycle in ranking.cycles] == [False] * 10


def test_time_and_ctrl_c_cut_only_the_resampling_short():
    calls = []

    def interrupt(share):
        calls.append(share)
        if len(calls) == 50:
            raise KeyboardInterrupt

    late, stopped = rank(CIRCLE // 10, max_seconds=0), rank(CIRCLE // 10, progress=interrupt)
    assert (late.stopped, late.ranking[0].rank_low, late.ranking[0].probability) == (
        "out of time",
        None,
        pytest.approx(0.5),
    )
    assert (stopped.stopped, stopped.resamples, stopped.ranking[0].rank_low) == ("interrupted", 50, 1)


@pytest.mark.parametrize("options", [{"resamples": 5}, {"battles_per_pair": 0}, {"max_seconds": -1}, {"seed": -1}])
def test_bad_options(options):
    with pytest.raises(InputError):
        rank(CIRCLE, **options)
