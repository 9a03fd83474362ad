"""What is worked out from a table, and what is refused rather than misread."""

import numpy as np
import pandas as pd
import pytest

import hannan
from tests.tables_of_forecasts import EXPERTS, panel


@pytest.fixture
def one():
    return panel(series=1).drop(columns="series")


def test_series_are_found_under_any_name_and_stay_text(tmp_path):
    table = panel().replace({"series": {"00": "1", "02": "001"}}).rename(columns={"series": "Store", "time": "Week of"})
    table.to_csv(tmp_path / "a.csv", index=False)
    result = hannan.combine(tmp_path / "a.csv")
    assert result.table["Store"].tolist() == table.Store.tolist()
    np.testing.assert_allclose(result.forecast, hannan.combine(panel()).forecast)


def test_ids_date_parts_and_notes_are_left_out_and_named(one):
    result = hannan.combine(one.assign(order_id=range(900, 940), month=one.time.dt.month, comment="fine"))
    assert result.experts == EXPERTS
    assert result.layout.left_out.keys() == {"order_id", "month", "comment"}


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda t: t.assign(sales=t.y), "'sales' is a copy of the target"),
        (lambda t: t.assign(n=range(40)), "'n' counts the rows"),
        (lambda t: t.assign(temperature=np.sin(t.index)), "'temperature' looks like an input"),
        (lambda t: pd.concat([t, t[10:20]]), "pasted twice"),
        (lambda t: t.assign(gbm=t.gbm.mask(t.index == 5, np.inf)), "gbm"),
        (lambda t: t.assign(gbm=t.gbm.astype(str).mask(t.index == 5, "5O.1")), "5O.1"),
        (lambda t: t.assign(gbm=t.gbm.astype(str).mask(t.index == 5, "#DIV/0!")), "#DIV/0!"),
        (lambda t: t.assign(made=t.time - pd.Timedelta(days=3)), "--issued"),
        (lambda t: t.assign(y=t.y.where(t.index < 37)), "several steps ahead"),
        (lambda t: t.assign(time=pd.date_range("2024", periods=40, freq="h")), "within a day"),
        (lambda t: t.assign(time=[f"{1 + k % 10:02}/{1 + k // 10:02}/2024" for k in range(40)]), "--dayfirst"),
    ],
)
def test_what_could_be_misread_is_refused(one, spoil, message):
    with pytest.raises(hannan.InputError, match=message):
        hannan.combine(spoil(one))


def test_a_totals_row_is_not_learned(one, tmp_path):
    totals = one.drop(columns="time").sum().to_frame().T
    for label in ("Total", ""):
        pd.concat([one.astype({"time": str}), totals.assign(time=label)]).to_csv(tmp_path / "a.csv", index=False)
        with pytest.raises(hannan.InputError, match="row 42"):
            hannan.combine(tmp_path / "a.csv")


def test_a_day_and_an_hour_column_make_one_time(one):
    hours = one.assign(time=pd.date_range("2024", periods=40, freq="6h"))
    apart = hours.assign(date=hours.time.dt.date.astype(str), hour=hours.time.dt.hour).drop(columns="time")
    np.testing.assert_allclose(hannan.combine(apart, block="day").forecast, hannan.combine(hours, block="day").forecast)


@pytest.mark.parametrize("outcomes", ["column", "model", "second table"])
def test_a_long_table_equals_the_wide_one(outcomes):
    wide = panel(asleep=0.2).dropna(subset=EXPERTS, how="all")
    keys = ["series", "time", "y"][: 2 + (outcomes == "column")]
    long = wide.melt(keys, EXPERTS + ["y"] * (outcomes == "model"), "model").dropna().sample(frac=1, random_state=0)
    result = hannan.combine(long, wide[["series", "time", "y"]] if outcomes == "second table" else None)
    np.testing.assert_allclose(result.table.sort_values(keys[:2]).forecast, hannan.combine(wide).forecast)


def test_a_model_given_twice_is_refused():
    long = panel().melt(["series", "time", "y"], var_name="who", value_name="said")
    with pytest.raises(hannan.InputError, match="both give 'ets'"):
        hannan.combine(pd.concat([long, long[:1].assign(said=1.0)]), model="who", value="said")


@pytest.mark.parametrize(
    "column", [{"horizon": "7d"}, {"horizon": pd.Timedelta("7D")}, {"lead_days": 7}, {"fh": 2}], ids=str
)
def test_a_horizon_in_any_form_asks_for_the_schedule(one, column):
    with pytest.raises(hannan.InputError, match="several steps ahead"):
        hannan.combine(one.assign(**column))
    assert hannan.combine(one.assign(**column), delay=6).experts == EXPERTS


def test_a_number_that_tells_series_apart_is_a_key_and_a_whole_forecast_is_not():
    table = panel().round(dict.fromkeys(EXPERTS, 0))
    numbered = table.assign(branch=table.series.astype(int) + 101).drop(columns="series")
    np.testing.assert_allclose(hannan.combine(numbered).forecast, hannan.combine(table).forecast)
    assert hannan.combine(table.drop(columns="series")).experts == EXPERTS


def test_quantiles_in_percent_are_refused():
    with pytest.raises(hannan.InputError, match="between 0 and 1"):
        hannan.combine(pd.concat([panel().assign(quantile=level) for level in (10, 90)]))


@pytest.mark.parametrize(
    ("part", "freq", "form"), [("month", "MS", "%m"), ("month", "MS", "%b"), ("week", "W-MON", "%V")]
)
def test_a_year_and_its_part_make_one_time(one, part, freq, form):
    times = pd.date_range("2023-10-01", periods=40, freq=freq)
    apart = one.drop(columns="time").assign(**{part: times.strftime(form).str.lstrip("0"), "year": times.year})
    result = hannan.combine(apart.sample(frac=1, random_state=0))
    np.testing.assert_allclose(result.forecast.sort_index(), hannan.combine(one).forecast)
    with pytest.raises(hannan.InputError, match=f"--time year,{part}"):
        hannan.combine(apart, time=part)
