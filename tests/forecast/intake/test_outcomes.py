import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy import nan
from numpy.testing import assert_array_equal

from hannan.errors import InputError
from hannan.forecast.intake import Outcomes
from hannan.tables import Text

FORECASTS = """series,time,cutoff,a,b
    01,2024-01-02,2024-01-01,1,2  01,2024-01-03,2024-01-01,3,4  01,2024-01-03,2024-01-02,5,6
    02,2024-01-02,2024-01-01,7,8  02,2024-01-04,2024-01-02,9,1"""
ROWS = "01,2024-01-03,30 02,2024-01-02,21 01,2024-01-02,20"
STATE = {"target": "y", "time": "time", "by": ["series"], "issued": "cutoff", "resuming": True}


@pytest.mark.parametrize("header", ["series,time,y", "location,date,value", "Series,when,sales"])
def test_one_outcome_settles_every_horizon(take, header):
    intake = take(FORECASTS, f"{header} {ROWS} 01,2024-01-02,20 02,2024-01-04,")
    assert_array_equal(intake.panel.outcomes, [20, 30, 30, 21, nan])
    assert_array_equal(intake.layout.keys[intake.layout.roles.target], intake.panel.outcomes)
    assert (intake.panel.names, intake.outcomes.values.size) == (["a", "b"], 3)


@pytest.mark.parametrize(
    ("outcomes", "message"),
    [
        (f"series,time,y {ROWS} 01,2024-01-03,31", "o.csv, row 2, column 'y' is 30, but o.csv, row 5 gives 31"),
        ("series,time,y 1,2024-01-02,5", "row 2, column 'series': '1' matches no forecast, but f.csv has '01'"),
        ("series,time,y AL,2024-01-02,5", "its series are 'AL', not '01', '02'"),
        ("series,time,y 01,2024-01-31,5", "none of their times"),
        ("series,time,y 01,2024-01-02T00:00Z,5", "UTC offsets, or neither"),
        ("series,time,y 01,2,5", "dates, or both numbers"),
        ("time,y 2024-01-02,5", "no column 'series'"),
        ("series,time,p,q 01,2024-01-02,5,6", "'p', 'q' could each be the target"),
    ],
)
def test_outcomes_that_do_not_fit_are_refused(take, outcomes, message):
    with pytest.raises(InputError, match=message):
        take(FORECASTS, outcomes)


def test_unsettled_series_are_named(take):
    notes = take(FORECASTS, "series,time,y 01,2024-01-03,30").layout.notes
    assert notes == (
        "o.csv has no outcomes for 1 series: '02'.",
        "o.csv has later outcomes, but none for 1 of the rows.",
    )


def test_the_tables_own_outcomes_are_filled_in_but_never_overruled(take):
    assert_array_equal(take("time,y,a 1,5,4 2,,4", "time,y 2,6").panel.outcomes, [5, 6])
    with pytest.raises(InputError, match=r"row 2, column 'y' is 5, but o.csv gives 7"):
        take("time,y,a 1,5,4 2,,4", "time,y 1,7")


def test_a_pool_need_not_be_repeated_beside_the_outcomes(take):
    intake = take("series,g,time,a A,n,1,0 B,s,1,0 B,s,2,0", "series,time,y B,2,4 A,1,2 C,1,9 B,1,3", pool="g")
    assert_array_equal(intake.panel.outcomes, [2, 3, 4])
    assert set(intake.outcomes.series.labels) == set(intake.panel.series.labels)


def test_outcomes_bring_the_moment_they_became_known(take):
    assert_array_equal(take("time,a 1,4 2,4", "time,y,known 1,5,3").panel.clock.known, [3, np.inf])


@pytest.mark.parametrize("wrap", [list, np.array, pd.Series, pl.Series, lambda y: np.array(y)[:, None]])
def test_a_column_of_outcomes_goes_by_position(take, wrap):
    intake = take(pd.DataFrame({"a": [1.0, 2], "b": [2.0, 5]}), wrap([3.0, nan]))
    assert_array_equal(intake.panel.outcomes, [3, nan])
    assert intake.panel.names == ["a", "b"]


def test_positions_must_line_up(take):
    frame = pd.DataFrame({"a": [1.0, 2]})
    with pytest.raises(InputError, match="3 rows, and the table has 2"):
        take(frame, [1, 2, 3])
    with pytest.raises(InputError, match="index differs"):
        take(frame, frame.a[::-1])


def test_lookup_matches_by_label_and_exact_time():
    outcomes = Outcomes(Text.of("bab"), np.array([2.0, 2, 1]), np.zeros(3), None)
    assert outcomes.lookup(Text.of("abbacb"), np.array([2, 1, 2, 1, 2, 2.5])).tolist() == [1, 2, 0, -1, -1, -1]


def test_resuming_takes_one_row_without_target_or_known(take):
    intake = take("series,time,a 01,2024-01-05,1", known="known", as_of="2024-01-04", **STATE)
    clock = intake.panel.clock
    assert (clock.time - clock.issued, clock.known) == (86400e6, np.inf)
    assert intake.layout.keys["cutoff"].cells().tolist() == ["2024-01-04"]
    assert np.isnan(intake.layout.keys["y"]).all()


@pytest.mark.parametrize(("rows", "values"), [(ROWS, [20, 21, 30]), ("01,2024-01-03,", [])])
def test_resuming_keeps_outcomes_for_earlier_rows(take, rows, values):
    intake = take("series,time,cutoff,a 01,2024-01-05,2024-01-04,1", f"series,time,y {rows}", **STATE)
    assert (sorted(intake.outcomes.values), intake.layout.notes) == (values, ())


def test_resuming_does_not_ask_for_the_schedule(take):
    assert len(take("time,a 2024-01-01T01:00,1 2024-01-01T02:00,1", target="y", resuming=True).panel) == 2


def test_as_of_fills_only_the_empty_issue_times(take):
    intake = take("time,cutoff,y,a 2,1,5,4 3,,,4 4,,,4", as_of=2)
    assert_array_equal(intake.panel.clock.issued, [1, 2, 2])
    assert_array_equal(intake.layout.keys["cutoff"], [1, 2, 2])


def test_as_of_without_an_offset_is_local_time(take):
    clock = take("time,y,a 2024-01-02T00:00-05:00,,4", as_of="2024-01-01").panel.clock
    assert clock.time - clock.issued == 86400e6


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ("time,cutoff,y,a 2,1,5,4 3,,,4", {}, "row 3, column 'cutoff' is empty.*--as-of"),
        ("series,time,a 01,3,4", STATE, "no column 'cutoff'.*--as-of"),
        ("time,y,a 1,5,4 2,6,4 3,,4", {"as_of": 2}, "row 2 has an outcome from before --as-of 2"),
        ("time,y,a 3,,4", {"as_of": "2024-01-01"}, "give a number"),
        ("time,y,a 2024-01-01,,4", {"as_of": "soon"}, "give a date"),
    ],
)
def test_rows_without_a_sound_issue_time_are_refused(take, table, options, message):
    with pytest.raises(InputError, match=message):
        take(table, **options)
