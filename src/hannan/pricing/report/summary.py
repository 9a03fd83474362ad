"""A seller's account in words, for the terminal and for its page."""

import math
from collections.abc import Mapping, Sequence

from hannan.pricing.account import Account
from hannan.pricing.catalogue_account import CatalogueAccount
from hannan.report.summary import as_notes, definitions, screen
from hannan.text import columns, counted

_NOTABLE = 1.25  # times the revenue of the best price


def price_text(price: float) -> str:
    """A price with all its digits, since it is to be posted, and 9.5 as 9.50."""
    text = f"{price:,.12g}"
    return f"{text}0" if text[-2:-1] == "." else text


def money(amount: float) -> str:
    if abs(amount) >= 1000:
        return f"{amount:,.0f}"
    return f"{amount:.2f}" if abs(amount) >= 1 else f"{amount:.3g}"


def earnings(account: Account) -> str:
    return "Profit" if account.terms.cost else "Revenue"


def verdict(account: Account) -> str:
    if not account.buyers:
        return "No offer has its outcome yet."
    earned = f"{earnings(account)} was {money(account.revenue)} from {counted(account.buyers, 'buyer')}"
    if account.best_revenue <= 0:
        return f"{earned}, and no fixed price is known to earn anything."
    best, most = price_text(account.best_price), account.best_revenue
    if account.is_estimate:
        return f"{earned}. Of the prices tried, {best} looks best: it would have earned about {money(most)}."
    return f"{earned}: {account.revenue / most:.1%} of what the best fixed price, {best}, would have earned."


def regret_in_words(account: Account | CatalogueAccount) -> str:
    regret = money(account.regret)
    if account.is_estimate:
        regret = f"about {regret}"
    elif account.regret < 0:
        regret += ", so it beat every fixed price"
    if (bound := account.bound.value) is None:
        return f"{regret}. No bound applies: {account.bound.reason}."
    return f"{regret}. Averaged over the random draws, it is at most {money(bound)}."


def setting(account: Account) -> dict[str, str]:
    terms = account.terms.up_to(account.model.ceiling.high) if account.terms.follows_values else account.terms
    ends = f"from {price_text(terms.prices[0])} to {price_text(terms.prices[-1])}"
    prices = f"{len(terms.prices):,} {ends}" if len(terms.prices) > 1 else f"only {price_text(terms.prices[0])}"
    if terms.ranged:
        prices = f"{ends}, on " + (
            "a grid that refines" if terms.feedback == "bids" else f"a grid of {terms.grid().size}"
        )
    seen = "each buyer's value" if terms.feedback == "bids" else "only sale or no sale"
    cost = {"Unit cost": price_text(terms.cost)} if terms.cost else {}
    return {"Prices": prices, **cost, "Rule": f"{terms.rule_name}, seeing {seen}"}


def remarks(account: Account) -> list[str]:
    notes = []
    if account.restarts:
        notes.append(
            f"Demand shifted {counted(account.restarts, 'time')}, and learning began afresh. The next price follows "
            "today's demand; the best fixed price and the bands pool the whole history."
        )
    if account.terms.follows_values and account.best and account.best_price > account.model.ceiling.high:
        paying = counted(round(account.best.share * account.buyers), "buyer")
        notes.append(
            f"The best fixed price is above the prices allowed, and rests on {paying}. "
            "If such values are real, allow them with --prices."
        )
    if account.is_estimate and (best := account.best) and best.demand.revenue.max() > _NOTABLE * best.revenue > 0:
        rival = price_text(best.demand.prices[best.demand.revenue.argmax()])
        notes.append(f"{rival} may earn more than {price_text(best.price)}, but has too few sales to tell.")
    if account.is_estimate and account.best and account.best.demand.prices.size == 1:
        notes.append("Only one price has been tried, so there is nothing yet to compare it with.")
    elif (
        account.is_estimate
        and account.best
        and account.best_revenue > 0
        and account.best_price >= account.terms.grid()[-1]
    ):
        notes.append("The best price is the highest allowed, so a higher one may earn more.")
    return notes


def next_in_words(account: Account) -> str:
    if account.terms.feedback == "bids" or account.terms.rule != "imed":
        return "drawn at random, as the rule requires"
    if (leader := account.leading_price) == account.next_price:
        return "the best so far"
    return "a trial" if math.isnan(leader) else f"a trial; the best so far is {price_text(leader)}"


def summarise(account: Account, facts: Mapping[str, str], notes: Sequence[str]) -> str:
    rows = [
        ["", "price", "sales", earnings(account).lower()],
        ["posted", "", f"{account.sales:,}", money(account.revenue)],
    ]
    if best := account.best:
        sales = f"{best.share * account.buyers:,.0f}"
        name = "best fixed price, estimated" if account.is_estimate else "best fixed price"
        rows.append([name, price_text(best.price), sales, money(account.best_revenue)])
    entries = {**facts, **setting(account), "Regret": regret_in_words(account)}
    last = f"Next price: {price_text(account.next_price)} ({next_in_words(account)})"
    return screen(
        [verdict(account)], columns(rows), definitions(entries), as_notes([*notes, *remarks(account)]), [last]
    )
