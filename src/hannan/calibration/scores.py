"""How well probabilities match what happened: calibration error, and the parts of the Brier score."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hannan.errors import InputError
from hannan.numerics.arrays import Floats, Integers, as_floats, rank

BINS = 10
_MOST_BINS = 10**6


class Decomposition(NamedTuple):
    """brier = reliability − resolution + uncertainty + within_bins, exactly.

    Murphy (1973), "A new vector partition of the probability score", Journal of Applied Meteorology 12. The last term
    is zero when the forecasts in each bin are equal.
    """

    brier: float
    reliability: float
    resolution: float
    uncertainty: float
    within_bins: float


class Reliability(NamedTuple):
    """For each bin that holds any forecasts: its number, how many, their mean, and how often the event followed."""

    bin: Integers
    count: Floats  # type: ignore[assignment]
    forecast: Floats
    frequency: Floats
    brier: float
    classes: int = 1  # whose probabilities are binned together. The Brier score and its parts are summed over them

    @staticmethod
    def of_sums(sums: Floats, classes: int = 1) -> "Reliability":
        """From a row each of counts, forecasts, outcomes and squared errors, summed by bin."""
        count, forecasts, outcomes, losses = sums[:, sums[0] > 0]
        brier = float(classes * losses.sum() / count.sum()) if count.size else math.nan
        return Reliability(np.flatnonzero(sums[0]), count, forecasts / count, outcomes / count, brier, classes)

    @property
    def error(self) -> float:
        """The mean distance between a bin's forecast and its frequency."""
        return self._mean(np.abs(self.frequency - self.forecast))

    @property
    def chance_error(self) -> float:
        """About what `error` would be by luck alone, were the forecasts perfectly calibrated."""
        return self._mean(np.sqrt(2 / np.pi * np.abs(self.forecast * (1 - self.forecast)) / self.count))

    @property
    def decomposition(self) -> Decomposition:
        base = self._mean(self.frequency)
        missed, resolved = self._mean((self.frequency - self.forecast) ** 2), self._mean((self.frequency - base) ** 2)
        missed, resolved, uncertainty = (self.classes * part for part in (missed, resolved, base * (1 - base)))
        return Decomposition(self.brier, missed, resolved, uncertainty, self.brier - missed + resolved - uncertainty)

    def _mean(self, by_bin: Floats) -> float:
        return float(self.count @ by_bin / self.count.sum()) if self.count.size else math.nan


def reliability(forecasts: ArrayLike, outcomes: ArrayLike, bins: int | None = BINS) -> Reliability:
    """How often the event followed the forecasts of each bin. Rows with a NaN are left out.

    Parameters
    ----------
    forecasts, outcomes
        The probabilities, and for each a 1, a 0, or NaN if it is unknown.
    bins
        How many of equal width, or None for one for each distinct forecast.

    Examples
    --------
    >>> from hannan import calibration
    >>> calibration.reliability([0.25, 0.25, 0.75, 0.75], [0, 1, 1, 1]).frequency.tolist()
    [0.5, 1.0]
    """
    stated, happened = checked_stream(forecasts, outcomes)
    scored = ~np.isnan(stated + happened)
    stated, happened = stated[scored], happened[scored]
    codes, columns = _bins_of(stated, bins), (None, stated, happened, (stated - happened) ** 2)
    return Reliability.of_sums(np.array([np.bincount(codes, column) for column in columns], float))


def brier_decomposition(forecasts: ArrayLike, outcomes: ArrayLike, bins: int | None = BINS) -> Decomposition:
    """The Brier score, as the cost of miscalibration, the reward for resolution, and the uncertainty.

    Parameters
    ----------
    forecasts, outcomes, bins
        As for `reliability`.

    Examples
    --------
    >>> from hannan import calibration
    >>> parts = calibration.brier_decomposition([0.25, 0.25, 0.75, 0.75], [0, 1, 1, 1])
    >>> parts.brier, parts.reliability
    (0.1875, 0.0625)
    """
    return reliability(forecasts, outcomes, bins).decomposition


def calibration_error(forecasts: ArrayLike, outcomes: ArrayLike, bins: int | None = BINS) -> float:
    """The mean distance between a forecast and the frequency that followed those in its bin.

    For rows of distributions, with outcomes numbered from 0, it is C₁: the ℓ₁ distance. That counts both of two
    outcomes, so is twice the figure for the probabilities of one.

    Parameters
    ----------
    forecasts, outcomes, bins
        As for `reliability`.

    Examples
    --------
    >>> from hannan import calibration
    >>> calibration.calibration_error([0.25, 0.25, 0.75, 0.75], [0, 1, 1, 1])
    0.25
    """
    if (stated := _numbers(forecasts, "forecast")).ndim != 2:
        return reliability(stated, outcomes, bins).error
    classes, happened = stated.shape[1], _numbers(outcomes, "outcome")
    stated = checked_distributions(stated, classes, "forecast")
    if happened.shape != stated.shape[:1] or not np.isin(happened, range(classes)).all():
        raise InputError(f"Each of the {len(stated):,} forecasts needs an outcome from 0 to {classes - 1}.")
    codes = np.unique(np.array([_bins_of(column, bins) for column in stated.T]), axis=1, return_inverse=True)[1].ravel()
    misses = (np.bincount(codes, (happened == a) - stated[:, a]) for a in range(classes))
    return float(sum(np.abs(miss).sum() for miss in misses) / len(stated))


def checked_stream(forecasts: ArrayLike, outcomes: ArrayLike) -> tuple[Floats, Floats]:
    stated, happened = _numbers(forecasts, "forecast"), _numbers(outcomes, "outcome")
    if stated.ndim != 1 or stated.shape != happened.shape or not stated.size:
        raise InputError(f"Give one outcome for each probability; the shapes are {stated.shape} and {happened.shape}.")
    if (invalid := (stated < 0) | (stated > 1)).any():
        raise InputError(
            f"Forecast {invalid.argmax()} is {stated[invalid.argmax()]:g}, but a probability runs from 0 to 1."
        )
    if (invalid := (happened != 0) & (happened != 1) & ~np.isnan(happened)).any():
        raise InputError(
            f"Outcome {invalid.argmax()} is {happened[invalid.argmax()]:g}, but must be 0 or 1, or NaN if unknown."
        )
    return stated, happened


def checked_distributions(rows: Any, outcomes: int, what: str) -> Floats:
    """Of two outcomes, a bare number is the probability of the second."""
    shares = _numbers(rows, what)
    if shares.ndim == 1 and outcomes == 2:
        shares = np.column_stack([1 - shares, shares])
    if shares.shape[1:] != (outcomes,) or not (
        shares.size and shares.min() >= 0 and abs(shares.sum(1) - 1).max() < 1e-6
    ):
        number = f"a whole number from 0 to {outcomes - 1}, or " if what == "outcome" else ""
        raise InputError(f"Each {what} must be {number}{outcomes} probabilities that add up to 1.")
    return shares


def as_distributions(shares: Floats, where: Callable[[int], str]) -> Floats:
    """Rows that add up to one but for rounding, scaled to do so exactly. A row with any NaN becomes all NaN."""
    sums = shares.sum(1, keepdims=True)
    if (wrong := abs(sums - 1) > min(0.011 + 0.005 * shares.shape[1], 0.1)).any():
        row = int(wrong.argmax())
        raise InputError(
            f"{where(row)} add up to {sums[row, 0]:.4g}, not to 1. Give every class, and divide each row by its sum."
        )
    return shares / sums  # type: ignore[no-any-return]


def _numbers(values: Any, what: str) -> Floats:
    try:
        return as_floats(values)
    except (TypeError, ValueError) as error:
        raise InputError(f"Each {what} must be numeric: {error}.") from None


def _bins_of(probabilities: Floats, bins: int | None) -> Integers:
    if bins is None:
        return rank(probabilities).astype(np.int64)
    if not (isinstance(bins, int | np.integer) and 1 <= bins <= _MOST_BINS):
        raise InputError(f"bins must be a whole number from 1 to {_MOST_BINS:,}, or None; not {bins!r}.")
    return np.minimum((probabilities * bins).astype(np.int64), bins - 1)
