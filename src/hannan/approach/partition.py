"""Branch and bound over the opponent's mixtures, for a limit on the distance that any of them can force.

A cell of the partition is a simplex of mixtures qₖ, each with a reply pₖ. Answer Σ λₖqₖ by Σ λₖpₖ. The loss is then a
mixture of the points (ℓ(pₖ, qₗ) + ℓ(pₗ, qₖ)) / 2, and as the target is convex, it is no further away than the furthest
of them. That holds however poor the replies are, and where they vary smoothly it tightens with the square of the
cell's size.
"""

import numpy as np

from hannan.approach.replies import Effort, best_replies
from hannan.approach.targets import Target
from hannan.numerics.arrays import Floats, Integers

_NUMBERS_PER_BATCH = 1 << 20
_MOST_PER_BATCH = 1024
_LONG_ENOUGH = 0.3  # of the longest edge's square; splitting only the worst edge could leave slivers that never shrink


class Partition:
    """A partition of the opponent's mixtures. Cells whose bound is good enough are closed, and forgotten."""

    def __init__(self, table: Floats, target: Target, reply: Floats, effort: Effort) -> None:
        rows, columns, dimension = table.shape
        self._table, self._target = table, target
        self._pairs = np.array(np.triu_indices(columns))
        self._batch = min(1 + _NUMBERS_PER_BATCH // (columns * columns * rows * dimension), _MOST_PER_BATCH)
        self._mixtures, self._replies = np.zeros((0, columns)), np.zeros((0, rows))
        self._middles: dict[int, int] = {}
        self._closed = 0.0
        self._add_points(np.eye(columns), np.tile(reply, (columns, 1)), effort)
        self._corners = np.arange(columns)[None]
        self._bounds, self._edges = self._judge(self._corners)
        self.count = 1

    @property
    def bound(self) -> float:
        return float(self._bounds.max(initial=self._closed))

    @property
    def size(self) -> int:
        """Roughly, in bytes."""
        return 2 * (self._corners.nbytes + self._mixtures.nbytes + self._replies.nbytes) + 100 * len(self._middles)

    def refine(self, enough: float, effort: Effort) -> None:
        """Close the cells whose bound is at most `enough`, and halve the worst of the others."""
        is_open = self._bounds > enough
        self._closed = float(self._bounds[~is_open].max(initial=self._closed))
        places = np.flatnonzero(is_open)
        if places.size > self._batch:
            places = places[np.argpartition(-self._bounds[places], self._batch)]
        worst, rest = places[: self._batch], places[self._batch :]

        corners, ends = self._corners[worst], self._pairs[:, self._edges[worst]]
        cells = np.arange(worst.size)
        middles = self._halve(corners[cells, ends], effort)
        halves = np.stack([corners, corners])
        halves[0, cells, ends[0]] = halves[1, cells, ends[1]] = middles
        corners = halves.reshape(-1, corners.shape[1])
        bounds, edges = self._judge(corners)
        self._corners = np.concatenate([self._corners[rest], corners])
        self._bounds = np.append(self._bounds[rest], np.minimum(bounds, np.tile(self._bounds[worst], 2)))
        self._edges = np.append(self._edges[rest], edges)
        self.count += worst.size

    def _halve(self, ends: Integers, effort: Effort) -> list[int]:
        """The middle of each edge. Cells that share an edge share its middle."""
        keys = _edge_keys(ends).tolist()
        if new := sorted(set(keys).difference(self._middles)):
            self._middles.update({key: len(self._mixtures) + k for k, key in enumerate(new)})
            pairs = _edge_ends(np.array(new))
            self._add_points(self._mixtures[pairs].mean(0), self._replies[pairs].mean(0), effort)
        return [self._middles[key] for key in keys]

    def _add_points(self, mixtures: Floats, guesses: Floats, effort: Effort) -> None:
        replies, distances = best_replies(self._losses(mixtures), self._target.nearest, guesses, effort)
        self._mixtures, self._replies = np.vstack([self._mixtures, mixtures]), np.vstack([self._replies, replies])
        self.hardest: tuple[Floats, float] = mixtures[distances.argmax()], float(distances.max())
        """Of the mixtures added last, the one whose reply left the most distance, and that distance."""

    def _judge(self, corners: Integers) -> tuple[Floats, Integers]:
        """Each cell's bound, and the edge to halve next."""
        keys, places = np.unique(_edge_keys(corners[:, self._pairs].swapaxes(0, 1)).ravel(), return_inverse=True)
        ends = _edge_ends(keys)
        points, spots = np.unique(ends.ravel(), return_inverse=True)
        losses = self._losses(self._mixtures[points])[spots.reshape(ends.shape)]
        crossed = (self._replies[ends[::-1], None] @ losses).mean(0)[:, 0]
        distances = np.linalg.norm(crossed - self._target.nearest(crossed), axis=1)[places].reshape(len(corners), -1)
        squares = np.square(self._mixtures[ends[0]] - self._mixtures[ends[1]]).sum(1)[places].reshape(distances.shape)
        is_long = squares >= _LONG_ENOUGH * squares.max(1, keepdims=True)
        return distances.max(1), np.where(is_long, distances * squares + 1e-300 * squares, -1).argmax(1)

    def _losses(self, mixtures: Floats) -> Floats:
        return np.tensordot(mixtures, self._table, (1, 1))


def _edge_keys(ends: Integers) -> Integers:
    return ends.min(0) << 32 | ends.max(0)  # type: ignore[no-any-return]


def _edge_ends(keys: Integers) -> Integers:
    return np.stack([keys >> 32, keys & 0xFFFFFFFF])
