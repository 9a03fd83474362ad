"""Our best reply to a known mixture of the opponent's: the weights whose expected loss is nearest the target."""

from collections.abc import Callable
from time import monotonic
from typing import NamedTuple

import numpy as np

from hannan.numerics.arrays import Floats
from hannan.numerics.simplex import project_to_simplex
from hannan.numerics.vector import TINY

_STEPS_PER_CHECK = 4


class Effort(NamedTuple):
    """Stop once the distance is within `slack` of the least possible or of `floor`, or steps or time run out."""

    slack: float
    floor: float
    steps: int
    deadline: float


def best_replies(
    losses: Floats, nearest: Callable[[Floats], Floats], start: Floats, effort: Effort
) -> tuple[Floats, Floats]:
    """Weights, and the distance they leave, for many cases at once. `losses` has axes (case, our action, coordinate).

    It is accelerated projected gradient descent on half the squared distance, restarted when it overshoots.
    """
    weights, distances = start.copy(), np.empty(len(start))
    means = losses.mean(1)
    centred = losses - means[:, None]  # on the simplex the mean drops out, which allows a longer step
    cases, point, ahead, runs = np.arange(len(start)), start, start, np.zeros((len(start), 1))
    steps = 1 / (np.linalg.norm(centred, 2, (1, 2))[:, None] ** 2 + TINY)

    def slopes(at: Floats) -> tuple[Floats, Floats]:
        loss = means + (at[:, None] @ centred)[:, 0]
        normal = loss - nearest(loss)
        return (centred @ normal[..., None])[..., 0], np.linalg.norm(normal, axis=1)

    for _ in range(effort.steps // _STEPS_PER_CHECK):
        slope, distance = slopes(point)
        weights[cases], distances[cases] = point, distance
        room = np.vecdot(slope, point) - slope.min(1)  # over the distance, this is the most that it could still fall
        going = (distance > effort.floor + effort.slack) & (room > effort.slack * distance)
        if not going.any() or monotonic() > effort.deadline:
            break
        cases, point, ahead, runs, steps, means, centred = (
            values[going] for values in (cases, point, ahead, runs, steps, means, centred)
        )
        for _ in range(_STEPS_PER_CHECK):
            moved = project_to_simplex(ahead - steps * slopes(ahead)[0])
            moved /= moved.sum(1, keepdims=True)
            runs = (runs + 1) * (np.vecdot(ahead - moved, moved - point) <= 0)[:, None]
            point, ahead = moved, moved + runs / (runs + 3) * (moved - point)
    return weights, distances
