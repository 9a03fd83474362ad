"""Rows of the ledger as a run that can be scored, exported and reported on."""

from dataclasses import fields
from typing import Any, SupportsIndex

import numpy as np

from hannan.forecast.combination import RecordedCombination
from hannan.forecast.intake import Layout, Roles
from hannan.forecast.panel import Panel
from hannan.forecast.state.entries import Entries, Labels, issued_in
from hannan.forecast.state.saved import Saved
from hannan.numerics.arrays import Floats
from hannan.online.waiting import decode
from hannan.tables import Column, Text, Zoned
from hannan.tables.columns import as_stamps, as_text
from hannan.tables.keys import KEY_SEPARATOR, show_key

_LIVE_ROLES = {"target": "y", "time": "step"}


def recorded_run(saved: Saved, entries: Entries, current_weights: Floats | None = None) -> RecordedCombination:
    reason = ""
    if saved.head.get("rule_changed"):
        reason = "some forecasts on record were issued by an earlier version of the rule"
    elif saved.head["relearned"]:
        reason = "some forecasts on record were issued before their history was revised or filled in"
    elif saved.head.get("forgotten"):
        reason = "the ledger keeps only the latest forecasts"
    elif entries["time"].size < len(saved.ledger) - saved.head.get("replaced", 0):
        reason = "these rows are only part of the run; `hannan ledger` covers the whole of it"
    return RecordedCombination(saved.setup, saved.labels.panel_of(entries), issued_in(entries), current_weights, reason)


def ledger_roles(saved: Saved) -> Roles:
    settings = saved.head["settings"]
    if saved.head["live"]:
        settings = _LIVE_ROLES | {"by": ["series"] if any(saved.labels.series) else []}
    named: dict[str, Any] = {field.name: settings.get(field.name) for field in fields(Roles)}
    named |= {name: tuple(named[name] or ()) for name in ("by", "covariates")}
    return Roles(**named)


def series_columns(series: Text, roles: Roles) -> dict[str, Text]:
    parts = [label.split(KEY_SEPARATOR, len(roles.series) - 1) for label in series.labels]
    return {name: series.relabel(show_key(part[k]) for part in parts) for k, name in enumerate(roles.series)}


def ledger_layout(saved: Saved, entries: Entries, panel: Panel) -> Layout:
    """The key columns, rebuilt under the names that the tables had."""
    roles = ledger_roles(saved)
    keys: dict[Any, Column] = {roles.time: _moments(entries["time"], entries["wall"], panel.dated)}
    for name, column in ((roles.issued, "issued"), (roles.known, "known")):
        keys[name] = _moments(entries[column], entries[column] + (entries["wall"] - entries["time"]), panel.dated)
    keys |= series_columns(panel.series, roles)
    if "key" in entries and (entries["key"] != "null").any():
        keys["key"] = Text.of(None if key == "null" else str(decode(key)) for key in entries["key"])
    keys[roles.level] = panel.level
    keys[roles.target] = entries["outcomes"]
    return Layout(roles, {name: column for name, column in keys.items() if name}, {}, same_rows=False)


def moment_name(moment: float, dated: bool) -> str:
    moments = np.array([moment])
    return str(as_text(_moments(moments, moments, dated)).cells()[0])


def row_name(labels: Labels, entries: Entries, row: SupportsIndex) -> str:
    series = show_key(list(labels.series)[entries["series"][row]])
    return f"{moment_name(entries['wall'][row], labels.dated)} {series}".strip()


def _moments(instant: Floats, wall: Floats, dated: bool) -> Column:
    instant, wall = (np.where(np.isfinite(moments), moments, np.nan) for moments in (instant, wall))
    if not dated:
        return instant
    utc, local = (moments.astype("M8[us]") for moments in (instant, wall))
    return local if np.array_equal(instant, wall, equal_nan=True) else as_stamps(Zoned(utc, local, "UTC"))
