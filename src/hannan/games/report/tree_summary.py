"""A tree's equilibrium in words, for the terminal and the page."""

from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from typing import NamedTuple

import numpy as np

from hannan.games.report.summary import (
    CONCEPT_NAMES,
    as_sentence,
    cut,
    found_or_not,
    gap_and_method,
    mix_in_words,
    more,
    share,
    to_known_digits,
)
from hannan.games.trees.solution import TreeSolution
from hannan.report.summary import as_notes, screen
from hannan.text import columns, listing, number, printable

_MOST_LINES = 12
_MOST_ADVISED = 3
_LONGEST_NAME = 300
_LEAST_SHOWN = 5e-5
_VAGUE = 0.01  # bounds wider than this share of a usual payoff say little about the value


class Choice(NamedTuple):
    """What a player does at one information set."""

    name: str
    reach: float
    played: list[tuple[str, float]]  # the actions whose probabilities would show


def summary(solution: TreeSolution) -> str:
    opening = [
        f"{solution.game.source}: {solution.game.description}.",
        f"{heading(solution)}. {advice(solution)} {verdict(solution)}",
        *(f"{term}: {text}" for term, text in certificate(solution).items()),
        *as_notes(notes(solution)),
    ]
    return screen(opening, *(_strategy(solution, player) for player in range(2)))


def _strategy(solution: TreeSolution, player: int) -> list[str]:
    shown = choices(solution, player, _MOST_LINES)
    if not shown:
        return []
    mixes = [listing([f"{printable(cut(action))} {share(p)}" for action, p in each.played], 5) for each in shown]
    rest = more(solution.reach[player].size - len(shown), "information set")
    if all(cut(each.name) == each.name for each in shown):
        lines = columns([[called(solution, player), "reached"], *([each.name, share(each.reach)] for each in shown)])
        return [*(f"{line}   {mix}" for line, mix in zip(lines, ["plays", *mixes], strict=True)), *rest]
    lines = [called(solution, player)]
    for each, mix in zip(shown, mixes, strict=True):  # long names often differ only at their ends
        lines += [each.name[:_LONGEST_NAME], f"    reached {share(each.reach)}; plays {mix}"]
    return [*lines, *rest]


def choices(solution: TreeSolution, player: int, most: int) -> list[Choice]:
    """The information sets that come up most often, in the tree's order."""
    reach, widths = solution.reach[player], solution.game.sequences[player].widths
    sets, ends, shown = list(solution.game.infosets[player].items()), widths.cumsum(), []
    for i in np.sort(np.argsort(-reach.round(9), kind="stable")[:most]):
        name, actions = sets[i]
        probabilities = solution.probabilities[player][ends[i] - widths[i] : ends[i]].tolist()
        least = min(_LEAST_SHOWN, max(probabilities))
        played = [(action, p) for action, p in zip(actions, probabilities, strict=True) if p >= least]
        shown.append(Choice(name, float(reach[i]), sorted(played, key=lambda pair: -round(pair[1], 4))))
    return shown


def heading(solution: TreeSolution) -> str:
    return found_or_not(solution, CONCEPT_NAMES["nash"])


def advice(solution: TreeSolution) -> str:
    """What the first player who moves does in the situations that come up most often."""
    for player in range(2):
        if shown := [each for each in choices(solution, player, _MOST_ADVISED) if each.reach >= _LEAST_SHOWN]:
            moves = [f"{mix_in_words(each.played, len(each.played))} at “{cut(each.name)}”" for each in shown]
            return as_sentence(solution, f"{called(solution, player)} plays {'; '.join(moves)}")
    return "No move of either player comes up."


def verdict(solution: TreeSolution) -> str:
    whose = f"to {called(solution, 0)}"
    if not solution.reached:
        return f"The best answer so far pays {value(solution)} {whose}."
    if _is_vague(solution):
        return f"The value of the game is between {' and '.join(bounds(solution))} {whose}."
    return f"The value of the game is {value(solution)} {whose}."


def value(solution: TreeSolution) -> str:
    return to_known_digits(
        [solution.value], solution.game.scale, solution.gap * solution.game.range / solution.game.scale
    )[0]


def bounds(solution: TreeSolution) -> list[str]:
    """Rounded outwards, to enough digits that they differ."""
    low, high = (Decimal(f"{end:.14g}") for end in solution.bounds)
    digits = max(6, max(abs(low), abs(high)).adjusted() - (high - low).adjusted() + 2) if low < high else 14
    ends = Context(digits, ROUND_FLOOR).plus(low), Context(digits, ROUND_CEILING).plus(high)
    return [f"{float(end) + 0.0:,.14g}" for end in ends]


def called(solution: TreeSolution, player: int) -> str:
    name = cut(solution.players[player])
    return f"player {name}" if name.isdecimal() else name


def certificate(solution: TreeSolution) -> dict[str, str]:
    one, two, (low, high) = called(solution, 0), called(solution, 1), bounds(solution)
    return {"Bounds": f"{one} is sure of {low}, and {two} concedes at most {high}.", **gap_and_method(solution)}


def notes(solution: TreeSolution) -> list[str]:
    if not (solution.reached and _is_vague(solution)):
        return []
    return [
        f"The payoffs span {number(solution.game.range)}, so this gap leaves a usual payoff of "
        f"{number(solution.game.usual_payoff)} in doubt. The value is known only to within its bounds."
    ]


def _is_vague(solution: TreeSolution) -> bool:
    return solution.gap * solution.game.range > _VAGUE * solution.game.usual_payoff
