"""Games with vector losses, and the play that keeps the loss least along a direction."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hannan.approach.targets import ConvexSet, Target
from hannan.errors import InputError
from hannan.games.pivoting import Tableau
from hannan.numerics.arrays import Floats, as_floats
from hannan.numerics.checked import checked_floats, checked_vector
from hannan.numerics.compiled import Box, Kernel, box
from hannan.numerics.threads import Locked, locked
from hannan.numerics.vector import TIE, dot, fill

MOST_PAIRS = 250_000
LARGEST_ENTRY = 1e60


class VectorGame(ABC):
    """A game in which we choose weights, the opponent chooses a move, and the loss is a vector."""

    dimension: int
    spread: float
    """At least the distance between a drawn action's loss and its expectation."""

    @abstractmethod
    def respond(self, direction: Floats) -> Floats:
        """The weights whose ⟨direction, loss⟩ is least against the worst move."""

    @abstractmethod
    def loss(self, weights: Floats, move: Any) -> Floats:
        """The expected loss. It checks the move."""


class TableGame(VectorGame, Locked):
    """`losses[our action, their action]` is a vector. A move is a column's number, or a distribution over columns."""

    def __init__(self, losses: ArrayLike) -> None:
        table = checked_floats(losses, "The losses")
        if table.ndim not in (2, 3) or not table.size:
            raise InputError(f"The losses need the axes (our action, their action, coordinate), not {table.shape}.")
        self.table = np.atleast_3d(table).copy()
        rows, columns, self.dimension = self.table.shape
        if rows * columns > MOST_PAIRS:
            raise InputError(f"A game may have {MOST_PAIRS:,} pairs of actions, and this has {rows} × {columns}.")
        if np.abs(table).max() > LARGEST_ENTRY:
            raise InputError(f"Some losses are beyond ±{LARGEST_ENTRY:g}. Use larger units.")
        self.spread = 2 * float(np.linalg.norm(self.table - self.table.mean(0), axis=2).max())
        self.centre: Floats = self.table.mean((0, 1))
        self.radius = float(np.linalg.norm(self.table - self.centre, axis=2).max())
        self.is_circulant = rows == columns and np.array_equal(self.table, np.roll(self.table, (1, 1), (0, 1)))
        self._columns = list(as_floats(self.table.swapaxes(0, 1)))
        self._x, self._y = np.full(rows, 1 / rows), np.full(columns, 1 / columns)
        self._solved = np.zeros(self.dimension)  # the unit direction that `_x` and `_y` answer
        self._bind()

    def _bind(self) -> None:
        shape = self._x.size, self._y.size
        boxed = box((self.table, Tableau.of(*shape), np.empty(shape), self._solved, self._x, self._y))
        self._compiled = boxed, _solve.bind(boxed, self._solved)

    def respond(self, direction: Floats) -> Floats:
        with self._lock:
            if not self.is_circulant:  # there, uniform play by either side gives the mean entry, so is always optimal
                boxed, solve = self._compiled
                solve(boxed, checked_vector(direction, "The direction", self._solved.size))
            return self._x.copy()

    @locked
    def counter(self, direction: Floats) -> Floats:
        """The opponent's mixture whose ⟨direction, loss⟩ is greatest against our best action."""
        self.respond(direction)
        return self._y.copy()

    def loss(self, weights: Floats, move: Any) -> Floats:
        columns = len(self._columns)
        if isinstance(move, int | np.integer) and 0 <= move < columns:
            return weights.dot(self._columns[move])  # type: ignore[no-any-return]
        mixture = checked_floats(move, "The opponent's move")
        if not mixture.ndim and float(mixture) in range(columns):  # a column's number, read from a table of floats
            return self.loss(weights, int(mixture))
        if mixture.shape != (columns,) or mixture.min() < 0 or abs(mixture.sum() - 1) > 1e-9:
            raise InputError(f"A move is a column from 0 to {columns - 1}, or a distribution over them, not {move}.")
        return weights @ (mixture @ self.table)


def check_pair(game: VectorGame, target: Target) -> None:
    if not isinstance(target, Target):
        raise InputError(f"The target must be a set such as Box, Ball or ConvexSet, not a {type(target).__name__}.")
    if game.dimension != target.dimension:
        raise InputError(f"The losses have {game.dimension} coordinates, but the target has {target.dimension}.")
    with np.errstate(all="ignore"):
        if not np.abs(target.nearest(np.zeros(target.dimension))).max() <= LARGEST_ENTRY:
            raise InputError(f"The target lies beyond ±{LARGEST_ENTRY:g}. Use larger units.")
    if isinstance(target, ConvexSet) and isinstance(game, TableGame):
        target.check_convex(game.centre, game.radius or 1.0)


@Kernel
def _solve(boxed: Box[tuple[Floats, Tableau, Floats, Floats, Floats, Floats]], direction: Floats) -> None:
    """Keeps its answer while the direction stays the same, as a halfspace's does."""
    table, tableau, payoffs, solved, x, y = boxed.content
    length, turn = np.sqrt(dot(direction, direction)), 0.0
    for k in range(direction.size):
        turn += abs((direction[k] / length if length else 0.0) - solved[k])
    if turn <= TIE:
        return
    if not length:
        fill(solved, 0.0)
        fill(x, 1 / x.size)
        fill(y, 1 / y.size)
        return
    for k in range(direction.size):
        solved[k] = direction[k] / length
    for i in range(x.size):
        for j in range(y.size):
            payoffs[i, j] = -dot(table[i, j], solved)
    tableau.solve_game(payoffs, x, y)
