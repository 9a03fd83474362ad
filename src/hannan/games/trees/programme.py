"""A sequence form as one linear programme, whose primal and dual solutions are the two players' plans.

Koller, Megiddo and von Stengel (1996), "Efficient computation of equilibria for extensive two-person games".
"""

import math
from collections.abc import Generator
from typing import Any

import numpy as np

from hannan.games.search import in_background
from hannan.games.trees.sequence_form import SequenceForm
from hannan.games.trees.treeplex import Treeplex
from hannan.numerics.arrays import Floats

_ROUNDS = 5000  # HiGHS takes about as long as this many rounds on a small game
_LARGE, _GROWTH = 100_000, 0.7  # and past this much work in a round, longer by this power
_ROUNDING = 1e-13
_START = 3_000_000
_LARGEST = 1e5  # HiGHS takes entries below 1e-9 for zeros, and loses its way among very large ones


def cost(form: SequenceForm) -> float:
    """About how long `optimal_plans` takes, in the units of `form.work`."""
    m, n = (side.treeplex.size for side in form.sides)
    balance = 2 * math.sqrt(m * n) / (m + n)  # it takes fewer pivots where one player has few choices
    return float(_START + _ROUNDS * form.work * balance * max(form.work / _LARGE, 1) ** _GROWTH)


def optimal_plans(form: SequenceForm, seconds: float) -> Generator[None, None, tuple[Floats, Floats] | None]:
    """Both plans, or None if HiGHS fails."""
    from scipy.optimize import linprog

    problem, _ = as_programme(form)
    options = {"primal_feasibility_tolerance": 1e-9, "dual_feasibility_tolerance": 1e-9, "time_limit": seconds}
    answer = yield from in_background(lambda: linprog(**problem, options=options))
    if not answer.success:
        return None
    x, y = answer.x[: form.sides[0].treeplex.size], -answer.ineqlin.marginals
    return np.where(x > _ROUNDING, x, 0.0), np.where(y > _ROUNDING, y, 0.0)


def as_programme(form: SequenceForm) -> tuple[dict[str, Any], float]:
    """The arguments of `linprog`, and the unit of its payoffs.

    It minimises v₀, the most that a reply earns, subject to Ex = e, x ≥ 0 and Fᵀv ≥ −Aᵀx.
    """
    from scipy.sparse import csr_array, hstack

    one, two = form.sides
    own, theirs, m, n = _flows(one.treeplex), _flows(two.treeplex), one.treeplex.size, two.treeplex.size
    sizes = np.abs(one.amounts[one.amounts != 0])
    unit = float(max(np.median(sizes), sizes.max() / _LARGEST)) if sizes.size else 1.0
    payments = csr_array((one.amounts / unit, one.targets.astype(np.int32), one.starts.astype(np.int32)), (m, n))
    variables = np.arange(m + theirs.shape[0])
    problem = {
        "c": (variables == m) * 1.0,
        "A_ub": hstack([payments.T, -theirs.T]),
        "b_ub": np.zeros(n),
        "A_eq": hstack([own, csr_array((own.shape[0], theirs.shape[0]))]),
        "b_eq": np.eye(1, own.shape[0])[0],
        "bounds": np.column_stack([np.where(variables < m, 0, -np.inf), np.full(variables.size, np.inf)]),
    }
    return problem, unit


def _flows(treeplex: Treeplex) -> Any:
    """E in Ex = (1, 0, …): the empty sequence has mass 1, and each set's actions share their parent's."""
    from scipy.sparse import csr_array

    sets, places = treeplex.parents.size, treeplex.size
    rows = np.concatenate([[0], 1 + treeplex.owners(), 1 + np.arange(sets)])
    columns = np.concatenate([np.arange(places), treeplex.parents])
    return csr_array((np.repeat([1.0, -1.0], [places, sets]), (rows, columns)), (1 + sets, places))
