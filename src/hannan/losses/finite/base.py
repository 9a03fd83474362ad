"""What the aggregating algorithm needs of a loss."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hannan.errors import InputError
from hannan.numerics.arrays import Floats

_STEPS_NARROWED, _NARROWINGS = 8, 20


class FiniteLoss(ABC):
    """A nonnegative loss on finitely many outcomes. A forecast's *profile* is its cost under each outcome."""

    outcomes: Floats
    forecast_shape: tuple[int, ...] = ()

    @abstractmethod
    def profiles(self, forecasts: Floats) -> Floats:
        """The cost of each forecast under each outcome, with the outcomes along a new last axis."""

    @abstractmethod
    def substitute(self, allowances: Floats) -> NDArray[Any]:
        """For each row of allowed costs, the forecast whose profile exceeds it least."""

    @abstractmethod
    def mu(self, eta: float) -> float:
        """Vovk's curve μ(η): the least c such that some forecast always costs at most c times the mix loss."""

    @abstractmethod
    def mixable_rate(self) -> float:
        """The largest η with μ(η) = 1."""

    @abstractmethod
    def exp_concave_rate(self) -> float:
        """The largest η at which exp(−η × cost) is concave in the forecast."""

    @property
    @abstractmethod
    def scale(self) -> float:
        """The size of a typical cost."""

    def _check_continuous(self, forecasts: Floats, profiles: Floats) -> None:
        """Bisect the steepest steps between successive `forecasts`. A step that does not shrink is a jump."""
        heights = np.abs(np.diff(profiles, axis=0)).max(1)
        widths = np.abs(np.diff(forecasts, axis=0)).reshape(heights.size, -1).sum(1)
        for step in np.argsort(-heights / widths)[:_STEPS_NARROWED]:
            ends = forecasts[step : step + 2]
            for _ in range(_NARROWINGS):
                three = np.array([ends[0], ends.mean(0), ends[1]])
                halves = np.abs(np.diff(self.profiles(three), axis=0)).max(1)
                ends = three[halves.argmax() :][:2]
            if halves.max() > heights[step] / 4 + 1e-9 * typical(profiles):
                raise InputError(
                    f"The cost jumps near the forecast {ends[0].round(5)}. List the costs in a TableLoss instead."
                )

    def _checked(self, forecasts: Floats, profiles: Floats) -> Floats:
        if not (profiles >= 0).all():
            *case, outcome = place = np.argwhere(~(profiles >= 0))[0]
            raise InputError(
                f"The forecast {forecasts[tuple(case)]} costs {profiles[tuple(place)]} when the outcome is "
                f"{self.outcomes[outcome]:g}. Mixability is defined for costs of zero or more."
            )
        return profiles


def typical(profiles: Floats) -> float:
    """The size of a typical cost: the 90% quantile of those that are finite and positive."""
    costs = profiles[np.isfinite(profiles) & (profiles > 0)]
    return float(np.quantile(costs, 0.9)) if costs.size else 1.0
