"""Correlated and coarse correlated equilibria, as a zero-sum game between a deviator and a mediator.

The mediator picks a profile of actions. The deviator picks a player, a recommendation and an action to play in its
place, and wins what that gains. The value is zero, and the mediator's optimal strategies are the equilibria (Hart
and Schmeidler 1989, "Existence of correlated equilibria"). The matrix of that game is never formed.
"""

import math
from typing import NamedTuple

import numpy as np

from hannan.errors import InputError
from hannan.games import programme
from hannan.games.game import Game
from hannan.games.gaps import by_action, deviation_gains
from hannan.games.halpern import Halpern, Singles, highest
from hannan.games.search import Attempt, Attempts
from hannan.numerics.arrays import Floats, Integers
from hannan.numerics.compiled import inline
from hannan.numerics.quick import multiply

MOST_PROFILES = 50_000_000  # each takes some 150 bytes
_ITERATIONS_BEFORE_PROGRAMME = 3000


def equilibrate(game: Game, coarse: bool, target: float) -> Attempts:
    """Ever better joint distributions."""
    if (profiles := math.prod(game.shape)) > MOST_PROFILES:
        raise InputError(
            f"Correlated equilibria are limited to {MOST_PROFILES:,} profiles of actions, and {game.source} has "
            f"{profiles:,}. Remove actions."
        )
    joint = np.full(profiles, 1 / profiles)
    halpern, deviator, programme_tried = Halpern(target), None, False
    # The programme's time grows much faster with its size than an iteration's does.
    patience = max(_ITERATIONS_BEFORE_PROGRAMME, programme.nonzeros(game) // 2)
    while True:
        gains = deviation_gains(game, joint.reshape(game.shape), coarse)
        gap = max(0.0, *(float(each.max(1).sum()) for each in gains))
        yield Attempt(gap, joint.reshape(game.shape), "PDHG")
        stalled = halpern.stalls_at(gap)
        if (stalled or halpern.iterations > patience) and not programme_tried:
            programme_tried = True
            if programme.nonzeros(game) <= programme.QUICK_NONZEROS:
                yield from programme.optimise(game, coarse, welfare=False)
        if stalled:
            return
        row_payoffs = np.concatenate([each.ravel() for each in gains])
        if deviator is None:
            matrix, deviator = Deviations.of(game, coarse), np.full(row_payoffs.size, 1 / row_payoffs.size)
        work = joint.size * (20 * len(game.shape) + (0 if coarse else sum(game.shape) // 4))
        column_payoffs = -_deviator_winnings(game, deviator, coarse)
        deviator, joint = yield from halpern.epoch(matrix, work, deviator, row_payoffs, joint, column_payoffs)


def _deviator_winnings(game: Game, deviator: Floats, coarse: bool) -> Floats:
    """At each profile, in float64."""
    winnings, start = np.zeros(game.shape), 0
    for player, (own, n) in enumerate(zip(game.unit_payoffs, game.shape, strict=True)):
        weights = deviator[start : (start := start + (n if coarse else n * n))].reshape(-1, n)
        payoffs = by_action(own, player)
        won = weights @ payoffs - weights.sum(1, keepdims=True) * payoffs
        winnings += won.reshape(n, -1, math.prod(game.shape[player + 1 :])).swapaxes(0, 1).reshape(game.shape)
    return winnings.ravel()


class Deviations(NamedTuple):
    """The deviator's payoffs. Rows run through the players, then their recommendations, then their actions."""

    payoffs: Singles  # a line for each player, laid out by `by_action`
    sizes: Integers
    strides: Integers  # how many profiles lie between one of a player's actions and the next
    coarse: bool
    turned: Singles  # scratch: a value for each profile, laid out by `by_action`
    pairs: Singles  # scratch: a value for each pair of a player's actions

    @staticmethod
    def of(game: Game, coarse: bool) -> "Deviations":
        payoffs = np.array([by_action(own, p).ravel() for p, own in enumerate(game.unit_payoffs)], np.float32)
        sizes = np.array(game.shape, np.int64)
        pairs = np.empty(payoffs.shape[1] if coarse else sizes.max() ** 2, np.float32)
        return Deviations(payoffs, sizes, payoffs.shape[1] // sizes.cumprod(), coarse, np.empty_like(payoffs[0]), pairs)

    def times_column(self, y: Singles, out: Singles) -> None:
        start = 0
        for player in range(self.sizes.size):
            n = self.sizes[player]
            payoffs, told = self.payoffs[player].reshape(n, -1), self.turned.reshape(n, -1)
            _turn(y, told, self.strides[player], False)
            if self.coarse:
                _coarse_gains(payoffs, told, self.pairs[: told.shape[1]], out[start : start + n])
            else:
                _swap_gains(payoffs, told, out[start : start + n * n].reshape(n, n))
            start += n if self.coarse else n * n

    def row_times(self, x: Singles, out: Singles) -> None:
        for k in range(out.size):
            out[k] = 0
        start = 0
        for player in range(self.sizes.size):
            n = self.sizes[player]
            payoffs, won = self.payoffs[player].reshape(n, -1), self.turned.reshape(n, -1)
            if self.coarse:
                _coarse_winnings(payoffs, x[start : start + n], self.pairs[: won.shape[1]], won)
            else:
                _swap_winnings(payoffs, x[start : start + n * n], self.pairs[: n * n], won)
            _turn(out, won, self.strides[player], True)
            start += n if self.coarse else n * n

    def shortfall(self, row_payoffs: Floats, column_payoffs: Floats) -> float:
        worst, start = 0.0, 0
        for n in self.sizes:
            gain = 0.0
            for _ in range(1 if self.coarse else n):
                gain += highest(row_payoffs[start : start + n])
                start += n
            worst = max(worst, gain)
        return worst


@inline
def _turn(profiles: Singles, turned: Singles, stride: int, back: bool) -> None:
    """Copy from the order of profiles to that of `by_action`, or add `back`."""
    n, others = turned.shape
    for action in range(n):
        line = turned[action]
        if stride == 1:
            for k in range(others):
                if back:
                    profiles[np.uint64(k * n + action)] += line[k]
                else:
                    line[k] = profiles[np.uint64(k * n + action)]
            continue
        for first in range(0, others, stride):
            for k in range(stride):
                here, there = np.uint64(first + k), np.uint64(first * n + action * stride + k)
                if back:
                    profiles[there] += line[here]
                else:
                    line[here] = profiles[there]


@inline
def _swap_gains(payoffs: Singles, told: Singles, out: Singles) -> None:
    multiply(told, payoffs.T, out)
    for i in range(len(out)):
        obeying = out[i, i]
        for j in range(len(out)):
            out[i, j] -= obeying


@inline
def _swap_winnings(payoffs: Singles, weights: Singles, scratch: Singles, out: Singles) -> None:
    n = len(payoffs)
    moves, flows = weights.reshape(n, n), scratch.reshape(n, n)
    for i in range(n):
        leaving = np.float32(0)
        for j in range(n):
            flows[i, j] = moves[i, j]
            leaving += moves[i, j]
        flows[i, i] -= leaving
    multiply(flows, payoffs, out)


@inline
def _coarse_gains(payoffs: Singles, told: Singles, others: Singles, out: Singles) -> None:
    obeying = np.float32(0)
    for k in range(others.size):
        others[k] = 0
    for i in range(out.size):
        for k in range(others.size):
            others[k] += told[i, k]
            obeying += told[i, k] * payoffs[i, k]
    for j in range(out.size):
        earned = np.float32(0)
        for k in range(others.size):
            earned += payoffs[j, k] * others[k]
        out[j] = earned - obeying


@inline
def _coarse_winnings(payoffs: Singles, weights: Singles, deviating: Singles, out: Singles) -> None:
    mass = np.float32(0)
    for k in range(deviating.size):
        deviating[k] = 0
    for j in range(weights.size):
        weight = weights[j]
        mass += weight
        for k in range(deviating.size):
            deviating[k] += weight * payoffs[j, k]
    for i in range(weights.size):
        for k in range(deviating.size):
            out[i, k] = deviating[k] - mass * payoffs[i, k]
