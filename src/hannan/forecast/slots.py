"""Stable numbers for experts, series and horizons, so that state can grow as new ones appear."""

import numpy as np

from hannan.forecast.model import Cells, Sizes
from hannan.forecast.panel import Panel
from hannan.forecast.setup import Setup
from hannan.numerics.arrays import Codes, last_rows, rank_pairs, rank_rows
from hannan.tables import Text
from hannan.tables.keys import Numbering

MOST_HORIZONS = 1024  # later ones share the last one's state


class SlotIndex:
    """A *series level* is one series at one quantile level. It is in one pool, and has a cell for each horizon."""

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self.series_levels: Numbering[tuple[str, str, str]] = Numbering()  # by series, pool and level
        self.cells: Numbering[tuple[int, int]] = Numbering()  # by series level and horizon
        self._series: Numbering[tuple[str, str]] = Numbering()
        self._series_of_series_level: list[int] = []
        self._pools: Numbering[tuple[str, str]] = Numbering()
        self._pool_horizons: Numbering[tuple[int, int]] = Numbering()
        self.pool_of_series_level: list[int] = []
        self._quantile_of_series_level: list[float] = []
        self._layout: list[tuple[int, int, int, int, float]] = []

    def sizes(self, experts: int) -> Sizes:
        return Sizes(len(self.cells), len(self._series), len(self._pool_horizons), len(self._pools), experts)

    def lay_out(self, cells: Cells, first: int) -> None:
        """Write the cells from `first` on into `cells`."""
        for column, values in zip(cells, zip(*self._layout[first:], strict=True), strict=False):
            column[first : len(self._layout)] = values  # type: ignore[index]

    def series_levels_of(self, panel: Panel) -> Codes:
        by_level = self._setup.forecast_type == "quantiles"
        # Pool after pool, so that each thread keeps to its own stretch of the state.
        groups = rank_rows(panel.pool.codes, panel.level.codes if by_level else None, panel.series.codes)
        rows = last_rows(groups)
        series, pools, levels = (
            key.labels[key.codes[rows]].tolist() for key in (panel.series, panel.pool, panel.level)
        )
        keys = zip(series, pools, levels if by_level else [""] * rows.size, strict=True)
        return np.fromiter(map(self.add_series_level, keys), np.int32)[groups]

    def cells_of(self, series_levels: Codes, horizons: Codes) -> Codes:
        groups = rank_pairs(series_levels, horizons)
        rows = last_rows(groups)
        return np.fromiter(map(self.add_cell, series_levels[rows].tolist(), horizons[rows].tolist()), np.int32)[groups]

    def keys_of(self, cells: Codes) -> tuple[Text, Text, Codes]:
        """The series, the pool and the horizon of each of `cells`."""
        series_levels, horizons = np.array(list(self.cells), np.int32).reshape(-1, 2)[cells].T
        keys = []
        for part in (0, 1):
            labels: Numbering[str] = Numbering()
            keys.append(
                Text(
                    labels.codes(key[part] for key in self.series_levels)[series_levels],
                    np.array(list(labels), object),
                )[:]
            )
        return keys[0], keys[1], horizons

    def add_series_level(self, key: tuple[str, str, str]) -> int:
        if key not in self.series_levels:
            series, pool, level = key
            apart = "" if self._setup.rule is None else level  # under auto, the levels learn from each other
            self.pool_of_series_level.append(self._pools[series if self._setup.series_alone else pool, apart])
            self._series_of_series_level.append(self._series[series, pool])
            self._quantile_of_series_level.append(float(level or getattr(self._setup.loss, "level", 0.0)))
        return self.series_levels[key]

    def add_cell(self, series_level: int, horizon: int) -> int:
        horizon = min(horizon, MOST_HORIZONS - 1)
        if (series_level, horizon) not in self.cells:
            pool = self.pool_of_series_level[series_level]
            self._layout.append(
                (
                    self._series_of_series_level[series_level],
                    self._pool_horizons[pool, horizon],
                    pool,
                    horizon,
                    self._quantile_of_series_level[series_level],
                )
            )
        return self.cells[series_level, horizon]
