"""A quicker start for Numba, in a process that runs no compiled code but hannan's."""

import sys

from hannan.numerics.compiled import Kernel

_BLAS = "scipy.linalg.cython_blas"


@Kernel
def _nothing() -> None:
    pass


def start_without_blas() -> None:
    """Load a first kernel while SciPy's BLAS cannot be imported.

    Numba then looks for it only to speed up `np.convolve` and `np.correlate`, which no kernel calls. Finding it
    imports all of `scipy.linalg`, which takes a seventh of a small run.
    """
    if _BLAS in sys.modules:
        return
    sys.modules[_BLAS] = None  # type: ignore[assignment]
    try:
        _nothing()
    finally:
        del sys.modules[_BLAS]
