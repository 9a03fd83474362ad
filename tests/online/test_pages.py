import numpy as np
import pandas as pd
import pytest

import hannan
from tests.commands import run

NAME = "<img src=x onerror=alert(1)>\x1b[31m"


@pytest.mark.parametrize(
    ("command", "option", "charts", "highlighted"),
    [("price", "--price", 4, "0.50"), ("calibrate", "--probability", 5, "Calibrated")],
)
def test_pages_draw_their_charts_and_keep_text_as_text(command, option, charts, highlighted, visit, tmp_path):
    amounts = np.resize([0.1, 0.5, 0.9], 600)
    sold = np.random.default_rng(0).random(600) >= amounts
    pd.DataFrame({NAME: amounts, "y": sold}).to_csv(tmp_path / "odd.csv", index=False)
    assert "\x1b" not in run(command, tmp_path / "odd.csv", option, NAME, "--report", tmp_path / "page.html")
    page = visit(tmp_path / "page.html")
    assert (page.locator(".plot").count(), page.locator("img").count()) == (charts, 0)
    assert "<img src=x" in page.inner_text("dl")
    assert page.inner_text("tr.ours").startswith(highlighted)


@pytest.mark.slow
def test_live_learners_report_from_their_first_round(visit, tmp_path):
    def charts(learner):
        learner.report(tmp_path / "live.html")
        return visit(tmp_path / "live.html").locator(".plot").count()

    seller, calibrator = hannan.Seller("5:50", feedback="bids"), hannan.Calibrator()
    assert (charts(seller), charts(calibrator)) == (0, 0)
    seller.update(seller.offer(), value=0)
    calibrator.predict(1)
    calibrator.update(1)
    assert (charts(seller), charts(calibrator)) == (4, 5)
