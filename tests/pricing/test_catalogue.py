import json
import pickle

import numpy as np
import pandas as pd
import pytest

import hannan
from hannan.errors import InputError
from hannan.pricing import catalogue, replay
from tests.commands import run


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def shop(rows=600, column="product"):
    """Mugs earn most at 8, and kettles at 30."""
    rng = np.random.default_rng(0)
    is_mug = rng.random(rows) < 0.5
    price = np.where(is_mug, rng.choice([6, 8, 10], rows), rng.choice([20, 30, 40], rows))
    sold = price <= np.where(is_mug, 8.5, 32) * rng.lognormal(0, 0.05, rows)
    return pd.DataFrame({column: np.where(is_mug, "mug", "kettle"), "price": price, "sold": 1 * sold})


def buyers(centres, size, seed=0):
    rng = np.random.default_rng(seed)
    product = rng.permutation(np.arange(len(centres)).repeat(size))
    values = np.asarray(centres)[product] * rng.lognormal(0, 0.25, product.size)
    return pd.DataFrame({"product": [f"p{k}" for k in product], "value": values})


def test_each_product_of_a_log_gets_its_own_price_net_of_its_own_cost():
    log = shop()
    log.assign(cost=np.where(log["product"] == "mug", 2, 11)).to_csv("shop.csv", index=False)
    said = json.loads(run("price", "shop.csv", "--by", "product", "--json", "--out", "out.csv", "--report", "r.html"))
    out = pd.read_csv("out.csv")
    np.testing.assert_allclose(out.revenue, out.sold * (out.price - out.cost))
    each = {own["product"]["product"]: own for own in said["products"]}
    assert {name: (own["best_price"], own["next_price"], own["cost"]) for name, own in each.items()} == {
        "mug": (8, 8, 2),
        "kettle": (30, 30, 11),
    }
    assert said["revenue"] == pytest.approx(out.revenue.sum())
    assert each["mug"]["buyers"] == (out["product"] == "mug").sum()
    assert said.keys() >= hannan.price(log, by=[]).to_dict().keys()
    assert "kettle" in run("price", "shop.csv", "--by", "product")


@pytest.mark.parametrize("feedback", ["sales", "bids"])
@pytest.mark.parametrize(("spread", "share"), [(0.1, 0.5), (0.8, 1.0)])
def test_sharing_beats_separate_sellers(feedback, spread, share):
    table = buyers(20 * np.random.default_rng(1).lognormal(0, spread, 60), 60)
    ours = hannan.price(table, by="product", prices="2.5:50:2.5", feedback=feedback).account
    apart = [
        replay(own.value, "2.5:50:2.5", feedback=feedback, seed=k)
        for k, (_, own) in enumerate(table.groupby("product"))
    ]
    assert ours.best_revenue == pytest.approx(sum(own.best_revenue for own in apart))
    assert ours.regret < (share if feedback == "sales" else 1.05) * sum(own.regret for own in apart)


def test_a_new_product_starts_from_its_family():
    seller, rng = hannan.Seller("2:60:2", by=["kind", "sku"], seed=0), np.random.default_rng(0)
    for t in range(2400):
        kind, usual = (("mug", 10), ("kettle", 45))[t % 2]
        offer = seller.offer(product=(kind, t % 40))
        seller.update(offer, sold=offer.price <= usual * rng.lognormal(0, 0.15))
    assert 6 <= seller.offer(product={"kind": "mug", "sku": "new"}).price <= 10
    assert 32 <= seller.offer(product=("kettle", "new")).price <= 44


def test_a_product_unlike_the_rest_still_finds_its_price():
    table = pd.concat([buyers([10] * 40, 50), pd.DataFrame({"product": "odd", "value": [41.0] * 600})])
    posted = hannan.price(table, by="product", prices="2:50:2", feedback="sales").table.price
    assert (posted[-200:] == 40).mean() > 0.9


@pytest.mark.parametrize("prices", ["range", "min_price:max_price:1", None])
def test_each_product_keeps_to_its_own_range(prices):
    table = buyers([10, 100], 200)
    low = np.where(table["product"] == "p0", 5, 50)
    table = table.assign(min_price=low, max_price=3 * low, range=[f"{k}:{3 * k}" for k in low])
    posted = hannan.price(table, by="product", prices=prices, feedback="sales").table.price
    assert ((low <= posted) & (posted <= 3 * low)).all()


def test_without_a_range_a_new_product_starts_from_the_others():
    table = pd.concat([buyers([1000] * 5, 60), pd.DataFrame({"product": ["new"], "value": 1000.0})])
    assert 400 < hannan.price(table, by="product").table.price.iloc[-1] < 1100


def test_offers_that_are_open_together_are_drawn_with_the_stated_probabilities():
    seller = hannan.Seller("10:50:10", by="product", seed=0)
    offers = [seller.offer(product="mug") for _ in range(2000)][1:]
    for price, probability in {(offer.price, offer.probability) for offer in offers}:
        assert np.mean([offer.price == price for offer in offers]) == pytest.approx(probability, abs=0.04)
    assert len({offer.price for offer in offers}) > 2


@pytest.mark.parametrize(
    "options",
    [{"prices": "1:40", "feedback": "sales"}, {"prices": "1:40:1", "feedback": "sales", "rule": "tsallis"}, {}],
)
def test_a_state_goes_on_as_one_table_would(options):
    table = buyers([10, 20, 12], 300).assign(t=range(900))
    table.loc[700:720, "product"] = "a late one"
    whole = hannan.price(table, by="product", **options)
    hannan.price(table[:400], by="product", state="s", **options)
    hannan.price(table[300:850], state="s")
    resumed = hannan.price(table, state="s")
    pd.testing.assert_frame_equal(resumed.table, whole.table)
    assert resumed.to_dict()["products"] == whole.to_dict()["products"]
    assert hannan.load("s").offer(product="a late one").price == whole.next_price["a late one"]


def test_a_live_seller_agrees_with_a_table_across_a_save():
    table = buyers([10, 20, 12], 100)
    table["cost"] = np.where(table["product"] == "p1", 3, 0)
    expected = hannan.price(table, by="product", prices="1:40", feedback="sales").table.price
    seller = hannan.Seller("1:40", by="product", seed=0)
    for name in "p0", "p1", "p2":
        seller.add(name, cost=3 if name == "p1" else None)
    for row in table.itertuples():
        offer = seller.offer(product=row.product)
        if row.Index == 150:
            seller.save("s")
            seller = pickle.loads(pickle.dumps(hannan.load("s")))
            assert seller.account.buyers == 150
        assert offer.price == expected[row.Index]
        seller.update(offer, sold=row.value >= offer.price)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda seller: seller.offer(), "Name the product"),
        (lambda seller: seller.offer("cart", product="kettle"), "another product"),
        (lambda seller: seller.add("mug", cost=2), "already has"),
        (lambda seller: seller.add("kettle", cost=99), "No price is above"),
        (lambda seller: seller.offer(product="kettle"), "more than 1 products"),
    ],
)
def test_a_refused_call_changes_nothing(call, message, monkeypatch):
    monkeypatch.setitem(catalogue.MOST_PRODUCTS, "sales", 1)
    seller = hannan.Seller("5:50", by="product")
    seller.offer("cart", product="mug")
    with pytest.raises(InputError, match=message):
        call(seller)
    assert (seller.pending, list(seller.account.products)) == (["cart"], ["mug"])


def test_a_cost_cannot_change_within_a_table_or_a_state():
    log = shop(60).assign(t=range(60), cost=1.0)
    with pytest.raises(InputError, match="another value in an earlier row"):
        hannan.price(log.assign(cost=log.t // 30), by="product")
    hannan.price(log[:30], by="product", state="s")
    with pytest.raises(InputError, match="another cost or range"):
        hannan.price(log[30:].assign(cost=2.0), state="s")


@pytest.mark.parametrize(
    "table",
    [
        shop(column="title"),
        shop(column="ref").assign(ref=lambda log: 100 + (log.ref == "mug")),
        shop().assign(product=["a", "b"] * 300),
        pd.DataFrame({"what": ["a", "b"] * 200, "price": 10, "sold": [1, 0] * 150 + [0, 1] * 50}),
        buyers([10, 20], 100).rename(columns={"product": "thing"}),
    ],
)
def test_several_products_are_asked_about_under_any_name(table):
    with pytest.raises(InputError, match=f"--by {table.columns[0]} .* --by none"):
        hannan.price(table)
    assert hannan.price(table, by="none").account.buyers == len(table)


def test_labels_that_do_not_matter_are_not_asked_about():
    rng, log = np.random.default_rng(0), shop(2000).drop(columns="product")
    log = log.assign(**{f"label {size}": [f"x{k}" for k in rng.integers(size, size=2000)] for size in (2, 30, 900)})
    assert hannan.price(log).account.buyers == 2000


@pytest.mark.parametrize("by", [[], ["product"]])
def test_counts_give_what_their_offers_would(by):
    log = shop()
    counts = log.groupby(["product", "price"], as_index=False).agg(visitors=("sold", "size"), sold=("sold", "sum"))
    ours, theirs = (hannan.price(table, by=by, cost=1) for table in (counts, log))
    for name in "buyers", "sales", "revenue", "best_revenue":
        assert getattr(ours.account, name) == pytest.approx(getattr(theirs.account, name))
    assert list(ours.table.revenue) == list(counts.sold * (counts.price - 1))
    assert not by or ours.next_price == theirs.next_price


def test_daily_counts_restart_for_a_shift_and_not_for_one_odd_day():
    rng = np.random.default_rng(0)
    days = pd.DataFrame({"day": range(90), "price": [10, 12, 14] * 30, "visitors": 5000})
    rates = np.where(days.day == 40, 2, 1) * np.resize([0.03, 0.028, 0.01], 90)
    steady = hannan.price(days.assign(sold=rng.binomial(5000, rates)), state="s").account
    assert (steady.restarts, steady.best_price) == (0, 12)
    later = days.assign(day=days.day + 90, sold=rng.binomial(5000, 0.08, 90))
    shifted = hannan.price(later, state="s").account
    assert (shifted.restarts, shifted.leading_price) == (1, 14)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"sold": [3, 4]}, "Name it with --visitors"),
        ({"sold": [3, 9], "visitors": [5, 5]}, "9 sold to 5"),
        ({"sold": [3, 4], "visitors": [5, 5.5]}, "not a count"),
        ({"sold": [3, 4], "visitors": [5, None]}, "visitors"),
    ],
)
def test_bad_counts_are_named(columns, message):
    with pytest.raises(InputError, match=message):
        hannan.price(pd.DataFrame({"price": [5, 6]} | columns))


def test_bursts_set_off_few_restarts():
    rng = np.random.default_rng(0)
    present = rng.random(60_000) < np.where(np.arange(60_000) // 700 % 2, 0.45, 0.8)
    sales = replay(present * rng.lognormal(3, 0.5, 60_000), "2:50:2")
    assert sales.restarts <= 2
    assert sales.revenue > 0.95 * sales.best_revenue
