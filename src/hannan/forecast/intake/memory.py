"""What a state remembers of how its tables were read, for a later table that is too short to show it."""

from dataclasses import dataclass, field

from hannan.tables.table import UNKNOWN, Conventions


@dataclass(frozen=True)
class Memory:
    forecasts: Conventions = UNKNOWN
    outcomes: Conventions = UNKNOWN  # of second tables, which may come from elsewhere
    left_out: dict[str, str] = field(default_factory=dict)  # columns whose values showed them to be no forecasts
    own_models: dict[str, str] = field(default_factory=dict)  # the expert that stands for each

    @property
    def for_outcomes(self) -> Conventions:
        pairs = zip(self.outcomes, self.forecasts, strict=True)
        return Conventions._make(other if own is None else own for own, other in pairs)
