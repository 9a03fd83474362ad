import math
from typing import NamedTuple

from hannan.numerics.arrays import Floats
from hannan.numerics.machine import larger
from hannan.numerics.state import PER_EXPERT, PER_SLOT
from hannan.numerics.vector import TINY, exponential_weights
from hannan.rules.base import Bound, add_squared_regrets


class MLEwa(NamedTuple):
    """Exponential weights with a rate for each expert: pᵢ ∝ exp(`sharpness` · Rᵢ / √(Sᵢ + B/4)).

    Rᵢ, Sᵢ and B are as in ML-Poly, so the exponent is close to a t statistic for expert i being better than we are.
    No weight falls to zero, which makes it steadier than ML-Poly among experts that are nearly alike. It is a
    variant of opera's MLewa, and no theorem covers it.

    Parameters
    ----------
    sharpness
        How strongly a lead draws the weight.
    discount
        What the past is multiplied by each round. Below 1 the rule forgets, and has no bound.

    Examples
    --------
    >>> from hannan import rules
    >>> run = rules.play(rules.MLEwa(), [[0, 1], [0, 1], [1, 0]])
    >>> run.played[:, 0].round(2).tolist()  # the first expert's weight in each round
    [0.5, 0.86, 0.9]
    """

    sharpness: float = 1.0
    discount: float = 1.0
    regret: Floats = PER_EXPERT
    squares: Floats = PER_EXPERT
    peak: Floats = PER_SLOT

    def weigh(self, slot: int, awake: Floats, out: Floats) -> None:
        regret, squares, floor = self.regret[slot], self.squares[slot], self.peak[slot] / 4 + TINY
        for i in range(out.size):
            out[i] = regret[i] / math.sqrt(squares[i] + floor)
        exponential_weights(out, self.sharpness, awake, out)

    def learn(self, slot: int, awake: Floats, played: Floats, losses: Floats, incurred: float) -> None:
        peak = add_squared_regrets(self.regret[slot], self.squares[slot], self.discount, losses, incurred)
        self.peak[slot] = larger(peak, self.discount * self.discount * self.peak[slot])

    def bound(self) -> Bound:
        return Bound(None, "no theorem covers exponential weights with a rate for each expert")
