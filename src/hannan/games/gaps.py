"""How far given play is from an equilibrium, computed exactly, with the deviation that would gain the most."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hannan.errors import InputError
from hannan.games.game import Game, against
from hannan.numerics.arrays import Floats, Integers

MOST_PAIRS = 25_000_000  # of one player's actions, which a correlated gap compares


class Check(NamedTuple):
    """`gap` is a share of the payoff range, and zero at an equilibrium."""

    gap: float
    gains: Floats
    """What each player's best deviation gains, in the units of the payoffs."""
    player: int
    """The player who gains the largest share of their range."""
    deviation: int | Integers
    """The action that this player should always play; for `ce_gap`, the one to play on each recommendation."""


def nash_gap(payoffs: Any, strategies: Sequence[ArrayLike]) -> Check:
    """The sum of what the players gain by best responses. In a zero-sum game it is the duality gap.

    Parameters
    ----------
    payoffs
        A `Game`, or what it takes.
    strategies
        A distribution over each player's actions.

    Examples
    --------
    >>> from hannan import games
    >>> games.nash_gap([[1, -1], [-1, 1]], [[1, 0], [0.5, 0.5]]).gap
    0.5
    """
    game = Game.of(payoffs)
    if len(strategies) != len(game.shape):
        raise InputError(f"The game has {len(game.shape)} players, but there are {len(strategies)} strategies.")
    mixed = [
        _distribution(s, (n,), f"strategy {p}") for p, (s, n) in enumerate(zip(strategies, game.shape, strict=True))
    ]
    if game.constant_sum is None:
        earned = [against(own, mixed, p) for p, own in enumerate(game.unit_payoffs)]
    else:
        earned = list(game.matrix.payoffs(*mixed)[:2])
    shares = np.array([(each.max() - each) @ strategy for each, strategy in zip(earned, mixed, strict=True)])
    player = int(shares.argmax())
    return Check(float(shares.sum()), shares * game.ranges, player, int(earned[player].argmax()))


def cce_gap(payoffs: Any, joint: ArrayLike) -> Check:
    """The most that any player gains by ignoring the recommendation for one fixed action.

    Parameters
    ----------
    payoffs
        A `Game`, or what it takes.
    joint
        The probability of each profile of actions, with an axis for each player.

    Examples
    --------
    >>> from hannan import games
    >>> games.cce_gap([[1, -1], [-1, 1]], [[0.5, 0], [0, 0.5]]).gains.tolist()
    [-1.0, 1.0]
    """
    game = Game.of(payoffs)
    gains = deviation_gains(game, _distribution(joint, game.shape, "the joint distribution"), coarse=True)
    return _worst(game, [each.max() for each in gains], [int(each.argmax()) for each in gains])


def ce_gap(payoffs: Any, joint: ArrayLike) -> Check:
    """The most that any player gains by replacing each recommendation with an action of their choice.

    Parameters
    ----------
    payoffs
        A `Game`, or what it takes.
    joint
        The probability of each profile of actions, with an axis for each player.

    Examples
    --------
    >>> from hannan import games
    >>> games.ce_gap([[1, -1], [-1, 1]], [[0.5, 0], [0, 0.5]]).gains.tolist()
    [0.0, 2.0]
    """
    game = Game.of(payoffs)
    gains = deviation_gains(game, _distribution(joint, game.shape, "the joint distribution"), coarse=False)
    swaps = [np.where(each.max(1) > 0, each.argmax(1), np.arange(len(each))) for each in gains]
    return _worst(game, [each.max(1).sum() for each in gains], swaps)


def deviation_gains(game: Game, joint: Floats, coarse: bool) -> list[Floats]:
    """For each player, in shares of their range: [i, j] is the gain from playing j whenever told to play i.

    With `coarse` there is one row, for playing j whatever the recommendation.
    """
    if not coarse and max(game.shape) ** 2 > MOST_PAIRS:
        raise InputError(f"Correlated equilibria are limited to {int(MOST_PAIRS**0.5):,} actions a player. Try cce.")
    gains = []
    for player, own in enumerate(game.unit_payoffs):
        payoffs, told = by_action(own, player), by_action(joint, player)
        if coarse:
            gains.append((payoffs @ told.sum(0) - np.vdot(own, joint))[None])
        else:
            earned = told @ payoffs.T
            gains.append(earned - earned.diagonal()[:, None])
    return gains


def by_action(values: Floats, player: int) -> Floats:
    """A row for each of a player's actions, and a column for each choice of the others."""
    order = (player, *range(player), *range(player + 1, values.ndim))
    return values.transpose(order).reshape(values.shape[player], -1)


def _worst(game: Game, gains: list[float], deviations: Sequence[int | Integers]) -> Check:
    shares = np.array(gains)
    player = int(shares.argmax())
    return Check(max(float(shares[player]), 0.0), shares * game.ranges, player, deviations[player])


def _distribution(values: ArrayLike, shape: tuple[int, ...], name: str) -> Floats:
    try:
        array = np.asarray(values, np.float64, order="C")
    except (TypeError, ValueError):
        raise InputError(f"Give {name} as an array of probabilities, of shape {shape}.") from None
    if array.shape != shape:
        raise InputError(f"In this game {name} needs shape {shape}, not {array.shape}.")
    if not (array.min() >= -1e-9 and abs(array.sum() - 1) <= 1e-6):
        raise InputError(
            f"The probabilities of {name} must be at least 0 and add up to 1; "
            f"the least is {array.min():g} and they add up to {array.sum():.9g}."
        )
    return array / array.sum()  # type: ignore[no-any-return]
