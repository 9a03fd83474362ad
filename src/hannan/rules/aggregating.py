"""Vovk's aggregating algorithm: Hedge's weights, and a forecast that matches their mix loss for every outcome."""

import math
from typing import NamedTuple

import numpy as np

from hannan.errors import InputError
from hannan.losses import Absolute, ClassLog, Log, Loss, Square, cost, loss_name, mixability, mixable_rate
from hannan.numerics.arrays import Floats
from hannan.numerics.compiled import method
from hannan.numerics.machine import larger, smaller
from hannan.numerics.simplex import project_to_simplex
from hannan.numerics.vector import exp
from hannan.rules.hedge import Hedge


class Aggregating(Hedge):
    """Hedge on the losses themselves, with `Substitution` in place of the weighted mean.

    The total loss is at most μ(η) · (Lᵢ + ln(1/πᵢ)/η), whatever the number of rounds. Square, Brier and log loss
    are mixable: μ = 1 at the default rate. Absolute loss is not, and its bound needs outcomes at the two limits.
    `eta` is for the range scaled to [0, 1]. On bare loss vectors there is nothing to substitute, and this is Hedge.

    Vovk (1998), "A game of prediction with expert advice", Journal of Computer and System Sciences 56.

    Parameters
    ----------
    eta
        The learning rate η. With 0 it is the default for the loss.
    span, discount, prior
        As for `Hedge`.

    Examples
    --------
    >>> import hannan
    >>> result = hannan.combine([[0.9, 0.2]] * 50, [1] * 50, loss="log", rule=hannan.rules.Aggregating())
    >>> round(result.regret, 3), round(result.bound, 3)
    (0.693, 0.693)
    """


class WeightedMean(NamedTuple):
    """The weighted mean of the experts' forecasts, which every rule but `Aggregating` issues."""

    mu: float = 1.0

    @method
    def merge(self, loss: Loss, weights: Floats, row: Floats, mean: float) -> float:
        return mean


class Substitution(NamedTuple):
    """A forecast in [low, high] whose loss is at most `mu` times the mix loss at both limits."""

    eta: float  # in the units of the loss
    mu: float
    low: float
    high: float

    def merge(self, loss: Loss, weights: Floats, row: Floats, mean: float) -> float:
        at_low = at_high = 0.0
        for i in range(row.size):
            forecast = smaller(larger(row[i] if row[i] == row[i] else self.low, self.low), self.high)
            at_low += weights[i] * exp(-self.eta * cost(loss, forecast, self.low))
            at_high += weights[i] * exp(-self.eta * cost(loss, forecast, self.high))
        lean = self.mu * math.log(at_high / at_low) / (self.eta * cost(loss, self.low, self.high))
        return self.low + (self.high - self.low) * min(max((1 + lean) / 2, 0.0), 1.0)


Merger = WeightedMean | Substitution


def aggregation(
    rule: Aggregating, loss: Loss, low: float = 0.0, high: float = 1.0, classes: bool = False
) -> tuple[Aggregating, Merger]:
    """Set `rule` up for outcomes from `low` to `high`, at the largest mixable rate unless it has its own."""
    if isinstance(loss, Log | ClassLog):
        eta = rule.eta or 1.0
        return rule._replace(eta=eta), WeightedMean(mixability("log", eta))
    if not isinstance(loss, Square | Absolute):
        raise InputError(
            f"The aggregating algorithm takes square, absolute, log or Brier loss, not {loss_name(loss)}. "
            "For any other on finitely many outcomes, use hannan.rules.Aggregator."
        )
    if not np.isfinite(high - low):
        raise InputError("The aggregating algorithm needs the range of the outcomes: give --min and --max.")
    if isinstance(loss, Absolute):
        eta = rule.eta or 1.0
        mu = mixability("absolute", eta)
    else:
        mixable = mixable_rate("brier", 2 if classes else None)  # the same for any number of classes
        eta, mu = rule.eta or mixable, 1.0
        if eta > mixable:
            raise InputError(f"The {loss_name(loss)} loss is mixable only up to eta={mixable:g}; {eta:g} is too high.")
    eta /= loss.cost(low, high)
    return rule._replace(eta=eta), WeightedMean() if classes else Substitution(eta, mu, low, high)


def substitute_classes(weights: Floats, forecasts: Floats, eta: float = 1.0) -> Floats:
    """The substitution for multi-class Brier loss, from weights (case, expert) and forecasts (case, class, expert).

    Vovk and Zhdanov (2009), "Prediction with expert advice for the Brier game", JMLR 10.
    """
    losses = (forecasts**2).sum(1, keepdims=True) - 2 * forecasts + 1
    mix_losses = -np.log((weights[:, None] * np.exp(-eta * losses)).sum(2)) / eta
    return project_to_simplex(-mix_losses / 2)
