"""Correlated and coarse correlated equilibria as a linear programme, which can also maximise welfare."""

import math
from typing import Any

import numpy as np

from hannan.errors import InputError
from hannan.games.game import Game
from hannan.games.gaps import by_action, cce_gap, ce_gap
from hannan.games.search import Attempt, Attempts, in_background

QUICK_NONZEROS = 1_000_000
MOST_NONZEROS = 50_000_000


def nonzeros(game: Game) -> int:
    return math.prod(game.shape) * sum(game.shape)


def check_size(game: Game) -> None:
    if nonzeros(game) > MOST_NONZEROS:
        raise InputError(
            f"The best welfare is limited to {MOST_NONZEROS:,} profiles × actions, and {game.source} has "
            f"{nonzeros(game):,}. Ask for any equilibrium, or remove actions."
        )


def constraints(game: Game, coarse: bool) -> Any:
    """A sparse matrix with a row for each deviation, holding what it gains at each profile."""
    from scipy.sparse import csr_array, vstack

    blocks, profiles = [], np.arange(math.prod(game.shape)).reshape(game.shape)
    for player, (own, n) in enumerate(zip(game.unit_payoffs, game.shape, strict=True)):
        payoffs, places = by_action(own, player), by_action(profiles, player)  # type: ignore[arg-type]
        gains = payoffs[:, None] - payoffs  # [played, told, others]
        starts = np.arange(0, gains.size + 1, payoffs.size if coarse else payoffs.shape[1])
        blocks.append(csr_array((gains.ravel(), np.tile(places.ravel(), n), starts), (starts.size - 1, own.size)))
    return vstack(blocks, "csr")


def optimise(game: Game, coarse: bool, welfare: bool, seconds: float = math.inf) -> Attempts:
    """HiGHS's answer, if it finds one in time. Welfare is the sum of the payoffs, in their own units."""
    from scipy.optimize import linprog

    gains = constraints(game, coarse)
    total_payoff = np.tensordot(game.ranges / game.ranges.max(), game.unit_payoffs, 1).ravel()
    cost = -total_payoff if welfare else np.zeros(total_payoff.size)
    options = {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10, "time_limit": seconds}
    answer = yield from in_background(
        lambda: linprog(cost, gains, np.zeros(gains.shape[0]), np.ones((1, cost.size)), [1], options=options)
    )
    if not answer.success:
        yield None  # lets the search see that time is up, if that is why
        return
    joint = answer.x.clip(0).reshape(game.shape)
    joint /= joint.sum()
    yield Attempt((cce_gap if coarse else ce_gap)(game, joint).gap, joint, "linear programme")
