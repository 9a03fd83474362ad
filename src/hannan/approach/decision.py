"""Whether a target is approachable, with a proof either way."""

import math
from dataclasses import dataclass
from time import monotonic

import numpy as np
from numpy.typing import ArrayLike

from hannan.approach.partition import Partition
from hannan.approach.replies import Effort, best_replies
from hannan.approach.targets import Halfspace, Target
from hannan.approach.vector_game import TableGame, VectorGame, check_pair
from hannan.approach.witness import Witness, against, climb, facing
from hannan.errors import InputError
from hannan.numerics.arrays import Floats

MOST_COLUMNS = 64
MOST_BYTES = 500_000_000
_PROBES, _CLIMBERS = 64, 3
_MOST_STEPS = 4000
_UNLIKE = 100  # the ratio of two coordinates' widths past which the search suffers


@dataclass(frozen=True)
class Decision:
    """The distance from the target that the opponent can force in the long run is from `lower` to `upper`.

    `approachable` is False if `witness` proves it above zero, True if it is proved to be at most `tolerance`, and
    None if neither could be proved.
    """

    approachable: bool | None
    lower: float
    upper: float
    tolerance: float
    witness: Witness | None
    method: str

    def __bool__(self) -> bool:
        raise TypeError("A decision may be yes, no or open. Read its `approachable`.")

    def __str__(self) -> str:
        if self.approachable:
            return f"Approachable to within {self.upper:.3g} ({self.method})."
        if self.witness:
            mixture = self.witness.mixture
            named = f"the mixture {mixture.round(3).tolist()}" if mixture.size <= 8 else "the witness's mixture"
            return (
                f"Not approachable: {named} forces a distance of "
                f"{self.lower:.3g}, and none forces more than {self.upper:.3g} ({self.method})."
            )
        return (
            f"Undecided: no mixture was found that forces a distance, but one of up to {self.upper:.3g} "
            f"is not ruled out ({self.method})."
        )


def decide(
    losses: ArrayLike, target: Target, tolerance: float | None = None, max_seconds: float = 10.0, tight: bool = False
) -> Decision:
    """Decide whether the average loss can be steered to `target`, whatever the opponent does.

    By Blackwell's theorem, the distance that the opponent can force is the largest, over their mixtures, that our best
    reply leaves. The work of finding it grows exponentially with the number of the opponent's actions.

    Parameters
    ----------
    losses
        An array with the axes (our action, their action, coordinate).
    target
        A closed convex set, such as a `Box` or a `Ball`.
    tolerance
        The distance that counts as zero. By default, 1% of the narrowest coordinate's radius about its mean.
    max_seconds
        After this long, the answer may be left undecided.
    tight
        Go on after a "no", until the distance that can be forced is known to within the tolerance.

    Examples
    --------
    >>> from hannan.approach import Ball
    >>> pennies = [[1, -1], [-1, 1]]
    >>> decide(pennies, Ball([0], 0.1)).approachable, decide(pennies, Ball([0.5], 0.1)).approachable
    (True, False)
    """
    if isinstance(losses, VectorGame):
        raise InputError("decide needs a table of losses, with the axes (our action, their action, coordinate).")
    game = TableGame(losses)
    check_pair(game, target)
    size = game.radius + float(np.linalg.norm(game.centre))
    noise = 1e-7 * math.sqrt(size * max(game.radius, 1e-8 * size))  # a shorter normal's direction is mostly rounding
    finest, widths = 10 * noise, _widths(game)
    if not ((tolerance is None or finest <= tolerance < np.inf) and max_seconds > 0):
        raise InputError(f"For these losses the tolerance must be at least {finest:.2g}, and max_seconds above 0.")
    if tolerance is None:  # not raised to `finest`, which grows with the widest coordinate
        tolerance = float(widths.min()) / 100 or finest

    search = _Search(game, target, widths, max(tolerance, finest), noise, max_seconds)
    method = search.exactly() or search.by_branching(tight)
    approachable = None
    if search.witness:
        approachable = False
    elif search.upper <= tolerance:
        approachable = True
    if approachable is None and widths.max() > _UNLIKE * widths.min():
        method += "; put the coordinates in comparable units"
    return Decision(approachable, search.lower, max(search.lower, search.upper), tolerance, search.witness, method)


def _widths(game: TableGame) -> Floats:
    """Each coordinate's radius about its mean. A constant coordinate gets its size or, if zero, the largest width."""
    radii, sizes = np.abs(game.table - game.centre).max((0, 1)), np.abs(game.centre)
    widths = np.where(radii > 1e-12 * sizes, radii, sizes)
    return np.where(widths > 0, widths, widths.max())


class _Search:
    """The best bounds so far. Each way of searching returns its own description."""

    def __init__(
        self, game: TableGame, target: Target, widths: Floats, tolerance: float, noise: float, seconds: float
    ) -> None:
        self._game, self._target = game, target
        steps = 2 * game.radius * np.random.default_rng(0).normal(size=(_PROBES, game.dimension))
        if widths.max() > _UNLIKE * widths.min():  # a normal must weigh narrow coordinates more, for them to count
            steps = np.vstack([steps, steps * widths.max() / np.maximum(widths, 1e-12 * widths.max())])
        self._probes = game.centre + steps
        target.nearest(self._probes)  # this may compile, which should not use up the time
        self._tolerance, self._noise, self._deadline = tolerance, noise, monotonic() + seconds
        self.witness: Witness | None = None
        self.upper = math.inf

    @property
    def lower(self) -> float:
        return self.witness.distance if self.witness else 0.0

    def exactly(self) -> str | None:
        game, target = self._game, self._target
        if game.is_circulant:
            self._offer(facing(game, target, game.centre, self._noise))
            self.upper = float(target.distance(game.centre))
            return "exact, from the mean of a circulant game"
        if isinstance(target, Halfspace):
            sides = [(target.normal, target.limit)]
        elif target.dimension == 1:
            sides = [(normal, target.support(normal)) for normal in (np.ones(1), -np.ones(1))]
        else:
            return None
        self.upper = 0.0
        for normal, offset in sides:
            self._offer(against(game, normal, offset))
            self.upper = max(self.upper, float((game.respond(normal) @ (game.table @ normal)).max() - offset))
        return "exact, from the value of a zero-sum game"

    def by_branching(self, tight: bool) -> str:
        def is_settled() -> bool:
            return self.upper <= self.lower + self._tolerance or (self.witness is not None and not tight)

        reply = self._try_one_reply()
        self._try_directions()
        if is_settled():
            return "local search, and one reply to every mixture"
        if (columns := self._game.table.shape[1]) > MOST_COLUMNS:
            return f"the opponent has {columns} actions, and branch and bound takes at most {MOST_COLUMNS}"
        cells = Partition(self._game.table, self._target, reply, self._effort())
        while True:
            mixture, distance = cells.hardest
            if distance > self.lower + self._tolerance / 3:
                self._climb(mixture)
            self.upper = min(self.upper, cells.bound)
            if is_settled():
                return f"branch and bound, {cells.count:,} cells"
            if monotonic() > self._deadline or cells.size > MOST_BYTES:
                short = "memory" if cells.size > MOST_BYTES else "time"
                return f"branch and bound over {columns} actions ran out of {short} at {cells.count:,} cells"
            cells.refine(self.lower + self._tolerance, self._effort())

    def _try_one_reply(self) -> Floats:
        """Look for weights that do well against every column at once. That settles a game of any size."""
        table, target = self._game.table, self._target
        rows = len(table)

        def nearest(stacked: Floats) -> Floats:
            return target.nearest(stacked.reshape(table.shape[1:])).reshape(stacked.shape)

        effort = self._effort()._replace(steps=200)
        reply: Floats = best_replies(table.reshape(1, rows, -1), nearest, np.full((1, rows), 1 / rows), effort)[0][0]
        self.upper = float(target.distance(np.tensordot(reply, table, 1)).max())
        return reply

    def _try_directions(self) -> None:
        """Test the halfspaces that face random points around the losses, and climb from the most promising."""
        found = []
        for point in self._probes:
            if witness := facing(self._game, self._target, point, self._noise):
                found.append(witness)
            if monotonic() > self._deadline:
                break
        for witness in sorted(found, key=lambda witness: -witness.distance)[:_CLIMBERS]:
            self._offer(witness)
            if monotonic() < self._deadline:
                self._climb(witness.mixture)

    def _climb(self, mixture: Floats) -> None:
        effort = Effort(self._tolerance / 100, 0.0, _MOST_STEPS, self._deadline)
        self._offer(climb(self._game, self._target, mixture, effort, self._noise))

    def _offer(self, witness: Witness | None) -> None:
        if witness and witness.distance > self.lower + self._noise:
            self.witness = witness

    def _effort(self) -> Effort:
        return Effort(self._tolerance / 4, self.lower, _MOST_STEPS, self._deadline)
