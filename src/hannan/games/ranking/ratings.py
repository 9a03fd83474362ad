"""Bradley–Terry strengths: i beats j with probability 1 / (1 + exp(sⱼ − sᵢ)).

Bradley and Terry (1952), "Rank analysis of incomplete block designs". The likelihood has a maximum just if every agent
can be reached from every other by wins and ties: Ford (1957), "Solution of a ranking problem from binary comparisons".
"""

import math

import numpy as np

from hannan.games.ranking.battles import reachable
from hannan.numerics.arrays import Floats

PRIOR = 0.1  # the precision of a weak normal prior on each strength: about half a battle's worth
_ELO_MEAN, _ELO_UNIT = 1000, 400 / math.log(10)


def has_maximum(scores: Floats) -> bool:
    return bool(reachable(scores > 0).all() and reachable(scores.T > 0).all())


def fit_strengths(scores: Floats, prior: float) -> Floats:
    """By Newton's method, with mean zero."""
    counts, totals = scores + scores.T, scores.sum(1)
    strengths = np.zeros(len(scores))
    for _ in range(200):
        chances = (1 + expected_margins(strengths)) / 2
        expected = counts * chances
        curvature = expected * chances.T
        hessian = np.diag(curvature.sum(1) + prior) - curvature + curvature.mean()  # the last term pins the mean
        step = np.linalg.solve(hessian, totals - expected.sum(1) - prior * strengths)
        # Moving a pair apart by r changes its curvature at most exp(r)-fold, so a step damped thus always gains.
        reach = np.abs(np.subtract.outer(step, step)[counts > 0]).max(initial=0)
        strengths += step * (math.log1p(reach) / reach if reach else 1)
        if reach < 1e-6:
            break
    return strengths - float(strengths.mean())


def expected_margins(strengths: Floats) -> Floats:
    return np.tanh(np.subtract.outer(strengths, strengths) / 2)


def as_elo(strengths: Floats) -> Floats:
    """With a mean of 1,000, and 400 points for odds of ten to one."""
    return _ELO_MEAN + _ELO_UNIT * strengths
