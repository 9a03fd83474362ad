"""The report on a combination: what it says, what it draws, and how it behaves in a browser."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from hannan.errors import InputError
from hannan.forecast.report.breakdown import cumulative_loss
from hannan.forecast.report.notebook import notebook_html
from hannan.forecast.report.page import forecast_page, plot
from hannan.report.page import write_page
from tests.browser import drawn
from tests.forecast.report.runs import combined, quantiles, rolling, table, unsettled

HOSTILE = ["</script><script>window.hit=1</script>", "<img src=x onerror=window.hit=1>", "$$x^2$$", "@{x}", "=1+1"]


def sleepy():
    frame = table()
    frame.loc[:20, "good"] = frame.loc[30, ["good", "fair", "poor"]] = frame.loc[59, "y"] = np.nan
    return frame


def chances(*shape):
    return np.random.default_rng(0).dirichlet([2, 2, 2], shape)


KINDS = {
    "arrays": (lambda: combined(table().iloc[:, 3:].to_numpy(), table().y.to_numpy()), "Expert 0"),
    "one row": (lambda: combined(table(1)), "too short"),
    "one expert": (lambda: combined(table(experts=["only"])), "about the same error (RMSE) as its one expert"),
    "no outcomes": (lambda: combined(table(1).assign(y=np.nan)), "too early"),
    "all exact": (lambda: combined(np.ones((40, 2)), np.ones(40)), "Every forecast was exact"),
    "dates": (lambda: combined(table().assign(t=pd.date_range("2024-03-01", periods=60))), "2024-03-01"),
    "intervals": (lambda: combined(table(200), interval="0.5,0.9"), "90% interval"),
    "sleepers": (lambda: combined(sleepy()), "the mean stands in"),
    "shared times": (lambda: combined(table().assign(t=np.arange(60) // 3)), "share a time are averaged"),
    "blocks": (lambda: combined(table(600), block=200), "199–200"),
    "no bound": (lambda: combined(table(), delay=2), "No bound applies: outcomes arrive after"),
    "quantiles": (lambda: combined(quantiles(table())), "weighted interval score"),
    "binary": (lambda: combined(chances(60), np.arange(60) % 2, loss="brier"), "brier loss"),
    "classes": (lambda: combined(chances(60, 2), np.arange(60) % 3, loss="brier"), "What happened"),
    "corrected": (lambda: combined(table(), rule="auto"), "Correction"),
}


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_run_makes_a_page_that_fits_a_phone(kind, tmp_path, visit):
    make, phrase = KINDS[kind]
    run, layout = make()
    write_page(forecast_page(run, layout), tmp_path / "report.html")
    tab = visit(tmp_path / "report.html")
    text = tab.inner_text("main")
    assert phrase in text
    assert not {"nan", "nan%", "inf", "None"} & set(text.split())
    assert tab.locator("h2").last.inner_text().startswith("Regret" if run.scores.cases else "What was")
    assert "<script" not in notebook_html(run, layout)
    tab.set_viewport_size({"width": 380, "height": 800})
    tab.wait_for_function("document.documentElement.scrollWidth <= 380")


def test_the_verdict_is_honest():
    run, layout = combined(table(200))
    ahead = forecast_page(run, layout)
    assert f"{1 - run.scores.combined / run.scores.mean:.1%} less error" in ahead.verdict
    assert (ahead.tone, ahead.verdict.endswith("is more than chance.")) == ("good", True)

    short = forecast_page(*combined(table(20)))
    assert (short.tone, "too little evidence" in short.verdict) == ("unsure", True)

    noise = np.random.default_rng(0).normal(size=(200, 5))
    behind = forecast_page(*combined(noise, np.zeros(200), rule="ftl"))  # one expert, where averaging is best
    assert (behind.tone, "more error" in behind.verdict, "shortfall" in behind.verdict) == ("bad", True, True)


@pytest.mark.parametrize("frame", [sleepy, lambda: quantiles(table()), lambda: table(1000, ["a", "b"])])
def test_cumulative_lines_end_at_the_scores(frame):
    run, layout = combined(frame())
    data, scores = cumulative_loss(run, layout).data, run.scores
    ends = np.array([data[name][-1] for name in ("combined", "e0", "e1", "e2")])
    totals = ends + scores.costs(scores.baselines.mean).sum()
    np.testing.assert_allclose(scores.from_total(totals), [scores.combined, *scores.experts])


def test_the_menus_pick_a_series_and_a_horizon(tmp_path, visit):
    frame = rolling(table(series=["a", "b"]))
    run, layout = combined(frame)
    write_page(forecast_page(run, layout), tmp_path / "report.html")
    tab = visit(tmp_path / "report.html")
    for series, ahead in [("a", 3), ("b", 3), ("b", 1)]:
        tab.get_by_label("Series").select_option(label=series)
        tab.get_by_label("Horizon").select_option(index=ahead - 1)
        rows = (frame.series == series).to_numpy() & (run.horizon == ahead - 1)
        expected = frame[rows].groupby("t").y.mean()
        np.testing.assert_allclose(drawn(tab, "outcome")[1], expected, rtol=1e-6)

    scores = tab.locator("section", has=tab.get_by_role("heading", name="Scores", exact=True))
    scores.get_by_role("button", name="RMSE").dblclick()
    assert scores.locator("td").first.inner_text() == "poor"


def test_hostile_names_stay_text_in_the_page_and_the_notebook(tmp_path, visit):
    frame = table(series=HOSTILE, experts=HOSTILE).rename(columns={"t": "$$t$$", "y": "<b>y"})
    run, layout = combined(frame, time="$$t$$", target="<b>y")
    write_page(forecast_page(run, layout, title=HOSTILE[0]), tmp_path / "report.html")
    tab = visit(tmp_path / "report.html")
    assert tab.title() == HOSTILE[0]
    for place in ("option", ".legend li", "td"):
        assert set(HOSTILE) <= set(tab.locator(place).all_text_contents())
    tab.locator(".plot").nth(1).hover()
    assert {f"{name} " for name in HOSTILE} <= set(tab.locator(".readout span").all_text_contents())

    cell = tmp_path / "cell.html"
    cell.write_text(f"<!doctype html>{notebook_html(run, layout)}{plot(run, layout, '$$x^2$$')._repr_html_()}", "utf-8")
    notebook = visit(cell, ready="iframe")
    figures = notebook.frames[1]
    figures.wait_for_function("window.Bokeh?.documents[0]?.is_idle")
    assert figures.locator(".bk-Figure").count() == 2
    assert set(HOSTILE) <= set(notebook.locator("td").all_text_contents())
    assert figures.evaluate("window.MathJax") is None
    for frame in (tab, notebook, figures):
        assert frame.evaluate("window.hit") is None
        assert frame.locator("img").count() == 0


def test_plot_draws_the_series_asked_for():
    frame = table(series=["a", "b"])
    run, layout = combined(frame)
    data = plot(run, layout, "b").children[0].renderers[0].data_source.data
    np.testing.assert_array_equal(data["outcome"], frame.y[frame.series == "b"])
    with pytest.raises(InputError, match="The series are a, b"):
        plot(run, layout, "c")


def test_the_notebook_draws_no_weights_across_a_gap():
    weights = plot(*combined(sleepy())).children[1].renderers[-1].data_source.data
    assert set(weights["x"][~np.isnan(weights["x"])]) == set(range(60)) - {30}
    assert np.isnan(weights["x"]).sum() == 2


def test_the_notebook_summary_does_not_load_bokeh():
    code = "import sys, hannan.forecast.report.notebook; sys.exit('bokeh' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.slow
def test_a_million_rows_stay_small_and_keep_their_spike(tmp_path):
    frame = table(10**6)
    frame.loc[123_457, "y"] = 999
    run, layout = combined(frame)
    write_page(forecast_page(run, layout), tmp_path / "report.html")
    assert (tmp_path / "report.html").stat().st_size < 5e6
    assert forecast_page(run, layout).sections[0].blocks[0].charts[0].data["outcome"].max() == 999


def test_many_experts_stay_small_and_their_weights_add_up(tmp_path):
    names = [f"model {k}" for k in range(400)]
    run, layout = combined(table(3000, experts=names), experts=names)
    write_page(forecast_page(run, layout), tmp_path / "report.html")
    assert (tmp_path / "report.html").stat().st_size < 5e6
    weights = forecast_page(run, layout).sections[0].blocks[0].charts[1]
    assert weights.marks[-1].label == f"{401 - len(weights.marks)} others"
    np.testing.assert_allclose(sum(weights.data[layer.column] for layer in weights.marks), 1, atol=1e-3)


def test_of_many_series_the_largest_and_worst_are_offered(tmp_path):
    frame = table(20, [f"s{k}" for k in range(10_000)])
    frame.loc[frame.series == "s7000", ["y", "good", "fair", "poor"]] += 1e4
    worst = frame.series == "s9000"  # the mean is exact here, so any other weights lose
    swing = 100 * np.random.default_rng(0).normal(size=20)
    frame.loc[worst, ["good", "fair", "poor"]] = frame.y[worst].to_numpy()[:, None] + np.outer(swing, [1, 0, -1])
    frame.loc[worst & (frame.t == 0), "y"] += 1
    run, layout = combined(frame)
    write_page(forecast_page(run, layout), tmp_path / "report.html")
    assert (tmp_path / "report.html").stat().st_size < 5e6
    picker, note = forecast_page(run, layout).sections[0].blocks
    assert picker.menus["Series"][0] == "s7000"
    assert "s9000" in picker.menus["Series"]
    assert f"{len(picker.menus['Series'])} of the 10,000 series" in note


@pytest.mark.slow
def test_every_list_at_its_longest_stays_small(tmp_path):
    names = ["good", *(f"model {k}" for k in range(11))]
    frame = rolling(unsettled(table(30, [f"a long name for series {k}" for k in range(1200)], names), 28))
    write_page(forecast_page(*combined(frame, rule="ftl")), tmp_path / "report.html")
    assert (tmp_path / "report.html").stat().st_size < 5e6
