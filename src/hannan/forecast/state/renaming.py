"""Give a state's model another name, or start it afresh."""

from collections.abc import Mapping
from itertools import count

from hannan.errors import InputError
from hannan.forecast.state.saved import Saved
from hannan.tables.keys import Numbering
from hannan.tables.names import Names, split
from hannan.text import quoted


def rename_models(saved: Saved, renames: str | Mapping[str, str]) -> list[str]:
    """The models keep their records and weights. Returns what was done, in words."""
    names, settings = _parse(renames), saved.head["settings"]
    _relabel(saved, names, "--rename")
    for option in ("experts", "compare"):
        if listed := split(settings.get(option), names):
            settings[option] = [names.get(name.strip(), name) for name in listed]
    retired = saved.head.get("retired", {})
    saved.head["retired"] = {names.get(old, old): names.get(new, new) for old, new in retired.items()}
    return [f"{old!r} renamed {new!r}" for old, new in names.items()]


def restart_models(saved: Saved, models: Names) -> list[str]:
    """Retire each model's record under another name, so that the model joins again as a new expert."""
    experts, names = saved.labels.experts, {}
    for model in map(str.strip, split(models, experts)):
        names[model] = next(name for k in count(1) if (name := f"{model} (retired {k})") not in experts)
    _relabel(saved, names, "--restart")
    saved.head["retired"] = saved.head.get("retired", {}) | {new: old for old, new in names.items()}
    return [f"{old!r} started afresh, with its record kept as {new!r}" for old, new in names.items()]


def _relabel(saved: Saved, names: dict[str, str], option: str) -> None:
    experts = saved.labels.experts
    if unknown := [name for name in names if name not in experts]:
        raise InputError(f"{option}: the state has no model {unknown[0]!r}. Its models are {quoted(experts)}.")
    relabelled = [names.get(name, name) for name in experts]
    if taken := [name for name in names.values() if relabelled.count(name) > 1]:
        raise InputError(
            f"{option}: the state would have two models named {taken[0]!r}. If that name came in with a recent run, "
            "take the run back with `hannan undo`, and repeat it with --rename."
        )
    saved.labels.experts = Numbering.of(relabelled)


def _parse(renames: str | Mapping[str, str]) -> dict[str, str]:
    pairs = [pair.split("=") for pair in renames.split(",")] if isinstance(renames, str) else list(renames.items())
    names = {str(pair[0]).strip(): str(pair[-1]).strip() for pair in pairs if len(pair) == 2}
    if len(names) < len(pairs) or not all(names.values()):
        raise InputError(f"Cannot read --rename {renames!r}: give OLD=NEW, or several such with commas between.")
    return names
