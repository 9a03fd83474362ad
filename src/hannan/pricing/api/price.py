"""Replay a table of buyers' values, or learn from a shop's own log of prices and sales."""

import os
from dataclasses import replace
from typing import Any

import numpy as np

from hannan.errors import InputError
from hannan.numerics.arrays import Floats
from hannan.online.driver import OnlineDriver
from hannan.online.input_table import InputTable
from hannan.online.journal import Journal, open_journal
from hannan.online.results import InputSummary, TableResult
from hannan.pricing.account import Account
from hannan.pricing.catalogue import Catalogue, SavedSeller
from hannan.pricing.catalogue_account import CatalogueAccount
from hannan.pricing.intake.buyers import Buyers, read_buyers
from hannan.pricing.intake.products import OwnTerms, ask_about_products, enter_products
from hannan.pricing.model import SellerModel, admit
from hannan.pricing.report.catalogue import page_of, summary_of
from hannan.pricing.terms import LARGEST, MOST_PRICES, Prices, Terms, grouped
from hannan.report.parts import Page
from hannan.rules import Rule
from hannan.schedule.timing import Block, Delay
from hannan.tables.names import Names


class Priced(TableResult):
    """What `price` returns. With a state, `account` covers its whole history; with `by`, it is a `CatalogueAccount`."""

    def __init__(self, input_summary: InputSummary, ours: dict[str, Floats], account: Any) -> None:
        super().__init__(input_summary, ours)
        self.account = account

    @property
    def next_price(self) -> Any:
        """With `by`, a price for each product."""
        return self.account.next_price

    def __repr__(self) -> str:
        return summary_of(self.account, self._input_summary.facts, self._input_summary.notes)

    def _figures(self) -> dict[str, Any]:
        return dict(self.account.to_dict())

    def _page(self, title: str | None) -> Page:
        return page_of(self.account, title, self._input_summary.facts, self._input_summary.notes)


def price(
    table: Any,
    *,
    value: str | None = None,
    price: str | None = None,
    sold: str | None = None,
    visitors: str | None = None,
    by: Names = None,
    prices: Prices | None = None,
    cost: float | str | None = None,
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
    visitors
        For a log of counts, the column of how many saw the price. `sold` is then how many of them bought.
    by
        The columns that tell products or segments apart. Each gets its own price, and learns from the others. `[]`
        asks for one price for all rows.
    prices, cost, rule
        As for `hannan.Seller`. By default the prices are those in the log, or a range that earlier values set. With
        `by`, `cost` may name a column, and so may `prices` or any part of "LOW:HIGH:STEP".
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
    if value is not None and (price, sold, visitors) != (None, None, None):
        raise InputError("Give --value to replay buyers' values, or --price and --sold for a log; not both.")
    with open_journal(state, "seller", SavedSeller) as journal:
        columns = {"value": value, "price": price, "sold": sold, "visitors": visitors}
        input_table = InputTable(table, journal, columns | {"time": time, "known": known, "id": id})
        is_catalogue, saved = bool(input_table.claim_list("by", by)), journal.head["settings"]
        own = OwnTerms.claim(input_table, journal, prices, cost)
        buyers = read_buyers(input_table, journal)
        if by is None and not journal.resumes:
            ask_about_products(input_table, buyers)
        terms = _terms(input_table, journal, buyers, own, feedback, rule)
        context = np.zeros((buyers.outcomes.size, 0)) if buyers.visitors is None else buyers.visitors[:, None]
        driver: OnlineDriver[SellerModel]
        if is_catalogue:
            own_rule = None if isinstance(rule, str) else rule
            journal.resume(driver := Catalogue.from_settings(saved, terms, journal.seed(seed), own_rule))
            numbers = enter_products(input_table, driver, own, buyers, saved["prices_from_table"])
            costs = np.array([product.terms.cost for product in driver.products])[numbers]
            context = np.column_stack([context, numbers])
            saved |= driver.settings()
        else:
            journal.resume(driver := OnlineDriver(SellerModel.start(terms), journal.seed(seed)))
            if buyers.is_log:
                terms = _admit(input_table, driver, terms, np.unique(buyers.posted), saved["prices_from_table"])
                saved |= terms.to_json()
            costs, context = np.array(terms.cost), np.pad(context, ((0, 0), (0, context.shape[1])))  # of product 0
        posted, chances = input_table.run(driver, buyers.posted, buyers.outcomes, block, delay, dayfirst, context)
    bought = buyers.sales(posted)
    ours = {} if buyers.is_log else {"price": posted, "probability": chances, "sold": bought}
    values = None if buyers.is_log else journal.rows.outcome
    account = (
        CatalogueAccount(driver, values, journal.rows.context[:, -1])
        if isinstance(driver, Catalogue)
        else Account(driver, terms, values)
    )
    return Priced(input_table.input_summary(), ours | {"revenue": bought * (posted - costs)}, account)


def _admit(
    input_table: InputTable, driver: OnlineDriver[SellerModel], terms: Terms, logged: Floats, allow: bool
) -> Terms:
    terms = admit(driver, terms, logged, allow)
    if not np.isin(logged, driver.model.prices).all():
        input_table.notes.append(
            f"The log has more than {MOST_PRICES['sales']:,} different prices, so close ones are "
            "judged together, as the lowest of them. What was earned is exact."
        )
    return terms


def _terms(
    input_table: InputTable,
    journal: Journal,
    buyers: Buyers,
    own: OwnTerms,
    feedback: str | None,
    rule: str | Rule | None,
) -> Terms:
    """The seller's terms: as stated, or else as saved in the state, or else as the table suggests."""
    is_log, prices, cost = buyers.is_log, own.prices, own.cost
    amounts = buyers.posted if is_log else buyers.outcomes
    if is_log and feedback == "bids":
        raise InputError("A log shows only whether each offer sold, so --feedback bids does not apply. Leave it out.")
    saved = journal.head["settings"]
    if saved.setdefault("prices_from_table", prices is None) and not own.pattern:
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
