"""The real server: kills, a full disk, rivals, and its own OpenAPI description."""

import asyncio
import resource
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest
import uvicorn
from fastapi.testclient import TestClient

from benchmarks.server import Client, Server, survive_kills, work
from hannan.service import deadline
from hannan.service.app import create_app

pytestmark = pytest.mark.slow

HALF_A_BODY = b"PUT /calibrators/a HTTP/1.1\r\nHost: localhost\r\nContent-Length: 2\r\n\r\n{"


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


@pytest.mark.parametrize("sent", [b"", b"PUT /calibrators/a HTTP/1.1\r\nHo", HALF_A_BODY])
def test_a_request_that_stalls_is_timed_out(tmp_path, monkeypatch, sent):
    async def stall():
        config = uvicorn.Config(create_app(tmp_path / "db"), http=deadline.DeadlineProtocol, log_level="error")
        server, listener = uvicorn.Server(config), socket.create_server(("127.0.0.1", 0))
        serving = asyncio.create_task(server.serve([listener]))
        reader, writer = await asyncio.open_connection(*listener.getsockname())
        writer.write(sent)
        answer = await asyncio.wait_for(reader.read(), 60)
        writer.close()
        server.should_exit = True
        await serving
        return answer

    monkeypatch.setattr(deadline, "REQUEST_SECONDS", 0.2)
    assert asyncio.run(stall()).startswith(b"HTTP/1.1 408")


def test_a_request_that_stalls_does_not_block_sigterm(tmp_path):
    with Server(tmp_path / "db") as server, socket.create_connection(("127.0.0.1", server.port)) as stalled:
        stalled.sendall(HALF_A_BODY)
        httpx.get(f"{server.url}/health", timeout=60)
        server.process.terminate()
        assert stalled.recv(100) == b""  # and not the 408 of a timeout
        assert server.process.communicate(timeout=60)[1] == ""


def test_a_backup_under_load_holds_all_that_was_acknowledged(tmp_path):
    async def back_up(server):
        stop, client = asyncio.Event(), Client(server.port)
        running = asyncio.create_task(work(client, "calibrators", "a", 0, stop))
        while len(client.seconds) < 100:
            await asyncio.sleep(0.01)
        copy = await asyncio.to_thread(httpx.get, f"{server.url}/backup", timeout=120)
        stop.set()
        return copy.raise_for_status().content, await running

    with Server(tmp_path / "db") as server:
        content, history = asyncio.run(back_up(server))
    assert not list(tmp_path.glob(".backup*"))
    (tmp_path / "copy").write_bytes(content)
    with TestClient(create_app(tmp_path / "copy"), "http://localhost") as restored:
        assert 50 <= restored.get("/calibrators/a").json()["issued"] <= len(history)
        assert restored.post("/calibrators/a/forecasts", json=history[49][0]).json() == history[49][1]


@pytest.mark.slow
def test_a_learner_that_is_compiling_holds_up_no_other(tmp_path):
    with Server(tmp_path / "db") as server:
        httpx.put(f"{server.url}/combiners/cold", json={"rule": "ftl"}, timeout=600).raise_for_status()
    with Server(tmp_path / "db", NUMBA_CACHE_DIR=str(tmp_path / "empty")) as server, ThreadPoolExecutor() as threads:
        with httpx.Client(base_url=server.url, timeout=600) as client:
            client.put("/calibrators/warm", json={}).raise_for_status()
            cold = threads.submit(httpx.get, f"{server.url}/combiners/cold", timeout=600)
            for _ in range(50):
                client.post("/calibrators/warm/forecasts", json={"probability": 0.5}).raise_for_status()
        assert not cold.done()
        assert cold.result().status_code == 200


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
