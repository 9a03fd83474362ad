"""Who beat whom, and how often."""

from typing import NamedTuple

import numpy as np

from hannan.errors import InputError
from hannan.numerics.arrays import Flags, Floats
from hannan.text import quoted

MOST_AGENTS = 2000


class Battles(NamedTuple):
    names: tuple[str, ...]
    wins: Floats  # of the row over the column
    ties: Floats  # the same on both sides of the diagonal
    source: str
    is_counted: bool = True  # or else only the rates are known, and the counts are nominal
    notes: tuple[str, ...] = ()  # on how they were read

    @property
    def counts(self) -> Floats:
        return self.wins + self.wins.T + self.ties

    @property
    def scores(self) -> Floats:
        """A tie is half a win for each."""
        return self.wins + self.ties / 2

    @property
    def margins(self) -> Floats:
        """The share of their battles that the row wins, less the share that it loses. NaN if they never met."""
        counts = self.counts
        margins = np.divide(self.wins - self.wins.T, counts, out=np.full_like(counts, np.nan), where=counts > 0)
        np.fill_diagonal(margins, 0)
        return margins

    def resampled(self, random: np.random.Generator) -> "Battles":
        """The Poisson bootstrap: each battle comes a random number of times, once on average."""
        ties = random.poisson(np.triu(self.ties)).astype(np.float64)
        return self._replace(wins=random.poisson(self.wins).astype(np.float64), ties=ties + ties.T)

    def check_comparable(self) -> None:
        if len(self.names) < 2:
            raise InputError(f"{self.source} has no battle between two different agents.")
        if not (is_linked := reachable(self.counts > 0)).all():
            fewer, more = sorted((np.array(self.names, object)[side] for side in (is_linked, ~is_linked)), key=len)
            raise InputError(
                f"{self.source}: no battle links {quoted(fewer, 5)} to {quoted(more, 5)}, so they cannot be compared. "
                "Add one, or rank each group by itself."
            )


def check_agent_count(source: str, count: int) -> None:
    if count > MOST_AGENTS:
        raise InputError(
            f"{source} has {count:,} agents, and the limit is {MOST_AGENTS:,}. Keep those that matter most."
        )


def reachable(edges: Flags) -> Flags:
    """The nodes to which there is a path from the first."""
    seen = frontier = np.arange(len(edges)) == 0
    while frontier.any():
        frontier = edges[frontier].any(0) & ~seen
        seen = seen | frontier
    return seen  # type: ignore[no-any-return]
