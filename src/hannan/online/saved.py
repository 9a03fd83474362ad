"""A seller or a calibrator in a state file. docs/state.md gives the format."""

from typing import Annotated, Any

import numpy as np
from msgspec import Meta

from hannan.numerics.arrays import Floats
from hannan.numerics.state import versions, width
from hannan.online.driver import AnyModel, OnlineDriver, ScalarModel
from hannan.storage import format_1
from hannan.storage.head import Count, Head, Limit, read_head, write_head
from hannan.storage.learned import as_records, copy_by_name
from hannan.storage.store import Bundle, Store


class DriverHead(Head):
    seed: Annotated[int, Meta(ge=0)]
    issued: Count
    expired: Count
    max_open: Limit
    settings: dict[str, Any]


def read_driver_head(store: Store, kind: str, settings: Any) -> dict[str, Any]:
    """`settings` is the schema that the head's settings must fit."""
    head = read_head(store, kind, DriverHead)
    store.checked(head["settings"], settings)
    return head


def write_driver(store: Store, driver: OnlineDriver[AnyModel], head: dict[str, Any]) -> str:
    """Write everything except the open tickets, and return the new revision."""
    counts = {"issued": driver.issued, "expired": driver.waiting.expired, "max_open": driver.waiting.limit}
    store.write("learned", driver.learned())
    return write_head(store, head | counts | {"seed": driver.seed, "versions": versions(driver.model)})


def read_driver(store: Store, head: dict[str, Any], driver: OnlineDriver[AnyModel]) -> None:
    """Copy the saved arrays into `driver`, which is new. If the rule has changed, its new arrays stay as they start."""
    learned = store.read("learned")
    driver.seed, driver.waiting.limit, driver.waiting.expired = head["seed"], head["max_open"], head["expired"]
    complete = driver.restore(learned if "versions" in head else format_1.renamed(learned), head["issued"])
    store.require((complete or _has_changed(head, driver.model)) and driver.is_sound())


def read_tickets(store: Store, head: dict[str, Any], part: Bundle, model: ScalarModel, count: int) -> Floats:
    saved = part.get("tickets") if "versions" in head else format_1.scalar_tickets(head["kind"], part.get("tickets"))
    tickets = np.zeros((count, width(model.ticket_type)))
    complete = copy_by_name({"tickets": saved}, {"tickets": as_records(tickets, model.ticket_type)})
    store.require(complete or _has_changed(head, model))
    return tickets


def _has_changed(head: dict[str, Any], model: ScalarModel) -> bool:
    return bool(head.get("versions", {}) != versions(model))
