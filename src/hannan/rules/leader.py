from typing import NamedTuple

from hannan.numerics.arrays import Floats
from hannan.numerics.machine import larger
from hannan.numerics.state import PER_EXPERT, PER_SLOT
from hannan.numerics.vector import TIE, leaders
from hannan.rules.base import Bound, add_regrets


class FollowTheLeader(NamedTuple):
    """Equal weights on the experts with the least loss so far.

    It is hard to beat where one expert is steadily best, but has no guarantee: a lead that keeps changing hands
    costs it regret in proportion to T.

    de Rooij, van Erven, Grünwald and Koolen (2014), "Follow the leader if you can, hedge if you must", JMLR 15.

    Parameters
    ----------
    discount
        What the past is multiplied by each round. Below 1 the rule forgets, and has no bound.

    Examples
    --------
    >>> from hannan import rules
    >>> run = rules.play(rules.FollowTheLeader(), [[0, 1], [0, 1], [1, 0]])
    >>> run.played[:, 0].round(2).tolist()  # the first expert's weight in each round
    [0.5, 1.0, 1.0]
    """

    discount: float = 1.0
    regret: Floats = PER_EXPERT
    widest: Floats = PER_SLOT

    def weigh(self, slot: int, awake: Floats, out: Floats) -> None:
        leaders(self.regret[slot], TIE * self.widest[slot], awake, out)

    def learn(self, slot: int, awake: Floats, played: Floats, losses: Floats, incurred: float) -> None:
        spread = add_regrets(self.regret[slot], self.discount, losses, incurred)
        self.widest[slot] = larger(self.discount * self.widest[slot], spread)

    def bound(self) -> Bound:
        return Bound(None, "follow the leader has none: its regret can grow in proportion to the number of rounds")
