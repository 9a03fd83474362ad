"""The result of reading a table: its panel, its setup and the roles of its columns."""

from dataclasses import dataclass, field
from typing import Any

from hannan.forecast.combination import Combination
from hannan.forecast.drive import Progress
from hannan.forecast.intake.hubs.submission import Checked, Submission, check
from hannan.forecast.intake.memory import Memory
from hannan.forecast.intake.outcomes import Outcomes
from hannan.forecast.intake.roles import Roles
from hannan.forecast.panel import Panel
from hannan.forecast.setup import Setup
from hannan.forecast.versions import ReplayedCombination, Versions
from hannan.numerics.arrays import Floats
from hannan.tables import Column, Text
from hannan.tables.frames import NONE_AS_GIVEN, AsGiven


@dataclass(frozen=True)
class Layout:
    """The role that each of the table's columns was given."""

    roles: Roles
    keys: dict[str, Column]  # the columns that identify a row, and the target
    left_out: dict[str, str]  # columns that were not taken as experts, and why
    same_rows: bool = True  # whether the panel's rows are the input's own
    as_given: AsGiven = NONE_AS_GIVEN  # the keys that a frame gets back as it had them
    like: Any = None  # the data frame, if one was given
    quantile_columns: list[str] = field(default_factory=list)  # the models' own, where they are used
    notes: tuple[str, ...] = ()
    compared: dict[str, Floats] = field(default_factory=dict)  # forecasts to score beside ours, but not to combine
    has_target: bool = False  # whether the table has its own column of outcomes
    memory: Memory = field(default_factory=Memory)  # for a state
    zoned: bool = False  # whether the times have UTC offsets
    spare_keys: dict[str, Text] = field(default_factory=dict)  # for a state: unused columns that could name a series
    submission: Submission | None = None  # for a hub, what `--out` writes
    targets: Text | None = None  # for a hub, each row's
    other_types: "dict[str, tuple[Combination, Layout]]" = field(default_factory=dict)  # a hub's, each combined apart

    def submitted(self, forecast: Floats) -> Checked | None:
        """For a hub, the latest round of every output type, given the forecasts of the first."""
        if self.submission is None:
            return None
        others = [(own.submission, run.issued.forecast) for run, own in self.other_types.values() if own.submission]
        return check([(self.submission, forecast), *others])


@dataclass(frozen=True)
class Intake:
    panel: Panel
    setup: Setup
    layout: Layout
    outcomes: Outcomes | None = None  # all of a second table's, whether or not they settle a row of the panel
    versions: Versions | None = None  # of outcomes that were revised

    def combination(self, progress: Progress | None = None, keep_weights: bool = False) -> Combination:
        if self.versions is None:
            return Combination(self.setup, self.panel, progress, keep_weights)
        return ReplayedCombination(self.setup, self.panel, self.versions, progress)
