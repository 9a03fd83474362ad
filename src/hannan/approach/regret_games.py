"""Regrets as vector losses. Their target is the orthant, and their responses have closed forms."""

import math
from typing import Any

import numpy as np

from hannan.approach.vector_game import VectorGame
from hannan.errors import InputError
from hannan.numerics.arrays import Floats
from hannan.numerics.checked import checked_floats, checked_vector
from hannan.numerics.quick import QuickKernel
from hannan.numerics.stationary import stationary


class ExternalRegret(VectorGame):
    """A move is each action's loss, from 0 to 1. Coordinate i is our expected loss less action i's.

    Parameters
    ----------
    actions
        How many there are.

    Examples
    --------
    >>> from hannan import approach
    >>> approach.play(approach.ExternalRegret(2), approach.Orthant(2), [[0, 1], [0, 1]]).played.tolist()
    [[0.5, 0.5], [1.0, 0.0]]
    """

    def __init__(self, actions: int) -> None:
        self.dimension = self._actions = _checked_actions(actions)
        self.spread = math.sqrt(actions)

    def respond(self, direction: Floats) -> Floats:
        weights = np.maximum(direction, 0)
        return weights / weights.sum() if weights.any() else np.full(self._actions, 1 / self._actions)

    def loss(self, weights: Floats, move: Any) -> Floats:
        losses = _checked_losses(move, self._actions)
        return weights @ losses - losses


class InternalRegret(VectorGame):
    """A move is each action's loss, from 0 to 1. Coordinate i·N + j is the regret for playing i in place of j.

    Parameters
    ----------
    actions
        How many there are.

    Examples
    --------
    >>> from hannan import approach
    >>> approach.play(approach.InternalRegret(2), approach.Orthant(4), [[0, 1], [0, 1]]).played.tolist()
    [[0.5, 0.5], [1.0, 0.0]]
    """

    def __init__(self, actions: int) -> None:
        self._actions = _checked_actions(actions)
        self.dimension, self.spread = actions * actions, math.sqrt(2 * (actions - 1))
        self._awake = np.ones(actions)

    def respond(self, direction: Floats) -> Floats:
        flows = np.maximum(checked_vector(direction, "The direction", self._actions**2), 0.0)
        weights = np.empty(self._actions)
        _balance(flows.reshape(self._actions, -1), self._awake, weights)
        return weights

    def loss(self, weights: Floats, move: Any) -> Floats:
        losses = _checked_losses(move, self._actions)
        return (weights[:, None] * (losses[:, None] - losses)).ravel()


def _checked_actions(actions: int) -> int:
    if not (isinstance(actions, int | np.integer) and actions >= 1):
        raise InputError(f"The number of actions must be a whole number, at least 1, not {actions!r}.")
    return int(actions)


def _checked_losses(move: Any, actions: int) -> Floats:
    losses = checked_floats(move, "The actions' losses", actions)
    if losses.min() < 0 or losses.max() > 1:
        raise InputError(f"The actions' losses must be from 0 to 1, not from {losses.min():g} to {losses.max():g}.")
    return losses


@QuickKernel
def _balance(flows: Floats, awake: Floats, out: Floats) -> None:
    stationary(flows, awake, out)
