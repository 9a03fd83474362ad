import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import hannan
from tests.tables_of_forecasts import panel


@pytest.fixture
def table():
    return panel(series=2).replace({"series": {"00": "North", "01": "St. John"}})


@pytest.mark.parametrize(
    "again",
    [
        lambda t: t[5:6].assign(y=t.y + 1),
        lambda t: t[30:40].assign(y=t.y + 1, gbm=t.gbm + 1),
        lambda t: t[30:40].assign(gbm=t.gbm + 1),
        lambda t: t.assign(y=t.y + 1),
    ],
)
def test_two_settled_rows_for_one_time_are_refused(take, table, again):
    twice = pd.concat([table, again(table)], ignore_index=True)
    for form in twice, twice.reset_index():
        with pytest.raises(hannan.InputError, match="repeats the series and time of row"):
            take(form, by="series")
    assert len(take(twice.assign(case_id=twice.index), by="series").panel) == len(twice)


def test_events_and_the_hour_when_clocks_go_back_may_share_a_time(take):
    table = panel(series=1, times=120).drop(columns="series")
    days = np.sort(np.random.default_rng(0).integers(0, 400, 120))
    assert len(take(table.assign(time=table.time[0] + pd.to_timedelta(days, "D"))).panel) == 120
    hours = pd.date_range("2024-10-25", periods=120, freq="h", tz="Europe/Berlin").tz_localize(None)
    assert len(take(table.assign(time=hours), block="day").panel) == 120


@pytest.mark.parametrize("variant", ["north", "NORTH", "Nor th", "st.\xa0john", "St.  John", "North\u200b"])
@pytest.mark.parametrize("rows", [1, 20])
def test_keys_that_differ_in_case_or_spacing_are_refused(take, table, variant, rows):
    end = 80 if "." in variant else 40
    table.loc[end - rows : end - 1, "series"] = variant
    with pytest.raises(hannan.InputError, match="only in case or spacing"):
        take(table)


def test_such_keys_are_two_series_if_they_run_together(take, table):
    intake = take(table.replace("St. John", "north"))
    assert (intake.panel.series.labels.size, "kept apart" in intake.layout.notes[0]) == (2, True)


def test_outcomes_that_match_nothing_are_refused_or_counted(take, table):
    def renamed(name):
        return table[["series", "time", "y"]].assign(series=table.series.mask(table.index >= 70, name))

    with pytest.raises(hannan.InputError, match=r"'St John' matches no forecast, but the table has 'St\. John'"):
        take(table.drop(columns="y"), renamed("St John"))
    [note] = take(table.drop(columns="y"), renamed("Saint John")).layout.notes
    assert note == "the outcomes has 10 outcomes that no forecast matches. The forecasts have no series 'Saint John'."


@pytest.mark.parametrize("long", [False, True])
@pytest.mark.parametrize(
    "times", [lambda t: t.dt.to_period("D"), lambda t: t.dt.date, lambda t: t.dt.as_unit("s"), lambda t: t.astype(str)]
)
def test_the_result_joins_to_a_pandas_input(table, times, long):
    table = table.assign(time=times(table.time), series=(table.series + " ").astype("category"))
    table = table.melt(["series", "time", "y"], var_name="model") if long else table
    result = hannan.combine(table)
    assert result.table.dtypes[:2].equals(table.dtypes[:2])
    joined = table.merge(result.table, on=["series", "time"])
    assert (len(joined), joined.y_x.tolist()) == (len(table), joined.y_y.tolist())


@pytest.mark.parametrize("key", [pl.Categorical, pl.UInt8, pl.Int128])
def test_the_result_joins_to_a_polars_or_arrow_input(key):
    table = pl.from_pandas(panel()).cast({"time": pl.Date, "series": key})
    assert table.join(hannan.combine(table).table, on=["series", "time"]).height == len(table)
    events = table.select("series", "time", p=0.5, y=pl.col("y") > pl.col("gbm"))
    assert hannan.calibrate(events).table.schema["time"] == pl.Date
    if key != pl.Int128:
        arrow = table.to_arrow()
        assert hannan.combine(arrow).table.schema.types[:2] == [arrow.schema.types[0], pa.date32()]


def test_a_nameless_index_level_tells_series_apart(table):
    parts = {name: part.drop(columns="series") for name, part in table.groupby("series")}
    dated = {name: part.set_index("time").rename_axis(None) for name, part in parts.items()}
    for frame in pd.concat(parts), pd.concat(dated), pd.concat(dated.values(), keys=[7, 8]).swaplevel():
        np.testing.assert_allclose(hannan.combine(frame).forecast, hannan.combine(table).forecast)
