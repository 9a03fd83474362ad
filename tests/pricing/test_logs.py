"""Prices that someone else chose, spread anyhow."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import hannan

BUYERS = stats.lognorm(0.4, scale=np.exp(3))  # the best price earns 11.5 a buyer


def earns(price):
    return price * BUYERS.sf(price)


def scattered(rows, seed=0):
    rng = np.random.default_rng(seed)
    prices = rng.uniform(10, 40, rows).round(2)
    return pd.DataFrame({"price": prices, "sold": rng.lognormal(3, 0.4, rows) >= prices})


def counted(*prices):
    rows = [(price, offer < sales) for price, offers, sales in prices for offer in range(offers)]
    return pd.DataFrame(rows, columns=["price", "sold"]).sample(frac=1, random_state=0)


@pytest.mark.parametrize("prices", [None, "10:40:1"])
@pytest.mark.parametrize("rows", [500, 20_000])
def test_a_log_of_many_prices_gives_a_price_near_the_best(rows, prices):
    for seed in range(5):
        log = scattered(rows, seed)
        account = hannan.price(log, prices=prices).account
        assert min(map(earns, (account.next_price, account.leading_price, account.best_price))) > 10
        assert account.best.revenue == pytest.approx(11.5, rel=0.2)
        assert account.revenue == pytest.approx(log.price @ log.sold)


def test_a_seller_goes_on_well_from_a_log():
    seller = hannan.Seller("10:40:1", seed=0)
    for price, sold in scattered(300).itertuples(index=False):
        seller.observe(price, sold)
    posted = []
    for value in BUYERS.rvs(5000, random_state=0):
        seller.update(offer := seller.offer(), value=value)
        posted.append(offer.price)
    assert earns(np.array(posted)).mean() > 11


@pytest.mark.parametrize("lucky", [(100, 1, 1), (100, 3, 1), (1e6, 1, 1)])
def test_one_lucky_sale_does_not_decide(lucky):
    result = hannan.price(counted((10, 1000, 600), (20, 1000, 400), lucky))
    assert (result.account.best_price, result.account.leading_price) == (20, 20)
    assert result.account.best_revenue == pytest.approx(16_000, rel=0.01)
    assert "may earn more than 20, but has too few sales" in repr(result)


def test_a_high_price_with_enough_sales_does_decide():
    account = hannan.price(counted((10, 1000, 600), (20, 1000, 400), (100, 30, 10))).account
    assert (account.best_price, account.next_price) == (100, 100)


@pytest.mark.parametrize(
    ("log", "prices", "best"),
    [
        ([(9.99, 500, 450), (19.99, 500, 400), (29.99, 500, 100)], "10:30:10", 20),
        ([(9.99, 500, 450), (19.99, 500, 400), (20, 1, 0), (29.99, 500, 100)], "10:30:10", 20),
        ([(9.99, 500, 450), (19.99, 500, 400), (20, 500, 100), (29.99, 500, 50)], "10:30:10", 10),
        ([(9.99, 500, 450), (19.99, 500, 400), (29.99, 500, 350)], "10:30:10", 30),
        ([(10, 500, 300), (20, 500, 200), (1000, 5, 0)], "10:1000:10", 20),
    ],
)
def test_an_allowed_price_is_judged_by_the_logged_ones_around_it(log, prices, best):
    assert hannan.price(counted(*log), prices=prices).account.leading_price == best


@pytest.mark.parametrize("prices", [None, "0.04:40:0.04"])
def test_a_state_regroups_as_its_log_brings_more_prices(prices, tmp_path):
    log = scattered(6000).sort_values("price", ascending=False, kind="stable")
    for rows in 500, 3000, 6000:
        result = hannan.price(log[:rows], prices=prices, state=tmp_path / "state")
    account = hannan.load(tmp_path / "state").account
    assert "close ones are judged together" in repr(result)
    assert account.model.counts[:2].sum(1).tolist() == [6000, log.sold.sum()]
    assert earns(account.leading_price) > 10
    assert account.revenue == pytest.approx(log.price @ log.sold)
