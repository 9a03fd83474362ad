"""Strategies that aim along the gradient of a potential.

A Bregman projection of the average is a point of the target that lies furthest along that gradient. It need not be
unique, but all lie on the same plane, and the play depends only on the plane's normal.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from hannan.approach.strategy import Strategy
from hannan.approach.targets import Target
from hannan.errors import InputError
from hannan.numerics.arrays import Floats
from hannan.numerics.checked import checked_floats
from hannan.numerics.vector import TIE
from hannan.rules import Hedge, Learner


class _FacePotential(Strategy):
    """A potential of the violations v = normals @ z − offsets, whose length is their `q`-norm."""

    q: float

    def start(self, target: Target) -> None:
        super().start(target)
        self._faces = target.faces()

    def distance_at(self, length: float) -> float | None:
        violated = min(self._faces.offsets.size, self.target.dimension)
        return length * violated ** (1 / 2 - 1 / self.q) if self._faces.is_orthogonal else None

    def _violations(self, point: Floats) -> Floats:
        return self._faces.normals @ point - self._faces.offsets


class Polynomial(_FacePotential):
    """Φ = ½ ‖v₊‖_q², where v is how far the average lies beyond each face of the target, and q ≥ 2.

    With vₜ the same for round t's loss, ‖v₊‖_q ≤ √((q − 1) Σ ‖vₜ‖_q²) / T. A higher q weighs the worst face more.

    Parameters
    ----------
    q
        The power, from 2 to 1000.

    Examples
    --------
    >>> from hannan import approach
    >>> strategy = approach.Polynomial(q=4)
    >>> run = approach.play([[1, -1], [-1, 1]], approach.Orthant(1), [0, 0, 1] * 10, strategy=strategy)
    >>> run.potential <= run.potential_bound
    True
    """

    def __init__(self, q: float = 4.0) -> None:
        if not 2 <= q <= 1000:
            raise InputError(f"Polynomial needs q from 2 to 1000, not {q}.")
        self.q = q

    def aim(self, average: Floats) -> Floats:
        beyond = np.maximum(self._violations(average), 0)
        norm = self._norm(beyond)
        self._gradient = norm * (beyond / (norm or 1.0)) ** (self.q - 1)
        is_outside = norm > TIE * np.abs(average).max()
        return self._gradient @ self._faces.normals if is_outside else np.zeros(average.size)

    def record(self, loss: Floats, average: Floats, rounds: int) -> None:
        step = self._violations(loss)
        self.allowed += (self.q - 1) * self._norm(np.abs(step)) ** 2
        self.excess += 2 * (rounds - 1) * max(float(self._gradient @ step), 0.0)

    def potential(self, average: Floats) -> float:
        return self.potential_at(self._norm(np.maximum(self._violations(average), 0)))

    def length(self, growth: float, rounds: int) -> float:
        return math.sqrt(growth) / rounds

    def _norm(self, sizes: Floats) -> float:
        top = sizes.max()  # taken out first, as the powers could overflow
        return float(top * ((sizes / top) ** self.q).sum() ** (1 / self.q)) if top else 0.0


class Exponential(_FacePotential):
    """Φ = ln Σ exp(η Vᵢ) / η, where Vᵢ sums how far the losses fell beyond face i. This is Hedge over the K faces.

    `potential` is what Φ / T smooths: the average's worst violation. It is at most Hedge's bound over T, which is
    ln K / (ηT) + ηs²/8 where a round's violations differ by at most s. Without `eta` the rate is Hedge's anytime one.

    Parameters
    ----------
    eta
        The learning rate η.

    Examples
    --------
    >>> from hannan import approach
    >>> strategy = approach.Exponential(eta=0.5)
    >>> run = approach.play([[1, -1], [-1, 1]], approach.Orthant(1), [0, 0, 1] * 10, strategy=strategy)
    >>> run.potential <= run.potential_bound
    True
    """

    q = math.inf

    def __init__(self, eta: float | None = None) -> None:
        self._rule = Hedge(eta or 0.0)

    def start(self, target: Target) -> None:
        super().start(target)
        self._hedge = Learner(self._rule, self._faces.offsets.size)

    def aim(self, average: Floats) -> Floats:
        self._weights = self._hedge.weights()
        return self._weights @ self._faces.normals

    def record(self, loss: Floats, average: Floats, rounds: int) -> None:
        step = self._violations(loss)
        self._hedge.update(-step)
        self.allowed = self._hedge.bound.value or 0.0
        self.excess += max(float(self._weights @ step), 0.0)

    def potential(self, average: Floats) -> float:
        return max(float(self._violations(average).max()), 0.0)

    def length(self, growth: float, rounds: int) -> float:
        return growth / rounds

    def potential_at(self, length: float) -> float:
        return length


class Potential(Strategy):
    """A user's Φ ≥ 0: convex, zero exactly on the target, with a gradient that is Lipschitz with constant H.

    Φ(average) ≤ Σ H ‖zₜ − z̄ₜ₋₁‖² / (2tT), which is at most 2HM²(1 + ln T) / T for losses no longer than M. Each
    round checks its own step of the proof, so a wrong H withdraws the bound. The distance itself has no Lipschitz
    gradient: use half its square, with H = 1.

    Parameters
    ----------
    value, gradient
        Φ and its gradient, as functions of the average loss.
    smoothness
        H.

    Examples
    --------
    >>> from hannan import approach
    >>> strategy = approach.Potential(lambda z: (z.clip(0) ** 2).sum() / 2, lambda z: z.clip(0), smoothness=1)
    >>> run = approach.play([[1, -1], [-1, 1]], approach.Orthant(1), [0, 0, 1] * 10, strategy=strategy)
    >>> run.potential <= run.potential_bound
    True
    """

    def __init__(
        self, value: Callable[[Floats], float], gradient: Callable[[Floats], ArrayLike], smoothness: float
    ) -> None:
        if not 0 < smoothness < np.inf:
            raise InputError(f"The smoothness must be finite and above zero, not {smoothness}.")
        self._value, self._gradient, self._smoothness = value, gradient, smoothness
        self._total = 0.0  # rounds × Φ

    def aim(self, average: Floats) -> Floats:
        self._before = average
        return checked_floats(self._gradient(average.copy()), "The potential's gradient", average.size)

    def record(self, loss: Floats, average: Floats, rounds: int) -> None:
        step, total = loss - self._before, rounds * self.potential(average)
        growth = self._smoothness * float(step @ step) / (2 * rounds)
        self.allowed += growth
        self.excess += max(total - self._total - growth, 0.0)
        self._total = total

    def potential(self, average: Floats) -> float:
        value = float(self._value(average.copy()))
        if not 0 <= value < np.inf:
            raise InputError(f"The potential must be finite, and zero or more, but at {average} it is {value}.")
        return value

    def length(self, growth: float, rounds: int) -> float:
        return math.sqrt(2 * growth / (rounds * self._smoothness))

    def potential_at(self, length: float) -> float:
        return self._smoothness * length * length / 2

    def distance_at(self, length: float) -> None:
        return None
