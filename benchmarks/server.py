"""A real server process, and clients that retry until they are answered. The tests use these too."""

import asyncio
import json
import os
import re
import subprocess
import sys
from time import perf_counter

import numpy as np

import hannan


class Server:
    def __init__(self, database, preexec_fn=None, **environment):
        self.database, self._options = database, {"env": os.environ | environment, "preexec_fn": preexec_fn}
        self.start(0)

    def start(self, port):
        command = [sys.executable, "-m", "hannan", "serve", "--db", self.database, "--port", str(port)]
        self.process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **self._options)
        said = self.process.stderr.readline()
        assert said.startswith("Serving"), said
        self.url = re.search(r"http://[\d.:]+", said)[0]
        self.port = int(self.url.rsplit(":", 1)[1])

    def kill_and_restart(self):
        self.__exit__()
        self.start(self.port)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()


class Client:
    """Bare HTTP on one connection, so that the load costs little of the machine."""

    def __init__(self, port):
        self.port, self.streams, self.seconds = port, None, []

    async def send(self, method, path, body):
        content = json.dumps(body).encode()
        head = f"{method} {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\n"
        request = f"{head}Content-Length: {len(content)}\r\n\r\n".encode() + content
        while True:
            try:
                start = perf_counter()
                reader, writer = self.streams = self.streams or await asyncio.open_connection("127.0.0.1", self.port)
                writer.write(request)
                head = await reader.readuntil(b"\r\n\r\n")
                answer = await reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))
                self.seconds.append(perf_counter() - start)
                assert head.startswith(b"HTTP/1.1 20"), answer
                return json.loads(answer)
            except (OSError, asyncio.IncompleteReadError):
                self.close()
                await asyncio.sleep(0.05)

    def close(self):
        if self.streams:
            self.streams[1].close()
        self.streams = None


def _combining(random):
    y = random.normal()
    return {"forecasts": {f"m{i}": y + (1 + i) * random.normal() for i in range(10)}}, lambda _: y


def _selling(random):
    value = random.uniform(0, 10)
    return {}, lambda answer: bool(value >= answer["price"])


def _calibrating(random):
    probability, draw = random.random(2)
    return {"probability": probability}, lambda _: bool(draw < probability**2)


JOBS = {  # settings, what is asked for, and a question with its outcome
    "combiners": ({}, "forecasts", _combining),
    "sellers": ({"prices": "1:9:1", "seed": 0}, "offers", _selling),
    "calibrators": ({"seed": 0}, "forecasts", _calibrating),
}


async def work(client, kind, name, seed, stop, batch=1):
    """Ask and settle, each outcome a round late, until told to stop. Returns all that was acknowledged, in order."""
    (settings, asked_for, draw), random, history, late = JOBS[kind], np.random.default_rng(seed), [], []

    async def post(one, many, bodies):
        if batch > 1:
            return await client.send("POST", f"/{kind}/{name}/{many}", bodies)
        return [await client.send("POST", f"/{kind}/{name}/{one}", bodies[0])]

    await client.send("PUT", f"/{kind}/{name}", settings)
    client.seconds.clear()
    while not stop.is_set():
        questions, outcomes = zip(*(draw(random) for _ in range(batch)), strict=True)
        for k, question in enumerate(questions, len(history)):
            question["ticket"] = f"{seed}-{k}"
        answers = await post(asked_for, f"{asked_for}/batch", questions)
        if late:
            await post("outcome", "outcomes", late)
        history += zip(questions, answers, [[]] * (batch - 1) + [late], strict=True)
        late = [{"ticket": own["ticket"], "outcome": of(own)} for own, of in zip(answers, outcomes, strict=True)]
    client.close()
    return history


def disagreements(kind, history):
    """How many answers differ from those of the library, given the same requests once each."""
    learner = getattr(hannan, kind[:-1].title())(**JOBS[kind][0])
    wrong = 0
    for question, answer, late in history:
        if kind == "sellers":
            wrong += learner.offer(question["ticket"])[:2] != (answer["price"], answer["probability"])
        else:
            given, said = ("forecasts", "forecast") if kind == "combiners" else ("probability", "probability")
            wrong += abs(learner.predict(question[given], question["ticket"]) - answer[said]) > 1e-9
        for own in late:
            learner.update(key=own["ticket"], **{"sold" if kind == "sellers" else "outcome": own["outcome"]})
    return wrong


async def survive_kills(server, kills, clients):
    """Kill the server under load, half of it in batches. Returns how many answers came, and how many were wrong."""
    stop, random, kinds = asyncio.Event(), np.random.default_rng(0), [list(JOBS)[k % 3] for k in range(clients)]
    clients = [Client(server.port) for _ in kinds]
    running = asyncio.gather(
        *(work(clients[k], kind, f"own{k}", k, stop, 1 + 199 * (k % 2)) for k, kind in enumerate(kinds))
    )
    for killed in range(kills + 1):
        before = [len(client.seconds) for client in clients]
        while not running.done() and any(len(c.seconds) < seen + 3 for c, seen in zip(clients, before, strict=True)):
            await asyncio.sleep(0.01)
        await asyncio.sleep(random.uniform(0, 0.5))
        if killed < kills:
            await asyncio.to_thread(server.kill_and_restart)
    stop.set()
    histories = await running
    return sum(map(len, histories)), sum(map(disagreements, kinds, histories))
