"""How each product of a catalogue has done, and all of them together."""

import math
from copy import deepcopy
from functools import cached_property
from typing import Any

import numpy as np

from hannan.numerics.arrays import Floats
from hannan.pricing.account import Account
from hannan.pricing.catalogue import Catalogue, Fitted
from hannan.pricing.product import Product
from hannan.rules import Bound
from hannan.tables.keys import KEY_SEPARATOR

_OF_A_PRODUCT = "buyers sales revenue best_price best_revenue regret next_price leading_price restarts"


class ProductAccount(Account):
    """While the product `is_young`, its next and leading prices rest on the other products too."""

    def __init__(self, catalogue: Catalogue, fitted: Fitted, product: Product, values: Floats | None) -> None:
        super().__init__(deepcopy(product, {id(product.terms): product.terms}), product.terms, values)
        self.labels, self._forgone = product.key.split(KEY_SEPARATOR), product.forgone
        self.is_young, self._by_prior = product.age < 1, dict[bool, float]()  # by whether it explores
        if self.is_young:
            ahead = deepcopy(product, {id(product.terms): product.terms})
            ahead.refine()
            for explores in (True, False) if ahead.asks_prior else (False,):
                self._by_prior[explores] = catalogue.by_prior(ahead, fitted, explores)[0]

    @cached_property
    def next_price(self) -> float:
        return self._by_prior.get(True) or super().next_price

    @property
    def leading_price(self) -> float:
        return self._by_prior.get(False) or super().leading_price

    @property
    def bound(self) -> Bound:
        own = super().bound
        return own if own.per_expert is None else Bound(own.per_expert + self._forgone)

    @property
    def expected_regret(self) -> float:
        return math.nan if self._forgone else super().expected_regret


class CatalogueAccount:
    """Totals over `products`, against each one's own best fixed price.

    `products` has an account for each label or, with several names in `by`, for each tuple of labels.
    """

    def __init__(self, catalogue: Catalogue, values: Floats | None = None, numbers: Floats | None = None) -> None:
        self.by, self.terms, self._seed = catalogue.by, catalogue.terms, catalogue.seed
        each: list[Any] = [None] * len(catalogue.products)
        if values is not None and numbers is not None:
            ends = np.bincount(numbers.astype(np.int64), minlength=len(each)).cumsum()
            each = np.split(values[np.argsort(numbers, kind="stable")], ends[:-1])
        fitted = catalogue.fitted()
        accounts = [ProductAccount(catalogue, fitted, *own) for own in zip(catalogue.products, each, strict=True)]
        accounts.sort(key=lambda own: own.labels)
        self.products = {own.labels[0] if len(self.by) == 1 else tuple(own.labels): own for own in accounts}
        self.buyers, self.sales = sum(own.buyers for own in accounts), sum(own.sales for own in accounts)
        self.revenue, self.restarts = sum(own.revenue for own in accounts), sum(own.restarts for own in accounts)
        self.is_estimate = values is None and self.terms.feedback == "sales"

    @property
    def best_revenue(self) -> float:
        return sum(own.best_revenue for own in self.products.values())

    @property
    def regret(self) -> float:
        return self.best_revenue - self.revenue

    @property
    def next_price(self) -> dict[Any, float]:
        return {name: own.next_price for name, own in self.products.items()}

    @cached_property
    def bound(self) -> Bound:
        """The sum of the products' bounds."""
        bounds = [own.bound for own in self.products.values()]
        missing = next((bound for bound in bounds if bound.value is None), None)
        return missing or Bound(np.array([sum(bound.value or 0.0 for bound in bounds)]))

    def to_dict(self) -> dict[str, Any]:
        """A single seller's keys, with None for the prices, which are under `products`."""
        products = [
            {"product": dict(zip(self.by, own.labels, strict=True)), "cost": own.terms.cost}
            | {name: getattr(own, name) for name in _OF_A_PRODUCT.split()}
            for own in self.products.values()
        ]
        names = "buyers sales revenue best_revenue regret is_estimate restarts"
        costs = {own.terms.cost for own in self.products.values()}
        return {name: getattr(self, name) for name in names.split()} | {
            **dict.fromkeys(["best_price", "next_price", "leading_price"]),
            "bound": self.bound.value,
            "bound_reason": self.bound.reason or None,
            "feedback": self.terms.feedback,
            "rule": self.terms.rule_name,
            "cost": costs.pop() if len(costs) == 1 else None,
            "seed": self._seed,
            "products": products,
        }
