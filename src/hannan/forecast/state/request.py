"""What a run is asked to do to its state, besides adding a table."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from hannan.errors import InputError
from hannan.tables.names import Names


@dataclass(frozen=True, kw_only=True)
class Request:
    """Unlike options, these hold for one run only."""

    dry_run: bool = False
    force: bool = False
    reissue: bool = False
    withdraw: bool = False
    rename: str | Mapping[str, str] | None = None
    restart: Names = None

    @classmethod
    def among(cls, arguments: Mapping[str, Any]) -> "Request":
        return cls(**{field.name: arguments[field.name] for field in fields(cls)})

    def require_none(self, lack: str) -> None:
        for name in ("reissue", "withdraw", "rename", "restart"):
            if getattr(self, name):
                raise InputError(f"--{name} changes a saved state, and {lack}.")


PLAIN_RUN = Request()
