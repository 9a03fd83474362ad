from typing import NamedTuple

from hannan.numerics.arrays import Floats
from hannan.numerics.state import PER_EXPERT, PER_SLOT
from hannan.numerics.vector import TINY, exponential_weights
from hannan.rules.base import Bound


class Likelihood(NamedTuple):
    """Hedge at the rate `sharpness` / our mean loss, for losses that are never negative.

    For square loss and a sharpness of ½ these are Bayes' weights under normal errors of the size seen so far. It
    finds a clearly better expert within a few rounds, in any units, and no theorem covers it.

    Parameters
    ----------
    sharpness
        How strongly a lead draws the weight.
    discount
        What the past is multiplied by each round. Below 1 the rule forgets, and has no bound.

    Examples
    --------
    >>> from hannan import rules
    >>> run = rules.play(rules.Likelihood(), [[0, 1], [0, 1], [1, 0]])
    >>> run.played[:, 0].round(2).tolist()  # the first expert's weight in each round
    [0.5, 0.73, 0.93]
    """

    sharpness: float = 0.5
    discount: float = 1.0
    regret: Floats = PER_EXPERT
    spent: Floats = PER_SLOT
    rounds: Floats = PER_SLOT

    def weigh(self, slot: int, awake: Floats, out: Floats) -> None:
        rate = self.sharpness * self.rounds[slot] / self.spent[slot] if self.spent[slot] > TINY else 0.0
        exponential_weights(self.regret[slot], rate, awake, out)

    def learn(self, slot: int, awake: Floats, played: Floats, losses: Floats, incurred: float) -> None:
        regret = self.regret[slot]
        for i in range(losses.size):
            regret[i] = self.discount * regret[i] + (incurred - losses[i])
        self.spent[slot] = self.discount * self.spent[slot] + incurred
        self.rounds[slot] = self.discount * self.rounds[slot] + 1

    def bound(self) -> Bound:
        return Bound(None, "no theorem covers a rate that is set by the mean loss")
