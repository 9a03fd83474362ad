from typing import NamedTuple

import numpy as np

from hannan.numerics.arrays import Floats
from hannan.numerics.machine import larger
from hannan.numerics.state import PER_EXPERT, PER_SLOT
from hannan.numerics.vector import exponential_weights
from hannan.rules.base import Bound, add_regrets


class ProfitLoss(NamedTuple):
    """Hedge on incomes in [−1, 1], where a negative loss is a profit: pᵢ ∝ exp(ε Xᵢ), with Xᵢ the total income.

    With P and C our own expected totals of profit and of loss, and 0 < ε ≤ 1,

        max Xᵢ − (P − C) ≤ ε(P + C) + ln N / ε.

    The bound grows with what is at stake, not with the number of rounds. It follows from eˣ ≤ 1 + x + x² on [−1, 1].

    Arora, Hazan and Kale (2012), "The multiplicative weights update method", Theory of Computing 8, theorem 2.3.

    Parameters
    ----------
    epsilon
        The learning rate ε.

    Examples
    --------
    >>> from hannan import rules
    >>> run = rules.play(rules.ProfitLoss(epsilon=0.5), [[-1, 1], [0, 1], [1, 0]])
    >>> run.played[:, 0].round(2).tolist()  # the first expert's weight in each round
    [0.5, 0.73, 0.82]
    """

    epsilon: float = 0.1
    regret: Floats = PER_EXPERT
    turnover: Floats = PER_SLOT
    largest: Floats = PER_SLOT

    def weigh(self, slot: int, awake: Floats, out: Floats) -> None:
        exponential_weights(self.regret[slot], self.epsilon, awake, out)

    def learn(self, slot: int, awake: Floats, played: Floats, losses: Floats, incurred: float) -> None:
        add_regrets(self.regret[slot], 1.0, losses, incurred)
        turnover, largest = 0.0, self.largest[slot]
        for i in range(losses.size):
            turnover += played[i] * abs(losses[i])
            largest = larger(largest, abs(losses[i]))
        self.turnover[slot] += turnover
        self.largest[slot] = largest

    def bound(self) -> Bound:
        if self.largest.max() > 1 or not self.epsilon:
            return Bound(None, "the profit/loss bound needs a positive epsilon and incomes from −1 to 1")
        experts = self.regret.shape[1]
        return Bound.for_all(experts, self.epsilon * self.turnover + np.log(experts) / self.epsilon)
