"""The report as its readers use it: it gives the answer, and draws nothing false."""

import numpy as np
import pandas as pd
import pytest

import hannan
from hannan.text import number
from tests.browser import areas, drawn, point_at, window
from tests.forecast.report.runs import HUB_LEVELS, quantiles, rolling, table, unsettled


@pytest.fixture
def read(tmp_path, visit):
    def read(frame, **options):
        result = hannan.combine(frame, **{"rule": "mlpol"} | options)
        result.report(tmp_path / "report.html")
        return result, visit(tmp_path / "report.html")

    return read


def zoom(tab, start, end):
    for name, value in ("From", start), ("To", end):
        tab.get_by_label(name, exact=True).fill(str(value))
        tab.keyboard.press("Enter")


def milliseconds(moment):
    return pd.Timestamp(moment).value / 1e6


def test_the_next_forecast_has_ranges_though_none_were_asked_for(read, visit, tmp_path):
    frame = unsettled(table(500), 499)
    _, tab = read(frame)
    forecast, *ends = map(number, hannan.combine(frame, rule="mlpol", interval=[0.8, 0.95]).table.iloc[-1, 3:])
    cells = [forecast, " to ".join(ends[:2]), " to ".join(ends[2:])]
    without_scripts = visit(tmp_path / "report.html", ready="main", java_script_enabled=False)
    for page in tab, without_scripts:
        assert all(cell in page.inner_text(".answer") for cell in cells)
        assert page.locator("table").first.locator("td").all_inner_texts()[1:] == cells
    assert not without_scripts.locator(".plot, .menus").locator("visible=true").count()

    rule = "({plot}) => plot.center.filter(mark => mark.type == 'Span' && mark.visible).map(mark => mark.location)"
    assert tab.locator(".plot").first.evaluate(rule) == [498.5]
    start, end = window(tab)
    assert (end - 498.5) / (end - start) > 0.05
    assert start > 400
    tab.get_by_role("button", name="Whole history").click()
    assert drawn(tab, "outcome")[0].size == 500


def test_a_week_of_two_years_shows_every_hour_with_its_own_weights(read):
    hours = pd.date_range("2016-01-04", periods=17_472, freq="h")
    frame = table(hours.size, experts=["good", *(f"model {k}" for k in range(7))]).assign(t=hours)
    frame.loc[100, "y"] = 5000
    frame.iloc[240:243, 3:] = np.nan
    result, tab = read(frame, block="day", interval=[0.8, 0.95])
    assert "averages of 18 points" in tab.locator(".aside").nth(1).inner_text()
    assert [len(pieces) for pieces in areas(tab, 1)] == [2] * 8  # however short the gap
    zoom(tab, "2017-01-23", "2017-01-29")
    week = frame.t.between("2017-01-23", "2017-01-29 23:00")
    np.testing.assert_allclose(drawn(tab, "outcome")[1], frame.y[week], rtol=1e-6)
    assert window(tab, axis="y")[1] < 150

    heading, *weights = point_at(tab, milliseconds("2017-01-25 18:00"), chart=1)
    assert heading == "2017-01-25 18:00"
    shown = {name: float(share[:-1]) / 100 for name, share in (line.rsplit(" ", 1) for line in weights)}
    assert shown == pytest.approx(result.weights[frame.t == heading].iloc[0].to_dict(), abs=6e-4)

    tab.get_by_role("button", name="good").first.click()
    np.testing.assert_allclose(drawn(tab, "e0")[1], frame.good[week], rtol=1e-6)


def test_nothing_is_drawn_across_empty_or_missing_rows(read):
    frame = table(200).drop(range(150, 160))
    frame.loc[100:109, ["good", "fair", "poor"]] = np.nan
    _, tab = read(frame, interval=0.8)
    assert areas(tab, 0) == [[(3, 99), (110, 149), (160, 199)]]
    assert areas(tab, 1) == [[(0, 99), (110, 149), (160, 199)]] * 3
    assert point_at(tab, 105, chart=1) == ["t 105", "No forecast"]
    assert point_at(tab, 152)[1].startswith("Combined")


def test_a_thinned_stretch_is_not_joined_close_up(read):
    frame = table(200_000)
    _, tab = read(frame)
    zoom(tab, 1000, 1100)
    x, y = drawn(tab, "outcome dots")
    np.testing.assert_allclose(y, frame.y[x], rtol=1e-6)
    assert 0 < x.size < 100
    assert np.isnan(drawn(tab, "outcome")[1]).all()
    assert "highs and lows. Those are the dots" in tab.inner_text(".caption")
    zoom(tab, 190_000, 190_100)
    np.testing.assert_allclose(drawn(tab, "outcome")[1], frame.y[190_000:190_101], rtol=1e-6)


def test_the_worst_by_percent_is_found_among_all_series_and_leads_to_its_chart(read):
    frame = table(20, [f"s{k}" for k in range(1500)])
    frame[["good", "fair", "poor"]] = frame.y.to_numpy()[:, None] + np.random.default_rng(1).normal(size=(30_000, 3))
    tiny = frame.series == "s1234"  # it costs next to nothing, but its mean is almost exact
    frame.loc[tiny, ["good", "fair", "poor"]] = frame.y[tiny].to_numpy()[:, None] + [1e-2, 1e-6, -1e-2]
    _, tab = read(frame, rule="ftl")
    worst = tab.locator("section", has_text="Where it does worst").locator("table").first
    assert worst.locator("td").first.inner_text() != "s1234"
    worst.get_by_role("button", name="Against the mean").click()
    worst.get_by_role("link").first.click()
    assert tab.get_by_role("combobox", name="Series").input_value() == "s1234"
    np.testing.assert_allclose(drawn(tab, "outcome")[1], frame.y[tiny], rtol=1e-6)
    assert 0 < tab.locator(".plot").first.bounding_box()["y"] < 400


def test_quantiles_open_on_the_fan_of_the_latest_round(read):
    frame = quantiles(rolling(table()), HUB_LEVELS, spread=0.2).query("issued <= 56")
    result, tab = read(frame)
    assert tab.inner_text(".caption").startswith("Issued 56")
    assert areas(tab) == [[(57, 59)]] * 2
    last = result.table.query("issued == 56 and t == 59").set_index("quantile").forecast
    ranges = [line for line in point_at(tab, 59) if "range" in line]
    assert [line[:3] for line in ranges] == ["50%", "95%"]
    ends = [float(end) for line in ranges for end in line.split()[2::2]]
    assert ends == pytest.approx(last[[0.25, 0.75, 0.025, 0.975]].tolist(), rel=1e-5)
    assert "too narrow" in tab.inner_text(".notes")
    tab.get_by_role("combobox", name="Horizon").select_option(label="All, 1 round earlier")
    assert areas(tab) == [[(56, 58)]] * 2


def test_a_real_hubs_page_names_no_folder_and_no_option(data, read):
    text = read(data / "forecast" / "hub_sample")[1].inner_text("main")
    assert "Outcomes are from" in text
    assert "hub_sample" not in text
    assert "--" not in text
