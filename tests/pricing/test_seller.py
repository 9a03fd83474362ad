import copy
import pickle
import shutil
from datetime import date
from pathlib import Path

import numpy as np
import pytest

import hannan
from hannan.pricing import replay

VALUES = np.random.default_rng(0).lognormal(3, 0.4, 1200)
KINDS = [{}, {"rule": "tsallis"}, {"feedback": "bids"}]


def sell(seller, values):
    posted = []
    for value in values:
        posted.append((offer := seller.offer()).price)
        if seller.terms.feedback == "bids":
            seller.update(offer, value=value)
        else:
            seller.update(offer, sold=bool(value >= offer.price))
    return posted


@pytest.mark.parametrize("kind", KINDS)
def test_a_seeded_run_repeats_across_saving_pickling_and_copying(kind, tmp_path):
    def saved(seller):
        seller.save(tmp_path / "seller")
        return hannan.load(tmp_path / "seller")

    seller, posted = hannan.Seller("5:50", cost=4, seed=3, **kind), []
    for values, move in zip(
        np.split(VALUES, [0, 250, 260, 700]),
        [saved, saved, saved, copy.deepcopy, lambda s: pickle.loads(pickle.dumps(s))],
        strict=True,
    ):
        posted += sell(seller, values)
        original, seller = seller, move(seller)
        sell(original, VALUES[:3])  # the copy shares nothing with it
    whole = replay(VALUES, "5:50", cost=4, seed=3, **kind)
    assert posted == whole.posted.tolist()
    assert posted != replay(VALUES, "5:50", cost=4, seed=4, **kind).posted.tolist()
    assert seller.account.revenue == pytest.approx(((whole.posted - 4) * (whole.posted <= VALUES)).sum())
    assert seller.account.next_price == seller.offer().price == whole.next_price


@pytest.mark.parametrize("kind", KINDS)
def test_offers_settle_late_out_of_order_or_never(kind, tmp_path):
    seller = hannan.Seller("5:50", seed=0, **kind)
    keys = ["a", 7, ("b", 2), date(2024, 1, 31), *range(100, 400)]
    offers = {key: seller.offer(key) for key in keys}
    assert seller.offer("a") == offers["a"]
    seller.save(tmp_path / "seller")
    seller = hannan.load(tmp_path / "seller")
    seller.abandon(key=7)
    for key in keys[3], keys[2], 399, "a":
        seller.update(key=key, value=60)
    seller.update(offers[100], value=0)
    assert seller.pending == list(range(101, 399))
    assert seller.account.buyers == 5
    assert seller.account.revenue == pytest.approx(sum(offers[key].price for key in (keys[3], keys[2], 399, "a")))


def test_memory_does_not_grow_with_the_rounds():
    seller, sizes = hannan.Seller([1, 2, 3], seed=0, max_open=50), []
    first = seller.offer()
    for _ in range(2):
        for _ in range(2000):
            seller.offer()
            sell(seller, [2])
        sizes.append(len(pickle.dumps(seller)))
    assert sizes[1] < sizes[0] + 20
    assert (len(seller.pending), seller.expired) == (49, 3952)
    with pytest.raises(hannan.InputError, match="3,952 expired"):
        seller.update(first, sold=True)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda seller, offer: seller.update(offer), "True or False"),
        (lambda seller, offer: seller.update(offer, sold="no"), "True or False"),
        (lambda seller, offer: seller.update(offer, sold=2), "True or False"),
        (lambda seller, offer: seller.update(offer, value=float("nan")), "runs from 0"),
        (lambda seller, offer: seller.update(offer, sold=True, value=0), "does not fit"),
        (lambda seller, offer: seller.update(offer._replace(price=99), sold=True), "not this one"),
        (lambda seller, offer: seller.update(offer.price, sold=True), "Name the offer"),
        (lambda seller, offer: seller.update(key="other", sold=True), "No offer with key 'other'"),
        (lambda seller, offer: seller.update(key="offer-0", sold=True), "settled once"),
        (lambda seller, offer: seller.offer([1]), "hashable"),
        (lambda seller, offer: seller.observe(2.5, "yes"), "True or False"),
        (lambda seller, offer: seller.observe(-1, True), "runs from 0"),
    ],
)
def test_a_refused_call_changes_nothing(call, message):
    seller = hannan.Seller([1, 2, 3], seed=0)
    sell(seller, [2, 2])
    offer, before = seller.offer(), pickle.dumps(seller)
    with pytest.raises(hannan.InputError, match=message):
        call(seller, offer)
    assert pickle.dumps(seller) == before


@pytest.mark.parametrize(
    ("prices", "options", "message"),
    [
        ([], {}, "Cannot read the prices"),
        (5, {}, "must be numbers"),
        ("5:x", {}, "Cannot read the prices"),
        ("1,000,2,500", {}, "no comma inside"),
        ("9,99,14,99", {}, "no comma inside"),
        (range(10**12), {}, "more than 1,000 prices"),
        ("5:1:1", {}, "LOW must be below HIGH"),
        ("1:5:0", {}, "STEP above 0"),
        ("0:1e15:1e-300", {}, "more than 1,000 prices"),
        ([-1, 2], {}, "Prices run from 0"),
        ([1, 2], {"cost": 2}, "No price is above the cost"),
        ([1, 2], {"cost": float("nan")}, "cost of a unit"),
        ([1, 2], {"feedback": "clicks"}, "bids .* or sales"),
        ([1, 2], {"rule": "hedge"}, "only sales seen"),
        ([1, 2], {"feedback": "bids", "rule": "imed"}, "is for sales"),
        ([1, 2], {"seed": -1}, "seed"),
        ([1, 2], {"max_open": 0}, "max_open"),
    ],
)
def test_bad_terms_are_named(prices, options, message):
    with pytest.raises(hannan.InputError, match=message):
        hannan.Seller(prices, **options)


def test_prices_posted_by_others_are_evidence_but_are_never_posted(tmp_path):
    seller = hannan.Seller([10, 20, 30], seed=0)
    sell(seller, [25] * 2)
    for price in [19.99, 24.99, 27.5] * 20:
        seller.observe(price, price <= 25)
    seller.save(tmp_path / "seller")
    seller = hannan.load(tmp_path / "seller")
    assert (seller.account.buyers, seller.account.leading_price) == (62, 20)
    posted = sell(seller, [25] * 200)
    assert set(posted) <= {10, 20, 30}
    assert posted.count(20) > 185


def test_a_save_never_overwrites_what_it_has_not_learned(tmp_path):
    path, seller = tmp_path / "seller", hannan.Seller([1, 2])
    seller.save(path)
    newer = hannan.load(path)
    sell(newer, [2])
    newer.save(path)
    for stale in seller, hannan.Seller([1, 2]), hannan.Calibrator():
        with pytest.raises(hannan.InputError, match="overwrite=True"):
            stale.save(path)
    with pytest.raises(hannan.InputError, match="would overwrite it"):
        newer.report(path)
    assert hannan.load(path).account.buyers == 1
    seller.save(path, overwrite=True)
    assert hannan.load(path).account.buyers == 0


def test_the_sample_file_still_loads_and_goes_on(tmp_path):
    """It was saved after `sell(seller, VALUES[:300])` and an offer under the key "late"."""
    fresh = hannan.Seller("5:50:5", cost=4, seed=1)
    sell(fresh, VALUES[:300])
    late = fresh.offer("late")
    loaded = hannan.load(shutil.copy(Path(__file__).with_name("seller.hannan"), tmp_path))
    assert loaded.offer("late") == pytest.approx(late)
    assert sell(loaded, VALUES[300:]) == sell(fresh, VALUES[300:])
