"""Zero-sum games too large to write down, by the double oracle method.

Solve the game between the actions found so far, add each side's best reply, and repeat. A reply to any strategy
also shows exactly what that strategy guarantees, which gives the gap. Plain double oracle swings from one extreme
strategy to another, so replies are also sought to a blend with the strategy whose guarantee is best so far.

McMahan, Gordon and Blum (2003), "Planning in the presence of cost functions controlled by an adversary", ICML.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Generator, Hashable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hannan.errors import InputError
from hannan.games.game import Game
from hannan.games.search import ROUNDING, Attempt, Attempts
from hannan.games.zero_sum import minimax
from hannan.numerics.arrays import Floats, as_floats

Reply = Callable[[list[Any], Floats], Hashable]

CAUTION = 0.9  # the safest strategy's share of a blend
PATIENCE = 20  # rounds for which an action may go unplayed before it leaves the subgame
_LEAST_WEIGHT = 1e-12
_TOLERANCE = 1e-7  # of the range, for rounding in a user's functions


@dataclass(frozen=True)
class BestResponses:
    """A zero-sum game by three functions. Actions are any hashable values, and rows maximise.

    Parameters
    ----------
    payoffs
        `payoffs(rows, columns)` gives the matrix between two lists of actions.
    best_row, best_column
        Given the other side's actions and their probabilities, each gives an exactly best reply.
    first_row
        Any row action.
    span
        The payoff range. Without it the gap is a share of the range seen, which can only overstate it.

    Examples
    --------
    >>> import hannan
    >>> pennies = hannan.games.BestResponses(
    ...     payoffs=lambda rows, columns: [[row == column for column in columns] for row in rows],
    ...     best_row=lambda columns, q: columns[q.argmax()],
    ...     best_column=lambda rows, p: 1 - rows[p.argmax()],
    ...     first_row=0,
    ... )
    >>> hannan.solve(pennies).value
    0.5
    """

    payoffs: Callable[[list[Any], list[Any]], ArrayLike]
    best_row: Reply
    best_column: Reply
    first_row: Hashable
    span: float | None = None

    def between(self, rows: list[Any], columns: list[Any]) -> Floats:
        """`payoffs`, checked."""
        block = as_floats(self.payoffs(rows, columns))
        if block.shape != (len(rows), len(columns)) or not np.isfinite(block).all():
            raise InputError(
                f"`payoffs` must give finite numbers, a row for each of {len(rows)} row actions and a column for each "
                f"of {len(columns)} column actions. It gave shape {block.shape}, from {block.min()} to {block.max()}."
            )
        return block


class Mix(NamedTuple):
    """A strategy over the actions that it plays, and the least that it earns its player."""

    actions: list[Any]
    probabilities: Floats
    guarantee: float = -math.inf


def double_oracle(game: BestResponses, target: float) -> Attempts:
    """Ever better pairs of `Mix`es."""
    if not (game.span is None or 0 < game.span < math.inf):
        raise InputError(f"`span` is the greatest payoff less the least, so it must be above 0, not {game.span}.")
    subgame, safest, strategies = _Subgame(game), [Mix([], np.zeros(0))] * 2, (np.ones(1), np.ones(1))
    while True:
        replies: tuple[list[Any], list[Any]] = [], []
        for side, strategy in enumerate(strategies):
            reply, plain = _best_reply(game, side, _mix(dict(zip(subgame.actions[side], strategy, strict=True))))
            _check_reply(plain.guarantee, subgame.guarantee(side, strategy), subgame.span)
            cautious_reply, blend = _best_reply(game, side, _blend(plain, safest[side]))
            replies[1 - side].extend([reply, cautious_reply])
            safest[side] = max(plain, blend, safest[side], key=attrgetter("guarantee"))
        grew = subgame.renew(strategies, replies)
        floor, ceiling = safest[0].guarantee, -safest[1].guarantee
        _check_reply(floor, ceiling, subgame.span)
        yield Attempt(max(ceiling - floor, 0.0) / subgame.span, tuple(safest), "double oracle")
        if not grew:
            return
        strategies = yield from subgame.solve(max(target / 4, ROUNDING))


def _mix(weights: dict[Any, float]) -> Mix:
    kept = {action: weight for action, weight in weights.items() if weight > _LEAST_WEIGHT}
    return Mix(list(kept), np.array(list(kept.values())) / sum(kept.values()))


def _blend(latest: Mix, safest: Mix) -> Mix:
    weights: defaultdict[Any, float] = defaultdict(float)
    for mix, share in ((latest, 1 - CAUTION), (safest, CAUTION)):
        for action, probability in zip(mix.actions, mix.probabilities, strict=True):
            weights[action] += share * probability
    return _mix(weights)


def _best_reply(game: BestResponses, side: int, mix: Mix) -> tuple[Hashable, Mix]:
    """The other side's best reply, and `mix` with its guarantee."""
    best_reply = game.best_row if side else game.best_column
    reply = best_reply(mix.actions, mix.probabilities)
    earned = -game.between([reply], mix.actions)[0] if side else game.between(mix.actions, [reply])[:, 0]
    return reply, mix._replace(guarantee=float(earned @ mix.probabilities))


def _check_reply(guarantee: float, attainable: float, span: float) -> None:
    if guarantee - attainable > _TOLERANCE * max(span, abs(guarantee)):
        raise InputError(
            "`best_row` or `best_column` gave a reply that is not the best: an action seen earlier does better by "
            f"{guarantee - attainable:g}. Rows maximise the payoffs, and columns minimise them."
        )


class _Subgame:
    """The actions in contention, and the payoffs between them."""

    def __init__(self, game: BestResponses) -> None:
        self.actions = [[game.first_row], [game.best_column([game.first_row], np.ones(1))]]
        self._game, self._entries = game, game.between(*self.actions)
        self._idle, self._patience = [np.zeros(1), np.zeros(1)], float(PATIENCE)
        self._low = self._high = float(self._entries[0, 0])

    @property
    def span(self) -> float:
        return self._game.span or self._high - self._low or 1.0

    def guarantee(self, side: int, strategy: Floats) -> float:
        """The least that a strategy earns its player against the actions here."""
        return float((-self._entries @ strategy if side else strategy @ self._entries).min())

    def renew(self, strategies: Sequence[Floats], replies: Sequence[list[Any]]) -> bool:
        """Drop the actions long unplayed, add the replies, and say whether any of those was new."""
        grew = False
        self._patience += 0.02  # so that no cycle of dropping and adding can last
        for side in range(2):
            idle = (self._idle[side] + 1) * (strategies[side] == 0)
            kept = np.flatnonzero(idle <= self._patience)
            actions = [self.actions[side][i] for i in kept]
            new = [reply for reply in dict.fromkeys(replies[side]) if reply not in actions]
            self._entries = self._entries.take(kept, side)
            if new:
                block = self._game.between(*((self.actions[0], new) if side else (new, self.actions[1])))
                self._entries, grew = np.concatenate([self._entries, block], side), True
                self._low, self._high = min(self._low, float(block.min())), max(self._high, float(block.max()))
            self.actions[side], self._idle[side] = actions + new, np.append(idle[kept], np.zeros(len(new)))
        return grew

    def solve(self, target: float) -> Generator[None, None, tuple[Floats, Floats]]:
        best = Attempt(math.inf, None, "")
        for attempt in minimax(Game(self._entries).matrix, target):
            if attempt and attempt.gap < best.gap:
                best = attempt
            if best.gap <= target:
                break
            yield None
        return best.answer  # type: ignore[no-any-return]
