"""Learn what to charge, one buyer at a time."""

import math
from collections.abc import Hashable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hannan.errors import InputError
from hannan.numerics.threads import locked
from hannan.online.driver import CHANCE, ISSUED, OnlineDriver
from hannan.online.groups import checked_names, labels_of
from hannan.online.live import ScalarLive, as_number
from hannan.online.waiting import MAX_OPEN
from hannan.pricing.account import Account
from hannan.pricing.catalogue import Catalogue, SavedSeller
from hannan.pricing.catalogue_account import CatalogueAccount
from hannan.pricing.model import PRODUCT, REFUSED, SOLD, SellerModel, admit
from hannan.pricing.product import Product
from hannan.pricing.report.catalogue import page_of
from hannan.pricing.terms import LARGEST, Prices, Terms
from hannan.report.parts import Page
from hannan.rules import Rule
from hannan.tables.keys import join_key, show_key
from hannan.tables.names import Names
from hannan.text import quoted

_new_tuple = tuple.__new__  # a third of the time that Offer(…) takes


class Offer(NamedTuple):
    """`probability` is the chance that this price had of being chosen."""

    price: float
    probability: float
    key: Hashable


class Seller(ScalarLive[SellerModel]):
    """Posts a price to each buyer, and learns which earns most.

    Parameters
    ----------
    prices
        Those allowed: a list, "LOW:HIGH:STEP", or "LOW:HIGH" for any price between.
    cost
        What a unit costs the seller. Revenue is net of it.
    feedback
        "sales" if only yes or no is seen, or "bids" if each buyer's value is seen after the offer.
    rule
        For sales: "imed" (the default), "med" or "tsallis". For bids: any of `hannan.rules`, by default AdaHedge.
    by
        The names that tell products apart, such as ["product", "segment"]. Each product then has a price of its own,
        and learns from the others. `add` gives one its own prices and cost.
    seed
        For the draws. By default, a new one.
    max_open
        Beyond this many offers that wait for their outcomes, the oldest is abandoned.

    Examples
    --------
    >>> seller = Seller([5, 10, 15], seed=0)
    >>> for _ in range(500):
    ...     offer = seller.offer()
    ...     seller.update(offer, sold=offer.price <= 12)
    >>> seller.account.best_price
    10.0
    """

    _KIND, _SETTINGS = "seller", SavedSeller

    def __init__(
        self,
        prices: Prices,
        *,
        cost: float = 0.0,
        feedback: str = "sales",
        rule: str | Rule = "auto",
        by: Names = None,
        seed: int | None = None,
        max_open: int = MAX_OPEN,
    ) -> None:
        terms, names = Terms.parse(prices, cost, feedback, rule), checked_names(by, "by")
        self._use(terms, catalogue := Catalogue(names, terms, seed, max_open) if names else None)
        super().__init__(catalogue or OnlineDriver(SellerModel.start(terms), seed, max_open))

    def _use(self, terms: Terms, catalogue: Catalogue | None) -> None:
        self.terms, self._sees_only_sales, self._catalogue = terms, terms.feedback == "sales", catalogue

    @property
    def by(self) -> list[str]:
        return list(self._catalogue.by) if self._catalogue else []

    @locked
    def add(self, product: Any, prices: Prices | None = None, *, cost: float | None = None) -> None:
        """Give a product its own prices or cost, before its first offer. The same again changes nothing."""
        catalogue, name = self._product_key(product)
        terms = self.terms.for_product(prices, cost)
        if (known := catalogue.find(name)) is None:
            catalogue.number_of(Product(name, terms, self.seed))
        elif not known.terms.allows_same(terms):
            raise InputError(f"{show_key(name)!r} already has other prices or another cost. Give it a new name.")

    def offer(self, key: Hashable = None, *, product: Any = None) -> Offer:
        """A price for the next buyer. It waits for its outcome under `key`, or under a new key of its own.

        While an offer waits, its key gets that same offer again, so asking twice cannot get a lower price. `product`
        is a label for each name in `by`: a mapping, a tuple, or the one label.
        """
        self._lock.acquire()
        try:
            driver, waiting = self._driver, self._waiting
            if key is None:
                key = f"offer-{driver.issued}"
                while key in waiting.rows:
                    key += "+"
            else:
                key = waiting.find(key)
            if product is not None or self._catalogue is not None:
                return self._offer_product(key, product)
            if key in waiting.rows:
                return self._waiting_offer(key)
            price, probability = driver.issue(math.nan, key)
        finally:
            self._lock.release()
        return _new_tuple(Offer, (price, probability, key))

    def update(
        self, offer: Offer | None = None, sold: bool | None = None, *, value: float | None = None, key: Hashable = None
    ) -> None:
        """Settle an offer, or the one that waits under `key`, with whether it `sold` or with the buyer's `value`."""
        is_usual = (
            type(sold) is bool and type(offer) is Offer and value is None and key is None and self._sees_only_sales
        )
        self._lock.acquire()
        try:
            if is_usual and self._driver.settle(offer.key, SOLD if sold else REFUSED, offer.price):  # type: ignore[union-attr]
                return
            offer = self._named(offer, key)
            self._driver.settle(offer.key, self._outcome(offer.price, sold, value))
        finally:
            self._lock.release()

    @locked
    def abandon(self, offer: Offer | None = None, *, key: Hashable = None) -> None:
        """Close an offer whose outcome will never be known. One that was turned down needs `sold=False` instead."""
        self._driver.settle(self._named(offer, key).key, math.nan)

    @locked
    def observe(self, price: float, sold: bool, *, product: Any = None) -> None:
        """Learn from a price that was posted without this seller. It need not be among those allowed."""
        if not 0 <= (price := as_number(price, "The price")) <= LARGEST:
            raise InputError(f"A price runs from 0 to {LARGEST:g}, so it cannot be {price:g}.")
        outcome, key = _as_outcome(sold), object()
        if self._catalogue is None and product is None:
            self.terms = admit(self._driver, self.terms, np.array([price]))
            self._driver.issue(price, key)
        else:
            catalogue, name = self._product_key(product)
            own = catalogue.find(name) or Product(name, self.terms, self.seed)
            own.terms = admit(own, own.terms, np.array([price]))
            catalogue.issue_with(np.array([catalogue.number_of(own)]), price, key)
        self._driver.settle(key, outcome)

    @property
    @locked
    def account(self) -> Any:
        """A snapshot of the revenue so far, beside the best fixed price: an `Account`, or a `CatalogueAccount`."""
        return CatalogueAccount(self._catalogue) if self._catalogue else Account(self._driver.copy(), self.terms)

    def __repr__(self) -> str:
        terms = self.terms
        return f"<Seller from {terms.prices[0]:g} to {terms.prices[-1]:g}: {terms.rule_name}, {terms.feedback} seen>"

    def _page(self, title: str | None) -> Page:
        return page_of(self.account, title, {}, [])

    def _settings(self) -> dict[str, Any]:
        return self.terms.to_json() | (self._catalogue.settings() if self._catalogue else {})

    def _product_key(self, product: Any) -> tuple[Catalogue, str]:
        if self._catalogue is None:
            raise InputError("This seller was made without by=…, so it has only one product.")
        if not all(labels := labels_of(product, self._catalogue.by)):
            raise InputError(f"Name the product, with a label for each of {quoted(self._catalogue.by)}.")
        return self._catalogue, join_key(labels)

    def _offer_product(self, key: Hashable, product: Any) -> Offer:
        catalogue, name = self._product_key(product)
        if key not in self._waiting.rows:
            number = catalogue.number_of(catalogue.find(name) or Product(name, self.terms, self.seed))
            catalogue.issue_with(np.array([number]), math.nan, key)
        elif catalogue.tickets[self._waiting.rows[key], PRODUCT] != catalogue.numbers.get(name):
            raise InputError(f"An offer of another product waits under {key!r}. Give each offer its own key.")
        return self._waiting_offer(key)

    def _waiting_offer(self, key: Hashable) -> Offer:
        price, probability = self._driver.tickets[self._waiting.rows[key], [ISSUED, CHANCE]].tolist()
        return Offer(price, probability, key)

    def _named(self, offer: Offer | None, key: Hashable) -> Offer:
        if (offer is None) == (key is None) or not isinstance(offer, Offer | None):
            raise InputError("Name the offer by the object that offer() returned, or else by key=…, but not by both.")
        waiting = self._waiting_offer(self._waiting.require(key if offer is None else offer.key, "offer"))
        if offer is not None and offer.price != waiting.price:
            raise InputError(
                f"The offer that waits under {offer.key!r} is at {waiting.price:g}, so it is not this one."
            )
        return waiting

    def _outcome(self, price: float, sold: bool | None, value: float | None) -> float:
        if value is None and self._sees_only_sales:
            return _as_outcome(sold)
        if value is None:
            raise InputError("This seller learns from bids, so pass value=…, or abandon() the offer if none came.")
        if not 0 <= (value := as_number(value, "The value")) <= LARGEST:
            raise InputError(f"A value runs from 0 to {LARGEST:g}, so it cannot be {value:g}.")
        if sold is not None and (_as_outcome(sold) >= price) != (value >= price):
            raise InputError(f"A buyer buys when value ≥ price, so sold={sold} does not fit {value:g} and {price:g}.")
        return value


def _as_outcome(sold: Any) -> float:
    if sold is None or isinstance(sold, str) or (flag := as_number(sold, "sold")) not in (0, 1):
        raise InputError(f"sold must be True or False, not {sold!r}. If it will never be known, abandon() the offer.")
    return SOLD if flag else REFUSED


def reopen(path: Path, *, rule: Rule | None = None) -> Seller:
    seller = Seller.__new__(Seller)

    def start(saved: dict[str, Any]) -> OnlineDriver[SellerModel]:
        terms = Terms.from_json(saved, rule)
        seller._use(terms, catalogue := Catalogue.from_settings(saved, terms, 0, rule) if saved.get("by") else None)
        return catalogue or OnlineDriver(SellerModel.start(terms), 0)

    seller._load(path, start)
    return seller
