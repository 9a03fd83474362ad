"""Random draws that depend only on a seed and a round's number, so that a resumed run repeats an unbroken one."""

import numpy as np

from hannan.errors import InputError
from hannan.numerics.arrays import Floats
from hannan.numerics.compiled import inline


def checked_seed(seed: int | None) -> int:
    """`seed`, or a fresh one from the system if it is None."""
    if seed is None:
        return int(np.random.default_rng().integers(2**53))
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise InputError(f"The seed must be a whole number from 0 up, not {seed!r}.")
    return int(seed)


def stream_of(seed: int) -> int:
    """The starting state of the generator for a seed. Neighbouring seeds start far apart."""
    return int(np.random.default_rng(seed).integers(2**63))


@inline
def uniform(stream: int, number: int) -> float:
    """Draw `number` of a stream, in [0, 1), by SplitMix64 (Steele, Lea and Flood, 2014)."""
    bits = np.uint64(stream) + np.uint64(number) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53


@inline
def pick(weights: Floats, draw: float) -> int:
    """Sample an index by inverse transform. `draw` is uniform from zero to the sum of the weights."""
    picked = 0
    for i in range(weights.size):
        if weights[i] > 0 and draw >= 0:
            picked, draw = i, draw - weights[i]
    return picked
