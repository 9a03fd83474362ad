"""Faulty feeds of outcomes, and what they cost once they are over."""

import numpy as np

import hannan

START, AFTER = 100, 30

# From the true outcomes, what the feed gives from `START` on.
FAULTS = {
    "sentinel -999": lambda y: np.full(y.size, -999.0),
    "sentinel 9999": lambda y: np.full(y.size, 9999.0),
    "sentinel -1": lambda y: np.full(y.size, -1.0),
    "zeros": lambda y: np.zeros(y.size),
    "stuck at the last value": lambda y: np.full(y.size, y[START - 1]),
    "stuck at another value": lambda y: np.full(y.size, 250.0),
    "tenfold": lambda y: 10 * y[START:],
    "a few sales": lambda y: np.arange(y.size) % 3,
}


def sound(seed, rounds=170):
    random = np.random.default_rng(seed)
    signal = 100 + random.normal(size=rounds).cumsum()
    return signal[:, None] + random.normal((0, 1, 0), (2, 3, 5), (rounds, 3)), signal + 2 * random.normal(size=rounds)


def after_fault(fault, rounds, seed):
    """RMSE in the rounds after the fault, over the mean's."""
    x, y = sound(seed)
    fed, end = y.copy(), START + rounds
    fed[START:end] = FAULTS[fault](y)[:rounds]
    errors = np.array([hannan.combine(x, fed).forecast, x.mean(1)]) - y
    ours, plain = np.sqrt((errors[:, end : end + AFTER] ** 2).mean(1))
    return ours / plain
