"""The history of a run of any length, for charts, in a fixed amount of memory."""

from typing import NamedTuple

import numpy as np

from hannan.numerics.arrays import Floats, Integers
from hannan.numerics.compiled import method
from hannan.numerics.vector import fill

_BINS = 256


class BinnedTrace(NamedTuple):
    """Each bin holds a count of rounds and the sums of three figures. When all are full, neighbours merge in pairs."""

    bins: Floats
    cursor: Integers  # the index of the current bin, and how many rounds a bin holds

    @staticmethod
    def start() -> "BinnedTrace":
        return BinnedTrace(np.zeros((_BINS, 4)), np.array([0, 1]))

    @method
    def add(self, first: float, second: float, third: float) -> None:
        self.add_rounds(1.0, first, second, third)

    @method
    def add_rounds(self, rounds: float, first: float, second: float, third: float) -> None:
        """The figures are sums over these rounds."""
        bins, cursor = self.bins, self.cursor
        if bins[cursor[0], 0] >= cursor[1]:
            cursor[0] += 1
        if cursor[0] == _BINS:
            cursor[0], cursor[1] = _BINS // 2, 2 * cursor[1]
            for k in range(_BINS // 2):
                for field in range(bins.shape[1]):
                    bins[k, field] = bins[2 * k, field] + bins[2 * k + 1, field]
            for k in range(_BINS // 2, _BINS):
                fill(bins[k], 0.0)
        sums = bins[cursor[0]]
        sums[0], sums[1], sums[2], sums[3] = sums[0] + rounds, sums[1] + first, sums[2] + second, sums[3] + third

    def is_sound(self) -> bool:
        return bool(0 <= self.cursor[0] < _BINS)

    def columns(self) -> Floats:
        """The counts and then each figure's sums, as rows, over the bins in use."""
        return self.bins[self.bins[:, 0] > 0].T
