"""pandas periods, which files hold as counts since 1970."""

import re

import numpy as np
from numpy.typing import NDArray

_MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
_WEEKDAYS = ("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT")
_MONTHS_IN = {"M": 1, "Q": 3, "Y": 12, "A": 12}
_UNITS = {"H": "h", "T": "m", "min": "m", "S": "s", "L": "ms", "U": "us", "N": "ns"}  # where NumPy's name differs


def period_starts(counts: NDArray[np.int64], frequency: str) -> NDArray[np.datetime64]:
    """When each period begins. The least integer is an empty cell. Raises `ValueError` for an unknown frequency."""
    unit, _, end = re.sub(r"^\d+|(?<=[MQY])E\b", "", frequency).partition("-")
    empty = counts == np.iinfo(np.int64).min
    counts = np.where(empty, 0, counts)
    if unit in _MONTHS_IN:
        starts = (counts * _MONTHS_IN[unit] + _MONTHS.index(end or "DEC") - 11).view("M8[M]")
    elif unit == "W":
        starts = (7 * counts + _WEEKDAYS.index(end or "SUN") - 10).view("M8[D]")
    elif unit == "B":
        starts = np.busday_offset(np.zeros(1, "M8[D]"), counts)
    elif (unit := _UNITS.get(unit, unit)) in ("D", "h", "m", "s", "ms", "us", "ns"):
        starts = counts.view(f"M8[{unit}]")
    else:
        raise ValueError(f"its periods have the unknown frequency {frequency!r}")
    return np.where(empty, np.datetime64("NaT", "us"), starts.astype("M8[us]"))
