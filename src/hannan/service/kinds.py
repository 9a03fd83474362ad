"""How the service makes, asks and settles each of the library's learners."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from pydantic import BaseModel

from hannan.calibration.api.calibrator import Calibrator
from hannan.errors import InputError
from hannan.forecast.api.combiner import Combiner
from hannan.losses import is_for_probabilities
from hannan.online.results import without_nan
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
    example: ClassVar[Json]  # a question that any such learner can answer

    @abstractmethod
    def make(self, **settings: Any) -> Any: ...

    @abstractmethod
    def ask(self, learner: Any, ticket: str, **question: Any) -> Json: ...

    def issued_in(self, answer: Json) -> list[float]:
        """An answer's numbers, in the order of the learner's tickets."""
        return [answer[name] for name in self.answer.model_fields if name != "ticket"]

    def settle(self, learner: Any, ticket: str, outcome: float | None) -> None:
        learner.update(outcome, key=ticket)

    def report(self, learner: Any, path: Path, title: str) -> None:
        learner.report(path, title)


class Combiners(LearnerKind):
    asked_for, settings, question, answer = (
        "forecasts",
        messages.CombinerSettings,
        messages.Forecasts,
        messages.Combined,
    )
    example: ClassVar[Json] = {"forecasts": {"a": 0.5}, "series": None, "horizon": 1}

    def make(self, **settings: Any) -> Combiner:
        return Combiner(**settings, history=_HISTORY, max_open=MOST_OPEN_TICKETS)

    def ask(self, learner: Combiner, ticket: str, **question: Any) -> Json:
        if len(question["forecasts"].keys() | learner.experts) > MOST_EXPERTS:
            raise InputError(f"These forecasts would give the combiner more than {MOST_EXPERTS:,} experts.")
        forecast = learner.predict(key=ticket, **question)
        intervals = learner.intervals.items() if learner.setup.intervals else ()
        return without_nan({"forecast": forecast, "intervals": {str(c): list(ends) for c, ends in intervals}})  # type: ignore[no-any-return]

    def issued_in(self, answer: Json) -> list[float]:
        ends = [end for both in answer["intervals"].values() for end in both]
        return [*np.array([answer["forecast"]], float), *np.sort(np.array(ends, float))]

    def settle(self, learner: Combiner, ticket: str, outcome: float | None) -> None:
        if isinstance(outcome, bool) and not is_for_probabilities(learner.setup.loss):
            raise InputError(f"Under {learner.setup.loss_name} loss an outcome is a number.")
        super().settle(learner, ticket, outcome)

    def report(self, learner: Combiner, path: Path, title: str) -> None:
        learner.ledger.report(path, title)


class Sellers(LearnerKind):
    asked_for, settings, question, answer = "offers", messages.SellerSettings, messages.Question, messages.Offered
    example: ClassVar[Json] = {}

    def make(self, **settings: Any) -> Seller:
        return Seller(**settings, max_open=MOST_OPEN_TICKETS)

    def ask(self, learner: Seller, ticket: str, **question: Any) -> Json:
        offer = learner.offer(ticket)
        return {"price": offer.price, "probability": offer.probability}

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
    example: ClassVar[Json] = {"probability": 0.5}

    def make(self, **settings: Any) -> Calibrator:
        return Calibrator(**settings, max_open=MOST_OPEN_TICKETS)

    def ask(self, learner: Calibrator, ticket: str, **question: Any) -> Json:
        return {"probability": learner.predict(key=ticket, **question)}


KINDS: dict[str, LearnerKind] = {"combiners": Combiners(), "sellers": Sellers(), "calibrators": Calibrators()}
