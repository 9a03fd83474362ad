"""The next forecasts: those beyond the last outcome, as a table and in a sentence."""

from dataclasses import replace

import numpy as np

from hannan.forecast.cases import case_codes
from hannan.forecast.combination import Combination
from hannan.forecast.intake import Layout
from hannan.forecast.report.ranges import Ranges
from hannan.forecast.report.row_names import row_names
from hannan.losses import is_for_probabilities
from hannan.numerics.arrays import Integers, rank_rows
from hannan.report.markup import label
from hannan.report.parts import TableCell
from hannan.report.thinning import averages
from hannan.text import counted, number


class Outlook:
    """The first `most` of the next forecasts. Where a time was forecast more than once, the latest issue stands."""

    def __init__(self, run: Combination, layout: Layout | None, ranges: Ranges, most: int) -> None:
        self._run, self._ranges = run, ranges
        rows, starts = _latest_cases(run)
        self.count = starts.size
        self._rows, self._starts = rows[: starts[most] if starts.size > most else None], starts[:most]
        self.first_rows = self._rows[self._starts]
        if layout:
            layout = replace(layout, roles=replace(layout.roles, level=None, issued=None))
        self.names = row_names(
            run, layout, self.first_rows if layout else self.first_rows // run.panel.level.labels.size
        )
        self.columns = self._columns() if self.count else {}

    def _columns(self) -> dict[str, list[TableCell]]:
        run, rows, starts = self._run, self._rows, self._starts
        if run.setup.forecast_type == "classes":
            likeliest = [part[run.issued.forecast[part].argmax()] for part in np.split(rows, starts[1:])]
            return {
                "Likeliest": [TableCell(run.panel.level.labels[run.panel.level.codes[row]]) for row in likeliest],
                "Probability": list(map(TableCell.share, run.issued.forecast[likeliest])),
            }
        centre = averages(self._ranges.centre(rows), starts)
        if is_for_probabilities(run.setup.loss):
            return {"Probability": list(map(TableCell.share, centre))}
        columns = {self._ranges.centre_name.capitalize() or "Forecast": list(map(TableCell.number, centre))}
        for name in self._ranges.names:
            lows, highs = (averages(end, starts) for end in self._ranges.ends(name, rows))
            if not np.isnan(lows + highs).all():
                columns[f"{name} range"] = [
                    TableCell("-" if np.isnan(low + high) else f"{number(low)} to {number(high)}", high - low)
                    for low, high in zip(lows, highs, strict=True)
                ]
        for name, values in self._ranges.other_quantiles(rows).items():
            if not np.isnan(values).any():
                columns[name] = list(map(TableCell.number, values))
        return columns

    def sentence(self) -> str:
        (heading, centre), *rest = ((heading, cells[0].text) for heading, cells in self.columns.items())
        opening = "The next forecast" if self.count == 1 else f"The first of {counted(self.count, 'next forecast')}"
        if heading == "Likeliest":
            centre = f"{label(centre)}, with probability {rest.pop()[1]}"
        elif heading != "Forecast":
            centre = f"a {heading.lower()} of {centre}"
        ranges = " and ".join(f"its {name} is {text}" for name, text in rest if text != "-")
        return f"{opening}, for {label(self.names[0])}, is {centre}{f'; {ranges}' if ranges else ''}."


def _latest_cases(run: Combination) -> tuple[Integers, Integers]:
    """The rows of the next forecasts, earliest first, and where each forecast's quantiles or classes start."""
    rows, clock = run.upcoming, run.panel.clock
    if rows.size and clock.issued is not None:
        moments = rank_rows(run.panel.series.codes[rows], clock.time[rows])
        latest = np.full(rows.size, -np.inf)
        np.maximum.at(latest, moments, clock.issued[rows])
        rows = rows[clock.issued[rows] == latest[moments]]
    if not rows.size or run.setup.forecast_type == "points":
        return rows, np.arange(rows.size)
    cases = case_codes(run.panel.take(rows))
    order = np.lexsort((cases, clock.time[rows]))
    return rows[order], np.flatnonzero(np.diff(cases[order], prepend=-1))
