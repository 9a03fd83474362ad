"""Run a model through a table's events, its pools on all cores."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import pairwise
from threading import Event
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hannan.forecast.model import Model
from hannan.numerics.arrays import Codes, Floats, Integers
from hannan.numerics.compiled import Kernel, inline
from hannan.numerics.machine import prefetch, prefetch_at, unsigned
from hannan.numerics.state import is_scratch, map_fields, named_arrays

Progress = Callable[[float], None]  # called with each share of the work as it is done
NO_CONTEXT: Floats = np.zeros((0, 0))
NO_WEIGHTS: Floats = np.zeros(0)
_sharing_cores = ContextVar("sharing_cores", default=False)
_SMALL_BYTES = 200_000
_VALUES_PER_CALL = 5_000_000  # compiled code cannot be interrupted, so it returns this often


class Batch(NamedTuple):
    """The rows that a model reads, and what it writes about them."""

    experts: Floats
    outcomes: Floats
    cell: Codes
    ticket_row: Codes
    tickets: Floats
    forecast: Floats
    flags: NDArray[np.uint8]
    weights: Floats  # without rows, unless they are wanted
    context: Floats = NO_CONTEXT  # what else is known of each row; it is copied to the end of the ticket
    sample_weights: Floats = NO_WEIGHTS  # each comes with its outcome, and is written to the ticket's second field


def workers(values: int) -> int:
    """How many threads a table of this many values is worth."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return 1 if _sharing_cores.get() else max(1, min(cores, values // 200_000))


@contextmanager
def on_one_core() -> Iterator[None]:
    """For a task whose scheduler already fills the cores."""
    token = _sharing_cores.set(True)
    try:
        yield
    finally:
        _sharing_cores.reset(token)


def drive(
    model: Model, batch: Batch, steps: Codes, tasks: Integers | None = None, progress: Progress | None = None
) -> None:
    take_steps = _take_steps.bind(model, batch, steps)
    stride = _VALUES_PER_CALL // (batch.experts.shape[1] + 10)
    abandoned = Event()

    def run(own: Model, task: tuple[int, int]) -> None:
        for first in range(*task, stride):
            if abandoned.is_set():
                return
            chunk = steps[first : min(first + stride, task[1])]
            take_steps(own, batch, chunk)
            if progress:
                progress(chunk.size / steps.size)

    if tasks is None or tasks.size <= 2:
        run(model, (0, steps.size))
        return
    with _private_copies(model, tasks.size - 1) as copies, ThreadPoolExecutor(len(copies)) as threads:
        try:
            list(threads.map(run, copies, pairwise(tasks)))
        finally:
            abandoned.set()


@contextmanager
def _private_copies(model: Model, count: int) -> Iterator[list[Model]]:
    """A copy of the model for each thread. Large arrays are shared; changes to small ones are merged back at the end.

    Threads never touch the same slot, but in a small array their slots share a cache line, which stalls them all.
    """
    small = {
        name: array.copy()
        for name, array in named_arrays(model).items()
        if array.flags.writeable and (array.nbytes < _SMALL_BYTES or is_scratch(name))
    }
    # The kernel was compiled for each array's memory order, so a copy must keep that.
    copies = [map_fields(model, lambda name, value: value.copy("K") if name in small else value) for _ in range(count)]
    yield copies
    for name, before in small.items():
        for copy in copies:
            after = named_arrays(copy)[name]
            np.copyto(named_arrays(model)[name], after, where=after != before)


@Kernel
def _take_steps(model: Model, batch: Batch, steps: Codes) -> None:
    for k, step in enumerate(steps):
        later = steps[min(k + 4, steps.size - 1)]
        _fetch_row(batch, later if later >= 0 else ~later)
        row = step if step >= 0 else ~step
        cell, experts, ticket = unsigned(batch.cell[row]), batch.experts[row], batch.tickets[batch.ticket_row[row]]
        if step >= 0:
            for i in range(batch.context.shape[1]):
                ticket[i - batch.context.shape[1]] = batch.context[row, i]
            batch.forecast[row], batch.flags[row] = model.predict(cell, experts, ticket)
            if len(batch.weights) and not np.isnan(batch.forecast[row]):
                model.explain(cell, experts, ticket, batch.weights[row])
        elif not np.isnan(batch.forecast[row] + batch.outcomes[row]):
            if batch.sample_weights.size:
                ticket[1] = batch.sample_weights[row]
            batch.flags[row] |= model.observe(cell, experts, batch.outcomes[row], ticket)


@inline
def _fetch_row(batch: Batch, row: int) -> None:
    """Prefetch a row. In a table sorted by series a round's rows lie far apart, and cache misses double the time."""
    prefetch(batch.experts[row])
    prefetch_at(batch.outcomes, row)
    prefetch_at(batch.cell, row)
    prefetch_at(batch.ticket_row, row)
    prefetch_at(batch.forecast, row)
    prefetch_at(batch.flags, row)
