"""What a seller may charge, what it pays, what it sees and how it learns."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import lru_cache
from itertools import islice
from typing import Annotated, Any, Literal, NotRequired, Self, TypedDict

import numpy as np
from msgspec import Meta

from hannan.errors import InputError
from hannan.numerics.arrays import Floats
from hannan.rules import RULES, AdaHedge, Rule, parse_rule, rule_name
from hannan.tables.numbers import CODE, read_number

Prices = str | Iterable[float]

LARGEST = 1e15  # of a price or a value
MOST_PRICES = {"sales": 1000, "bids": 20_000}
SALES_RULES = ("imed", "med", "tsallis")
_MOST_LISTED = 10**6  # with repeats
_STEPS_FOR_SALES = 20
_NARROWEST = Decimal("1e-9")
_NARROWEST_BAND = 2.0**-20  # of the logarithm of a price
_Amount = Annotated[float, Meta(ge=0, le=LARGEST)]
_HOW = "Give LOW:HIGH:STEP such as 5:50:2.5, a list such as 9.99,14.99,19.99, or LOW:HIGH for every price between."


class SavedTerms(TypedDict):
    prices: Annotated[list[_Amount], Meta(min_length=1, max_length=_MOST_LISTED)]
    ranged: bool
    cost: _Amount
    feedback: Literal["bids", "sales"]
    rule: str
    others: list[_Amount]
    follows_values: NotRequired[bool]


@dataclass(frozen=True)
class Terms:
    """`prices` are those allowed, ascending; with `ranged`, the two ends of a range in which all are."""

    prices: tuple[float, ...]
    ranged: bool
    cost: float
    feedback: str
    rule: str | Rule
    others: tuple[float, ...] = ()  # prices that a log holds, which are evidence but are never posted
    follows_values: bool = False  # whether a `Ceiling` narrows the range, from the values seen so far

    @classmethod
    def parse(cls, prices: Prices, cost: float = 0.0, feedback: str = "sales", rule: str | Rule = "auto") -> Self:
        if feedback not in MOST_PRICES:
            raise InputError(f"The feedback is bids (each value is seen) or sales (only yes or no), not {feedback!r}.")
        allowed, ranged = _read_prices(prices, MOST_PRICES[feedback])
        cost = checked_cost(cost)
        if allowed[-1] <= cost:
            raise InputError(f"No price is above the cost of {cost:g}, so nothing can be earned. Allow higher prices.")
        if ranged and getattr(rule, "prior", None) is not None:
            raise InputError("A prior has a weight for each price, so it needs a list of prices, not a range.")
        return cls(allowed, ranged, cost, feedback, _read_rule(rule, feedback))

    @classmethod
    def from_json(cls, saved: dict[str, Any], own_rule: Rule | None = None) -> Self:
        """The saved terms. Code is never saved, so a rule without a name in `RULES` must be passed as `own_rule`."""
        name, feedback = saved["rule"], saved["feedback"]
        is_unnamed = name[:1].isupper()  # it was saved under the name of its class
        if (is_unnamed and own_rule is None) or (own_rule is not None and rule_name(own_rule) != name):
            raise InputError(f"This seller was saved with the rule {name}. Pass that rule again, as rule=….")
        rule = _read_rule(name if own_rule is None else own_rule, feedback)
        if saved["ranged"] and not (len(saved["prices"]) == 2 and saved["prices"][0] < saved["prices"][1]):
            raise InputError("The saved range of prices needs a low and a high end.")
        if saved["prices"][-1] <= saved["cost"]:
            raise InputError("No saved price is above the cost.")
        prices, others, follows = tuple(saved["prices"]), tuple(saved["others"]), saved.get("follows_values", False)
        return cls(prices, saved["ranged"], saved["cost"], feedback, rule, others, follows)

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"prices": list(self.prices), "rule": self.rule_name, "others": list(self.others)}

    @property
    def rule_name(self) -> str:
        return self.rule if isinstance(self.rule, str) else rule_name(self.rule)

    def grid(self, steps: float = _STEPS_FOR_SALES) -> Floats:
        """The prices worth posting. A range is cut into at least `steps` steps, at round numbers."""
        prices = np.array(self.prices)
        if self.ranged:
            low, high, step = max(self.prices[0], self.cost), self.prices[1], self.step(steps)
            first = math.ceil(exact(low) / step)
            prices = np.union1d(_decimal_range(first * step, exact(high), step), [low])
        return prices[prices > self.cost]

    def step(self, steps: float) -> Decimal:
        """The largest of …, 0.5, 1, 2, 5, 10, … that cuts the range into at least `steps` steps."""
        widest = (exact(self.prices[-1]) - exact(max(self.prices[0], self.cost))) / exact(steps)
        return max(step for digit in (1, 2, 5) if (step := Decimal(digit).scaleb(widest.adjusted())) <= widest)

    def up_to(self, high: float) -> Self:
        """These terms, with a fixed range."""
        return replace(self, prices=(0.0, high), ranged=True, follows_values=False)

    def for_product(self, prices: Prices | None, cost: float | None) -> Self:
        """These terms, with a product's own prices or cost where it has them."""
        allowed = self.stated_prices if prices is None else prices
        terms = self.parse(allowed, self.cost if cost is None else cost, self.feedback, self.rule)
        return replace(terms, follows_values=self.follows_values and prices is None)

    @property
    def stated_prices(self) -> Prices:
        return ":".join(map(repr, self.prices)) if self.ranged else self.prices

    def allows_same(self, other: Self) -> bool:
        return (self.prices, self.ranged, self.cost) == (other.prices, other.ranged, other.cost)

    def admitting(self, logged: Floats, allow: bool) -> Self:
        """These terms, with room for prices that were posted by someone else."""
        if allow:
            return replace(self, prices=grouped(logged, self.prices), others=grouped(logged, self.others))
        return replace(self, others=grouped(np.setdiff1d(logged, self.grid()), self.others))


def checked_cost(cost: Any) -> float:
    if not (isinstance(cost, int | float | Decimal | np.number) and 0 <= float(cost) <= LARGEST):
        raise InputError(f"The cost of a unit must be a number from 0 to {LARGEST:g}, not {cost!r}.")
    return float(cost)


def grouped(logged: Floats, known: tuple[float, ...] = ()) -> tuple[float, ...]:
    """The distinct prices or, if they are too many, the lowest in each narrow band: a sale there is a sale at it too.

    Bands merge in pairs as they widen, so a log that grows never splits a group.
    """
    prices, width = np.union1d(logged, known), _NARROWEST_BAND
    while prices.size > MOST_PRICES["sales"]:
        with np.errstate(divide="ignore"):
            prices = prices[np.unique(np.floor(np.log(prices) / width), return_index=True)[1]]
        width *= 2
    return tuple(prices.tolist())


def _read_prices(prices: Prices, most: int) -> tuple[tuple[float, ...], bool]:
    spaced, is_doubtful = isinstance(prices, str) and ":" in prices, False
    try:
        if isinstance(prices, str):
            cells = prices.split(":" if spaced else ",")
            prices = [(read_number(cell.strip(), ".") or (math.nan,))[0] for cell in cells]
            is_doubtful = not spaced and (len(set(cells)) < len(cells) or any(map(CODE.match, cells)))
        numbers = np.array(list(islice(prices, _MOST_LISTED + 1)), np.float64)
    except (TypeError, ValueError):
        raise InputError(f"The prices must be numbers. {_HOW}") from None
    if numbers.ndim != 1 or not numbers.size or np.isnan(numbers).any() or (spaced and numbers.size > 3):
        raise InputError(f"Cannot read the prices. {_HOW}")
    if is_doubtful:
        raise InputError("Commas part the prices, so write each once, like 9.99 or 1000, with no comma inside it.")
    if numbers.min() < 0 or numbers.max() > LARGEST:
        raise InputError(f"Prices run from 0 to {LARGEST:g}, but these from {numbers.min():g} to {numbers.max():g}.")
    if spaced:
        low, high, *step = map(exact, numbers)
        if not (low < high and all(step)):
            raise InputError(f"LOW must be below HIGH, and STEP above 0. {_HOW}")
        if not step and high - low < high * _NARROWEST:
            raise InputError("LOW and HIGH are too close to choose between. Give one price, or a wider range.")
        if not step:
            return (float(low), float(high)), True
        numbers = _decimal_range(low, min(high, low + most * step[0]), step[0])
    if numbers.size > _MOST_LISTED or (numbers := np.unique(numbers)).size > most:
        remedy = "Take a larger step." if spaced else "List fewer, or give LOW:HIGH."
        raise InputError(f"There are more than {most:,} prices to choose from. {remedy}")
    return tuple(numbers.tolist()), False


def _read_rule(rule: str | Rule, feedback: str) -> str | Rule:
    name = rule.strip().lower() if isinstance(rule, str) else None
    if feedback == "bids":
        if name in SALES_RULES:
            raise InputError(f"{name} is for sales. With bids seen, choose from auto, {', '.join(RULES)}.")
        return AdaHedge() if name == "auto" else parse_rule(rule)
    if name not in ("auto", *SALES_RULES):
        raise InputError(f"With only sales seen, the rule is one of auto, {', '.join(SALES_RULES)}; not {rule!r}.")
    return SALES_RULES[0] if name == "auto" else str(name)


def exact(number: float) -> Decimal:
    return Decimal(repr(float(number)))


@lru_cache(256)  # a catalogue's products ask for the same ones
def _decimal_range(low: Decimal, high: Decimal, step: Decimal) -> Floats:
    """Steps in decimal arithmetic. In floats, 0.1 + 0.1 + 0.1 is above 0.3, and a buyer of that value would refuse."""
    return np.array([float(low + k * step) for k in range(int((high - low) // step) + 1)])
