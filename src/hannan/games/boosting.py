"""Boosting as self-play: Hedge weighs the examples, and a weak learner replies.

An example's loss is 1 when it is classified correctly, so weight moves to the hard ones. After T rounds, the least
share of correct votes on any example equals the mean weighted accuracy less Hedge's regret over T, and at the tuned
rate that regret is at most √(T ln n / 2). So if every hypothesis has accuracy ½ + γ, the vote fits all n examples once
T > ln n / (2γ²).

Freund and Schapire (1996), "Game theory, on-line prediction and boosting", COLT.
"""

import math
from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from hannan.numerics.arrays import Flags, Floats
from hannan.rules import Hedge, Learner

Hypothesis = TypeVar("Hypothesis")


class Boosted(NamedTuple, Generic[Hypothesis]):
    hypotheses: list[Hypothesis]
    accuracies: Floats
    """Each hypothesis's accuracy, under the weights that it was given."""
    correct_votes: Floats
    """For each example, the share of the hypotheses that get it right."""
    guarantee: float
    """The theorem's lower limit on every share of correct votes."""


def boost(
    weak_learner: Callable[[Floats], tuple[Hypothesis, Flags]], prior: Floats, rounds: int, eta: float | None = None
) -> Boosted[Hypothesis]:
    """Boosting as a game: Hedge weighs the examples, and a weak learner replies.

    Parameters
    ----------
    weak_learner
        `weak_learner(weights)` returns a hypothesis, and which examples it gets right.
    prior
        How much each example counts. One of count 2 is the same as two examples.
    rounds
        How many hypotheses to ask for.
    eta
        The learning rate. By default it is tuned to the rounds and the total count.

    Examples
    --------
    >>> import numpy as np
    >>> from hannan import games
    >>> right = ~np.eye(3, dtype=bool)  # each hypothesis gets one example wrong
    >>> found = games.boost(lambda weights: (weights.argmin(), right[weights.argmin()]), np.ones(3), 30)
    >>> found.correct_votes.round(2).tolist()
    [0.67, 0.67, 0.67]
    """
    examples = max(prior.sum() / min(prior.min(), 1.0), 2.0)
    hedge = Learner(Hedge(eta or math.sqrt(8 * math.log(examples) / rounds), prior=prior), prior.size)
    hypotheses, accuracies, votes = [], np.empty(rounds), np.zeros(prior.size)
    for t in range(rounds):
        weights = hedge.weights()
        hypothesis, correct = weak_learner(weights)
        hedge.update(correct)
        hypotheses.append(hypothesis)
        accuracies[t], votes = weights @ correct, votes + correct
    return Boosted(hypotheses, accuracies, votes / rounds, accuracies.mean() - (hedge.bound.value or 0.0) / rounds)
