"""Whatever `rank` is given, as battles."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from hannan.errors import InputError
from hannan.files.read import is_path, is_table, read_table
from hannan.games.ranking.battles import Battles, check_agent_count
from hannan.games.ranking.head_to_head import column_order
from hannan.games.readers.battle_log import agent_columns, read_log
from hannan.games.readers.payoff_table import refuse_named_summaries
from hannan.games.readers.win_table import agent_labels, battles_of_table, read_win_table
from hannan.numerics.checked import checked_floats
from hannan.tables import Table, Text, from_frame
from hannan.tables.names import split


def as_battles(source: Any, agents: str | Sequence[str] | None, winner: str | None, per_pair: float | None) -> Battles:
    if not is_table(source):
        return _of_matrix(source, per_pair)
    table = read_table(os.fspath(source), ["", *split(agents)], labelled=True) if is_path(source) else _of_frame(source)
    if not len(table):
        raise InputError(f"{table.source} has no rows.")
    if sides := agent_columns(table, split(agents)):
        return read_log(table, sides, winner, per_pair)
    rows, columns = agent_labels(table)
    if column_order(rows, columns) is not None:
        refuse_named_summaries(table, rows, columns)
    return read_win_table(table, rows, columns, per_pair)


def _of_frame(frame: Any) -> Table:
    """A pandas index that lists the columns becomes the first column."""
    if (index := getattr(frame, "index", None)) is None:
        return from_frame(frame)
    table = from_frame(frame.reset_index(drop=True))
    if len(index) == len(table.columns) and column_order(list(map(str, index)), list(table.columns)) is not None:
        return replace(table, columns={"": Text.of(map(str, index)), **table.columns})
    return table


def _of_matrix(source: Any, per_pair: float | None) -> Battles:
    cells = checked_floats(source, "What is neither a path nor a data frame", finite=False)
    if cells.ndim != 2 or not 0 < len(cells) == cells.shape[1]:
        raise InputError(f"A matrix of win rates or counts must be square, and not of shape {cells.shape}.")
    check_agent_count("The matrix", len(cells))
    return battles_of_table("the matrix", list(map(str, range(len(cells)))), cells, per_pair)
