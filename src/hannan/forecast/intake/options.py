"""The options of `combine`, as the user gave them. `None` means not stated."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from datetime import date
from typing import Any

import numpy as np

from hannan.forecast.hierarchy.structure import Hierarchy
from hannan.forecast.intake.memory import Memory
from hannan.forecast.setup import Coverages, Setup
from hannan.losses import Loss
from hannan.rules import Rule
from hannan.schedule.timing import Block, Delay, Timing
from hannan.tables.names import Names, split
from hannan.tables.table import fold

Moment = str | date | np.datetime64 | float | None


@dataclass(frozen=True, kw_only=True)
class Options:
    target: str | None = None
    time: str | None = None
    by: Names = None
    pool: str | None = None
    level: str | None = None
    experts: Names = None
    ignore: Names = None
    compare: Names = None
    covariates: Names = None
    model: str | None = None
    value: str | None = None
    issued: str | None = None
    known: str | None = None
    as_of: Moment = None
    dayfirst: bool | None = None
    block: Block = None
    delay: Delay = None
    loss: str | Loss | None = None
    rule: str | Rule | None = None
    gradient: bool | None = None
    shared: bool | None = None
    min: float | None = None
    max: float | None = None
    interval: Coverages = None
    quantiles: Coverages = None
    hierarchy: Any = None  # the names of columns or, once read, each sum's parts
    sample_weight: str | None = None
    exclude: str | None = None
    memory: Memory = field(default_factory=Memory)  # no option: a state fills it in

    @classmethod
    def names(cls) -> list[str]:
        return [field.name for field in fields(cls) if field.name != "memory"]

    @classmethod
    def among(cls, arguments: Mapping[str, Any]) -> "Options":
        """From a function's `arguments`, which have every option and may have more."""
        return cls(**{name: arguments[name] for name in cls.names()})

    @property
    def hierarchy_columns(self) -> list[str]:
        return [] if isinstance(self.hierarchy, dict) else split(self.hierarchy)

    @property
    def key_columns(self) -> list[str]:
        """The columns that must stay text, exactly as typed."""
        by = [self.by, *self.by.split(",")] if isinstance(self.by, str) else self.by or []
        return [*by, *self.hierarchy_columns, *filter(None, [self.pool, self.model])]

    def setup(self, levelled: bool = False) -> Setup:
        setup = Setup.parse(
            loss=self.loss,
            rule="auto" if self.rule is None else self.rule,
            gradient=self.gradient is not False,
            shared=bool(self.shared),
            low=self.min,
            high=self.max,
            interval=self.interval,
            quantiles=self.quantiles,
            timing=Timing.parse(self.block, self.delay),
            levelled=levelled,
            covariates=list(dict.fromkeys(split(self.covariates))),
        )
        keys = {fold(name): name for name in (*split(self.by), *self.hierarchy_columns, self.pool) if name}
        if self.hierarchy is None or not keys:
            return setup
        columns = tuple(keys[fold(name)] for name in self.hierarchy_columns)
        return setup.with_hierarchy(Hierarchy(tuple(keys.values()), columns, None if columns else self.hierarchy))
