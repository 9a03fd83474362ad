"""Ctrl-C, which compiled code and libraries may be slow to notice, or may swallow."""

import os
import signal
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Thread

from hannan.drafts import remove_drafts

INTERRUPTED = 130
_GRACE_SECONDS = 1.0
_pressed = Event()


@contextmanager
def stopping_promptly() -> Iterator[None]:
    """End the process if it is still running shortly after Ctrl-C. SQLite then undoes what was not committed.

    Python runs a signal's handler only between bytecodes of the main thread, but writes to the wake-up socket at once.
    """
    listener, alarm = socket.socketpair()
    alarm.setblocking(False)
    before = signal.set_wakeup_fd(alarm.fileno())
    Thread(target=_watch, args=[listener], daemon=True).start()
    try:
        yield
    except Exception:
        if _pressed.is_set():  # DuckDB and Numba turn it into errors of their own
            sys.exit(INTERRUPTED)
        raise
    finally:
        signal.set_wakeup_fd(before)
        alarm.close()


def carry_on() -> None:
    """Say that any Ctrl-C so far has been dealt with."""
    _pressed.clear()


def leave_to_caller() -> None:
    """Stop watching, for a server, which finishes its requests first."""
    signal.set_wakeup_fd(-1)


def _watch(listener: socket.socket) -> None:
    with listener:
        while received := listener.recv(1):
            if received[0] == signal.SIGINT:
                _pressed.set()
                time.sleep(_GRACE_SECONDS)
                if _pressed.is_set():
                    remove_drafts()
                    os._exit(INTERRUPTED)
