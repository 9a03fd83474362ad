from typing import NamedTuple

import numpy as np

from hannan.numerics.arrays import Floats
from hannan.numerics.compiled import inline
from hannan.numerics.machine import larger
from hannan.numerics.state import PER_EXPERT, PER_SLOT
from hannan.rules.base import Bound


class RegretMatchingPlus(NamedTuple):
    """Regret matching on totals z that are clipped at zero, so that an expert who improves is played at once.

    With `optimism=1` it is the predictive variant, which expects the last round's regrets again: p ∝ (z + m)₊, where
    m is `optimism` times those regrets. For any real losses, R ≤ ‖z‖ ≤ √Σ‖rₜ − mₜ‖².

    Tammelin (2014), "Solving large imperfect information games using CFR+". Farina, Kroer and Sandholm (2021),
    "Faster game solving via predictive Blackwell approachability", AAAI.

    Parameters
    ----------
    optimism
        How much of the last round's regrets to expect again.

    Examples
    --------
    >>> from hannan import rules
    >>> run = rules.play(rules.RegretMatchingPlus(), [[0, 1], [0, 1], [1, 0]])
    >>> run.played[:, 0].round(2).tolist()  # the first expert's weight in each round
    [0.5, 1.0, 1.0]
    """

    optimism: float = 0.0
    regret: Floats = PER_EXPERT
    expected: Floats = PER_EXPERT
    squares: Floats = PER_SLOT

    def weigh(self, slot: int, awake: Floats, out: Floats) -> None:
        regret, expected = self.regret[slot], self.expected[slot]
        for i in range(out.size):
            out[i] = awake[i] * clipped_sum(regret[i], expected[i])

    def learn(self, slot: int, awake: Floats, played: Floats, losses: Floats, incurred: float) -> None:
        regret, expected, squares = self.regret[slot], self.expected[slot], 0.0
        for i in range(losses.size):
            r = incurred - losses[i]
            squares += (r - expected[i]) ** 2
            regret[i], expected[i] = clipped_sum(regret[i], r), self.optimism * r
        self.squares[slot] += squares

    def bound(self) -> Bound:
        return Bound.for_all(self.regret.shape[1], np.sqrt(self.squares))


@inline
def clipped_sum(total: float, regret: float) -> float:
    return larger(total + regret, 0.0)
