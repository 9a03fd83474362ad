"""The summary leads with the answer."""

import numpy as np
import pytest

import hannan
from hannan.text import number
from tests.forecast.report.runs import HUB_LEVELS, quantiles, rolling, table, unsettled


def test_the_next_forecast_comes_with_its_ranges():
    result = hannan.combine(unsettled(table(), 59), rule="mlpol", interval=0.8)
    forecast, low, high = map(number, result.table.iloc[-1, -3:])
    assert str(result).splitlines()[2].endswith(f"is {forecast}; its 80% range is {low} to {high}.")
    assert str(result).splitlines()[2] in result._repr_html_()


def test_quantiles_make_one_line_for_each_time_from_its_latest_issue():
    frame = quantiles(rolling(unsettled(table(), 58)), HUB_LEVELS)
    result = hannan.combine(frame, rule="mlpol")
    heading, *lines = str(result).split("\n\n")[1].splitlines()
    assert heading.split() == ["Next", "forecasts", "median", "50%", "range", "95%", "range"]
    assert len(lines) == 2
    for t, line in zip((58, 59), lines, strict=True):
        latest = result.table.query(f"t == {t} and issued == {t - 1}").set_index("quantile").forecast
        assert line.replace(" to ", " ").split()[-5:] == list(map(number, latest[[0.5, 0.25, 0.75, 0.025, 0.975]]))


def test_classes_name_the_likeliest():
    result = hannan.combine([[[0.2, 0.7, 0.1]] * 2] * 3, [0, 1, np.nan], loss="brier", rule="mlpol")
    assert "for row 2, is 1, with probability 70.0%." in str(result)


@pytest.mark.parametrize(("spread", "said"), [(0.3, ["narrow:"]), (1, []), (4, ["wide:"])])
def test_intervals_that_miss_their_coverage_are_called_out(spread, said):
    summary = str(hannan.combine(quantiles(table(300), HUB_LEVELS, spread), rule="mlpol"))
    assert [line.split()[4] for line in summary.splitlines() if line.startswith("The intervals are too")] == said


def test_a_daily_run_is_judged_on_the_whole_ledger(tmp_path):
    frame = unsettled(table(), 59)
    first = hannan.combine(frame[:-1], rule="mlpol", state=tmp_path / "s")
    verdict = str(hannan.combine(frame[-1:], state=tmp_path / "s")).splitlines()[0]
    assert verdict.startswith("Over the 59 scored forecasts on record")
    assert f"{1 - first.score / first.scores['mean']:.1%} less error" in verdict
