"""Playing a strategy: step by step with `Approacher`, or against a given opponent with `play`."""

import math
from collections.abc import Callable, Iterable, Sized
from copy import copy
from itertools import count, islice
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hannan.approach.strategy import Projection, Strategy
from hannan.approach.targets import Target
from hannan.approach.vector_game import TableGame, VectorGame, check_pair
from hannan.errors import InputError
from hannan.numerics.arrays import Floats, Integers
from hannan.numerics.draws import checked_seed, pick
from hannan.numerics.threads import Locked, locked
from hannan.numerics.vector import TIE

Opponent = Callable[[Floats, Floats], Any]  # from this round's weights and the average loss so far, a move

_TOLERATED_EXCESS = 1e-3  # as a share of the bound
_ROUNDING = 1e-9  # of the game solver, as a share of the losses' size


class Approacher(Locked):
    """Steers the average expected loss of a repeated game towards a target set.

    Parameters
    ----------
    losses
        An array with the axes (our action, their action, coordinate), or a `VectorGame`.
    target
        A closed convex set, such as a `Box` or a `Ball`.
    strategy
        By default `Projection()`, which is Blackwell's.
    seed
        If given, each round also draws one action, and the average loss of those is kept as `sampled_average`.

    Examples
    --------
    >>> from hannan.approach import Ball
    >>> approacher = Approacher([[1, -1], [-1, 1]], Ball([0], 0.1))
    >>> for move in [0, 0, 1] * 10:
    ...     loss = approacher.update(move)
    >>> approacher.distance <= approacher.bound
    True
    """

    def __init__(
        self, losses: ArrayLike | VectorGame, target: Target, strategy: Strategy | None = None, seed: int | None = None
    ) -> None:
        self.game = losses if isinstance(losses, VectorGame) else TableGame(losses)
        check_pair(self.game, target)
        if not isinstance(strategy, Strategy | None):
            raise InputError(f"A strategy is an object such as Projection() or Polynomial(q=4), not {strategy!r}.")
        self.target, self.strategy = target, copy(strategy or Projection())
        self.strategy.start(target)
        self.rounds = 0
        self.average = self.sampled_average = np.zeros(target.dimension)
        self._random = None if seed is None else np.random.default_rng(checked_seed(seed))
        self._size = 0.0
        self._begin_round()

    def weights(self) -> Floats:
        """This round's distribution over our actions."""
        return self._weights.copy()

    def sample(self) -> int:
        """The action drawn for this round."""
        if self._random is None:
            raise InputError("Sampled play needs a seed: Approacher(losses, target, seed=0).")
        return self._action

    @locked
    def update(self, move: Any) -> Floats:
        """End the round with the opponent's move. Returns the expected loss."""
        try:
            loss = self.game.loss(self._weights, move)
        except InputError as error:
            raise InputError(f"Round {self.rounds}: {error}") from None
        self.rounds += 1
        self.average = self.average + (loss - self.average) / self.rounds
        if self._random is not None:
            drawn = self.game.loss(np.eye(1, self._weights.size, self._action)[0], move)
            self.sampled_average = self.sampled_average + (drawn - self.sampled_average) / self.rounds
        self._size = max(self._size, math.sqrt(loss.dot(loss)))
        self.strategy.record(loss, self.average, self.rounds)
        self._begin_round()
        return loss

    @property
    def distance(self) -> float:
        """From the average to the target."""
        return float(self.target.distance(self.average))

    @property
    @locked
    def bound(self) -> float | None:
        """The theorem's limit on `distance`. Where none applies, `bound_reason` says why."""
        length = self._length()
        return None if length is None else self.strategy.distance_at(length)

    @property
    @locked
    def potential(self) -> float:
        return self.strategy.potential(self.average)

    @property
    @locked
    def potential_bound(self) -> float | None:
        length = self._length()
        return None if length is None else self.strategy.potential_at(length)

    @property
    @locked
    def bound_reason(self) -> str:
        if not self.rounds:
            return "no round has been played"
        if self._length() is None:
            return (
                "the proof's step failed in some rounds: the target is not approachable, "
                "or a potential is not as smooth as stated"
            )
        return "this strategy bounds its potential, not the distance" if self.bound is None else ""

    @property
    @locked
    def bregman_projection(self) -> Floats | None:
        """A point at which this round's halfspace touches the target."""
        return self.target.furthest(self.normal) if self.normal.any() else self.target.nearest(self.average)

    @property
    def sampled_distance(self) -> float:
        self.sample()
        return float(self.target.distance(self.sampled_average))

    @locked
    def sampled_bound(self, delta: float = 0.05) -> float | None:
        """A limit on `sampled_distance` that holds with probability 1 − `delta`, if the opponent cannot see the draw.

        `bound` does not cover drawn actions. This adds spread · √(2 ln(2/δ) / T), by Azuma's inequality for vectors.
        """
        if self._random is None or not 0 < delta < 1:
            raise InputError("The bound for sampled play needs a seed, and a delta between 0 and 1.")
        bound = self.bound
        return None if bound is None else bound + self.game.spread * math.sqrt(2 * math.log(2 / delta) / self.rounds)

    def _begin_round(self) -> None:
        self.normal = self.strategy.aim(self.average)
        """The normal of this round's halfspace."""
        self._weights = self.game.respond(self.normal)
        self._action = -1 if self._random is None else pick(self._weights, self._random.random())

    def _length(self) -> float | None:
        if not self.rounds:
            return None
        strategy = self.strategy
        promised = strategy.length(strategy.allowed, self.rounds)
        proved = strategy.length(strategy.allowed + strategy.excess, self.rounds)
        holds = proved <= promised * (1 + _TOLERATED_EXCESS) + _ROUNDING * self._size
        return proved + TIE * self._size if holds else None


class Run(Approacher):
    """The approacher that `play` returns, with a row for each round in each of these fields."""

    played: Floats
    actions: Integers  # −1 without a seed
    moves: list[Any]
    averages: Floats
    bounds: Floats  # NaN where there was none

    @property
    def distances(self) -> Floats:
        return self.target.distance(self.averages)  # type: ignore[no-any-return]


def play(
    losses: ArrayLike | VectorGame,
    target: Target,
    opponent: Iterable[Any] | Opponent,
    rounds: int | None = None,
    strategy: Strategy | None = None,
    seed: int | None = None,
) -> Run:
    """Play a whole game against a given opponent.

    Parameters
    ----------
    losses, target, strategy, seed
        As for `Approacher`.
    opponent
        A list of moves, or a function `opponent(weights, average)` that returns one.
    rounds
        How many to play. By default, as many as there are moves in the list.

    Examples
    --------
    >>> from hannan.approach import Ball
    >>> run = play([[1, -1], [-1, 1]], Ball([0], 0.1), [0, 0, 1] * 10)
    >>> bool((run.distances <= run.bounds).all())
    True
    """
    if not (callable(opponent) or isinstance(opponent, Iterable)):
        raise InputError(f"The opponent is a list of moves, or a function of (weights, average), not {opponent!r}.")
    if not (isinstance(opponent, Sized) if rounds is None else isinstance(rounds, int | np.integer) and rounds > 0):
        raise InputError(f"Say how long to play with a whole number, such as rounds=1000, not {rounds}.")
    run, history = Run(losses, target, strategy, seed), []
    moves = (opponent(run.weights(), run.average.copy()) for _ in count()) if callable(opponent) else opponent
    for move in islice(moves, rounds):
        weights, action = run._weights, run._action
        run.update(move)
        history.append((move, weights, action, run.average, run.bound))
    if not history:
        raise InputError("There is no round to play.")
    made, played, actions, averages, bounds = zip(*history, strict=True)
    run.moves, run.played, run.actions = list(made), np.array(played), np.array(actions)
    run.averages, run.bounds = np.array(averages), np.array(bounds, float)
    return run


def greedy_opponent(losses: ArrayLike, target: Target) -> Opponent:
    """An opponent that plays the column that pulls the average furthest from the target.

    It breaks ties by the distance of the round's own loss.

    Parameters
    ----------
    losses, target
        As for `Approacher`.

    Examples
    --------
    >>> from hannan import approach
    >>> game, target = [[1, -1], [-1, 1]], approach.Orthant(1)
    >>> run = approach.play(game, target, approach.greedy_opponent(game, target), rounds=100)
    >>> run.distance <= run.bound
    True
    """
    game = TableGame(losses)
    check_pair(game, target)

    def move(weights: Floats, average: Floats) -> int:
        choices = np.tensordot(weights, game.table, 1)
        return int(np.lexsort(target.distance([choices, 0.99 * average + 0.01 * choices])).take(-1))

    return move
