"""Cycles, in which each agent beats the next and the last beats the first. No rating can show them."""

from bisect import bisect_left
from typing import Any, NamedTuple

import numpy as np

from hannan.games.ranking.battles import Battles
from hannan.numerics.arrays import Floats, Integers

_MOST_CYCLES = 10
_LEVEL = 0.05


class Cycle(NamedTuple):
    agents: tuple[str, ...]
    win_rates: tuple[float, ...]
    """Of each against the next."""
    beyond_chance: bool | None
    """Whether every link passes a sign test at 5% over the number of pairs that met. None if there are no counts."""


def strongest_cycles(battles: Battles, agents: Integers) -> list[Cycle]:
    """Among `agents`, those whose weakest links are surest. Each starts from whichever of its agents is first there."""
    wins, margins = (each[np.ix_(agents, agents)] for each in (battles.wins, battles.margins))
    leads = np.where(margins > 1e-12, (wins - wins.T) / np.sqrt((wins + wins.T).clip(1e-300)), 0.0)
    level = _LEVEL / max(int(np.triu(~np.isnan(margins), 1).sum()), 1)
    cycles: list[Cycle] = []
    while len(cycles) < _MOST_CYCLES and (path := _strongest_cycle(leads)):
        winners = np.roll(path, -int(np.argmin(path)))
        links = winners, np.roll(winners, -1)
        is_sure = bool(_sign_test(wins[links], wins.T[links]).max() < level) if battles.is_counted else None
        names = tuple(battles.names[agent] for agent in agents[winners])
        cycles.append(Cycle(names, tuple(((1 + margins[links]) / 2).tolist()), is_sure))
        leads[path[-1], path[0]] = 0
    return sorted(cycles, key=lambda cycle: not cycle.beyond_chance)


def _strongest_cycle(leads: Floats) -> list[int]:
    """A path that its weakest link closes into a cycle, or none."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import breadth_first_order, connected_components

    winners, losers = np.nonzero(leads)
    order = np.argsort(-leads[winners, losers], kind="stable")
    winners, losers = winners[order], losers[order]

    def strongest(count: int) -> Any:
        return csr_array((np.ones(count), (winners[:count], losers[:count])), leads.shape)

    def has_cycle(count: int) -> bool:
        return bool(connected_components(strongest(count), connection="strong")[0] < len(leads))

    last = bisect_left(range(1, winners.size + 1), True, key=has_cycle)
    if last == winners.size:
        return []
    _, previous = breadth_first_order(strongest(last), losers[last])
    path = [int(winners[last])]
    while path[-1] != losers[last]:
        path.append(int(previous[path[-1]]))
    return path[::-1]


def _sign_test(wins: Floats, losses: Floats) -> Floats:
    """The chance of at least so many wins, between equals."""
    from scipy.special import betainc

    return betainc(wins, losses + 1, 0.5)  # type: ignore[no-any-return]
