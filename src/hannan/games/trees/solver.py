"""Solve a sequence form: regret minimisation, and then a linear programme once that would finish sooner."""

import math
from collections.abc import Generator
from time import perf_counter
from typing import NamedTuple

import numpy as np

from hannan.games.search import ROUNDING, WORK_BETWEEN_PAUSES, Attempt, Attempts, Progress, Search, search
from hannan.games.trees import cfr, programme, pruning
from hannan.games.trees.cfr import BEST, SMOOTH, VALUE
from hannan.games.trees.sequence_form import SequenceForm, Side
from hannan.games.trees.tree import Tree
from hannan.numerics.arrays import Codes, Flags, Floats

CFR, PROGRAMME = "counterfactual regret minimisation", "sequence-form linear programme"

_CHECKS = 6  # the rounds between two checks are this fraction of all so far
_WORTH_PRUNING = 20  # rounds between checks; restricting a game costs about half as many
_PRUNING_START = 150_000  # what it costs in any case
_FIRST_REVIEW = 256  # the round at which a programme is first considered; then each time the rounds have doubled
_RARE = 0.1  # a programme leaves out the actions that were played for less than this many rounds
_FLOOR = 0.01  # an action stays in contention while its average probability is above this share of the gap


class Plans(NamedTuple):
    """A plan for each player, and what each concedes to a best reply. The gap is the sum of the two."""

    plans: tuple[Floats, ...]
    concessions: tuple[float, ...]


def solve_tree(tree: Tree, target: float, seconds: float = math.inf, progress: Progress | None = None) -> Search:
    """Where extreme payoffs make the range a poor yardstick, go on to `target` of `tree.scale`, which is smaller."""
    ratio = tree.scale / tree.range
    found = search(
        _minimax(tree.form, target, seconds), target, seconds, progress and (lambda gap: progress(gap * ratio))
    )
    best = found.best._replace(gap=found.best.gap * ratio)
    is_reached = found.stopped == "stalled" and best.gap <= max(target, ROUNDING)
    return Search(best, [gap * ratio for gap in found.history], "reached" if is_reached else found.stopped)


def _minimax(form: SequenceForm, target: float, seconds: float) -> Attempts:
    """Ever better `Plans`."""
    deadline, solver = perf_counter() + seconds, _Solver(form)
    review, gap_before, has_programmed = _FIRST_REVIEW // 2, math.inf, False
    while True:
        yield from solver.advance()
        yield solver.attempt(CFR)
        if solver.rounds < review:
            continue
        if has_programmed and solver.gap > gap_before / 2:
            return
        # The gap tends to fall as a power of the rounds, which says how much more work the target will take.
        power = min(max(math.log2(gap_before / solver.gap), 0.25), 2)
        ahead = solver.spent * ((solver.gap / max(target, ROUNDING)) ** (1 / power) - 1)
        if not has_programmed and gap_before < math.inf:
            has_programmed = yield from solver.finish(min(ahead, 2 * solver.spent), deadline)
        review, gap_before = 2 * solver.rounds, solver.gap


class _Solver:
    """The gap is a term in one plan plus a term in the other, so each player keeps their own best."""

    def __init__(self, form: SequenceForm) -> None:
        self.form, self.states = form, [cfr.new_state(side.treeplex) for side in form.sides]
        self.work, self.rounds, self.spent = form.work, 0, 0.0
        self.records, self.average_gap, self.gap = [math.inf, math.inf], math.inf, math.inf

    def advance(self) -> Generator[None, None, None]:
        """Play up to the next check, and make it."""
        start = self.rounds
        self.rounds = stop = start + max(4, start // _CHECKS) if start else 1
        if (stop - start - _WORTH_PRUNING) * self.work < _PRUNING_START:
            yield from self._play(self.form, self.work, self.states, start, stop)
        else:
            game = self.form.restricted([self._contenders(player) for player in range(2)])
            parts = [cfr.new_state(side.treeplex) for side in game.sides]
            for state, moved, part in zip(self.states, game.places, parts, strict=True):
                pruning.gather(state, moved, part)
            yield from self._play(game, game.work, parts, start, stop)
            for side, state, moved, part in zip(self.form.sides, self.states, game.places, parts, strict=True):
                pruning.scatter(side.treeplex, state, moved, part, start, stop)
            self.spent += _WORTH_PRUNING / 2 * self.work + _PRUNING_START
        (one, two), (x, y) = self.form.sides, self.states
        self.records[0], first = cfr.certify(one, x, two, y[VALUE], self.records[0])
        self.records[1], second = cfr.certify(two, y, one, x[VALUE], self.records[1])
        self.average_gap = max(first + second, 0.0)

    def finish(self, budget: float, deadline: float) -> Generator[Attempt | None, None, bool]:
        """Solve the whole programme if it is within the budget, and say whether it was.

        Or else, if that is within it, find each player's safest plan among the actions now played.
        """
        everything = [np.ones(side.treeplex.size, np.bool_) for side in self.form.sides]
        if is_whole := programme.cost(self.form) <= budget:
            games = [(self.form.restricted(everything), [0, 1])]
            safe = list(map(_without_penalties, self.form.sides))
            if not all(mask.all() for mask in safe):
                games.insert(0, (self.form.restricted(safe), [0, 1]))
        else:
            games = [
                (self.form.restricted([self._support(0), everything[1]]), [0]),
                (self.form.restricted([everything[0], self._support(1)]), [1]),
            ]
            if sum(programme.cost(game) for game, _ in games) > budget:
                return False
        for game, players in games:
            if plans := (yield from programme.optimal_plans(game, max(deadline - perf_counter(), 0.0))):
                for player in players:
                    self._consider(player, plans[player], game.places[player])
            yield self.attempt(PROGRAMME)
        return is_whole

    def attempt(self, method: str) -> Attempt | None:
        """The best plans, if they have improved."""
        if (gap := max(self.records[0] + self.records[1], 0.0)) >= self.gap:
            return None
        self.gap, (x, y) = gap, self.states
        return Attempt(gap, Plans((x[BEST].copy(), y[BEST].copy()), tuple(self.records)), method)

    def _play(
        self, game: SequenceForm, work: int, states: list[Floats], start: int, stop: int
    ) -> Generator[None, None, None]:
        step = 1 + WORK_BETWEEN_PAUSES // (4 * work)
        for begin in range(start, stop, step):
            if begin > start:
                yield None
            cfr.play_rounds(game.sides[0], states[0], game.sides[1], states[1], begin, min(begin + step, stop))
        self.spent += (stop - start) * work

    def _contenders(self, player: int) -> Flags:
        treeplex = self.form.sides[player].treeplex
        return pruning.contenders(treeplex, self.states[player], _FLOOR * self.average_gap, self.average_gap)

    def _support(self, player: int) -> Flags:
        return pruning.support(self.form.sides[player].treeplex, self.states[player][SMOOTH], _RARE / self.rounds)

    def _consider(self, player: int, plan: Floats, moved: Codes) -> None:
        """A programme's plan meets its constraints only nearly, so the plan of its policy is what is checked."""
        side, other = self.form.sides[player], self.form.sides[1 - player]
        trial, record = cfr.state_playing(side.treeplex, np.append(plan, 0.0)[moved]), self.records[player]
        conceded, _ = cfr.certify(side, trial, other, np.empty(other.treeplex.size), record)
        if conceded < record:
            self.states[player][BEST], self.records[player] = trial[BEST], conceded


def _without_penalties(side: Side) -> Flags:
    """Leave out the places that pay more than the scale, beside which HiGHS would take other payoffs for zero."""
    is_safe = np.ones(side.treeplex.size)
    is_safe[np.searchsorted(side.starts, np.flatnonzero(side.amounts > 1), "right") - 1] = 0
    is_safe[0] = 1
    return pruning.support(side.treeplex, is_safe, 0.5)
