"""A live combiner's weights for one series."""

from collections.abc import Hashable

import numpy as np

from hannan.errors import InputError
from hannan.forecast.api.combiner import Combiner
from hannan.forecast.intake.row import series_key
from hannan.forecast.stream import CELL


def series_weights(combiner: Combiner, series: Hashable, horizon: int = 1, pool: Hashable = None) -> dict[str, float]:
    """The weights that the latest row of this series and horizon would get now.

    If the history no longer holds one, they are for a row in which every expert is awake.
    """
    with combiner._lock:
        log, slots = combiner._log, combiner._log.engine.slots
        cell = slots.cells.get((slots.series_levels.get(series_key(series, pool), -1), horizon - 1))
        if cell is None:
            raise InputError(f"No forecast has been made for {series!r} at horizon {horizon}.")
        stream = log.streams[0]
        lines = np.flatnonzero(stream.log[: len(log.keys), CELL] == cell)
        level = np.clip(0.5, combiner._low, combiner._high)
        row = stream.experts[lines[-1]] if lines.size else np.full(len(log.names), level)
        return dict(zip(log.names, log.engine.peek(row, cell).tolist(), strict=True))
