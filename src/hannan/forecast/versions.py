"""Outcomes that were revised after they came out, and a replay that uses each as it stood on the day."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hannan.forecast.combination import Combination
from hannan.forecast.drive import Progress
from hannan.forecast.engine import Engine, Issued
from hannan.forecast.panel import Panel
from hannan.forecast.setup import Setup
from hannan.numerics.arrays import Codes, Flags, Floats, Integers, count
from hannan.rules import Bound

_MOST_VALUES = 1e9  # forecasts that all the passes of a replay read between them, twice over
_FEWEST_PASSES = 4


class Versions(NamedTuple):
    """Every version of every outcome, in order of release."""

    outcome_of_row: Codes
    outcome: Codes
    released: Floats
    value: Floats

    def first_release(self) -> Floats:
        """For each row; infinite if it has no outcome."""
        first = np.full(count(self.outcome_of_row), np.inf)
        np.minimum.at(first, self.outcome, self.released)
        return first[self.outcome_of_row]

    def as_of(self, day: float) -> Floats:
        """Each row's outcome as it stood that day or, if it came out later, in its first version."""
        values, out = np.full(count(self.outcome_of_row), np.nan), self.released <= day
        out[np.unique(self.outcome, return_index=True)[1]] = True
        values[self.outcome[out]] = self.value[out]
        return values[self.outcome_of_row]


class ReplayedCombination(Combination):
    """Each round learns from the outcomes as they stood, and is scored against their latest versions."""

    def __init__(self, setup: Setup, panel: Panel, versions: Versions, progress: Progress | None) -> None:
        super().__init__(setup, panel, progress)
        self._versions = versions

    @cached_property
    def issued(self) -> Issued:
        whole = None
        for panel, rows, own in replay(self.panel, self._versions):
            made = Engine(self.setup).run(panel, keep_weights=True).issued
            whole = whole or made
            for name in Issued._fields:
                getattr(whole, name)[rows[own]] = getattr(made, name)[own]
        assert whole is not None
        return whole

    @cached_property
    def bound(self) -> Bound:
        return Bound(None, "the outcomes were revised after they were learned")


def replay(panel: Panel, versions: Versions) -> Iterator[tuple[Panel, Integers, Flags]]:
    """Panels to run from the start, latest first: each with its rows of `panel`, and which of those it forecasts.

    A revision changes what was learned, so each round needs a pass of its own. In a large hub only some rounds get
    one, and those between go without the newest revisions. None ever sees a later one.
    """
    issued, time = panel.clock.issued, panel.clock.time
    assert issued is not None
    days, released = np.unique(issued), versions.first_release()
    passes = min(days.size, max(_FEWEST_PASSES, int(_MOST_VALUES / panel.experts.size)))
    starts = days[np.linspace(0, days.size - 1, passes).round().astype(int)]
    is_live = np.isposinf(released[(issued == days[-1]) & (time > days[-1])]).all()
    for start, end in reversed(list(pairwise([*starts, np.inf]))):
        stood = panel  # today's round may use whatever has come out
        if start < days[-1] or not is_live:
            clock = panel.clock._replace(known=np.where(released <= start, time, np.maximum(released, time)))
            stood = replace(panel, outcomes=versions.as_of(start), clock=clock)
        rows = np.flatnonzero(issued < end)
        yield stood.take(rows), rows, issued[rows] >= start
