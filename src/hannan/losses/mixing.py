"""How well a loss can be mixed: in closed form for the built-in losses, and numerically for the rest.

With weights p on forecasts xᵢ, the mix loss of an outcome y is g(y) = −ln Σ pᵢ exp(−η cost(xᵢ, y)) / η. Vovk's curve
μ(η) is the least c such that some forecast always costs at most c · g(y), whatever y is.

Vovk (1998), "A game of prediction with expert advice", Journal of Computer and System Sciences 56.
"""

import math
from collections.abc import Callable
from typing import NamedTuple, overload

import numpy as np
from numpy.typing import ArrayLike

from hannan.errors import InputError
from hannan.losses.base import Loss
from hannan.losses.finite import FiniteLoss, ProperLoss, ScalarLoss, TableLoss
from hannan.losses.names import parse_loss
from hannan.losses.point import Absolute, Pinball, Square
from hannan.losses.probability import Brier, ClassLog, Log
from hannan.numerics.arrays import Floats
from hannan.numerics.checked import checked_floats

AnyLoss = str | Loss | FiniteLoss | Callable[[float, float], float]
ZERO_ONE = "zero-one"


class _ClosedForm(NamedTuple):
    mixable_rate: float
    exp_concave_rate: float | None
    beyond: Callable[[float], float] | None = None  # μ above the mixable rate


@overload
def mixability(loss: AnyLoss, eta: float, classes: int | None = None) -> float: ...
@overload
def mixability(loss: AnyLoss, eta: ArrayLike, classes: int | None = None) -> float | Floats: ...
def mixability(loss: AnyLoss, eta: ArrayLike, classes: int | None = None) -> float | Floats:
    """Vovk's curve μ(η). The loss is *mixable* at the rates where it is 1.

    Parameters
    ----------
    loss
        A name, a `Loss` or a function of (forecast, outcome), taken on the outcomes 0 and 1 with forecasts between.
        For other outcomes and forecasts, give a `ScalarLoss`, `ProperLoss` or `TableLoss`.
    eta
        One learning rate, or several.
    classes
        For the multi-class form of "log", "brier" or "zero-one", the number of classes.

    Examples
    --------
    >>> mixability("log", [0.5, 1, 2]).tolist()
    [1.0, 1.0, 2.0]
    """
    rates = checked_floats(eta, "eta")
    if not (rates > 0).all():
        raise InputError(f"eta must be above zero, not {rates.min():g}.")
    form = _closed_form(loss, classes) or _ClosedForm(0.0, None)
    curve, unmixable = np.ones(rates.shape), rates > form.mixable_rate
    if unmixable.any():
        curve[unmixable] = list(map(form.beyond or as_finite(loss, classes).mu, rates[unmixable].tolist()))
    return curve if curve.ndim else float(curve)


def mixable_rate(loss: AnyLoss, classes: int | None = None) -> float:
    """The largest η at which the loss is mixable, or zero. The aggregating algorithm's regret is then ≤ ln N / η.

    Parameters
    ----------
    loss, classes
        As for `mixability`.

    Examples
    --------
    >>> from hannan import losses
    >>> losses.mixable_rate("square")
    2.0
    """
    form = _closed_form(loss, classes)
    return form.mixable_rate if form else as_finite(loss, classes).mixable_rate()


def exp_concave_rate(loss: AnyLoss, classes: int | None = None) -> float:
    """The largest η at which exp(−η × cost) is concave, or zero. Up to it, the weighted mean mixes the loss.

    Parameters
    ----------
    loss, classes
        As for `mixability`.

    Examples
    --------
    >>> from hannan import losses
    >>> losses.exp_concave_rate("square")
    0.5
    """
    form = _closed_form(loss, classes)
    if form and form.exp_concave_rate is not None:
        return form.exp_concave_rate
    return as_finite(loss, classes).exp_concave_rate()


def as_finite(loss: AnyLoss, classes: int | None = None) -> FiniteLoss:
    """The loss in the form that the numerical methods take."""
    if isinstance(loss, FiniteLoss):
        return loss
    if loss == ZERO_ONE:
        return TableLoss(1 - np.eye(2))
    if classes:  # of the multi-class losses, only Brier's lacks a closed form at some rates
        return ProperLoss(lambda forecast, y: float(forecast @ forecast - 2 * forecast[y] + 1), classes)
    return ScalarLoss(loss)


def _closed_form(loss: AnyLoss, classes: int | None) -> _ClosedForm | None:
    if classes is not None and not (isinstance(classes, int | np.integer) and classes >= 2):
        raise InputError(f"`classes` must be a whole number, at least 2, not {classes!r}.")
    if isinstance(loss, list | np.ndarray):
        raise InputError("To give a loss as a table, with a row for each decision, use TableLoss(costs).")
    if loss == ZERO_ONE:
        return _ClosedForm(0.0, None, _zero_one)
    loss_type = type(parse_loss(loss) if isinstance(loss, str) else loss)  # a subclass may cost something else
    if loss_type in (Log, ClassLog):
        return _ClosedForm(1.0, 1.0, lambda eta: eta)
    if classes and loss_type is not Brier:
        raise InputError(f"Only log, brier and {ZERO_ONE} take `classes`. For your own, use ProperLoss(cost, classes).")
    if loss_type in (Square, Brier):
        return _ClosedForm(1.0, 0.25) if classes else _ClosedForm(2.0, 0.5)
    if loss_type is Absolute:
        return _ClosedForm(0.0, 0.0, lambda eta: _zero_one(eta) / 2)
    return _ClosedForm(0.0, 0.0) if loss_type is Pinball else None


def _zero_one(eta: float) -> float:
    """At worst the weight is split evenly between two classes, and whichever is named can be wrong."""
    return -eta / math.log1p(math.expm1(-eta) / 2)
