"""A seller's or a calibrator's driver in a state file. docs/pricing.md and docs/calibration.md give the format."""

from typing import Any
from uuid import uuid4

from hannan.errors import InputError
from hannan.numerics.state import named_arrays
from hannan.online.driver import FOREVER, AnyModel, OnlineDriver
from hannan.storage.store import Store


def read_head(store: Store, kind: str) -> dict[str, Any]:
    head = store.read("head")
    if head.get("kind") != kind:
        raise InputError(f"{store.path} holds a {head.get('kind')}, not a {kind}. Give this one a file of its own.")
    return head


def write_driver(store: Store, driver: OnlineDriver[AnyModel], head: dict[str, Any]) -> str:
    """All but the tickets that wait. Returns the revision, which no other save shares."""
    revision = uuid4().hex
    counts = {"seed": driver.seed, "issued": driver.issued, "expired": driver.expired, "max_open": driver.max_open}
    store.write("learned", named_arrays(driver.model))
    store.write("head", head | counts | {"revision": revision})
    return revision


def read_driver(store: Store, head: dict[str, Any], model: AnyModel) -> OnlineDriver[AnyModel]:
    """`model` is a new one with the saved settings."""
    learned = store.read("learned")
    with store.decoding():
        while min(head["issued"], FOREVER) > model.lasts_until:
            model = model.refined()
        for name, array in named_arrays(model).items():
            array[...] = learned[name].reshape(array.shape)
        if not (model.is_sound() and 0 <= head["issued"] < FOREVER):
            raise ValueError
        driver = OnlineDriver(model, head["seed"], head["max_open"])
        driver.issued, driver.expired = int(head["issued"]), int(head["expired"])
    return driver
