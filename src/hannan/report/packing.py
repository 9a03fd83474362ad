"""Columns of numbers, as compact text for the page's script."""

import math
import zlib
from base64 import b64encode
from collections.abc import Sequence

import numpy as np

from hannan.numerics.arrays import Floats, as_floats
from hannan.report.parts import Columns

_BITS = 22  # of each number's 52: enough for the six digits that the page shows


def pack(tables: Sequence[Columns]) -> str:
    """Each column of the first table in turn, run through all the tables, as deflated float64 in base 64.

    The first bytes of all the numbers come first, then the second, and so on, because like bytes compress well.
    """
    parts = [table[name] if name == "x" else _shortened(table[name]) for name in tables[0] for table in tables]
    planes = np.concatenate(parts, dtype="<f8").view(np.uint8).reshape(-1, 8).T
    return b64encode(zlib.compress(planes.tobytes(), 4)).decode()


def _shortened(column: Floats) -> Floats:
    """Rounded so that the last bytes are zero. A column that varies little for its size keeps more of them."""
    finite = column[np.isfinite(column)]
    if not finite.size or not (spread := np.ptp(finite)):
        return column
    bits = _BITS + max(0, int(math.log2(np.abs(finite).max() / spread)))
    fraction, exponent = np.frexp(column)
    return as_floats(np.ldexp(np.round(np.ldexp(fraction, bits)), exponent - bits))
