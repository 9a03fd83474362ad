"""Many products under one driver. Each has a seller's model, and they share a prior over demand."""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any, NamedTuple, NotRequired

import numpy as np
from msgspec import Meta

from hannan.errors import InputError
from hannan.numerics.arrays import Codes, Floats
from hannan.online.driver import CHANCE, ISSUED, Compiled, OnlineDriver, RunArrays
from hannan.online.waiting import MAX_OPEN
from hannan.pricing.demand_prior import CURVES, MOST_FAMILIES, DemandPrior
from hannan.pricing.model import PRODUCT, SellerModel
from hannan.pricing.product import Product
from hannan.pricing.terms import SavedTerms, Terms
from hannan.rules import Rule
from hannan.storage.learned import by_field, copy_by_name
from hannan.tables.keys import KEY_SEPARATOR, Numbering

MOST_PRODUCTS = {"sales": 50_000, "bids": 10_000}
_MOST_FITTED = 5000  # products, evenly spread
_FAMILY = 3  # the fewest products that get weights of their own


class SavedSeller(SavedTerms):
    """With `by`, the terms at the top are for a product that has none of its own."""

    by: NotRequired[list[str]]
    own_terms: NotRequired[list[SavedTerms]]
    products: NotRequired[dict[str, Annotated[int, Meta(ge=0)]]]  # in order. Terms count from 1, and 0 is the top's


class Fitted(NamedTuple):
    prior: DemandPrior
    families: dict[str, int]  # the row of each in the prior
    usual_margin: float  # the median width of the ranges that follow values


class Catalogue(OnlineDriver[SellerModel]):
    """A ticket's context ends with the number of its product. `model` is only a pattern, with the products' rule.

    A young product is priced from the `DemandPrior`, which is fitted again each time the outcomes grow by a quarter.
    Its own rule learns every outcome meanwhile, and takes over by degrees.
    """

    def __init__(self, by: list[str], terms: Terms, seed: int | None, max_open: int = MAX_OPEN) -> None:
        listed = replace(terms, prices=terms.prices[-1:], ranged=False, follows_values=False)  # so it is never refined
        super().__init__(SellerModel.start(listed if terms.ranged else terms), seed, max_open)
        self.by, self.terms = by, terms
        self.numbers, self.products = Numbering[str](), list[Product]()
        self._fitted, self._outcomes, self._fit_at = Fitted(DemandPrior.start(), {}, 0.0), 0, 1

    @classmethod
    def from_settings(cls, saved: Mapping[str, Any], terms: Terms, seed: int, own_rule: Rule | None) -> "Catalogue":
        each = [terms, *(Terms.from_json(own, own_rule) for own in saved.get("own_terms", []))]
        catalogue = cls(saved["by"], terms, seed)
        for key, index in saved.get("products", {}).items():
            if index >= len(each):
                raise InputError("A saved product has no terms, so the file is damaged.")
            catalogue.number_of(Product(key, each[index], seed))
        return catalogue

    def settings(self) -> dict[str, Any]:
        distinct = {id(terms): terms for terms in (self.terms, *(product.terms for product in self.products))}
        index = Numbering.of(distinct)
        products = {product.key: index[id(product.terms)] for product in self.products}
        return {"by": self.by, "own_terms": [own.to_json() for own in distinct.values()][1:], "products": products}

    def check_room(self, more: int) -> None:
        if len(self.products) + more > (most := MOST_PRODUCTS[self.terms.feedback]):
            raise InputError(f"That makes more than {most:,} products, the limit when {self.terms.feedback} are seen.")

    def find(self, key: str) -> Product | None:
        return self.products[self.numbers[key]] if key in self.numbers else None

    def number_of(self, product: Product) -> int:
        """A product that is new is added."""
        if product.key not in self.numbers:
            self.check_room(1)
            self.products.append(product)
        return self.numbers[product.key]

    def fitted(self) -> Fitted:
        """What the next offer would be chosen from. This changes nothing."""
        if self._outcomes < self._fit_at:
            return self._fitted
        known = [product for product in self.products if product.shares and product.model.totals[0]["buyers"]]
        if not (known := known[:: 1 + len(known) // _MOST_FITTED]):
            return self._fitted
        members: defaultdict[str, list[int]] = defaultdict(list)
        for k, product in enumerate(known):
            for label in self._labels(product):
                members[label].append(k)
        names = [name for name, own in members.items() if _FAMILY <= len(own) < len(known)]
        names = sorted(names, key=lambda name: (-len(members[name]), name))[:MOST_FAMILIES]
        prior = DemandPrior.fit([product.evidence() for product in known], [members[name] for name in names])
        margins = sorted(own.model.ceiling.high - own.terms.cost for own in known if own.terms.follows_values)
        rows = {name: row for row, name in enumerate(names, 1)}
        return Fitted(prior, rows, margins[len(margins) // 2] if margins else 0.0)

    def by_prior(self, product: Product, fitted: Fitted, explores: bool = True) -> tuple[float, float]:
        """A young product's price, and its probability."""
        if fitted.usual_margin and product.terms.follows_values and not product.issued:
            product.start_below(fitted.usual_margin)
        rows = [fitted.families[name] for name in self._labels(product) if name in fitted.families]
        return product.by_prior(fitted.prior, np.array(rows, np.int64), explores)

    def learned(self) -> dict[str, Any]:
        """Each array of the products' models is flattened and joined, with the sizes beside it."""
        each = [by_field(product.learned()) for product in self.products]
        learned: dict[str, Any] = {f"prior.{name}": array for name, array in self._fitted.prior._asdict().items()}
        for name in each[0] if each else ():
            learned[f"products.{name}"] = np.concatenate([own[name].ravel() for own in each])
            learned[f"sizes.{name}"] = np.array([own[name].size for own in each])
        return learned | {
            "issued": np.array([product.issued for product in self.products], np.int64),
            "forgone": np.array([product.forgone for product in self.products], np.float64),
            "counters": np.array([self._outcomes, self._fit_at, self._fitted.usual_margin], np.float64),
            "families": list(self._fitted.families),
        }

    def restore(self, learned: Mapping[str, Any], issued: int) -> bool:
        size, families = len(self.products), learned.get("families")
        if not (isinstance(families, list) and all(isinstance(name, str) for name in families)):
            return False
        prior = self._fitted.prior._replace(log_weights=np.zeros((1 + len(families), CURVES), np.float32))
        own = {"issued": np.zeros(size, np.int64), "forgone": np.zeros(size), "counters": np.zeros(3)}
        complete = copy_by_name(learned, own | {f"prior.{name}": array for name, array in prior._asdict().items()})
        outcomes, fit_at, usual_margin = np.nan_to_num(own["counters"]).clip(0).tolist()
        self._fitted = Fitted(prior, {name: row for row, name in enumerate(families, 1)}, usual_margin)
        self.issued, self._outcomes, self._fit_at = issued, int(outcomes), int(fit_at)
        pieces = {
            name.removeprefix("products."): np.split(array.ravel(), sizes.ravel().cumsum())
            for name, array in by_field(learned).items()
            if name.startswith("products.")
            and isinstance(sizes := learned.get(name.replace("products", "sizes", 1)), np.ndarray)
            and (sizes.shape, sizes.dtype) == ((size,), np.int64)
        }
        for k, product in enumerate(self.products):
            product.seed_from(self.seed)
            product.forgone = float(own["forgone"][k])
            complete &= product.restore_flat({name: parts[k] for name, parts in pieces.items()}, int(own["issued"][k]))
        return complete

    def is_sound(self) -> bool:
        return all(product.is_sound() for product in self.products)

    def _labels(self, product: Product) -> list[str]:
        parts = product.key.split(KEY_SEPARATOR) if len(self.by) > 1 else []
        return [f"{column}{KEY_SEPARATOR}{label}" for column, label in enumerate(parts)]

    def _product(self, ticket: Floats) -> Product:
        if not 0 <= (number := ticket[PRODUCT]) < len(self.products):
            raise InputError("A saved offer is for no product, so the file is damaged.")
        return self.products[int(number)]

    def _fill(self, ticket: Floats, given: float) -> tuple[float, float]:
        product, chance = self._product(ticket), math.nan
        product.refine()
        if math.isnan(given) and product.asks_prior:
            if self._outcomes >= self._fit_at:
                self._fitted = self.fitted()
                self._fit_at = self._outcomes + 10 + min(self._outcomes // 4, 1000 + 20 * len(self.products))
            given, chance = self.by_prior(product, self._fitted)
        ticket[ISSUED], ticket[CHANCE] = issued = product.open(given, chance)
        return issued

    def _close(self, ticket: Floats, outcome: float, issued: float = math.nan) -> bool:
        if abs(ticket[ISSUED] - issued) > 0:
            return False
        self._product(ticket).close(ticket, outcome)
        self._outcomes += not math.isnan(outcome)
        return True

    def _compile(self) -> Compiled:
        self._compiled = (
            self.tickets,
            lambda tickets, _, row, given: self._fill(tickets[row], given),
            lambda tickets, row, outcome, issued: self._close(tickets[row], outcome, issued),
        )
        return self._compiled

    def _run_steps(self, steps: Codes, ticket_row: Codes, arrays: RunArrays) -> None:
        given, context, outcomes, tickets, out = arrays
        for row in map(int, steps):
            if row < 0:
                self._close(tickets[ticket_row[~row]], float(outcomes[~row]))
                continue
            ticket = tickets[ticket_row[row]]
            ticket[-context.shape[1] :] = context[row]
            out[ISSUED, row], out[CHANCE, row] = self._fill(ticket, float(given[row]))
            self.issued += 1
