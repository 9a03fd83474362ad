"""`hannan rank` as a user runs it."""

import json
import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from benchmarks.ranking import battle_log, true_rates
from hannan import rank
from tests.commands import run
from tests.report.test_page import HOSTILE

PAIRS = """model_a,model_b,wins_a,wins_b
rock,scissors,800,200
scissors,paper,700,300
paper,rock,600,400
rock,=idle\x1b,900,100
paper,=idle\x1b,900,100
"""


@pytest.fixture
def pairs(tmp_path):
    (tmp_path / "pairs.csv").write_text(PAIRS)
    return tmp_path / "pairs.csv"


def test_summary_json_and_table(pairs, tmp_path):
    summary = run("rank", pairs, "--out", tmp_path / "order.csv")
    assert "5,000 battles among 4 agents; 5 of 6 pairs met." in summary
    assert "the maximal lottery: paper (50.0%), rock (33.3%), scissors (16.7%)." in summary
    assert "paper beats rock (60.0%), which beats scissors (80.0%), which beats paper (70.0%)." in summary
    assert "\x1b" not in summary
    facts, rows = json.loads(run("rank", pairs, "--json")), pd.read_csv(tmp_path / "order.csv")
    assert facts["ranking"][0] == pytest.approx(rows.iloc[0].to_dict())
    assert rows.iloc[3][["name", "probability", "rank_low", "rank_high"]].tolist() == ["'=idle\x1b", 0, 4, 4]
    assert (facts["cycles"][0]["beyond_chance"], facts["resamples"], facts["reached"]) == (True, 200, True)


def test_rates_have_empty_intervals(tmp_path):
    (tmp_path / "rates.csv").write_text(",a,b\na,,0.4\nb,0.6,")
    facts = json.loads(run("rank", tmp_path / "rates.csv", "--json", "--out", tmp_path / "order.xlsx"))
    assert (facts["ranking"][0]["name"], facts["ranking"][0]["rank_low"]) == ("b", None)
    assert pd.read_excel(tmp_path / "order.xlsx", engine="openpyxl").rank_low.isna().all()


def test_refusals_and_running_out_of_time(pairs):
    assert "also an input" in run("rank", pairs, "--out", pairs, status=2)
    assert "counts its own battles" in run("rank", pairs, "--battles-per-pair", 5, status=2)
    run("rank", pairs, "--max-seconds", 0, status=3)
    with pytest.raises(ValueError, match="also an input"):
        rank(pairs).write(pairs)


@pytest.mark.skipif(sys.platform == "win32", reason="a child process cannot be sent Ctrl-C there")
@pytest.mark.slow
def test_ctrl_c_keeps_the_ranking(tmp_path):
    random = np.random.default_rng(0)
    battle_log(random, true_rates(random, 100, 1, 0.2), 20_000).to_csv(path := tmp_path / "log.csv", index=False)
    expected = rank(path, resamples=40).ranking  # compiles
    command = [sys.executable, "-m", "hannan", "rank", path, "--resamples", "10000", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if line.startswith("Resampling"))
        process.send_signal(signal.SIGINT)
        facts = json.loads(process.communicate()[0])
    assert (process.returncode, facts["stopped"]) == (3, "interrupted")
    assert [each["name"] for each in facts["ranking"]] == [each.name for each in expected]


def test_the_report_has_the_intervals_and_the_win_matrix(pairs, tmp_path, visit):
    run("rank", pairs, "--report", tmp_path / "order.html")
    tab = visit(tmp_path / "order.html")
    assert tab.locator("section").first.locator("tbody td:nth-child(3)").all_inner_texts() == ["1", "2", "3", "4"]
    assert tab.locator(".grid tbody tr").nth(2).locator("th, td").all_inner_texts() == ["scissors", "70", "20", "", ""]
    assert "paper beats rock" in tab.locator("section").last.inner_text()


def test_names_stay_text_on_the_page(tmp_path, visit):
    rates = true_rates(np.random.default_rng(0), len(HOSTILE), 0, 2)
    rank(pd.DataFrame(rates, HOSTILE, HOSTILE)).report(tmp_path / "order.html")
    tab = visit(tmp_path / "order.html")
    assert set(tab.locator("section").first.locator("td:first-child").all_inner_texts()) == set(HOSTILE)
    assert tab.evaluate("window.hit") is None
