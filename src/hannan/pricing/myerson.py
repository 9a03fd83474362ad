"""The best single price for buyers whose values are known, as a sample or as a distribution."""

from typing import Any, NamedTuple

import numpy as np

from hannan.errors import InputError
from hannan.numerics.arrays import Floats, as_floats
from hannan.numerics.vector import TIE
from hannan.pricing.demand import Demand, from_values
from hannan.pricing.terms import LARGEST, Prices, Terms, checked_cost

_SHARES = np.concatenate([np.linspace(1, 1e-3, 2000), np.geomspace(1e-3, 1e-12, 400)[1:]])


class Optimum(NamedTuple):
    """`revenue` is per buyer, and net of cost. At `price`, the true figure lies in `revenue_band`."""

    price: float
    revenue: float
    share: float
    revenue_band: tuple[float, float]
    demand: Demand

    @staticmethod
    def of(demand: Demand, among: Any = True) -> "Optimum":
        """The lowest of the best prices."""
        revenue, (low, high) = np.where(among, demand.revenue, -np.inf), demand.revenue_band
        k = int(np.argmax(revenue >= revenue.max() - TIE * abs(revenue.max())))
        price, earned, share, least, most = (float(x[k]) for x in (demand.prices, revenue, demand.share, low, high))
        return Optimum(price, earned, share, (least, most), demand)

    def __repr__(self) -> str:
        return "Optimum(price={:.6g}, revenue={:.6g}, share={:.4g}, revenue_band=({:.6g}, {:.6g}))".format(
            self.price, self.revenue, self.share, *self.revenue_band
        )


def myerson(values: Any, *, cost: float = 0.0, prices: Prices | None = None, confidence: float = 0.95) -> Optimum:
    """The price x with the greatest (x − cost) · P(value ≥ x).

    With one buyer at a time no mechanism earns more: Myerson (1981), "Optimal auction design", Mathematics of
    Operations Research 6.

    Parameters
    ----------
    values
        A sample of buyers' values, or a SciPy distribution such as `scipy.stats.lognorm(0.5, scale=20)`.
    cost
        What a unit costs the seller.
    prices
        Those allowed, as for `hannan.Seller`. By default, any.
    confidence
        Of the band around a sample's demand curve. A distribution's band has no width.

    Examples
    --------
    >>> best = myerson([4, 10, 10, 12])
    >>> best.price, best.revenue
    (10.0, 7.5)
    """
    cost = checked_cost(cost)
    terms = None if prices is None else Terms.parse(prices, cost, "bids")
    if hasattr(values, "sf") or hasattr(values, "ccdf"):
        return _of_distribution(values, terms, cost)
    return of_sample(checked_values(values), terms, cost, confidence)


def checked_values(values: Any) -> Floats:
    """A sample of buyers' values, as an array. NaN is a value that is not known."""
    try:
        sample = as_floats(values)
    except (TypeError, ValueError) as error:
        raise InputError(f"The values must be numbers: {error}.") from None
    if sample.ndim != 1 or np.isnan(sample).all():
        raise InputError(f"Give one value for each buyer, and at least one; these have shape {sample.shape}.")
    if (invalid := (sample < 0) | (sample > LARGEST)).any():
        raise InputError(
            f"values[{invalid.argmax()}] is {sample[invalid.argmax()]:g}, but values run from 0 to {LARGEST:g}."
        )
    return sample


def of_sample(values: Floats, terms: Terms | None, cost: float, confidence: float = 0.95) -> Optimum:
    ordered = np.sort(values[~np.isnan(values)])
    prices = _candidates(ordered, terms, cost)
    paying = ordered.size - np.searchsorted(ordered, prices).astype(float)
    return Optimum.of(from_values(prices, paying, ordered.size, cost, confidence))


def _candidates(points: Floats, terms: Terms | None, cost: float) -> Floats:
    if terms and not terms.ranged:
        return terms.grid()
    low, high = terms.prices if terms else (0, np.inf)
    return np.unique(points.clip(max(low, cost), high))


def _of_distribution(distribution: Any, terms: Terms | None, cost: float) -> Optimum:
    above, inverse = (
        getattr(distribution, old, None) or getattr(distribution, new)
        for old, new in (("sf", "ccdf"), ("isf", "iccdf"))
    )

    def best(points: Floats) -> Optimum:
        prices = _candidates(points[np.isfinite(points)], terms, cost)
        share = above(prices) + (distribution.pmf(prices) if hasattr(distribution, "pmf") else 0)  # ≥, not >
        return Optimum.of(Demand(prices, share, share, share, cost))

    try:
        points = inverse(_SHARES)
    except TypeError as error:
        raise InputError(f"Give the distribution with its parameters, as in lognorm(0.5): {error}.") from None
    if not np.isfinite(points).any():
        raise InputError("The distribution has no finite values. Check its parameters.")
    found = best(points)
    if terms is None and 0 < found.share < 10 * _SHARES[-1]:
        raise InputError("Revenue keeps rising with the price, so no price is best. Limit the prices: prices='0:100'.")
    for _ in range(4):  # revenue may have several peaks, so only the highest on the whole curve is looked at closely
        tried = found.demand.prices
        k = int(np.searchsorted(tried, found.price))
        found = best(np.append(tried, np.linspace(tried[max(k - 1, 0)], tried[min(k + 1, tried.size - 1)], 41)))
    return found
