"""The interface of a rule, and the regret bound that it reports."""

from typing import Any, NamedTuple, Protocol

import numpy as np

from hannan.errors import InputError
from hannan.numerics.arrays import Floats, as_floats
from hannan.numerics.compiled import inline, is_ours, method
from hannan.numerics.machine import larger, smaller
from hannan.numerics.state import allocate, parts


class Rule(Protocol):
    """A `NamedTuple` of parameters and arrays, with two methods that Numba can compile.

    A field whose default is `PER_EXPERT` or `PER_SLOT` is state. It starts at zero, and has a leading axis of
    *slots*: independent copies of the rule, such as one for each series. A rule may also have a plain method
    `bound() -> Bound`, with a row for each slot.
    """

    @method
    def weigh(self, slot: int, awake: Floats, out: Floats) -> None:
        """Write a weight for each expert, zero for a sleeper. At least one is awake.

        The caller scales the weights to add up to one, and takes all zeros to mean an even spread.
        """

    @method
    def learn(self, slot: int, awake: Floats, played: Floats, losses: Floats, incurred: float) -> None:
        """Update from a round: the weights played, each expert's loss, and ours. A sleeper is charged ours."""


class Bound(NamedTuple):
    """A theorem's limit on the regret against each expert. Where none applies, `reason` says why."""

    per_expert: Floats | None
    reason: str = ""

    @staticmethod
    def for_all(experts: int, per_slot: Floats) -> "Bound":
        return Bound(np.repeat(per_slot[:, None], experts, 1))

    @property
    def value(self) -> float | None:
        """The limit against whichever expert turns out best."""
        return None if self.per_expert is None else float(self.per_expert.max())


_RANGES = {  # of the parameters that rules share
    "eta": (0.0, np.inf),
    "sharpness": (0.0, np.inf),
    "span": (0.0, np.inf),
    "discount": (0.0, 1.0),
    "share": (0.0, 1.0),
    "epsilon": (0.0, 1.0),
    "optimism": (0.0, 1.0),
    "q": (2.0, 1000.0),
}


def start(rule: Rule, slots: int, experts: int) -> Rule:
    """Check the rule's parameters, and allocate its state as zeros."""
    blank: Any = rule
    if not (isinstance(blank, tuple) and hasattr(rule, "weigh") and hasattr(rule, "learn")):
        raise InputError(f"A rule is a name, or a NamedTuple with methods weigh and learn; {rule!r} is neither.")
    if is_ours(type(rule).__module__):
        for name, (low, high) in (_RANGES | getattr(rule, "ranges", {})).items():
            if not (low <= (value := getattr(rule, name, low)) <= high and np.isfinite(value)):
                raise InputError(f"{type(rule).__name__} needs {name} from {low:g} to {high:g}, not {value}.")
    _refuse_started(rule)
    if hasattr(rule, "started"):  # it holds other rules
        return rule.started(slots, experts)  # type: ignore[no-any-return]
    if hasattr(rule, "prior"):
        rule = rule._replace(prior=_checked_prior(rule.prior, experts))  # type: ignore[attr-defined]
    return allocate(rule, slots, experts)


def unstarted(rule: Any) -> Any:
    """A started rule with its parameters alone, ready for any number of experts. Its prior is dropped."""
    if not hasattr(rule, "_field_defaults"):
        return rule
    blank = {name: value for name, value in rule._field_defaults.items() if name == "prior" or _marks_state(value)}
    return type(rule)(**{name: unstarted(value) for name, value in rule._asdict().items()} | blank)


def bound_of(rule: Rule) -> Bound:
    """The bound on the regret of all the slots together."""
    if not hasattr(rule, "bound"):
        return Bound(None, f"{type(rule).__name__} states no bound")
    if getattr(rule, "discount", 1) < 1:
        return Bound(None, "a discounted rule forgets, so no bound covers its regret over the whole run")
    per_slot, reason = rule.bound()
    return Bound(None if per_slot is None else per_slot.sum(0), reason)


def _refuse_started(rule: Rule) -> None:
    """State that was allocated for another run may be too small for this one, and compiled code would overrun it."""
    for _, part in parts(rule):
        for name, default in part._field_defaults.items():
            if _marks_state(default) and np.size(getattr(part, name)):
                raise InputError(
                    f"This {type(part).__name__} already has state in `{name}`. Pass a new rule, with only its "
                    "parameters. To go on from what a learner has learned, copy the learner."
                )


def _marks_state(default: object) -> bool:
    return isinstance(default, np.ndarray) and not default.size


def _checked_prior(prior: Floats | None, experts: int) -> Floats:
    weights = np.ones(experts) if prior is None else as_floats(prior)
    if weights.shape != (experts,) or not (np.isfinite(weights) & (weights > 1e-100 * weights.max())).all():
        raise InputError(f"The prior must hold one positive weight for each of the {experts} experts.")
    return as_floats(weights / weights.max())


@inline
def add_regrets(regret: Floats, discount: float, losses: Floats, incurred: float) -> float:
    """Add a round to each expert's running regret, and return the range of the round's losses, ours included."""
    low = high = incurred
    for i in range(losses.size):
        regret[i] = discount * regret[i] + (incurred - losses[i])
        low, high = smaller(low, losses[i]), larger(high, losses[i])
    return high - low


@inline
def add_squared_regrets(regret: Floats, squares: Floats, discount: float, losses: Floats, incurred: float) -> float:
    """Add a round to each expert's running regret and to the sum of its squares, and return the largest square."""
    peak = 0.0
    for i in range(losses.size):
        r = incurred - losses[i]
        regret[i] = discount * regret[i] + r
        squares[i] = discount * discount * squares[i] + r * r
        peak = larger(peak, r * r)
    return peak
