from typing import NamedTuple

import numpy as np

from hannan.numerics.arrays import Floats
from hannan.numerics.machine import larger, smaller
from hannan.numerics.state import PER_EXPERT, PER_SLOT
from hannan.numerics.vector import HUGE, exponential_weights
from hannan.rules.base import Bound


class OptimisticHedge(NamedTuple):
    """Hedge that counts the last round twice: pᵢ ∝ exp(η(Rᵢ + rᵢ)).

    With sₜ the range of the change in the losses from round t − 1 to round t, R ≤ ln N / η + η Σ sₜ²/8. Losses change
    slowly when the opponents learn like this too, and in a zero-sum game the gap then falls as 1/T, not 1/√T.

    Syrgkanis, Agarwal, Luo and Schapire (2015), "Fast convergence of regularized learning in games", NeurIPS.

    Parameters
    ----------
    eta
        The learning rate η.

    Examples
    --------
    >>> from hannan import rules
    >>> run = rules.play(rules.OptimisticHedge(), [[0, 1], [0, 1], [1, 0]])
    >>> run.played[:, 0].round(2).tolist()  # the first expert's weight in each round
    [0.5, 0.88, 0.95]
    """

    eta: float = 1.0
    expected: Floats = PER_EXPERT  # the regret so far, plus the last round's once more
    last: Floats = PER_EXPERT
    squares: Floats = PER_SLOT

    def weigh(self, slot: int, awake: Floats, out: Floats) -> None:
        exponential_weights(self.expected[slot], self.eta, awake, out)

    def learn(self, slot: int, awake: Floats, played: Floats, losses: Floats, incurred: float) -> None:
        expected, last, low, high = self.expected[slot], self.last[slot], HUGE, -HUGE
        for i in range(losses.size):
            r = incurred - losses[i]
            surprise = r - last[i]
            low, high = smaller(low, surprise), larger(high, surprise)
            expected[i], last[i] = expected[i] + r + surprise, r
        self.squares[slot] += (high - low) ** 2

    def bound(self) -> Bound:
        if not self.eta:
            return Bound(None, "at a rate of zero it learns nothing")
        experts = self.last.shape[1]
        return Bound.for_all(experts, np.log(experts) / self.eta + self.eta * self.squares / 8)
