"""How hannan compiles: cached kernels, inlined helpers, and methods on named tuples.

Rules, losses and models are `NamedTuple`s whose methods Numba compiles into the kernel that calls them.
"""

import hashlib
import inspect
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import update_wrapper
from pathlib import Path
from types import FunctionType
from typing import Any, Generic, ParamSpec, TypeVar, cast

from numba import njit, typeof, types
from numba.core.errors import NumbaError
from numba.core.typing.templates import infer_getattr, make_overload_method_template
from numba.experimental import structref
from numba.extending import overload, register_jitable

from hannan.errors import InputError
from hannan.numerics.link_only import LinkOnly
from hannan.numerics.sources import source_of

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")
Content = TypeVar("Content")
Function = TypeVar("Function", bound=Callable[..., Any])

# The flags nnan and ninf are left out, because a missing value is NaN.
_OPTIONS = {"fastmath": {"reassoc", "contract", "nsz", "arcp"}, "error_model": "numpy"}
# Reference counting is off: it would take longer than a round with few experts.
_INLINED = {**_OPTIONS, "forceinline": True, "_nrt": False, "no_cfunc_wrapper": True, "pipeline_class": LinkOnly}


def inline(function: Function) -> Function:
    """Let compiled code call `function`, which may not allocate.

    It counts no references, so it may not return an array to a kernel either: the kernel would free that too soon.
    """
    return cast(Function, register_jitable(**_INLINED)(function))


def substituted(function: Function) -> Function:
    """Like `inline`, but pasted into the caller's source, which lets it return a tuple that holds records."""
    return cast(Function, njit(inline="always")(function))


def method(function: Function, inlined: bool = True) -> Function:
    """Let compiled code call the method of this name and number of arguments, on any named tuple that has one."""
    name, arguments = function.__name__, function.__code__.co_argcount

    # `overload_method` does the same, but would hide a field of this name on every named tuple in the process.
    class WhereDefined(make_overload_method_template(types.BaseNamedTuple, name, function, "never")):  # type: ignore[misc]
        def _resolve(self, owner: Any, attribute: str) -> Any:
            own = getattr(owner.instance_class, name, None)
            is_defined = inspect.isfunction(own) and own.__code__.co_argcount == arguments
            return super()._resolve(owner, attribute) if is_defined else None

    infer_getattr(WhereDefined)
    return forwarding(function, inlined)


def called_method(function: Function) -> Function:
    """A `method` that is large and has several callers, each of which would otherwise compile its own copy."""
    return method(function, inlined=False)


def forwarding(function: Function, inlined: bool = True) -> Function:
    """Compile `function(owner, …)` as the owner's method of the same name, or as itself if there is none.

    This gives a method a default, and serves owners with no fields, whose methods Numba cannot call. A user's method
    is compiled with bounds checks, so that a wrong index raises `IndexError`.
    """

    def register(for_ours: bool) -> None:
        def find(owner: Any, *_: Any) -> Any:
            found = getattr(owner.instance_class, function.__name__, function)
            return found if is_ours(found.__module__) == for_ours else None

        overload(function, strict=False, jit_options=_INLINED | {"boundscheck": not for_ours, "forceinline": inlined})(
            find
        )

    register(for_ours=True)
    register(for_ours=False)
    return function


def is_ours(module: str) -> bool:
    """Whether the module is part of hannan, and so holds no rule or loss of a user's own."""
    return module.startswith("hannan.")


class Kernel(Generic[Arguments, Returned]):
    """A function that Python calls, compiled once for each combination of argument types.

    Numba's own dispatch tells named tuples apart by name alone, so it would run the old code of a class that
    was redefined. This one goes by the class.
    """

    def __init__(self, function: Callable[Arguments, Returned]) -> None:
        self._function = function
        self._compiled: dict[tuple[Any, ...], Callable[Arguments, Returned]] = {}
        update_wrapper(self, function)

    def __call__(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Returned:
        return self.bind(*args, **kwargs)(*args, **kwargs)

    def bind(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Callable[Arguments, Returned]:
        """The machine code for arguments like these. It checks no types, which makes it quick to call."""
        signature = tuple(map(typeof, args))
        if signature not in self._compiled:
            self._compiled[signature] = self._compile(signature)
        return self._compiled[signature]

    def _compile(self, signature: tuple[Any, ...]) -> Callable[Arguments, Returned]:
        modules = {self._function.__module__, *_defining_modules(signature)}
        all_ours = all(map(is_ours, modules))
        # A user's class in the cache would go stale, and break other programs.
        source = source_of(modules) if all_ours else None
        try:
            dispatcher = _cached(self._function, signature, source) if source else _jit(self._function, signature)
            return cast(Callable[Arguments, Returned], dispatcher.compile(signature))
        except NumbaError as error:
            if all_ours:
                raise
            raise InputError("Numba could not compile your rule or loss. Its own message is above.") from error


def _jit(function: Callable[..., Any], signature: tuple[Any, ...], cache: bool = False) -> Any:
    """A kernel that takes one box and some numbers does one round, which is quicker than releasing the GIL."""
    one_round = all(isinstance(kind, types.StructRef | types.Number) for kind in signature)
    return njit(nogil=not one_round, cache=cache, **_OPTIONS)(function)


def _cached(function: Callable[..., Any], signature: tuple[Any, ...], source: str) -> Any:
    """Compile with a disk cache that is keyed on the signature and on all the source that the kernel imports.

    Numba names its cache files after the function, so a copy of it is given both keys as its name. Numba alone would
    miss a change to a callee in another file, and processes that share an index can overwrite each other's entries.
    """
    copy = FunctionType(function.__code__, function.__globals__)
    family = f"{function.__name__}_{_digest(repr(signature))}"
    copy.__qualname__ = f"{family}_{_digest(source)}"
    try:
        dispatcher = _jit(copy, signature, cache=True)
    except RuntimeError:  # no folder can be written
        return _jit(function, signature)
    for path in Path(dispatcher.stats.cache_path).glob(f"*.{family}_*"):
        if copy.__qualname__ not in path.name:
            with suppress(OSError):
                path.unlink()
    return dispatcher


def _defining_modules(numba_types: Any) -> Iterator[str]:
    for numba_type in numba_types:
        if isinstance(numba_type, types.BaseNamedTuple):
            yield numba_type.instance_class.__module__
        if isinstance(numba_type, types.StructRef):
            yield from _defining_modules(numba_type.field_dict.values())
        elif isinstance(numba_type, types.BaseTuple):
            yield from _defining_modules(numba_type.types)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


@structref.register
class _BoxType(types.StructRef):  # type: ignore[misc]
    pass


class Box(structref.StructRefProxy, Generic[Content]):  # type: ignore[misc]
    """State that has been converted for Numba once, so that a call from Python need not unpack its arrays again."""

    content: Content


structref.define_proxy(Box, _BoxType, ["content"])


@Kernel
def box(content: Content) -> Box[Content]:
    return Box(content)
