"""The report on an equilibrium."""

from pathlib import Path

import numpy as np

from hannan.games.gaps import nash_gap
from hannan.games.report import summary as words
from hannan.games.search import ROUNDING
from hannan.games.solution import Solution
from hannan.report.markup import label
from hannan.report.parts import GREY, Block, Chart, Facts, Line, Page, Section, Table, TableCell, Tile, Tone
from hannan.text import counted

_MOST_ROWS = 300
_DIRECT_METHODS = ("simplex", "linear programme", "pure best responses")
GAP_MEANINGS = {
    "nash": "what the players, added together, could gain by switching to their best replies",
    "ce": "the most that a player could gain by replacing each recommendation with another action",
    "cce": "the most that a player could gain by ignoring the recommendations for one fixed action",
}


def game_page(solution: Solution, title: str | None = None) -> Page:
    tone: Tone = "good" if solution.reached else "unsure"
    sections = [] if solution.concept == "nash" else [_profiles(solution)]
    sections += [_actions(solution, player) for player in range(len(solution.players))]
    return Page(
        title or words.heading(solution),
        words.advice(solution),
        [*sections, _convergence(solution)],
        _tiles(solution, tone),
        words.notes(solution),
        tone,
        f"{Path(solution.game.source).name} · {words.description(solution)}",
        words.verdict(solution),
    )


def _tiles(solution: Solution, tone: Tone) -> list[Tile]:
    if solution.value is None:
        tiles = [Tile("Welfare", words.amount(solution, 0, sum(solution.payoffs)), "the sum of the payoffs")]
    else:
        whose = f"{words.called(solution, 0)} maximises"
        tiles = [
            Tile("Value" if solution.reached else "Payoff so far", words.amount(solution, 0, solution.value), whose)
        ]
    tiles.append(Tile("Gap", f"{solution.gap:.2g}", "of the payoff range", tone))
    if solution.concept != "nash":
        count = np.count_nonzero(solution.joint)
        return [*tiles, Tile("Profiles played", f"{count:,}", f"of {solution.joint.size:,}")]
    for player, (who, n) in enumerate(zip(solution.players, solution.game.shape, strict=True)):
        among = "actions" if solution.supports else f"of {counted(n, 'action')}"
        tiles.append(Tile(f"Played by {label(who, 24)}", f"{words.played(solution, player):,}", among))
    return tiles


def _profiles(solution: Solution) -> Section:
    profiles = solution.profiles(_MOST_ROWS)
    rows: list[list[TableCell | str]] = [[*actions, _probability(p, profiles[0][1])] for actions, p in profiles]
    note = "How often the mediator draws each profile." + _cut_short(int(np.count_nonzero(solution.joint)))
    return Section("Joint distribution", [note, Table([*solution.players, "Probability"], rows)])


def _actions(solution: Solution, player: int) -> Section:
    ranking, verb = solution.ranking(player, _MOST_ROWS), words.payoff_heading(solution, player)
    payoffs = [words.as_shown(solution, player, each.payoff) for each in ranking]
    costs = [solution.payoffs[player] - each.payoff for each in ranking]
    earned, lost = (map(TableCell, words.amounts(solution, player, values), values) for values in (payoffs, costs))
    likeliest = solution.marginals[player].max()
    rows: list[list[TableCell | str]] = [
        [each.action, _probability(each.probability, likeliest), *cells]
        for each, *cells in zip(ranking, earned, lost, strict=True)
    ]
    note = (
        f"Best first, {'with' if solution.game.is_head_to_head else 'by'} what each action {verb} "
        "if it is always played against this answer. "
        f"Its cost is how much worse that is than keeping to the answer.{_cut_short(solution.game.shape[player])}"
    )
    table = Table(["Action", "Probability", verb.capitalize(), "Cost"], rows)
    return Section(f"Actions of {words.called(solution, player)}", [note, table])


def _convergence(solution: Solution) -> Section:
    note, gaps = f"The gap is {GAP_MEANINGS[solution.concept]}.", solution.search.history
    if len(gaps) < 2 and solution.method in _DIRECT_METHODS:
        note += " This method goes straight to its answer, which is shown after uniform play."
        gaps = [_gap_of_uniform_play(solution), solution.gap]
    return Section("Convergence", [note, *gap_chart(gaps, solution.target), Facts(words.certificate(solution))])


def gap_chart(gaps: list[float], target: float) -> list[Block]:
    if len(gaps) < 2:
        return []
    data = {"x": np.arange(1.0, len(gaps) + 1), "gap": np.clip(gaps, ROUNDING, None)}
    data["target"] = np.full(len(gaps), max(target, ROUNDING))
    dots = 6 if len(gaps) < 60 else 0
    marks = [Line("gap", "Gap", width=2, dots=dots), Line("target", "Asked for", GREY, dashed=True)]
    return [Chart("Gap, as a share of the payoff range", marks, data, "Answer", log_y=True, height=240)]


def _gap_of_uniform_play(solution: Solution) -> float:
    """Against independent play every kind of deviation gains the same, so the Nash check serves all concepts."""
    check = nash_gap(solution.game, [np.full(n, 1 / n) for n in solution.game.shape])
    return check.gap if solution.concept == "nash" else float(max(check.gains / solution.game.ranges))


def _probability(probability: float, likeliest: float) -> TableCell:
    return TableCell(words.share(probability), probability, bar=probability / likeliest)


def _cut_short(count: int) -> str:
    return f" The first {_MOST_ROWS} of {count:,} are listed." if count > _MOST_ROWS else ""
