"""Catalogues of products, as each one's buyers' values from 0 to 1: a row for each product."""

import numpy as np

from benchmarks import buyers


def _each(draw):
    """`draw(rng, buyers)` makes one product."""
    return lambda rng, products, size: np.array([draw(rng, size) for _ in range(products)]).clip(0, 1)


def _lognormal(centre):
    return _each(lambda rng, size: rng.lognormal(np.log(centre(rng)), 0.3, size))


def _few_values(rng, size):
    values = rng.random(rng.integers(1, 5))
    return rng.choice(values, size, p=rng.dirichlet(np.ones(values.size)))


def _any_beta(rng, size):
    return rng.beta(*np.exp(rng.uniform(-0.5, 2.5, 2)), size) * (rng.random(size) < rng.choice([1, 0.5, 0.2]))


# The prior's constants were searched on these.
SEARCHED = {
    "alike": _lognormal(lambda _: 0.4),
    "similar": _lognormal(lambda rng: rng.lognormal(np.log(0.4), 0.2)),
    "three kinds": _lognormal(lambda rng: rng.choice([0.15, 0.4, 0.75])),
    "alike, bimodal": _each(buyers.SYNTHETIC["Bimodal"]),
    "few buy": _each(buyers.SYNTHETIC["Few buy"]),
    "unrelated, any level": _lognormal(lambda rng: rng.uniform(0.05, 0.95)),
    "unrelated, any shape": _each(_any_beta),
    "unrelated, few values": _each(_few_values),
    "unrelated, one value": _each(lambda rng, size: np.full(size, rng.random())),
}


def reported():
    """Real values, which chose nothing. A product is one of the four files, resampled, and perhaps scaled."""
    draws = [buyers.real(name) for name in buyers.FILES]

    def any_file(scale):
        return _each(lambda rng, size: draws[rng.integers(len(draws))](rng, size) * scale(rng))

    return {
        "Palm": _each(draws[0]),
        "Xbox, ±20%": _each(lambda rng, size: draws[1](rng, size) * rng.lognormal(0.5, 0.2)),
        "four kinds": any_file(lambda _: 1),
        "unrelated": any_file(lambda rng: np.exp(rng.uniform(-1.2, 1.2))),
    }
