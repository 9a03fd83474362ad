"""What a catalogue's products suggest about each one's demand: a mixture of curves, fitted by empirical Bayes."""

import math
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hannan.numerics.arrays import Floats, Integers
from hannan.numerics.compiled import Kernel
from hannan.numerics.draws import pick, uniform
from hannan.numerics.vector import exp

Singles = NDArray[np.float32]

POSITIONS, CURVES = 101, 1024
LOG_SALE, LOG_REFUSAL, RATE = range(3)  # the first axis of `tables`
MOST_FAMILIES = 1000
_ITERATIONS = 15
_SPREAD_PRODUCTS = 2.0  # the weights are smoothed as if this many products were spread over all the curves
_FLOOR = 0.02  # and this share always is
_BEND_OFFERS = 50.0  # a curve keeps its first shape as if that rested on this many offers at each position
_MOST_OFFERS = 300.0  # a product with more counts as this many, so that none outweighs the rest


class Evidence(NamedTuple):
    """Offers and sales, by position in a product's range of prices. The position −1 is outside it."""

    positions: Integers
    offers: Floats
    sales: Floats


class DemandPrior(NamedTuple):
    """A demand curve gives the sale rate at each position in a product's range, so products need not share prices.

    The curves start as an even sample of falling shapes. EM fits their weights to all the products' offers and sales,
    and bends each towards the products that it explains. A family, the products that share a label, has weights of
    its own. A product's posterior then needs only its counts.

    After the nonparametric maximum likelihood of Kiefer and Wolfowitz (1956), Annals of Mathematical Statistics 27.
    """

    tables: Singles  # [what, position, curve]
    log_weights: Singles  # row 0 is the whole's, and each other a family's, less the whole's

    @staticmethod
    def start() -> "DemandPrior":
        return DemandPrior(_tables(_first_curves()), np.zeros((1, CURVES), np.float32))

    @staticmethod
    def fit(products: list[Evidence], families: list[list[int]]) -> "DemandPrior":
        """`families` lists the members of each, as indices of `products`."""
        counts = np.zeros((len(products), 2, POSITIONS), np.float32)
        for own, (positions, offers, sales) in zip(counts, products, strict=True):
            own[:] = [np.bincount(positions + 1, count, POSITIONS + 1)[1:] for count in (sales, offers - sales)]
        counts *= _MOST_OFFERS / counts.sum((1, 2), keepdims=True).clip(_MOST_OFFERS)
        flat, curves = counts.reshape(len(counts), -1), _first_curves()
        shares = _shares(_likelihoods(flat, _tables(curves)))
        sales, refusals = (flat.T @ shares).reshape(2, POSITIONS, CURVES)
        tables = _tables((sales + _BEND_OFFERS * curves) / (sales + refusals + _BEND_OFFERS))
        shares = _shares(_likelihoods(flat, tables))
        whole = _smoothed(shares.sum(0), np.float32(1 / CURVES))
        rows = [whole, *(_smoothed(shares[members].sum(0), whole) / whole for members in families)]
        return DemandPrior(tables, np.log(rows, dtype=np.float32))


def positions_of(prices: Floats, low: float, high: float) -> Integers:
    way = (prices - low) / (high - low) if high > low else np.where(prices == low, 0.5, -1.0)
    return np.where((way >= 0) & (way <= 1), np.rint(way.clip(0, 1) * (POSITIONS - 1)), -1).astype(np.int64)


@cache
def _first_curves() -> Singles:
    """Each is a share of visitors who would buy at all, times one logistic fall or a mixture of two."""
    even = np.modf(np.sqrt([2, 3, 5, 7, 11, 13, 17])[:, None] * np.arange(1, CURVES + 1))[0]  # a Weyl sequence
    middles = np.where(even[:2] < 0.75, 1.6 * even[:2] - 0.05, 0.02 * 15 ** (4 * even[:2] - 3))
    widths = (abs(middles) + 0.05) * 0.01 * 50 ** np.sqrt(even[2:4])
    first = np.minimum(0.3 + 1.6 * even[4], 1)
    buying = np.minimum(0.01 ** ((1 - 1.7 * even[5]).clip(0) ** 1.5), 1)
    falls = (1 + np.tanh((middles - np.linspace(0, 1, POSITIONS)[:, None, None]) / widths / 2)) / 2
    return (buying * (first * falls[:, 0] + (1 - first) * falls[:, 1])).astype(np.float32)  # type: ignore[no-any-return]


def _tables(rates: Singles) -> Singles:
    kept = rates.clip(1e-3, 1 - 5e-3)  # no curve is ruled out by one buyer
    return np.array([np.log(kept), np.log1p(-kept), rates], np.float32)


def _likelihoods(counts: Singles, tables: Singles) -> Singles:
    logs = counts @ tables[:RATE].reshape(-1, CURVES)
    return np.exp((logs - logs.max(1, keepdims=True)).clip(-40))  # type: ignore[no-any-return]


def _shares(likelihoods: Singles) -> Singles:
    """Each product's posterior over the curves, under the weights that EM reaches."""
    weights = even = np.full(CURVES, 1 / CURVES, np.float32)
    for _ in range(_ITERATIONS):
        weights = _smoothed(weights * (np.reciprocal(likelihoods @ weights) @ likelihoods), even)
    return likelihoods * weights / (likelihoods @ weights)[:, None]


def _smoothed(members: Singles, usual: Any) -> Singles:
    spread = _SPREAD_PRODUCTS + _FLOOR * members.sum()
    return (members + spread * usual) / (members.sum() + spread)  # type: ignore[no-any-return]


@Kernel
def choose_by_posterior(
    tables: Singles,
    log_weights: Singles,
    families: Integers,
    seen: Integers,
    offers: Floats,
    sales: Floats,
    positions: Integers,
    margins: Floats,
    optimism: float,
    stream: int,
    number: int,
) -> tuple[int, float]:
    """The index of a price among `positions`, and the probability that it had. The evidence is at those `seen`.

    It earns most at its posterior mean plus `optimism` standard deviations. If that is NaN, it is the best for a curve
    drawn from the posterior, as in Thompson sampling, by draw `number` of the `stream`.
    """
    logs = log_weights[0].copy()
    for family in families:
        logs += log_weights[family]
    for k in range(seen.size):
        if offers[k] and seen[k] >= 0:
            sold, refused = np.float32(sales[k]), np.float32(offers[k] - sales[k])
            for a in range(CURVES):
                logs[a] += sold * tables[LOG_SALE, seen[k], a] + refused * tables[LOG_REFUSAL, seen[k], a]
    weights, top = np.empty(CURVES, np.float32), logs.max()
    for a in range(CURVES):
        weights[a] = exp(max(float(logs[a] - top), -40.0))
    weights /= weights.sum()

    best, most = np.zeros(CURVES if math.isnan(optimism) else 1, np.int64), np.full(CURVES, -1.0)
    for k in range(positions.size):
        if not margins[k] or (k + 1 < positions.size and positions[k + 1] == positions[k] and margins[k + 1]):
            continue  # of the prices that share a position, the highest stands for all
        rates = tables[RATE, positions[k]]
        if math.isnan(optimism):
            for a in range(CURVES):
                if margins[k] * rates[a] > most[a]:
                    best[a], most[a] = k, margins[k] * rates[a]
            continue
        mean = square = np.float32(0)
        for a in range(CURVES):
            mean, square = mean + weights[a] * rates[a], square + weights[a] * rates[a] * rates[a]
        index = margins[k] * (mean + optimism * math.sqrt(abs(square - mean * mean)))
        if index > most[0]:
            best[0], most[0] = k, index
    if best.size == 1:
        return best[0], 1.0
    chances: Any = np.bincount(best, weights.astype(np.float64))
    drawn = pick(chances, uniform(stream, number) * chances.sum())
    return drawn, chances[drawn] / chances.sum()
