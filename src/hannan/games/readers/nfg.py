"""Gambit's strategic-form files, in both the payoff and the outcome version."""

import math
from pathlib import Path

import numpy as np

from hannan.errors import InputError
from hannan.games.game import MOST_PLAYERS, Game, check_size
from hannan.games.readers.gambit import Tokens
from hannan.numerics.arrays import Floats


def read_nfg(path: Path) -> Game:
    tokens = Tokens(path, "NFG 1", "Save the payoffs as .npy.")
    players = tokens.braced(tokens.text)
    if not 2 <= len(players) <= MOST_PLAYERS:
        raise InputError(f"{path} names {len(players)} players. A game needs from 2 to {MOST_PLAYERS}.")
    actions = tokens.braced(lambda: tokens.braced(tokens.text) if tokens.next == "{" else range(1, tokens.whole() + 1))
    shape = list(map(len, actions))
    if len(shape) != len(players) or 0 in shape:
        raise InputError(f"{path} names {len(players)} players, with {shape} strategies. Each needs at least one.")
    check_size(str(path), len(players) * math.prod(shape))
    tokens.optional_text()  # a comment
    body = _by_outcome if tokens.next == "{" else _by_payoff
    payoffs = body(tokens, len(players), math.prod(shape))
    # The file runs through the players fastest, then the first player's strategies, and so on.
    return Game(payoffs.reshape(*shape[::-1], len(players)).T, actions, players, str(path))


def _by_payoff(tokens: Tokens, players: int, profiles: int) -> Floats:
    return tokens.rest(tokens.number, players * profiles, f"payoffs ({players} players × {profiles:,} profiles)")


def _by_outcome(tokens: Tokens, players: int, profiles: int) -> Floats:
    def outcome() -> list[float]:
        tokens.take("{", "{".__eq__)
        tokens.text()
        payoffs = [tokens.number() for _ in range(players)]
        tokens.take(f"}} after an outcome's {players} payoffs", "}".__eq__)
        return payoffs

    outcomes = np.array([[0.0] * players, *tokens.braced(outcome)])  # outcome 0 pays nothing
    chosen = tokens.rest(lambda: tokens.whole(len(outcomes) - 1), profiles, "outcome numbers, one for each profile")
    return outcomes[chosen.astype(np.int64)]
