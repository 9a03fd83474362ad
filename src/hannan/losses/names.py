"""Losses by the names that users type."""

import re

from hannan.errors import InputError
from hannan.losses.base import Loss
from hannan.losses.point import Absolute, Percentage, Pinball, Square
from hannan.losses.probability import Brier, ClassLog, Log

_PLAIN: dict[str, Loss] = {
    "square": Square(),
    "absolute": Absolute(),
    "percentage": Percentage(),
    "log": Log(),
    "brier": Brier(),
}
_ALSO = {
    **dict.fromkeys(("mse", "rmse", "l2", "squared", "squarederror", "meansquarederror"), "square"),
    **dict.fromkeys(("mae", "l1", "abs", "absoluteerror", "meanabsoluteerror", "wape", "wmape"), "absolute"),
    **dict.fromkeys(("mape", "percent"), "percentage"),
    **dict.fromkeys(("logloss", "crossentropy"), "log"),
    **dict.fromkeys(("quantile", "ql"), "pinball"),
}


def usual_name(name: str) -> str:
    """Ours for a loss that is also known as, say, MAE."""
    plain = re.sub(r"[-_ ]", "", name.lower())
    return _ALSO.get(plain, plain)


def parse_loss(loss: str | Loss) -> Loss:
    """The loss of this name, such as "square" or "pinball:0.9". A loss is returned as it is.

    Parameters
    ----------
    loss
        A name, or a loss.

    Examples
    --------
    >>> from hannan import losses
    >>> losses.parse_loss("pinball:0.9")
    Pinball(level=0.9)
    """
    if not isinstance(loss, str):
        if not (isinstance(loss, tuple) and hasattr(loss, "cost") and hasattr(loss, "slope")):
            raise InputError(f"A loss is a name, or a NamedTuple with methods cost and slope; {loss!r} is neither.")
        return loss
    name, _, level = loss.strip().partition(":")
    if (name := usual_name(name)) in _PLAIN and not level:
        return _PLAIN[name]
    if name != "pinball":
        raise InputError(f"There is no loss {loss!r}. Choose from {', '.join(_PLAIN)} and pinball:LEVEL.")
    if not (level.replace(".", "", 1).isdecimal() and 0 < float(level) < 1):
        raise InputError(f"The loss {loss!r} needs a level between 0 and 1, as in pinball:0.9.")
    return Pinball(float(level))


def loss_name(loss: Loss) -> str:
    """The name that `parse_loss` reads as this loss.

    Parameters
    ----------
    loss
        Any loss.

    Examples
    --------
    >>> from hannan import losses
    >>> losses.loss_name(losses.Pinball(0.9))
    'pinball:0.9'
    """
    if isinstance(loss, Pinball):
        return f"pinball:{loss.level}"
    return "log" if isinstance(loss, ClassLog) else type(loss).__name__.lower()


def is_for_probabilities(loss: Loss) -> bool:
    return isinstance(loss, Brier | Log | ClassLog)
