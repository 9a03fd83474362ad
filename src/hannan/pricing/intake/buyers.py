"""A table of buyers: their values, or a shop's log of offers or of counts."""

from shlex import quote
from typing import NamedTuple

import numpy as np

from hannan.errors import InputError
from hannan.numerics.arrays import Floats
from hannan.online.input_table import InputTable
from hannan.online.journal import Journal
from hannan.pricing.model import REFUSED, SOLD
from hannan.pricing.terms import LARGEST
from hannan.tables.clock import require_filled
from hannan.tables.flags import holds_flags, read_flags
from hannan.tables.names import is_whole

_VALUES = {"value", "values", "valuation", "bid", "bids", "maxbid", "wtp", "willingnesstopay"}
_PRICES = {"price", "unitprice", "offer", "offered", "offeredprice", "postedprice"}
_SALES = {"sold", "sale", "sales", "bought", "purchase", "purchased", "converted", "accepted", "outcome", "y"}
_COUNTS_SOLD = {"purchases", "conversions", "orders", "unitssold"}
_VISITORS = {"visitors", "visits", "views", "pageviews", "sessions", "impressions", "offers", "shown", "trials"}
_MEND = "Correct it, or delete the row."


class Buyers(NamedTuple):
    """`posted` is NaN in a replay. With `visitors`, an outcome is the number sold."""

    is_log: bool
    posted: Floats
    outcomes: Floats
    visitors: Floats | None = None

    def sales(self, posted: Floats) -> Floats:
        """How many each row bought at these prices, or NaN if that is not known."""
        if self.visitors is not None:
            return np.where(self.visitors == 0, 0, self.outcomes)
        return np.where(np.isnan(self.outcomes), np.nan, self.outcomes >= posted)


def read_buyers(input_table: InputTable, journal: Journal) -> Buyers:
    is_guess = "value" not in input_table.roles
    return _read_log(input_table, journal) if _is_log(input_table, journal) else _read_values(input_table, is_guess)


def _is_log(input_table: InputTable, journal: Journal) -> bool:
    is_log = bool({"price", "sold", "visitors"} & input_table.roles.keys())
    if not is_log and "value" not in input_table.roles:
        if all(map(input_table.could_claim, (_VALUES, _PRICES, _SALES))):
            raise InputError(
                f"{input_table.table.source} has values, and also prices and sales. "
                "Replay the values with --value COL, or read the log with --price COL --sold COL."
            )
        is_log = not input_table.claim("value", _VALUES) and any(map(input_table.could_claim, (_PRICES, _SALES)))
    return bool(journal.setting("table", "a log" if is_log else "values") == "a log")


def _read_values(input_table: InputTable, is_guess: bool) -> Buyers:
    flags = input_table.unused_flags() if is_guess else []
    if (name := input_table.claim_numbers("value", but=flags)) is None:
        raise input_table.missing(
            "column of values", "Name it with --value, or name a log's columns with --price and --sold."
        )
    if flags:
        raise InputError(
            f"{input_table.table.source}: {flags[0]!r} holds yes or no, so {name!r} could be the price that "
            f"each buyer saw, or the most that they would pay. Read a log with --price {quote(name)} "
            f"--sold {quote(flags[0])}, or replay values with --value {quote(name)}."
        )
    values = input_table.within(name, LARGEST, "Correct it, or delete the row.")
    return Buyers(False, np.full(values.size, np.nan), values)


def _read_log(input_table: InputTable, journal: Journal) -> Buyers:
    table = input_table.table
    if (sold := input_table.claim("sold", _SALES) or input_table.claim("sold", _COUNTS_SOLD)) is None:
        raise input_table.missing(
            "column that says whether each offer sold",
            "Name it with --sold. If the numbers are what buyers would pay at most, name them with --value.",
        )
    has_counts = not holds_flags(table, sold) and is_whole(table, sold) and (table.numbers(sold) > 1).any()
    if not journal.resumes and (has_counts or input_table.could_claim({"visitors"})):
        input_table.claim("visitors", {"visitors"})
        if input_table.claim("visitors", _VISITORS) is None and np.count_nonzero(table.numbers(sold) > 1) > 1:
            raise InputError(
                f"{table.source}: {sold!r} holds counts, and no column is known to say how many saw each price. "
                "Name it with --visitors, or give a row for each buyer with 1 or 0."
            )
    if (name := input_table.claim("price", _PRICES) or input_table.claim_numbers("price")) is None:
        raise input_table.missing("column of prices", "Name it with --price.")
    posted = input_table.within(name, LARGEST, _MEND)
    require_filled(table, name, np.isnan(posted))
    if journal.resumes:
        journal.head["settings"].setdefault("rows", "offers")
    if journal.setting("rows", "counts" if "visitors" in input_table.roles else "offers") == "counts":
        return Buyers(True, posted, *_read_counts(input_table, sold, input_table.roles["visitors"]))
    flags = read_flags(table, sold)
    if not (flags == 0).any() and (flags == 1).any():
        input_table.notes.append(
            "Every offer in this table sold. A log needs a row for each buyer who did not buy, too."
        )
    return Buyers(True, posted, np.where(flags == 1, SOLD, np.where(flags == 0, REFUSED, np.nan)))


def _read_counts(input_table: InputTable, sold: str, shown: str) -> tuple[Floats, Floats]:
    """A row that no one saw teaches nothing."""
    table = input_table.table
    sales, visitors = (input_table.within(name, LARGEST, _MEND) for name in (sold, shown))
    require_filled(table, shown, np.isnan(visitors) & ~np.isnan(sales))
    for name, counts in (sold, sales), (shown, visitors):
        if (odd := counts % 1 > 0).any():
            raise InputError(f"{table.where(int(odd.argmax()), name)}: {counts[odd][0]:g} is not a count. {_MEND}")
    if (over := sales > visitors).any():
        raise InputError(
            f"{table.where(int(over.argmax()), sold)}: {sales[over][0]:g} sold to {visitors[over][0]:g} in {shown!r}. "
            "Count the visitors who bought, not the units."
        )
    return np.where(visitors > 0, sales, np.nan), visitors
