"""The order, the ratings, the intervals and the cycles together."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from time import perf_counter
from typing import NamedTuple

import numpy as np

from hannan.games.ranking.battles import Battles
from hannan.games.ranking.cycles import Cycle, strongest_cycles
from hannan.games.ranking.order import Order, distinct_strengths, order_agents
from hannan.games.ranking.ratings import PRIOR, as_elo, fit_strengths, has_maximum
from hannan.numerics.arrays import Floats, Integers

COVERAGE = 0.95
LEAST_RESAMPLES = 40  # with fewer, a tail of 2.5% holds none


class Standing(NamedTuple):
    name: str
    rank: int
    """Agents that tie share one."""
    probability: float
    """In the maximal lottery."""
    rating: float
    """Bradley–Terry, on the Elo scale."""
    rank_low: int | None
    """The best end of a 95% interval on the rank. None if there are no counts."""
    rank_high: int | None
    tier: int
    """1 in the maximal lottery, 2 in that among the rest, and so on."""
    battles: float | None


class Resamples(NamedTuple):
    ranks: Integers  # for each resample, each agent's best and worst place among those that it ties with
    stopped: str  # "reached", "out of time" or "interrupted"


def resample(
    battles: Battles, count: int, seed: int, seconds: float = math.inf, progress: Callable[[float], None] | None = None
) -> Resamples:
    random, deadline, stopped = np.random.default_rng(seed), perf_counter() + seconds, "reached"
    ranks: list[tuple[Integers, Integers]] = []
    try:
        while len(ranks) < count and stopped == "reached":
            if perf_counter() >= deadline:
                stopped = "out of time"
                continue
            order = order_agents(battles.resampled(random))
            ranks.append((order.ranks, order.last_ranks))
            if progress:
                progress(1 / count)
    except KeyboardInterrupt:
        stopped = "interrupted"
    return Resamples(np.array(ranks, np.int64).reshape(-1, 2, len(battles.names)), stopped)


@dataclass(frozen=True, eq=False, repr=False)
class Standings:
    battles: Battles
    order: Order
    _resamples: Resamples

    @property
    def resamples(self) -> int:
        """How many were done."""
        return len(self._resamples.ranks)

    @property
    def stopped(self) -> str:
        """One of "reached", "out of time" and "interrupted". Only the resampling is ever cut short."""
        return self._resamples.stopped

    @property
    def reached(self) -> bool:
        return self.stopped == "reached"

    @property
    def gap(self) -> float:
        """The most by which an agent's win rate against the maximal lottery exceeds a half: zero, but for rounding."""
        return max(float(self.order.payoffs.max()) / 2, 0.0)

    @cached_property
    def best_first(self) -> Integers:
        """Positions in `battles`. Agents that tie go by rating, with copies counted once, and then by name."""
        distinct, groups = np.unique(self.order.originals, return_inverse=True)
        strengths = distinct_strengths(self.battles, distinct)[groups].round(6)
        return np.lexsort((np.array(self.battles.names), -strengths, self.order.ranks))

    @cached_property
    def ranking(self) -> list[Standing]:
        """Every agent, best first."""
        order, scores = self.order, self.battles.scores
        ratings = as_elo(fit_strengths(scores, 0.0 if has_maximum(scores) else PRIOR))
        unknown = [None] * len(scores)
        lows, highs = self._intervals() if self.resamples >= LEAST_RESAMPLES else (unknown, unknown)
        counts = self.battles.counts.sum(1).round(6).tolist() if self.battles.is_counted else unknown
        counts = [int(count) if count is not None and count.is_integer() else count for count in counts]
        columns = order.ranks.tolist(), order.probabilities.tolist(), ratings.tolist(), lows, highs
        rows = list(map(Standing, self.battles.names, *columns, (order.tiers + 1).tolist(), counts))
        return [rows[agent] for agent in self.best_first]

    @cached_property
    def win_rates(self) -> Floats:
        """Of each row against each column, best first, with a tie as half a win. NaN where they never met."""
        return (1 + self.battles.margins[np.ix_(self.best_first, self.best_first)]) / 2

    @cached_property
    def cycles(self) -> list[Cycle]:
        """Up to ten, surest first."""
        is_original = self.order.originals[self.best_first] == self.best_first
        return strongest_cycles(self.battles, self.best_first[is_original])

    @cached_property
    def copies(self) -> list[list[str]]:
        """The groups of agents whose margins are all the same."""
        groups: dict[int, list[str]] = {}
        for agent in self.best_first:
            groups.setdefault(self.order.originals[agent], []).append(self.battles.names[agent])
        return [names for names in groups.values() if len(names) > 1]

    def _intervals(self) -> tuple[list[int], list[int]]:
        firsts, lasts = self._resamples.ranks.transpose(1, 0, 2)
        lows = np.quantile(firsts, (1 - COVERAGE) / 2, axis=0, method="lower")
        highs = np.quantile(lasts, (1 + COVERAGE) / 2, axis=0, method="higher")
        return np.minimum(lows, self.order.ranks).tolist(), np.maximum(highs, self.order.ranks).tolist()
