"""With no prices given, the past alone sets the range."""

import numpy as np
import pandas as pd
import pytest

import hannan
from hannan.rules import Hedge, Swap

VALUES = np.random.default_rng(0).lognormal(3, 0.4, 1200).round(2)
RULES = [{}, {"rule": "hedge"}, {"feedback": "sales"}, {"feedback": "sales", "rule": "tsallis"}]


def priced(values, **options):
    return hannan.price(pd.DataFrame({"value": values}), **options)


@pytest.mark.parametrize("options", [*RULES, {"feedback": "sales", "block": 40, "delay": 1}, {"cost": 12}])
def test_no_price_depends_on_its_own_value_or_a_later_one(options):
    posted = priced(VALUES, **options).table.price
    for row in 0, 1, 7, 300, 1199:
        other = priced(np.append(VALUES[:row], 5000 * VALUES[row:]), **options).table.price
        assert other[: row + 1].tolist() == posted[: row + 1].tolist()


@pytest.mark.parametrize("row", [0, 3, 600, 1199])
def test_a_huge_value_costs_next_to_nothing(row):
    result = priced(np.where(np.arange(VALUES.size) == row, 99999, VALUES))
    assert result.account.revenue > 0.97 * priced(VALUES).account.revenue
    assert 10 < result.next_price < 20
    assert "rests on 1 buyer" in str(result)
    assert result.account.bound.value is None


@pytest.mark.parametrize(("unit", "cost"), [(1, 0), (1e-4, 0), (1e9, 0), (1, 1e4)])
@pytest.mark.parametrize("options", RULES)
def test_it_earns_about_what_a_range_chosen_with_hindsight_does(unit, cost, options):
    values = cost + unit * VALUES
    account = priced(values, cost=cost, **options).account
    assert account.revenue > 0.9 * priced(values, cost=cost, prices=f"0:{values.max()}", **options).account.revenue
    assert account.bound.value is None or account.regret < account.bound.value


def test_the_range_follows_values_that_rise():
    account = priced(np.append(VALUES[:200], 50 * VALUES), rule=Swap(Hedge())).account
    assert 500 < account.next_price < 1000
    assert account.revenue > 0.7 * account.best_revenue
    assert account.expected_regret < account.bound.value


@pytest.mark.parametrize("options", [{}, {"feedback": "sales", "block": 7, "delay": 2}])
def test_a_state_goes_on_as_one_run_does(options, tmp_path):
    values = np.append(VALUES[:260], 50 * VALUES[260:])
    whole = priced(values, **options)
    for end in 21, 250, 281, 1000, 1200:
        result = priced(values[:end], state=tmp_path / "state", **options)
    assert result.table.price.tolist() == whole.table.price.tolist()
    seller = hannan.load(tmp_path / "state")
    seller.save(tmp_path / "live")
    seller = hannan.load(tmp_path / "live")
    assert seller.offer().price == whole.next_price
    for value in values[-400:]:
        seller.update(seller.offer(), value=value)
    assert 400 < seller.account.best_price < 1100
