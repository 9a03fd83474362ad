"""Objects that threads may share. Compiled code runs without the GIL and checks no bounds, so a race could crash."""

from collections.abc import Callable
from copy import deepcopy
from functools import wraps
from threading import RLock
from typing import Any, Self, TypeVar, cast

Method = TypeVar("Method", bound=Callable[..., Any])

_NOT_COPIED = ("_lock", "_compiled")


class Locked:
    """An object with its own lock. Any copy or pickle of it is deep, is taken under that lock, and gets a new one."""

    _lock: RLock

    def __new__(cls, *_: Any, **__: Any) -> Self:
        self = super().__new__(cls)
        self._lock = RLock()
        return self

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            return self._copied({name: value for name, value in vars(self).items() if name not in _NOT_COPIED})

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=RLock())
        self._bind()

    def _bind(self) -> None:
        """Set `_compiled`, if the object keeps boxes or bound kernels. Those cannot be copied, so are made anew."""

    def _copied(self, state: dict[str, Any]) -> dict[str, Any]:
        """The state is pickled after the lock is released, so whatever may still change is copied first."""
        return deepcopy(state)


def locked(method: Method) -> Method:
    """Hold the owner's lock throughout. Where a tenth of a microsecond counts, acquire and release it by hand."""

    @wraps(method)
    def holding(self: Locked, *args: Any, **kwargs: Any) -> Any:
        with self._lock:
            return method(self, *args, **kwargs)

    return cast(Method, holding)
