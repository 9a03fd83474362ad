"""Open a saved learner of whichever kind, or take back its last run."""

import os
from importlib import import_module
from pathlib import Path
from typing import Any

from hannan.errors import InputError
from hannan.storage.head import read_kind
from hannan.storage.store import open_store
from hannan.storage.undo import Undone, take_back

_MODULES = {  # by the `kind` in the file's head; each has a `reopen`
    "calibrator": "hannan.calibration.api.calibrator",
    "combiner": "hannan.forecast.api.combiner",
    "seller": "hannan.pricing.api.seller",
}


def load(path: str | os.PathLike[str], *, rule: Any = None, loss: Any = None) -> Any:
    """Open a saved `Combiner`, `Seller` or `Calibrator`.

    Parameters
    ----------
    path
        A file written by a learner's `save`, or by `state=`.
    rule, loss
        If the learner used one of your own, pass it again: code is never saved.

    Examples
    --------
    >>> import hannan
    >>> seller = hannan.Seller([5, 10])
    >>> offer = seller.offer(key="cart-17")
    >>> seller.save("shop.hannan")
    >>> load("shop.hannan").pending
    ['cart-17']
    """
    with open_store(Path(path)) as store:
        kind = read_kind(store)
    if kind not in _MODULES:
        raise InputError(f"{path} holds a {kind}, which this hannan does not know. Upgrade hannan.")
    own_code = {name: code for name, code in (("rule", rule), ("loss", loss)) if code is not None}
    return import_module(_MODULES[kind]).reopen(Path(path), **own_code)


def undo(state: str | os.PathLike[str], *, dry_run: bool = False) -> Undone:
    """Put a state back as it was before the last `combine`, `price`, `calibrate` or `trim` that changed it.

    Parameters
    ----------
    state
        A file made by `state=`.
    dry_run
        Only say which run that is.

    Examples
    --------
    >>> import hannan, pandas as pd
    >>> days = pd.DataFrame({"t": [1, 2], "y": [5.0, None], "arima": [4.0, 6.0], "gbm": [7.0, 8.0]})
    >>> _ = hannan.combine(days[:1], state="days.hannan"), hannan.combine(days, state="days.hannan")
    >>> undo("days.hannan").what
    '1 forecast issued'
    """
    return take_back(Path(state), dry_run)
