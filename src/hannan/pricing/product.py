"""One product of a catalogue: a seller of its own, which leans on the others while it is young."""

import math
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from hannan.numerics.arrays import Floats, Integers
from hannan.numerics.draws import stream_of
from hannan.online.driver import OnlineDriver
from hannan.pricing import imed
from hannan.pricing.auction import Auction
from hannan.pricing.demand_prior import POSITIONS, DemandPrior, Evidence, choose_by_posterior, positions_of
from hannan.pricing.model import VALUED, SellerModel, on_new_range
from hannan.pricing.terms import LARGEST, Terms
from hannan.rules import AdaHedge
from hannan.storage.learned import by_field, copy_by_name

_OPTIMISM = 0.5  # in standard deviations
_GROWN = 500.0  # a product needs no others from here on, counting an offer as a quarter and a sale as 1.5 more
_GOLDEN = (math.sqrt(5) - 1) / 2  # its multiples spread the turns evenly
_OFFERS_IN_A_BID = 4.0  # a bid tells as much as this many offers across the range


class Product(OnlineDriver[SellerModel]):
    """The catalogue keeps the tickets, so this has one row to work in.

    `forgone` is the most that its own rule could have earned from the buyers who were priced from the prior.
    """

    def __init__(self, key: str, terms: Terms, seed: int) -> None:
        self.key, self.terms, self.forgone = key, terms, 0.0
        super().__init__(SellerModel.start(terms), 0)
        self.tickets = np.zeros((1, self.tickets.shape[1]))
        self.seed_from(seed)
        self.shares = terms.rule in ("imed", "med") if isinstance(terms.rule, str) else type(terms.rule) is AdaHedge

    def seed_from(self, seed: int) -> None:
        """Its draws depend on the catalogue's seed and its own key, and not on which other products there are."""
        self.seed = seed << 32 | zlib.crc32(self.key.encode(errors="replace"))
        self._stream, self._compiled = stream_of(self.seed), None

    def use(self, model: SellerModel) -> None:
        if model is getattr(self, "model", None):  # a review that kept the range
            self._lasts_until = model.lasts_until
            return
        super().use(model)
        self._layout: tuple[Integers, Integers, Floats] | None = None
        self._choose: Any = None

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_choose": None}

    @property
    def age(self) -> float:
        """From 0 to 1, where it has enough evidence to do without the others'. A shift in demand resets it."""
        if not isinstance(policy := self.model.policy, imed.IMED):
            return float(not self.shares or self.model.totals[0]["buyers"] > 0)  # one bid tells more than the prior
        offers, sales = policy.counts[: imed.FIT].sum(1).tolist()
        return min(float(offers / 4 + 1.5 * sales) / _GROWN, 1.0) if self.shares else 1.0

    @property
    def asks_prior(self) -> bool:
        """Whether the prior sets the next price. Its own rule takes a growing share, to find what that misses."""
        return self.issued * _GOLDEN % 1 >= self.age**2

    def evidence(self) -> Evidence:
        seen, model = self._laid_out()[0], self.model
        if isinstance(model.policy, imed.IMED):
            return Evidence(seen, model.policy.counts[imed.OFFERS], model.policy.counts[imed.SALES])
        paying, weight = model.counts[VALUED, ::-1].cumsum()[::-1], _OFFERS_IN_A_BID / POSITIONS
        firsts = np.flatnonzero(np.diff(seen, prepend=-1))
        return Evidence(seen[firsts], np.full(firsts.size, weight * model.totals[0]["buyers"]), weight * paying[firsts])

    def restore_flat(self, saved: Mapping[str, Any], issued: int) -> bool:
        """`restore`, from flattened arrays and fields. The first pass finds the grid, and so the arrays' shapes."""
        self.restore({name: array for name, array in saved.items() if name.startswith("ceiling.")}, issued)
        shapes = {name: array.shape for name, array in by_field(self.learned()).items()}
        shaped = {
            name: saved[name].reshape(shape)
            for name, shape in shapes.items()
            if name in saved and saved[name].size == math.prod(shape)
        }
        return copy_by_name(shaped, self.learned())

    def start_below(self, margin: float) -> None:
        """Take the range that others have found, in place of the blind one that a `Ceiling` starts with."""
        self.model.ceiling.status[0]["high"] = min(self.terms.cost + margin, LARGEST)
        self.use(on_new_range(self.model))

    def refine(self) -> None:
        while self.issued == self._lasts_until:
            self.use(self.model.refined())

    def by_prior(self, prior: DemandPrior, families: Integers, explores: bool) -> tuple[float, float]:
        """The price that its posterior favours, and its probability. While offers are open, it is drawn."""
        optimism = _OPTIMISM * explores
        if explores and (self.terms.rule == "med" or self.model.totals[0]["open"]):
            optimism = math.nan
        arguments = *prior, families, *self.evidence(), *self._laid_out()[1:], optimism, self._stream, self.issued
        self._choose = self._choose or choose_by_posterior.bind(*arguments)
        k, chance = self._choose(*arguments)
        return float(self._allowed()[k]), chance

    def open(self, given: float, chance: float = math.nan) -> tuple[float, float]:
        """Issue the price `given`, which had this `chance` unless it was posted elsewhere; or else choose one."""
        boxed, issue, _ = self._compiled or self._compile()
        issued = issue(boxed, self.issued, 0, given)
        self.issued += 1
        if math.isnan(chance):
            return issued
        if isinstance(policy := self.model.policy, Auction):
            self.forgone += policy.high - policy.cost
        return given, chance

    def close(self, ticket: Floats, outcome: float) -> None:
        boxed, _, settle = self._compiled or self._compile()
        self.tickets[0] = ticket
        settle(boxed, 0, outcome, math.nan)

    def _allowed(self) -> Floats:
        return self.model.policy.prices  # type: ignore[attr-defined,no-any-return]

    def _laid_out(self) -> tuple[Integers, Integers, Floats]:
        """The positions of the prices that are counted, and those of the policy's prices with their margins."""
        if self._layout is None:
            model, terms = self.model, self.terms
            ends = (terms.cost, model.ceiling.high) if terms.follows_values else (terms.prices[0], terms.prices[-1])
            margins = model.policy.margins if isinstance(model.policy, imed.IMED) else self._allowed() - terms.cost
            self._layout = positions_of(model.prices, *ends), positions_of(self._allowed(), *ends), margins
        return self._layout
