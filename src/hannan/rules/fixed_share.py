from typing import NamedTuple

import numpy as np

from hannan.numerics.arrays import Floats
from hannan.numerics.machine import larger, smaller
from hannan.numerics.state import PER_EXPERT
from hannan.numerics.vector import HUGE, TINY, exp
from hannan.rules.base import Bound
from hannan.rules.learning_rate import LearningRate
from hannan.rules.stored_weights import weigh_stored, weight


class FixedShare(NamedTuple):
    """Hedge that then spreads a `share` α of the weight evenly, and so can follow a best expert that changes.

    With a fixed `eta`, and sₜ the range of round t's losses, the regret against any sequence of experts that
    switches k times is at most

        [ln N + k ln(N/α) − (T − 1 − k) ln(1 − α)] / η + η Σ sₜ²/8.

    Without `eta` it has Hedge's anytime rate, counted over the last 1/α rounds, and no bound.

    Herbster and Warmuth (1998), "Tracking the best expert", Machine Learning 32.

    Parameters
    ----------
    eta
        The learning rate η. With 0 it is the anytime rate.
    share
        α, about how often the best expert changes.

    Examples
    --------
    >>> from hannan import rules
    >>> run = rules.play(rules.FixedShare(eta=1, share=0.2), [[0, 1], [0, 1], [1, 0]])
    >>> run.played[:, 0].round(2).tolist()  # the first expert's weight in each round
    [0.5, 0.68, 0.78]
    """

    eta: float = 0.0
    share: float = 0.01
    weights: Floats = PER_EXPERT
    learning_rate: LearningRate = LearningRate()

    def weigh(self, slot: int, awake: Floats, out: Floats) -> None:
        weigh_stored(self.weights[slot], awake, out)

    def learn(self, slot: int, awake: Floats, played: Floats, losses: Floats, incurred: float) -> None:
        weights = self.weights[slot]
        low, high, present = HUGE, -HUGE, 0.0
        for i in range(losses.size):
            loss = losses[i]
            low, high = smaller(low, loss if awake[i] else HUGE), larger(high, loss if awake[i] else -HUGE)
            present += awake[i]
        self.learning_rate.record(slot, self.eta, 0.0, 1.0 if self.eta else 1 - self.share, present, high - low)
        rate = self.learning_rate.rate(slot, self.eta)
        before, after = 0.0, TINY
        for i in range(losses.size):
            old = weight(weights[i])
            new = old * exp(smaller(rate * (low - losses[i]), 0.0))
            weights[i] = new if awake[i] else old
            before += awake[i] * old
            after += awake[i] * new
        kept, even = (1 - self.share) * before / after, self.share * before / present + TINY
        for i in range(losses.size):  # the awake keep their total, so a sleeper's share does not change
            old = weights[i]
            weights[i] = kept * old + even if awake[i] else old

    def bound(self, switches: int = 0) -> Bound:
        if not (self.eta and 0 < self.share < 1):
            return Bound(None, "fixed share has a bound only for a fixed rate, and a share between 0 and 1")
        experts, stays = self.weights.shape[1], np.maximum(self.learning_rate.rounds - 1 - switches, 0)
        code_length = np.log(experts) + switches * np.log(experts / self.share) - stays * np.log1p(-self.share)
        return Bound.for_all(experts, code_length / self.eta + self.learning_rate.slack)
