"""The aggregating algorithm on any loss with finitely many outcomes."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hannan.errors import InputError
from hannan.losses.mixing import AnyLoss, as_finite, mixability, mixable_rate
from hannan.numerics.arrays import Floats
from hannan.numerics.checked import checked_floats
from hannan.numerics.threads import Locked, locked
from hannan.rules.aggregating import Aggregating
from hannan.rules.learner import Learner

_STAND_IN_FOR_INFINITY = 1e3  # this over η replaces an infinite cost; the bound holds for any such value


class Aggregator(Locked):
    """`Aggregating`'s weights, with the substitution found numerically.

    The total loss is at most μ(η) · (Lᵢ + ln(1/πᵢ)/η) + `slack`. Because μ and the substitution are numerical, each
    forecast is checked under every outcome, and `slack` sums what it could have cost beyond μ times the mix loss.

    Vovk (1998), "A game of prediction with expert advice", Journal of Computer and System Sciences 56.

    Parameters
    ----------
    loss
        Anything that `hannan.losses.mixability` takes.
    experts
        How many there are.
    eta
        The learning rate. By default the largest mixable rate or, if there is none, one over a typical cost.
    prior
        A positive weight for each expert. By default they are equal.

    Examples
    --------
    >>> merger = Aggregator("square", experts=2)
    >>> merger.run([[0.1, 0.9]] * 3, [1, 1, 1]).round(2).tolist()
    [0.5, 0.74, 0.86]
    >>> merger.regret <= merger.bound
    True
    """

    def __init__(self, loss: AnyLoss, experts: int, eta: float | None = None, prior: ArrayLike | None = None) -> None:
        self._loss = as_finite(loss)
        if eta is None:
            mixable = mixable_rate(loss)
            eta = mixable if 0 < mixable < np.inf else 1 / self._loss.scale
        self.eta, self.mu = eta, mixability(loss, eta)
        self._learner = Learner(Aggregating(eta, prior=prior), experts)
        self.total = 0.0
        """Our loss so far."""
        self.totals = np.zeros(experts)
        """Each expert's loss so far."""
        self.slack = 0.0
        self._open: tuple[Floats, Floats, Floats] | None = None

    def weights(self) -> Floats:
        """Each expert's share of the next forecast."""
        return self._learner.weights()

    @locked
    def predict(self, forecasts: ArrayLike) -> Any:
        """Our forecast, from one for each expert."""
        row = checked_floats(forecasts, "The forecasts", self.totals.size, *self._loss.forecast_shape)
        theirs = self._loss.profiles(row[None])
        forecast, ours, excess = self._merge(self.weights()[None], theirs)
        self._open = theirs, ours, excess
        return forecast[0]

    @locked
    def update(self, outcome: float) -> None:
        """End the round that `predict` began."""
        if self._open is None:
            raise InputError("There is no forecast to score. Call predict before each update.")
        (theirs, ours, excess), happened = self._open, self._outcome_indices([outcome], 1)
        self._learn(theirs, happened)
        self._score(ours, excess, happened)

    @locked
    def run(self, forecasts: ArrayLike, outcomes: ArrayLike) -> NDArray[Any]:
        """Play a round for each row of `forecasts`, and return our own."""
        rows = checked_floats(forecasts, "The forecasts", None, self.totals.size, *self._loss.forecast_shape)
        theirs, happened = self._loss.profiles(rows), self._outcome_indices(outcomes, len(rows))
        forecast, ours, excess = self._merge(self._learn(theirs, happened), theirs)
        self._score(ours, excess, happened)
        return forecast

    @property
    @locked
    def regret(self) -> float:
        return self.total - float(self.totals.min())

    @property
    @locked
    def bound(self) -> float:
        """The limit on `regret`. Where μ > 1 it grows with the best expert's loss."""
        rule = self._learner.rule
        assert isinstance(rule, Aggregating)
        return float(self.mu * (self.totals + rule.prior_cost()[0]).min() + self.slack - self.totals.min())

    def _outcome_indices(self, outcomes: ArrayLike, rounds: int) -> NDArray[np.intp]:
        given = checked_floats(outcomes, "The outcomes", rounds)
        matches = given[:, None] == self._loss.outcomes
        if not (known := matches.any(1)).all():
            raise InputError(
                f"Round {self._learner.rounds + known.argmin()}: the outcome {given[known.argmin()]:g} is not among "
                f"the loss's, {self._loss.outcomes.tolist()}. List them all in ScalarLoss(cost, outcomes)."
            )
        return matches.argmax(1)  # type: ignore[no-any-return]

    def _merge(self, weights: Floats, theirs: Floats) -> tuple[NDArray[Any], Floats, Floats]:
        """For each round: our forecast, its cost under each outcome, and its largest excess over μ × the mix loss."""
        from scipy.special import logsumexp

        allowances = -self.mu / self.eta * logsumexp(-self.eta * self._finite(theirs), 1, weights[..., None])
        forecasts = self._loss.substitute(allowances)
        ours = self._loss.profiles(forecasts)
        return forecasts, ours, (ours - allowances).max(1, initial=0.0)

    def _learn(self, theirs: Floats, happened: NDArray[np.intp]) -> Floats:
        """Update the weights for each round, and return the weights that each round began with."""
        losses = theirs[np.arange(happened.size), :, happened]
        weights = self._learner.run(self._finite(losses))[0]
        self.totals += losses.sum(0)
        return weights

    def _score(self, ours: Floats, excess: Floats, happened: NDArray[np.intp]) -> None:
        self.total += float(ours[np.arange(happened.size), happened].sum())
        self.slack += float(excess.sum())
        self._open = None

    def _finite(self, costs: Floats) -> Floats:
        return np.nan_to_num(costs, posinf=_STAND_IN_FOR_INFINITY / self.eta)
