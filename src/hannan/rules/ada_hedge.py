import math
from typing import NamedTuple

import numpy as np

from hannan.numerics.arrays import Floats
from hannan.numerics.machine import larger, smaller
from hannan.numerics.state import PER_EXPERT, PER_SLOT
from hannan.numerics.vector import HUGE, TIE, exp, exponential_weights, leaders, top, total
from hannan.rules.base import Bound, add_regrets


class AdaHedge(NamedTuple):
    """Hedge at the rate ln N / Δ, where Δ sums the gaps so far between our loss and the mix loss.

    For any real losses, R ≤ 2Δ ≤ 2√(V ln N) + S(4 ln N / 3 + 2), where V sums the variances of the losses under our
    weights and S is their widest range in a round. When experts join, the rate is kept from rising, and
    R ≤ Δ + ln N / η.

    de Rooij, van Erven, Grünwald and Koolen (2014), "Follow the leader if you can, hedge if you must", JMLR 15.

    Parameters
    ----------
    discount
        What the past is multiplied by each round. Below 1 the rule forgets, and has no bound.

    Examples
    --------
    >>> from hannan import rules
    >>> run = rules.play(rules.AdaHedge(), [[0, 1], [0, 1], [1, 0]])
    >>> run.played[:, 0].round(2).tolist()  # the first expert's weight in each round
    [0.5, 0.8, 0.92]
    """

    discount: float = 1.0
    regret: Floats = PER_EXPERT
    gaps: Floats = PER_SLOT
    inverse_rate: Floats = PER_SLOT
    most_awake: Floats = PER_SLOT
    log_most_awake: Floats = PER_SLOT

    def weigh(self, slot: int, awake: Floats, out: Floats) -> None:
        if self.inverse_rate[slot] > 1 / HUGE:
            exponential_weights(self.regret[slot], 1 / self.inverse_rate[slot], awake, out)
        else:
            leaders(self.regret[slot], 0.0, awake, out)

    def learn(self, slot: int, awake: Floats, played: Floats, losses: Floats, incurred: float) -> None:
        regret, inverse_rate = self.regret[slot], self.inverse_rate[slot]
        if inverse_rate > 1 / HUGE:
            least, mass = HUGE, 0.0
            for i in range(losses.size):
                loss = losses[i]
                least = smaller(least, loss if played[i] else HUGE)
            for i in range(losses.size):
                mass += played[i] * exp(smaller((least - losses[i]) / inverse_rate, 0.0))
            gap = incurred - least + inverse_rate * math.log(mass)
            spread = add_regrets(regret, self.discount, losses, incurred)
        else:
            before = self.discount * top(regret, awake)
            spread = add_regrets(regret, self.discount, losses, incurred)
            gap = top(regret, awake) - before
        present = total(awake)
        if present > self.most_awake[slot]:
            self.most_awake[slot], self.log_most_awake[slot] = present, math.log(larger(present, 2.0))
        self.gaps[slot] = self.discount * self.gaps[slot] + (gap if gap > TIE * spread else 0.0)
        self.inverse_rate[slot] = larger(self.discount * inverse_rate, self.gaps[slot] / self.log_most_awake[slot])

    def bound(self) -> Bound:
        experts = self.regret.shape[1]
        return Bound.for_all(experts, self.gaps + np.log(experts) * self.inverse_rate)
