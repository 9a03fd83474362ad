"""The course of a run of any length, in a fixed amount of memory."""

from typing import NamedTuple

import numpy as np

from hannan.numerics.arrays import Floats, Integers
from hannan.numerics.compiled import method
from hannan.numerics.vector import fill

_PAGES = 256


class BinnedTrace(NamedTuple):
    """Each page holds a count of rounds and the sums of three figures. When all are full, neighbours merge."""

    pages: Floats
    place: Integers  # the current page, and how many rounds a page holds

    @staticmethod
    def start() -> "BinnedTrace":
        return BinnedTrace(np.zeros((_PAGES, 4)), np.array([0, 1]))

    @method
    def add(self, first: float, second: float, third: float) -> None:
        pages, place = self.pages, self.place
        if pages[place[0], 0] >= place[1]:
            place[0] += 1
        if place[0] == _PAGES:
            place[0], place[1] = _PAGES // 2, 2 * place[1]
            for page in range(_PAGES // 2):
                for field in range(pages.shape[1]):
                    pages[page, field] = pages[2 * page, field] + pages[2 * page + 1, field]
            for page in range(_PAGES // 2, _PAGES):
                fill(pages[page], 0.0)
        sums = pages[place[0]]
        sums[0], sums[1], sums[2], sums[3] = sums[0] + 1, sums[1] + first, sums[2] + second, sums[3] + third

    def is_sound(self) -> bool:
        return bool(0 <= self.place[0] < _PAGES)

    def columns(self) -> Floats:
        """The count and then each figure, as rows, over the pages in use."""
        return self.pages[self.pages[:, 0] > 0].T
