"""What `solve` returns for a tree."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from hannan.games.report.tree_summary import notes, summary
from hannan.games.trees.open_spiel import as_policy
from hannan.games.trees.solution import TreeSolution


@dataclass(frozen=True, eq=False, repr=False)
class TreeEquilibrium(TreeSolution):
    """Behaviour strategies that are an equilibrium of a tree, or the nearest found, with their exactly computed gap."""

    _inputs: Sequence[Path] = ()

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        facts: dict[str, Any] = {"concept": "nash", "gap": self.gap, "reached": self.reached, "stopped": self.stopped}
        facts |= {"method": self.method, "players": list(self.players), "payoffs": list(self.payoffs)}
        facts |= {"value": self.value, "bounds": list(self.bounds), "notes": notes(self)}
        return facts | {"strategies": list(self.strategies)}

    def to_open_spiel(self) -> Any:
        """Both strategies as one `pyspiel.TabularPolicy`, for a tree that came from OpenSpiel."""
        return as_policy(self.game, self.strategies)

    def write(self, path: str | os.PathLike[str]) -> None:
        """Write a row for each action of each information set: .csv, .tsv, .parquet or .xlsx."""
        from hannan.files import write_table
        from hannan.tables import Text

        sets = [(who, *each) for who, own in zip(self.players, self.game.infosets, strict=True) for each in own.items()]
        rows = np.repeat(np.arange(len(sets)), [len(actions) for *_, actions in sets])
        labels = {
            "player": Text.of(who for who, *_ in sets)[rows],
            "infoset": Text.of(name for _, name, _ in sets)[rows],
            "action": Text.of(action for *_, actions in sets for action in actions),
        }
        numbers = {"probability": np.concatenate(self.probabilities), "reach": np.concatenate(self.reach)[rows]}
        write_table(Path(path), {**labels, **numbers}, self._inputs)

    def report(self, path: str | os.PathLike[str], title: str | None = None) -> None:
        """Write one offline HTML page."""
        from hannan.games.report.tree_page import tree_page
        from hannan.report.page import write_page

        write_page(tree_page(self, title), Path(path), self._inputs)

    def __repr__(self) -> str:
        return summary(self)
