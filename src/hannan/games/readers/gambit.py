"""The words of Gambit's file formats."""

import re
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import NoReturn, TypeVar

import numpy as np

from hannan.errors import InputError
from hannan.files.delimited import decode
from hannan.files.limits import check_limit
from hannan.numerics.arrays import Floats

GAMBIT_BYTES = 100_000_000

Item = TypeVar("Item")

_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[{}"]|[^\s,{}"]+', re.S)
_ESCAPE = re.compile(r'\\(["\\])')
_NUMBER = re.compile(r"[-+]?(?:\d++\.?\d*+|\.\d+)(?:[eE][-+]?\d+)?|(?P<top>[-+]?\d++)/(?P<bottom>0*+\d+)")


class Tokens:
    """Quoted texts, braces and words, with one of look-ahead. Commas count as spaces."""

    def __init__(self, path: Path, opening: str, remedy: str) -> None:
        """Read as far as the end of the title. `remedy` is for a file that is too large."""
        check_limit(str(path), path.stat().st_size, GAMBIT_BYTES, "bytes", remedy)
        self._source = str(path)
        self._content = decode(path.read_bytes(), self._source, "Save it as UTF-8.")
        self._matches = _TOKEN.finditer(self._content)
        self._advance()
        for allowed in (*([word] for word in opening.split()), ["R", "D"]):
            self.take(f"the opening `{opening} R`", allowed.__contains__)
        self.text()

    def take(self, wanted: str, fits: Callable[[str], object]) -> str:
        if not fits(token := self.next):
            self.refuse(wanted)
        self._advance()
        return token

    def text(self) -> str:
        if len(token := self.next) < 2 or token[0] != '"':
            self.refuse("a text in quotes")
        self._advance()
        return _ESCAPE.sub(r"\1", token[1:-1]) if "\\" in token else token[1:-1]

    def optional_text(self) -> str:
        return self.text() if self.next[:1] == '"' else ""

    def whole(self, most: int = 10**9) -> int:
        token = self.next
        if not (token.isdecimal() and len(token) < 20 and (value := int(token)) <= most):
            self.refuse(f"a whole number up to {most:,}")
        self._advance()
        return value

    def number(self, wanted: str = "a payoff, such as 2, -0.5 or 1/3,") -> float:
        if not (match := _NUMBER.fullmatch(self.next)):
            self.refuse(wanted)
        value = float(match["top"]) / float(match["bottom"]) if match["top"] else float(match[0])
        self._advance()
        return value

    def braced(self, item: Callable[[], Item]) -> list[Item]:
        self.take("{", "{".__eq__)
        items = []
        while self.next != "}":
            items.append(item())
        self._advance()
        return items

    def rest(self, item: Callable[[], float], count: int, what: str) -> Floats:
        values = np.fromiter(islice(iter(lambda: item() if self.next else None, None), count), float)
        if values.size < count:
            raise InputError(f"{self._source} ends after {values.size:,} of its {count:,} {what}. Add the rest.")
        if self.next:
            self.refuse(f"the end of the file, after {count:,} {what},")
        return values

    @property
    def room(self) -> int:
        """The number of characters that are left."""
        return len(self._content) - self.start

    def line(self, position: int) -> str:
        return f"line {len(f'{self._content[:position]}.'.splitlines())}"

    def refuse(self, wanted: str) -> NoReturn:
        found = repr(self.next[:40]) if self.next else "the end of the file"
        raise InputError(f"{self._source}, {self.line(self.start)}: expected {wanted} but found {found}.")

    def _advance(self) -> None:
        match = next(self._matches, None)
        self.next, self.start = (match[0], match.start()) if match else ("", len(self._content))
