"""The Arrow schema that pandas, Polars and PyArrow store in a Parquet file. It has what Parquet's own types lack.

DuckDB does not read it. It is a FlatBuffer, laid out by Arrow's Message.fbs and Schema.fbs.
"""

import base64
import json
import struct
from typing import NamedTuple

_TIMESTAMP, _DURATION = 10, 18  # in the union `Type`
_TIME_UNITS = ("s", "ms", "us", "ns")


class Meaning(NamedTuple):
    """What a column's integers or UTC times stand for."""

    zone: str = ""
    duration: str = ""  # the unit
    period: str = ""  # pandas' frequency


def read_meanings(encoded: bytes) -> dict[str, Meaning]:
    """By column name. Raises `ValueError` if the schema is damaged."""
    try:
        data = base64.b64decode(encoded).removeprefix(b"\xff" * 4)[4:]
        schema = _Record(data, 0).record(2)
        return {field.text(0): _meaning(field) for field in schema.records(1)}
    except (struct.error, LookupError, TypeError) as error:
        raise ValueError("its Arrow schema is damaged") from error


def _meaning(field: "_Record") -> Meaning:
    kind, notes = field.number(2, "B", 0), {pair.text(0): pair.text(1) for pair in field.records(6)}
    if notes.get("ARROW:extension:name") == "pandas.period":
        return Meaning(period=str(json.loads(notes["ARROW:extension:metadata"])["freq"]))
    if kind == _DURATION:
        return Meaning(duration=_TIME_UNITS[field.record(3).number(0, "<H", 1)])
    return Meaning(zone=field.record(3).text(1)) if kind == _TIMESTAMP else Meaning()


class _Record:
    """The FlatBuffers table that the offset at `pointer` leads to. Its fields go by their order in the schema."""

    def __init__(self, data: bytes, pointer: int) -> None:
        self._data = data
        self._start = self._follow(pointer)
        self._index = self._start - self._read("<i", self._start)

    def number(self, field: int, form: str, default: int) -> int:
        return self._read(form, place) if (place := self._find(field)) else default

    def text(self, field: int) -> str:
        start, size = self._vector(field)
        return self._data[start : start + size].decode(errors="replace")

    def record(self, field: int) -> "_Record":
        return _Record(self._data, self._find(field))

    def records(self, field: int) -> list["_Record"]:
        start, size = self._vector(field)
        return [_Record(self._data, start + 4 * k) for k in range(size)]

    def _vector(self, field: int) -> tuple[int, int]:
        if not (place := self._find(field)):
            return 0, 0
        return self._follow(place) + 4, self._read("<I", self._follow(place))

    def _find(self, field: int) -> int:
        """Where a field is, or 0 if it is absent."""
        entry = 4 + 2 * field
        offset = self._read("<H", self._index + entry) if entry < self._read("<H", self._index) else 0
        return offset and self._start + offset

    def _follow(self, pointer: int) -> int:
        return pointer + self._read("<I", pointer)

    def _read(self, form: str, place: int) -> int:
        return int(struct.unpack_from(form, self._data, place)[0])
