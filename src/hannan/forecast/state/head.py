"""The head of a saved combiner. docs/state.md says what each field holds."""

from typing import Annotated, Any, NotRequired, TypedDict

from msgspec import Meta

from hannan.forecast.intake.memory import Memory
from hannan.forecast.setup import MOST_ROWS
from hannan.storage import head as shared
from hannan.storage.head import Count, Head, Limit
from hannan.storage.store import Store

KIND = "combiner"

_Names = str | list[str] | None


class _Options(TypedDict, total=False):
    target: str | None
    time: str | None
    by: list[str]
    pool: str | None
    level: str | None
    experts: _Names
    ignore: _Names
    compare: _Names
    covariates: list[str]
    model: str | None
    value: str | None
    issued: str | None
    known: str | None
    dayfirst: bool | None
    quantiles: list[float] | None
    hierarchy: list[str] | dict[str, list[str]] | None
    sample_weight: str | None
    exclude: str | None


class _OwnCode(TypedDict):
    own: str


class _Settings(_Options):
    loss: str | _OwnCode
    rule: str | _OwnCode
    prior: list[float] | None
    gradient: bool
    shared: bool
    min: float | None
    max: float | None
    interval: list[float] | None
    block: str
    delay: str


class _TableSettings(TypedDict):
    target: str
    time: str
    by: list[str]
    pool: str | None


class _Labels(TypedDict):
    experts: list[str]
    series: list[str]
    levels: list[str]
    pool_of_series: list[str]
    dated: bool
    has_issued: bool
    has_known: bool


class _Segment(TypedDict):
    first: Count
    rows: Annotated[int, Meta(ge=1, le=MOST_ROWS)]
    start: float
    end: float
    cases: float
    loss: float
    plain_loss: float
    unsettled: NotRequired[Count | None]


class _Head(Head):
    settings: _Settings
    labels: _Labels
    segments: list[_Segment]
    zoned: bool
    constants: dict[str, str]
    relearned: bool
    rule_changed: NotRequired[bool]
    replaced: NotRequired[Count]
    ticks: NotRequired[Annotated[float, Meta(ge=0)]]
    history: NotRequired[Limit | None]
    forgotten: NotRequired[Count]
    max_open: NotRequired[Limit | None]
    expired: NotRequired[Count]
    memory: NotRequired[Memory]
    retired: NotRequired[dict[str, str]]
    trimmed_before: NotRequired[float]


def read_head(store: Store) -> dict[str, Any]:
    head = shared.read_head(store, KIND, _Head)
    if not head["live"]:
        store.checked(head["settings"], _TableSettings)
    labels, ends = head["labels"], [0, *(part["first"] + part["rows"] for part in head["segments"])]
    store.require([part["first"] for part in head["segments"]] == ends[:-1])
    store.require(len(labels["pool_of_series"]) == len(labels["series"]))
    store.require(all(len(set(labels[name])) == len(labels[name]) for name in ("experts", "series", "levels")))
    return head


def new_head(settings: dict[str, Any], live: bool, dated: bool, has_issued: bool, has_known: bool) -> dict[str, Any]:
    labels = {"dated": dated, "has_issued": has_issued, "has_known": has_known}
    blank = {"segments": [], "relearned": False, "zoned": False, "constants": {}}
    return {"kind": KIND, "live": live, "settings": settings, "labels": labels, **blank}
