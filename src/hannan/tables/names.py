"""What a column's name and form say about it. Outcomes are never consulted, so nothing here looks ahead."""

import re
import unicodedata
from collections.abc import Collection, Sequence

import numpy as np

from hannan.tables.table import Table, fold

Names = str | Sequence[str] | None

TARGETS = {"y", "ytrue", "target", "actual", "actuals", "observed", "observation", "outcome", "truth", "oraclevalue"}
TIMES = {"time", "ds", "date", "datetime", "timestamp", "targetdate", "targetenddate", "targettime", "validtime"}
STEPS = {"t", "step", "round", "period", "day", "week", "month", "quarter", "year"}
HOURS = {"hour", "hr", "he", "hourending", "hourofday", "time", "timeofday"}
ISSUES = {"cutoff", "issued", "issuedat", "issuedate", "issuetime", "origin", "origindate", "referencedate", "asof"}
KNOWN = {"known", "knownat"}
SERIES = {"series", "seriesid", "uniqueid", "itemid", "location"}
LEVELS = {"quantile", "quantilelevel", "level", "tau"}
MODELS = {"model", "modelid", "modelname", "method", "expert", "forecaster", "variable"}
VALUES = {"value", "forecast", "prediction", "predicted", "pred", "yhat", "ypred"}
PARTS_OF_YEAR = {"quarter", "month", "week"}

_COUNTERS = {"index", "idx", "row", "rownumber"}
_CALENDAR = {"year", "quarter", "month", "week", "day", "hour", "minute", "weekday", "dayofweek", "dow", "dayofyear"}
_FLAGS = {"holiday", "isholiday", "weekend", "isweekend", "promo", "promotion", "onpromotion"}
_ID = re.compile(
    r"(?i:(.*[^a-z])?(id|code|no|nr|key)|store|shop|item|sku|product|station|site|region|zone|group)|.*[a-z](ID|Id)"
)
_UNIT = "(h|d|w|m|(hour|day|week|month|step|period)s?)"
_HORIZON = re.compile(rf"(forecast)?(horizon|lead(time)?)(in)?{_UNIT}?|{_UNIT}?ahead|fh|h|step")
_FOLD = re.compile(r"(cv|test|backtest|forecast)?(fold|window|split|backtest)(id|idx|index|no|nr|num|number)?")
_DECORATION = re.compile(r"['’]|(?<=[^\W\d])[.,]|(?<=[^\W\d])[-_](?=\w)|(?<=\w)[-_](?=[^\W\d])")


def plain(name: str) -> str:
    """A column name without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())


def is_named(table: Table, name: str, words: Collection[str]) -> bool:
    """Whether the name is one of `words`. A column t or h is not, if it follows s or g in a run of letters."""
    word = plain(name)
    return word in words and not (word in ("h", "t") and has(table, chr(ord(word) - 1)))


def is_horizon(table: Table, name: str) -> bool:
    return bool(_HORIZON.fullmatch(plain(name))) and is_named(table, name, [plain(name)])


def is_fold(name: str) -> bool:
    return bool(_FOLD.fullmatch(plain(name)))


def unnamed_key(position: int, taken: Collection[str]) -> str:
    """What to call a nameless level of a pandas index that labels series."""
    return f"level_{position}_key" if "series" in map(plain, taken) else "series"


def has(table: Table, name: object) -> bool:
    return fold(str(name)) in map(fold, table.columns)


def split(names: Names, known: Collection[str] = ()) -> list[str]:
    """A list of names, or names separated by commas. A `known` name may itself hold a comma."""
    if isinstance(names, str):
        return [names] if names in known else [name for name in names.split(",") if name.strip()]
    return [] if names is None else list(map(str, names))


def find_all(table: Table, names: Names, optional: bool = False) -> list[str]:
    wanted = (name for name in split(names, table.columns) if not optional or has(table, name))
    return list(dict.fromkeys(map(table.find, wanted)))


def is_whole(table: Table, name: str) -> bool:
    if not table.looks_numeric(name):
        return False
    values = table.numbers(name)
    return not ((values[:100] % 1 > 0).any() or (values % 1 > 0).any())  # most columns of forecasts fail at once


def is_id(table: Table, name: str) -> bool:
    return bool(_ID.fullmatch(name.strip())) and is_whole(table, name)


def counts_rows(table: Table, name: str) -> bool:
    """Whether the column is named as an index is when it is saved."""
    return bool(re.fullmatch(r"(unnamed\d+)?", plain(name))) or is_named(table, name, _COUNTERS)


def could_be_key(table: Table, name: str) -> bool:
    return not table.looks_numeric(name) or is_id(table, name)


def changes_with_time(table: Table, name: str) -> bool:
    return table.looks_dated(name) or is_fold(name) or is_named(table, name, _COUNTERS | _CALENDAR | _FLAGS)


def without_case_or_spaces(text: str) -> str:
    return re.sub(r"[ \t\u200b\ufeff]", "", unicodedata.normalize("NFKC", text).casefold())


def loosely(label: str) -> str:
    """A key as it may come back from elsewhere: without case, spaces, marks in words, or a number's spare zeros."""
    return re.sub(
        r"(?<![^\x1f])0+(?=\d)|(?<=\d)\.0+(?![^\x1f])", "", without_case_or_spaces(_DECORATION.sub("", label))
    )


def why_no_forecast(table: Table, name: str) -> str:
    """The reason that the column cannot hold forecasts, or an empty string if it can."""
    if not table.looks_numeric(name) or table.looks_dated(name):
        return "not numbers"
    counts = counts_rows(table, name) or is_fold(name) or is_horizon(table, name)
    counts = counts or is_named(table, name, _CALENDAR | _FLAGS | ISSUES)
    return "an id, a flag or a date part" if is_id(table, name) or (counts and is_whole(table, name)) else ""


def holds_levels(table: Table, name: str) -> bool:
    if not table.looks_numeric(name):
        return False
    values = table.numbers(name)
    named, recur = plain(name).startswith("quantile"), 2 * np.unique(values).size <= len(table)
    in_percent = named and recur and is_whole(table, name)  # to be refused as levels, and not combined as an expert
    return in_percent or ((named or recur) and bool(((values > 0) & (values < 1)).all()))
