"""`hannan solve` on a tree, as a user runs it."""

import json
import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from benchmarks import tree_families
from hannan import games, solve
from tests.commands import run
from tests.games.readers.test_efg import BLUFF
from tests.report.test_page import HOSTILE


@pytest.fixture
def bluff(tmp_path):
    (tmp_path / "bluff.efg").write_text(BLUFF.replace("quit", "=quit\x1b"))
    return tmp_path / "bluff.efg"


def test_summary_json_and_table(bluff, tmp_path):
    summary = run("solve", bluff, "--out", tmp_path / "plan.csv")
    assert "Ann plays bet every time at “high”; a mix of =quit\\x1b (66.67%) and bet (33.33%) at “low”." in summary
    assert "The value of the game is 0.33333 to Ann." in summary
    assert "low     50.00%   =quit\\x1b 66.67%, bet 33.33%" in summary
    facts = json.loads(run("solve", bluff, "--json"))
    assert facts["bounds"][0] <= 1 / 3 <= facts["bounds"][1] == pytest.approx(facts["bounds"][0] + 4 * facts["gap"])
    assert facts["strategies"][1]["7"]["call"] == pytest.approx(2 / 3, abs=1e-5)
    rows = pd.read_csv(tmp_path / "plan.csv")
    assert rows.iloc[3].tolist() == ["Ann", "low", "'=quit\x1b", pytest.approx(2 / 3, abs=1e-5), 0.5]
    assert rows.iloc[5].tolist() == ["Ben", "7", "fold", *(pytest.approx(p, abs=1e-5) for p in (1 / 3, 2 / 3))]


def test_the_printed_bounds_hold_the_value():
    for gap in 1e-2, 1e-5, 1e-9:
        words = repr(solve(games.kuhn_poker(), gap=gap)).splitlines()[2].split()
        assert float(words[6].rstrip(",")) <= -1 / 18 <= float(words[-1].rstrip("."))


def test_long_names_are_shown_whole():
    name = "the cards seen so far, and all the moves: " * 2
    assert name + "b" in repr(solve(games.Decision(0, name + "b", {"x": 1, "y": 0})))


def test_out_of_time_exits_3(bluff):
    run("solve", bluff, "--max-seconds", 0, status=3)


@pytest.mark.skipif(sys.platform == "win32", reason="a child process cannot be sent Ctrl-C there")
@pytest.mark.slow
def test_ctrl_c_gives_the_answer_so_far(tmp_path):
    tree_families.random_tree(np.random.default_rng(0), 14, 9).save(tmp_path / "large.npz")
    solve(games.leduc_poker(), gap=0)  # compiles
    command = [sys.executable, "-m", "hannan", "solve", tmp_path / "large.npz", "--gap", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if line.startswith("Solving"))
        process.send_signal(signal.SIGINT)
        facts = json.loads(process.communicate()[0])
    assert (process.returncode, facts["stopped"]) == (3, "interrupted")
    assert 0 < facts["gap"] < 1


def test_the_report_shows_each_information_set(bluff, tmp_path, visit):
    run("solve", bluff, "--report", tmp_path / "tree.html")
    tab = visit(tmp_path / "tree.html")
    assert tab.locator("tbody td:first-child").all_inner_texts() == ["high", "low", "7"]
    assert tab.locator(".mix").last.locator("span").all_inner_texts() == ["call 66.67%", "fold 33.33%"]
    assert tab.locator(".plot").count() == 1


def test_labels_stay_text_on_the_page(tmp_path, visit):
    moves = [games.Decision(1, name, dict.fromkeys(HOSTILE, 0)) for name in HOSTILE]
    tree = games.build_tree(games.Chance([(1 / len(moves), move) for move in moves]), HOSTILE[:2], HOSTILE[2])
    solve(tree).report(tmp_path / "tree.html")
    tab = visit(tmp_path / "tree.html")
    assert tab.locator("td:first-child").all_inner_texts() == list(HOSTILE)
    assert tab.evaluate("window.hit") is None
