"""The report on a seller."""

from collections.abc import Mapping, Sequence

import numpy as np

from hannan.pricing.account import CONFIDENCE, Account
from hannan.pricing.model import BOUGHT, OFFERED
from hannan.pricing.myerson import Optimum
from hannan.pricing.report.summary import (
    earnings,
    money,
    next_in_words,
    price_text,
    regret_in_words,
    remarks,
    setting,
    verdict,
)
from hannan.report.parts import PALETTE, Band, Block, Chart, Facts, Line, Page, Section, Table, TableCell, Tile
from hannan.report.thinning import keep_spikes
from hannan.text import counted

_BEST = PALETTE[0]
_MOST_POINTS, _MOST_ROWS = 2000, 100


def pricing_page(
    account: Account, title: str | None, facts: Mapping[str, str] | None = None, notes: Sequence[str] = ()
) -> Page:
    tiles, sections = [Tile("Next price", price_text(account.next_price), next_in_words(account))], []
    if best := account.best:
        hindsight = "estimated" if account.is_estimate else "in hindsight"
        tiles += [
            Tile(earnings(account), money(account.revenue), counted(account.sales, "sale")),
            Tile("Best fixed price", price_text(best.price), f"earns {money(account.best_revenue)}, {hindsight}"),
            Tile("Regret", money(account.regret), f"{money(account.regret / account.buyers)} a buyer"),
        ]
        sections = [_curves(account, best), _over_time(account, best), *_tried(account)]
    entries = {**(facts or {}), **setting(account), "Regret": regret_in_words(account)}
    sections.append(Section("What was learned from", [Facts(entries)]))
    subtitle = f"{counted(account.buyers, 'buyer')} · {account.terms.feedback} seen"
    return Page(title or "Learned prices", verdict(account), sections, tiles, [*notes, *remarks(account)], "", subtitle)


def _curves(account: Account, best: Optimum) -> Section:
    demand, (least, most) = best.demand, best.demand.revenue_band
    at_best = np.where(demand.prices == best.price, 1, np.nan)
    data = {"x": demand.prices, "share": demand.share, "low": demand.low, "high": demand.high}
    data |= {"earned": demand.revenue, "least": least, "most": most}
    data |= {"best_share": at_best * best.share, "best_earned": at_best * best.revenue}
    data = dict(keep_spikes(data, ["best_earned", "earned"], _MOST_POINTS))
    band, dots, name = f"{CONFIDENCE:.0%} band", 6 if demand.prices.size <= 60 else 0, earnings(account)

    def chart(title: str, line: Line, low: str, high: str, top: float) -> Chart:
        marks: list[Line | Band] = [
            line,
            Line(f"best_{line.column}", "Best price", _BEST, 0, dots=13),
            Band(low, high, band),
        ]
        shown = {column: data[column] for column in ("x", line.column, f"best_{line.column}", low, high)}
        floor = min(0.0, float(data[line.column].min()))
        return Chart(title, marks, shown, "Price", percent=line.column == "share", y_range=(floor, top), height=280)

    note = (
        f"At {price_text(best.price)}, {best.share:.1%} of buyers buy, which earns {money(best.revenue)} a buyer "
        f"({money(best.revenue_band[0])} to {money(best.revenue_band[1])}). If buyers are independent and demand "
        f"holds steady, the true curves lie within the bands everywhere, with {CONFIDENCE:.0%} confidence."
    )
    if account.is_estimate:
        note += " A band is wide where a price was seldom tried."
    ceiling = min(1.05 * float(most.max()), 2 * best.revenue) if best.revenue > 0 else float(most.max())
    blocks: list[Block] = [
        note,
        chart(
            f"{name} from a buyer",
            Line("earned", name, width=2, dots=dots),
            "least",
            "most",
            ceiling if ceiling > 0 else 1.0,
        ),
        chart(
            "Demand: the share who buy",
            Line("share", "Demand", width=2, dots=dots),
            "low",
            "high",
            1.03 * demand.high[0],
        ),
    ]
    return Section("What each price earns", blocks)


def _over_time(account: Account, best: Optimum) -> Section:
    counts, prices, earned, _ = account.model.trace.columns()
    x, level = counts.cumsum(), np.ones(counts.size)
    fixed = Line("fixed", "Best fixed price", _BEST, dashed=True)
    posted = {"x": x, "own": prices / counts, "fixed": best.price * level}
    running = {"x": x, "own": earned.cumsum() / x, "fixed": best.revenue * level}
    overall = fixed._replace(label="Best fixed price, over all buyers")
    blocks: list[Block] = [
        Chart("Price posted", [Line("own", "Posted", width=2), fixed], posted, "Buyers", height=260),
        Chart(
            f"{earnings(account)} a buyer so far",
            [Line("own", "Earned", width=2), overall],
            running,
            "Buyers",
            height=220,
        ),
    ]
    if counts[0] > 1:
        blocks.insert(0, f"Each point is the mean over {counts[0]:,.0f} buyers, in the order of their answers.")
    return Section("Over time", blocks)


def _tried(account: Account) -> list[Section]:
    prices, offers, sales = account.model.prices, account.model.counts[OFFERED], account.model.counts[BOUGHT]
    if account.terms.ranged and account.terms.feedback == "bids":  # the counts are then by interval, and not by price
        return []
    earned = (prices - account.terms.cost) * sales / np.maximum(offers, 1)
    shown = np.sort(np.argsort(-offers, kind="stable")[: min(_MOST_ROWS, np.count_nonzero(offers))]).tolist()
    rows = [
        [
            TableCell(price_text(prices[k]), prices[k]),
            TableCell(f"{offers[k]:,.0f}", offers[k]),
            TableCell(f"{sales[k]:,.0f}", sales[k]),
            TableCell.share(sales[k] / offers[k]),
            TableCell(money(earned[k]), earned[k]),
        ]
        for k in shown
    ]
    best = next((row for row, k in enumerate(shown) if prices[k] == account.best_price), None)
    table = Table(["Price", "Offers", "Sales", "Sold", f"{earnings(account)} an offer"], rows, highlight=best)
    return [Section("Prices tried" if len(shown) == np.count_nonzero(offers) else "Prices tried most", [table])]
