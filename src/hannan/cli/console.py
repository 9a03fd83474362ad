"""Progress on standard error, and the paths that a command may write."""

import json
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from typing import Any

from hannan.errors import InputError

_QUIET_SECONDS = 1.0


class ProgressLine:
    """Silent for quick work. On a terminal it redraws one line; in a log it adds one now and then."""

    def __init__(self, task: str) -> None:
        self._task, self._done, self._drawn = task, 0.0, False
        self._due, self._lock = time.monotonic() + _QUIET_SECONDS, Lock()

    def __call__(self, share: float) -> None:
        with self._lock:
            self._done += share
            if self._done > 0.999:
                if self._drawn:
                    print("\r\x1b[K", end="", file=sys.stderr, flush=True)
                self._done, self._drawn = 0.0, False
            elif time.monotonic() > self._due:
                self._drawn = sys.stderr.isatty()
                print(f"{self._task}: {self._done:.0%}", end="\r" if self._drawn else "\n", file=sys.stderr, flush=True)
                self._due = time.monotonic() + (0.2 if self._drawn else 5)


@contextmanager
def announcing_compilation() -> Iterator[None]:
    from numba.core import event

    from hannan.numerics.startup import start_without_blas

    class Announcer(event.Listener):  # type: ignore[misc]
        said = False

        def on_start(self, _: Any) -> None:
            if not self.said:
                self.said = True
                print("Compiling for this machine. It takes some seconds, and is kept for later runs.", file=sys.stderr)

        def on_end(self, _: Any) -> None:
            pass

    start_without_blas()
    with event.install_listener("numba:compile", Announcer()):
        yield


def check_paths(
    inputs: Iterable[Path | None], report: Path | None, state: Path | None = None, **tables: Path | None
) -> None:
    """Refuse what the writer would, before any work is done or any state is changed."""
    from hannan.files import check_table_path, output

    options = {"--state": state, **{f"--{name}": path for name, path in tables.items()}, "--report": report}
    output.check_outputs(options, inputs)
    for path in filter(None, tables.values()):
        check_table_path(path)
    if report:
        output.check_page_path(report)
        if not output.is_named_as_page(report):
            raise InputError(f"--report {report} will be a web page, so end its name with .html.")


def show(result: Any, as_json: bool) -> None:
    print(json.dumps(result.to_dict(), indent=2) if as_json else result, flush=True)
