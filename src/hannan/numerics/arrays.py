"""Array types, and dense numbering of keys. Importing this does not load the compiler."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Codes = NDArray[np.int32]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]


def as_floats(values: ArrayLike) -> Floats:
    """`values` in the one form that kernels are compiled for, copied only if it is not that already."""
    return np.require(values, np.float64, ["C", "ALIGNED", "WRITEABLE", "ENSUREARRAY"])


def rank(keys: NDArray[Any]) -> Codes:
    """Number the distinct keys 0, 1, … in increasing order."""
    if not keys.size:
        return np.zeros(0, np.int32)
    if (keys[1:] >= keys[:-1]).all():
        ranks = np.zeros(keys.size, np.int32)
        np.cumsum(keys[1:] > keys[:-1], out=ranks[1:])
        return ranks
    if keys.dtype.kind == "i" and keys.min() >= 0 and keys.max() < 4 * keys.size:
        present = np.zeros(int(keys.max()) + 1, np.bool_)
        present[keys] = True
        return (np.cumsum(present, dtype=np.int32) - 1)[keys]  # type: ignore[no-any-return]
    ordered = np.sort(keys)
    starts = np.append(True, ordered[1:] > ordered[:-1])
    if np.count_nonzero(starts) < 2**16:  # the search stays in cache, and beats sorting the rows
        return np.searchsorted(ordered[starts], keys).astype(np.int32)
    ranks = np.empty(keys.size, np.int32)
    ranks[np.argsort(keys)] = np.cumsum(starts, dtype=np.int32) - 1
    return ranks


def rank_pairs(major: Codes, minor: Codes) -> Codes:
    """Number the distinct pairs of non-negative codes, ordered by `major` and then by `minor`."""
    if count(major) == 1:
        return rank(minor)
    return rank(major.astype(np.int64) * count(minor) + minor)


def rank_rows(first: Floats | Codes, *others: Floats | Codes | None) -> Codes:
    """Number the distinct combinations of several keys, skipping those that are `None`."""
    codes = rank(first)
    for keys in others:
        if keys is not None and keys.size and keys.min() < keys.max():
            codes = rank_pairs(codes, rank(keys))
    return codes


def occurrence(codes: Codes) -> Codes:
    """For each row, how many earlier rows have the same code."""
    return rank_within(codes, np.arange(codes.size, dtype=np.int32))


def count(codes: Codes) -> int:
    """The number of groups, given each row's group code."""
    return int(codes.max(initial=-1)) + 1


def last_rows(codes: Codes) -> Integers:
    """The index of the last row of each group."""
    rows = np.zeros(count(codes), np.int64)
    rows[codes] = np.arange(codes.size)
    return rows


def rank_within(groups: Codes, codes: Codes) -> Codes:
    """Number the distinct `codes` of each group from 0."""
    pairs = rank_pairs(groups, codes)
    first = np.searchsorted(groups[last_rows(pairs)], np.arange(count(groups))).astype(np.int32)
    return pairs - first[groups]


def fingerprints(columns: Iterable[Floats], rows: int) -> Codes:
    """Number the rows by a hash of their bits, which is far quicker than sorting by each column."""
    mixed = np.zeros(rows, np.uint64)
    for column in columns:
        mixed = (mixed ^ (mixed >> np.uint64(29)) ^ column.view(np.uint64)) * np.uint64(0x9E3779B97F4A7C15)
    return rank(mixed.view(np.int64))
