"""Learning with regret guarantees: combine forecasts, calibrate probabilities, set prices and solve games."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from hannan.errors import InputError
from hannan.numerics import sources  # noqa: F401, as it must see the source before anything else is loaded

if TYPE_CHECKING:
    from hannan import approach, calibration, games, losses, pricing, rules, structured
    from hannan.calibration.api.calibrate import calibrate
    from hannan.calibration.api.calibrator import Calibrator
    from hannan.forecast.api.combine import combine
    from hannan.forecast.api.combiner import Combiner
    from hannan.forecast.api.ledger import trim
    from hannan.forecast.api.ranking import rank_rules
    from hannan.forecast.api.result import Result
    from hannan.games.api.equilibrium import Equilibrium
    from hannan.games.api.rank import rank
    from hannan.games.api.ranking import Ranking
    from hannan.games.api.solve import solve
    from hannan.games.api.tree_equilibrium import TreeEquilibrium
    from hannan.loading import load, undo
    from hannan.losses.plot import plot_mixability
    from hannan.pricing.api.price import price
    from hannan.pricing.api.seller import Seller

__version__ = "0.2.0"
__all__ = [
    "Calibrator",
    "Combiner",
    "Equilibrium",
    "InputError",
    "Ranking",
    "Result",
    "Seller",
    "TreeEquilibrium",
    "approach",
    "calibrate",
    "calibration",
    "combine",
    "games",
    "load",
    "losses",
    "plot_mixability",
    "price",
    "pricing",
    "rank",
    "rank_rules",
    "rules",
    "solve",
    "structured",
    "trim",
    "undo",
]

_MODULES = {
    "calibrate": "calibration.api.calibrate",
    "Calibrator": "calibration.api.calibrator",
    "combine": "forecast.api.combine",
    "Combiner": "forecast.api.combiner",
    "Equilibrium": "games.api.equilibrium",
    "load": "loading",
    "plot_mixability": "losses.plot",
    "price": "pricing.api.price",
    "rank": "games.api.rank",
    "Ranking": "games.api.ranking",
    "rank_rules": "forecast.api.ranking",
    "Result": "forecast.api.result",
    "Seller": "pricing.api.seller",
    "solve": "games.api.solve",
    "TreeEquilibrium": "games.api.tree_equilibrium",
    "trim": "forecast.api.ledger",
    "undo": "loading",
}


def __getattr__(name: str) -> Any:
    """Names are imported on first use, so that `hannan --help` loads no compiler."""
    if name not in __all__:
        raise AttributeError(f"module 'hannan' has no attribute {name!r}")
    module = import_module(f"hannan.{_MODULES.get(name, name)}")
    return globals().setdefault(name, getattr(module, name) if name in _MODULES else module)


def __dir__() -> list[str]:
    return __all__
