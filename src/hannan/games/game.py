"""A game in strategic form, checked once, with the names of its players and actions."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from hannan.errors import InputError
from hannan.games.matrices import Matrix
from hannan.games.ranking.head_to_head import column_order, even_match
from hannan.numerics.arrays import Floats, as_floats
from hannan.numerics.machine import larger, smaller
from hannan.numerics.quick import QuickKernel

MOST_PAYOFFS = 500_000_000  # of a dense game
MOST_ACTIONS = 10_000_000  # of one player
MOST_PLAYERS = 24
_MOST_RANKED = 500  # with more agents, ranking them all would take far longer than solving their game

_SHAPES = (
    "Give one matrix, the row player's payoffs in a zero-sum game, or else one array for each of the n players, "
    "each with n axes."
)


class Game:
    """A game in which all move at once, with names for its players and actions.

    Parameters
    ----------
    payoffs
        One matrix, dense or SciPy sparse, which the row player gains and the column player loses. Or an array for each
        player, so that `payoffs[p][a₁, …, aₙ]` is what player p gains. Or nested lists of tuples, as in a textbook:
        `payoffs[a₁]…[aₙ]` has a payoff for each player. Arrays of float64 in C order are kept without copying, so leave
        them unchanged.
    actions
        The names of each player's actions.
    players
        Their own names.
    source
        What messages call the game.

    Examples
    --------
    >>> from hannan import games
    >>> game = games.Game([[1, -1], [-1, 1]], actions=[["heads", "tails"]] * 2)
    >>> game.shape, game.actions[0]
    ((2, 2), ('heads', 'tails'))
    """

    def __init__(
        self,
        payoffs: Any,
        actions: Sequence[Sequence[object]] | None = None,
        players: Sequence[str] | None = None,
        source: str = "the game",
    ) -> None:
        self.source, self._actions = source, actions
        self._given = _as_sparse(payoffs, source) if hasattr(payoffs, "tocsr") else _as_dense(payoffs, source)
        self.is_matrix = self._given.ndim == 2
        self.shape: tuple[int, ...] = self._given.shape if self.is_matrix else self._given.shape[1:]
        if actions is not None and tuple(map(len, actions)) != self.shape:
            raise InputError(f"{source} has {self.shape} actions, but {tuple(map(len, actions))} labels for them.")
        if players is not None and len(players) != len(self.shape):
            raise InputError(f"{source} has {len(self.shape)} players, but {len(players)} names for them.")
        usual = ("row", "column") if len(self.shape) == 2 else [f"player {p + 1}" for p in range(len(self.shape))]
        self.players = tuple(usual) if players is None else distinct(players)
        self._limits = [self._limits_of(own) for own in ([self._given] if self.is_matrix else self._given)]

    @staticmethod
    def of(payoffs: Any) -> Game:
        return payoffs if isinstance(payoffs, Game) else Game(payoffs)

    @cached_property
    def actions(self) -> tuple[tuple[str, ...], ...]:
        """Each player's labels, all distinct. Without any, actions go by their positions from 0."""
        return tuple(map(distinct, map(range, self.shape) if self._actions is None else self._actions))

    @cached_property
    def payoffs(self) -> Floats:
        """An array for each player, stacked."""
        if not self.is_matrix:
            return self._given
        check_size(self.source, 2 * math.prod(self.shape))
        matrix = self._given if isinstance(self._given, np.ndarray) else self._given.toarray()
        return as_floats([matrix, -matrix])

    @cached_property
    def ranges(self) -> Floats:
        """Each player's greatest payoff less their least, or 1 where those are equal. Gaps are shares of this."""
        ranges = [high - low or 1.0 for low, high in self._limits]
        return np.array([ranges[0], ranges[0]] if self.is_matrix else ranges)

    @cached_property
    def unit_payoffs(self) -> Floats:
        """`payoffs` moved and scaled, for each player, to run from −½ to ½."""
        middles = [low / 2 + high / 2 for low, high in self._limits]
        if self.is_matrix:
            middles.append(-middles[0])
        each = (-1, *[1] * len(self.shape))
        moved: Floats = self.payoffs - np.reshape(middles, each)
        moved /= self.ranges.reshape(each)
        return moved

    @cached_property
    def constant_sum(self) -> float | None:
        """What two players' payoffs always add up to, but for rounding; None in any other game."""
        if self.is_matrix or len(self.shape) != 2:
            return 0.0 if self.is_matrix else None
        sums = self._given[0] + self._given[1]
        rounding = min(1e-15 * np.abs(self._limits).max(), 1e-9 * self.ranges.min())
        return float(sums.flat[0]) if np.ptp(sums) <= rounding else None

    @property
    def matrix(self) -> Matrix:
        """The first of two players' payoffs."""
        return Matrix.of(self._given if self.is_matrix else self._given[0], *self._limits[0])

    @cached_property
    def square(self) -> Floats | None:
        """Of a table whose rows and columns have the same labels, the payoffs with the columns in the rows' order."""
        is_table = self.is_matrix and self._actions is not None and isinstance(self._given, np.ndarray)
        order = column_order(*self.actions) if is_table and self.shape[0] <= _MOST_RANKED else None
        return None if order is None else self._given[:, order]

    @cached_property
    def is_head_to_head(self) -> bool:
        """Whether this is such a table, in which what one agent wins from another that one loses, as with win rates."""
        return self.square is not None and even_match(self.square) is not None

    def action_payoffs(self, strategies: Sequence[Floats]) -> list[Floats]:
        """What each action of each player earns when the others play their `strategies`."""
        if self.is_matrix:
            return [self._given @ strategies[1], -(strategies[0] @ self._given)]
        return [against(own, strategies, p) for p, own in enumerate(self._given)]

    def _limits_of(self, own: Any) -> tuple[float, float]:
        dense = isinstance(own, np.ndarray)
        low, high, check = _extremes(own.reshape(-1) if dense else own.data)
        if not math.isfinite(check):
            self._refuse_non_finite()
        if not dense and own.nnz < math.prod(own.shape):
            low, high = min(low, 0.0), max(high, 0.0)
        if max(-low, high) > 1e305 or 0 < high - low < 1e-305:
            raise InputError(
                f"{self.source}: payoffs from {low:g} to {high:g} are beyond floating point. Rescale them."
            )
        return low, high

    def _refuse_non_finite(self) -> None:
        if isinstance(self._given, np.ndarray):
            place = np.unravel_index(np.isfinite(self._given).argmin(), self._given.shape)
        else:
            cells = self._given.tocoo()
            place = tuple(axis[np.isfinite(cells.data).argmin()] for axis in cells.coords)
        labels = zip(self.players, self.actions, place[-len(self.shape) :], strict=True)
        cell = ", ".join(f"{player} {actions[i]!r}" for player, actions, i in labels)
        whose = "the payoff" if self.is_matrix else f"the payoff of {self.players[place[0]]}"
        raise InputError(f"{self.source}, {cell}: {whose} is {self._given[place]}. Put a finite number there.")


def against(own: Floats, strategies: Sequence[Floats], player: int) -> Floats:
    """Average a player's payoffs over everyone else's strategy."""
    own = np.moveaxis(own, player, 0)
    for other in reversed(range(len(strategies))):
        own = own if other == player else own @ strategies[other]
    return own


def check_size(source: str, payoffs: int) -> None:
    if payoffs > MOST_PAYOFFS:
        raise InputError(
            f"{source} has more than {MOST_PAYOFFS:,} payoffs, which is the limit. "
            "A zero-sum game can be given as a sparse matrix, or by best-response functions."
        )


def _as_dense(payoffs: Any, source: str) -> Floats:
    try:
        array = np.asarray(payoffs)
    except ValueError:
        raise InputError(f"{source} is ragged: {_first_misfit(payoffs)}. Give every action a payoff.") from None
    if array.ndim > 2 and array.size and _ends_in_tuples(payoffs, array.ndim - 1):
        if array.shape[-1] != array.ndim - 1:
            raise InputError(
                f"{source} has tuples of {array.shape[-1]} payoffs, but axes for {array.ndim - 1} players. "
                "A tuple holds one payoff for each player. If these are rows of a player's array, make them lists."
            )
        array = np.moveaxis(array, -1, 0)
    _check_shape(array.shape, source)
    check_size(source, array.size)
    return _as_real(lambda: np.require(array, np.float64, ["C", "ALIGNED"]), array.dtype, source)  # type: ignore[no-any-return]


def _ends_in_tuples(nested: Any, depth: int) -> bool:
    """Whether the items `depth` levels down are tuples within lists. The shape alone can be ambiguous: 2 × 2 × 2."""
    if depth == 1:
        return isinstance(nested, list) and all(isinstance(cell, tuple) for cell in nested)
    return isinstance(nested, list | tuple) and all(_ends_in_tuples(part, depth - 1) for part in nested)


def _as_sparse(payoffs: Any, source: str) -> Any:
    from scipy.sparse import csr_array

    _check_shape(payoffs.shape, source)
    check_size(source, payoffs.nnz)
    own = payoffs.copy()
    if hasattr(own, "check_format"):  # SciPy builds a matrix without checking that its indices are in range
        try:
            own.check_format(full_check=True)
        except ValueError as error:
            raise InputError(f"{source} is not a valid sparse matrix: {error}.") from None
    matrix = _as_real(lambda: csr_array(own, dtype=np.float64), own.dtype, source)
    matrix.sum_duplicates()
    return matrix


def _as_real(convert: Callable[[], Any], dtype: np.dtype[Any], source: str) -> Any:
    try:
        if dtype.kind in "fiubO":
            return convert()
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"{source} must hold only real numbers, but holds values of type {dtype}.")


def _check_shape(shape: tuple[int, ...], source: str) -> None:
    if 0 in shape:
        raise InputError(f"{source} is empty, with shape {shape}. Every player needs at least one action.")
    if len(shape) < 2 or (len(shape) > 2 and shape[0] != len(shape) - 1):
        remedy = " If the players are on the last axis, use np.moveaxis(payoffs, -1, 0)." if len(shape) > 2 else ""
        raise InputError(f"{source} has shape {shape}. {_SHAPES}{remedy}")
    if max(shape) > MOST_ACTIONS or len(shape) - 1 > MOST_PLAYERS:
        raise InputError(f"{source} is past the limit of {MOST_PLAYERS} players with {MOST_ACTIONS:,} actions each.")


def _first_misfit(rows: Any, path: str = "") -> str:
    shapes = []
    for i, row in enumerate(rows):
        try:
            shapes.append(np.shape(row))
        except ValueError:
            return _first_misfit(row, f"{path}[{i}]")
        if shapes[i] != shapes[0]:
            return f"payoffs{path}[{i}] has shape {shapes[i]}, but payoffs{path}[0] has {shapes[0]}"
    return "its parts differ in shape"


def distinct(labels: Sequence[object]) -> tuple[str, ...]:
    """Labels as text. An empty one becomes its position from 1, and a repeat gets a number."""
    seen: Counter[str] = Counter()
    names: dict[str, None] = {}
    for position, label in enumerate(labels, 1):
        name = base = str(label) or str(position)
        while name in names:
            seen[base] += 1
            name = f"{base} ({seen[base] + 1})"
        names[name] = None
    return tuple(names)


@QuickKernel
def _extremes(values: Floats) -> tuple[float, float, float]:
    """The least, the greatest, and a sum that is finite only if all are."""
    low = high = values[0] if values.size else 0.0
    check = 0.0
    for i in range(values.size):
        low, high = smaller(low, values[i]), larger(high, values[i])
        check += values[i] * 0.0
    return low, high, check
