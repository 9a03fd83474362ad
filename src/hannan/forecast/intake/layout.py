"""The result of reading a table: its panel, its setup and the roles of its columns."""

from dataclasses import dataclass, field

import numpy as np

from hannan.forecast.intake.outcomes import Outcomes
from hannan.forecast.intake.roles import Roles
from hannan.forecast.panel import Panel
from hannan.forecast.setup import Setup
from hannan.numerics.arrays import Floats, Integers
from hannan.tables import Column, Text
from hannan.tables.frames import NONE_AS_GIVEN, AsGiven


@dataclass(frozen=True)
class Submission:
    """The rows of one round, as a forecast hub takes them."""

    rows: Integers
    tasks: dict[str, Column]  # every column but the value, for those rows

    def columns(self, forecast: Floats) -> dict[str, Column]:
        """`forecast` has a value for every row of the panel."""
        values = forecast[self.rows]
        made = ~np.isnan(values)
        return {name: column[made] for name, column in self.tasks.items()} | {"value": values[made]}


@dataclass(frozen=True)
class Layout:
    """The role that each of the table's columns was given."""

    roles: Roles
    keys: dict[str, Column]  # the columns that identify a row, and the target
    left_out: dict[str, str]  # columns that were not taken as experts, and why
    same_rows: bool = True  # whether the panel's rows are the input's own
    as_given: AsGiven = NONE_AS_GIVEN  # the keys that a frame gets back as it had them
    notes: tuple[str, ...] = ()
    compared: dict[str, Floats] = field(default_factory=dict)  # forecasts to score beside ours, but not to combine
    zoned: bool = False  # whether the times have UTC offsets
    spare_keys: dict[str, Text] = field(default_factory=dict)  # for a state: unused columns that could name a series
    submission: Submission | None = None  # for a hub, what `--out` writes


@dataclass(frozen=True)
class Intake:
    panel: Panel
    setup: Setup
    layout: Layout
    outcomes: Outcomes | None = None  # all of a second table's, whether or not they settle a row of the panel
