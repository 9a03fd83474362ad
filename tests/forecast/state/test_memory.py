"""A state reads a later table as it read the first, and refuses one that does not fit what it knows."""

import numpy as np
import pandas as pd
import pytest

import hannan
from hannan.forecast.intake import own_models
from tests.forecast.state.test_resume import as_of, close
from tests.tables_of_forecasts import EXPERTS, panel

TABLE = panel(series=1, times=41).drop(columns="series")
HISTORY, TODAY = TABLE[:40], TABLE[40:].drop(columns="y")


@pytest.fixture
def state(tmp_path):
    return tmp_path / "load.hannan"


def scaled(table, factor):
    return table.assign(**{name: table[name] * factor for name in ["y", *EXPERTS] if name in table})


def test_the_decimal_mark_and_the_order_of_dates(state, tmp_path):
    table = scaled(TABLE, 25).round(dict.fromkeys(["y", *EXPERTS], 0))

    def saved(rows, form):
        cells = {n: [format(v, form).translate({44: 46, 46: 44}) for v in rows[n]] for n in rows.columns[1:]}
        rows.assign(**cells).to_csv(tmp_path / "f.tsv", sep="\t", index=False, date_format="%d/%m/%Y")
        return tmp_path / "f.tsv"

    hannan.combine(saved(table[:39], ",.1f"), state=state)
    hannan.combine(saved(table[39:40].drop(columns="y"), ",.0f"), state=state)
    hannan.combine(outcomes=saved(table.loc[39:39, ["time", "y"]], ",.0f"), state=state)
    result = hannan.combine(saved(table[40:].drop(columns="y"), ",.0f"), state=state)
    close(result.forecast, hannan.combine(table).forecast[40:])


def test_columns_keep_their_roles(state):
    table = TABLE.assign(p10=TABLE.ets - 3, p90=TABLE.ets + 3, remark="none yet")
    hannan.combine(table[:40], state=state)
    result = hannan.combine(table[40:].assign(p10=np.nan, remark=np.nan), state=state)
    assert result.experts == EXPERTS
    with pytest.raises(hannan.InputError, match=r"'5O\.1' is not a number"):
        hannan.combine(TODAY.assign(gbm="5O.1"), state=state)


def later(days):
    return TODAY.assign(time=TODAY.time + pd.Timedelta(days=days))


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (scaled(TODAY, 1000), "forecasts are far larger"),
        (scaled(TODAY, 0.001), "forecasts are far smaller"),
        (TABLE[40:].assign(y=5e4), "outcomes are far larger"),
        (scaled(panel(7, 1, 41), 3).drop(columns="series"), "history of something else"),
        (panel(7, 1, 41).drop(columns="series"), "history of something else"),
        (scaled(HISTORY[["time", "y"]], 2), "history of something else"),
        (later(365), "2025-02-10 is far from the nearest other, 2024-02-10"),
        (later(-366), "2023-02-10 is far from"),
        (TODAY.assign(temperature=12.0), "'temperature' is new"),
        (TODAY.assign(footfall=5000.0), "'footfall' is new"),
    ],
)
def test_what_does_not_fit_is_refused_unless_forced(state, table, message):
    hannan.combine(HISTORY, state=state)
    content = state.read_bytes()
    with pytest.raises(hannan.InputError, match=f"{message}.*--force"):
        hannan.combine(table, state=state)
    assert state.read_bytes() == content
    hannan.combine(table, state=state, force=True)
    assert state.read_bytes() != content


@pytest.mark.parametrize(
    "table",
    [
        later(150),
        scaled(TODAY, 0),
        scaled(TODAY, 4),
        TODAY.assign(gbm=TODAY.gbm * 1000),
        TODAY.assign(arima=TODAY.gbm * 1.2),
        TABLE.assign(y=TABLE.y * 1.01),
        TABLE.assign(gbm=TABLE.gbm + 1),
    ],
)
def test_what_may_well_happen_is_taken(state, table):
    hannan.combine(HISTORY, state=state)
    assert hannan.combine(table, state=state).state["issued"] == 1


def test_last_years_date_on_a_row_that_is_on_record(state):
    table = panel(series=1, times=400)
    hannan.combine(table[:399], state=state)
    with pytest.raises(hannan.InputError, match="Is the year mistyped"):
        hannan.combine(table[399:].assign(time=table.time[33], y=np.nan), state=state)


def test_one_series_of_many_in_other_units(state):
    table = panel()
    hannan.combine(table[table.time < table.time[39]], state=state)
    today = table[table.time == table.time[39]].drop(columns="y")
    with pytest.raises(hannan.InputError, match="at 2024-02-10 01"):
        hannan.combine(scaled(today, np.array([1, 1000, 1])), state=state)


def test_sales_that_are_mostly_zero_are_never_refused(state):
    random = np.random.default_rng(0)
    sales = np.where(np.arange(30) % 7 == 6, random.integers(1, 40, 30), 0)
    table = pd.DataFrame({"t": range(30), "y": sales, "a": random.random(30) / 100, "b": random.random(30) / 50})
    for day in range(30):
        assert hannan.combine(table[day : day + 1], state=state).state["issued"] == 1


def test_an_issue_time_that_was_not_moved_on(state):
    table = panel(series=1, times=12, horizons=3)
    first, second, third = sorted(set(table.cutoff))[8:11]
    hannan.combine(as_of(table, first, "cutoff"), state=state)

    def issue(day, stated, with_outcomes=False):
        known = table.loc[table.time <= day, ["series", "time", "y"]] if with_outcomes else None
        rows = table[table.cutoff == day].drop(columns=["cutoff", "y"])
        return hannan.combine(rows, known, as_of=stated, state=state).state["issued"]

    assert issue(second, second, True) == 3
    for stated, with_outcomes in ((second, True), (second, False), (first, False)):
        with pytest.raises(hannan.InputError, match="seems out of date"):
            issue(third, stated, with_outcomes)
    assert (issue(third, third, True), issue(second, second)) == (3, 0)


def test_series_with_their_own_models_share_experts(state, monkeypatch):
    monkeypatch.setattr(own_models, "_FEW_VALUES", 0)
    wide = panel(series=1, times=12).merge(pd.DataFrame({"store": [f"s{k}" for k in range(40)]}), how="cross")
    wide = wide.drop(columns="series").assign(gbm=wide.gbm + np.arange(len(wide)) % 40 / 10)
    last = wide.time == wide.time.max()
    wide.loc[last, "ets"] = np.nan
    long = wide.melt(["time", "store", "y"], var_name="model").dropna()
    long["model"] += np.where(long.model == "naive", "", " of " + long.store)
    expected, whole = hannan.combine(wide, by="store").table, hannan.combine(long, by="store")
    assert sorted(whole.experts) == ["naive", "own model 1", "own model 2"]
    close(whole.forecast, expected.forecast)
    hannan.combine(long[long.time < wide.time.max()], by="store", state=state)
    close(hannan.combine(long[long.time == wide.time.max()], state=state).forecast, expected.forecast[last])


def test_a_long_table_that_is_nearly_all_gaps_is_refused(monkeypatch):
    monkeypatch.setattr(own_models, "_MOST_VALUES", 1000)
    table = pd.DataFrame({"t": range(200), "model": [f"fit {t}" for t in range(200)], "value": 1.0, "y": 2.0})
    with pytest.raises(hannan.InputError, match="200 models, and each has under 1%"):
        hannan.combine(table)


def test_a_calibrator_remembers_the_order_of_dates(state):
    days = pd.date_range("2024-01-01", periods=33).strftime("%d/%m/%Y")
    rain = pd.DataFrame({"date": days, "p": np.linspace(0, 1, 33), "y": np.arange(33) % 2})
    hannan.calibrate(rain[:32], state=state)
    assert hannan.calibrate(rain[32:], state=state).table.equals(hannan.calibrate(rain).table[32:])
