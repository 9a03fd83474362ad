"""What a hub says of itself, in hub-config and model-metadata."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hannan.errors import InputError
from hannan.tables.columns import spell

_Value = str | int | float | None


@dataclass
class Allowed:
    required: list[_Value] | None = None
    optional: list[_Value] | None = None

    @property
    def needed(self) -> list[str]:
        return [spell(value) for value in self.required or () if value not in (None, "NA")]

    @property
    def every(self) -> list[str]:
        """A task id that lists no value is left empty, which R writes as NA."""
        return [spell(value) or "NA" for value in (self.required or []) + (self.optional or [])] or ["NA"]


@dataclass
class Range:
    type: str = "double"
    minimum: float | None = None
    maximum: float | None = None


@dataclass
class OutputType:
    output_type_id: Allowed = field(default_factory=Allowed)
    output_type_id_params: dict[str, Any] = field(default_factory=dict)  # of samples
    value: Range = field(default_factory=Range)
    is_required: bool | None = None  # since schema 4

    @property
    def required(self) -> bool:
        older = self.output_type_id.required or self.output_type_id_params.get("is_required")
        return bool(older if self.is_required is None else self.is_required)


@dataclass
class Target:
    target_keys: dict[str, str] | None = None
    target_units: str = ""
    target_type: str = ""
    time_unit: str | None = None


@dataclass
class ModelTask:
    task_ids: dict[str, Allowed]
    output_type: dict[str, OutputType]
    target_metadata: list[Target] = field(default_factory=list)


@dataclass
class Round:
    model_tasks: list[ModelTask]
    round_id: str = ""
    round_id_from_variable: bool = False
    submissions_due: dict[str, Any] = field(default_factory=dict)
    derived_task_ids: list[str] | None = None


@dataclass
class _Tasks:
    rounds: list[Round] = field(default_factory=list)
    derived_task_ids: list[str] | None = None


@dataclass
class _Admin:
    model_output_dir: str = "model-output"


@dataclass(frozen=True)
class HubConfig:
    """Empty where a hub has no such files."""

    rounds: list[Round] = field(default_factory=list)
    derived: frozenset[str] = frozenset()  # task ids that follow from others
    is_ensemble: dict[str, bool] = field(default_factory=dict)  # of the hub's models, for those whose metadata says

    @property
    def model_tasks(self) -> list[ModelTask]:
        return [task for own in self.rounds for task in own.model_tasks]

    @property
    def round_column(self) -> str | None:
        return next((own.round_id for own in reversed(self.rounds) if own.round_id_from_variable), None)

    @property
    def targets(self) -> list[Target]:
        return [target for task in self.model_tasks for target in task.target_metadata]

    @property
    def days_to_submit(self) -> int:
        """How long after a round's date its forecasts may still be made."""
        ends = (own.submissions_due.get("end") for own in self.rounds)
        return max(0, min((end for end in ends if isinstance(end, int)), default=0))


def model_output_dir(hub: Path) -> Path:
    return hub / _read_json(hub / "hub-config" / "admin.json", _Admin).model_output_dir  # type: ignore[no-any-return]


def read_config(hub: Path) -> HubConfig:
    tasks = _read_json(hub / "hub-config" / "tasks.json", _Tasks)
    derived = frozenset(name for part in (tasks, *tasks.rounds) for name in part.derived_task_ids or ())
    flags = {path.stem: _ensemble_flag(path) for path in (hub / "model-metadata").glob("*.y*ml")}
    return HubConfig(tasks.rounds, derived, {model: flag for model, flag in flags.items() if isinstance(flag, bool)})


def _read_json(path: Path, kind: type) -> Any:
    import msgspec

    try:
        return msgspec.convert(json.loads(path.read_bytes()), kind) if path.is_file() else kind()
    except (OSError, ValueError) as error:
        raise InputError(f"{path} cannot be read: {error}. Mend it, or move it away.") from None


def _ensemble_flag(path: Path) -> Any:
    import yaml

    try:
        metadata = yaml.safe_load(path.read_text(encoding="utf-8-sig", errors="replace"))
    except (OSError, ValueError, yaml.YAMLError) as error:
        raise InputError(f"{path} cannot be read: {' '.join(str(error).split())}. Mend it, or move it away.") from None
    return metadata.get("ensemble_of_hub_models") if isinstance(metadata, dict) else None
