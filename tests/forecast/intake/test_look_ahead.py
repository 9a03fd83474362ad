"""Tables that would flatter the combination are read rightly or asked about, and ordinary ones are not."""

import numpy as np
import pandas as pd
import pytest

import hannan
from tests.forecast.intake.backtests import KINDS, backtest, ordinary

HONEST = ["date", "y", "last", "smooth", "same_day"]


@pytest.fixture
def table():
    return backtest("walk", 140, 0)[HONEST]


@pytest.mark.parametrize("kind", KINDS)
def test_ordinary_tables_are_taken_as_they_are(take, kind):
    for rows in 5, 20, 100, 400:
        for seed in range(3):
            table = ordinary(kind, rows, seed)
            assert take(table).panel.names == list(table.columns[2:])


@pytest.mark.parametrize(("name", "label"), [("fold", "{}"), ("Window", "{}"), ("cv_split", "split {}")])
@pytest.mark.parametrize("dates", [True, False])
def test_a_fold_is_a_round(name, label, dates):
    table = backtest("walk", 140, 0, block=14)[HONEST if dates else HONEST[1:]]
    folded = table.assign(**{name: [label.format(k // 14) for k in range(140)]})
    np.testing.assert_allclose(hannan.combine(folded).forecast, hannan.combine(table, block=14).forecast)
    assert hannan.combine(folded, delay=0).score == hannan.combine(table, delay=0).score


def test_folds_may_overlap_and_a_state_goes_on_from_them(tmp_path):
    parts = [backtest("walk", 90, seed)[HONEST].assign(level=f"item {seed}") for seed in (0, 1)]
    table = pd.concat((p[k : k + 10].assign(fold=k // 4) for k in range(0, 80, 4) for p in parts), ignore_index=True)
    cutoffs = table.groupby("fold").date.transform("min") - pd.Timedelta("1D")
    expected = hannan.combine(table.drop(columns="fold").assign(cutoff=cutoffs)).forecast
    np.testing.assert_allclose(hannan.combine(table).forecast, expected)
    hannan.combine(table[:200], state=tmp_path / "state")
    later = table[200:].assign(fold=table.fold - 10)
    np.testing.assert_allclose(hannan.combine(later, state=tmp_path / "state").forecast, expected[200:])


def test_shuffled_folds_are_no_schedule_and_rows_without_one_are_asked_about(take, table):
    assert take(table.assign(fold=np.arange(140) % 5)).layout.roles.issued is None
    table = table.assign(fold=(table.index // 7).where(table.index < 133), y=table.y[:133])
    with pytest.raises(hannan.InputError, match=r"'fold' is empty.*--as-of"):
        take(table)
    assert np.unique(take(table, as_of=table.date[132]).panel.clock.issued).size == 20


@pytest.mark.parametrize(
    ("kind", "rows", "schedule", "experts", "hint"),
    [
        ("walk", 42, {"block": 7}, ["last", "same_day"], "--block 7"),
        ("weekly", 100, {"block": 7}, ["smooth", "same_day"], "--block 7"),
        ("ar", 350, {"block": 12}, ["noisy", "drift"], "--block 12"),
        ("walk", 350, {"ahead": 3}, ["last", "noisy"], "--delay 2"),
    ],
)
def test_the_values_show_several_steps_ahead(take, kind, rows, schedule, experts, hint):
    table = backtest(kind, rows, 0, **schedule)[["date", "y", *experts]]
    for form in table, table.sample(frac=1, random_state=0), pd.concat(table.assign(series=s) for s in "ab"):
        with pytest.raises(hannan.InputError, match=f"as if {hint},"):
            take(form)
    assert take(table, delay=0).panel.names == experts


def test_a_weekly_plan_among_daily_forecasts_is_no_schedule(take, table):
    assert len(take(table.assign(plan=backtest("walk", 140, 0, block=7)["last"])).panel.names) == 4


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda t: t.assign(period_name=[f"FY{2000 + k // 13}-P{k % 13 + 1}" for k in t.index]), "counts down"),
        (lambda t: t.assign(y=t.y[:-1]), "has no outcome, but all the later rows do"),
        (lambda t: t, "follows the next 'y'"),
        (lambda t: t.assign(step=t.index[::-1]), "follows the next 'y'"),
    ],
)
def test_time_running_backwards_is_asked_about(take, table, spoil, message):
    with pytest.raises(hannan.InputError, match=message):
        take(spoil(table.drop(columns="date"))[::-1])


@pytest.mark.parametrize(
    "disguise",
    [
        lambda y: y.round(),
        lambda y: y * 1.8 + 32,
        np.log,
        lambda y: y + np.sin(y.index * 1.7) / 20,
        lambda y: y.rolling(7).mean(),
        lambda y: y.rolling(5, center=True).mean(),
        lambda y: y.ewm(alpha=0.3).mean(),
        lambda y: y.shift(-1),
        lambda y: y.shift(-2),
        lambda y: y.diff(),
    ],
)
def test_the_target_in_disguise_is_asked_about(take, table, disguise):
    table = table.assign(z=disguise(table.y))
    for form in table, table.melt(["date", "y"], var_name="model"):
        with pytest.raises(hannan.InputError, match=r"'z' (gives the target|follows the next)"):
            take(form)
    assert take(table, experts="last,z").panel.names == ["last", "z"]
