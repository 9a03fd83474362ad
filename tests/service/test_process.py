"""The real server: kills, a full disk, rivals, and its own OpenAPI description."""

import asyncio
import resource
import signal
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from benchmarks.server import Server, survive_kills

pytestmark = pytest.mark.slow


def serve(*arguments):
    return subprocess.run(
        [sys.executable, "-m", "hannan", "serve", *map(str, arguments)], capture_output=True, text=True
    )


def test_kills_under_load_lose_and_double_nothing(tmp_path):
    with Server(tmp_path / "db") as server:
        answers, wrong = asyncio.run(survive_kills(server, kills=4, clients=3))
    assert answers > 20
    assert wrong == 0


def test_a_full_disk_acknowledges_nothing_that_it_did_not_keep(tmp_path):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (2**21, 2**21))

    with Server(tmp_path / "db", limit_file_size) as server, httpx.Client(base_url=server.url, timeout=120) as client:
        client.put("/calibrators/a", json={}).raise_for_status()
        statuses = [client.post("/calibrators/a/forecasts", json={"probability": 0.5}).status_code for _ in range(300)]
        assert set(statuses) == {200, 503}
        assert client.get("/calibrators/a").json()["issued"] == statuses.count(200)
    with Server(tmp_path / "db") as server:
        assert httpx.get(f"{server.url}/calibrators/a", timeout=120).json()["issued"] == statuses.count(200)


def test_it_refuses_to_start_unsafely(tmp_path, monkeypatch):
    monkeypatch.delenv("HANNAN_TOKEN", raising=False)
    (notes := tmp_path / "notes.txt").write_text("Not a database, and not to be overwritten.")
    with Server(tmp_path / "db") as server:
        for arguments, message in (
            (["--db", tmp_path / "db", "--port", 0], "another server has it open"),
            (["--db", tmp_path / "new", "--port", server.port], "Cannot listen"),
            (["--db", tmp_path / "new", "--host", "0.0.0.0"], "Set HANNAN_TOKEN"),
            (["--db", notes, "--port", 0], "not a database"),
        ):
            done = serve(*arguments)
            assert (done.returncode, message in done.stderr) == (2, True)
    assert notes.read_text().endswith("overwritten.")
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize("token", ["", "sixteen-letters-"])
def test_schemathesis_finds_nothing(tmp_path, token):
    with Server(tmp_path / "db", HANNAN_TOKEN=token) as server:
        command = [Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/openapi.json"]
        command += ["--checks=all", "--max-examples=10", "--seed=0", "--request-timeout=120"]
        command += ["--max-response-time=120"]  # a first request may compile
        command += ["--phases=coverage", "--include-tag=sellers", f"--header=Authorization: Bearer {token}"] * bool(
            token
        )
        done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 0, done.stdout
