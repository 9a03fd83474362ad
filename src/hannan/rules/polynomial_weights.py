from typing import NamedTuple

import numpy as np

from hannan.numerics.arrays import Floats
from hannan.numerics.machine import larger
from hannan.numerics.state import PER_EXPERT, PER_SLOT
from hannan.numerics.vector import TINY
from hannan.rules.base import Bound
from hannan.rules.stored_weights import weigh_stored, weight


class PolynomialWeights(NamedTuple):
    """Weights that are multiplied by 1 − ηℓᵢ each round, with the losses measured in units of `span`.

    For 0 < η ≤ ½ and |ℓᵢ| ≤ 1, Rᵢ ≤ ln N / η + η Σ ℓᵢ². A loss larger than `span` becomes the unit from then on,
    which keeps the weights positive and ends the bound.

    Cesa-Bianchi, Mansour and Stoltz (2007), "Improved second-order bounds for prediction with expert advice",
    Machine Learning 66.

    Parameters
    ----------
    eta
        The learning rate η, up to ½.
    span
        The largest size of a loss.

    Examples
    --------
    >>> from hannan import rules
    >>> run = rules.play(rules.PolynomialWeights(eta=0.5), [[0, 1], [0, 1], [1, 0]])
    >>> run.played[:, 0].round(2).tolist()  # the first expert's weight in each round
    [0.5, 0.67, 0.8]
    """

    eta: float = 0.1
    span: float = 1.0
    weights: Floats = PER_EXPERT
    squares: Floats = PER_EXPERT
    largest: Floats = PER_SLOT

    @property
    def ranges(self) -> dict[str, tuple[float, float]]:
        return {"eta": (0.0, 0.5)}

    def weigh(self, slot: int, awake: Floats, out: Floats) -> None:
        weigh_stored(self.weights[slot], awake, out)

    def learn(self, slot: int, awake: Floats, played: Floats, losses: Floats, incurred: float) -> None:
        weights, squares = self.weights[slot], self.squares[slot]
        largest = larger(self.largest[slot], abs(incurred))
        for i in range(losses.size):
            squares[i] += losses[i] * losses[i]
            largest = larger(largest, abs(losses[i]))
        self.largest[slot] = largest
        rate = self.eta / max(self.span, largest, TINY)
        for i in range(losses.size):
            weights[i] = larger(weight(weights[i]) * (1 - rate * losses[i]) / (1 - rate * incurred), 1e-200)

    def bound(self) -> Bound:
        if not (self.eta and self.span and self.largest.max() <= self.span):
            return Bound(None, "polynomial weights have a bound only for losses within a span given beforehand")
        rate = self.eta / self.span
        return Bound(np.log(self.weights.shape[1]) / rate + rate * self.squares)
