"""`hannan serve` under 32 clients on loopback: python -m benchmarks.service [load | kills]"""

import asyncio
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np

from benchmarks.server import JOBS, Client, Server, survive_kills, work
from benchmarks.timing import show

CLIENTS, KILLS = 32, 50


async def load(server, kind, seconds, first_seed):
    stop, clients = asyncio.Event(), [Client(server.port) for _ in range(CLIENTS)]
    running = asyncio.gather(*(work(client, kind, "shared", first_seed + k, stop) for k, client in enumerate(clients)))
    while min(len(client.seconds) for client in clients) < 10:
        await asyncio.sleep(0.1)
    for client in clients:
        client.seconds.clear()
    await asyncio.sleep(seconds)
    waits = np.concatenate([client.seconds for client in clients])
    stop.set()
    await running

    start, client = perf_counter(), Client(server.port)
    server.kill_and_restart()
    issued = (await client.send("GET", f"/{kind}/shared", None))["issued"]
    client.close()
    size = sum(path.stat().st_size for path in server.database.parent.iterdir())
    speed = f"{waits.size / seconds:,.0f}", f"{1e3 * np.quantile(waits, 0.99):.1f}"
    show(f"{kind}, {issued:,} tickets", *speed, f"{perf_counter() - start:.1f}", f"{size / 1e6:.0f}")


def main(parts):
    if "load" in parts:
        show("", "requests/s", "99%, ms", "restart, s", "file, MB")
        for kind in JOBS:
            with TemporaryDirectory(dir=".") as folder, Server(Path(folder, "db")) as server:  # on disk, not in memory
                for turn, seconds in enumerate((10, 40, 50) if kind == "combiners" else (10,)):
                    asyncio.run(load(server, kind, seconds, turn * CLIENTS))
    if "kills" in parts:
        with TemporaryDirectory(dir=".") as folder, Server(Path(folder, "db")) as server:
            answers, wrong = asyncio.run(survive_kills(server, KILLS, 6))
        print(f"{KILLS} kills: {wrong} of {answers:,} answers differ from a replay in the library")


if __name__ == "__main__":
    main(sys.argv[1:] or ["load", "kills"])
