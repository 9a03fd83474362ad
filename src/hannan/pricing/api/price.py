"""Replay a table of buyers' values, or learn from a shop's own log of prices and sales."""

import os
from dataclasses import replace
from shlex import quote
from typing import Any

import numpy as np

from hannan.errors import InputError
from hannan.numerics.arrays import Floats
from hannan.online.input_table import InputTable
from hannan.online.journal import Journal, open_journal
from hannan.online.results import InputSummary, TableResult
from hannan.pricing.account import Account
from hannan.pricing.model import REFUSED, SOLD, SellerModel, admit
from hannan.pricing.report.summary import summarise
from hannan.pricing.terms import LARGEST, MOST_PRICES, Prices, SavedTerms, Terms, grouped
from hannan.report.parts import Page
from hannan.rules import Rule
from hannan.schedule.timing import Block, Delay
from hannan.tables.clock import require_filled
from hannan.tables.flags import read_flags

_VALUES = {"value", "values", "valuation", "bid", "bids", "maxbid", "wtp", "willingnesstopay"}
_PRICES = {"price", "unitprice", "offer", "offered", "offeredprice", "postedprice"}
_SALES = {"sold", "sale", "sales", "bought", "purchase", "purchased", "converted", "accepted", "outcome", "y"}


class Priced(TableResult):
    """What `price` returns. With a state, `account` covers its whole history."""

    def __init__(self, input_summary: InputSummary, ours: dict[str, Floats], account: Account) -> None:
        super().__init__(input_summary, ours)
        self.account = account

    @property
    def next_price(self) -> float:
        return self.account.next_price

    def __repr__(self) -> str:
        return summarise(self.account, self._input_summary.facts, self._input_summary.notes)

    def _figures(self) -> dict[str, Any]:
        return self.account.to_dict()

    def _page(self, title: str | None) -> Page:
        from hannan.pricing.report.page import pricing_page

        return pricing_page(self.account, title, self._input_summary.facts, self._input_summary.notes)


def price(
    table: Any,
    *,
    value: str | None = None,
    price: str | None = None,
    sold: str | None = None,
    prices: Prices | None = None,
    cost: float | None = None,
    feedback: str | None = None,
    rule: str | Rule | None = None,
    time: str | None = None,
    known: str | None = None,
    id: str | None = None,
    block: Block = None,
    delay: Delay = None,
    dayfirst: bool | None = None,
    seed: int | None = None,
    state: str | os.PathLike[str] | None = None,
) -> Priced:
    """Learn a price from a table with a row for each buyer: either their value, or a log of prices and sales.

    An option that is left out is taken from the `state`, or else from what the table's columns suggest. For an array
    of values, see `hannan.pricing.replay`.

    Parameters
    ----------
    table
        A pandas, Polars or Arrow table, or the path of a file.
    value
        To replay buyers, the column of the most that each would pay.
    price, sold
        For a shop's log, the columns of the price that each buyer saw and of whether they bought.
    prices, cost, rule
        As for `hannan.Seller`. By default the prices are those in the log, or a range that earlier values set.
    feedback
        What a replay shows the seller: "bids" (the default) or only "sales".
    time, known, id, block, delay, dayfirst, seed, state
        As for `hannan.calibrate`.

    Examples
    --------
    >>> import pandas as pd
    >>> log = pd.DataFrame({"price": [5, 10, 15] * 40, "sold": [True, True, False] * 40})
    >>> price(log).account.best_price
    10.0
    """
    if value is not None and (price is not None or sold is not None):
        raise InputError("Give --value to replay buyers' values, or --price and --sold for a log; not both.")
    with open_journal(state, "seller", SavedTerms) as journal:
        input_table = InputTable(
            table, journal, {"value": value, "price": price, "sold": sold, "time": time, "known": known, "id": id}
        )
        is_guess = "value" not in input_table.roles
        is_log = _is_log(input_table, journal)
        given, outcomes = _read_log(input_table) if is_log else _read_values(input_table, is_guess)
        terms = _terms(input_table, journal, given if is_log else outcomes, is_log, prices, cost, feedback, rule)
        driver = journal.driver(SellerModel.start(terms), seed)
        if is_log:
            logged = np.unique(given)
            terms = admit(driver, terms, logged, allow=journal.head["settings"]["prices_from_table"])
            if not np.isin(logged, driver.model.prices).all():
                input_table.notes.append(
                    f"The log has more than {MOST_PRICES['sales']:,} different prices, so close ones are "
                    "judged together, as the lowest of them. What was earned is exact."
                )
            journal.head["settings"] |= terms.to_json()
        posted, chances = input_table.run(driver, given, outcomes, block, delay, dayfirst)
    bought = np.where(np.isnan(outcomes), np.nan, outcomes >= posted)
    ours = {} if is_log else {"price": posted, "probability": chances, "sold": bought}
    account = Account(driver, terms, None if is_log else journal.rows.outcome)
    return Priced(input_table.input_summary(), ours | {"revenue": bought * (posted - terms.cost)}, account)


def _is_log(input_table: InputTable, journal: Journal) -> bool:
    is_log = bool({"price", "sold"} & input_table.roles.keys())
    if not is_log and "value" not in input_table.roles:
        if all(map(input_table.could_claim, (_VALUES, _PRICES, _SALES))):
            raise InputError(
                f"{input_table.table.source} has values, and also prices and sales. "
                "Replay the values with --value COL, or read the log with --price COL --sold COL."
            )
        is_log = not input_table.claim("value", _VALUES) and any(map(input_table.could_claim, (_PRICES, _SALES)))
    return bool(journal.setting("table", "a log" if is_log else "values") == "a log")


def _read_values(input_table: InputTable, is_guess: bool) -> tuple[Floats, Floats]:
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
    return np.full(values.size, np.nan), values


def _read_log(input_table: InputTable) -> tuple[Floats, Floats]:
    if (sold := input_table.claim("sold", _SALES)) is None:
        raise input_table.missing(
            "column that says whether each offer sold",
            "Name it with --sold. If the numbers are what buyers would pay at most, name them with --value.",
        )
    if input_table.claim("price", _PRICES) is None and input_table.claim_numbers("price") is None:
        raise input_table.missing("column of prices", "Name it with --price.")
    posted, flags = (
        input_table.within(input_table.roles["price"], LARGEST, "Correct it, or delete the row."),
        read_flags(input_table.table, sold),
    )
    require_filled(input_table.table, input_table.roles["price"], np.isnan(posted))
    if not (flags == 0).any() and (flags == 1).any():
        input_table.notes.append(
            "Every offer in this table sold. A log needs a row for each buyer who did not buy, too."
        )
    return posted, np.where(flags == 1, SOLD, np.where(flags == 0, REFUSED, np.nan))


def _terms(
    input_table: InputTable,
    journal: Journal,
    amounts: Floats,
    is_log: bool,
    prices: Prices | None,
    cost: float | None,
    feedback: str | None,
    rule: str | Rule | None,
) -> Terms:
    """The seller's terms: as stated, or else as saved in the state, or else as the table suggests."""
    if is_log and feedback == "bids":
        raise InputError("A log shows only whether each offer sold, so --feedback bids does not apply. Leave it out.")
    saved = journal.head["settings"]
    if saved.setdefault("prices_from_table", prices is None):
        source = "those in the log" if is_log else "set from earlier buyers' values"
        input_table.notes.append(f"The prices allowed are {source}. To choose them, give --prices LOW:HIGH:STEP.")
    follows_values = saved.get("follows_values", False) if journal.resumes else prices is None and not is_log
    if prices is None and journal.resumes:
        prices = ":".join(map(repr, saved["prices"])) if saved["ranged"] else saved["prices"]
    elif prices is None and not (amounts > 0).any():
        raise InputError(f"{input_table.table.source} has no amount above zero to take prices from. Give --prices.")
    elif prices is None:
        prices = grouped(amounts) if is_log else f"0:{LARGEST!r}"
    default_rule = Terms.from_json(saved).rule if journal.resumes and rule is None else "auto"
    terms = Terms.parse(
        prices,
        saved.get("cost", 0.0) if cost is None else cost,
        saved.get("feedback", "sales" if is_log else "bids") if feedback is None else feedback,
        default_rule if rule is None else rule,
    )
    for name, setting in replace(terms, follows_values=follows_values).to_json().items():
        journal.setting(name, None if name == "others" else setting, [])
    return Terms.from_json(saved, None if isinstance(rule, str) else rule)
