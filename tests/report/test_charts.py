"""Charts under a mouse, a finger and a keyboard, and on paper."""

import numpy as np
import pytest

from hannan.report.page import write_page
from hannan.report.parts import Chart, Line, Page, Picker, Section, Table, View
from tests.browser import drawn, point_at, window

X = np.arange(100.0)
DATA = {"x": X, "y": X**2, "z": -X}
CHART = Chart("Chart", [Line("y", "Square"), Line("z", "Negative", hidden=True)], DATA, "Step", height=200)
WIDE = Table([f"Heading{k}" for k in range(7)], [[f"{row}" + "0" * 6] * 7 for row in range(40)])
PHONE = {"viewport": {"width": 390, "height": 700}, "has_touch": True, "is_mobile": True}


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    path = tmp_path_factory.mktemp("charts") / "page.html"
    blocks = [Picker({}, [CHART, CHART], {(): View("", DATA)}), CHART, WIDE]
    write_page(Page("Title", "Verdict", [Section("Section", blocks)]), path)
    return path


def drag(tab, chart):
    plot = tab.locator(".plot").nth(chart)
    plot.drag_to(plot, source_position={"x": 400, "y": 60}, target_position={"x": 700, "y": 60})


def test_picker_swaps_the_data_without_losing_digits(tmp_path, visit):
    columns = [X, 1e9 + X, 1e50 * X, X / 7]
    views = {(k,): View(f"view {k}", DATA | {"y": y}) for k, y in enumerate(columns)}
    write_page(Page("", "", [Section("", [Picker({"Which": list("abcd")}, [CHART], views)])]), tmp_path / "page.html")
    tab = visit(tmp_path / "page.html")
    for k, column in enumerate(columns):
        tab.get_by_label("Which").select_option(index=k)
        assert tab.inner_text(".caption") == f"view {k}"
        np.testing.assert_allclose(drawn(tab, "y")[1], column, rtol=0, atol=3e-7 * np.ptp(column))
    tab.get_by_label("Which").select_option(index=1)
    assert point_at(tab, 42) == ["Step 42", "Square 1,000,000,042"]


def test_charts_zoom_together_with_y_fitted_and_reset_together(page, visit):
    tab = visit(page)
    whole = window(tab)
    drag(tab, 0)
    assert window(tab, 0) == window(tab, 1) != whole
    y, (low, high) = drawn(tab, "y", 1)[1], window(tab, 1, "y")
    assert low < y.min() < y.max() < high < low + 1.2 * np.ptp(y)
    drag(tab, 2)
    assert window(tab, 2) != whole
    tab.get_by_role("button", name="Reset").first.click()
    assert [window(tab, chart) for chart in range(3)] == [whole] * 3


def test_the_legend_shows_and_hides(page, visit):
    tab = visit(page)
    assert drawn(tab, "z") is None
    for name in ("Negative", "Square"):
        tab.get_by_role("button", name=name).first.click()
    assert (drawn(tab, "y"), drawn(tab, "z")[1].tolist()) == (None, (-X).tolist())
    assert point_at(tab, 30) == ["Step 30", "Negative -30"]
    assert window(tab, axis="y")[1] < 10
    tab.get_by_role("button", name="Reset").first.click()
    assert tab.get_by_role("button", pressed=True).all_inner_texts() == ["Square"] * 3


def test_the_keyboard_reads_and_zooms(page, visit):
    tab = visit(page)
    whole = window(tab)
    tab.get_by_role("button", name="Negative").first.focus()
    for key in ["Tab", "End", "ArrowLeft", "Shift+ArrowLeft", "ArrowRight"]:
        tab.keyboard.press(key)
    assert tab.get_by_role("status").first.text_content() == "Step 89Square 7,921"
    tab.keyboard.press("+")
    assert np.ptp(window(tab)) == pytest.approx(np.ptp(whole) / 2)
    tab.keyboard.press("Escape")
    assert window(tab) == whole


def test_a_finger_scrolls_past_a_chart_and_taps_for_values(page, visit):
    tab = visit(page, **PHONE)
    plot, whole = tab.locator(".plot").first, window(tab)
    plot.tap()
    assert "Square" in plot.inner_text()

    touch, y = tab.context.new_cdp_session(tab), plot.bounding_box()["y"] + 150
    for kind, up in [("touchStart", 0), *(("touchMove", up) for up in range(20, 200, 20))]:
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": 200, "y": y - up}]})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    tab.wait_for_function("scrollY > 50")
    assert window(tab) == whole


def test_a_phone_reaches_every_column_and_keeps_the_headings(page, visit):
    tab = visit(page, **PHONE)
    assert tab.get_by_text("Scroll sideways").is_visible()
    tab.locator("td").last.scroll_into_view_if_needed()
    frame = tab.locator(".scroll").bounding_box()
    for cell in (tab.locator("td").last, tab.locator("th").last, tab.locator("td:first-child").last):
        box = cell.bounding_box()
        assert frame["x"] - 1 <= box["x"] <= box["x"] + box["width"] <= 390
        assert frame["y"] - 1 <= box["y"] < frame["y"] + frame["height"]


def test_dark_screens_are_dark_and_paper_is_whole_and_white(page, visit):
    tab = visit(page, color_scheme="dark")
    section, canvas = tab.locator("section"), tab.locator(".canvas").first
    assert section.evaluate("e => getComputedStyle(e).backgroundColor") == "rgb(26, 31, 38)"
    assert "invert" in canvas.evaluate("e => getComputedStyle(e).filter")

    tab.evaluate("dispatchEvent(new Event('beforeprint'))")
    tab.emulate_media(media="print")
    tab.set_viewport_size({"width": 700, "height": 900})
    assert section.evaluate("e => getComputedStyle(e).backgroundColor") == "rgb(255, 255, 255)"
    assert [round(copy.bounding_box()["width"]) for copy in tab.locator(".printed").all()] == [700] * 3
    assert tab.locator(".scroll").evaluate("e => e.scrollHeight <= e.clientHeight && e.scrollWidth <= 700")
    assert tab.locator("th").last.is_visible()
