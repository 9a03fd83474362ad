"""From what the user has to a panel: which column plays which role, and whether the rows can be trusted."""

from hannan.forecast.intake.arrays import panel_from_arrays
from hannan.forecast.intake.layout import Intake, Layout
from hannan.forecast.intake.options import Options
from hannan.forecast.intake.outcomes import Outcomes
from hannan.forecast.intake.roles import Roles
from hannan.forecast.intake.take import take_in

__all__ = ["Intake", "Layout", "Options", "Outcomes", "Roles", "panel_from_arrays", "take_in"]
