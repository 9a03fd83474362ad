"""Rows by their keys."""

import numpy as np

from hannan.forecast.combination import Combination
from hannan.forecast.intake import Layout
from hannan.tables.columns import as_text


def row_names(run: Combination, layout: Layout | None, rows: np.ndarray, of_outcomes: bool = False) -> list[str]:
    """An outcome belongs to a series and a time, whatever the issue or the level."""
    if not (layout and layout.roles.keys):
        return [f"row {row}" for row in rows]
    roles = layout.roles
    unnamed = {roles.known, *((roles.issued, roles.level) if of_outcomes and roles.time else ())}
    names = [name for name in roles.keys if name not in unnamed]
    keys = (as_text(layout.keys[name][rows]) for name in names)
    cells = [key.spread(key.labels, "ALL") for key in keys]  # in a hierarchy, an empty key marks a sum
    return [
        " ".join(
            f"(issued {cell})" if name == roles.issued else str(cell) for name, cell in zip(names, key, strict=True)
        )
        for key in zip(*cells, strict=True)
    ]
