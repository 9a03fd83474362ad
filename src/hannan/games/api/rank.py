"""`hannan.rank`."""

from collections.abc import Callable, Sequence
from numbers import Integral, Real
from typing import Any

from hannan.errors import InputError
from hannan.files.read import files_among
from hannan.games.api.ranking import Ranking
from hannan.games.ranking.order import order_agents
from hannan.games.ranking.standings import LEAST_RESAMPLES, resample
from hannan.games.readers.battle_sources import as_battles
from hannan.games.search import checked_seconds
from hannan.numerics.draws import checked_seed

_MOST_RESAMPLES = 10_000


def rank(
    battles: Any,
    *,
    agents: str | Sequence[str] | None = None,
    winner: str | None = None,
    battles_per_pair: float | None = None,
    resamples: int = 200,
    seed: int = 0,
    max_seconds: float | None = None,
    progress: Callable[[float], None] | None = None,
) -> Ranking:
    """Rank agents by maximal lotteries, with Bradley–Terry ratings, intervals on the ranks, and cycles.

    Parameters
    ----------
    battles
        A path or a data frame: a log with `model_a`, `model_b` and `winner`, or with `wins_a` and `wins_b`; or a square
        table of win rates or of counts of wins, which may also be a matrix.
    agents, winner
        A log's two columns of agents and its column of winners, if they have unusual names.
    battles_per_pair
        How many battles lie behind each win rate. Without it, rates get no intervals.
    resamples, seed
        For the bootstrap. With 0 resamples there are no intervals.
    max_seconds
        After this much resampling, or Ctrl-C, the intervals come from the resamples so far, and `reached` is false.
    progress
        Called after each resample, with its share of them all.

    Examples
    --------
    >>> wins = [[0, 60, 20], [40, 0, 70], [80, 30, 0]]  # each beats the next, and the last the first
    >>> [(each.name, round(each.probability, 3)) for each in rank(wins).ranking]
    [('1', 0.5), ('0', 0.333), ('2', 0.167)]
    """
    if not (isinstance(resamples, Integral) and (resamples == 0 or LEAST_RESAMPLES <= resamples <= _MOST_RESAMPLES)):
        raise InputError(f"Ask for 0 resamples, or from {LEAST_RESAMPLES} to {_MOST_RESAMPLES:,}, not {resamples!r}.")
    if not (battles_per_pair is None or (isinstance(battles_per_pair, Real) and 1 <= float(battles_per_pair) <= 1e15)):
        raise InputError(f"The number of battles for each pair must be 1 or more, not {battles_per_pair!r}.")
    seconds, seed = checked_seconds(max_seconds), checked_seed(seed)
    read = as_battles(battles, agents, winner, battles_per_pair)
    read.check_comparable()
    order = order_agents(read)
    resampled = resample(read, resamples if read.is_counted else 0, seed, seconds, progress)
    return Ranking(read, order, resampled, files_among(battles))
