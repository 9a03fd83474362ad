"""For work that takes microseconds: kernels that skip type checks, and arrays laid out for wide loads."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from hannan.numerics.compiled import Arguments, Kernel, Returned

_LINE = 64  # bytes


class QuickKernel(Kernel[Arguments, Returned]):
    """A kernel that dispatches on the class of its first argument alone. The caller must keep the other types fixed."""

    def __init__(self, function: Callable[Arguments, Returned]) -> None:
        super().__init__(function)
        self._entries: dict[type, Callable[Arguments, Returned]] = {}

    def __call__(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Returned:
        if (first_type := type(args[0])) not in self._entries:
            self._entries[first_type] = self.bind(*args, **kwargs)
        return self._entries[first_type](*args, **kwargs)


@register_jitable(_nrt=True)  # type: ignore[untyped-decorator]
def multiply(left: NDArray[Any], right: NDArray[Any], out: NDArray[Any]) -> None:
    """A matrix product by BLAS. Inlined code counts no references, and so cannot call `np.dot` itself."""
    np.dot(left, right, out)


def padded(size: int) -> int:
    """`size` rounded up to whole vectors, so that a loop over it has no slow remainder."""
    return -(-size // 16) * 16


def aligned_empty(size: int, dtype: type[np.floating[Any]]) -> NDArray[Any]:
    """An array that starts on a cache line. NumPy's need not, and then every wide load straddles two."""
    spare = np.empty(size + _LINE, dtype)
    skip = -spare.ctypes.data % _LINE // spare.itemsize
    return spare[skip : skip + size]
