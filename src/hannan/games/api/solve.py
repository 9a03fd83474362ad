"""`hannan.solve`."""

import os
from numbers import Real
from pathlib import Path
from typing import Any, overload

from hannan.errors import InputError
from hannan.games.api.equilibrium import Equilibrium
from hannan.games.api.tree_equilibrium import TreeEquilibrium
from hannan.games.best_responses import BestResponses, double_oracle
from hannan.games.choose import CONCEPTS, find_equilibrium
from hannan.games.game import Game
from hannan.games.search import Progress, checked_seconds, search
from hannan.games.trees.builder import Chance, Decision, build_tree
from hannan.games.trees.open_spiel import from_open_spiel
from hannan.games.trees.solver import solve_tree
from hannan.games.trees.tree import Tree


@overload
def solve(
    payoffs: Tree | Decision | Chance,
    concept: str = ...,
    gap: float = ...,
    *,
    max_seconds: float | None = ...,
    progress: Progress | None = ...,
) -> TreeEquilibrium: ...
@overload
def solve(
    payoffs: Any,
    concept: str = ...,
    gap: float = ...,
    *,
    max_seconds: float | None = ...,
    welfare: bool = ...,
    progress: Progress | None = ...,
) -> Equilibrium: ...
def solve(
    payoffs: Any,
    concept: str = "nash",
    gap: float = 1e-6,
    *,
    max_seconds: float | None = None,
    welfare: bool = False,
    progress: Progress | None = None,
) -> Equilibrium | TreeEquilibrium:
    """Find an equilibrium of a game: a `TreeEquilibrium` for a tree, and an `Equilibrium` for any other.

    Parameters
    ----------
    payoffs
        One of:

        - a matrix, dense or SciPy sparse, that the row player maximises and the column player minimises;
        - an array for each of n players, each with n axes, or a `hannan.games.Game`, which adds labels;
        - a labelled data frame, or the path of a table or of a .npy, .npz or .nfg file;
        - `hannan.games.BestResponses`, for a zero-sum game too large to write down;
        - a `hannan.games.Tree`, the path of a Gambit .efg file or of a saved tree, or an OpenSpiel game.
    concept
        "nash" (two players), "ce" (correlated) or "cce" (coarse correlated).
    gap
        How close to an equilibrium the answer must be, as a share of the payoff range.
    max_seconds
        After this long, or Ctrl-C, the best answer so far is returned with its true gap, and `reached` is false.
    welfare
        For "ce" and "cce", find the equilibrium with the largest total payoff.
    progress
        Called now and then with the gap so far.

    Examples
    --------
    >>> equilibrium = solve([[3, -1], [-1, 1]])
    >>> round(equilibrium.value, 3), equilibrium.strategies[0].round(3).tolist()
    (0.333, [0.333, 0.667])
    """
    _check_options(concept, gap, welfare)
    seconds = checked_seconds(max_seconds)
    if isinstance(payoffs, BestResponses):
        if concept != "nash":
            raise InputError("A game given by best responses is zero-sum: ask for the concept nash.")
        return Equilibrium.of_mixes(payoffs, gap, search(double_oracle(payoffs, float(gap)), gap, seconds, progress))
    game = _as_game(payoffs)
    inputs = [Path(payoffs).resolve()] if isinstance(payoffs, str | os.PathLike) else []
    if isinstance(game, Tree):
        if concept != "nash":
            raise InputError(f"{game.source} is a game tree, for which only the concept nash is offered.")
        return TreeEquilibrium(game, gap, solve_tree(game, float(gap), seconds, progress), inputs)
    found = find_equilibrium(game, concept, float(gap), welfare, seconds, progress)
    return Equilibrium(game, concept, gap, found, welfare, _inputs=inputs)


def _as_game(payoffs: Any) -> Game | Tree:
    if isinstance(payoffs, Tree):
        return payoffs
    if isinstance(payoffs, Decision | Chance):
        return build_tree(payoffs)
    if hasattr(type(payoffs), "new_initial_state"):
        return from_open_spiel(payoffs)
    if not (isinstance(payoffs, str | os.PathLike) or hasattr(type(payoffs), "columns")):
        return Game.of(payoffs)
    from hannan.games.readers.sources import as_game  # the readers are slow to import

    return as_game(payoffs)


def _check_options(concept: str, gap: float, welfare: bool) -> None:
    if concept not in CONCEPTS:
        raise InputError(f"There is no concept {concept!r}. Choose from {', '.join(CONCEPTS)}.")
    if not (isinstance(gap, Real) and 0 <= float(gap) < 1):
        raise InputError(f"The gap is a share of the payoff range, from 0 to below 1, such as 1e-6; not {gap!r}.")
    if welfare and concept == "nash":
        raise InputError("The best welfare is offered among correlated equilibria: ask for the concept ce or cce.")
