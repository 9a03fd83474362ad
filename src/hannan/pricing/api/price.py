"""Replay a table of buyers' values, or learn from a shop's own log of prices and sales."""

import os
from shlex import quote
from typing import Any

import numpy as np

from hannan.errors import InputError
from hannan.numerics.arrays import Floats
from hannan.online.input_table import InputTable
from hannan.online.journal import Journal, open_journal
from hannan.online.results import Reading, TableResult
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
    """With a state, `account` covers all that it has seen."""

    def __init__(self, reading: Reading, ours: dict[str, Floats], account: Account) -> None:
        super().__init__(reading, ours)
        self.account = account

    @property
    def next_price(self) -> float:
        return self.account.next_price

    def __repr__(self) -> str:
        return summarise(self.account, self._reading.facts, self._reading.notes)

    def _figures(self) -> dict[str, Any]:
        return self.account.to_dict()

    def _page(self, title: str | None) -> Page:
        from hannan.pricing.report.page import pricing_page

        return pricing_page(self.account, title, self._reading.facts, self._reading.notes)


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
    """Learn a price from a row for each buyer: their `value`, or the `price` that they saw and whether it `sold`.

    `table` is a pandas, Polars or Arrow table, or the path of a file. The options are those of `hannan price`.
    For an array of values, see `hannan.pricing.replay`.
    """
    if value is not None and (price is not None or sold is not None):
        raise InputError("Give --value to replay buyers' values, or --price and --sold for a log; not both.")
    with open_journal(state, "seller", SavedTerms) as journal:
        inputs = InputTable(
            table, journal, {"value": value, "price": price, "sold": sold, "time": time, "known": known, "id": id}
        )
        is_guess = "value" not in inputs.roles
        is_log = _is_log(inputs, journal)
        given, outcomes = _read_log(inputs) if is_log else _read_values(inputs, is_guess)
        terms = _terms(inputs, journal, given if is_log else outcomes, is_log, prices, cost, feedback, rule)
        driver = journal.driver(SellerModel.start(terms), seed)
        if is_log:
            logged = np.unique(given)
            terms = admit(driver, terms, logged, allow=journal.head["settings"]["prices_from_table"])
            if not np.isin(logged, driver.model.prices).all():
                inputs.notes.append(
                    f"The log has more than {MOST_PRICES['sales']:,} different prices, so close ones are "
                    "judged together, as the lowest of them. What was earned is exact."
                )
            journal.head["settings"] |= terms.to_json()
        posted, chances = inputs.run(driver, given, outcomes, block, delay, dayfirst)
    bought = np.where(np.isnan(outcomes), np.nan, outcomes >= posted)
    ours = {} if is_log else {"price": posted, "probability": chances, "sold": bought}
    account = Account(driver, terms, None if is_log else journal.rows.outcome)
    return Priced(inputs.reading(), ours | {"revenue": bought * (posted - terms.cost)}, account)


def _is_log(inputs: InputTable, journal: Journal) -> bool:
    is_log = bool({"price", "sold"} & inputs.roles.keys())
    if not is_log and "value" not in inputs.roles:
        if all(map(inputs.could_claim, (_VALUES, _PRICES, _SALES))):
            raise InputError(
                f"{inputs.table.source} has values, and also prices and sales. "
                "Replay the values with --value COL, or read the log with --price COL --sold COL."
            )
        is_log = not inputs.claim("value", _VALUES) and any(map(inputs.could_claim, (_PRICES, _SALES)))
    return bool(journal.setting("table", "a log" if is_log else "values") == "a log")


def _read_values(inputs: InputTable, is_guess: bool) -> tuple[Floats, Floats]:
    flags = inputs.unused_flags() if is_guess else []
    if (name := inputs.claim_numbers("value", but=flags)) is None:
        raise inputs.missing(
            "column of values", "Name it with --value, or name a log's columns with --price and --sold."
        )
    if flags:
        raise InputError(
            f"{inputs.table.source}: {flags[0]!r} holds yes or no, so {name!r} could be the price that each buyer saw, "
            f"or the most that they would pay. Read a log with --price {quote(name)} --sold {quote(flags[0])}, "
            f"or replay values with --value {quote(name)}."
        )
    values = inputs.within("value", LARGEST, "Correct it, or delete the row.")
    return np.full(values.size, np.nan), values


def _read_log(inputs: InputTable) -> tuple[Floats, Floats]:
    if (sold := inputs.claim("sold", _SALES)) is None:
        raise inputs.missing(
            "column that says whether each offer sold",
            "Name it with --sold. If the numbers are what buyers would pay at most, name them with --value.",
        )
    if inputs.claim("price", _PRICES) is None and inputs.claim_numbers("price") is None:
        raise inputs.missing("column of prices", "Name it with --price.")
    posted, flags = inputs.within("price", LARGEST, "Correct it, or delete the row."), read_flags(inputs.table, sold)
    require_filled(inputs.table, inputs.roles["price"], np.isnan(posted))
    if not (flags == 0).any() and (flags == 1).any():
        inputs.notes.append("Every offer in this table sold. A log needs a row for each buyer who did not buy, too.")
    return posted, np.where(flags == 1, SOLD, np.where(flags == 0, REFUSED, np.nan))


def _terms(
    inputs: InputTable,
    journal: Journal,
    amounts: Floats,
    is_log: bool,
    prices: Prices | None,
    cost: float | None,
    feedback: str | None,
    rule: str | Rule | None,
) -> Terms:
    """As stated, or else as the state was begun, or else as the table suggests."""
    if is_log and feedback == "bids":
        raise InputError("A log shows only whether each offer sold, so --feedback bids does not apply. Leave it out.")
    saved = journal.head["settings"]
    if saved.setdefault("prices_from_table", prices is None):
        source = "those in the log" if is_log else "up to the highest value" + " in the first table" * journal.resumes
        inputs.notes.append(f"The prices allowed are {source}. To choose them, give --prices LOW:HIGH:STEP.")
    if prices is None and journal.resumes:
        prices = ":".join(map(repr, saved["prices"])) if saved["ranged"] else saved["prices"]
    elif prices is None and not (amounts > 0).any():
        raise InputError(f"{inputs.table.source} has no amount above zero to take prices from. Give --prices.")
    elif prices is None:
        prices = grouped(amounts) if is_log else f"0:{float(np.nanmax(amounts))!r}"
    terms = Terms.parse(
        prices,
        saved.get("cost", 0.0) if cost is None else cost,
        saved.get("feedback", "sales" if is_log else "bids") if feedback is None else feedback,
        rule if rule is not None else Terms.from_json(saved).rule if journal.resumes else "auto",
    )
    for name, setting in terms.to_json().items():
        journal.setting(name, None if name == "others" else setting, [])
    return Terms.from_json(saved, None if isinstance(rule, str) else rule)
