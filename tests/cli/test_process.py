"""What only a fresh process shows: what it imports, and what it prints on the way out."""

import subprocess
import sys
from pathlib import Path

import pytest

COMBINE = ["combine", Path(__file__).parents[2] / "examples" / "el_nino.csv", "--target", "temperature"]


def run(*arguments, flags=()):
    return subprocess.run([sys.executable, *flags, "-m", "hannan", *arguments], capture_output=True, text=True)


@pytest.mark.parametrize("command", ["combine", "ledger", "solve", "price", "calibrate"])
def test_a_missing_argument_is_named(command):
    done = run(command)
    assert done.returncode == 2
    assert "Missing argument" in done.stderr


def test_a_good_run_prints_no_warnings():
    done = run(*COMBINE)
    assert done.returncode == 0
    assert [line for line in done.stderr.splitlines() if not line.startswith(("Compiling", "Combining"))] == []


def test_an_empty_file_gets_its_message_and_no_other(tmp_path):
    (tmp_path / "empty.csv").touch()
    [message] = run("combine", tmp_path / "empty.csv").stderr.splitlines()
    assert "is empty" in message


def test_a_plain_run_imports_only_what_it_needs():
    run(*COMBINE)  # compiling may import more
    imported = {line.split("|")[-1].strip() for line in run(*COMBINE, flags=["-X", "importtime"]).stderr.splitlines()}
    assert "numba" in imported
    assert not imported & {"bokeh", "bs4", "msgspec", "pandas", "scipy.linalg", "sqlite3"}
