"""The page says where the raw probabilities were off, and judges each set of forecasts by its own counts."""

import numpy as np
import pandas as pd

import hannan
from hannan.calibration.report.reliability import luck
from hannan.calibration.scores import reliability
from tests.browser import drawn, point_at


def test_calibrated_forecasts_are_seldom_flagged():
    random = np.random.default_rng(0)
    flagged = [
        luck(reliability(said, random.random(said.size) < said)).is_off.any() for said in random.beta(1, 3, (400, 300))
    ]
    assert np.mean(flagged) <= 0.05


def test_only_the_bin_that_is_off_is_named(tmp_path, visit):
    said = np.repeat([0.25, 0.55, 0.85], [2000, 20, 2000])
    happened = np.concatenate([np.arange(2000) < 500, np.arange(20) < 7, np.arange(2000) < 1400])
    table = pd.DataFrame({"probability": said, "y": happened}).sample(frac=1, random_state=0)
    hannan.calibrate(table).report(tmp_path / "page.html")
    tab = visit(tmp_path / "page.html")
    assert tab.inner_text(".answer").endswith("where they said about 85.0% (it happened 70.0% of the time).")
    assert np.isfinite(drawn(tab, "off dots", 1)[1]).tolist() == [False, False, True]
    assert point_at(tab, 55, 1)[1:] == ["Raw -20%", "Within chance -25% to 25%"]  # 6 to 16 of its own 20


def test_classes_are_judged_apart_and_groups_are_listed(tmp_path, visit):
    random = np.random.default_rng(0)
    happened = random.choice(["cat", "dog", "eel"], 3000, p=[0.45, 0.15, 0.4])  # binned together, the faults cancel
    table = pd.DataFrame({"cat": 0.3, "dog": 0.3, "eel": 0.4, "y": happened, "zoo": ["north", "north", "south"] * 1000})
    hannan.calibrate(table, probability=["cat", "dog", "eel"], by="zoo").report(tmp_path / "page.html")
    tab = visit(tmp_path / "page.html")
    answer = tab.inner_text(".answer")
    assert answer.startswith("The raw probabilities of cat were off")
    assert answer.endswith("So were those of dog.")
    groups = tab.locator("section", has=tab.get_by_role("heading", name="Groups"))
    assert groups.locator("td:nth-child(-n+2)").all_inner_texts() == ["zoo north", "2,000", "zoo south", "1,000"]
