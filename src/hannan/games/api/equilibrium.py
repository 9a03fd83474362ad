"""What `solve` returns."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from hannan.games.game import distinct
from hannan.games.report.summary import notes, summary, who_maximises
from hannan.games.solution import Solution

if TYPE_CHECKING:
    from hannan.tables import Column


@dataclass(frozen=True, eq=False, repr=False)
class Equilibrium(Solution):
    """An equilibrium, or the nearest to one that was found, with its exactly computed gap."""

    _inputs: Sequence[Path] = ()

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        facts: dict[str, Any] = {"concept": self.concept, "gap": self.gap, "reached": self.reached}
        facts |= {"stopped": self.stopped, "method": self.method, "players": list(self.players)}
        facts |= {"who_maximises": who_maximises(self), "payoffs": list(self.payoffs), "notes": notes(self)}
        if self.value is not None:
            facts["value"] = self.value
        if self.concept != "nash":
            return facts | {"joint": [{"actions": list(actions), "probability": p} for actions, p in self.profiles()]}
        labelled = zip(self.actions, self.marginals, strict=True)
        facts["strategies"] = [dict(zip(labels, own.tolist(), strict=True)) for labels, own in labelled]
        return facts | {"ranking": [[standing._asdict() for standing in self.ranking(player)] for player in range(2)]}

    def write(self, path: str | os.PathLike[str]) -> None:
        """Write the ranked actions, or the profiles of a correlated equilibrium: .csv, .tsv, .parquet or .xlsx."""
        from hannan.files import write_table

        write_table(Path(path), self._columns(), self._inputs)

    def report(self, path: str | os.PathLike[str], title: str | None = None) -> None:
        """Write one offline HTML page."""
        from hannan.games.report.page import game_page
        from hannan.report.page import write_page

        write_page(game_page(self, title), Path(path), self._inputs)

    def __repr__(self) -> str:
        return summary(self)

    def _columns(self) -> "dict[str, Column]":
        from hannan.tables import Text

        if self.concept == "nash":
            rows = [(who, *standing) for player, who in enumerate(self.players) for standing in self.ranking(player)]
            who, actions, probabilities, payoffs = zip(*rows, strict=True)
            labels = {"player": Text.of(who), "action": Text.of(actions)}
            return {**labels, "probability": np.array(probabilities), "payoff": np.array(payoffs)}
        profiles, probabilities = zip(*self.profiles(), strict=True)
        _, *names = distinct(["probability", *self.players])
        labels = dict(zip(names, map(Text.of, zip(*profiles, strict=True)), strict=True))
        return {**labels, "probability": np.array(probabilities)}
