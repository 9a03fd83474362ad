import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import hannan
from tests.tables_of_forecasts import EXPERTS

NAMES = ["heat", "holiday", "offer"]
LIFTS = {"none": 1.0, "flyer": 1.1, "half price": 1.5}


def shops(seed=0, days=300, series=2):
    """Sales rise in the heat, fall on holidays and follow offers. The experts know none of it."""
    random, parts = np.random.default_rng(seed), []
    heat, holiday = random.normal(15, 8, days), random.random(days) < 0.05
    for k in range(series):
        offer = random.choice(list(LIFTS), days, p=[0.8, 0.1, 0.1])
        usual = 100 * 3**k * (1 + 0.02 * random.normal(size=(4, days)))
        y = usual[0] * (1 + 0.02 * np.maximum(heat - 20, 0)) * (1 - 0.5 * holiday) * [LIFTS[own] for own in offer]
        known = {"heat": heat, "holiday": np.where(holiday, "yes", "no"), "offer": offer}
        keys = {"shop": f"s{k}", "time": pd.date_range("2024-01-01", periods=days), "y": y}
        parts.append(pd.DataFrame(keys | known | dict(zip(EXPERTS, usual[1:], strict=True))))
    return pd.concat(parts).sort_values("time", kind="stable", ignore_index=True)


def combine(table, **options):
    return hannan.combine(table, **{"by": "shop", "experts": EXPERTS, "covariates": NAMES} | options)


@pytest.mark.parametrize("loss", ["square", "absolute"])
def test_numbers_flags_and_categories_are_learned(loss):
    table = shops()
    result, late = combine(table, loss=loss), table.index > 300
    plain = combine(table, covariates=None, loss=loss)
    errors, unaided = ((own.forecast / table.y - 1).abs() for own in (result, plain))
    for rows in (table.heat > 28, table.holiday == "yes", table.offer == "half price"):
        assert errors[late & rows].median() < 0.6 * unaided[late & rows].median()
    assert result.score < 0.7 * plain.score
    np.testing.assert_allclose((result.weights * table[EXPERTS]).sum(axis=1) + result.correction, result.forecast)


def test_the_result_says_what_each_contributed():
    table = shops().assign(noise=np.random.default_rng(1).normal(size=600))
    result = hannan.combine(table, covariates=[*NAMES, "noise"], by="shop")
    gains = result.covariate_gains
    assert result.experts == EXPERTS
    assert gains["offer"] == pytest.approx(1 - result.score / combine(table, covariates="heat,holiday,noise").score)
    assert min(gains[name] for name in NAMES) > 0.03 > 0.01 > abs(gains["noise"])
    assert result.to_dict()["covariate_gains"] == gains
    assert "Each covariate changed the RMSE by: heat" in str(result)


@pytest.mark.parametrize("kind", ["number", "flag", "category"])
def test_pure_noise_costs_next_to_nothing(kind):
    ratios = []
    for seed in range(10):
        table, random = shops(seed), np.random.default_rng(100 + seed)
        draws = {"number": random.normal(size=600), "flag": random.random(600) < 0.1}
        table["noise"] = draws.get(kind, random.choice(list("abcde"), 600))
        ratios.append(combine(table, covariates="noise").score / combine(table, covariates=None).score)
    assert np.mean(ratios) < 1.005


def test_a_closed_day_that_a_flag_foretells_is_learned_and_not_called_a_fault():
    table = shops(series=1)
    table["y"] = np.where(table.holiday == "yes", 0, table.ets + np.random.default_rng(0).normal(size=300))
    closed = table.index[table.holiday == "yes"]
    result = combine(table, covariates="holiday")
    assert result.forecast[closed[3:]].max() < 5
    assert len(result.to_dict()["faulty"]) <= 3


def test_gaps_have_no_effect_and_units_and_spellings_do_not_matter():
    table = shops()
    np.testing.assert_allclose(
        combine(table.assign(heat=np.nan)).forecast, combine(table, covariates=NAMES[1:]).forecast, 1e-12
    )
    table.loc[::7, NAMES] = None
    other = table.assign(heat=32 + 1.8 * table.heat, holiday=table.holiday.map({"yes": 1, "no": 0}))
    other = other.assign(offer=table.offer.str.upper(), **{name: 1024 * table[name] for name in ("y", *EXPERTS)})
    np.testing.assert_allclose(combine(other).forecast / 1024, combine(table).forecast, 1e-7)


def test_quantiles_take_covariates():
    table = shops(series=1)
    fans = pd.concat(table.assign(level=q, **table[EXPERTS].add(20 * (q - 0.5))) for q in (0.1, 0.5, 0.9))
    assert combine(fans).score < 0.7 * combine(fans, covariates=None).score


def test_a_long_table_and_dask_give_the_same():
    table = shops(days=80)
    expected = combine(table, pool="shop").forecast
    long = table.melt(["shop", "time", "y", *NAMES], var_name="model")
    long.loc[long.model == "ets", NAMES] = None
    np.testing.assert_allclose(combine(long, pool="shop").forecast, expected, 1e-12)
    lazy = combine(dd.from_pandas(table, 3), pool="shop", time="time")
    np.testing.assert_allclose(lazy.forecast.compute(scheduler="sync").sort_index(), expected, 1e-12)


def test_a_state_remembers_them_and_takes_a_newer_value_for_a_waiting_row(tmp_path):
    table, state = shops(days=150), tmp_path / "state"
    first = table[:200].assign(y=table.y[:198])
    combine(first.assign(offer=first.offer.where(first.index < 198, "half price")), state=state)
    assert hannan.combine(first, state=state).state["replaced"] == (first.offer[198:] != "half price").sum() > 0
    np.testing.assert_allclose(hannan.combine(table, state=state).forecast, combine(table).forecast, 1e-9)
    with pytest.raises(hannan.InputError, match="no column 'heat'"):
        hannan.combine(table.drop(columns="heat"), state=state)
    with pytest.raises(hannan.InputError, match="--covariates is heat here"):
        hannan.combine(table, state=state, covariates="heat")


def test_a_combiner_gives_the_same_across_a_save(tmp_path):
    table, live, forecasts = shops(days=120), hannan.Combiner(EXPERTS, covariates=NAMES), []
    for k, (_, rows) in enumerate(table.groupby("time")):
        for _, row in rows.iterrows():
            forecasts.append(live.predict(row[EXPERTS], row.shop, series=row.shop, covariates=row[NAMES]))
        if k == 70:
            live.save(tmp_path / "state")
            live = hannan.load(tmp_path / "state")
        for shop, outcome in zip(rows.shop, rows.y, strict=True):
            live.update(outcome, shop)
    whole = combine(table)
    np.testing.assert_allclose(forecasts, whole.forecast, 1e-9)
    assert live.ledger.covariate_gains == pytest.approx(whole.covariate_gains)
    with pytest.raises(hannan.InputError, match="no covariate 'rain'"):
        live.predict([1, 2, 3], covariates={"rain": 1})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"covariates": "y", "target": "y"}, "is the target or a forecast"),
        ({"covariates": "haet"}, "Did you mean 'heat'"),
        ({"covariates": "time"}, "holds dates"),
        ({"covariates": "ticket"}, "has 600 categories"),
        ({"rule": "mlpol"}, "leave out --rule"),
        ({"shared": True}, "leave out --rule and --shared"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(hannan.InputError, match=message):
        combine(shops().assign(ticket=[f"t{row}" for row in range(600)]), **options)
