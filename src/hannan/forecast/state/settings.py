"""The options that a state was begun with, and the refusal of those that contradict them."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from hannan.errors import InputError
from hannan.forecast.intake import Options, Roles
from hannan.forecast.setup import Setup
from hannan.numerics.compiled import is_ours
from hannan.rules import parse_rule

Settings = dict[str, Any]
_MAY_CHANGE = ("experts", "ignore", "compare", "dayfirst")  # remembered until they are stated again


def describe(setup: Setup) -> Settings:
    """The setup as JSON, by option name. Of a user's own rule or loss, only the name and the numbers are kept."""
    prior = getattr(setup.rule, "prior", None)
    return {
        "loss": _own(setup.loss) or setup.loss_name,
        "rule": _own(setup.rule) or setup.rule_name,
        "prior": None if prior is None else np.asarray(prior, float).tolist(),
        "gradient": setup.gradient,
        "shared": setup.shared,
        "min": setup.low if math.isfinite(setup.low) else None,
        "max": setup.high if math.isfinite(setup.high) else None,
        "interval": list(setup.intervals) or None,
        "quantiles": list(setup.quantiles) or None,
        "covariates": list(setup.covariates),
        "hierarchy": setup.hierarchy and (list(setup.hierarchy.columns) or setup.hierarchy.parts),
        "block": setup.timing.block,
        "delay": setup.timing.delay,
    }


def settings_of(setup: Setup, roles: Roles, options: Options, earlier: Settings) -> Settings:
    settings = describe(setup) | roles.as_options()
    for name in _MAY_CHANGE:
        stated = getattr(options, name)
        if stated is None:
            settings[name] = earlier.get(name)
        else:
            settings[name] = stated if isinstance(stated, str | bool) else list(map(str, stated))
    return settings


def fill_in(options: Options, settings: Settings, path: Path) -> Options:
    """The options as stated, and otherwise as saved."""
    saved: Settings = {name: settings.get(name) for name in Options.names() if getattr(options, name) is None}
    for name in ("loss", "rule"):
        if isinstance(saved.get(name), dict):
            raise InputError(
                f"{path} uses your own {name}, {saved[name]['own']}. Code is not saved: pass it as {name}=."
            )
    if settings["prior"] is not None and "rule" in saved and hasattr(rule := parse_rule(saved["rule"]), "prior"):
        saved["rule"] = rule._replace(prior=settings["prior"])  # type: ignore[attr-defined]
    return replace(
        options, **{name: value for name, value in saved.items() if value != [] and (name, value) != ("block", "1")}
    )


def refuse_contradictions(settings: Settings, now: Settings, path: Path) -> None:
    for name, value in now.items():
        if name == "hierarchy" and isinstance(value, dict) and isinstance(settings.get(name), dict):
            continue  # products come and go
        if name not in _MAY_CHANGE and _shown(value).casefold() != _shown(settings.get(name)).casefold():
            raise InputError(
                f"--{name} is {_shown(value)} here, but {path} was begun with {_shown(settings.get(name))}. "
                "Keep to that, or use a new state file."
            )


def _own(part: Any) -> dict[str, Any] | None:
    if part is None or is_ours(type(part).__module__):
        return None
    numbers = {name: float(value) for name, value in part._asdict().items() if isinstance(value, int | float)}
    return {"own": type(part).__name__, **numbers}


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return ",".join(map(str, value)) or "none"
    return "none" if value is None else "a matrix" if isinstance(value, dict) and "own" not in value else str(value)
