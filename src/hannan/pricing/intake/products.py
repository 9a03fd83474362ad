"""The products in a table: their own costs and prices, and the question when it has several and names none."""

from contextlib import suppress
from shlex import quote
from typing import Any, NamedTuple

import numpy as np

from hannan.errors import InputError
from hannan.numerics.arrays import Codes, Floats, rank
from hannan.online.groups import CHANCE, differences, label_columns
from hannan.online.input_table import InputTable
from hannan.online.journal import Journal
from hannan.pricing.catalogue import Catalogue
from hannan.pricing.intake.buyers import Buyers
from hannan.pricing.model import admit
from hannan.pricing.product import Product
from hannan.pricing.terms import LARGEST, Prices, Terms, grouped
from hannan.tables.columns import Text
from hannan.tables.keys import read_keys, show_key
from hannan.tables.names import has, is_named
from hannan.text import quoted

_PRODUCTS = {word + end for word in ("product", "item", "sku", "article") for end in ("", "id", "name", "code")}
_COSTS = {"cost", "unitcost"}
_LOWS, _HIGHS = ({f"{end}price", f"price{end}", f"{end}imumprice"} for end in ("min", "max"))
_PARTS = ("low", "high", "step")
_SLIGHT = 0.02  # of the variance
_PRICE_BANDS = 10


class OwnTerms(NamedTuple):
    """The `prices` and `cost` that all products share. `pattern` is the prices' parts, if any of them is a column."""

    prices: Prices | None
    cost: float | None
    pattern: list[str]

    @staticmethod
    def claim(input_table: InputTable, journal: Journal, prices: Prices | None, cost: Any) -> "OwnTerms":
        table, roles, by = input_table.table, input_table.roles, input_table.lists["by"]
        may_guess = bool(by) and not journal.resumes
        if isinstance(cost, str):
            with suppress(ValueError):
                cost = float(cost)
        if isinstance(cost, str) and has(table, cost):
            input_table.state("cost", cost)
            cost = None
        elif cost is None and may_guess:
            input_table.claim("cost", _COSTS)
        parts = [part.strip() for part in prices.split(":")] if isinstance(prices, str) else []
        if prices is None and may_guess and input_table.could_claim(_LOWS) and input_table.could_claim(_HIGHS):
            parts = [str(input_table.claim("low", _LOWS)), str(input_table.claim("high", _HIGHS))]
        if any(has(table, part) and not part.replace(".", "").isdigit() for part in parts):
            prices = None
        else:
            parts = []
        if not by:
            if parts or "cost" in roles:
                raise InputError("A column of costs or of allowed prices needs --by, to say which product each is for.")
            return OwnTerms(prices, cost, [])
        pattern = journal.setting("price_columns", parts or (None if prices is None else []), [])
        for role, part in zip(_PARTS if len(pattern) > 1 else ["prices"], pattern, strict=False):
            if has(table, part):
                input_table.state(role, part)
        return OwnTerms(prices, cost, pattern)


def enter_products(
    input_table: InputTable, catalogue: Catalogue, own: OwnTerms, buyers: Buyers, from_table: bool
) -> Codes:
    """Add the table's new products, and make room for the prices in its log. Returns each row's product number."""
    table = input_table.table
    input_table.check_spelling(catalogue.by)
    keys = read_keys(table, *catalogue.by)
    catalogue.check_room(sum(key not in catalogue.numbers for key in keys.labels))
    costs, ranges = _cells(input_table, "cost", keys), _ranges(input_table, own.pattern, keys)
    has_costs = "cost" in input_table.roles or any(old.terms.cost != catalogue.terms.cost for old in catalogue.products)
    from_log, parsed = from_table and buyers.is_log and not own.pattern, dict[Any, Terms]()
    order = np.argsort(keys.codes, kind="stable")
    each = np.split(order, np.bincount(keys.codes).cumsum()[:-1])
    for key, rows, cost, prices in zip(keys.labels, each, costs, ranges, strict=True):
        logged, product = np.unique(buyers.posted[rows]), catalogue.find(key)
        try:
            stated = grouped(logged) if from_log and not product else prices, None if cost is None else float(cost)
            if product is None:
                if (has_costs and cost is None) or (own.pattern and prices is None):
                    raise InputError("It is new, and its cost or its range of prices is missing. Fill that in.")
                if stated not in parsed:
                    parsed[stated] = catalogue.terms.for_product(*stated)
                catalogue.number_of(product := Product(key, parsed[stated], catalogue.seed))
            elif (cost or prices) and not product.terms.allows_same(product.terms.for_product(*stated)):
                raise InputError("The state has another cost or range for it. Rename it, or start a new state.")
            if buyers.is_log:
                product.terms = admit(product, product.terms, logged, from_log)
        except InputError as error:
            raise InputError(f"{table.where(rows[0])}, {show_key(key)!r}: {error}") from None
    return catalogue.numbers.codes(keys.labels)[keys.codes]


def ask_about_products(input_table: InputTable, buyers: Buyers) -> None:
    """Raise if a column is named as products are, or if its labels differ in their prices, values or sales."""
    table = input_table.table
    if not (columns := list(label_columns(table, input_table.unused()))):
        return
    amounts = buyers.posted if buyers.is_log else buyers.outcomes
    tests = {"prices" if buyers.is_log else "values": _ranks(amounts)} | (_sales(buyers) if buyers.is_log else {})
    found: dict[str, str] = {}
    for name, keys in columns:
        if is_named(table, name, _PRODUCTS):
            found[name] = f"holds {quoted(keys.labels, 3)}"
        for what, (residuals, variances, slight) in tests.items():
            test = differences(keys.codes, residuals, variances)
            if test.chance * len(columns) < CHANCE and test.explained > slight:
                found.setdefault(name, f"holds {quoted(keys.labels, 3)}, whose {what} differ")
    if found:
        name, *others = found
        raise InputError(
            f"{table.source}: {name!r} {found[name]}. Give --by {quote(name)} for a price for each, or --by none for "
            f"one price for all.{f' {quoted(others)} may part them too.' if others else ''}"
        )


def _ranks(amounts: Floats) -> tuple[Floats, Floats, float]:
    """Standardised ranks, their variances, and the share of variance that is too slight to ask about."""
    known = ~np.isnan(amounts)
    codes = rank(amounts[known])
    sizes, scores = np.bincount(codes), np.zeros(amounts.size)
    scores[known] = (sizes.cumsum() - sizes / 2)[codes] - codes.size / 2
    return scores / max(float(scores @ scores) / max(codes.size, 1), 1e-18) ** 0.5, 1.0 * known, 5 * _SLIGHT


def _sales(buyers: Buyers) -> dict[str, tuple[Floats, Floats, float]]:
    """As `_ranks`, for the sales less those usual at about that price."""
    sales = buyers.sales(buyers.posted)
    offers = np.where(np.isnan(sales), 0, 1 if buyers.visitors is None else buyers.visitors)
    sales, codes = np.nan_to_num(sales), rank(buyers.posted)
    bands = codes.astype(np.int64) * min(int(codes.max()) + 1, _PRICE_BANDS) // (int(codes.max()) + 1)
    rates = (np.bincount(bands, sales) / np.bincount(bands, offers).clip(1))[bands]
    residuals, variances = sales - offers * rates, offers * rates * (1 - rates)
    dispersion = max(residuals @ residuals / max(variances.sum(), 1e-9), 1)  # days differ by more than chance
    is_rare = min(4 * sales.sum() / max(offers.sum(), 1), 1) if buyers.visitors is None else 1
    return {"sales": (residuals, dispersion * variances, _SLIGHT * is_rare)}


def _ranges(input_table: InputTable, pattern: list[str], keys: Text) -> list[str | None]:
    if len(pattern) <= 1:
        return _cells(input_table, "prices", keys)
    parts = [
        _cells(input_table, role, keys)
        if role in input_table.roles or not part[:1].isdigit()
        else [part] * keys.labels.size
        for role, part in zip(_PARTS, pattern, strict=False)
    ]
    return [":".join(own) if all(own) else None for own in zip(*parts, strict=True)]


def _cells(input_table: InputTable, role: str, keys: Text) -> list[str | None]:
    """The one value that each product has in the column for `role`, as text, or None."""
    if (name := input_table.roles.get(role)) is None:
        return [None] * keys.labels.size
    table = input_table.table
    if role == "prices":
        text = table.keys(name)
        values = np.where(text.codes < 0, np.nan, text.codes)
    else:
        values = input_table.within(name, LARGEST, "Correct it.")
    filled, first = np.flatnonzero(~np.isnan(values))[::-1], np.full(keys.labels.size, np.nan)
    first[keys.codes[filled]] = values[filled]
    if (changed := abs(values - first[keys.codes]) > 0).any():
        row = int(changed.argmax())
        product, option = show_key(keys.labels[keys.codes[row]]), "cost" if role == "cost" else "prices"
        raise InputError(
            f"{table.where(row, name)}: {product!r} has another value in an earlier row. "
            f"Give each product one, or state --{option} for all."
        )
    return [None if v != v else text.labels[int(v)] if role == "prices" else repr(v) for v in first.tolist()]
