"""Every solver is a generator of ever better answers. This runs one, and keeps the best."""

import math
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, wait
from numbers import Real
from threading import Thread
from time import perf_counter
from typing import Any, NamedTuple

from hannan.errors import InputError

ROUNDING = 1e-15  # no gap below this can be told from zero
WORK_BETWEEN_PAUSES = 200_000_000  # multiplications that a kernel may do before Python can see a signal

Progress = Callable[[float], None]


class Attempt(NamedTuple):
    """An answer with its exactly computed gap."""

    gap: float
    answer: Any
    method: str


Attempts = Iterator[Attempt | None]  # None is a pause, in which the search can be stopped


class Search(NamedTuple):
    best: Attempt
    history: list[float]  # the gap of each answer that improved on the last
    stopped: str  # "reached", "out of time", "interrupted" or "stalled"


class Searched:
    """What every kind of solution says of its search."""

    target: float
    search: Search

    @property
    def gap(self) -> float:
        """Computed from the answer in float64, as a share of the payoff range. Zero at an exact equilibrium."""
        return self.search.best.gap

    @property
    def reached(self) -> bool:
        """Whether this is what was asked for. If not, `stopped` says why."""
        return self.stopped == "reached"

    @property
    def stopped(self) -> str:
        """One of "reached", "out of time", "interrupted" and "stalled"."""
        return self.search.stopped

    @property
    def method(self) -> str:
        """What found the answer."""
        return self.search.best.method


def checked_seconds(max_seconds: float | None) -> float:
    if not (max_seconds is None or (isinstance(max_seconds, Real) and float(max_seconds) >= 0)):
        raise InputError(f"The time limit must be 0 seconds or more, not {max_seconds!r}.")
    return math.inf if max_seconds is None else float(max_seconds)


def search(
    attempts: Attempts,
    target: float,
    seconds: float = math.inf,
    progress: Progress | None = None,
    fallback: Attempt | None = None,
) -> Search:
    """Take attempts until one is within `target`, time is up, Ctrl-C is pressed or the solver gives up.

    `fallback` is the answer if there is no attempt by then. It never counts as reaching the target.
    """
    began, best, history, stopped = perf_counter(), None, [], "stalled"
    try:
        for attempt in attempts:
            if attempt is not None and (best is None or attempt.gap < best.gap):
                best = attempt
                history.append(best.gap)
            if (so_far := best or fallback) is None:
                continue
            if best and best.gap <= max(target, ROUNDING):
                stopped = "reached"
                break
            if perf_counter() - began >= seconds:
                stopped = "out of time"
                break
            if progress:
                progress(so_far.gap)
    except KeyboardInterrupt:
        if not (best or fallback):
            raise
        stopped = "interrupted"
    answer = best or fallback
    assert answer is not None
    return Search(answer, history, stopped)


def in_background(call: Callable[[], Any]) -> Generator[None, None, Any]:
    """Pause until `call` returns. This is for HiGHS, which does not look for Ctrl-C."""
    job: Future[Any] = Future()

    def work() -> None:
        try:
            job.set_result(call())
        except Exception as error:
            job.set_exception(error)

    Thread(target=work, daemon=True).start()
    while not wait([job], 0.05).done:
        yield None
    return job.result()
