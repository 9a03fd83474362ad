"""The external, internal and swap regret of any play."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hannan.errors import InputError
from hannan.numerics.arrays import Floats


class Regrets(NamedTuple):
    """Always max(external, internal) ≤ swap ≤ N × internal."""

    pairs: Floats
    """[i, j] is what would have been saved by playing j whenever i was played."""

    @property
    def external(self) -> float:
        """Against the best fixed action. It can be negative."""
        return float(self.pairs.sum(0).max())

    @property
    def internal(self) -> float:
        """Against the best replacement of one action by another."""
        return float(self.pairs.max())

    @property
    def swap(self) -> float:
        """Against the best replacement of every action by another."""
        return float(self.pairs.max(1).sum())

    def __repr__(self) -> str:
        return f"Regrets(external={self.external:.6g}, internal={self.internal:.6g}, swap={self.swap:.6g})"


def regrets(played: ArrayLike, losses: ArrayLike) -> Regrets:
    """The external, internal and swap regret of any play.

    Parameters
    ----------
    played
        For each round, a distribution or an action.
    losses
        A row for each round and a column for each action.

    Examples
    --------
    >>> from hannan import games
    >>> found = games.regrets(played=[0, 1, 1], losses=[[1, 0], [0, 1], [1, 0]])
    >>> found.external, found.internal, found.swap
    (1.0, 1.0, 1.0)
    """
    try:
        weights, costs = np.asarray(played, float), np.asarray(losses, float)
    except (TypeError, ValueError):
        raise InputError("The play and the losses must be arrays of numbers, with rows of one length.") from None
    if costs.ndim != 2 or not costs.shape[1] or weights.shape not in (costs.shape, costs.shape[:1]):
        raise InputError(
            f"The losses need shape (rounds, actions), and the play that or (rounds,); "
            f"they have {costs.shape} and {weights.shape}."
        )
    if weights.ndim == 1:
        weights = (weights[:, None] == np.arange(costs.shape[1])).astype(float)
    if not (finite := np.isfinite(costs).all(1)).all():
        raise InputError(f"Round {finite.argmin()}: every loss must be a finite number.")
    if not (valid := (weights.min(1) >= -1e-9) & (abs(weights.sum(1) - 1) <= 1e-6)).all():
        raise InputError(
            f"Round {valid.argmin()}: play must be an action from 0 to {costs.shape[1] - 1}, "
            "or probabilities that add up to 1."
        )
    paid = weights.T @ (costs - costs[:, :1])  # a level shared by a round's losses would only cost digits
    return Regrets(paid.diagonal()[:, None] - paid)
