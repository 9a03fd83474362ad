"""A square table of how each row did against each column: win rates, or counts of wins."""

from collections.abc import Sequence

import numpy as np

from hannan.errors import InputError
from hannan.games.ranking.battles import Battles, check_agent_count
from hannan.games.ranking.head_to_head import column_order, even_match, name_key
from hannan.numerics.arrays import Floats
from hannan.tables import Table
from hannan.tables.columns import as_text
from hannan.text import quoted

_NOMINAL = 100.0  # battles to a pair, where only rates are known. It sets only how far the ratings' prior reaches.
_SCALES = (1, 10, 100, 1000)  # of rates: shares, wins in ten, percent and per mille
_LEEWAY = 1.25  # opposite rates may add up to a little over the whole, if they come from different samples


def agent_labels(table: Table) -> tuple[list[str], list[str]]:
    """The rows', from the first column of text, and the columns'. Other columns of text are remarks."""
    check_agent_count(table.source, min(len(table), len(table.columns) - 1))
    corner, *others = table.columns
    if table.looks_numeric(corner) and not set(map(name_key, others)) & set(map(name_key, table.keys(corner).labels)):
        corner = next((name for name in others if not table.looks_numeric(name)), corner)
    rows = [(cell or "").strip() for cell in as_text(table.columns[corner]).cells()]
    agents = set(map(name_key, set(rows)))
    others = [name for name in table.columns if name != corner]
    return rows, [name for name in others if name_key(name) in agents or table.looks_numeric(name)]


def read_win_table(table: Table, rows: list[str], columns: list[str], per_pair: float | None) -> Battles:
    if (order := column_order(rows, columns)) is None:
        raise _not_square(table, rows, columns)
    return battles_of_table(table.source, rows, np.stack([table.numbers(columns[i]) for i in order], 1), per_pair)


def battles_of_table(source: str, names: Sequence[str], cells: Floats, per_pair: float | None) -> Battles:
    """Whole numbers are counts, unless the diagonal or the sums of opposite cells show that they are rates."""
    _check_cells(source, names, cells)
    others = _off_diagonal(cells)
    sums = (others + others.T)[~np.isnan(others + others.T)]
    has_diagonal = np.nan_to_num(cells.diagonal()).any()
    are_rates = not (np.nan_to_num(others) > 1).any() or (np.abs(sums - 100) <= 1).all() or (others % 0.5 > 0).any()
    if are_rates and not (sums.size or has_diagonal or per_pair) and not _is_share_or_percent(others):
        raise InputError(
            f"{source} gives each pair on one side only, so its cells could be rates or counts. "
            "Fill in the other side, with zeros where there were no wins."
        )
    if per_pair is not None or has_diagonal or are_rates:
        return battles_of_rates(source, names, cells, per_pair)
    wins, note = (
        np.nan_to_num(others),
        "The cells were read as counts of the row's wins over the column, and empty ones as none.",
    )
    return Battles(tuple(names), wins, np.zeros_like(wins), source, True, (note,))


def battles_of_rates(source: str, names: Sequence[str], rates: Floats, per_pair: Floats | float | None) -> Battles:
    """What opposite rates leave of the whole is ties. A rate given on one side only implies the other."""
    _check_cells(source, names, rates)
    others = _off_diagonal(rates)
    totals = np.fmax(np.fmax(others + others.T, others), rates.diagonal()[:, None] * 2)
    most = np.nan_to_num(totals).max()
    scale = next((scale for scale in _SCALES if most <= _LEEWAY * scale), 0)
    sums = (others + others.T)[~np.isnan(others + others.T)]
    sums = sums[sums > 0]
    if not scale or (others > scale).any() or (sums.size and np.median(sums) < 0.3 * scale):
        raise InputError(
            f"{source} holds neither win rates, as opposite cells do not add up to about 1 or 100, nor counts of wins, "
            "which are whole numbers with an empty diagonal. For payoffs, use `hannan solve`."
        )
    shares = others / scale
    shares = np.where(np.isnan(shares), 1 - shares.T, shares)
    shares[(shares == 0) & (shares.T == 0)] = np.nan  # how an unplayed pair is often written
    scores = np.nan_to_num(1 + shares - shares.T) / 2
    ties = np.nan_to_num(1 - shares - shares.T).clip(0).round(9)
    count = _NOMINAL if per_pair is None else per_pair
    note = f"The cells were read as the row's win rates against the column, out of {scale:,}."
    return Battles(
        tuple(names), count * (scores - ties / 2).clip(0), count * ties, source, per_pair is not None, (note,)
    )


def as_payoffs(source: str, rows: Sequence[str], columns: Sequence[str], cells: Floats) -> Floats:
    """For `solve`, where the rows and the columns are the same agents: an empty diagonal is an even match.

    Counts of wins are refused, and so are rates with zeros for a diagonal: as payoffs, both give a wrong answer.
    """
    if (order := column_order(rows, columns)) is None or len(order) < 2:
        return cells
    square = cells[:, order]
    diagonal, others = square.diagonal(), _off_diagonal(square)
    even, is_missing = even_match(others), np.isnan(others) & ~np.eye(len(order), dtype=bool)
    if even is not None and is_missing.any():
        row, column = np.argwhere(is_missing)[0]
        raise InputError(
            f"{source} has nothing for {rows[row]!r} against {rows[column]!r}. Put a number there, "
            "or use `hannan rank`, which takes win rates with pairs missing."
        )
    if even is not None and np.isnan(diagonal).all():
        np.fill_diagonal(square, even)
        return square[:, np.argsort(order)]
    if not np.nan_to_num(diagonal).any() and len(order) > 2 and _look_like_wins(others, even):
        raise InputError(
            f"{source} looks like counts or rates of wins, with nothing on the diagonal, and as payoffs those would "
            "mislead. Use `hannan rank`. If they are payoffs, give the columns other names than the rows."
        )
    return cells


def _is_share_or_percent(cells: Floats) -> bool:
    most = np.nan_to_num(cells).max()
    return bool(most <= 1 or 30 <= most <= 100)


def _look_like_wins(others: Floats, even: float | None) -> bool:
    """Games of pursuit have such a diagonal too. They are symmetric, or pay by one player's action alone."""
    filled = np.nan_to_num(others)
    is_flat = any((np.fmax.reduce(others, axis) == np.fmin.reduce(others, axis)).all() for axis in (0, 1))
    if (filled < 0).any() or (filled == filled.T).all() or is_flat:
        return False
    return even is not None or not (filled % 0.5).any()


def _off_diagonal(cells: Floats) -> Floats:
    return np.where(np.eye(len(cells), dtype=bool), np.nan, cells)


def _check_cells(source: str, names: Sequence[str], cells: Floats) -> None:
    if (is_wrong := (cells < 0) | (cells > 1e15)).any():
        row, column = np.argwhere(is_wrong)[0]
        raise InputError(
            f"{source} has {cells[row, column]:g} for {names[row]!r} against {names[column]!r}, which is neither a win "
            "rate nor a count. For payoffs, use `hannan solve`."
        )
    others = _off_diagonal(cells)
    if np.array_equal(others, others.T, equal_nan=True) and np.unique(others[others > 0]).size > 1:
        raise InputError(f"{source} is the same on both sides of its diagonal, so it does not say who won. Give wins.")


def _not_square(table: Table, rows: list[str], columns: list[str]) -> InputError:
    in_rows, in_columns = set(map(name_key, set(rows))), set(map(name_key, columns))
    if not in_rows & in_columns:
        return InputError(
            f"{table.source} is neither a log, with columns such as model_a, model_b and winner, nor a table with the "
            f"same agents down its side and along its top. Its columns are {quoted(table.columns)}. For a log, name "
            "them with --agents and --winner."
        )
    for kind, other, labels, others in (("row", "column", rows, in_columns), ("column", "row", columns, in_rows)):
        if alone := [label for label in labels if name_key(label) not in others]:
            return InputError(
                f"{table.source} has a {kind} {alone[0]!r}, but no such {other}. Remove it if it is no agent, "
                f"or add the {other}, which may be empty."
            )
    return InputError(f"{table.source} lists an agent twice. Give each one row and one column, and a name of its own.")
