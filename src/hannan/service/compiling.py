"""Compile a learner's code in another process, so that the server's other learners are not held up.

A thread would not do: the compiler keeps the GIL, and holds a lock that loading any cached code needs too.
"""

import asyncio
import json
import sys
import threading
from typing import Any

from numba.core import event

from hannan.service.kinds import KINDS, Json
from hannan.service.replay import restored, snapshot_of

_thread = threading.local()


class _NotCached(Exception):
    pass


class _RefuseToCompile(event.Listener):  # type: ignore[misc]
    """Numba sends this event only when its disk cache has no code."""

    def on_start(self, _: Any) -> None:
        if getattr(_thread, "only_cached", False):
            raise _NotCached

    def on_end(self, _: Any) -> None:
        pass


event.register("numba:compile", _RefuseToCompile())


async def prepare(plural: str, settings: Json) -> None:
    """Check the settings, and have all the code ready that such a learner runs while it answers a request."""
    try:
        return await asyncio.to_thread(_rehearse, plural, settings, only_cached=True)
    except _NotCached:
        pipes = {"stdin": asyncio.subprocess.PIPE, "stderr": asyncio.subprocess.DEVNULL}
        child = await asyncio.create_subprocess_exec(sys.executable, "-P", "-m", __name__, **pipes)  # type: ignore[arg-type]
    try:
        await child.communicate(json.dumps([plural, settings]).encode())
    finally:
        if child.returncode is None:
            child.kill()
    return await asyncio.to_thread(_rehearse, plural, settings)  # this compiles only if no cache can be written


def _rehearse(plural: str, settings: Json, only_cached: bool = False) -> None:
    _thread.only_cached = only_cached
    try:
        kind = KINDS[plural]
        learner = kind.make(settings)
        for ticket in ("first", "second"):
            kind.ask(learner, ticket, kind.example(learner))
        kind.settle(learner, "first", None)
        kind.settle(restored(snapshot_of(learner)), "second", None)
    finally:
        _thread.only_cached = False


if __name__ == "__main__":
    _rehearse(*json.load(sys.stdin))
