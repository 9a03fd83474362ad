"""A river regressor that combines forecasts."""

import math
import pickle
from collections import OrderedDict
from collections.abc import Hashable, Iterator
from typing import Any

from hannan.errors import needs_extra
from hannan.forecast.api.combiner import Combiner
from hannan.numerics.threads import Locked, locked

with needs_extra("river"):
    from river import base, linear_model, preprocessing


class CombiningRegressor(Locked, base.Regressor):
    """A river regressor that combines forecasts. As river expects, it predicts 0 where no expert is awake.

    A label is learned against what was predicted for its features, however late it comes.

    Parameters
    ----------
    models
        The regressors to train and combine. Without any, each feature is taken as an expert's forecast.
    loss, rule
        As for `hannan.Combiner`.
    max_open
        How many predictions may wait for their labels. Beyond that, the oldest is forgotten.

    Examples
    --------
    >>> model = CombiningRegressor(rule="ftl")
    >>> model.learn_one({"arima": 10.0, "gbm": 12.0}, 12.5)
    >>> model.predict_one({"arima": 11.0, "gbm": 13.0})
    13.0
    """

    def __init__(
        self,
        models: list[base.Regressor] | None = None,
        loss: str = "square",
        rule: str = "auto",
        max_open: int = 10_000,
    ) -> None:
        self.models, self.loss, self.rule, self.max_open = models, loss, rule, max_open
        self._combiner = Combiner(loss=loss, rule=rule, history=1, max_open=max_open + 1)
        self._waiting: OrderedDict[int, Hashable] = OrderedDict()  # the features' values, by the combiner's key
        self._alike: dict[Hashable, dict[int, object]] = {}  # by those values: each key, and the dict that was given
        self._issued = self._issued_when_taught = 0

    @property
    def weights(self) -> dict[str, float]:
        """By feature, or by position among `models`."""
        return self._combiner.weights

    @locked
    def predict_one(self, x: dict[Any, Any]) -> float:
        values = _values(x)
        key = self._asked_with(x, values)
        if key is None or key <= self._issued_when_taught:  # otherwise it is the same question again
            key = self._issued + 1
        forecast = self._predict(x, key)
        self._issued = max(key, self._issued)
        self._waiting[key] = values
        self._alike.setdefault(values, {})[key] = x
        if len(self._waiting) > self.max_open:
            self._settle(next(iter(self._waiting)), None)
        return 0.0 if math.isnan(forecast) else forecast

    @locked
    def learn_one(self, x: dict[Any, Any], y: float) -> None:
        values = _values(x)
        if key := self._asked_with(x, values) or next(iter(self._alike.get(values, ())), None):
            self._settle(key, y)
        else:
            self._predict(x, None)
            self._combiner.update(y)
        self._issued_when_taught = self._issued
        for model in self.models or []:
            model.learn_one(x, y)

    def _asked_with(self, x: object, values: Hashable) -> int | None:
        """The key of the latest prediction for these values, if it was asked for with this very dict."""
        key, given = next(reversed(self._alike.get(values, {}).items()), (None, None))
        return key if given is x else None

    def _settle(self, key: int, y: float | None) -> None:
        self._combiner.update(y, key)
        values = self._waiting.pop(key)
        del self._alike[values][key]
        if not self._alike[values]:
            del self._alike[values]

    def _predict(self, x: dict[Any, Any], key: int | None) -> float:
        forecasts = {str(k): model.predict_one(x) for k, model in enumerate(self.models)} if self.models else x
        return self._combiner.predict(forecasts, key)

    def clone(self, new_params: dict[str, Any] | None = None, include_attributes: bool = False) -> Any:
        """river would copy a list of models with all that they have learned."""
        models = [model.clone(include_attributes=include_attributes) for model in self.models or []]
        return super().clone(({"models": models} if models else {}) | (new_params or {}), include_attributes)

    @property
    def _raw_memory_usage(self) -> int:
        """river's own count follows every reference, which here leads on into the compiler."""
        return len(pickle.dumps(self))

    @classmethod
    def _unit_test_params(cls) -> Iterator[dict[str, Any]]:
        yield {}
        models = linear_model.LinearRegression(), linear_model.PARegressor()
        yield {"models": [preprocessing.StandardScaler() | model for model in models]}


def _values(x: dict[Any, Any]) -> Hashable:
    """Features as a key. As text, NaN equals itself and a list can be hashed."""
    return frozenset((name, repr(value)) for name, value in x.items())
