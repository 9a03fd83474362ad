"""An equilibrium in words, for the terminal and the page."""

import math
from collections.abc import Sequence

import numpy as np

from hannan.games.search import ROUNDING, Searched
from hannan.games.solution import Solution
from hannan.report.summary import as_notes, screen
from hannan.text import columns, counted, listing, number

CONCEPT_NAMES = {"nash": "Nash equilibrium", "ce": "correlated equilibrium", "cce": "coarse correlated equilibrium"}
STOPS = {"out of time": "Time ran out", "interrupted": "Interrupted", "stalled": "The solver could get no closer"}
_MOST_LINES = 12
_MOST_NAMED = 4  # in a sentence
_LONGEST_LABEL = 40


def summary(solution: Solution) -> str:
    opening = [
        f"{solution.game.source}: {description(solution)}.",
        f"{heading(solution)}. {advice(solution)} {verdict(solution)}",
        *(f"{term}: {text}" for term, text in certificate(solution).items()),
        *as_notes(notes(solution)),
    ]
    if solution.concept != "nash":
        return screen(opening, _profiles(solution))
    return screen(opening, *(_actions(solution, player) for player in range(len(solution.players))))


def _profiles(solution: Solution) -> list[str]:
    rows = [[*map(cut, actions), share(p)] for actions, p in solution.profiles(_MOST_LINES)]
    header = [*map(cut, solution.players), "probability"]
    return [*columns([header, *rows]), *more(int(np.count_nonzero(solution.joint)) - len(rows), "profile")]


def _actions(solution: Solution, player: int) -> list[str]:
    ranking = solution.ranking(player, max(_MOST_LINES, min(played(solution, player), 2 * _MOST_LINES)))
    payoffs = amounts(solution, player, [as_shown(solution, player, each.payoff) for each in ranking])
    rows = [[cut(each.action), share(each.probability), text] for each, text in zip(ranking, payoffs, strict=True)]
    header = [cut(solution.players[player]), "probability", payoff_heading(solution, player)]
    return [*columns([header, *rows]), *more(solution.game.shape[player] - len(rows), "action")]


def description(solution: Solution) -> str:
    game, total = solution.game, solution.game.constant_sum
    kind = "general-sum"
    if total is not None:
        kind = f"constant-sum ({number(total)})" if total else "zero-sum"
    if solution.supports:
        return f"{kind}, given by best responses"
    return f"{len(game.shape)} players, {' × '.join(f'{n:,}' for n in game.shape)} actions, {kind}"


def heading(solution: Solution) -> str:
    return found_or_not(solution, CONCEPT_NAMES[solution.concept] + (" of best welfare" if solution.welfare else ""))


def found_or_not(solution: Searched, name: str) -> str:
    return name[0].upper() + name[1:] if solution.reached else f"{STOPS[solution.stopped]}: no {name} yet"


def advice(solution: Solution) -> str:
    """What to play, in a sentence."""
    if solution.concept != "nash":
        profiles = [(f"({listing(list(map(cut, actions)))})", p) for actions, p in solution.profiles(_MOST_NAMED)]
        clauses = [f"the mediator recommends {mix_in_words(profiles, int(np.count_nonzero(solution.joint)))}"]
    else:
        mixes = [_own_mix(solution, player) for player in range(len(solution.players))]
        clauses = [f"{called(solution, player)} plays {mix}" for player, mix in enumerate(mixes[:_MOST_NAMED])]
        if len(set(mixes)) == 1:
            clauses = [f"each player plays {mixes[0]}"]
    return as_sentence(solution, "; ".join(clauses))


def as_sentence(solution: Searched, play: str) -> str:
    return f"{play[0].upper()}{play[1:]}." if solution.reached else f"So far, {play}."


def _own_mix(solution: Solution, player: int) -> str:
    probabilities, count = solution.marginals[player], played(solution, player)
    likeliest = np.argsort(-probabilities.round(4), kind="stable")[: min(count, _MOST_NAMED)]
    return mix_in_words([(solution.actions[player][i], probabilities[i]) for i in likeliest], count)


def mix_in_words(likeliest: Sequence[tuple[str, float]], count: int) -> str:
    """The first few of the `count` choices that are played."""
    named = [(f"action {name}" if name.isdecimal() else cut(name), p) for name, p in likeliest[:_MOST_NAMED]]
    if count == 1 or share(named[0][1]) == share(1):
        return f"{named[0][0]} every time"
    parts = [f"{name} ({share(p)})" for name, p in named]
    if count > len(parts):
        parts.append(f"{count - len(parts):,} more")
    return f"a mix of {', '.join(parts[:-1])} and {parts[-1]}"


def verdict(solution: Solution) -> str:
    earned = [f"{amount(solution, p, payoff)} to {called(solution, p)}" for p, payoff in enumerate(solution.payoffs)]
    if solution.value is None:
        return f"The expected payoffs are {listing(earned)}."
    return f"The value of the game is {earned[0]}." if solution.reached else f"The best answer so far pays {earned[0]}."


def called(solution: Solution, player: int) -> str:
    name = cut(solution.players[player])
    return f"the {name} player" if name in ("row", "column") else name


def certificate(solution: Solution) -> dict[str, str]:
    return {"Aims": who_maximises(solution), **gap_and_method(solution)}


def gap_and_method(solution: Searched) -> dict[str, str]:
    asked = f"{'within' if solution.gap <= solution.target else 'above'} the {solution.target:g} asked for"
    if solution.target < solution.gap <= ROUNDING:
        asked = "which is zero but for rounding"
    return {"Gap": f"{solution.gap:.2g} of the payoff range, {asked}.", "Method": f"{solution.method}."}


def who_maximises(solution: Solution) -> str:
    if not solution.game.is_matrix:
        return "each player maximises their own payoff."
    return f"{called(solution, 0)} maximises the payoffs, and {called(solution, 1)} minimises them."


def notes(solution: Solution) -> list[str]:
    said = []
    if solution.concept != "nash" and solution.value is None:
        said.append("A mediator draws a profile and tells each player only their own action. It need not be Nash.")
    if solution.welfare and not solution.reached and solution.method != "linear programme":
        said.append("This answer was found before the search for the best welfare had finished.")
    if solution.concept == "nash" and solution.value is None:
        said.append("A general-sum game may have other Nash equilibria, with other payoffs.")
    square = solution.game.square
    if solution.game.is_head_to_head and solution.concept == "nash":
        said.append("Below the best, the order is that of `hannan rank`, which also gives ratings and cycles.")
    elif square is not None and not square.diagonal().any() and square.min() >= 0 and (square != square.T).any():
        said.append("If these are counts of wins, and not payoffs, this answer is wrong for them: use `hannan rank`.")
    return said


def payoff_heading(solution: Solution, player: int) -> str:
    """A matrix's columns are shown in the matrix's own terms, so that a win rate is never negative."""
    return "concedes" if solution.game.is_matrix and player else "earns"


def as_shown(solution: Solution, player: int, payoff: float) -> float:
    return -payoff if payoff_heading(solution, player) == "concedes" else payoff


def amount(solution: Solution, player: int, payoff: float) -> str:
    return amounts(solution, player, [payoff])[0]


def amounts(solution: Solution, player: int, payoffs: list[float]) -> list[str]:
    return to_known_digits(payoffs, float(solution.game.ranges[player]), solution.gap)


def to_known_digits(payoffs: list[float], span: float, gap: float) -> list[str]:
    """To one number of decimals: enough to tell them apart, but none that the gap leaves in doubt."""
    doubt = span * min(max(gap, 1e-12), 1e-4)
    decimals = -math.ceil(math.log10(max(doubt, min(max(map(abs, payoffs)), span) / 1e5)))
    rounded = [round(payoff, decimals) + 0.0 for payoff in payoffs]
    if decimals > 12 or max(map(abs, payoffs)) > 1e15:
        return [f"{payoff:.15g}" for payoff in rounded]
    needed = next(places for places in range(13) if all(round(payoff, places) == payoff for payoff in rounded))
    return [f"{payoff:,.{needed}f}" for payoff in rounded]


def share(probability: float) -> str:
    if not probability:
        return "-"
    return "<0.01%" if probability < 5e-5 else f"{probability:.2%}"


def played(solution: Solution, player: int) -> int:
    return int(np.count_nonzero(solution.marginals[player]))


def cut(label: str) -> str:
    return label if len(label) <= _LONGEST_LABEL else label[: _LONGEST_LABEL - 1] + "…"


def more(count: int, noun: str) -> list[str]:
    return [f"… and {counted(count, f'more {noun}')}"] if count else []
