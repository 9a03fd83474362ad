"""A catalogue's summary and page."""

import math
from collections.abc import Mapping, Sequence

from hannan.pricing.account import Account
from hannan.pricing.catalogue_account import CatalogueAccount
from hannan.pricing.report.summary import money, price_text, regret_in_words, summarise
from hannan.report.parts import Facts, Page, Section, Table, TableCell, Tile
from hannan.report.summary import as_notes, definitions, screen
from hannan.text import columns, counted

_SHOWN, _ON_A_PAGE = 15, 2000


def summary_of(account: Account | CatalogueAccount, facts: Mapping[str, str], notes: Sequence[str]) -> str:
    if isinstance(account, Account):
        return summarise(account, facts, notes)
    table = _products(account, _SHOWN)
    rows = ([cell.text if isinstance(cell, TableCell) else str(cell) for cell in row] for row in table.rows)
    lines = columns([table.header, *rows])
    if (more := len(account.products) - _SHOWN) > 0:
        lines.append(f"and {more:,} more, which --json lists")
    return screen([_verdict(account)], lines, definitions(_facts(account, facts)), as_notes(_notes(account, notes)))


def page_of(
    account: Account | CatalogueAccount, title: str | None, facts: Mapping[str, str], notes: Sequence[str]
) -> Page:
    from hannan.pricing.report.page import pricing_page

    if isinstance(account, Account):
        return pricing_page(account, title, facts, notes)
    tiles = [
        Tile(_earnings(account), money(account.revenue), counted(account.sales, "sale")),
        Tile("Best fixed prices", money(account.best_revenue), "estimated" if account.is_estimate else "in hindsight"),
        Tile("Regret", money(account.regret), f"{money(account.regret / max(account.buyers, 1))} a buyer"),
    ]
    heading = "Products" if len(account.products) <= _ON_A_PAGE else f"The {_ON_A_PAGE:,} products with most buyers"
    sections = [
        Section(heading, [_products(account, _ON_A_PAGE)]),
        Section("What was learned from", [Facts(_facts(account, facts))]),
    ]
    subtitle = f"{counted(len(account.products), 'product')} · {counted(account.buyers, 'buyer')}"
    return Page(title or "Learned prices", _verdict(account), sections, tiles, _notes(account, notes), "", subtitle)


def _earnings(account: CatalogueAccount) -> str:
    return "Profit" if any(own.terms.cost for own in account.products.values()) else "Revenue"


def _verdict(account: CatalogueAccount) -> str:
    if not account.buyers:
        return "No offer has its outcome yet."
    earned = f"{_earnings(account)} was {money(account.revenue)} from {counted(account.buyers, 'buyer')}"
    earned += f" of {counted(len(account.products), 'product')}"
    if (most := account.best_revenue) <= 0:
        return f"{earned}, and no fixed price is known to earn anything."
    if account.is_estimate:
        return f"{earned}. The price that looks best for each would have earned about {money(most)}."
    return f"{earned}: {account.revenue / most:.1%} of what each one's best fixed price would have earned."


def _products(account: CatalogueAccount, most: int) -> Table:
    def price(value: float) -> TableCell:
        return TableCell("-" if math.isnan(value) else price_text(value), value)

    rows: list[list[TableCell | str]] = [
        [
            " / ".join(own.labels),
            *(TableCell(f"{count:,}", count) for count in (own.buyers, own.sales)),
            TableCell(money(own.revenue), own.revenue),
            price(own.best_price),
            price(own.next_price),
        ]
        for own in sorted(account.products.values(), key=lambda own: (-own.buyers, own.labels))[:most]
    ]
    return Table(
        [" / ".join(account.by), "buyers", "sales", _earnings(account).lower(), "best fixed price", "next price"], rows
    )


def _facts(account: CatalogueAccount, facts: Mapping[str, str]) -> dict[str, str]:
    seen = "each buyer's value" if account.terms.feedback == "bids" else "only sale or no sale"
    young = sum(own.is_young for own in account.products.values())
    sharing = f"; {counted(young, 'product leans', 'products lean')} on what the others show" if young else ""
    return {**facts, "Rule": f"{account.terms.rule_name}, seeing {seen}{sharing}", "Regret": regret_in_words(account)}


def _notes(account: CatalogueAccount, notes: Sequence[str]) -> list[str]:
    products, own = account.products.values(), []
    if shifted := sum(product.restarts > 0 for product in products):
        own.append(f"Demand shifted for {counted(shifted, 'product')}. Next prices follow today's demand.")
    if fixed := sum(len(product.terms.prices) == 1 for product in products):
        own.append(f"Only one price is allowed for {counted(fixed, 'product')}, so no other can be tried.")
    return [*notes, *own]
