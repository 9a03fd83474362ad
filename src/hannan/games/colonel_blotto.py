"""Colonel Blotto, as best-response functions."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from hannan.errors import InputError
from hannan.games.best_responses import BestResponses
from hannan.numerics.arrays import Floats, as_floats

Split = tuple[int, ...]
MOST_SOLDIERS = 5000


def blotto(fields: int | ArrayLike, soldiers: int, enemies: int | None = None) -> BestResponses:
    """Each side splits its soldiers over the fields, and a field goes to the side with more there.

    The payoff is the worth won less the worth lost.

    Parameters
    ----------
    fields
        Their number, or what each is worth.
    soldiers, enemies
        The row player's army, and the column player's: by default, as large.

    Examples
    --------
    >>> import hannan
    >>> round(hannan.solve(hannan.games.blotto(fields=3, soldiers=6, enemies=5)).value, 2)
    0.44
    """
    worth = np.ones(max(int(fields), 0)) if isinstance(fields, int | np.integer) else as_floats(fields)
    armies = soldiers, soldiers if enemies is None else enemies
    if worth.ndim != 1 or not worth.size or not (np.isfinite(worth) & (worth > 0)).all():
        raise InputError("Blotto needs at least one field, and each must be worth more than 0.")
    if not all(isinstance(army, int | np.integer) and 0 <= army <= MOST_SOLDIERS for army in armies):
        raise InputError(f"Each army must be a whole number from 0 to {MOST_SOLDIERS:,}, not {armies}.")

    def payoffs(rows: list[Split], columns: list[Split]) -> Floats:
        return np.sign(np.array(rows)[:, None] - np.array(columns)) @ worth  # type: ignore[no-any-return]

    best_row, best_column = (partial(_best_split, worth, army) for army in armies)
    return BestResponses(payoffs, best_row, best_column, (armies[0], *[0] * (worth.size - 1)))


def _best_split(worth: Floats, army: int, splits: list[Split], probabilities: Floats) -> Split:
    """By dynamic programming over the fields: `best[s]` is the most that s soldiers can win on those so far."""
    sizes = np.arange(army + 1)
    left = sizes[:, None] - sizes  # [in all, on this field]
    best, choices = np.where(sizes, -np.inf, 0.0), []
    for prize, met in zip(worth, np.array(splits).T, strict=True):
        tied = np.bincount(met, probabilities, army + 1)[: army + 1]
        won = prize * (2 * tied.cumsum() - tied - 1)
        totals = np.where(left >= 0, best[left] + won, -np.inf)
        best = totals.max(1)
        choices.append(totals.argmax(1))
    split = []
    for choice in reversed(choices):
        split.append(int(choice[army]))
        army -= split[-1]
    return tuple(reversed(split))
