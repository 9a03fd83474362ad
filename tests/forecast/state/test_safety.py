"""Kills, full disks, rivals and damage."""

import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hannan
from hannan.storage.store import FORMAT
from tests.tables_of_forecasts import panel

SAMPLES = Path(__file__).with_name("samples")
DAILY = """
import sys, hannan, pandas
table = pandas.read_pickle(sys.argv[1] + ".pickle")
days = sorted(set(table.time))
for day in days[int(sys.argv[2]):]:
    hannan.combine(table[table.time == day], state=sys.argv[1])
    print(days.index(day), flush=True)
"""


def command(*arguments):
    return [sys.executable, "-m", "hannan", "combine", *map(str, arguments)]


@pytest.mark.slow
def test_a_kill_at_any_moment_loses_no_issued_forecast(tmp_path):
    table, state, done = panel(series=30, times=200), tmp_path / "state", 0
    expected = hannan.combine(table).forecast[table.sort_values(["time", "series"]).index].to_numpy()
    table.to_pickle(f"{state}.pickle")
    for pause in np.random.default_rng(0).uniform(0, 0.06, 8):
        with subprocess.Popen(
            [sys.executable, "-c", DAILY, state, str(done)], stdout=subprocess.PIPE, text=True
        ) as run:
            said = run.stdout.readline()
            time.sleep(pause)
            while pause < 0.04 and not Path(f"{state}-journal").exists() and run.poll() is None:
                pass  # most kills are aimed at the middle of a write
            run.kill()
            done = int((said + run.stdout.read()).split()[-1]) + 1
        on_record = hannan.load(state).ledger.forecast
        assert on_record.size in (30 * done, 30 * done + 30)
        np.testing.assert_allclose(on_record, expected[: on_record.size], 1e-9)


@pytest.mark.parametrize("exists", [True, False])
def test_a_full_disk_leaves_the_old_state(tmp_path, exists):
    table, state = panel(series=40), tmp_path / "state"
    table.to_csv(tmp_path / "all.csv", index=False)
    early = hannan.combine(table[table.time < table.time[5]], state=state if exists else None)

    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size := state.stat().st_size if exists else 50_000, size))

    hannan.combine(table, state=tmp_path / "warm").to_dict()
    run = subprocess.run(
        command(tmp_path / "all.csv", "--state", state), preexec_fn=limit_file_size, capture_output=True, text=True
    )
    assert (run.returncode, run.stdout) == (2, "")
    assert "The state is as it was" in run.stderr
    assert (
        sorted(hannan.load(state).ledger.forecast) == sorted(early.forecast)
        if exists
        else not list(tmp_path.glob("*state*"))
    )


def test_two_runs_at_once_both_end_up_on_record(tmp_path):
    table, state = panel(series=2), tmp_path / "state"
    hannan.combine(table[table.time < table.time[5]], state=state, rule="mlpol")
    for name, own in table.groupby("series"):
        own.to_csv(tmp_path / f"{name}.csv", index=False)
    runs = [
        subprocess.Popen(command(tmp_path / f"{name}.csv", "--state", state), stdout=subprocess.DEVNULL)
        for name in ("00", "01")
    ]
    assert [run.wait() for run in runs] == [0, 0]
    assert sorted(hannan.load(state).ledger.forecast) == pytest.approx(
        sorted(hannan.combine(table, rule="mlpol").forecast)
    )


def test_a_damaged_file_is_refused_and_left_alone(tmp_path):
    table, state = panel(), tmp_path / "state"
    expected = hannan.combine(table, state=state, rule="mlpol").forecast
    whole, random = state.read_bytes(), np.random.default_rng(0)
    flipped = [whole[:at] + bytes([whole[at] ^ 255]) + whole[at + 1 :] for at in random.integers(len(whole), size=60)]
    refused = 0
    for content in [b"", b"time,y\n1,2\n", whole[:100], whole[: len(whole) // 2], *flipped]:
        state.write_bytes(content)
        try:
            assert hannan.combine(table, state=state).forecast.equals(expected)  # the byte was in unused space
        except hannan.InputError as error:
            refused += "damaged" in str(error) or "empty" in str(error)
        assert state.read_bytes() == content
    assert refused > 10


def test_a_newer_file_is_refused_and_left_alone(tmp_path):
    hannan.combine(panel(), state=(state := tmp_path / "state"), rule="mlpol")
    with closing(sqlite3.connect(state)) as connection:
        connection.execute(f"pragma user_version = {FORMAT + 1}")
    content = state.read_bytes()
    for call in (
        hannan.load,
        lambda path: hannan.combine(panel(), state=path),
        lambda path: hannan.Combiner(1).save(path, True),
    ):
        with pytest.raises(hannan.InputError, match="from a newer hannan"):
            call(state)
    assert state.read_bytes() == content


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_sample_of_each_format_opens_whole_and_goes_on(tmp_path, version):
    """Each table's sample was made from the first 12 issues of this one. No sample is made again."""
    table = pd.read_csv(SAMPLES / "table.csv", dtype={"series": str})
    issued = table.pop("forecast").notna()
    on_record = hannan.load(state := shutil.copy(SAMPLES / f"table-{version}.hannan", tmp_path)).ledger.forecast
    result, unbroken = hannan.combine(table, state=state), hannan.combine(table, interval=0.9)
    assert sorted(result.forecast[issued]) == sorted(on_record)
    np.testing.assert_allclose(result.table[~issued].iloc[:, -3:], unbroken.table[~issued].iloc[:, -3:], 1e-8)

    live = hannan.load(shutil.copy(SAMPLES / f"live-{version}.hannan", tmp_path))
    assert (live.experts, live.pending, live.ledger.forecast.tolist()) == (["a", "b"], [("x", 2)], [2, 5])
    live.update(7, key=("x", 2))
    assert live.predict({"a": 0, "b": 1}) == 1
