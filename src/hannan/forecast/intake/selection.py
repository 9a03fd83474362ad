"""Which models or columns are combined, and why the others are not. Outcomes are never consulted."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

import numpy as np

from hannan.forecast.intake.memory import Memory
from hannan.forecast.intake.roles import Roles
from hannan.forecast.setup import Setup
from hannan.losses import is_for_probabilities
from hannan.tables import Table
from hannan.tables.distributions import Values, not_point_forecasts

IGNORED, NOT_LISTED = "by --ignore", "not in --experts"
_LEAST_LEVEL = 3.0  # below this, forecasts of 0 and 1 are plausible


@dataclass(frozen=True)
class Selection:
    """The names of the models to combine and of those to compare with, and why other columns are neither."""

    experts: list[str]
    compared: list[str]
    left_out: dict[str, str]
    judged: dict[str, str] = field(default_factory=dict)  # those of them that were left out for their values
    own_models: dict[str, str] = field(default_factory=dict)  # for models that share experts, each one's

    def remember(self, table: Table, roles: Roles, earlier: Memory) -> Memory:
        judged = {name: why for name, why in (earlier.left_out | self.judged).items() if name not in self.experts}
        conventions = table.conventions([roles.time, roles.issued, roles.known])
        return replace(earlier, forecasts=conventions, left_out=judged, own_models=earlier.own_models | self.own_models)


def not_forecasts(
    candidates: list[str], beside: list[str], values: Values, setup: Setup, earlier: Collection[str] | None
) -> dict[str, str]:
    """What those of the `candidates` are that, by their names and values, are no forecasts of the kind wanted.

    `beside` are other names that theirs may refer to. `earlier` are the experts of a saved state, which stay experts.
    """
    reasons = not_point_forecasts([*candidates, *beside], values, getattr(setup.loss, "level", 0.5))
    if not is_for_probabilities(setup.loss):
        reasons |= dict.fromkeys(
            _flags([name for name in candidates if name not in reasons], values, earlier), "a flag"
        )
    return {name: reasons[name] for name in candidates if name in reasons and name not in (earlier or ())}


def _flags(names: list[str], values: Values, earlier: Collection[str] | None) -> list[str]:
    """Columns of 0 and 1 beside forecasts that are much larger. In a state's later table, one of the two is enough."""
    binary = [name for name in names if _is_binary(values(name)[:100]) and _is_binary(values(name))]
    others = [name for name in names if name not in binary or name in (earlier or ())][:10] if binary else []
    flags = []
    for name in binary if others else []:
        column = values(name)
        if earlier is not None:
            is_flag = not np.isnan(column).all()
        else:
            theirs = np.abs(np.concatenate([values(other)[column == 0][:10_000] for other in others]))
            is_flag = (column == 1).any() and (theirs >= _LEAST_LEVEL).sum() > 4 * (theirs < _LEAST_LEVEL).sum()
        flags += [name] if is_flag else []
    return flags


def _is_binary(column: np.ndarray) -> bool:
    return not (np.abs(column * (column - 1)) > 0).any()
