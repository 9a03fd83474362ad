"""Tables in which the same agents are the rows and the columns."""

import unicodedata
from collections.abc import Sequence

import numpy as np

from hannan.games.ranking.battles import Battles
from hannan.games.ranking.order import order_agents
from hannan.numerics.arrays import Floats, Integers

_NEARLY = 0.25  # of the spread of the cells: opposite ones may come from different samples, or leave out ties


def name_key(name: str) -> str:
    """An agent's name without what varies as people type it: case, spaces, a final stop, and Unicode's spellings."""
    from hannan.tables.names import loosely  # the tables are slow to import

    return loosely(unicodedata.normalize("NFKC", name).strip()).removesuffix(".")


def column_order(rows: Sequence[str], columns: Sequence[str]) -> Integers | None:
    """Where each row's agent is among the columns, or None if they are not the same agents."""
    if len(rows) == len(columns):
        for key in (str, name_key):
            places = {key(label): place for place, label in enumerate(columns)}
            if len(places) == len(rows) and places.keys() == set(map(key, rows)):
                return np.array([places[key(label)] for label in rows], np.int64)
    return None


def even_match(square: Floats) -> float | None:
    """Half of what opposite cells add up to, if that is nearly constant. Cells may be NaN."""
    sums = (square + square.T)[~np.isnan(square + square.T)]
    if not sums.size or np.ptp(sums) > _NEARLY * (np.nanmax(square) - np.nanmin(square)) + 1e-12 * np.abs(sums).max():
        return None
    return float(np.median(sums)) / 2


def ranks_of_payoffs(square: Floats) -> Integers:
    """Each row's rank, with the difference between opposite cells for a margin."""
    margins = (square - square.T) / (np.ptp(square) or 1.0)
    wins = (1 + margins - np.eye(len(square))) / 2
    return order_agents(Battles((), wins, np.zeros_like(wins), "")).ranks


def shared_among_copies(strategy: Floats, payoffs: Floats) -> Floats:
    """The same strategy, with the probability of identical rows spread evenly over them."""
    _, groups, copies = np.unique(payoffs, axis=0, return_inverse=True, return_counts=True)
    return (np.bincount(groups, strategy) / copies)[groups]
