"""The report on a tree's equilibrium."""

from pathlib import Path

from hannan.games.report import tree_summary as words
from hannan.games.report.page import GAP_MEANINGS, gap_chart
from hannan.games.report.summary import share
from hannan.games.trees.solution import TreeSolution
from hannan.report.parts import Facts, Mix, Page, Section, Table, TableCell, Tile, Tone

_MOST_SETS = 1000


def tree_page(solution: TreeSolution, title: str | None = None) -> Page:
    tone: Tone = "good" if solution.reached else "unsure"
    tiles = [
        Tile(
            "Value" if solution.reached else "Payoff so far", words.value(solution), f"to {words.called(solution, 0)}"
        ),
        Tile("Gap", f"{solution.gap:.2g}", "of the payoff range", tone),
        Tile("Nodes", f"{solution.game.nodes.parent.size:,}"),
        Tile("Information sets", f"{sum(own.size for own in solution.reach):,}", "of both players"),
    ]
    convergence = [
        f"The gap is {GAP_MEANINGS['nash']}.",
        *gap_chart(solution.search.history, solution.target),
        Facts(words.certificate(solution)),
    ]
    return Page(
        title or words.heading(solution),
        words.advice(solution),
        [_strategy(solution, 0), _strategy(solution, 1), Section("Convergence", convergence)],
        tiles,
        words.notes(solution),
        tone,
        f"{Path(solution.game.source).name} · {solution.game.description}",
        words.verdict(solution),
    )


def _strategy(solution: TreeSolution, player: int) -> Section:
    title, count = f"Strategy of {words.called(solution, player)}", solution.reach[player].size
    if not count:
        return Section(title, ["This player never moves."])
    rows: list[list[TableCell | Mix | str]] = [
        [each.name, TableCell(share(each.reach), each.reach), Mix([(name, share(p), p) for name, p in each.played])]
        for each in words.choices(solution, player, _MOST_SETS)
    ]
    note = "What is played at each information set, and how often that comes up when both keep to this answer."
    if count > _MOST_SETS:
        note += f" The likeliest {_MOST_SETS:,} of {count:,} are listed."
    return Section(title, [note, Table(["Information set", "Reached", "Plays"], rows)])
