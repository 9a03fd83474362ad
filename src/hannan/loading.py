"""Open a saved learner, of whichever kind."""

import os
from importlib import import_module
from pathlib import Path
from typing import Any

from hannan.errors import InputError
from hannan.storage.head import read_kind
from hannan.storage.store import open_store

_HOMES = {  # by the `kind` in the file's head; each has a `reopen`
    "calibrator": "hannan.calibration.api.calibrator",
    "combiner": "hannan.forecast.api.combiner",
    "seller": "hannan.pricing.api.seller",
}


def load(path: str | os.PathLike[str], *, rule: Any = None, loss: Any = None) -> Any:
    """The learner saved at `path`. Code is never saved, so pass a `rule` or a `loss` of your own again."""
    with open_store(Path(path)) as store:
        kind = read_kind(store)
    if kind not in _HOMES:
        raise InputError(f"{path} holds a {kind}, which this hannan does not know. Upgrade hannan.")
    own_code = {name: code for name, code in (("rule", rule), ("loss", loss)) if code is not None}
    return import_module(_HOMES[kind]).reopen(Path(path), **own_code)
