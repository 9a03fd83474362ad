"""Counterfactual regret minimisation: regret matching+ at every information set, with the players taking turns.

It is `RegretMatchingPlus(optimism=0.2)`, run across a block of sets at once, with early regrets discounted. The answer
is an average of a running average of the plans. No rate is proved for this mixture, so every answer is checked.

Zinkevich, Johanson, Bowling and Piccione (2007), "Regret minimization in games with incomplete information", NIPS.
Brown and Sandholm (2019), "Solving imperfect-information games via discounted regret minimization", AAAI.
"""

import numpy as np

from hannan.games.trees.sequence_form import Side
from hannan.games.trees.treeplex import MOST_IN_BLOCK, Treeplex
from hannan.numerics.arrays import Floats
from hannan.numerics.compiled import inline
from hannan.numerics.machine import larger, unsigned, window
from hannan.numerics.quick import QuickKernel
from hannan.numerics.vector import HUGE, fill
from hannan.rules.matching_plus import clipped_sum

# The rows of a player's state, which has a column for each place.
REGRET, POLICY, PLAN, MEAN, SMOOTH, VALUE, BEST = range(7)

OPTIMISM = 0.2
_MEMORY = 7.0  # round t counts about t ** _MEMORY in an average
_TIE = 1e-16  # matching ignores scale: it would turn rounding into a pure policy, and break the game's symmetries
_FLOOR = 1e-200  # makes the policy uniform where there is no regret
_NEGLIGIBLE = 1e-30


def new_state(treeplex: Treeplex) -> Floats:
    return np.zeros((BEST + 1, treeplex.size))


def state_playing(treeplex: Treeplex, weights: Floats) -> Floats:
    """A state whose policy gives each action its share of its set's weights, or an even share if there are none."""
    state, owners = new_state(treeplex), treeplex.owners()
    totals = np.bincount(owners, weights[1:])[owners]
    state[POLICY, 1:] = np.divide(weights[1:], totals, out=1 / np.bincount(owners)[owners], where=totals > 0)
    _adopt(treeplex, state)
    return state


@QuickKernel
def play_rounds(one: Side, x: Floats, two: Side, y: Floats, start: int, stop: int) -> None:
    """Round 0 has no payoffs, and so sets uniform play."""
    scratch = np.empty((3, MOST_IN_BLOCK))
    for turn in range(2 * start, 2 * stop):
        t = turn // 2
        if turn % 2:
            _take_turn(two, y, one, x, t, scratch)
        else:
            _take_turn(one, x, two, y, t, scratch)


@QuickKernel
def certify(side: Side, state: Floats, other: Side, values: Floats, record: float) -> tuple[float, float]:
    """Check the last plan, then the average, against a best reply. One that concedes less than `record` becomes `BEST`.

    Returns the new record and what the average concedes. `values` is left with the worth of each reply to the average.
    """
    conceded = 0.0
    for row in (PLAN, SMOOTH):
        pay(side, state[row], values)
        conceded = _best_reply(other.treeplex, values)
        if conceded < record:
            record = conceded
            for place in range(state.shape[1]):
                state[BEST, place] = state[row, place]
    return record, conceded


@QuickKernel
def _adopt(treeplex: Treeplex, state: Floats) -> None:
    """Make the plan and the average those of the policy."""
    _realise(treeplex, state, np.empty(MOST_IN_BLOCK))
    for place in range(treeplex.size):
        state[SMOOTH, place] = state[PLAN, place]


@inline
def averaging_rate(t: int) -> float:
    return (_MEMORY + 1) / (_MEMORY + t) if t else 1.0


@inline
def pay(side: Side, plan: Floats, values: Floats) -> None:
    """What the opponent's places earn at the leaves. Going by rows skips the many that are not played."""
    starts, targets, amounts = side.starts, side.targets, side.amounts
    fill(values, 0.0)
    for place in range(plan.size):
        weight = plan[place]
        if weight:
            for entry in range(starts[place], starts[place + 1]):
                values[targets[entry]] += weight * amounts[entry]


@inline
def _take_turn(side: Side, state: Floats, other: Side, against: Floats, t: int, scratch: Floats) -> None:
    pay(other, against[PLAN], state[VALUE])
    _learn(side.treeplex, state, t * t / (t * t + 1.0), OPTIMISM if t else 0.0, scratch)
    _realise(side.treeplex, state, scratch[0])
    plan, mean, smooth, rate = state[PLAN], state[MEAN], state[SMOOTH], averaging_rate(t)
    for place in range(plan.size):
        mean[place] = moved = mean[place] + rate * (plan[place] - mean[place])
        smooth[place] += rate * (moved - smooth[place])


@inline
def _learn(treeplex: Treeplex, state: Floats, discount: float, optimism: float, scratch: Floats) -> None:
    """Update the regrets and the policy from the leaves up. A parent sees the value of the new policy below it."""
    values, regrets, policy, blocks = state[VALUE], state[REGRET], state[POLICY], treeplex.blocks
    before, mass, after = scratch[0], scratch[1], scratch[2]
    for block in range(len(blocks) - 1, -1, -1):
        first, width, count, sets = blocks[block, 0], blocks[block, 1], blocks[block, 2], blocks[block, 3]
        for i in range(count):
            before[i] = mass[i] = after[i] = 0.0
        for action in range(width):
            at = first + action * count
            u, p = window(values, at, count), window(policy, at, count)
            for i in range(count):
                before[i] += p[i] * u[i]
        for action in range(width):
            at = first + action * count
            u, p, r = window(values, at, count), window(policy, at, count), window(regrets, at, count)
            for i in range(count):
                gain = u[i] - before[i]
                gain = gain if abs(gain) > _TIE else 0.0
                r[i] = regret = discount * clipped_sum(r[i], gain)
                p[i] = weight = clipped_sum(regret, optimism * gain) + _FLOOR
                mass[i] += weight
        for i in range(count):
            mass[i] = 1.0 / mass[i]
        for action in range(width):
            at = first + action * count
            u, p = window(values, at, count), window(policy, at, count)
            for i in range(count):
                share = p[i] * mass[i]
                p[i] = share = share if share > _NEGLIGIBLE else 0.0
                after[i] += share * u[i]
        for i in range(count):
            values[treeplex.parents[unsigned(sets + i)]] += after[i]


@inline
def _realise(treeplex: Treeplex, state: Floats, reach: Floats) -> None:
    """Turn the policy into a plan."""
    policy, plan, blocks = state[POLICY], state[PLAN], treeplex.blocks
    plan[0] = 1.0
    for block in range(len(blocks)):
        first, width, count, sets = blocks[block, 0], blocks[block, 1], blocks[block, 2], blocks[block, 3]
        for i in range(count):
            reach[i] = plan[treeplex.parents[unsigned(sets + i)]]
        for action in range(width):
            at = first + action * count
            x, p = window(plan, at, count), window(policy, at, count)
            for i in range(count):
                x[i] = reach[i] * p[i]


@inline
def _best_reply(treeplex: Treeplex, values: Floats) -> float:
    """Add to each place's value that of the best play below it."""
    blocks = treeplex.blocks
    for block in range(len(blocks) - 1, -1, -1):
        first, width, count, sets = blocks[block, 0], blocks[block, 1], blocks[block, 2], blocks[block, 3]
        for i in range(count):
            best = -HUGE
            for action in range(width):
                best = larger(best, values[unsigned(first + action * count + i)])
            values[treeplex.parents[unsigned(sets + i)]] += best
    return float(values[0])
