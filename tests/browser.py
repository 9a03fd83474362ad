"""A headless browser that fails a test whose page logs an error or reaches beyond its own file."""

import os
import shutil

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
    """Open a file, and wait until `ready` is on the page."""
    context, faults = browser.new_context(offline=True), []
    context.on("console", lambda message: message.type in ("error", "warning") and faults.append(message.text))
    context.on("weberror", lambda error: faults.append(str(error.error)))
    context.on("request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url))

    def visit(path, ready="body.ready"):
        tab = context.new_page()
        tab.goto(path.as_uri())
        tab.wait_for_selector(ready)
        return tab

    yield visit
    context.close()
    assert not faults
