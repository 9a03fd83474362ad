"""The command, as a user runs it."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hannan
from tests.tables_of_forecasts import EXPERTS, panel

EXAMPLE = Path(__file__).parents[2] / "examples" / "el_nino.csv"


@pytest.fixture
def run(tmp_path):
    table = panel()
    table.assign(y=table.y.mask(table.time == table.time.max())).to_csv(tmp_path / "sales.csv", index=False)

    def run(*arguments, status=0, **options):
        command = [sys.executable, "-m", "hannan", *map(str, arguments)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, **options)
        assert done.returncode == status, done.stderr
        return done.stderr if status else done.stdout

    return run


def test_the_example_says_what_it_took_and_beats_the_mean(run):
    summary = run("combine", EXAMPLE, "--target", "temperature")
    for said in (
        "month, from 1970-01-01 to 2011-01-01",
        "climatology, persistence",
        "one step ahead",
        "best fixed mix",
    ):
        assert said in summary
    facts = json.loads(run("combine", "-", "--target", "temperature", "--json", input=EXAMPLE.read_text()))
    assert facts["score"] < facts["baselines"]["mean"]
    assert facts["regret"] <= facts["bound"]
    assert (facts["rows"], facts["loss"], facts["rule"], len(facts["experts"])) == (493, "square", "auto", 6)
    verdict, _, upcoming, *_ = summary.splitlines()
    assert f"{1 - facts['score'] / facts['baselines']['mean']:.1%} less error" in verdict
    assert upcoming == f"The next forecast, for 2011-01-01, is {facts['next'][0]['forecast']:.5g}."
    assert "bound" not in summary


@pytest.mark.parametrize("kind", ["csv", "parquet", "xlsx"])
def test_outputs_hold_the_inputs_rows(run, tmp_path, kind):
    run("combine", "sales.csv", "--out", f"out.{kind}", "--weights", "weights.csv", "--interval", "0.8")
    given, weights = (pd.read_csv(tmp_path / name, dtype={"series": str}) for name in ("sales.csv", "weights.csv"))
    path = tmp_path / f"out.{kind}"
    out = (
        pd.read_parquet(path)
        if kind == "parquet"
        else (pd.read_csv if kind == "csv" else pd.read_excel)(path, dtype={"series": str})
    )
    assert list(out) == ["series", "time", "y", "forecast", "forecast-lo-80", "forecast-hi-80"]
    assert out.series.tolist() == given.series.tolist()
    np.testing.assert_allclose(out.forecast, hannan.combine(given).forecast)
    np.testing.assert_allclose(out.forecast, (weights[EXPERTS] * given[EXPERTS]).sum(axis=1) + weights.correction)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--out", "./sales.csv"], "is also an input"),
        (["--out", "a.csv", "--weights", "a.csv"], "also the path of --out"),
        (["--state", "s.csv", "--out", "s.csv"], "would overwrite"),
        (["--state", "sales.csv"], "is also an input"),
        (["--report", "nowhere/a.html"], "folder"),
        (["--target", "sale"], "no column 'sale'"),
        (["--rule", "best"], "no rule 'best'"),
        (["--rule", "all", "--state", "s"], "--rule all"),
    ],
)
def test_bad_input_is_one_line_and_status_two(run, tmp_path, arguments, message):
    said = run("combine", "sales.csv", *arguments, status=2)
    assert message in said
    assert said.count("\n") == 1
    assert [path.name for path in tmp_path.iterdir()] == ["sales.csv"]


@pytest.mark.slow
def test_every_rule_is_ranked(run):
    ranking = json.loads(run("combine", "sales.csv", "--rule", "all", "--json"))
    scores = {row["rule"]: row["score"] for row in ranking["ranking"]}
    assert list(scores.values()) == sorted(scores.values())
    assert scores.keys() | ranking["skipped"].keys() >= {"auto", *hannan.rules.RULES}
    assert scores["boa"] == json.loads(run("combine", "sales.csv", "--rule", "boa", "--json"))["score"]
    assert "--min and --max" in run("combine", "sales.csv", "--rule", "all")


@pytest.mark.slow
def test_a_state_and_its_ledger(run, tmp_path):
    assert "120 forecasts issued" in run("combine", "sales.csv", "--state", "s", "--out", "first.csv")
    table = pd.read_csv(tmp_path / "sales.csv", dtype={"series": str})
    table.loc[119, "gbm"] += 1
    table.to_csv(tmp_path / "sales.csv", index=False)
    assert "1 waiting forecast replaced" in run("combine", "sales.csv", "--state", "s", "--report", "today.html")
    assert json.loads(run("ledger", "s", "--out", "all.csv", "--report", "all.html", "--json"))["rows"] == 120
    exported = pd.read_csv(tmp_path / "all.csv", dtype={"series": str})
    assert list(exported) == ["time", "series", "y", *EXPERTS, "forecast", "replaced"]
    assert exported.replaced.sum() == 1
    first = pd.read_csv(tmp_path / "first.csv", dtype={"series": str})
    assert len(first.merge(exported)) == 120
    assert all((tmp_path / name).stat().st_size > 10**5 for name in ("today.html", "all.html"))


def test_names_stay_text(run, tmp_path):
    names = {"ets": "=1+1", "gbm": "[red]<script>", "naive": "\x1b]0;x\x07"}
    panel().rename(columns=names).to_csv(tmp_path / "odd.csv", index=False)
    summary = run("combine", "odd.csv", "--weights", "weights.csv")
    assert r"=1+1, [red]<script>, \x1b]0;x\x07" in summary
    assert "\x1b" not in summary
    assert not any(name.startswith("=") for name in pd.read_csv(tmp_path / "weights.csv"))


@pytest.mark.slow
def test_help_loads_no_compiler_and_a_first_compile_says_so(run, tmp_path, monkeypatch):
    imports = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "hannan", "combine", "--help"], capture_output=True, text=True
    )
    assert "--target" in imports.stdout
    assert "numba" not in imports.stderr
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    command = [sys.executable, "-m", "hannan", "combine", tmp_path / "sales.csv", "--rule", "ftl"]
    assert ["Compiling" in subprocess.run(command, capture_output=True, text=True).stderr for _ in range(2)] == [
        True,
        False,
    ]
