"""Which stages of `auto` run."""

from typing import NamedTuple

from hannan.errors import InputError


class Switches(NamedTuple):
    """One for each stage, in their order. They are read as the model runs, so a change compiles nothing."""

    screen: bool = True
    faults: bool = True
    winsorise: bool = True
    history: bool = True
    mix: bool = True
    blend: bool = True
    effects: bool = True
    stack: bool = True
    correct: bool = True
    shrink: bool = True
    trust: bool = True
    guard: bool = True

    @classmethod
    def parse(cls, rule: str) -> "Switches | None":
        """From a rule's name, such as "auto" or "auto:correct=0,guard=0". None if it names another rule."""
        name, _, settings = rule.lower().replace(" ", "").partition(":")
        if name != "auto":
            return None
        stated = {}
        for setting in filter(None, settings.split(",")):
            stage, _, value = setting.partition("=")
            if stage not in cls._fields or value not in ("0", "1"):
                raise InputError(f"Cannot read {setting!r}: auto takes 0 or 1 for {', '.join(cls._fields)}.")
            stated[stage] = value == "1"
        return cls(**stated)

    @property
    def rule_name(self) -> str:
        off = [f"{stage}=0" for stage, is_on in self._asdict().items() if not is_on]
        return f"auto:{','.join(off)}" if off else "auto"
