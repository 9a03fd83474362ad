"""A labelled table of payoffs or win rates, as a zero-sum game in which the rows maximise."""

import re
from collections.abc import Iterable
from typing import Any, NoReturn

import numpy as np

from hannan.errors import InputError
from hannan.files.layout import is_evenly_spaced
from hannan.files.read import read_table
from hannan.games.game import Game
from hannan.games.readers.win_table import as_payoffs
from hannan.numerics.arrays import Floats
from hannan.tables import Table, Text, from_frame
from hannan.tables.columns import as_text
from hannan.tables.numbers import is_number, read_number
from hannan.tables.table import fold

_SUMMARIES = {"total", "totals", "grand total", "sum", "average", "avg", "mean", "overall", "win rate", "winrate"}
# These could name an action too, so count only where the rows and the columns otherwise list the same actions.
_STATISTIC = re.compile(
    r"(?<![^\W_])(?:totals?|sum|average|avg|mean|median|overall|(?:win|loss)? ?(?:rate|ratio|pct)s?|wr|percent(?:age)?"
    r"|wins|losses|games|matches|played|count|score|points|pts|rank|ranking|rating|elo|tier|share|popularity|field)"
    r"(?![^\W_])|^(?:\D*%|(?:vs\.? )?all|n|min|max|ev)$"
)
_INDEX_NAMES = {"", "Unnamed: 0", "index"}  # what an index is called once it is a column
_PAIR = re.compile(r"\(?[-−]?\d+, ?[-−]?\d+\)?")


def read_payoff_table(source: str) -> Game:
    table = read_table(source, text=[""], labelled=True)
    corner = "" if "" in table.columns else next(iter(table.columns))
    if corner not in _INDEX_NAMES and table.looks_numeric(corner) and not _repeats_the_names(table, corner):
        raise InputError(
            f"{table.source}, column {corner!r} holds numbers where the rows' labels should be. "
            "If they are the labels, empty the cell above them; if not, add a first column of labels."
        )
    return _game(table, corner, _labels(table, corner))


def game_of_frame(frame: Any) -> Game:
    """The rows are labelled by a first column of labels, or else by a pandas index, or else by position."""
    index = getattr(frame, "index", None)
    table = from_frame(frame if index is None else frame.reset_index(drop=True))
    corner = next(iter(table.columns), None)
    is_indexed = index is not None and (index.name is not None or index.dtype.kind not in "iu")
    if corner is not None and _labels_a_frame(table, corner, is_indexed):
        return _game(table, corner, _labels(table, corner))
    return _game(table, None, list(map(str, range(len(table)) if index is None else index)))


def _labels_a_frame(table: Table, corner: str, is_indexed: bool) -> bool:
    """Unlike a file, a frame need not have labels, so a first column of numbers may be either them or payoffs."""
    if corner in _INDEX_NAMES and not is_indexed:
        return True
    if not table.looks_numeric(corner):
        return isinstance(table.columns[corner], Text)
    others = list(table.columns)[1:]
    if is_indexed or is_number(corner) or not others:
        return False
    if _repeats_the_names(table, corner):
        return True
    if all(map(is_number, others)) or is_evenly_spaced(_payoffs(table, corner).tolist()):
        raise InputError(
            f"{table.source}, column {corner!r} could be the rows' labels or an action's payoffs. "
            "If it is the labels, make it the index or give them as words; if not, add a first column of labels."
        )
    return False


def _repeats_the_names(table: Table, corner: str) -> bool:
    """Whether a column of numbers lists the other columns' names, where 1.0 is 1."""

    def values(labels: Iterable[str]) -> set[object]:
        return {read_number(label, ".") or label for label in labels}

    return values(_labels(table, corner)) == values(name for name in table.columns if name != corner)


def _labels(table: Table, corner: str) -> list[str]:
    return [(cell or "").strip() for cell in as_text(table.columns[corner]).cells()]


def _game(table: Table, corner: str | None, rows: list[str]) -> Game:
    columns = [name for name in table.columns if name != corner]
    if not (rows and columns):
        raise InputError(f"{table.source} has no payoffs. It needs a column of labels, then a column for each action.")
    _refuse_pairs(table, columns)
    refuse_named_summaries(table, rows, columns)
    payoffs = np.stack([_payoffs(table, name) for name in columns], 1)
    payoffs = as_payoffs(table.source, rows, columns, payoffs)
    if (empty := np.isnan(payoffs)).any():
        row, column = np.argwhere(empty)[0]
        mirror = ""
        if rows[row] == columns[column]:
            mirror = ": for an action against itself, an even match such as 0, 0.5 or 50"
        raise InputError(f"{table.where(row, columns[column])}: the payoff is missing. Put a number there{mirror}.")
    _refuse_means(table, "column", columns, rows, payoffs)
    _refuse_means(table, "row", rows, columns, payoffs.T)
    return Game(payoffs, (rows, columns), source=table.source)


def _payoffs(table: Table, name: str) -> Floats:
    try:
        return table.numbers(name)
    except InputError as error:  # other tables may have empty cells, but a game may not
        raise InputError(str(error).replace(", or empty the cell", "")) from None


def refuse_named_summaries(table: Table, rows: list[str], columns: list[str]) -> None:
    for axis, own, other in (("row", rows, columns), ("column", columns, rows)):
        for label in (own[0], own[-1]):
            # Equal labels on both sides name one action, unless they close a table that has totals both ways.
            if fold(label) in _SUMMARIES and (label not in other or label == own[-1]):
                _refuse_summary(table, axis, label)
        ours, theirs = set(map(fold, own)), set(map(fold, other))
        if ours & theirs and all(map(_STATISTIC.search, theirs - ours)):
            for label in own:
                if fold(label) not in theirs and _STATISTIC.search(fold(label)):
                    _refuse_summary(table, axis, label)


def _refuse_means(table: Table, axis: str, own: list[str], other: list[str], payoffs: Floats) -> None:
    """Refuse one extra column of a square table if it holds each row's mean, whatever its name."""
    places = {fold(label): place for place, label in enumerate(own)}
    extra = places.keys() - map(fold, other)
    if len(other) < 3 or len(extra) != 1 or not len(own) == len(places) == len(other) + 1:
        return
    place = places[extra.pop()]
    square = payoffs[:, [places[fold(label)] for label in other]]
    rounding, sums = np.ptp(square) / 50, square.sum(1)
    for means in (sums / len(other), (sums - square.diagonal()) / (len(other) - 1)):  # with mirror matches, or without
        # Equal means prove nothing: an action that always draws would match them.
        if np.ptp(means) > 2 * rounding and np.abs(payoffs[:, place] - means).max() <= rounding:
            _refuse_summary(table, axis, own[place])


def _refuse_summary(table: Table, axis: str, label: str) -> NoReturn:
    raise InputError(
        f"{table.source}, {axis} {label!r} looks like a summary of the others. "
        "Remove it. If it is an action, rename it, or give the payoffs as an array."
    )


def _refuse_pairs(table: Table, names: list[str]) -> None:
    """A payoff for each player, as in "3,1", would pass for one number with a decimal comma."""
    texts = [column for name in names if isinstance(column := table.columns[name], Text)]
    cells = [cell for text in texts for cell in text.sample()]
    if len(texts) < len(names) or not cells or not all(map(_PAIR.fullmatch, cells)):
        return
    could_be_decimals = not any(" " in cell or "(" in cell for cell in cells)
    if not (could_be_decimals and (table.decimal == "," or all(cell.startswith("0,") for cell in cells))):
        remedy = " If they are decimals, write them with points." if could_be_decimals else ""
        raise InputError(
            f"{table.source} has cells such as {cells[0]!r}, but a table holds only the row player's payoffs. "
            f"Give a payoff for each player in a .nfg or .npz file.{remedy}"
        )
