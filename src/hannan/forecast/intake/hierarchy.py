"""What `--hierarchy` names, and the checks that a table is one."""

from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

import numpy as np

from hannan.errors import InputError
from hannan.files.read import is_path, read_table
from hannan.forecast.hierarchy.reconcile import blocks
from hannan.forecast.hierarchy.structure import SUM_MARKS, Hierarchy
from hannan.forecast.panel import Panel
from hannan.tables import Table, from_frame
from hannan.tables.keys import KEY_SEPARATOR, show_key
from hannan.tables.names import Names
from hannan.text import quoted

_MOST_GAP = 0.02  # between a sum's outcomes and its parts', beyond what rounding explains


def read_hierarchy(given: Any) -> Names | dict[str, list[str]]:
    """Column names as they are. A summing matrix, or a mapping from sums to parts, as each sum's bottom series."""
    if isinstance(given, Mapping):
        return _bottom_parts({str(name): list(map(str, parts)) for name, parts in given.items()})
    if is_path(given) and (not isinstance(given, str) or (Path(given).suffix and Path(given).is_file())):
        return _summing_parts(read_table(given))
    if hasattr(given, "iloc") and given.index.name is None and given.index.inferred_type == "string":
        given = given.rename_axis("unique_id")
    return _summing_parts(from_frame(given)) if hasattr(type(given), "columns") else given


def _summing_parts(matrix: Table) -> dict[str, list[str]]:
    """As hierarchicalforecast has it: a row for each series, its name, and a column for each series at the bottom."""
    label = next((name for name in matrix.columns if not matrix.looks_numeric(name)), next(iter(matrix.columns)))
    names, parts = matrix.keys(label).cells(), dict[str, list[str]]()
    for bottom in (name for name in matrix.columns if name and name != label):
        column = np.nan_to_num(matrix.numbers(bottom))
        if (odd := (column != 0) & (column != 1)).any():
            raise InputError(f"{matrix.where(int(odd.argmax()), bottom)}: a summing matrix holds only 0 and 1.")
        for name in names[column == 1]:
            if name != bottom.strip():
                parts.setdefault(name, []).append(bottom.strip())
    return parts


def _bottom_parts(parts: dict[str, list[str]]) -> dict[str, list[str]]:
    bottom: dict[str, list[str]] = {}
    try:
        for name in filter(parts.__contains__, TopologicalSorter(parts).static_order()):
            bottom[name] = list(dict.fromkeys(leaf for part in parts[name] for leaf in bottom.get(part, [part])))
    except CycleError as error:
        raise InputError(f"In the hierarchy, {error.args[1][0]!r} is a part of itself.") from None
    return bottom


def check_hierarchy(hierarchy: Hierarchy, panel: Panel, source: str, resuming: bool) -> None:
    """Reconciling by a wrong hierarchy would move forecasts far, and silently."""
    labels = panel.series.labels
    if hierarchy.parts is not None:
        present = set(KEY_SEPARATOR.join(labels).split(KEY_SEPARATOR))
        for name in filter(present.__contains__, hierarchy.parts):
            if absent := [part for part in hierarchy.parts[name] if part not in present]:
                raise InputError(
                    f"{source} has no rows of {quoted(absent, 3)}, which the hierarchy counts in {name!r}. "
                    "Add their forecasts, or give a hierarchy without them."
                )
    sizes, gaps, has_sums = np.zeros(labels.size), np.zeros(labels.size), False
    for sums, bottom, summing, _ in blocks(hierarchy, panel, np.zeros(len(panel))):
        own, parts, has_sums = panel.outcomes[sums], summing @ panel.outcomes[bottom], True
        series = panel.series.codes[sums[:, 0]]
        gaps[series] += np.nansum(np.abs(own - parts), 1)
        sizes[series] += np.nansum(summing @ np.abs(panel.outcomes[bottom]) + 0 * own, 1)
    if not (has_sums or resuming):
        how = "An empty key, ALL or Total marks one." if hierarchy.parts is None else "Name them as the matrix does."
        raise InputError(f"{source} has no series that --hierarchy makes a sum of others. {how}")
    if (wrong := gaps > _MOST_GAP * sizes).any():
        worst = int(np.where(wrong, gaps, 0).argmax())
        raise InputError(
            f"{source}: the outcomes of {show_key(labels[worst])!r} are not the sums of its parts'; they differ by "
            f"{gaps[worst] / max(sizes[worst], gaps[worst]):.0%}. Add any parts that are missing, or correct them."
        )


def totals_note(panel: Panel) -> list[str]:
    """For a table that seems to hold totals, and is not reconciled."""
    keys = {key for label in panel.series.labels for key in label.split(KEY_SEPARATOR) if key}
    if panel.series.labels.size < 3 or not (marks := sorted(key for key in keys if key.casefold() in SUM_MARKS)):
        return []
    return [f"{marks[0]!r} seems to mark a sum. For forecasts that add up to it, give --hierarchy."]
