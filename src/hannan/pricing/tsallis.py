"""Posted prices with a worst-case guarantee."""

import math
from typing import NamedTuple

import numpy as np

from hannan.numerics.arrays import Floats
from hannan.numerics.draws import pick
from hannan.numerics.vector import total
from hannan.pricing.policy import price_index
from hannan.rules import Bound


class Tsallis(NamedTuple):
    """Tsallis-INF: price k has probability t / (Lₖ − z)², where Lₖ estimates its summed loss and z normalises.

    For any values fixed beforehand, with each offer settled before the next, the expected regret against the best of
    K prices is at most 4√(KT) + 1 times the highest margin.

    Zimmert and Seldin (2021), "Tsallis-INF: an optimal algorithm for stochastic and adversarial bandits", JMLR 22.
    """

    prices: Floats
    margins: Floats
    losses: Floats
    rounds: Floats
    chances: Floats

    @staticmethod
    def start(prices: Floats, margins: Floats) -> "Tsallis":
        return Tsallis(prices, margins, np.zeros(prices.size), np.zeros(1), np.zeros(prices.size))

    def choose_price(self, draw: float, others_open: bool) -> tuple[float, float]:
        losses, chances, root = self.losses, self.chances, math.sqrt(self.rounds[0] + 1)
        shift = losses[0] - root
        for k in range(losses.size):
            shift = min(shift, losses[k] - root)
        for _ in range(100):  # Newton's method. The sum is convex in the shift, so it falls to 1 without overshooting
            slope = 0.0
            for k in range(losses.size):
                share = root / (losses[k] - shift)
                chances[k] = share * share
                slope += 2 * share * share * share / root
            mass = total(chances)
            if mass < 1 + 1e-9:
                break
            shift -= (mass - 1) / slope
        k = pick(chances, draw * mass)
        return self.prices[k], chances[k] / mass

    def learn_offer(self, price: float, chance: float, value: float) -> None:
        k = price_index(self.prices, price)
        self.losses[k] += (1 - (value >= price) * self.margins[k] / self.margins[-1]) / chance
        self.rounds[0] += 1

    def bound(self) -> Bound:
        return Bound((4 * np.sqrt(self.prices.size * self.rounds) + 1) * self.margins[-1])
