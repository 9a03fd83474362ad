"""Gambit's strategic-form files, in both the payoff and the outcome version."""

import math
import re
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import NoReturn, TypeVar

import numpy as np

from hannan.errors import InputError
from hannan.files.delimited import decode
from hannan.files.limits import check_limit
from hannan.games.game import MOST_PLAYERS, Game, check_size
from hannan.numerics.arrays import Floats

NFG_BYTES = 100_000_000

Item = TypeVar("Item")

_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[{}"]|[^\s,{}"]+', re.S)
_ESCAPE = re.compile(r'\\(["\\])')
_NUMBER = re.compile(r"[-+]?(?:\d++\.?\d*+|\.\d+)(?:[eE][-+]?\d+)?|(?P<top>[-+]?\d++)/(?P<bottom>0*+\d+)")


def read_nfg(path: Path) -> Game:
    check_limit(str(path), path.stat().st_size, NFG_BYTES, "bytes", "Save the payoffs as .npy.")
    tokens = _Tokens(decode(path.read_bytes(), str(path), "Save it as UTF-8."), str(path))
    for allowed in (["NFG"], ["1"], ["R", "D"]):
        tokens.take("the opening `NFG 1 R`", allowed.__contains__)
    tokens.text()
    players = tokens.braced(tokens.text)
    if not 2 <= len(players) <= MOST_PLAYERS:
        raise InputError(f"{path} names {len(players)} players. A game needs from 2 to {MOST_PLAYERS}.")
    actions = tokens.braced(lambda: tokens.braced(tokens.text) if tokens.next == "{" else range(1, tokens.whole() + 1))
    shape = list(map(len, actions))
    if len(shape) != len(players) or 0 in shape:
        raise InputError(f"{path} names {len(players)} players, with {shape} strategies. Each needs at least one.")
    check_size(str(path), len(players) * math.prod(shape))
    if tokens.next.startswith('"'):
        tokens.text()  # a comment
    body = _by_outcome if tokens.next == "{" else _by_payoff
    payoffs = body(tokens, len(players), math.prod(shape))
    # The file runs through the players fastest, then the first player's strategies, and so on.
    return Game(payoffs.reshape(*shape[::-1], len(players)).T, actions, players, str(path))


def _by_payoff(tokens: "_Tokens", players: int, profiles: int) -> Floats:
    return tokens.rest(tokens.number, players * profiles, f"payoffs ({players} players × {profiles:,} profiles)")


def _by_outcome(tokens: "_Tokens", players: int, profiles: int) -> Floats:
    def outcome() -> list[float]:
        tokens.take("{", "{".__eq__)
        tokens.text()
        payoffs = [tokens.number() for _ in range(players)]
        tokens.take(f"}} after an outcome's {players} payoffs", "}".__eq__)
        return payoffs

    outcomes = np.array([[0.0] * players, *tokens.braced(outcome)])  # outcome 0 pays nothing
    chosen = tokens.rest(lambda: tokens.whole(len(outcomes) - 1), profiles, "outcome numbers, one for each profile")
    return outcomes[chosen.astype(np.int64)]


class _Tokens:
    """Quoted texts, braces and words, with one of look-ahead. Commas count as spaces."""

    def __init__(self, content: str, source: str) -> None:
        self._content, self._source, self._matches = content, source, _TOKEN.finditer(content)
        self._advance()

    def take(self, wanted: str, fits: Callable[[str], object]) -> str:
        if not fits(token := self.next):
            self._refuse(wanted)
        self._advance()
        return token

    def text(self) -> str:
        quoted = self.take("a text in quotes", lambda token: len(token) > 1 and token[0] == '"')
        return _ESCAPE.sub(r"\1", quoted[1:-1])

    def whole(self, most: int = 10**9) -> int:
        wanted = f"a whole number up to {most:,}"
        return int(self.take(wanted, lambda token: token.isdecimal() and len(token) < 20 and int(token) <= most))

    def number(self) -> float:
        if not (match := _NUMBER.fullmatch(self.next)):
            self._refuse("a payoff, such as 2, -0.5 or 1/3,")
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
            self._refuse(f"the end of the file, after {count:,} {what},")
        return values

    def _advance(self) -> None:
        match = next(self._matches, None)
        self.next, self._start = (match[0], match.start()) if match else ("", len(self._content))

    def _refuse(self, wanted: str) -> NoReturn:
        line = len(f"{self._content[: self._start]}.".splitlines())
        found = repr(self.next[:40]) if self.next else "the end of the file"
        raise InputError(f"{self._source}, line {line}: expected {wanted} but found {found}.")
