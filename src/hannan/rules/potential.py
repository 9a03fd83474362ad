import math
from typing import NamedTuple

import numpy as np

from hannan.numerics.arrays import Floats
from hannan.numerics.machine import larger
from hannan.numerics.state import PER_EXPERT, PER_SLOT
from hannan.numerics.vector import TIE, fill, top
from hannan.rules.base import Bound


class PolynomialPotential(NamedTuple):
    """Weights along the gradient of ‖R₊‖_q², for q ≥ 2: pᵢ ∝ (Rᵢ)₊^(q−1).

    With mₜ the largest |regret| of round t, R ≤ N^(1/q) √((q − 1) Σ mₜ²). For losses in [0, 1] the sum is at most T.

    Cesa-Bianchi and Lugosi (2006), "Prediction, Learning, and Games", corollary 2.1.

    Parameters
    ----------
    q
        The power. A higher one gives the leader more of the weight.
    discount
        What the past is multiplied by each round. Below 1 the rule forgets, and has no bound.

    Examples
    --------
    >>> from hannan import rules
    >>> run = rules.play(rules.PolynomialPotential(q=3), [[0, 1], [0, 1], [1, 0]])
    >>> run.played[:, 0].round(2).tolist()  # the first expert's weight in each round
    [0.5, 1.0, 1.0]
    """

    q: float = 2.0
    discount: float = 1.0
    regret: Floats = PER_EXPERT
    squares: Floats = PER_SLOT

    def weigh(self, slot: int, awake: Floats, out: Floats) -> None:
        regret = self.regret[slot]
        best = top(regret, awake)
        if best <= TIE * math.sqrt(self.squares[slot]):
            fill(out, 0.0)
            return
        for i in range(out.size):
            out[i] = awake[i] * larger(regret[i], 0.0) / best
        if self.q % 1:
            for i in range(out.size):
                out[i] **= self.q - 1
        else:  # products vectorise, and powers do not
            for _ in range(int(self.q) - 2):
                for i in range(out.size):
                    out[i] *= regret[i] / best

    def learn(self, slot: int, awake: Floats, played: Floats, losses: Floats, incurred: float) -> None:
        regret, peak = self.regret[slot], 0.0
        for i in range(losses.size):
            r = incurred - losses[i]
            regret[i] = self.discount * regret[i] + r
            peak = larger(peak, r * r)
        self.squares[slot] = self.discount * self.discount * self.squares[slot] + peak

    def bound(self) -> Bound:
        experts = self.regret.shape[1]
        return Bound.for_all(experts, experts ** (1 / self.q) * np.sqrt((self.q - 1) * self.squares))


def RegretMatching(discount: float = 1.0) -> PolynomialPotential:
    """Weights in proportion to the positive regrets: the potential with q = 2, so R ≤ √(NT) for losses in [0, 1].

    Hart and Mas-Colell (2000), "A simple adaptive procedure leading to correlated equilibrium", Econometrica 68.

    Parameters
    ----------
    discount
        What the past is multiplied by each round. Below 1 the rule forgets, and has no bound.

    Examples
    --------
    >>> from hannan import rules
    >>> run = rules.play(rules.RegretMatching(), [[0, 1], [0, 1], [1, 0]])
    >>> run.played[:, 0].round(2).tolist()  # the first expert's weight in each round
    [0.5, 1.0, 1.0]
    """
    return PolynomialPotential(2.0, discount)
