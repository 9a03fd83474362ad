"""The interface of a player in self-play, and the player that follows a rule."""

from typing import Protocol, runtime_checkable

import numpy as np

from hannan.numerics.arrays import Floats, as_floats
from hannan.numerics.compiled import Box, Kernel, box
from hannan.numerics.vector import dot, fill, normalise
from hannan.rules import Rule, parse_rule
from hannan.rules.base import start


@runtime_checkable
class Player(Protocol):
    """Any object with these methods. A *profile* is an action for each of the others, the last varying fastest."""

    def join(self, losses: Floats, random: np.random.Generator | None) -> None:
        """Start afresh. `losses[action, profile]` runs from 0 to 1. `random` is None unless actions are sampled."""

    def strategy(self) -> Floats:
        """This round's distribution over our actions. It is asked for once a round."""

    def observe(self, others: Floats) -> None:
        """End the round with the distribution over the others' profiles: all on one, if actions are sampled."""


class RulePlayer:
    """Treats each action as an expert. Only `self_play` holds one, and calls it with the right shapes."""

    def __init__(self, rule: str | Rule) -> None:
        self._blank = parse_rule(rule)

    def join(self, losses: Floats, random: np.random.Generator | None) -> None:
        actions, profiles = losses.shape
        self.rule, self._strategy = start(self._blank, 1, actions), np.empty(actions)
        self._box = box((self.rule, as_floats(losses.T), np.ones(actions), np.empty(actions), self._strategy))
        self._step = _step.bind(self._box, np.zeros(profiles))
        self._step(self._box, np.zeros(0))

    def strategy(self) -> Floats:
        return self._strategy

    def observe(self, others: Floats) -> None:
        self._step(self._box, as_floats(others))


@Kernel
def _step(boxed: Box[tuple[Rule, Floats, Floats, Floats, Floats]], others: Floats) -> None:
    """Learn from `others`, unless it is empty, and weigh the next round."""
    rule, by_profile, awake, losses, strategy = boxed.content
    if others.size:
        fill(losses, 0.0)
        for profile in range(others.size):
            weight, line = others[profile], by_profile[profile]
            if weight:
                for i in range(losses.size):
                    losses[i] += weight * line[i]
        rule.learn(0, awake, strategy, losses, dot(strategy, losses))
    rule.weigh(0, awake, strategy)
    normalise(strategy, awake)
