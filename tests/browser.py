"""A headless browser that fails a test whose page logs an error or reaches beyond its own file."""

import os
import shutil

import numpy as np
import pytest


@pytest.fixture(scope="module")  # while it is open, no other event loop can run
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    # Chrome comes first: where Ubuntu has both, it may let only Chrome sandbox itself.
    chromium = next(filter(None, map(shutil.which, ["google-chrome", "chromium", "chromium-browser"])), None)
    if chromium is None:
        pytest.skip("Chromium is not on the PATH")
    flags = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0  # Chromium refuses to sandbox itself as root
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=flags, chromium_sandbox=not is_root)


@pytest.fixture
def visit(browser):
    """Open a file, and wait until `ready` is on the page. Other keywords describe the reader's device."""
    contexts, faults = [], []

    def visit(path, ready="body.ready", **device):
        contexts.append(context := browser.new_context(offline=True, **device))
        context.on("console", lambda message: message.type in ("error", "warning") and faults.append(message.text))
        context.on("weberror", lambda error: faults.append(str(error.error)))
        context.on("request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url))
        tab = context.new_page()
        tab.goto(path.as_uri())
        tab.wait_for_selector(ready)
        return tab

    yield visit
    for context in contexts:
        context.close()
    assert not faults


def window(tab, chart=0, axis="x"):
    script = f"({{plot}}) => [plot.{axis}_range.start, plot.{axis}_range.end]"
    return tab.locator(".plot").nth(chart).evaluate(script)


def drawn(tab, column, chart=0):
    """The x and the values of a line's points in view; None if the line is hidden."""
    script = """({plot}, column) => {
        const {visible, data_source: {data}} = plot.renderers.find(({glyph}) => glyph.y.field == column)
        return visible ? [[...data.x], [...data[column]]] : null
    }"""
    if (points := tab.locator(".plot").nth(chart).evaluate(script, column)) is None:
        return None
    (x, y), (start, end) = np.array(points, float), window(tab, chart)
    return x[(start <= x) & (x <= end)], y[(start <= x) & (x <= end)]


def areas(tab, chart=0):
    """For each band or layer, the first and last x of each of its pieces."""
    script = """({plot}) => plot.renderers.filter(({glyph}) => glyph.type == "Patch")
        .map(({data_source}) => [...data_source.data.x])"""
    outlines = map(np.array, tab.locator(".plot").nth(chart).evaluate(script))
    return [
        [(x[piece].min(), x[piece].max()) for piece in np.ma.clump_unmasked(np.ma.masked_invalid(x))] for x in outlines
    ]


def point_at(tab, x, chart=0):
    """Move the mouse to `x`, and return the lines of the readout."""
    plot = tab.locator(".plot").nth(chart)
    pixel = plot.evaluate("({plot}, x) => Bokeh.index.get_one(plot).frame.x_scale.compute(x)", x)
    plot.hover(position={"x": pixel, "y": 60})
    return plot.locator(".readout > *").all_text_contents()
