"""What only a fresh process shows: what it imports, and what it prints on the way out."""

import signal
import subprocess
import sys
import time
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


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("arguments", [COMBINE, ["--version"]])
def test_a_full_disk_gives_one_line(arguments):
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(
            [sys.executable, "-m", "hannan", *arguments], stdout=full, stderr=subprocess.PIPE, text=True
        )
    said = [line for line in done.stderr.splitlines() if not line.startswith(("Compiling", "Combining"))]
    assert (done.returncode, said) == (2, ["hannan: Cannot go on: No space left on device."])


DEAF = """
import hashlib, pathlib, sys
from hannan.cli import app, main
from hannan.files.output import replacing

@app.command()
def work(out: pathlib.Path):
    with replacing(out):
        print(flush=True)
        hashlib.pbkdf2_hmac("sha512", b"", b"", 2**31 - 1)  # an hour without a look for signals

main()
"""


def test_ctrl_c_stops_code_that_never_looks_for_it(tmp_path):
    with subprocess.Popen(
        [sys.executable, "-c", DEAF, "work", tmp_path / "out.csv"], stdout=subprocess.PIPE
    ) as process:
        try:
            process.stdout.readline()
            time.sleep(0.2)
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 130
        finally:
            process.kill()
    assert not list(tmp_path.iterdir())
