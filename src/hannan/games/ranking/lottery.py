"""Maximal lotteries: the mixes p of agents that no agent beats on average, so that Mp ≤ 0 for the margins M = −Mᵀ.

Fishburn (1984), "Probabilistic social choice based on simple voting comparisons". The choice among them is that of
Balduzzi, Tuyls, Perolat and Graepel (2018), "Re-evaluating evaluation", NeurIPS.
"""

import numpy as np

from hannan.games.pivoting import Tableau
from hannan.numerics.arrays import Flags, Floats, Integers
from hannan.numerics.nonnegative import nonnegative_weights
from hannan.numerics.quick import QuickKernel

_EVEN = 1e-10  # a smaller margin, or probability, is rounding
_FIRST_TRIED = 24


def maximal_lottery(margins: Floats, agents: Integers) -> tuple[Integers, Floats]:
    """The one of greatest entropy among `agents`, as those that it plays and their probabilities.

    It is quickest if the likely winners come first.
    """
    played, probabilities, payoffs = _any_lottery(margins, agents)
    even = agents[payoffs > -_EVEN]  # only these can be in any maximal lottery
    among_even = margins[np.ix_(even, even)]
    if even.size == played.size and np.linalg.matrix_rank(among_even, _EVEN) == even.size - 1:
        return played, probabilities  # there is no other
    played = even[_is_essential(among_even)]
    return played, _greatest_entropy(-margins[np.ix_(agents, played)])


def _any_lottery(margins: Floats, agents: Integers) -> tuple[Integers, Floats, Floats]:
    """Solve the game among a few agents, add those who beat its answer, and repeat. Also gives each agent's margin."""
    is_tried = np.arange(agents.size) < _FIRST_TRIED
    while True:
        tried = agents[is_tried]
        mix = np.empty(tried.size)
        _solve(Tableau.of(tried.size, tried.size), margins[np.ix_(tried, tried)], mix, np.empty(tried.size))
        played, probabilities = tried[mix > _EVEN], mix[mix > _EVEN] / mix[mix > _EVEN].sum()
        payoffs = -(probabilities @ margins[played])[agents]
        challengers = np.flatnonzero((payoffs > _EVEN) & ~is_tried)
        if not challengers.size:
            return played, probabilities, payoffs
        is_tried[challengers[np.argsort(-payoffs[challengers])[: tried.size]]] = True


@QuickKernel
def _solve(tableau: Tableau, payoffs: Floats, x: Floats, y: Floats) -> None:
    tableau.solve_game(payoffs, x, y)


def _is_essential(margins: Floats) -> Flags:
    """Whether each agent is in some maximal lottery.

    One lottery plays all those and beats all others: Tucker (1956), "Dual systems of homogeneous linear relations".
    So there are p, s, u ≥ 0 with Mp + s = 0 and p + s − u = 1, and the agents with p > s are the ones.
    """
    n = len(margins)
    one, zero = np.eye(n), np.zeros((n, n))
    rays = np.block([[margins.T / (np.abs(margins).max() or 1), one], [one, one], [zero, -one]])
    p, s, _ = nonnegative_weights(rays, np.repeat([0.0, 1.0], n)).reshape(3, n)
    return p > s


def _greatest_entropy(constraints: Floats) -> Floats:
    """The distribution p of greatest entropy with Cp ≥ 0, given that one with no zeros meets that.

    It is proportional to exp(Cᵀλ), for the λ ≥ 0 at which that has the least sum. Each of Newton's steps towards it is
    a non-negative least squares problem.
    """
    logs = np.zeros(constraints.shape[1])
    for _ in range(100):
        roots = np.exp(logs / 2)
        step = nonnegative_weights(constraints * roots, roots * (logs - 1)) @ constraints - logs
        size = np.abs(step).max()
        logs += step * (np.log1p(size) / size if size else 1)
        if size < 1e-7:
            break
    return np.exp(logs) / np.exp(logs).sum()  # type: ignore[no-any-return]
