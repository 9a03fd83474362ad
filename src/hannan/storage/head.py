"""The head of a saved learner: its kind, the versions of its rule, and the revision that guards against lost saves."""

from collections.abc import Collection
from typing import Annotated, Any, NotRequired, TypedDict
from uuid import uuid4

from msgspec import Meta

from hannan.errors import InputError
from hannan.storage.store import Store

Count = Annotated[int, Meta(ge=0, lt=2**62)]
Limit = Annotated[int, Meta(ge=1, lt=2**62)]


class Head(TypedDict):
    kind: str
    live: bool  # saved from Python, and not made from tables
    revision: str  # no other save shares it
    versions: NotRequired[dict[str, int]]  # format 1 has none


def read_kind(store: Store) -> str:
    return str(store.checked(store.read("head").get("kind"), str))


def read_head(store: Store, kind: str, schema: Any) -> dict[str, Any]:
    """Read the head, and check it against `schema`, which extends `Head` for this kind of learner."""
    head = store.read("head")
    if (found := store.checked(head.get("kind"), str)) != kind:
        raise InputError(f"{store.path} holds a {found}, not a {kind}. Give this one a file of its own.")
    return store.checked(head, schema)  # type: ignore[no-any-return]


def write_head(store: Store, head: dict[str, Any]) -> str:
    """Write the head with a new revision, and return that."""
    revision = uuid4().hex
    store.write("head", head | {"revision": revision})
    return revision


def holds_own_save(store: Store, kind: str, revisions: Collection[str], overwrite: bool) -> bool:
    """Whether the file has one of the learner's own `revisions`. If it has another, raise unless `overwrite`."""
    if store.is_new:
        return False
    is_own = store.read("head", Head)["revision"] in revisions
    if not (is_own or overwrite):
        raise InputError(
            f"{store.path} holds forecasts or outcomes that this {kind} does not, and saving would lose them. "
            "Go on from the file with hannan.load, save to another path, or pass overwrite=True."
        )
    return is_own
