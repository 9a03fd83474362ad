from typing import NamedTuple

import numpy as np

from hannan.numerics.arrays import Floats
from hannan.numerics.machine import larger
from hannan.numerics.state import PER_PAIR, PER_SLOT
from hannan.numerics.stationary import stationary
from hannan.rules.base import Bound


class InternalRegretMatching(NamedTuple):
    """Weights that balance the flows (Qᵢⱼ)₊, where Qᵢⱼ = Σ pᵢ(ℓᵢ − ℓⱼ) is the regret for playing i in place of j.

    With S the summed squares of every round's increments of Q, the internal regret is at most ‖Q₊‖ ≤ √S, and the swap
    regret at most √(NS), which is what `bound` gives. For losses in [0, 1], S ≤ (N − 1)T.

    Foster and Vohra (1999), "Regret in the on-line decision problem", Games and Economic Behavior 29.

    Examples
    --------
    >>> from hannan import rules
    >>> run = rules.play(rules.InternalRegretMatching(), [[0, 1], [0, 1], [1, 0]])
    >>> run.played[:, 0].round(2).tolist()  # the first expert's weight in each round
    [0.5, 1.0, 1.0]
    """

    regret: Floats = PER_PAIR
    squares: Floats = PER_SLOT
    flows: Floats = PER_PAIR  # scratch

    def weigh(self, slot: int, awake: Floats, out: Floats) -> None:
        regret, flows = self.regret[slot], self.flows[slot]
        for i in range(out.size):
            for j in range(out.size):
                flows[i, j] = awake[i] * awake[j] * larger(regret[i, j], 0.0)
        stationary(flows, awake, out)

    def learn(self, slot: int, awake: Floats, played: Floats, losses: Floats, incurred: float) -> None:
        regret, squares = self.regret[slot], 0.0
        for i in range(losses.size):
            for j in range(losses.size):
                r = played[i] * awake[j] * (losses[i] - losses[j])
                regret[i, j] += r
                squares += r * r
        self.squares[slot] += squares

    def bound(self) -> Bound:
        experts = self.regret.shape[1]
        return Bound.for_all(experts, np.sqrt(experts * self.squares))
