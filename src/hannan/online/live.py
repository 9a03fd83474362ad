"""Learners that are fed a row at a time. Threads may share one."""

from collections.abc import Callable, Hashable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypedDict

from hannan.errors import InputError
from hannan.files.output import FilePath
from hannan.numerics.threads import Locked, locked
from hannan.online.driver import AnyModel, OnlineDriver
from hannan.online.journal import Journal
from hannan.online.saved import read_driver, read_driver_head, read_tickets, write_driver
from hannan.online.waiting import WaitingKeys, hashable
from hannan.storage.head import holds_own_save
from hannan.storage.learned import as_records
from hannan.storage.store import open_store

if TYPE_CHECKING:
    from hannan.report.parts import Page


class Live(Locked):
    """The base of `Combiner`, `Seller` and `Calibrator`, whose answers wait for their outcomes under keys."""

    _waiting: WaitingKeys

    @property
    @locked
    def pending(self) -> list[Hashable]:
        """The keys that still wait for their outcomes, oldest first."""
        return list(self._waiting.rows)

    @property
    def expired(self) -> int:
        """How many keys were dropped without an outcome, oldest first, to keep within `max_open`."""
        return self._waiting.expired

    def _restate(self, key: Hashable, issued: Sequence[float]) -> None:
        """Overwrite the answer recorded for `key`. The service does so when a changed rule replays its requests."""
        raise NotImplementedError


class _SavedKeys(TypedDict):
    keys: list[Any]


class ScalarLive(Live, Generic[AnyModel]):
    """The base of `Seller` and `Calibrator`."""

    _KIND: ClassVar[str]
    _SETTINGS: ClassVar[Any]  # the schema of `_settings`

    def __init__(self, driver: OnlineDriver[AnyModel]) -> None:
        self._driver, self._waiting = driver, driver.waiting
        self._revisions: dict[Path, str] = {}  # of the files that it saved or loaded, and so may replace

    @property
    def seed(self) -> int:
        return self._driver.seed

    @locked
    def save(self, path: FilePath, overwrite: bool = False) -> None:
        """Save what has been learned and what still waits. `hannan.load` goes on from there.

        A file is replaced only if it is as this learner last saved or loaded it, or on `overwrite`.
        """
        driver, keys = self._driver, self._waiting.saved_keys()
        tickets = as_records(driver.tickets[list(self._waiting.rows.values())], driver.model.ticket_type)
        with open_store(Path(path), writing=True) as store:
            holds_own_save(store, self._KIND, self._revisions.values(), overwrite)
            store.replace_with(None)
            store.write("waiting", {"keys": keys, "tickets": tickets})
            revision = write_driver(store, driver, {"kind": self._KIND, "live": True, "settings": self._settings()})
        self._revisions[Path(path).resolve()] = revision

    def report(self, path: FilePath, title: str | None = None) -> None:
        """Write one offline HTML page."""
        from hannan.report.page import write_page

        write_page(self._page(title), Path(path))

    def _page(self, title: str | None) -> "Page":
        raise NotImplementedError

    def _settings(self) -> dict[str, Any]:
        raise NotImplementedError

    def _restate(self, key: Hashable, issued: Sequence[float]) -> None:
        self._driver.tickets[self._waiting.rows[key], : len(issued)] = issued

    def _load(self, path: Path, start: Callable[[dict[str, Any]], OnlineDriver[AnyModel]]) -> None:
        """In place of `__init__`. `start` makes a new driver from the saved settings."""
        with open_store(path) as store:
            head = read_driver_head(store, self._KIND, self._SETTINGS)
            ScalarLive.__init__(self, driver := start(head["settings"]))
            if not head["live"]:
                journal = Journal(store, self._KIND, self._SETTINGS)
                journal.resume(driver)
                journal.conclude(driver)
                return
            read_driver(store, head, driver)
            part = store.read("waiting", _SavedKeys)
            keys = list(map(hashable, part["keys"]))
            store.require(len(set(keys)) == len(keys))
            self._driver.hold(keys, read_tickets(store, head, part, driver.model, len(keys)))
            self._waiting.were_saved, self._revisions = True, {path.resolve(): head["revision"]}


def as_number(value: Any, what: str) -> float:
    """`value` as a float, with None as NaN. Text is refused rather than guessed at."""
    try:
        if not isinstance(value, str | bytes):
            return float("nan" if value is None else value)
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"{what} must be one number, not {value!r}.")
