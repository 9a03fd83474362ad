"""Forecasts through a saved state equal those of one unbroken run."""

import numpy as np
import pandas as pd
import pytest

import hannan
from benchmarks.real_data import OPTIONS
from tests.tables_of_forecasts import EXPERTS, panel


@pytest.fixture
def state(tmp_path):
    return tmp_path / "load.hannan"


def close(actual, expected):
    np.testing.assert_allclose(actual, expected, 1e-9)


def as_of(table, day, issued="time"):
    """The table on the morning of `day`."""
    known = table.time < day if issued == "time" else table.time <= day
    return table.assign(y=table.y.where(known))[table[issued] <= day]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"rule": "adahedge"},
        {"delay": 2},
        {"delay": "2d", "rule": "boa"},
        {"block": 3},
        {"interval": 0.8, "shared": True},
    ],
    ids=str,
)
@pytest.mark.parametrize("brought", ["whole history", "last two days", "new rows and outcomes"])
def test_each_morning(state, options, brought):
    table = panel(times=16, asleep=0.2).sample(frac=0.9, random_state=0)
    expected, days = hannan.combine(table, **options).table, sorted(set(table.time))
    for k, day in enumerate(days):
        today, outcomes = as_of(table, day), None
        if k and brought == "last two days":
            today = today[today.time >= days[k - 1]]
        elif k and brought == "new rows and outcomes":
            outcomes = table.loc[table.time == days[k - 1], ["series", "time", "y"]]
            today = today[today.time == day].drop(columns="y")
        result = hannan.combine(today, outcomes, state=state, **({} if k else options))
        close(result.table.filter(like="forecast"), expected.filter(like="forecast").loc[today.index])
        assert not result.state["relearned"]
        assert result.state["issued"] == (table.time == day).sum()
    assert result.state["forecasts"] == len(table)
    assert result.state["score"] == pytest.approx(hannan.combine(as_of(table, day), **options).score)


@pytest.mark.parametrize("in_second_table", [True, False])
def test_one_outcome_settles_all_its_horizons(state, in_second_table):
    table = panel(times=12, horizons=3)
    expected = hannan.combine(table).forecast
    for k, day in enumerate(sorted(set(table.cutoff))):
        today, outcomes = table[table.cutoff == day].assign(y=np.nan), None
        settled = table[table.time == day].drop_duplicates("series")
        if k and in_second_table:
            outcomes = settled[["series", "time", "y"]]
        else:
            today = pd.concat([today, settled])
        result = hannan.combine(today, outcomes, state=state)
        close(result.forecast, expected[today.index])
        assert (result.state["settled"], result.state["relearned"]) == (3 * min(k, 3), False)


def test_a_table_of_quantiles(state):
    table = pd.concat([panel(times=10).assign(quantile=level) for level in (0.2, 0.8)], ignore_index=True)
    for day in sorted(set(table.time)):
        result = hannan.combine(as_of(table, day), state=state)
    close(result.forecast, hannan.combine(table).forecast)


def test_several_cases_at_one_time_in_any_order(state):
    table = panel(times=10).drop(columns="series")
    for k, day in enumerate(sorted(set(table.time))):
        result = hannan.combine(as_of(table, day).sample(frac=1, random_state=k), state=state)
    close(result.forecast.sort_index(), hannan.combine(table).forecast)
    assert result.state["forecasts"] == 30


def test_running_twice_changes_nothing(state):
    table = as_of(panel(), pd.Timestamp("2024-02-01"))
    first, content = hannan.combine(table, state=state), state.read_bytes()
    again = hannan.combine(table, state=state)
    assert state.read_bytes() == content
    assert again.table.equals(first.table)
    assert again.weights.equals(first.weights)
    assert again.current_weights == first.current_weights == hannan.combine(table).current_weights
    assert again.bound == hannan.combine(table).bound
    assert "State: nothing new" in str(again)


def test_experts_and_series_come_and_go(state):
    table = panel(times=20)
    middle = table.time[10]
    table = table[
        table.series.isin(["00", "01"]) & (table.time < middle)
        | table.series.isin(["01", "02"]) & (table.time >= middle)
    ]
    table = table.assign(ets=table.ets.where(table.time < middle), gbm=table.gbm.where(table.time >= middle))
    hannan.combine(table[table.time < middle].drop(columns="gbm"), state=state)
    result = hannan.combine(table[table.time >= middle].drop(columns="ets").iloc[:, ::-1], state=state)
    close(result.forecast, hannan.combine(table).forecast[table.time >= middle])
    assert not result.state["relearned"]


@pytest.mark.parametrize(("change", "was"), [("revised", 500.0), ("backfilled", np.nan)])
def test_the_past_is_relearned_and_stays_on_record_as_issued(state, change, was):
    table = panel(times=20)
    early = table.time < table.time[15]
    issued = hannan.combine(table.assign(y=table.y.mask(table.index == 4, was))[early], state=state).forecast
    result = hannan.combine(table, state=state)
    assert result.forecast[early].equals(issued)
    close(result.forecast[~early], hannan.combine(table).forecast[~early])
    assert (result.state[change], result.state["relearned"], result.bound) == (1, True, None)
    assert f"1 outcome {change}" in str(result)


def test_a_row_slipped_into_the_past(state):
    table = panel(times=20)
    hannan.combine(table[table.time < table.time[15]].drop(index=4), state=state)
    new = (table.time >= table.time[15]) | (table.index == 4)
    close(hannan.combine(table[new], state=state).forecast, hannan.combine(table).forecast[new])


def test_an_outcome_that_arrives_with_the_moment_it_was_known(state):
    table = panel(series=1, times=20)
    table["known"] = table.time + pd.to_timedelta(np.arange(20) % 4, "D")
    for day in table.time:
        today = table[table.time <= day].copy()
        today.loc[today.known >= day, ["y", "known"]] = np.nan
        result = hannan.combine(today, state=state, known="known")
        assert not result.state["relearned"]
    close(result.forecast, hannan.combine(table, known="known").forecast)


def test_a_waiting_forecast_is_replaced_and_a_settled_one_is_not(state):
    table = panel(series=1, times=20)
    today = as_of(table, table.time[10])
    first = hannan.combine(today.assign(gbm=today.gbm + 5 * (today.index == 10)), state=state).forecast
    second = hannan.combine(today.assign(gbm=today.gbm + 5 * (today.index == 3)), state=state)
    assert (second.state["replaced"], second.state["kept_as_issued"]) == (1, 1)
    assert second.forecast[:10].equals(first[:10])
    assert second.forecast[10] != first[10]
    close(hannan.combine(table, state=state).forecast, hannan.combine(table).forecast)
    close(hannan.load(state).ledger.forecast, hannan.combine(table).forecast)


@pytest.mark.parametrize(
    "options", [{"loss": "absolute"}, {"rule": "boa"}, {"delay": 1}, {"min": 0}, {"interval": 0.9}, {"shared": True}]
)
def test_contradictions_are_refused_by_name(state, options):
    hannan.combine(panel(), state=state, rule="mlpol")
    content = state.read_bytes()
    with pytest.raises(hannan.InputError, match=f"--{next(iter(options))} is .* was begun with"):
        hannan.combine(panel(), state=state, **options)
    assert state.read_bytes() == content
    assert hannan.combine(panel(), state=state, rule="ML-Poly", target="Y", loss="square").state["issued"] == 0


def test_a_table_of_another_shape_is_refused(state):
    hannan.combine(panel(series=1).drop(columns="series"), state=state, rule="mlpol")
    for table, message in (
        (panel(), "--by is series"),
        (panel(series=1).drop(columns="series").assign(time=range(40)), "dates"),
    ):
        with pytest.raises(hannan.InputError, match=message):
            hannan.combine(table, state=state)
    with pytest.raises(hannan.InputError, match="column of times"):
        hannan.combine(panel()[["y", *EXPERTS]], state=state.with_suffix(".new"))
    assert [path.name for path in state.parent.iterdir()] == [state.name]


@pytest.mark.parametrize("name", ["epf_DE", "flusight_q50"])
def test_real_files_a_round_at_a_time(state, data, name):
    table = pd.read_csv(data / "forecast" / f"{name}.csv", dtype={"series": str})
    outcomes, forecasts = None, []
    for _, today in table.groupby(table.time.str[:10]):
        forecasts.append(hannan.combine(today.assign(y=np.nan), outcomes, state=state, **OPTIONS[name]).forecast)
        outcomes = today.filter(["time", "series", "y"])
    close(pd.concat(forecasts), hannan.combine(table, **OPTIONS[name]).forecast)
