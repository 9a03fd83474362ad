"""Self-play: learners meet in one game, round after round."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np

from hannan.errors import InputError
from hannan.games.game import MOST_PAYOFFS, Game
from hannan.games.gaps import by_action
from hannan.games.players import Player, RulePlayer
from hannan.games.regrets import Regrets, regrets
from hannan.numerics.arrays import Floats, Integers
from hannan.rules import Rule

_VALUES_PER_BLOCK = 1_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Play:
    """What was played. Where actions were sampled, `averages`, `joint` and `regrets` count the draws."""

    game: Game
    strategies: tuple[Floats, ...]
    """Each player's distributions, a row for each round."""
    actions: Integers | None
    """The draws, a row for each round and a column for each player; None without a seed."""

    @property
    def rounds(self) -> int:
        return len(self.strategies[0])

    @cached_property
    def averages(self) -> tuple[Floats, ...]:
        """Each player's mean play. Low regret makes these a Nash equilibrium only in a two-player zero-sum game."""
        return tuple(own.mean(0) for own in self._played)

    @cached_property
    def joint(self) -> Floats:
        """The empirical distribution over everyone's actions.

        A player's external regret over T is what a fixed deviation from it gains, and their swap regret over T is what
        remapping its recommendations gains. So it nears the coarse correlated, or the correlated, equilibria.
        """
        blocks = (self._played[0][rounds].T @ others for rounds, others in self._others(0))
        return reduce(np.add, blocks).reshape(self.game.shape) / self.rounds

    @cached_property
    def regrets(self) -> tuple[Regrets, ...]:
        """Each player's, in the units of the payoffs."""
        return tuple(regrets(own, self._losses(player)) for player, own in enumerate(self._played))

    def __repr__(self) -> str:
        return f"Play({self.rounds:,} rounds, {' × '.join(map(str, self.game.shape))} actions)"

    @cached_property
    def _played(self) -> tuple[Floats, ...]:
        if self.actions is None:
            return self.strategies
        return tuple(
            1.0 * (own[:, None] == np.arange(n)) for own, n in zip(self.actions.T, self.game.shape, strict=True)
        )

    def _losses(self, player: int) -> Floats:
        losses = -self.game.ranges[player] * by_action(self.game.unit_payoffs[player], player).T
        return np.concatenate([others @ losses for _, others in self._others(player)])

    def _others(self, player: int) -> Iterator[tuple[slice, Floats]]:
        """The distribution over the others' profiles in each round, some rounds at a time."""
        block = 1 + _VALUES_PER_BLOCK * self.game.shape[player] // self.game.unit_payoffs[0].size
        for first in range(0, self.rounds, block):
            rounds = slice(first, first + block)
            yield rounds, _profiles([own[rounds] for own in self._played], player)


def self_play(
    payoffs: Any, players: str | Rule | list[str | Rule | Player], rounds: int, seed: int | None = None
) -> Play:
    """Let learners play a game against each other, round after round.

    Each sees its own payoffs as losses from 0 to 1, in expectation over the others' distributions.

    Parameters
    ----------
    payoffs
        A zero-sum matrix, an array for each player, or a `Game`.
    players
        One rule for everyone, or a list with a rule or a `Player` for each.
    rounds
        How many to play.
    seed
        If given, actions are sampled, and each player learns against the others' draws.

    Examples
    --------
    >>> play = self_play([[3, -1], [-1, 1]], "hedge", rounds=2000)
    >>> play.averages[0].round(1).tolist()
    [0.3, 0.7]
    """
    game = Game.of(payoffs)
    most = MOST_PAYOFFS // sum(game.shape)
    if not (isinstance(rounds, int | np.integer) and 0 < rounds <= most):
        raise InputError(f"`rounds` must be a whole number from 1 to {most:,} in this game, not {rounds!r}.")
    random = None if seed is None else np.random.default_rng(seed)
    joined = _join_players(game, players, random)
    strategies = tuple(np.empty((rounds, n)) for n in game.shape)
    actions = None if random is None else np.empty((rounds, len(joined)), np.int64)
    for t in range(rounds):
        for own, player in zip(strategies, joined, strict=True):
            own[t] = player.strategy()
        played = [own[t] for own in strategies]
        if random is not None and actions is not None:
            actions[t] = [random.choice(own.size, p=own) for own in played]
            played = [np.eye(1, n, action)[0] for n, action in zip(game.shape, actions[t], strict=True)]
        for position, player in enumerate(joined):
            player.observe(_profiles(played, position))
    return Play(game, strategies, actions)


def _join_players(game: Game, players: Any, random: np.random.Generator | None) -> list[Player]:
    is_several = type(players) in (list, tuple)  # a rule is a named tuple
    given = players if is_several else [players] * len(game.shape)
    if len(given) != len(game.shape):
        raise InputError(f"The game has {len(game.shape)} players, but {len(given)} were given.")
    joined = [each if isinstance(each, Player) else RulePlayer(each) for each in given]
    if len(set(map(id, joined))) < len(joined):
        raise InputError("One Player object cannot play for two. Give a list with a new one for each.")
    for position, (player, own) in enumerate(zip(joined, game.unit_payoffs, strict=True)):
        player.join(np.clip(0.5 - by_action(own, position), 0, 1, order="C"), random)
    return joined


def _profiles(played: Sequence[Floats], player: int) -> Floats:
    """The product of the distributions, along their last axes, of everyone but `player`."""
    product, *rest = (own for other, own in enumerate(played) if other != player)
    for own in rest:
        product = (product[..., None] * own[..., None, :]).reshape(*own.shape[:-1], -1)
    return product
