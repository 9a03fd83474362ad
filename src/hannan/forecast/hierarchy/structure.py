"""Which series are parts of which."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hannan.errors import InputError
from hannan.numerics.arrays import Codes, Flags, count, last_rows, rank_rows
from hannan.tables import Text
from hannan.tables.keys import KEY_SEPARATOR, show_key

SUM_MARKS = ("", "all", "total")


@dataclass(frozen=True)
class Hierarchy:
    """Either the `columns` among a series' keys in which a mark stands for a sum, or each sum's `parts` by name."""

    keys: tuple[str, ...]  # the columns that tell series apart
    columns: tuple[str, ...] = ()
    parts: dict[str, list[str]] | None = None

    def containment(self, series: NDArray[np.object_]) -> Any:
        """A sparse matrix with a one wherever the row's series contains the column's."""
        cells = KEY_SEPARATOR.join(series.tolist()).split(KEY_SEPARATOR)
        keys = [Text.of(cells[k :: len(self.keys)]) for k in range(len(self.keys))]
        if self.parts is not None:
            return _by_name(keys, self.parts)
        levels = [keys[self.keys.index(name)] for name in self.columns]
        marked = [key.spread(np.isin([label.casefold() for label in key.labels], SUM_MARKS), True) for key in levels]
        codes = [np.where(is_sum, -1, key.codes) + 1 for key, is_sum in zip(levels, marked, strict=True)]
        others = [key.codes + 1 for name, key in zip(self.keys, keys, strict=True) if name not in self.columns]
        scope = _scope(rank_rows(*codes), others)
        if count(nodes := rank_rows(scope, *codes)) < series.size:
            twin = last_rows(nodes)[nodes]
            first = int((twin != np.arange(series.size)).argmax())
            raise InputError(
                f"{show_key(series[first])!r} and {show_key(series[twin[first]])!r} both stand for the same sum. "
                "Mark it in one way: an empty key, ALL or Total."
            )
        return _by_keys(scope, codes, np.array(marked))


def _scope(nodes: Codes, others: list[Codes]) -> Codes:
    """Another key may part the table into hierarchies, as a measure does, or name each series again, as an id does."""
    needed, size = sorted(others, key=count, reverse=True), count(rank_rows(nodes, *others))
    for key in list(needed):
        rest = [other for other in needed if other is not key]
        if count(rank_rows(nodes, *rest)) == size:
            needed = rest
    return rank_rows(np.zeros_like(nodes), *needed)


def _by_keys(scope: Codes, codes: list[Codes], marked: Flags) -> Any:
    """A sum contains the series that agree with all the keys that it states, so groupings may cross."""
    size, levels = scope.size, rank_rows(*marked.astype(np.int32))
    sums, parts = [], []
    for level, example in enumerate(last_rows(levels)):
        stated = ~marked[:, example]
        if stated.all():
            continue
        groups = rank_rows(scope, *(key for key, is_stated in zip(codes, stated, strict=True) if is_stated))
        owner = np.full(count(groups), -1)
        owner[groups[levels == level]] = np.flatnonzero(levels == level)
        parts.append(np.flatnonzero((owner[groups] >= 0) & (levels != level)))
        sums.append(owner[groups[parts[-1]]])
    return _ones(sums, parts, size)


def _by_name(keys: list[Text], parts: dict[str, list[str]]) -> Any:
    known = {*parts, *(name for names in parts.values() for name in names)}
    ids = max(keys, key=lambda key: len(known.intersection(key.labels)))
    scope = _scope(ids.codes + 1, [key.codes + 1 for key in keys if key is not ids])
    code_of = {label: code for code, label in enumerate(ids.labels)}
    pairs = [(code_of[s], code_of[p]) for s, own in parts.items() if s in code_of for p in own if p in code_of]
    series = np.full((count(scope), ids.labels.size), -1)
    series[scope, ids.codes] = np.arange(scope.size)
    sums, members = series[:, np.array(pairs, np.int64).reshape(-1, 2)].reshape(-1, 2).T
    both = (sums >= 0) & (members >= 0)
    return _ones([sums[both]], [members[both]], scope.size)


def _ones(rows: list[NDArray[Any]], columns: list[NDArray[Any]], size: int) -> Any:
    from scipy.sparse import csr_array

    at = tuple(np.concatenate([np.zeros(0, np.int32), *axis], dtype=np.int32) for axis in (rows, columns))
    return csr_array((np.ones(at[0].size), at), shape=(size, size))
