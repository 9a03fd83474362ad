from typing import NamedTuple

import numpy as np

from hannan.numerics.arrays import Floats
from hannan.numerics.state import PER_EXPERT, PER_SLOT
from hannan.numerics.vector import TIE, TINY
from hannan.rules.base import Bound, add_squared_regrets


class MLPoly(NamedTuple):
    """Polynomial weights with a rate for each expert: pᵢ ∝ (Rᵢ)₊ / (B + Sᵢ).

    Rᵢ is the regret against expert i, Sᵢ the sum of its rounds' squares, and B the largest such square so far.
    The published rule has 1 for B, and so depends on the units. With b the first B above zero, for any real losses,

        Rᵢ ≤ √(B + Sᵢ) · [√Σⱼ log₂((B + Sⱼ)/b) + √(N/2) · (1 + ½ ln(B/b))].

    docs/rules.md carries the proof over to this form.

    Gaillard, Stoltz and van Erven (2014), "A second-order bound with excess losses", COLT.

    Parameters
    ----------
    discount
        What the past is multiplied by each round. Below 1 the rule forgets, and has no bound.

    Examples
    --------
    >>> from hannan import rules
    >>> run = rules.play(rules.MLPoly(), [[0, 1], [0, 1], [1, 0]])
    >>> run.played[:, 0].round(2).tolist()  # the first expert's weight in each round
    [0.5, 1.0, 1.0]
    """

    discount: float = 1.0
    regret: Floats = PER_EXPERT
    squares: Floats = PER_EXPERT
    peak: Floats = PER_SLOT
    first_peak: Floats = PER_SLOT

    def weigh(self, slot: int, awake: Floats, out: Floats) -> None:
        regret, squares, peak = self.regret[slot], self.squares[slot], self.peak[slot] + TINY
        for i in range(out.size):
            ahead = regret[i] * abs(regret[i]) > TIE * TIE * peak  # by more than rounding
            weight = awake[i] * regret[i] / (squares[i] + peak)
            out[i] = weight if ahead else 0.0

    def learn(self, slot: int, awake: Floats, played: Floats, losses: Floats, incurred: float) -> None:
        peak = add_squared_regrets(self.regret[slot], self.squares[slot], self.discount, losses, incurred)
        self.peak[slot] *= self.discount * self.discount
        if peak > self.peak[slot]:  # rarely true, so a predicted branch is quicker than `max`
            self.first_peak[slot] = self.first_peak[slot] or peak
            self.peak[slot] = peak

    def bound(self) -> Bound:
        peak, first = self.peak[:, None] + TINY, self.first_peak[:, None] + TINY
        moved = self.squares > 0
        steady = np.sqrt((moved * np.log2((peak + self.squares) / first)).sum(1, keepdims=True))
        jumps = np.sqrt(moved.sum(1, keepdims=True) / 2) * (1 + np.log(peak / first) / 2)
        return Bound(np.sqrt(peak + self.squares) * (steady + jumps))
