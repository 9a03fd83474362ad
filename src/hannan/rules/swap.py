from typing import Any, NamedTuple

from hannan.numerics.arrays import Floats
from hannan.numerics.compiled import method
from hannan.numerics.state import PER_EXPERT, PER_PAIR, allocate
from hannan.numerics.stationary import stationary
from hannan.numerics.vector import dot, fill, normalise
from hannan.rules.base import Bound, bound_of, start
from hannan.rules.names import parse_rule


class Swap(NamedTuple):
    """Any rule, made into one with low swap regret: `Swap(Hedge())`, or `Swap("hedge")`.

    Each expert i has a copy of the rule, whose weights are row i of a stochastic matrix B. We play p = pB, and copy i
    is charged pᵢ times the losses. The swap regret is the sum of the copies' regrets, so `bound` adds up their bounds.
    For Hedge at a fixed rate and losses in [0, 1] that is at most N ln N / η + ηT/8.

    Blum and Mansour (2007), "From external to internal regret", JMLR 8.

    Parameters
    ----------
    rule
        The rule to copy, or its name.

    Examples
    --------
    >>> from hannan import rules
    >>> run = rules.play(rules.Swap("hedge"), [[0, 1], [0, 1], [1, 0]])
    >>> run.played[:, 0].round(2).tolist()  # the first expert's weight in each round
    [0.5, 0.84, 0.89]
    """

    rule: Any
    advice: Floats = PER_PAIR  # scratch
    charged: Floats = PER_EXPERT  # scratch

    def started(self, slots: int, experts: int) -> "Swap":
        copies = start(parse_rule(self.rule), slots * experts, experts)
        return allocate(Swap(None), slots, experts)._replace(rule=copies)

    def weigh(self, slot: int, awake: Floats, out: Floats) -> None:
        self.consult_copies(slot, awake)
        stationary(self.advice[slot], awake, out)

    def learn(self, slot: int, awake: Floats, played: Floats, losses: Floats, incurred: float) -> None:
        self.consult_copies(slot, awake)
        charged = self.charged[slot]
        for i in range(played.size):
            if awake[i]:
                advice = self.advice[slot, i]
                own = dot(advice, losses)
                for j in range(charged.size):
                    charged[j] = played[i] * (losses[j] if awake[j] else own)
                self.rule.learn(slot * played.size + i, awake, advice, charged, played[i] * own)

    @method
    def consult_copies(self, slot: int, awake: Floats) -> None:
        for i in range(awake.size):
            advice = self.advice[slot, i]
            if awake[i]:
                self.rule.weigh(slot * awake.size + i, awake, advice)
                normalise(advice, awake)
            else:
                fill(advice, 0.0)

    def bound(self) -> Bound:
        if (together := bound_of(self.rule)).per_expert is None:
            return together
        slots, experts = self.charged.shape
        return Bound.for_all(experts, self.rule.bound().per_expert.max(1).reshape(slots, experts).sum(1))
