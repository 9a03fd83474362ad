"""Whatever `solve` is given, as a game."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from hannan.errors import InputError
from hannan.files.read import is_path
from hannan.games.game import Game
from hannan.games.readers.efg import read_efg
from hannan.games.readers.nfg import read_nfg
from hannan.games.readers.payoff_arrays import read_arrays
from hannan.games.readers.payoff_table import game_of_frame, read_payoff_table
from hannan.games.trees.tree import Tree

_READERS: dict[str, Callable[[Path], Game | Tree]] = {
    ".efg": read_efg,
    ".nfg": read_nfg,
    ".npy": read_arrays,
    ".npz": read_arrays,
}


def as_game(source: Any) -> Game | Tree:
    """Read a path or a data frame. Files are told apart by their extension, and any other is a table."""
    if not is_path(source):
        return game_of_frame(source)
    path = Path(source)
    if (suffix := path.suffix.lower()) not in _READERS:
        return read_payoff_table(os.fspath(source))
    try:
        return _READERS[suffix](path)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror or error}.") from None
