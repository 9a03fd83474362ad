"""One date or time, as people type it."""

import re
from datetime import date
from typing import NamedTuple

SECOND = 1_000_000
DAY = 86_400 * SECOND
_EPOCH = date(1970, 1, 1).toordinal()

_MONTH_NAMES = (
    "january januar jänner janvier enero",
    "february februar février fevrier febrero",
    "march märz mrz mars marzo",
    "april avril abril",
    "may mai mayo",
    "june juni juin junio",
    "july juli juillet julio",
    "august août aout agosto",
    "september septembre septiembre",
    "october oktober octobre octubre",
    "november novembre noviembre",
    "december dezember décembre decembre diciembre",
)
_MONTHS = {
    name[:length]: month
    for month, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for length in (3, 4, None)
    if name[:length] != "jui"  # juin or juillet
}
_OFFSET = r"(?:z|utc|gmt)|(?:utc|gmt)?[-+][01]?\d(?::?[0-5]\d)?"
_CLOCK = re.compile(
    r"(?:t|,? (?:at )?|_)(?P<hour>\d\d?)(?=:|$| ?[ap]\.?m)"
    r"(?::(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:[.,]\d+)?))?)?"
    rf" ?(?:(?P<half>[ap])\.?m\.?)? ?(?P<offset>{_OFFSET})?$"
)
_COMPACT = re.compile(r"^(\d{8})[t_ ]?(\d\d)(\d\d)(\d\d)?(?=$|[-+z.])")
_FILLER = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? |(?<=\d)(?:st|nd|rd|th)\b|\b(?:of|de) ")
_YEAR = r"(?P<year>[12]\d{3})"
_ANY_YEAR = r"(?P<year>\d{4}|\d\d)"
_NAME = r"(?P<name>[^\W\d]{3,})\.?"
_DAYS = [
    re.compile(pattern)
    for pattern in (
        r"(?P<year>\d{4})(?P<mark>[-/. ]) ?(?P<month>\d\d?)(?P=mark) ?(?P<day>\d\d?)\.?",
        rf"(?P<first>\d\d?)(?P<mark>[-/.]) ?(?P<second>\d\d?)(?P=mark) ?{_ANY_YEAR}",
        r"(?P<year>(?:1[89]|2[01])\d\d)(?P<month>\d\d)(?P<day>\d\d)",
        rf"{_YEAR}(?:[-/]| ?m)(?P<month>\d\d?)",
        rf"(?P<month>\d\d?)[-/]{_YEAR}",
        r"(?P<month>\d\d)\.(?P<year>(?:19|20)\d\d)",
        rf"{_YEAR}[-/ ]?q(?P<quarter>[1-4])",
        rf"q(?P<quarter>[1-4])[-/ ']+{_ANY_YEAR}",  # not Q124, which names a series
        rf"(?P<quarter>[1-4])q ?{_ANY_YEAR}",
        rf"{_YEAR}[- ]?w(?P<week>\d\d?)(?:-(?P<day>[1-7]))?",
        rf"(?P<day>\d\d?)\.?[-/ ]?{_NAME},?[-/ ]?{_ANY_YEAR}",
        rf"{_NAME}[-/ ](?P<day>\d\d?)(?:, ?|[-/ ]){_ANY_YEAR}",
        rf"{_NAME},?[-/ ]?{_YEAR}",
        rf"{_NAME}(?:-| ?')(?P<year>\d\d)",
        rf"{_YEAR}[-/ ]{_NAME}(?:[-/ ](?P<day>\d\d?))?",
        rf"{_YEAR}年(?P<month>\d\d?)月(?:(?P<day>\d\d?)日)?",
    )
]


class ParsedDate(NamedTuple):
    """Wall-clock microseconds since 1970 under each order, NaN where that order gives no date."""

    dayfirst: float
    monthfirst: float
    offset: float  # east of UTC; NaN if not stated
    mark: str  # what separates day from month, where only their order tells them apart


def read_date(cell: str) -> ParsedDate | None:
    """Read a date with an optional time of day. ``None`` if it is neither."""
    cell = _FILLER.sub("", " ".join(cell.lower().split()))
    cell = _COMPACT.sub(lambda m: f"{m[1]}t{m[2]}:{m[3]}:{m[4] or '00'}", cell)
    clock = _CLOCK.search(cell)
    if clock and (reading := _read_day(cell[: clock.start()])):
        hour, minute, second = (float((clock[part] or "0").replace(",", ".")) for part in ("hour", "minute", "second"))
        if clock["half"]:
            hour = hour % 12 + 12 * (clock["half"] == "p") if hour <= 12 else 99
        time = round((hour * 3600 + minute * 60 + second) * SECOND)
        if time > DAY:
            return None
        return ParsedDate(
            reading.dayfirst + time, reading.monthfirst + time, read_offset(clock["offset"]), reading.mark
        )
    return _read_day(cell)


def read_offset(offset: str | None) -> float:
    """Microseconds east of UTC, from "Z", "+01", "-0330" or "UTC+1:00"."""
    if not offset:
        return float("nan")
    parts = re.search(r"([-+])(\d\d??):?(\d\d)?$", offset)
    if not parts:
        return 0.0
    return (-1 if parts[1] == "-" else 1) * (int(parts[2]) * 60.0 + int(parts[3] or 0)) * 60 * SECOND


def _read_day(cell: str) -> ParsedDate | None:
    match = next(filter(None, (pattern.fullmatch(cell) for pattern in _DAYS)), None)
    if not match:
        return None
    parts = match.groupdict()
    year, day = int(parts["year"]), int(parts.get("day") or 1)
    if len(parts["year"]) == 2:
        year += 2000 if year < 50 else 1900
    if "first" in parts:
        first, second = int(parts["first"]), int(parts["second"])
        either = _midnight(year, second, first), _midnight(year, first, second)
        reading = ParsedDate(*either, float("nan"), parts["mark"])
    else:
        if "name" in parts:
            midnight = _midnight(year, _MONTHS.get(parts["name"], 0), day)
        elif "quarter" in parts:
            midnight = _midnight(year, 3 * int(parts["quarter"]) - 2, day)
        else:
            midnight = _midnight(year, int(parts.get("week") or parts["month"]), day, weekly="week" in parts)
        reading = ParsedDate(midnight, midnight, float("nan"), "")
    return reading if reading.dayfirst == reading.dayfirst or reading.monthfirst == reading.monthfirst else None


def _midnight(year: int, period: int, day: int, weekly: bool = False) -> float:
    try:
        return float(((date.fromisocalendar if weekly else date)(year, period, day).toordinal() - _EPOCH) * DAY)
    except ValueError:
        return float("nan")
