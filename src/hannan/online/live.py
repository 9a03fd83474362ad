"""What a seller and a calibrator share: keys for late outcomes, and saving."""

import os
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any, ClassVar, Generic

from hannan.errors import InputError
from hannan.forecast.state.live import as_saved
from hannan.online.driver import AnyModel, OnlineDriver
from hannan.online.journal import Journal
from hannan.online.saved import read_driver, read_head, write_driver
from hannan.storage.store import open_store


class Live(Generic[AnyModel]):
    _KIND: ClassVar[str]
    _TICKET: ClassVar[str]  # what is issued, for messages

    def __init__(self, driver: OnlineDriver[AnyModel]) -> None:
        self._driver = driver
        self._revisions: dict[str, str] = {}  # of each file that holds nothing that this learner lacks

    @property
    def seed(self) -> int:
        return self._driver.seed

    @property
    def pending(self) -> list[Hashable]:
        """The keys that still wait for their outcomes, oldest first."""
        return list(self._driver.open)

    @property
    def expired(self) -> int:
        """How many were given up, oldest first, to keep within `max_open`."""
        return self._driver.expired

    def save(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Keep what has been learned and what still waits. `hannan.load` goes on from there.

        A file is replaced only if it is as this learner last saved or loaded it, or on `overwrite`.
        """
        driver, file = self._driver, Path(path)
        if len(set(keys := list(map(as_saved, driver.open)))) < len(keys):
            raise InputError(
                "Two waiting keys would be saved as the same text. Use strings, numbers or tuples of them."
            )
        with open_store(file, writing=True) as store:
            if not (store.is_new or overwrite or store.read("head").get("revision") in self._revisions.values()):
                raise InputError(
                    f"{path} holds what this {self._KIND} has not learned, and saving would lose it. "
                    "Go on from it with hannan.load, save to another path, or pass overwrite=True."
                )
            store.replace_with(None)
            store.write("waiting", {"keys": keys, "tickets": driver.tickets[list(driver.open.values())]})
            revision = write_driver(store, driver, {"kind": self._KIND, "live": True, "settings": self._settings()})
        self._revisions = self._revisions | {str(file.resolve()): revision}

    def _page_path(self, path: str | os.PathLike[str]) -> Path:
        if str(Path(path).resolve()) in self._revisions:
            raise InputError(f"{path} holds this {self._KIND}, and a report would overwrite it. Choose another path.")
        return Path(path)

    def _settings(self) -> dict[str, Any]:
        raise NotImplementedError

    def _load(self, path: Path, start: Callable[[dict[str, Any]], AnyModel]) -> None:
        """In place of `__init__`. `start` makes a new model from the saved settings."""
        with open_store(path) as store, store.decoding():
            head = read_head(store, self._KIND)
            Live.__init__(self, read_driver(store, head, start(head["settings"])))
            if head["live"]:
                waiting = store.read("waiting")
                self._driver.ticket_row(list(map(as_saved, waiting["keys"])), waiting["tickets"])
                self._revisions = {str(path.resolve()): head["revision"]}
            else:
                Journal(store, self._KIND).conclude(self._driver)

    def _waiting_key(self, key: Hashable) -> Hashable:
        """`key`, or what saving made of it, if something waits under it."""
        if (found := self._find(key)) in self._driver.open:
            return found
        which = "without a key" if key is None else f"with key {key!r}"
        expiry = f" The oldest {self.expired:,} expired, to keep within max_open." * bool(self.expired)
        raise InputError(f"No {self._TICKET} {which} is waiting for its outcome. Each is settled once.{expiry}")

    def _find(self, key: Hashable) -> Hashable:
        """`key`, unless something waits under what saving made of it."""
        try:
            if key is None or type(key) in (str, int) or key in self._driver.open:
                return key
            return saved if (saved := as_saved(key)) in self._driver.open else key
        except TypeError:
            raise InputError(f"A key must be hashable, such as a string or a tuple; {key!r} is not.") from None


def as_number(value: Any, what: str) -> float:
    """None is NaN. Text is refused, since "0" and "no" would both be true."""
    try:
        if not isinstance(value, str | bytes):
            return float("nan" if value is None else value)
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"{what} must be one number, not {value!r}.")
