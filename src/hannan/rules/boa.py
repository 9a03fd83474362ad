import math
from typing import NamedTuple

from hannan.numerics.arrays import Floats
from hannan.numerics.machine import larger, smaller
from hannan.numerics.state import PER_EXPERT
from hannan.numerics.vector import HUGE, TINY, exp
from hannan.rules.base import Bound


class BOA(NamedTuple):
    """Bernstein online aggregation: pᵢ ∝ ηᵢ exp(ηᵢ Qᵢ), with ηᵢ = 1/√(2.2 Sᵢ) and Qᵢ = Σ(rᵢ − ηᵢ rᵢ²).

    Sᵢ sums the squared regrets rᵢ². An expert with Sᵢ = 0 keeps an even share. This is the form that opera runs:
    it is free of units, but lacks the cap on the rates that the published second-order bound needs.

    Wintenberger (2017), "Optimal learning with Bernstein online aggregation", Machine Learning 106.

    Parameters
    ----------
    discount
        What the past is multiplied by each round. Below 1 the rule forgets, and has no bound.

    Examples
    --------
    >>> from hannan import rules
    >>> run = rules.play(rules.BOA(), [[0, 1], [0, 1], [1, 0]])
    >>> run.played[:, 0].round(2).tolist()  # the first expert's weight in each round
    [0.5, 0.79, 0.92]
    """

    discount: float = 1.0
    penalised: Floats = PER_EXPERT
    squares: Floats = PER_EXPERT
    rates: Floats = PER_EXPERT

    def weigh(self, slot: int, awake: Floats, out: Floats) -> None:
        penalised, rates = self.penalised[slot], self.rates[slot]
        best, tried = -HUGE, 0.0
        for i in range(out.size):
            score = rates[i] * penalised[i]
            best = larger(best, score if awake[i] * rates[i] else -HUGE)
            tried += awake[i] * (rates[i] > 0)
        mass = TINY
        for i in range(out.size):
            out[i] = awake[i] * rates[i] * exp(smaller(rates[i] * penalised[i] - best, 0.0))
            mass += out[i]
        for i in range(out.size):
            out[i] = out[i] * (tried / mass) + awake[i] * (rates[i] == 0)

    def learn(self, slot: int, awake: Floats, played: Floats, losses: Floats, incurred: float) -> None:
        penalised, squares, rates = self.penalised[slot], self.squares[slot], self.rates[slot]
        for i in range(losses.size):
            r = incurred - losses[i]
            square = self.discount * self.discount * squares[i] + r * r
            rate = (square > TINY) / math.sqrt(2.2 * square + TINY)
            squares[i], rates[i] = square, rate
            penalised[i] = self.discount * penalised[i] + r - rate * r * r

    def bound(self) -> Bound:
        return Bound(None, "BOA's theorem needs a cap on its rates, which the form that is free of units does not have")
