"""A ranking in words, for the terminal and the page."""

import math

import numpy as np

from hannan.games.ranking.cycles import Cycle
from hannan.games.ranking.ratings import has_maximum
from hannan.games.ranking.standings import COVERAGE, LEAST_RESAMPLES, Standing, Standings
from hannan.games.report.summary import STOPS, cut, more, share
from hannan.report.summary import as_notes, screen
from hannan.text import columns, counted, listing

INTERVAL = f"{COVERAGE:.0%} interval"

_MOST_LINES = 25
_MOST_CYCLES = 3
_FEW = 10  # battles between a pair


def summary(standings: Standings) -> str:
    opening = [
        f"{standings.battles.source}: {description(standings)}.",
        verdict(standings),
        *as_notes(notes(standings)),
    ]
    shown, is_counted = standings.ranking[:_MOST_LINES], standings.battles.is_counted
    table = {
        "agent": [cut(each.name) for each in shown],
        "rank": [str(each.rank) for each in shown],
        INTERVAL: [interval(each) for each in shown if has_intervals(standings)],
        "probability": [share(each.probability) for each in shown],
        "rating": [f"{each.rating:,.0f}" for each in shown],
        "battles": [f"{each.battles:,.0f}" for each in shown if is_counted],
    }
    lines = columns(list(zip(*([name, *cells] for name, cells in table.items() if cells), strict=True)))
    cycles = [f"  {in_words(cycle)}" for cycle in standings.cycles if cycle.beyond_chance is not False]
    rest = more(len(standings.ranking) - len(shown), "agent")
    return screen(opening, [*lines, *rest], [cycle_verdict(standings), *cycles[:_MOST_CYCLES]])


def description(standings: Standings) -> str:
    battles, (met, pairs) = standings.battles, pairs_met(standings)
    total = counted(round(battles.counts.sum() / 2), "battle") if battles.is_counted else "win rates"
    return f"{total} among {len(battles.names):,} agents; {met:,} of {counted(pairs, 'pair')} met"


def pairs_met(standings: Standings) -> tuple[int, int]:
    n = len(standings.battles.names)
    return int(np.count_nonzero(standings.battles.counts)) // 2, n * (n - 1) // 2


def verdict(standings: Standings) -> str:
    played = [each for each in standings.ranking if each.tier == 1]
    if len(played) > 1:
        mix = listing([f"{cut(each.name)} ({each.probability:.1%})" for each in played], 5)
        return f"No one agent beats all the others. No agent beats this mix, the maximal lottery: {mix}."
    first, rates = played[0], np.delete(standings.win_rates[0], 0)
    how = "beats every other" if (rates > 0.5).all() else "loses to no agent that it met"
    doubt = " With these battles, that could be chance." if (first.rank_high or 1) > 1 else ""
    return f"{cut(first.name)} comes first: it {how}.{doubt}"


def cycle_verdict(standings: Standings) -> str:
    if not standings.cycles:
        return "There are no cycles."
    if standings.cycles[0].beyond_chance is False:
        return f"There are cycles, but none is beyond chance. The surest: {in_words(standings.cycles[0])}"
    return "Cycles, which a single rating hides:"


def in_words(cycle: Cycle) -> str:
    first, *rest = map(cut, cycle.agents)
    links = [f"{name} ({rate:.1%})" for name, rate in zip([*rest, first], cycle.win_rates, strict=True)]
    return f"{first} beats {', which beats '.join(links)}."


def has_intervals(standings: Standings) -> bool:
    return standings.resamples >= LEAST_RESAMPLES


def interval(standing: Standing) -> str:
    low, high = standing.rank_low, standing.rank_high
    return str(low) if low == high else f"{low}–{high}"


def notes(standings: Standings) -> list[str]:
    battles, (met, pairs), said = standings.battles, pairs_met(standings), list(standings.battles.notes)
    if not standings.reached:
        result = "The intervals rest on those." if has_intervals(standings) else "That is too few for intervals."
        said.append(f"{STOPS[standings.stopped]} after {counted(standings.resamples, 'resample')}. {result}")
    if not battles.is_counted:
        said.append("Intervals need counts of battles. Give a log, or --battles-per-pair.")
    elif (few := _thin_record(standings)) < _FEW:
        said.append(
            f"A quarter of the leaders' pairs had {counted(few, 'battle')} or fewer, so the order is partly luck. "
            "The ratings pool all battles, and are steadier."
        )
    if met < pairs:
        said.append(f"For the {counted(pairs - met, 'pair')} that never met, the ratings predict the win rate.")
    if standings.copies:
        groups = "; ".join(listing(list(map(cut, names)), 4) for names in standings.copies[:3])
        said.append(f"These have the same results, so count as one agent and share its probability: {groups}.")
    if not has_maximum(battles.scores):
        said.append("Some agents never lost to the rest, so a weak prior keeps the ratings finite.")
    return said


def _thin_record(standings: Standings) -> int:
    counts = standings.battles.counts[standings.order.tiers == 0]
    return math.ceil(float(np.quantile(counts[counts > 0], 0.25, method="higher")))
