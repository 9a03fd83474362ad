"""The source that compiled code was built from, as a key for its cache.

`hannan` imports this first, so that it sees the files as they were before any other module was loaded.
"""

import os
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(r"^ *from (hannan[\w.]*) import (\([^)]*\)|.*)", re.M)


def _stamp(path: str) -> tuple[int, int, int] | None:
    try:
        status = os.stat(path)  # noqa: PTH116, as pathlib would add 5 ms to every start
    except OSError:
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size


def _find_modules() -> dict[str, str]:
    modules = {}
    for folder, below, files in os.walk(_PACKAGE):
        below[:] = [name for name in below if name != "__pycache__"]
        package = "hannan" + folder.removeprefix(str(_PACKAGE)).replace(os.sep, ".")
        for name in files:
            if name.endswith(".py"):
                modules[package if name == "__init__.py" else f"{package}.{name[:-3]}"] = folder + os.sep + name
    return modules


_PATHS = _find_modules()
_STAMPS = {module: _stamp(path) for module, path in _PATHS.items()}


def source_of(modules: Iterable[str]) -> str | None:
    """The text of `modules` and of all that they import from the package.

    None if any has changed since the package was imported, as the code in memory may then be of either version.
    """
    texts: dict[str, str] = {}
    unread = set(modules)
    while unread:
        module = unread.pop()
        try:
            texts[module], imported = _read(module)
        except (KeyError, OSError):
            return None
        if _stamp(_PATHS[module]) != _STAMPS[module]:
            return None
        unread |= imported - texts.keys()
    return "".join(texts[module] for module in sorted(texts))


@cache
def _read(module: str) -> tuple[str, set[str]]:
    text, imported = Path(_PATHS[module]).read_text("utf-8"), set()
    for origin, names in _IMPORT.findall(text):
        imported |= {origin, *(f"{origin}.{name}" for name in re.findall(r"\w+", names))}
    return text, imported & _PATHS.keys()
