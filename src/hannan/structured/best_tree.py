"""The context tree with the shortest code for a stream, counting the cost of its shape and its probabilities."""

import numpy as np
from scipy.special import xlogy

from hannan.numerics.arrays import Floats, Integers


def best_tree(counts: Floats, depth: int) -> tuple[float, Integers]:
    """Its code length in bits, and those of its leaves that saw a bit. The context c of length d has row 2^d + c."""
    levels = [np.ones(1, np.int64)]
    for length in range(depth):
        parents = levels[-1][counts[levels[-1]].any(1)]
        levels.append(np.concatenate([parents + (1 << length), parents + (2 << length)]))

    bits, splits = np.zeros(0), []
    for length in range(depth, -1, -1):
        own = counts[levels[length]]
        seen, as_leaf = own.any(1), _leaf_bits(own)
        as_parent = np.full(len(own), np.inf)
        if length < depth:
            as_parent[seen] = bits.reshape(2, -1).sum(0)
        bits = np.minimum(as_leaf, as_parent) + (length < depth)
        splits.append((seen, as_parent < as_leaf))

    in_tree, leaves = np.ones(1, np.bool_), []
    for level, (seen, split) in zip(levels, reversed(splits), strict=True):
        leaves.append(level[in_tree & seen & ~split])
        in_tree = np.tile((in_tree & split)[seen], 2)
    return float(bits[0]), np.concatenate(leaves)


def _leaf_bits(counts: Floats) -> Floats:
    """The code length under the best constant probability, plus the Krichevsky–Trofimov estimator's regret bound."""
    n = counts.sum(1)
    best_constant = (xlogy(n, n) - xlogy(counts, counts).sum(1)) / np.log(2)
    return best_constant + np.log2(np.maximum(n, 1)) / 2 + (n > 0)  # type: ignore[no-any-return]
