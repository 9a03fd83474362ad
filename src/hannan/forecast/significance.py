"""Whether a lead over the plain mean is more than chance."""

import math
from typing import NamedTuple

import numpy as np
from numpy.fft import irfft, rfft

from hannan.forecast.combination import Combination
from hannan.numerics.arrays import Floats, rank

_FEWEST_TIMES = 10
_FEWEST_SPANS = 4
_ROUNDING = 1e-10
_POINTS = 50_000


class Significance(NamedTuple):
    """The statistic is negative where our loss is lower. Where the test cannot be made it is NaN, for this `reason`."""

    statistic: float
    p_value: float  # two-sided
    times: int
    steps: int
    reason: str = ""


def lead_over_mean(run: Combination) -> Significance:
    """Series, horizons and levels have correlated errors at one time, so each time is one observation."""
    scores, scored = run.scores, run.scores.scored
    times = rank(run.panel.clock.time[scored])
    ours, plain = (np.bincount(times, scores.costs(f)[scored]) for f in (scores.forecast, scores.baselines.mean))
    differences = np.where(np.abs(ours - plain) > _ROUNDING * np.abs(plain), ours - plain, 0.0)
    return diebold_mariano(differences, steps_ahead(run))


def steps_ahead(run: Combination) -> int:
    """The most times by which a forecast runs ahead of the outcomes that it may use."""
    timing, clock, scored = run.setup.timing, run.panel.clock, run.scores.scored
    block = int(run.horizon[scored].max(initial=0)) + 1
    steps = block
    if scored.any() and (clock.issued is not None or clock.known is not None or timing.delay_duration):
        time = clock.time[scored]
        known = (time if clock.known is None else clock.known[scored]) + timing.delay_duration
        issued = time if clock.issued is None else clock.issued[scored]
        times = np.unique(time)
        waits = np.searchsorted(times, known, "right") - np.searchsorted(times, issued, "right")
        wait = int(np.quantile(waits, 0.99, method="higher"))  # one straggler should not void the test
        steps = block + wait if clock.issued is None else max(block, wait)
    return steps + timing.delay_rounds * (block if clock.issued is None else _times_a_round(run))


def _times_a_round(run: Combination) -> int:
    """With rolling issues, the next round is usually fewer times on than the horizon is long."""
    clock = run.panel.clock
    assert clock.issued is not None
    return max(1, round(np.unique(clock.time).size / np.unique(clock.issued).size))


def diebold_mariano(differences: Floats, steps: int = 1) -> Significance:
    """Test whether loss differences, in order of time, of forecasts made `steps` ahead have mean zero.

    The classic variance sums the first `steps` autocovariances. That can be negative, and it misses the longer
    spells in which one forecast stays ahead, so Newey and West's is taken where it is larger. Both get the
    small-sample correction, and the t distribution gets only the degrees of freedom that their lags leave.

    References
    ----------
    Diebold and Mariano (1995), "Comparing Predictive Accuracy".
    Harvey, Leybourne and Newbold (1997), "Testing the Equality of Prediction Mean Squared Errors".
    Andrews (1991), "Heteroskedasticity and Autocorrelation Consistent Covariance Matrix Estimation".
    """
    n = differences.size
    if reason := _obstacle(differences, steps):
        return Significance(math.nan, math.nan, n, steps, reason)
    scaled = differences / np.abs(differences).max()
    length = 1 << (2 * n).bit_length()
    covariances = irfft(np.abs(rfft(scaled - scaled.mean(), length)) ** 2, length)[:n] / n
    lags, width = np.arange(1, n), max(steps, _bandwidth(covariances))
    windows = lags < steps, np.maximum(1 - lags / width, 0)
    variance = max(
        (covariances[0] + 2 * window @ covariances[1:]) / _shrinkage(n, 1 + window.sum()) for window in windows
    )
    statistic = float(scaled.mean() / math.sqrt(variance / n))
    freedom = (n - 1) / max(1 + 2 * np.square(window).sum() for window in windows)
    return Significance(statistic, student_tails(statistic, max(freedom, 1)), n, steps)


def student_tails(statistic: float, freedom: float) -> float:
    """Both tails of Student's t, to six digits. Every summary needs this, and SciPy's would slow the command's start.

    With t = √freedom × tan(angle), the density is proportional to cos(angle) ** (freedom − 1).
    """
    start = math.atan(abs(statistic) / math.sqrt(freedom))
    span = min(math.pi / 2 - start, 8 / math.sqrt(freedom))
    height = np.cos(start + span * (np.arange(_POINTS) + 0.5) / _POINTS) ** (freedom - 1)
    scale = 2 / math.sqrt(math.pi) * math.exp(math.lgamma((freedom + 1) / 2) - math.lgamma(freedom / 2))
    return min(1.0, float(scale * span * height.mean()))


def _obstacle(differences: Floats, steps: int) -> str:
    if differences.size < (needed := max(_FEWEST_TIMES, _FEWEST_SPANS * steps)):
        return f"it needs outcomes at {needed:,} times or more"
    if not np.isfinite(differences).all():
        return "some losses are not finite"
    if np.ptp(differences) <= _ROUNDING * np.abs(differences).max():
        return "the difference in loss never varies"
    return ""


def _bandwidth(covariances: Floats) -> float:
    """Andrews' choice for Newey and West's window, from the first autocorrelation."""
    n, rho = covariances.size, min(max(covariances[1] / covariances[0], 0.0), 0.99)
    return float(min(1.1447 * (n * (2 * rho / (1 - rho**2)) ** 2) ** (1 / 3), n / 2))


def _shrinkage(n: int, steps: float) -> float:
    """Harvey, Leybourne and Newbold's factor: how far estimating the mean shrinks the estimated variance."""
    return (n + 1 - 2 * steps + steps * (steps - 1) / n) / n
