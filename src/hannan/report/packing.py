"""A view's numbers, as compact text for the page's script."""

from base64 import b64encode

import numpy as np

from hannan.numerics.arrays import Floats
from hannan.report.parts import View


def pack(view: View) -> dict[str, object]:
    data = [{name: _packed(column, exact=name == "x") for name, column in chart.items()} for chart in view.data]
    return {"caption": view.caption, "data": data}


def _packed(column: Floats, exact: bool) -> str:
    """The width in bytes, then the numbers in base 64. Float32 is used unless it would lose the column's variation."""
    finite = column[np.isfinite(column)]
    size = np.abs(finite).max(initial=0)
    width = 4 if not exact and (size == 0 or (1e-30 < size < 1e30 and np.ptp(finite) > 1e-3 * size)) else 8
    return f"{width}{b64encode(column.astype(f'<f{width}').tobytes()).decode()}"
