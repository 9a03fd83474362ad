"""A full order: the agents of the maximal lottery, then those of the one among the rest, and so on.

Lanctot and others (2023), "Evaluating agents using social choice theory". Copies count as one agent throughout, as
entropy alone would favour whatever has the most copies.
"""

from typing import NamedTuple

import numpy as np

from hannan.games.ranking.battles import Battles
from hannan.games.ranking.lottery import maximal_lottery
from hannan.games.ranking.ratings import PRIOR, expected_margins, fit_strengths
from hannan.numerics.arrays import Floats, Integers

_SAME = 1e-6  # probabilities that are this close tie


class Order(NamedTuple):
    """An entry for each agent."""

    probabilities: Floats  # in the maximal lottery
    tiers: Integers  # which lottery it is in, from 0
    ranks: Integers  # from 1; agents that tie share the best of their places
    last_ranks: Integers  # and this is the worst
    originals: Integers  # the first of its copies, which may be itself
    payoffs: Floats  # its margin against the maximal lottery


def order_agents(battles: Battles) -> Order:
    """Pairs that never met get the margin that their ratings predict."""
    margins = battles.margins
    originals = _originals(margins)
    distinct, groups, copies = np.unique(originals, return_inverse=True, return_counts=True)
    margins = margins[np.ix_(distinct, distinct)]
    if (is_missing := np.isnan(margins)).any():
        margins[is_missing] = expected_margins(distinct_strengths(battles, distinct))[is_missing]
    tiers, weights = _tiers(margins)
    order = np.lexsort((-weights, tiers))
    is_lower = (np.diff(tiers[order]) > 0) | (np.diff(weights[order]) < -_SAME)
    levels = np.append(0, is_lower.cumsum())[np.argsort(order)][groups]
    sizes, lottery = np.bincount(levels), np.where(tiers == 0, weights, 0.0)
    ends = sizes.cumsum()[levels]
    payoffs = (margins @ lottery)[groups]
    return Order((lottery / copies)[groups], tiers[groups], ends - sizes[levels] + 1, ends, originals, payoffs)


def distinct_strengths(battles: Battles, distinct: Integers) -> Floats:
    return fit_strengths(battles.scores[np.ix_(distinct, distinct)], PRIOR)


def _originals(margins: Floats) -> Integers:
    """Copies met the same other agents with the same margins, and were even with each other if they met."""
    is_missing, originals = np.isnan(margins), np.arange(len(margins))
    alike: dict[bytes, list[int]] = {}
    for agent, row in enumerate(np.where(is_missing, 0, margins).round(12) + 0.0):
        alike.setdefault(row.tobytes(), []).append(agent)
    for group in (group for group in alike.values() if len(group) > 1):
        firsts: dict[bytes, int] = {}
        for agent, unmet in zip(group, np.delete(is_missing[group], group, 1), strict=True):
            originals[agent] = firsts.setdefault(unmet.tobytes(), agent)
    return originals


def _tiers(margins: Floats) -> tuple[Integers, Floats]:
    """Which lottery each agent is in, and its probability there."""
    tiers, weights = np.full(len(margins), -1), np.ones(len(margins))
    left, is_threat = np.argsort(-margins.sum(1), kind="stable"), margins > -1e-10
    threats, tier = is_threat.sum(0), 0  # how many of those left each agent does not beat, itself included
    while left.size:
        played = left[threats[left] == 1]
        if not played.size:
            played, probabilities = maximal_lottery(margins, left)
            weights[played] = probabilities
        tiers[played], tier = tier, tier + 1
        left, threats = left[tiers[left] < 0], threats - is_threat[played].sum(0)
    return tiers, weights
