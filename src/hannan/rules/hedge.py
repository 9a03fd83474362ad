from typing import Any, NamedTuple

import numpy as np

from hannan.numerics.arrays import Floats
from hannan.numerics.state import PER_EXPERT
from hannan.numerics.vector import exponential_weights, total
from hannan.rules.base import Bound, add_regrets
from hannan.rules.learning_rate import LearningRate


class Hedge(NamedTuple):
    """Exponential weights: pᵢ ∝ πᵢ exp(η Rᵢ), for a `prior` π that is uniform unless given.

    Without `eta`, round t has the anytime rate √(8 ln N / t) / span, where `span` is the range of the losses or,
    if that is not given either, the widest so far. With sₜ the range of round t's losses,

        Rᵢ ≤ ln(1/πᵢ)/η_T + Σ ηₜ sₜ²/8,

    which for a fixed rate and losses in [0, 1] is at most ln(1/πᵢ)/η + ηT/8.

    Cesa-Bianchi and Lugosi (2006), "Prediction, Learning, and Games", theorems 2.2 and 2.3.

    Parameters
    ----------
    eta
        The learning rate η. With 0 it is the anytime rate.
    span
        The range of the losses, for the anytime rate. With 0 it is the widest so far.
    discount
        What the past is multiplied by each round. Below 1 the rule forgets, and has no bound.
    prior
        A weight for each expert to start from; by default they are equal.

    Examples
    --------
    >>> from hannan import rules
    >>> run = rules.play(rules.Hedge(eta=1), [[0, 1], [0, 1], [1, 0]])
    >>> run.played[:, 0].round(2).tolist()  # the first expert's weight in each round
    [0.5, 0.73, 0.88]
    """

    eta: float = 0.0
    span: float = 0.0
    discount: float = 1.0
    prior: Any = None
    regret: Floats = PER_EXPERT
    learning_rate: LearningRate = LearningRate()

    def weigh(self, slot: int, awake: Floats, out: Floats) -> None:
        exponential_weights(self.regret[slot], self.learning_rate.rate(slot, self.eta), awake, out)
        for i in range(out.size):
            out[i] *= self.prior[i]

    def learn(self, slot: int, awake: Floats, played: Floats, losses: Floats, incurred: float) -> None:
        spread = add_regrets(self.regret[slot], self.discount, losses, incurred)
        self.learning_rate.record(slot, self.eta, self.span, self.discount, total(awake), spread)

    def bound(self) -> Bound:
        return Bound(self.prior_cost() + self.learning_rate.slack[:, None])

    def prior_cost(self) -> Floats:
        """ln(1/πᵢ)/η: how far the summed mix losses can exceed each expert's loss."""
        inverse_rate = (
            np.full_like(self.learning_rate.inverse_rate, 1 / self.eta) if self.eta else self.learning_rate.inverse_rate
        )
        return np.outer(inverse_rate, np.log(self.prior.sum() / self.prior))
