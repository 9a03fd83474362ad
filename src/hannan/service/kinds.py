"""How the service makes, asks and settles each of the library's learners."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from pydantic import BaseModel

from hannan.calibration.api.calibrator import Calibrator
from hannan.errors import InputError
from hannan.files import write_table
from hannan.forecast.api.combiner import Combiner
from hannan.forecast.intake.checks import allowed_range
from hannan.losses import is_for_probabilities
from hannan.pricing.api.seller import Seller
from hannan.service import messages
from hannan.service.messages import MOST_EXPERTS, MOST_OPEN_TICKETS

Json = dict[str, Any]
_HISTORY = 5000  # forecasts that a combiner's report covers


class LearnerKind(ABC):
    """A call that raises `InputError` has changed nothing."""

    asked_for: ClassVar[str]
    settings: ClassVar[type[messages.Settings]]
    question: ClassVar[type[messages.Question]]
    answer: ClassVar[type[BaseModel]]

    @abstractmethod
    def make(self, settings: Json) -> Any: ...

    @abstractmethod
    def example(self, learner: Any) -> Json:
        """A question that this learner can answer."""

    @abstractmethod
    def ask(self, learner: Any, ticket: str, question: Json) -> Json:
        """The answer must not depend on the order of a mapping's keys, since a replay has them sorted."""

    @abstractmethod
    def issued_in(self, learner: Any, answer: Json) -> list[float]:
        """An answer's numbers, as the learner's `_restate` takes them."""

    @abstractmethod
    def settle(self, learner: Any, ticket: str, outcome: Any) -> None: ...

    @abstractmethod
    def scores(self, learner: Any) -> Json: ...

    def report(self, learner: Any, path: Path, title: str) -> None:
        learner.report(path, title)


class Combiners(LearnerKind):
    asked_for, settings, question, answer = (
        "forecasts",
        messages.CombinerSettings,
        messages.Forecasts,
        messages.Combined,
    )

    def make(self, settings: Json) -> Combiner:
        return Combiner(**_options(settings), history=_HISTORY, max_open=MOST_OPEN_TICKETS)

    def example(self, learner: Combiner) -> Json:
        low, high = allowed_range(learner.setup)
        return {"forecasts": {"a": min(max(0.5, low), high)}}

    def ask(self, learner: Combiner, ticket: str, question: Json) -> Json:
        forecasts, experts = question["forecasts"], learner.experts
        if list(forecasts) != experts and forecasts.keys() - experts:
            if len(forecasts.keys() | experts) > MOST_EXPERTS:
                raise InputError(f"These forecasts would give the combiner more than {MOST_EXPERTS:,} experts.")
            question = question | {"forecasts": dict(sorted(forecasts.items()))}
        answer = {"ticket": ticket, "forecast": learner.predict(key=ticket, **question), "intervals": {}}
        if learner.setup.intervals:
            answer["intervals"] = {str(coverage): ends for coverage, ends in learner.intervals.items()}
        if learner.setup.quantiles:
            answer["quantiles"] = {str(level): value for level, value in learner.quantiles.items()}
        return answer

    def issued_in(self, learner: Combiner, answer: Json) -> list[float]:
        setup, issued = learner.setup, np.full(1 + len(learner.setup.tails), answer["forecast"], float)
        for coverage in setup.intervals:
            issued[1:][setup.interval_columns(coverage)] = np.array(answer["intervals"][str(coverage)], float)
        for level in setup.quantiles:
            issued[1 + setup.tails.index(level)] = np.array(answer["quantiles"][str(level)], float)
        return list(issued)

    def settle(self, learner: Combiner, ticket: str, outcome: Any) -> None:
        if isinstance(outcome, str) or (isinstance(outcome, bool) and not is_for_probabilities(learner.setup.loss)):
            raise InputError(f"Under {learner.setup.loss_name} loss an outcome is a number.")
        learner.update(outcome, key=ticket)

    def write_ledger(self, learner: Combiner, path: Path) -> None:
        write_table(path, learner.ledger.forecast_columns(with_experts=True), [])

    def scores(self, learner: Combiner) -> Json:
        return learner.ledger.to_dict()

    def report(self, learner: Combiner, path: Path, title: str) -> None:
        learner.ledger.report(path, title)


class Sellers(LearnerKind):
    asked_for, settings, question, answer = "offers", messages.SellerSettings, messages.Buyer, messages.Offered

    def make(self, settings: Json) -> Seller:
        return Seller(**_options(settings), max_open=MOST_OPEN_TICKETS)

    def example(self, learner: Seller) -> Json:
        return {"product": dict.fromkeys(learner.by, "a") or None}

    def ask(self, learner: Seller, ticket: str, question: Json) -> Json:
        product, prices, cost = map(question.get, ("product", "prices", "cost"))
        if prices is not None or cost is not None:
            learner.add(product, prices, cost=cost)
        offer = learner.offer(ticket, product=product)
        return {"ticket": ticket, "price": offer.price, "probability": offer.probability}

    def issued_in(self, learner: Seller, answer: Json) -> list[float]:
        return [answer["price"], answer["probability"]]

    def scores(self, learner: Seller) -> Json:
        return dict(learner.account.to_dict())

    def settle(self, learner: Seller, ticket: str, outcome: Any) -> None:
        if outcome is None:
            learner.abandon(key=ticket)
        elif learner.terms.feedback == "sales" and outcome in (0, 1):
            learner.update(key=ticket, sold=outcome)
        elif learner.terms.feedback == "bids" and not isinstance(outcome, bool):
            learner.update(key=ticket, value=outcome)
        else:
            wanted = "true or false" if learner.terms.feedback == "sales" else "the buyer's value"
            raise InputError(f"This seller's outcome is {wanted}, or null if it will never be known.")


class Calibrators(LearnerKind):
    asked_for, settings = "forecasts", messages.CalibratorSettings
    question, answer = messages.Probability, messages.Calibrated

    def make(self, settings: Json) -> Calibrator:
        return Calibrator(**_options(settings), max_open=MOST_OPEN_TICKETS)

    def example(self, learner: Calibrator) -> Json:
        return {"probability": {name: 1 / len(learner.classes) for name in learner.classes} or 0.5}

    def ask(self, learner: Calibrator, ticket: str, question: Json) -> Json:
        ours = learner.predict(key=ticket, **question)
        each = ours if isinstance(ours, float) else dict(zip(learner.classes, ours.tolist(), strict=True))
        return {"ticket": ticket, "probability": each}

    def issued_in(self, learner: Calibrator, answer: Json) -> list[float]:
        return [answer["probability"][name] for name in learner.classes] or [answer["probability"]]

    def settle(self, learner: Calibrator, ticket: str, outcome: Any) -> None:
        learner.update(outcome, key=ticket)

    def scores(self, learner: Calibrator) -> Json:
        return learner.scores.to_dict()


def _options(settings: Json) -> Json:
    return {name: value for name, value in settings.items() if name != "ticket_seconds"}


KINDS: dict[str, LearnerKind] = {"combiners": Combiners(), "sellers": Sellers(), "calibrators": Calibrators()}
