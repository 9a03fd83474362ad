"""`hannan serve` under 32 clients on loopback: python -m benchmarks.service [load | batches | kills]"""

import asyncio
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np

from benchmarks.parts import verdict
from benchmarks.server import JOBS, Client, Server, survive_kills, work
from benchmarks.timing import show

CLIENTS, KILLS = 32, 50
SERIES = 2000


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


async def batches(server, rounds):
    """One client forecasts every series, and then settles them. Only the time from sending to the answer counts."""
    client, rng, seconds = Client(server.port), np.random.default_rng(0), np.zeros(2)
    await client.send("PUT", "/combiners/many", {})
    for t in range(rounds):
        y = rng.normal(100, 10, SERIES)
        rows = (y[:, None] + rng.normal(size=(SERIES, 10)) * np.arange(1, 11)).round(3).tolist()
        experts, tickets = [f"m{i}" for i in range(10)], [f"{t:05}-{k:04}" for k in range(SERIES)]
        questions = [
            {"ticket": tickets[k], "series": f"s{k}", "forecasts": dict(zip(experts, row, strict=True))}
            for k, row in enumerate(rows)
        ]
        await client.send("POST", "/combiners/many/forecasts/batch", questions)
        outcomes = [{"ticket": ticket, "outcome": value} for ticket, value in zip(tickets, y.tolist(), strict=True)]
        await client.send("POST", "/combiners/many/outcomes", outcomes)
        seconds += np.array(client.seconds[-2:]) * (t > 0)  # the first round adds the series
    client.close()
    rates = (rounds - 1) * SERIES / np.append(seconds, seconds.sum())
    show(f"batches of {SERIES:,} series", *(f"{rate:,.0f}" for rate in rates), verdict(rates[0] >= 50_000))


def main(parts):
    if "batches" in parts:
        show("", "forecasts/s", "outcomes/s", "both/s", "≥ 50,000")
        with TemporaryDirectory(dir=".") as folder, Server(Path(folder, "db")) as server:
            asyncio.run(batches(server, 150))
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
    main(sys.argv[1:] or ["load", "batches", "kills"])
