"""Choose the solver for a game and a concept."""

import math
from functools import reduce
from itertools import chain
from time import perf_counter

import numpy as np

from hannan.errors import InputError
from hannan.games import programme
from hannan.games.bimatrix import lemke_howson
from hannan.games.correlated import equilibrate
from hannan.games.game import Game
from hannan.games.ranking.head_to_head import shared_among_copies
from hannan.games.search import Attempt, Attempts, Progress, Search, search
from hannan.games.zero_sum import minimax

CONCEPTS = ("nash", "cce", "ce")


def find_equilibrium(
    game: Game, concept: str, target: float, welfare: bool, seconds: float = math.inf, progress: Progress | None = None
) -> Search:
    if game.constant_sum is not None:  # every equilibrium has the same welfare
        attempts = minimax(game.matrix, target)
        if game.is_head_to_head:
            attempts = _fair_to_copies(game, attempts)
        return search(attempts if concept == "nash" else _as_correlated(game, attempts), target, seconds, progress)
    pure = _pure_equilibrium(game, concept)
    if concept == "nash":
        if len(game.shape) > 2:
            raise InputError(
                f"Nash equilibria are offered for two players, and {game.source} has {len(game.shape)}. For any number "
                "there are correlated and coarse correlated equilibria: ask for the concept ce or cce."
            )
        return search(chain(pure, lemke_howson(game)), target, seconds, progress)
    if welfare:
        programme.check_size(game)
    deadline = perf_counter() + seconds
    found = search(chain(pure, equilibrate(game, concept == "cce", target)), target, seconds, progress)
    if not welfare or found.stopped in ("interrupted", "out of time"):
        return found
    left = max(deadline - perf_counter(), 0.0)
    return search(programme.optimise(game, concept == "cce", True, left), target, left, progress, fallback=found.best)


def _fair_to_copies(game: Game, attempts: Attempts) -> Attempts:
    payoffs = game.matrix.entries
    for attempt in attempts:
        yield attempt and attempt._replace(answer=tuple(map(shared_among_copies, attempt.answer, (payoffs, payoffs.T))))


def _as_correlated(game: Game, attempts: Attempts) -> Attempts:
    """Independent strategies are a joint distribution too. Its gap is the larger player's gain, and not their sum."""
    for attempt in attempts:
        if attempt is not None:
            (x, y), (rows, columns, _) = attempt.answer, game.matrix.payoffs(*attempt.answer)
            attempt = attempt._replace(gap=float(max((rows.max() - rows) @ x, (columns.max() - columns) @ y)))
        yield attempt


def _pure_equilibrium(game: Game, concept: str) -> Attempts:
    """A profile at which everyone best-responds, if any, is the plainest equilibrium of every kind."""
    stable = np.ones(game.shape, bool)
    for player, own in enumerate(game.payoffs):
        stable &= own == own.max(player, keepdims=True)
    if stable.any():
        profile = np.argwhere(stable)[game.payoffs[:, stable].sum(0).argmax()]
        strategies = tuple(np.eye(1, n, action)[0] for n, action in zip(game.shape, profile, strict=True))
        answer = strategies if concept == "nash" else reduce(np.multiply.outer, strategies)
        yield Attempt(0.0, answer, "pure best responses")
