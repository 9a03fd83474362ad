"""The best price by a lower confidence bound, for offers that may be spread unevenly, as in a shop's log."""

import math

from hannan.numerics.arrays import Floats
from hannan.numerics.compiled import Kernel, inline

LOWER, RATE = range(2)  # rows of `rates`: a lower bound on the sale rate, and an estimate from the same offers
RUN_GROWTH = 1.5  # a run of prices is judged again once it holds this many times more offers
_REACH = 1.1  # nothing is revenue to sell at this multiple of the highest price tried
_NEAR = 1.5  # a sale in a run counts for at most this multiple of its lowest price
_PRIOR_OFFERS = 20.0  # an interpolated rate weighs as much as this many offers at the price itself


@inline
def lower_bound_leader(
    prices: Floats, margins: Floats, offers: Floats, sales: Floats, rates: Floats
) -> tuple[int, float]:
    """The index of the price that earns most at its lower bound, and its estimated revenue from a buyer.

    A price with no margin counts as evidence, but is never chosen. `rates` is working space.
    """
    _pool(prices, offers, sales, rates)
    _interpolate(prices, offers, sales, rates)
    best, most = 0, 0.0
    for k in range(prices.size - 1, -1, -1):
        if margins[k] > 0 and margins[k] * rates[LOWER, k] >= most:
            best, most = k, margins[k] * rates[LOWER, k]
    return best, margins[best] * rates[RATE, best]


@Kernel
def best_by_lower_bound(
    prices: Floats, margins: Floats, offers: Floats, sales: Floats, rates: Floats
) -> tuple[int, float]:
    """`lower_bound_leader`, for Python to call."""
    return lower_bound_leader(prices, margins, offers, sales, rates)


@inline
def _pool(prices: Floats, offers: Floats, sales: Floats, rates: Floats) -> None:
    """Demand falls with price, so a price sells at least as often as any run of prices from it upwards.

    That understates it, which would make lower prices seem worth a trial. So the estimate matches the run's revenue.
    """
    lower = rate = choices = 0.0
    for k in range(offers.size):
        choices += offers[k] > 0
    z_squared = 2 * math.log(max(choices, 2.0))  # the luckiest of K prices is about √(2 ln K) standard errors ahead
    for k in range(offers.size - 1, -1, -1):
        tried = bought = revenue = judged = 0.0
        for j in range(k, offers.size if offers[k] else k):
            tried, bought = tried + offers[j], bought + sales[j]
            revenue += sales[j] * min(prices[j], _NEAR * prices[k])
            if tried >= RUN_GROWTH * judged:
                judged, least = tried, _lower_bound(tried, bought, z_squared)
                if least > lower:
                    lower, rate = least, min(revenue / (tried * prices[k]), 1.0) if prices[k] else 1.0
        rates[LOWER, k], rates[RATE, k] = lower, rate


@inline
def _lower_bound(offers: float, sales: float, z_squared: float) -> float:
    """Wilson's lower bound on a sale rate. One sale is left out, so that a single sale only breaks ties."""
    rest = max(sales - 1, 0.0)
    spread = math.sqrt(z_squared * (rest * (1 - rest / offers) + z_squared / 4))
    return (rest + z_squared / 2 - spread) / (offers + z_squared) if rest else 1e-18 * sales / offers


@inline
def _interpolate(prices: Floats, offers: Floats, sales: Floats, rates: Floats) -> None:
    """Raise each price's rates to what the tried prices on either side imply, as far as its own offers agree.

    Revenue is interpolated linearly. Interpolating the rates would invent a peak of revenue in every wide gap.
    """
    for row in range(len(rates)):
        below, above, low = -1, 0, 0.0
        for k in range(prices.size):
            while above < prices.size and (above <= k or not offers[above]):
                above += 1
            own = rates[row, k]
            if below >= 0:
                end = prices[above] if above < prices.size else _REACH * prices[below]
                high = end * rates[row, above] if above < prices.size else 0.0
                way = (prices[k] - prices[below]) / (end - prices[below]) if prices[k] < end else 1.0
                implied = (low + way * (high - low)) / prices[k]
                rates[row, k] = max(
                    own, min(implied, (sales[k] + _PRIOR_OFFERS * implied) / (offers[k] + _PRIOR_OFFERS))
                )
            if offers[k]:
                below, low = k, prices[k] * own
