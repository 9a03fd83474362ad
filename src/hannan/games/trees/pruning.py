"""Play a stretch of rounds on only the actions that are still in contention, which are often a tenth of all."""

import numpy as np

from hannan.games.trees.cfr import MEAN, PLAN, POLICY, REGRET, SMOOTH, VALUE, averaging_rate
from hannan.games.trees.treeplex import Treeplex
from hannan.numerics.arrays import Codes, Flags, Floats
from hannan.numerics.machine import larger, unsigned
from hannan.numerics.quick import QuickKernel
from hannan.numerics.vector import HUGE


@QuickKernel
def contenders(treeplex: Treeplex, state: Floats, floor: float, margin: float) -> Flags:
    """The places that are played now, or above `floor` on average, or come within `margin` of a best reply."""
    blocks, values = treeplex.blocks, state[VALUE]
    kept, shortfalls = np.zeros(treeplex.size, np.bool_), np.empty(treeplex.size)
    kept[0], shortfalls[0] = True, 0.0
    for block in range(len(blocks)):
        first, width, count, sets = blocks[block, 0], blocks[block, 1], blocks[block, 2], blocks[block, 3]
        for i in range(count):
            parent, best = treeplex.parents[unsigned(sets + i)], -HUGE
            if not kept[parent]:
                continue
            for action in range(width):
                best = larger(best, values[unsigned(first + action * count + i)])
            for action in range(width):
                place = unsigned(first + action * count + i)
                shortfalls[place] = shortfalls[parent] + best - values[place]
                is_played = (state[POLICY, place] > 0) | (state[REGRET, place] > 0) | (state[SMOOTH, place] > floor)
                kept[place] = is_played | (shortfalls[place] <= margin)
    return kept


@QuickKernel
def support(treeplex: Treeplex, plan: Floats, floor: float) -> Flags:
    """The places above `floor`, and the likeliest action of each set that they lead to."""
    blocks, kept = treeplex.blocks, plan > floor
    for block in range(len(blocks)):
        first, width, count, sets = blocks[block, 0], blocks[block, 1], blocks[block, 2], blocks[block, 3]
        for i in range(count):
            likeliest, is_reached = first + i, kept[treeplex.parents[sets + i]]
            for place in range(first + i, first + width * count, count):
                kept[place] &= is_reached
                likeliest = place if plan[place] > plan[likeliest] else likeliest
            kept[likeliest] = is_reached
    return kept


@QuickKernel
def gather(state: Floats, moved: Codes, part: Floats) -> None:
    """Start a restricted game's state from the whole one's. Its averages start from zero."""
    for place in range(moved.size - 1, -1, -1):  # backwards, so that a shared place goes to the parent
        if moved[place] >= 0:
            for row in (REGRET, POLICY, PLAN):
                part[row, unsigned(moved[place])] = state[row, place]


@QuickKernel
def scatter(treeplex: Treeplex, state: Floats, moved: Codes, part: Floats, start: int, stop: int) -> None:
    """Bring back the rounds from `start` to `stop`, which were played in the restricted game."""
    stays, passes = 1.0, 0.0  # the share of each old average that is left, and of the old mean in the smooth one
    for t in range(start, stop):
        stays *= 1 - averaging_rate(t)
        passes += averaging_rate(t) * (stays - passes)
    for place in range(treeplex.size):
        state[SMOOTH, place] = stays * state[SMOOTH, place] + passes * state[MEAN, place]
        state[MEAN, place] *= stays
    blocks, shares = treeplex.blocks, np.empty(treeplex.size)  # each place's share of the one that it moved to
    shares[0] = 1.0
    for block in range(len(blocks)):
        first, width, count, sets = blocks[block, 0], blocks[block, 1], blocks[block, 2], blocks[block, 3]
        for i in range(count):
            parent = treeplex.parents[unsigned(sets + i)]
            for action in range(width if moved[parent] >= 0 else 0):
                place = unsigned(first + action * count + i)
                if moved[place] == moved[parent]:
                    shares[place] = shares[parent] * state[POLICY, place]
                elif moved[place] >= 0:
                    shares[place] = 1.0
                    state[REGRET, place], state[POLICY, place] = part[REGRET, moved[place]], part[POLICY, moved[place]]
    for place in range(treeplex.size):
        if moved[place] >= 0:
            to = unsigned(moved[place])
            state[PLAN, place] = shares[place] * part[PLAN, to]
            state[MEAN, place] += shares[place] * part[MEAN, to]
            state[SMOOTH, place] += shares[place] * part[SMOOTH, to]
