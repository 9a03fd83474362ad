"""The parts that every report shares."""

import numpy as np
import pytest

from hannan.errors import InputError
from hannan.report.page import write_page
from hannan.report.parts import (
    Band,
    Bars,
    Chart,
    Facts,
    Layer,
    Line,
    Page,
    Picker,
    Section,
    Table,
    TableCell,
    Tile,
    View,
)
from hannan.report.thinning import averages, gap_starts, keep_spikes, stretches

HOSTILE = [
    "</script><script>window.hit=1</script>",
    '"><img src=x onerror="window.hit=1">',
    "<!--<script>",
    "$$\\frac{a}{b}$$",
    "@{y}{safe} $x",
    "{{ 7*7 }}",
    "=1+1",
]
X = np.arange(5.0)


def written(tmp_path, *blocks, text="Title"):
    page = Page(text, text, [Section(text, blocks)], [Tile(text, text, text)], [text], subtitle=text)
    write_page(page, tmp_path / "page.html")
    return tmp_path / "page.html"


def test_tables_sort_by_value_with_gaps_last(tmp_path, visit):
    rows = [[name, TableCell.number(value)] for name, value in [("b10", 9), ("gap", np.nan), ("b9", 1e5), ("a", -2)]]
    tab = visit(written(tmp_path, Table(["Name", "Value"], rows)))
    for heading, order in [("Value", "a b10 b9 gap"), ("Value", "b9 b10 a gap"), ("Name", "a b9 b10 gap")]:
        tab.get_by_role("button", name=heading).click()
        assert tab.locator("td:first-child").all_inner_texts() == order.split()


@pytest.mark.parametrize("name", [" ".join(HOSTILE[:1] + HOSTILE[2:4]), *HOSTILE[1:2], " ".join(HOSTILE[3:])])
def test_names_stay_text(tmp_path, visit, name):
    marks = [Line("y", name), Band("x", "y", name), Layer("y", name, "red")]
    chart = Chart(name, marks, {"x": X, "y": X}, x_label=name, height=200)
    picker = Picker({name: [name, name]}, [chart], {(k,): View(name, chart.data) for k in range(2)})
    blocks = picker, name, Table([name], [[name], [TableCell(name)]], name), Facts({name: name}), Bars({name: 1})
    tab = visit(written(tmp_path, *blocks, text=name))
    for place in ["h1", "h2", "h3", ".verdict", ".notes li", ".tiles b", ".caption", "option", "th", "td", "dt", "dd"]:
        assert set(tab.locator(place).all_text_contents()) == {name}, place
    tab.locator(".plot").hover()
    assert tab.text_content(".readout strong").startswith(name)
    assert tab.evaluate("window.hit") is None
    assert tab.locator("img").count() == 0


def test_notes_lose_the_senders_folders_and_advice_on_options(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    notes = [f"From {tmp_path}/my data/a.csv. --min overrides this.", "my data/a.csv, ../up/b.csv and 1/2. It is so."]
    write_page(Page("", "", [], notes=notes), tmp_path / "p.html", [tmp_path / "my data/a.csv", tmp_path / "b.csv"])
    assert "<li>From a.csv.</li><li>a.csv, b.csv and 1/2. It is so.</li>" in (tmp_path / "p.html").read_text("utf-8")


def test_a_failed_write_says_why_and_leaves_nothing(tmp_path):
    (tmp_path / "folder").mkdir()
    for path in (tmp_path / "missing" / "page.html", tmp_path / "folder"):
        with pytest.raises(InputError, match="Cannot write"):
            write_page(Page("Title", "Verdict", []), path)
    assert [path.name for path in tmp_path.rglob("*")] == ["folder"]


@pytest.mark.parametrize("size", [101, 1000, 99_991])
def test_thinning_keeps_spikes_and_ends(size):
    y = np.random.default_rng(0).normal(size=size)
    y[: size // 3], y[size // 2], y[-7] = np.nan, 50, -50
    thin = keep_spikes({"x": np.arange(float(size)), "y": y}, ["y"], 100)
    assert thin["x"].size <= 100
    assert {0, size // 2, size - 7, size - 1} <= set(thin["x"])
    np.testing.assert_array_equal(thin["y"], y[thin["x"].astype(int)])


def test_a_gap_is_a_longer_pause_than_is_usual():
    weekdays = np.array([day for day in range(70) if day % 7 < 5 and not 21 <= day < 28], float)
    assert weekdays[gap_starts(weekdays)].tolist() == [18]
    assert gap_starts(np.array([0.0, 31, 59, 90, 151, 181])).tolist() == [3]


def test_averages_pass_over_gaps():
    values = np.array([1, 3, np.nan, 5, np.nan, np.nan])
    np.testing.assert_array_equal(averages(values, stretches(6, 3)), [2, 5, np.nan])
