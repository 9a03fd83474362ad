"""What combiners, sellers and calibrators do alike."""

import copy
import pickle
from datetime import date

import pytest

import hannan
from hannan.forecast.state import live as saving

DAY = date(2024, 1, 1)


@pytest.fixture(params=["combiner", "seller", "calibrator"])
def make(request):
    return {
        "combiner": lambda **options: hannan.Combiner(2, rule="mlpol", **options),
        "seller": lambda **options: hannan.Seller("1:5:1", **options),
        "calibrator": hannan.Calibrator,
    }[request.param]


def issue(learner, key):
    if isinstance(learner, hannan.Seller):
        return learner.offer(key).price
    return learner.predict([1.0, 2.0] if isinstance(learner, hannan.Combiner) else 0.3, key)


def settle(learner, key):
    learner.update(key=key, **{"sold" if isinstance(learner, hannan.Seller) else "outcome": True})


def reloaded(learner, path):
    learner.save(path)
    return hannan.load(path)


@pytest.mark.parametrize("key", [DAY, ("north", DAY), 7, None])
def test_a_key_is_the_same_key_after_loading(make, key, tmp_path):
    if key is None and isinstance(make(), hannan.Seller):
        key = "offer-0"
    issue(learner := make(), key)
    issue(learner := reloaded(learner, tmp_path / "a"), key)
    assert len(reloaded(learner, tmp_path / "a").pending) == 1
    settle(learner, key)
    with pytest.raises(hannan.InputError, match="Each is settled once"):
        settle(learner, key)


def test_keys_that_saving_would_merge_are_refused_and_both_still_wait(make, tmp_path):
    issue(learner := make(), DAY)
    issue(learner, "2024-01-01")
    with pytest.raises(hannan.InputError, match="saved as the same text"):
        learner.save(tmp_path / "a")
    assert learner.pending == [DAY, "2024-01-01"]
    assert not (tmp_path / "a").exists()


def test_a_file_in_which_two_keys_were_merged_opens_with_both(tmp_path):
    issue(learner := hannan.Combiner(2, rule="mlpol"), DAY)
    issue(learner, "2024-01-01")
    saving.save(learner._log.snapshot(), tmp_path / "a", False)
    assert hannan.load(tmp_path / "a").pending == [("2024-01-01", "earlier"), "2024-01-01"]


def test_beyond_max_open_the_oldest_expires(make, tmp_path):
    learner = make(max_open=3)
    for key in (0, 1, 2, 3, 4, 4):
        issue(learner := reloaded(learner, tmp_path / "a") if key == 3 else learner, key)
    assert (learner.pending, learner.expired) == ([2, 3, 4], 2)
    with pytest.raises(hannan.InputError, match="The oldest 2 expired"):
        settle(learner, 0)
    with pytest.raises(hannan.InputError, match="hashable"):
        issue(learner, [])


def test_a_combiners_default_limit_grows_with_its_series():
    few, many = hannan.Combiner(2, rule="mlpol", history=10), hannan.Combiner(2, rule="mlpol")
    for key in range(100_100):
        few.predict({"0": 1.0, "1": 2.0}, key)
        many.predict({"0": 1.0, "1": 2.0}, key, series=key % 2000)
    assert (len(few.pending), few.expired, many.expired) == (100_000, 100, 0)


def test_threads_may_share_a_learner(make, eager_threads, tmp_path):
    learner = make()

    def work(thread):
        for turn in range(1500):
            issue(learner, (thread, turn))
            if turn % 3:
                settle(learner, (thread, turn))
            if turn % 500 == 499:
                twin = [copy.copy, copy.deepcopy, lambda _: pickle.loads(pickle.dumps(learner))][turn // 500](learner)
                settle(twin, (thread, 0))
                learner.save(tmp_path / "a")

    list(eager_threads.map(work, range(4)))
    assert sorted(learner.pending) == [(thread, turn) for thread in range(4) for turn in range(0, 1500, 3)]


def test_each_thread_gets_its_own_series_forecasts(eager_threads):
    def run(learner, series):
        forecasts = []
        for turn in range(2000):
            forecasts.append(learner.predict({"a": series + turn % 3, "b": series + 1.0}, series, series=series))
            learner.update(series + 0.5, series)
        return forecasts

    shared, everyone = hannan.Combiner(rule="mlpol", history=10), [100, 200, 300, 400]
    found = list(eager_threads.map(lambda series: run(shared, series), everyone))
    assert found == [run(hannan.Combiner(rule="mlpol"), series) for series in everyone]
