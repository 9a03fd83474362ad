"""The keys under which forecasts and offers wait for their outcomes."""

import json
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from hannan.errors import InputError

MAX_OPEN = 100_000

_PLAIN = {str, int, type(None)}  # keys that saving leaves as they are


class WaitingKeys:
    """Each key has a row in a table of tickets, which the owner keeps at `capacity` rows.

    Beyond `limit` keys the oldest expires, so that memory stays bounded.
    """

    def __init__(self, limit: int = MAX_OPEN) -> None:
        if not isinstance(limit, int | np.integer) or limit < 1:
            raise InputError(f"max_open must be a whole number from 1 up, not {limit!r}.")
        self.limit, self.expired = int(limit), 0
        self.rows: OrderedDict[Hashable, int] = OrderedDict()  # oldest first
        self.vacant: list[int] = []  # the last is the next to be used
        self.were_saved = False  # if so, some keys may have become text

    @property
    def capacity(self) -> int:
        return len(self.rows) + len(self.vacant)

    @property
    def next_capacity(self) -> int:
        """The capacity after `make_room`. The owner grows its table first, so that no key has a row outside it."""
        rows = len(self.rows)
        return self.capacity if self.vacant else max(min(2 * rows + 2, self.limit), rows)

    def hold(self, keys: list[Hashable]) -> None:
        """Replace the waiting keys with these, in the first rows."""
        self.rows, self.vacant = OrderedDict(zip(keys, range(len(keys)), strict=True)), []

    def close(self, key: Hashable) -> int:
        self.vacant.append(row := self.rows.pop(key))
        return row

    def make_room(self, expire: Callable[[Hashable], object]) -> None:
        """Ensure that a row is vacant. At the limit, `expire` is called to close the oldest key."""
        if self.vacant:
            return
        if (rows := len(self.rows)) < self.limit:
            self.vacant.extend(range(rows, self.next_capacity))
        else:
            expire(next(iter(self.rows)))
            self.expired += 1

    def find(self, key: Hashable) -> Hashable:
        """The form under which `key` waits: itself or, after a load, its saved form, such as a date's text."""
        try:
            if key in self.rows or not self.were_saved or type(key) in _PLAIN:
                return key
        except TypeError:
            raise InputError(f"A key must be hashable, such as a string or a tuple; {key!r} is not.") from None
        return saved if (saved := as_saved(key)) in self.rows else key

    def require(self, key: Hashable, what: str) -> Hashable:
        """`find`, for a key that must be waiting. `what` is the thing that waits, for the message."""
        if (found := key if type(key) in _PLAIN else self.find(key)) in self.rows:
            return found
        which = "without a key" if key is None else f"with key {key!r}"
        expiry = f" The oldest {self.expired:,} expired, to keep within max_open." if self.expired else ""
        raise InputError(
            f"No {what} {which} is waiting for its outcome. Each is settled once; "
            f"to have several waiting, give each its own key.{expiry}"
        )

    def saved_keys(self) -> list[Hashable]:
        keys: dict[Hashable, Hashable] = {}
        for key in self.rows:
            if (other := keys.setdefault(as_saved(key), key)) is not key:
                raise InputError(
                    f"The waiting keys {other!r} and {key!r} would be saved as the same text, so nothing was saved. "
                    "Settle one of them first, and use one kind of key."
                )
        return list(keys)


def encode(key: Hashable) -> str:
    """A key as JSON. Values that JSON cannot hold, such as dates, become their text."""
    return json.dumps(key, default=lambda part: part.item() if isinstance(part, np.number) else str(part))


def decode(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        raise InputError(f"The saved key {text[:50]!r} is not JSON, so the file is damaged.") from None


def hashable(decoded: Any) -> Hashable:
    """A key decoded from JSON, with its lists turned back into tuples."""
    if isinstance(decoded, list):
        return tuple(map(hashable, decoded))
    return str(decoded) if isinstance(decoded, dict) else decoded


def as_saved(key: Hashable) -> Hashable:
    """What a key is after saving and loading."""
    return key if type(key) in _PLAIN else hashable(decode(encode(key)))
