"""The command as a user runs it, and what it writes."""

import json
import signal
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from hannan import games, solve
from tests.games.test_general_sum import CHICKEN
from tests.report.test_page import HOSTILE

COMMAND = [sys.executable, "-m", "hannan", "solve"]
WIN_RATES = """,rock,paper,scissors,=cheat\x1b
rock,50,40,80,70
paper,60,50,40,70
scissors,20,60,50,70
=cheat\x1b,30,30,30,50
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "rates.csv").write_text(WIN_RATES)

    def run(*arguments, status=0):
        done = subprocess.run([*COMMAND, *arguments], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return done.stderr if status == 2 else done.stdout

    return run


def test_the_summary_keeps_labels_says_who_maximises_and_ranks(run, tmp_path):
    summary = run("rates.csv", "--out", "mix.csv", "--report", "mix.html")
    assert "Each player plays a mix of paper (60.00%), " in summary
    assert "The value of the game is 50 to the row player." in summary
    assert "the row player maximises the payoffs" in summary
    rows, columns = ([line.split() for line in table.splitlines()] for table in summary.split("\n\n")[1:])
    assert (rows[1], rows[-1]) == (["paper", "60.00%", "50"], ["=cheat\\x1b", "-", "30"])
    assert (columns[0][-1], columns[-1][-1]) == ("concedes", "70")
    written = pd.read_csv(tmp_path / "mix.csv")
    assert written.action[[0, 3]].tolist() == ["paper", "'=cheat\x1b"]
    assert written.probability[:4].tolist() == pytest.approx([0.6, 0.2, 0.2, 0])
    assert "scissors" in (tmp_path / "mix.html").read_text()


def test_json(run, tmp_path):
    facts = json.loads(run("rates.csv", "--json"))
    assert (facts["concept"], facts["value"], facts["payoffs"]) == ("nash", pytest.approx(50), pytest.approx([50, -50]))
    assert facts["strategies"][1]["paper"] == pytest.approx(0.6)
    np.savez(tmp_path / "chicken.npz", probability=CHICKEN[0], other=CHICKEN[1])
    facts = json.loads(run("chicken.npz", "--concept", "ce", "--welfare", "--json", "--out", "joint.xlsx"))
    assert facts["joint"][0] == {"actions": ["1", "1"], "probability": pytest.approx(0.5)}
    assert not {"strategies", "value"} & facts.keys()
    assert list(pd.read_excel(tmp_path / "joint.xlsx", engine="openpyxl")) == [
        "probability (2)",
        "other",
        "probability",
    ]


def test_refusals(run, tmp_path):
    assert "also an input" in run("rates.csv", "--out", "./rates.csv", status=2)
    assert "also an input" in run("rates.csv", "--report", "rates.csv", status=2)
    assert (tmp_path / "rates.csv").read_text() == WIN_RATES
    assert "does not exist" in run("absent.csv", status=2)


def test_out_of_time_exits_3_with_the_true_gap(run, tmp_path):
    np.save(tmp_path / "large.npy", matrix := np.random.default_rng(0).random((200, 200)))
    facts = json.loads(run("large.npy", "--max-seconds", "0", "--json", status=3))
    strategies = [list(own.values()) for own in facts["strategies"]]
    assert facts["gap"] == pytest.approx(games.nash_gap(matrix, strategies).gap)


@pytest.mark.skipif(sys.platform == "win32", reason="a child process cannot be sent Ctrl-C there")
@pytest.mark.slow
def test_ctrl_c_during_the_linear_programme_gives_the_answer_so_far(tmp_path):
    np.save(tmp_path / "large.npy", payoffs := np.random.default_rng(0).random((2, 160, 160)))
    solve(payoffs, "ce", 1e-3)  # compiles
    command = [*COMMAND, tmp_path / "large.npy", "--concept", "ce", "--gap", "1e-3", "--welfare", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if line.startswith("Solving"))
        process.send_signal(signal.SIGINT)
        facts = json.loads(process.communicate()[0])
    assert (process.returncode, facts["stopped"]) == (3, "interrupted")
    assert sum(profile["probability"] for profile in facts["joint"]) == pytest.approx(1)


@pytest.mark.parametrize(
    ("scale", "shift", "value"),
    [(1, 0, "0.66667"), (1, 1e9, "1,000,000,000.6667"), (3e-200, 0, "2e-200"), (3e200, 0, "2e+200"), (0, 0, "0")],
)
def test_the_value_is_printed_to_the_digits_that_matter(scale, shift, value):
    assert f"is {value} to the row" in repr(solve(scale * np.diag([2, 1]) + shift))


def test_a_gap_at_the_rounding_floor_is_not_called_a_miss():
    found = solve(np.eye(3), gap=0)
    for gap, words in ((1e-16, "which is zero but for rounding"), (1e-9, "above the 0 asked for")):
        assert words in repr(replace(found, search=found.search._replace(best=found.search.best._replace(gap=gap))))


def test_the_ranking_puts_ties_in_order_of_probability():
    found = solve(np.random.default_rng(0).random((150, 150)), gap=1e-7)
    for player in range(2):
        _, probabilities, payoffs = map(np.array, zip(*found.ranking(player), strict=True))
        played = np.count_nonzero(probabilities)
        assert (np.diff(probabilities[:played]) <= 0).all()
        assert payoffs[:played] == pytest.approx(found.payoffs[player], abs=1e-5)
        assert (np.diff(payoffs[played - 1 :]) <= 1e-6).all()


def test_the_report_shows_strategies_and_convergence(tmp_path, visit):
    found = solve(np.random.default_rng(0).random((310, 150)), gap=1e-4)
    found.report(tmp_path / "game.html")
    tab = visit(tmp_path / "game.html")
    best = found.ranking()[0]
    assert tab.locator("tbody td").all_inner_texts()[:2] == [best.action, f"{best.probability:.2%}"]
    assert "first 300 of 310" in tab.inner_text("main")
    drawn = tab.locator(".plot").evaluate("holder => [...holder.plot.renderers[0].data_source.data.gap]")
    assert drawn[-1] == pytest.approx(found.gap)
    assert drawn == sorted(drawn, reverse=True)


@pytest.mark.parametrize("concept", ["nash", "cce"])
def test_labels_stay_text_on_the_page(tmp_path, visit, concept):
    game = games.Game(np.eye(len(HOSTILE)), [HOSTILE, HOSTILE], HOSTILE[:2], HOSTILE[2])
    solve(game, concept).report(tmp_path / "game.html")
    tab = visit(tmp_path / "game.html")
    assert set(tab.locator("td:first-child").all_inner_texts()) == set(HOSTILE)
    assert tab.evaluate("window.hit") is None
