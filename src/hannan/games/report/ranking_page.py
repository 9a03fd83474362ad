"""The report on a ranking."""

import math
from pathlib import Path

from hannan.games.ranking.standings import Standing, Standings
from hannan.games.report import ranking_summary as words
from hannan.games.report.summary import share
from hannan.report.markup import label
from hannan.report.parts import Grid, Page, Section, Table, TableCell, Tile

_MOST_IN_GRID = 200
_CHANCE = {True: "yes", False: "no", None: "unknown"}


def ranking_page(standings: Standings, title: str | None = None) -> Page:
    ranking, (met, pairs) = standings.ranking, words.pairs_met(standings)
    played = sum(each.tier == 1 for each in ranking)
    tiles = [
        Tile("In the maximal lottery", f"{played:,}", f"of {len(ranking):,} agents"),
        Tile("Highest rating", label(max(ranking, key=lambda each: each.rating).name, 24), "Bradley–Terry"),
        Tile("Pairs that met", f"{met:,}", f"of {pairs:,}"),
    ]
    return Page(
        title or "Ranking",
        words.verdict(standings),
        [_order(standings), _win_rates(standings), _cycles(standings)],
        tiles,
        words.notes(standings),
        "" if standings.reached else "unsure",
        f"{Path(standings.battles.source).name} · {words.description(standings)}",
    )


def _order(standings: Standings) -> Section:
    ranking = standings.ranking
    table: dict[str, list[TableCell | str]] = {
        "Agent": [each.name for each in ranking],
        "Rank": [TableCell.number(each.rank) for each in ranking],
        words.INTERVAL: [_interval(each, len(ranking)) for each in ranking if words.has_intervals(standings)],
        "Probability": [TableCell(share(each.probability), each.probability, bar=each.probability) for each in ranking],
        "Tier": [TableCell.number(each.tier) for each in ranking],
        "Rating": [TableCell(f"{each.rating:,.0f}", each.rating) for each in ranking],
        "Battles": [TableCell(f"{each.battles:,.0f}", each.battles) for each in ranking if each.battles is not None],
    }
    table = {name: cells for name, cells in table.items() if cells}
    note = (
        "Tier 1 is the maximal lottery, the mix that no agent beats. Tier 2 is that of the agents who are left, and so "
        "on. Ratings are Bradley–Terry's, on the Elo scale."
    )
    if words.has_intervals(standings):
        note += f" The intervals are from {standings.resamples:,} resamples of the battles."
    return Section("Order", [note, Table(list(table), list(zip(*table.values(), strict=True)))])


def _interval(standing: Standing, agents: int) -> TableCell:
    low, high = standing.rank_low or 1, standing.rank_high or agents
    return TableCell(
        words.interval(standing), (low + high) / 2, bar=(high - low + 1) / agents, start=(low - 1) / agents
    )


def _win_rates(standings: Standings) -> Section:
    names = [each.name for each in standings.ranking[:_MOST_IN_GRID]]
    rates = standings.win_rates[:_MOST_IN_GRID, :_MOST_IN_GRID].copy()
    rates[range(len(names)), range(len(names))] = math.nan
    note = (
        "How often each row beats each column, in percent, with a tie as half a win. Blue is a winning record and "
        "orange a losing one, so orange above the diagonal goes against the order. A pair that never met is blank."
    )
    if len(names) < len(standings.ranking):
        note += f" The first {_MOST_IN_GRID} of {len(standings.ranking):,} agents are shown."
    return Section("Win matrix", [note, Grid(names, rates)])


def _cycles(standings: Standings) -> Section:
    if not standings.cycles:
        return Section("Cycles", [words.cycle_verdict(standings)])
    rows: list[list[TableCell | str]] = [
        [
            words.in_words(cycle),
            TableCell(f"{min(cycle.win_rates):.1%}", min(cycle.win_rates)),
            _CHANCE[cycle.beyond_chance],
        ]
        for cycle in standings.cycles
    ]
    note = (
        "No single rating can show these. The surest come first. One is beyond chance if each of its links is, "
        "allowing for the number of pairs that met."
    )
    return Section("Cycles", [note, Table(["Cycle", "Closest link", "Beyond chance"], rows)])
