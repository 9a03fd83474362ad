"""The answer for a tree, and what follows from it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hannan.games.search import Search, Searched
from hannan.games.trees.cfr import PLAN, POLICY, state_playing
from hannan.games.trees.tree import Tree
from hannan.games.trees.treeplex import Treeplex
from hannan.numerics.arrays import Floats


@dataclass(frozen=True, eq=False, repr=False)
class TreeSolution(Searched):
    game: Tree
    target: float
    search: Search

    @property
    def players(self) -> tuple[str, ...]:
        return self.game.players

    @cached_property
    def value(self) -> float:
        """What the first player expects when both keep to these strategies."""
        side, (x, y) = self.game.form.sides[0], self.search.best.answer.plans
        paid = np.repeat(x, np.diff(side.starts)) * side.amounts @ y[side.targets]
        return float(np.clip(self.game.shift - self.game.scale * paid, *self.bounds)) + 0.0

    @property
    def bounds(self) -> tuple[float, float]:
        """What the first player is sure of, and what the second holds them to. The game's value lies between."""
        first, second = self.search.best.answer.concessions
        low, high = sorted(self.game.shift + self.game.scale * end + 0.0 for end in (-first, second))
        return low, high

    @property
    def payoffs(self) -> tuple[float, float]:
        return self.value, self.game.constant_sum - self.value

    @cached_property
    def probabilities(self) -> tuple[Floats, ...]:
        """For each player, those of every action of every information set, in the order of `strategies`."""
        return tuple(policy[1:] for policy, _ in self._play)

    @cached_property
    def strategies(self) -> tuple[dict[str, dict[str, float]], ...]:
        """For each player, information set → action → probability. It is uniform where they never bring the game."""
        named = []
        for sets, probabilities in zip(self.game.infosets, self.probabilities, strict=True):
            stream = iter(probabilities.tolist())
            named.append({name: dict(zip(actions, stream, strict=False)) for name, actions in sets.items()})
        return tuple(named)

    @cached_property
    def reach(self) -> tuple[Floats, ...]:
        """For each player, how likely each information set is to come up when both keep to these strategies."""
        return tuple(self.game.visits([plan for _, plan in self._play]))

    @cached_property
    def _play(self) -> list[Floats]:
        """Each player's policy and plan, over the tree's own sequences."""
        each = zip(self.game.sequences, self.game.form.places, self.search.best.answer.plans, strict=True)
        return [state_playing(Treeplex.of(own), plan[places])[[POLICY, PLAN]] for own, places, plan in each]
