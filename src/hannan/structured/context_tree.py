"""Sequence prediction by weighing every context tree at once."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hannan.errors import InputError
from hannan.numerics.arrays import Floats
from hannan.numerics.checked import checked_floats
from hannan.numerics.compiled import Kernel, inline
from hannan.numerics.machine import unsigned
from hannan.numerics.threads import Locked, locked
from hannan.structured.best_tree import best_tree

MOST_DEPTH = 24
_BITS_PER_CALL = 1 << 20  # compiled code cannot be interrupted, so it returns this often
_ODDS, _SHIFTS = 2, 3  # a node holds these after its counts of zeros and of ones
_SHIFT, _EXTREME, _DECISIVE = 2.0**200, 2.0**300, 2.0**100

Bits = NDArray[np.uint8]


class ContextTree(Locked):
    """Context-tree weighting: predicts a bit from the `depth` before it, which start as zeros.

    It is Hedge with log loss over all trees of that depth or less, with a Krichevsky–Trofimov estimator at each leaf.
    Against any tree with Γ nodes above the full depth, and any probabilities at its s ≤ T leaves, the code is longer
    by at most Γ + Σ (½ log₂ n + 1) ≤ Γ + s(½ log₂(T/s) + 1) bits, summing over the leaves that saw n > 0 bits.
    Memory is 64 × 2^depth bytes, however long the stream.

    Parameters
    ----------
    depth
        The length of the longest context, from 0 to 24.

    Examples
    --------
    >>> model = ContextTree(2)
    >>> predictions = model.run("01" * 50)
    >>> model.predict() < 0.02, model.code_length <= model.bound
    (True, True)
    """

    def __init__(self, depth: int) -> None:
        if not (isinstance(depth, int | np.integer) and 0 <= depth <= MOST_DEPTH):
            raise InputError(f"The depth must be a whole number from 0 to {MOST_DEPTH}, not {depth!r}.")
        self._depth = int(depth)
        self.rounds = 0
        self.code_length = 0.0
        """−log₂ of the probability given to the bits so far."""
        self._context = 0  # the latest bit is the lowest
        self._nodes = np.zeros((2 << self._depth, 4))  # the context c of length d is at 2^d + c
        self._bind()

    def _bind(self) -> None:
        tree = self._nodes, self._depth, self._context
        self._compiled = _predict.bind(*tree), _code.bind(*tree, np.zeros(0, np.uint8), np.zeros(0))

    @property
    def depth(self) -> int:
        return self._depth

    def predict(self) -> float:
        """The probability that the next bit is one."""
        predict, _ = self._compiled
        with self._lock:
            return predict(self._nodes, self._depth, self._context)

    def update(self, bit: int) -> None:
        """Learn the next bit."""
        self._take(_as_bits([bit]), np.zeros(0))

    def run(self, bits: ArrayLike) -> Floats:
        """Predict and then learn each bit in turn, and return the predictions.

        `bits` holds zeros and ones, or is text such as "0110", or bytes, each read from its highest bit.
        """
        checked = _as_bits(bits)
        predictions = np.empty(checked.size)
        self._take(checked, predictions)
        return predictions

    @property
    @locked
    def bound(self) -> float:
        """The theorem's limit on `code_length`, through the tree that makes it least."""
        return best_tree(self._nodes[:, :_ODDS], self._depth)[0]

    @property
    @locked
    def tree(self) -> dict[str, float]:
        """That tree's contexts, oldest bit first, each with the share of ones after it. Unseen ones are left out."""
        leaves = best_tree(self._nodes[:, :_ODDS], self._depth)[1]
        zeros, ones = self._nodes[leaves, :_ODDS].T
        return {f"{leaf:b}"[1:]: share for leaf, share in zip(leaves, (ones / (zeros + ones)).tolist(), strict=True)}

    @locked
    def _take(self, bits: Bits, predictions: Floats) -> None:
        _, code = self._compiled
        for first in range(0, bits.size, _BITS_PER_CALL):
            part = slice(first, first + _BITS_PER_CALL)
            self._context, length = code(self._nodes, self._depth, self._context, bits[part], predictions[part])
            self.code_length += length
            self.rounds += bits[part].size


class KrichevskyTrofimov(ContextTree):
    """Predicts (ones + ½) / (n + 1). Its code is at most ½ log₂ n + 1 bits longer than the best constant's.

    Examples
    --------
    >>> from hannan import structured
    >>> coder = structured.KrichevskyTrofimov()
    >>> coder.update(1)
    >>> coder.predict()
    0.75
    """

    def __init__(self) -> None:
        super().__init__(0)


def _as_bits(bits: ArrayLike) -> Bits:
    if isinstance(bits, bytes | bytearray):
        return np.unpackbits(np.frombuffer(bits, np.uint8))
    if isinstance(bits, str):
        values: NDArray[np.generic] = np.frombuffer(bits.encode("ascii", "replace"), np.uint8) - np.uint8(ord("0"))
    elif isinstance(bits, np.ndarray) and bits.dtype.kind in "biu":
        values = np.asarray(bits)  # a mask would hide values from the check below
    else:
        values = checked_floats(bits, "The bits", finite=False)
    if values.ndim != 1:
        raise InputError(f"The bits must be one sequence, not an array of shape {values.shape}.")
    if (wrong := (values != 0) & (values != 1)).any():
        at = int(wrong.argmax())
        found = repr(bits[at]) if isinstance(bits, str) else f"{values[at]:g}"
        raise InputError(f"Bit {at} is {found}, not 0 or 1. To code bytes, pass a bytes object.")
    return (values == 1).view(np.uint8)  # type: ignore[no-any-return]


@Kernel
def _predict(nodes: Floats, depth: int, context: int) -> float:
    return _probability(nodes, depth, context, 1, False)


@Kernel
def _code(nodes: Floats, depth: int, context: int, bits: Bits, predictions: Floats) -> tuple[int, float]:
    length = 0.0
    for t in range(bits.size):
        probability = _probability(nodes, depth, context, bits[t], True)
        length -= math.log2(probability)
        context = (2 * context + bits[t]) & ((1 << depth) - 1)
        if predictions.size:
            predictions[t] = probability if bits[t] else 1 - probability
    return context, length


@inline
def _probability(nodes: Floats, depth: int, context: int, bit: int, learning: bool) -> float:
    """Mix the estimates along the context, from its full length up to the root.

    A node's odds are those of its own estimator against its children's mixture. They start at one, stored as zero.
    """
    mixed = 0.0
    for length in range(depth, -1, -1):
        node = nodes[unsigned((1 << length) + (context & ((1 << length) - 1)))]
        own = (node[unsigned(bit)] + 0.5) / (node[0] + node[1] + 1)
        below, odds = mixed if length < depth else own, node[_ODDS] or 1.0
        trust = 1 / (1 + odds)
        mixed = trust * below + trust * odds * own
        if learning:
            node[unsigned(bit)] += 1
            _store_odds(node, odds * own / below)
    return mixed


@inline
def _store_odds(node: Floats, odds: float) -> None:
    """Store odds that may overflow, by counting factors of `_SHIFT` separately. The rest still decides the mixture."""
    if odds > (_EXTREME if node[_SHIFTS] >= 0 else 1 / _DECISIVE):
        odds /= _SHIFT
        node[_SHIFTS] += 1
    elif odds < (1 / _EXTREME if node[_SHIFTS] <= 0 else _DECISIVE):
        odds *= _SHIFT
        node[_SHIFTS] -= 1
    node[_ODDS] = odds
