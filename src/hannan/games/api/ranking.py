"""What `rank` returns."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from hannan.files import write_table
from hannan.games.ranking.standings import Standing, Standings
from hannan.games.report.ranking_summary import notes, summary
from hannan.tables import Text


@dataclass(frozen=True, eq=False, repr=False)
class Ranking(Standings):
    """Agents in order, with their probabilities in the maximal lottery, their ratings and intervals on their ranks."""

    _inputs: Sequence[Path] = ()

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        facts: dict[str, Any] = {"ranking": [each._asdict() for each in self.ranking]}
        facts |= {"cycles": [cycle._asdict() for cycle in self.cycles], "copies": self.copies, "gap": self.gap}
        facts |= {"resamples": self.resamples, "reached": self.reached, "stopped": self.stopped}
        return facts | {"notes": notes(self)}

    def write(self, path: str | os.PathLike[str]) -> None:
        """Write a row for each agent, best first: .csv, .tsv, .parquet or .xlsx."""
        names, *numbers = zip(*self.ranking, strict=True)
        columns = {field: np.array(own, np.float64) for field, own in zip(Standing._fields[1:], numbers, strict=True)}
        write_table(Path(path), {"name": Text.of(names), **columns}, self._inputs)

    def report(self, path: str | os.PathLike[str], title: str | None = None) -> None:
        """Write one offline HTML page."""
        from hannan.games.report.ranking_page import ranking_page
        from hannan.report.page import write_page

        write_page(ranking_page(self, title), Path(path), self._inputs)

    def __repr__(self) -> str:
        return summary(self)
