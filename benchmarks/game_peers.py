"""Other solvers. Each takes a game and a tolerance, builds its model, and returns the call that is timed."""

import signal
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from time import perf_counter

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from hannan import games
from hannan.games.programme import constraints


def dense(matrix):
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def against_columns(matrix):
    """The constraints v − xᵀA ≤ 0, over (x, v)."""
    return sparse.hstack([-sparse.csr_array(matrix.T), np.ones((matrix.shape[1], 1))], "csc")


def highs(method, matrix, _):
    (m, n), rows = matrix.shape, against_columns(matrix)
    cost, mass, bounds = np.append(np.zeros(m), -1), [np.append(np.ones(m), 0)], [(0, None)] * m + [(None, None)]

    def call():
        answer = linprog(cost, rows, np.zeros(n), mass, [1], bounds, method)
        return answer.x[:m], -answer.ineqlin.marginals

    return call


def pdlp(matrix, tolerance):
    from ortools.pdlp import solvers_pb2
    from ortools.pdlp.python import pdlp

    if not sparse.issparse(matrix):
        matrix = matrix - matrix.mean()  # the same game, in several times fewer iterations
    (m, n), model, settings = matrix.shape, pdlp.QuadraticProgram(), solvers_pb2.PrimalDualHybridGradientParams()
    model.objective_vector = np.append(np.zeros(m), -1)
    model.constraint_matrix = sparse.csc_matrix(sparse.vstack([against_columns(matrix), np.append(np.ones(m), 0)]))
    model.constraint_lower_bounds = np.append(np.full(n, -np.inf), 1)
    model.constraint_upper_bounds = np.append(np.zeros(n), 1)
    model.variable_lower_bounds, model.variable_upper_bounds = np.append(np.zeros(m), -np.inf), np.full(m + 1, np.inf)
    criteria = settings.termination_criteria.simple_optimality_criteria
    criteria.eps_optimal_absolute = criteria.eps_optimal_relative = tolerance

    def call():
        answer = pdlp.primal_dual_hybrid_gradient(model, settings)
        return answer.primal_solution[:m], -answer.dual_solution[:n]

    return call


def quantecon(matrix, _):
    from quantecon.optimize import minmax

    matrix = dense(matrix)
    return lambda: minmax(matrix)[1:]


def open_spiel(matrix, _):
    import pyspiel
    from open_spiel.python.algorithms.lp_solver import solve_zero_sum_matrix_game

    game = pyspiel.create_matrix_game(dense(matrix), -dense(matrix))
    return lambda: solve_zero_sum_matrix_game(game)[:2]


def nashpy(matrix, _):
    import nashpy

    return nashpy.Game(dense(matrix)).linear_program


def noregret(matrix, tolerance):
    """Predictive regret matching+, with alternation and quadratic averaging."""
    from noregret.regret_minimizers import RegretMatchingPlus

    allowed, turned = tolerance * (matrix.max() - matrix.min()), matrix.T

    def call():
        rows, columns = (RegretMatchingPlus(n, gamma=2, is_time_symmetric=True) for n in matrix.shape)
        y = columns.next_strategy(True)
        x = rows.next_strategy(True)
        while (matrix @ columns.average_strategy).max() - (turned @ rows.average_strategy).min() > allowed:
            for _ in range(10):
                rows.observe_utility(matrix @ y)
                x = rows.next_strategy(True)
                columns.observe_utility(-(turned @ x))
                y = columns.next_strategy(True)
        return rows.average_strategy, columns.average_strategy

    return call


def highs_correlated(method, coarse, welfare, payoffs, _):
    """Any equilibrium would do, but an objective often helps, so it is tried with and without."""
    gains, cost = constraints(games.Game(payoffs), coarse), -payoffs.sum(0).ravel() * welfare
    return lambda: [linprog(cost, gains, np.zeros(gains.shape[0]), np.ones((1, cost.size)), [1], method=method).x]


def correlated_peers(coarse):
    return {
        (f"{name} by welfare" if welfare else name): partial(highs_correlated, method, coarse, welfare)
        for name, method in HIGHS.items()
        for welfare in (False, True)
    }


HIGHS = {"HiGHS simplex": "highs-ds", "HiGHS interior": "highs-ipm"}
PEERS = {
    "nash": {name: partial(highs, method) for name, method in HIGHS.items()}
    | {"PDLP": pdlp, "QuantEcon": quantecon, "OpenSpiel": open_spiel, "Nashpy": nashpy, "noregret": noregret},
    "ce": correlated_peers(coarse=False),
    "cce": correlated_peers(coarse=True),
}
ITERATIVE = {"PDLP": (4, 1, 0.4, 0.1, 0.01), "noregret": (1,)}  # the tolerances to try, as multiples of the gap


def true_gap(concept, payoffs, answer):
    distributions = [weights / weights.sum() for weights in (np.ravel(each).clip(0) for each in answer)]
    if concept == "nash":
        x, y = distributions
        return ((payoffs @ y).max() - (x @ payoffs).min()) / (payoffs.max() - payoffs.min())
    return (games.cce_gap if concept == "cce" else games.ce_gap)(
        payoffs, distributions[0].reshape(payoffs[0].shape)
    ).gap


def race(name, concept, payoffs, gap, cap):
    """A peer's seconds and true gap, or None if it needs more than `cap` seconds. Its own process runs it."""
    return _process_of(name.split()[0]).submit(_run_capped, name, concept, payoffs, gap, cap).result()


@cache
def _process_of(library):
    return ProcessPoolExecutor(1, get_context("spawn"))  # two of the peers' libraries cannot share a process


@cache
def _warm_up(name):
    """Import and compile once, before any fork. HiGHS is not run, as its threads would not survive one."""
    if name in PEERS["nash"]:
        call = PEERS["nash"][name](np.eye(2), 1e-3)
    if name == "QuantEcon":
        call()
    games.ce_gap(np.zeros((2, 1, 1)), [[1]])


def _run_capped(name, concept, payoffs, gap, cap):
    """In a fork, which an alarm can end in the middle of native code."""

    def run():
        for factor in ITERATIVE.get(name, [1]):
            call, times = PEERS[concept][name](payoffs, factor * gap), []
            while len(times) < 5 and sum(times) < 0.3:
                signal.setitimer(signal.ITIMER_REAL, cap)
                start, answer = perf_counter(), call()
                times.append(perf_counter() - start)
                signal.setitimer(signal.ITIMER_REAL, 0)
            if (reached := true_gap(concept, payoffs, answer)) <= gap:
                break
        results.put((min(times), reached))

    _warm_up(name)
    results, child = get_context("fork").SimpleQueue(), get_context("fork").Process(target=run)
    child.start()
    child.join()
    if child.exitcode == -signal.SIGALRM:
        return None
    return (np.inf, np.inf) if child.exitcode else results.get()  # a peer that fails has printed why
