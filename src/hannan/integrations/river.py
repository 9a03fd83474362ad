"""A river regressor that combines forecasts."""

import math
import pickle
from collections.abc import Iterator
from typing import Any

from hannan.errors import needs_extra
from hannan.forecast.api.combiner import Combiner
from hannan.numerics.threads import Locked, locked

with needs_extra("river"):
    from river import base, linear_model, preprocessing


class CombiningRegressor(Locked, base.Regressor):
    """A river regressor that combines forecasts. As river expects, it predicts 0 where no expert is awake.

    Parameters
    ----------
    models
        The regressors to train and combine. Without any, each feature is taken as an expert's forecast.
    loss, rule
        As for `hannan.Combiner`.

    Examples
    --------
    >>> model = CombiningRegressor(rule="ftl")
    >>> model.learn_one({"arima": 10.0, "gbm": 12.0}, 12.5)
    >>> model.predict_one({"arima": 11.0, "gbm": 13.0})
    13.0
    """

    def __init__(self, models: list[base.Regressor] | None = None, loss: str = "square", rule: str = "auto") -> None:
        self.models, self.loss, self.rule = models, loss, rule
        self._combiner = Combiner(loss=loss, rule=rule, history=1)

    @property
    def weights(self) -> dict[str, float]:
        """By feature, or by position among `models`."""
        return self._combiner.weights

    @locked
    def predict_one(self, x: dict[Any, Any]) -> float:
        forecasts = {str(k): model.predict_one(x) for k, model in enumerate(self.models)} if self.models else x
        forecast = self._combiner.predict(forecasts)
        return 0.0 if math.isnan(forecast) else forecast

    @locked
    def learn_one(self, x: dict[Any, Any], y: float) -> None:
        self.predict_one(x)
        self._combiner.update(y)
        for model in self.models or []:
            model.learn_one(x, y)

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
