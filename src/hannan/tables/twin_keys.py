"""Keys that are nearly the same, and so are probably one."""

from collections.abc import Iterable

import numpy as np

from hannan.errors import InputError
from hannan.numerics.arrays import Flags, Floats
from hannan.tables.columns import Text
from hannan.tables.names import without_case_or_spaces
from hannan.tables.table import Table
from hannan.text import quoted

MOST_TWINS = 50  # to examine. Ids in which case matters have many


def check_spelling(table: Table, names: Iterable[str | None], time: Floats | None) -> list[str]:
    """Refuse keys that differ only in case or spacing. Those that share their times are two, with a note."""
    notes = []
    for name in filter(None, names):
        if not isinstance(keys := table.columns[name], Text):
            continue
        folded = without_case_or_spaces("\0".join(keys.labels)).split("\0")
        if len(set(folded)) == keys.labels.size:
            continue
        keys, first_of, twins = table.keys(name), dict[str, int](), []
        for code, label in enumerate(keys.labels):
            if (first := first_of.setdefault(without_case_or_spaces(label), code)) != code:
                twins.append((first, code))
        for pair in twins[:MOST_TWINS]:
            rare, usual = sorted(pair, key=lambda code: np.count_nonzero(keys.codes == code))
            if time is None or not run_together(keys.codes == rare, keys.codes == usual, time):
                raise InputError(
                    f"{table.where(int((keys.codes == rare).argmax()), name)}: {keys.labels[rare]!r} differs from "
                    f"{keys.labels[usual]!r} only in case or spacing. Spell them alike or, if they are two, rename one."
                )
        if twins:
            notes.append(f"{quoted(keys.labels[list(twins[0])])} in {name!r} share their times, so are kept apart.")
    return notes


def run_together(rows: Flags, others: Flags, time: Floats) -> bool:
    """Whether two sets of rows mostly have the same times, and so are two series, not one under two names."""
    own, theirs = np.unique(time[rows]), np.unique(time[others])
    return 2 * np.intersect1d(own, theirs).size > max(own.size, min(theirs.size, 2))
