"""A solver's answer, and what follows from it."""

import math
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any, NamedTuple, Self

import numpy as np

from hannan.games.best_responses import BestResponses
from hannan.games.game import Game, check_size
from hannan.games.gaps import by_action
from hannan.games.ranking.head_to_head import column_order, ranks_of_payoffs
from hannan.games.search import Search, Searched
from hannan.numerics.arrays import Floats, Integers


class RankedAction(NamedTuple):
    action: str
    probability: float
    payoff: float
    """What always playing it earns, while the others keep to the equilibrium."""


@dataclass(frozen=True, eq=False, repr=False)
class Solution(Searched):
    game: Game
    concept: str
    target: float
    search: Search
    welfare: bool = False
    """Whether the best welfare was asked for."""
    supports: tuple[list[Any], list[Any]] | None = None
    """In a game given by best responses, the actions that are played. `game` is then the part between these."""

    @classmethod
    def of_mixes(cls, whole: BestResponses, target: float, search: Search) -> Self:
        rows, columns = search.best.answer
        supports = rows.actions, columns.actions
        best = search.best._replace(answer=(rows.probabilities, columns.probabilities))
        return cls(
            Game(whole.between(*supports), supports), "nash", target, search._replace(best=best), False, supports
        )

    @property
    def players(self) -> tuple[str, ...]:
        return self.game.players

    @property
    def actions(self) -> tuple[tuple[str, ...], ...]:
        """Each player's labels, in the order of their probabilities."""
        return self.game.actions

    @property
    def strategies(self) -> tuple[Floats, ...] | None:
        """Each player's probabilities in a Nash equilibrium. None for a correlated one: see `joint`."""
        return self.marginals if self.concept == "nash" else None

    @cached_property
    def joint(self) -> Floats:
        """The probability of each profile of actions, with an axis for each player."""
        if not self._is_product:
            return self.search.best.answer  # type: ignore[no-any-return]
        check_size("The joint distribution", math.prod(self.game.shape))
        return reduce(np.multiply.outer, self.marginals)

    @cached_property
    def marginals(self) -> tuple[Floats, ...]:
        """How often each player plays each action. Those of a correlated equilibrium need not be a Nash equilibrium."""
        if self._is_product:
            return tuple(self.search.best.answer)
        return tuple(by_action(self.joint, player).sum(1) for player in range(len(self.players)))

    @cached_property
    def action_payoffs(self) -> list[Floats]:
        """What each action of each player earns, played always, while the others keep to the equilibrium."""
        if self._is_product:
            return self.game.action_payoffs(self.marginals)
        return [by_action(own, p) @ by_action(self.joint, p).sum(0) for p, own in enumerate(self.game.payoffs)]

    @cached_property
    def payoffs(self) -> tuple[float, ...]:
        """What each player expects."""
        if self._is_product:
            return tuple(float(p @ own) + 0.0 for p, own in zip(self.marginals, self.action_payoffs, strict=True))
        return tuple(float(np.vdot(own, self.joint)) for own in self.game.payoffs)

    @property
    def value(self) -> float | None:
        """The first player's payoff in a two-player zero- or constant-sum game, and None in any other."""
        return None if self.game.constant_sum is None else self.payoffs[0]

    def ranking(self, player: int = 0, most: int | None = None) -> list[RankedAction]:
        """A player's actions by their payoff against the equilibrium; those that tie within the gap, by probability.

        In a table of agents against each other, those below the best go as in `hannan.rank`. Their payoffs would tell
        only how they do against the winners.
        """
        probabilities, payoffs = self.marginals[player], self.action_payoffs[player]
        order = np.argsort(-payoffs, kind="stable")
        tolerance = max(min(self.gap, 1e-4), 1e-12) * self.game.ranges[player]
        tiers = np.cumsum(np.diff(payoffs[order], prepend=payoffs[order[0]]) < -tolerance)
        if self.game.is_head_to_head:
            ranks = self._ranks[column_order(self.actions[player], self.actions[0])]
            tiers = np.where(tiers > 0, ranks[order], 0)
        order = order[np.lexsort((-probabilities[order].round(12), tiers))][:most]
        return [RankedAction(self.actions[player][i], float(probabilities[i]), float(payoffs[i]) + 0.0) for i in order]

    def profiles(self, most: int | None = None) -> list[tuple[tuple[str, ...], float]]:
        """The profiles of actions that are played, each with its probability, likeliest first."""
        places = np.argwhere(self.joint > 0)
        probabilities = self.joint[tuple(places.T)]
        return [
            (tuple(own[i] for own, i in zip(self.actions, places[k], strict=True)), float(probabilities[k]))
            for k in np.argsort(-probabilities, kind="stable")[:most]
        ]

    @cached_property
    def _ranks(self) -> Integers:
        assert self.game.square is not None
        return ranks_of_payoffs(self.game.square)

    @property
    def _is_product(self) -> bool:
        return isinstance(self.search.best.answer, tuple)
