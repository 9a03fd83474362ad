"""A rule on its own, on vectors of losses: step by step with `Learner`, or over a whole matrix with `play`."""

import math

import numpy as np
from numpy.typing import ArrayLike

from hannan.errors import InputError
from hannan.numerics.arrays import Floats, Integers, as_floats
from hannan.numerics.compiled import Box, Kernel, box
from hannan.numerics.draws import pick
from hannan.numerics.threads import Locked, locked
from hannan.numerics.vector import HUGE, gap, normalise, wake, weighted_mean
from hannan.rules.base import Bound, Rule, bound_of, start
from hannan.rules.names import parse_rule

LARGEST_LOSS = 1e130  # squares of sums of these stay finite


class Learner(Locked):
    """A rule that plays round after round, on a vector of losses. A NaN loss marks an expert that sleeps.

    Parameters
    ----------
    rule
        A name such as "adahedge" or "hedge:eta=0.1", or a rule that has not been started.
    experts
        How many there are.
    seed
        If given, each round also draws one expert from the weights: see `sample`.

    Examples
    --------
    >>> learner = Learner("hedge:eta=1", experts=2)
    >>> learner.update([0, 1])
    >>> learner.weights().round(2).tolist()
    [0.73, 0.27]
    >>> learner.regret
    0.5
    """

    def __init__(self, rule: str | Rule, experts: int, seed: int | None = None) -> None:
        if experts < 1:
            raise InputError("A learner needs at least one expert.")
        self.rounds = 0
        self._rule, self._experts = start(parse_rule(rule), 1, experts), experts
        self._regrets, self._sampled_regrets = np.zeros(experts), np.zeros(experts)
        self._widest, self._slept = 0.0, False
        self._random = None if seed is None else np.random.default_rng(seed)
        self._draws = np.zeros(0)
        self._bind()

    def _bind(self) -> None:
        boxed, row, rows = box((self._rule, self._regrets, self._sampled_regrets)), np.zeros(0), np.zeros((0, 0))
        play_rounds = _play.bind(boxed, rows, row, rows, np.zeros(0, np.int64))
        self._compiled = boxed, _weigh.bind(boxed, row, row), play_rounds

    @property
    def rule(self) -> Rule:
        """The rule, with its state."""
        return self._rule

    @property
    def regrets(self) -> Floats:
        """Our expected loss less each expert's, over the rounds in which it was awake."""
        return self._regrets

    @property
    def sampled_regrets(self) -> Floats:
        """The same for the loss of the experts that were drawn."""
        return self._sampled_regrets

    def weights(self, awake: ArrayLike | None = None) -> Floats:
        """This round's distribution over the experts that are awake: all, by default."""
        mask = np.ones(self._experts) if awake is None else np.asarray(awake, bool).astype(float)
        if mask.shape != (self._experts,) or not mask.any():
            raise InputError(f"`awake` needs {self._experts} flags, and at least one of them true.")
        (boxed, weigh, _), out = self._compiled, np.empty(mask.size)
        with self._lock:
            weigh(boxed, mask, out)
        return out

    @locked
    def sample(self, awake: ArrayLike | None = None) -> int:
        """The expert drawn for this round."""
        if self._random is None:
            raise InputError("Sampled play needs a seed: Learner(rule, experts, seed=0).")
        if not self._draws.size:
            self._draws = self._random.random(1)
        return pick(self.weights(awake), self._draws[0])

    def update(self, losses: ArrayLike) -> None:
        """End the round with each expert's loss."""
        self.run(np.reshape(losses, (1, -1)))

    @locked
    def run(self, losses: ArrayLike) -> tuple[Floats, Integers]:
        """Play a round for each row of `losses`. Returns the weights played, and the experts drawn (or −1)."""
        matrix = as_floats(losses)
        if matrix.ndim != 2 or matrix.shape[1] != self._experts:
            raise InputError(f"Each round needs {self._experts} losses; these have shape {matrix.shape}.")
        if (too_large := np.abs(matrix) > LARGEST_LOSS).any():
            row, expert = np.argwhere(too_large)[0]
            raise InputError(f"Round {self.rounds + row}, expert {expert}: the loss is beyond ±{LARGEST_LOSS:g}.")
        draws = self._draws
        if self._random is not None and len(matrix):
            draws, self._draws = np.append(draws, self._random.random(len(matrix) - draws.size)), draws[:0]
        weights, actions = np.zeros(matrix.shape), np.full(len(matrix), -1)
        boxed, _, play_rounds = self._compiled
        play_rounds(boxed, matrix, draws, weights, actions)
        self.rounds += len(matrix)
        if self._random is not None:
            ranges = np.fmax.reduce(matrix, 1) - np.fmin.reduce(matrix, 1)
            self._widest = np.fmax.reduce(ranges, initial=self._widest)
            self._slept |= bool(np.isnan(matrix).any())
        return weights, actions

    @property
    @locked
    def regret(self) -> float:
        return float(self.regrets.max())

    @property
    @locked
    def bound(self) -> Bound:
        """What the rule's theorem allows `regrets` to be, on the losses so far."""
        return bound_of(self.rule)

    @locked
    def sampled_bound(self, delta: float = 0.05, span: float = 1.0) -> Bound:
        """A limit on `sampled_regrets` that holds with probability 1 − `delta`, for losses of range `span`.

        It adds span · √(T ln(N/δ) / 2) by the Hoeffding–Azuma inequality, with N only where experts slept. The
        opponent may see everything but the current draw. Divided by T it vanishes: Hannan consistency.
        """
        if self._random is None or not 0 < delta < 1:
            raise InputError("The bound for sampled play needs a seed, and a delta between 0 and 1.")
        if (bound := self.bound).per_expert is None:
            return bound
        if self._widest > span:
            return Bound(None, f"the losses of a round differed by more than span={span:g}")
        events = self._experts if self._slept else 1
        return Bound(bound.per_expert + span * math.sqrt(self.rounds * math.log(events / delta) / 2))


class Run(Learner):
    """The learner that `play` returns. `played` and `actions` hold each round's weights and draw."""

    played: Floats
    actions: Integers


def play(rule: str | Rule, losses: ArrayLike, seed: int | None = None) -> Run:
    """Run a rule over a whole matrix of losses.

    Parameters
    ----------
    rule, seed
        As for `Learner`.
    losses
        A row for each round and a column for each expert. NaN marks an expert that sleeps.

    Examples
    --------
    >>> run = play("hedge:eta=1", [[0, 1], [0, 1]])
    >>> run.played.round(2).tolist()
    [[0.5, 0.5], [0.73, 0.27]]
    >>> run.regret <= run.bound.value
    True
    """
    matrix = as_floats(losses)
    if matrix.ndim != 2:
        raise InputError(
            f"The losses need a row for each round and a column for each expert, not shape {matrix.shape}."
        )
    run = Run(rule, matrix.shape[1], seed)
    run.played, run.actions = run.run(matrix)
    return run


_Boxed = Box[tuple[Rule, Floats, Floats]]


@Kernel
def _weigh(boxed: _Boxed, awake: Floats, out: Floats) -> None:
    boxed.content[0].weigh(0, awake, out)
    normalise(out, awake)


@Kernel
def _play(boxed: _Boxed, losses: Floats, draws: Floats, weights: Floats, actions: Integers) -> None:
    rule, regrets, sampled_regrets = boxed.content
    awake, charged = np.empty(regrets.size), np.empty(regrets.size)
    for t in range(len(losses)):
        if not wake(losses[t], awake, -HUGE, HUGE):
            continue
        rule.weigh(0, awake, weights[t])
        incurred = weighted_mean(weights[t], losses[t], awake)
        for i in range(awake.size):
            charged[i] = incurred + gap(losses[t, i], incurred)
            regrets[i] += incurred - charged[i]
        rule.learn(0, awake, weights[t], charged, incurred)
        if draws.size:
            actions[t] = pick(weights[t], draws[t])
            for i in range(awake.size):
                sampled_regrets[i] += losses[t, actions[t]] - losses[t, i] if awake[i] else 0.0
