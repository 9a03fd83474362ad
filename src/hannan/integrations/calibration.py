"""Online calibration as a scikit-learn classifier."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hannan.calibration.class_model import FORECAST
from hannan.calibration.groups import Groups
from hannan.calibration.scorecard import Scorecard
from hannan.errors import InputError, needs_extra
from hannan.numerics.arrays import Floats, as_floats
from hannan.online.driver import OnlineDriver
from hannan.online.groups import label_of
from hannan.schedule import Timing
from hannan.tables.names import split

with needs_extra("sklearn"):
    from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
    from sklearn.frozen import FrozenEstimator
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import cross_val_predict
    from sklearn.utils import _safe_indexing, get_tags
    from sklearn.utils.multiclass import check_classification_targets, unique_labels
    from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d


class OnlineCalibratedClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier whose probabilities are calibrated as labels come. Rows are taken in order, oldest first.

    Parameters
    ----------
    estimator : classifier, optional
        Any with ``predict_proba``; by default logistic regression. One that is already fitted goes in a
        ``FrozenEstimator``, and is never changed.
    by : list of str or int, optional
        Columns of X, by name or position. Each of their labels is calibrated as a group.
    cv : int or splitter
        For ``fit``, which calibrates on predictions out of fold unless the estimator is frozen.

    Attributes
    ----------
    estimator_ : classifier
    classes_ : ndarray
    scores_ : hannan.calibration.Scorecard
        Of the rows learned so far, each forecast before its label was seen.

    Examples
    --------
    >>> from sklearn.datasets import make_classification
    >>> from sklearn.naive_bayes import GaussianNB
    >>> X, y = make_classification(3000, n_redundant=10, random_state=0)
    >>> model = OnlineCalibratedClassifier(FrozenEstimator(GaussianNB().fit(X[:1000], y[:1000])))
    >>> model = model.partial_fit(X[1000:], y[1000:])
    >>> model.scores_.brier < model.scores_.raw_brier
    True
    """

    def __init__(self, estimator: Any = None, *, by: Any = None, cv: Any = 5) -> None:
        self.estimator, self.by, self.cv = estimator, by, cv

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Start afresh: fit the estimator, and calibrate it on these rows."""
        labels, estimator = _labels(X, y), self._unfitted()
        self._begin(clone(estimator).fit(X, labels))
        if isinstance(estimator, FrozenEstimator):
            return self._learn(X, estimator.predict_proba(X), labels)
        return self._learn(X, cross_val_predict(estimator, X, labels, cv=self.cv, method="predict_proba"), labels)

    def partial_fit(self, X: Any, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """Calibrate on rows that the estimator has not seen. If it has ``partial_fit``, it then learns them too."""
        labels = _labels(X, y)
        if not hasattr(self, "estimator_"):
            estimator = clone(self._unfitted())
            if isinstance(estimator, FrozenEstimator):
                self._begin(estimator)
            elif _learns_online(estimator):
                return self._begin(estimator.partial_fit(X, labels, classes=classes))
            else:
                return self._begin(estimator.fit(X, labels))
        self._learn(X, self.estimator_.predict_proba(X), labels)
        if _learns_online(self.estimator_):
            self.estimator_.partial_fit(X, labels)
        return self

    def predict_proba(self, X: Any) -> Floats:
        """This changes nothing, and each row's answer does not depend on the other rows."""
        check_is_fitted(self)
        context = self._context(X, self.estimator_.predict_proba(X), admit=False)
        given = as_floats(context[:, self.classes_.size - 1])
        return self._driver.copy().play(given, np.full(given.size, np.nan), Timing(), context)[FORECAST:].T

    def predict(self, X: Any) -> NDArray[Any]:
        likeliest = self.predict_proba(X).argmax(1)
        return np.asarray(self.classes_[likeliest])

    @property
    def scores_(self) -> Scorecard:
        return Scorecard(self._driver, self._groups)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self._unfitted()).input_tags
        return tags

    def _unfitted(self) -> Any:
        return LogisticRegression() if self.estimator is None else self.estimator

    def _columns(self) -> list[Any]:
        if isinstance(self.by, str) or self.by is None:
            return split(self.by)
        return list(self.by) if np.iterable(self.by) else [self.by]

    def _begin(self, estimator: Any) -> Self:
        classes: NDArray[Any] = np.asarray(estimator.classes_)
        if classes.size < 2:
            raise InputError("There is only one class, and so nothing to calibrate.")
        by = list(map(str, self._columns()))
        self._groups = Groups({"hedge": False, "by": by, "classes": list(map(label_of, classes))})
        self._driver, self.estimator_, self.classes_ = OnlineDriver(self._groups.new_model(), 0), estimator, classes
        for name in ("n_features_in_", "feature_names_in_"):
            if hasattr(estimator, name):
                setattr(self, name, getattr(estimator, name))
        return self

    def _context(self, X: Any, raw: ArrayLike, admit: bool) -> Floats:
        shares = as_floats(raw)
        if shares.shape[1:] != self.classes_.shape or not (abs(shares.sum(1) - 1) < 1e-3).all() or shares.min() < 0:
            raise InputError("The estimator's predict_proba must give each row a distribution over its classes.")
        columns = (map(label_of, np.ravel(_safe_indexing(X, name, axis=1))) for name in self._columns())
        rows = list(zip(*columns, strict=True))
        slots = self._groups.slots(rows, admit) if rows else np.zeros((len(shares), 0))
        return np.hstack([shares / shares.sum(1, keepdims=True), slots])

    def _learn(self, X: Any, raw: ArrayLike, labels: NDArray[Any]) -> Self:
        number_of = {label: k for k, label in enumerate(self.classes_.tolist())}
        if unknown := [label for label in unique_labels(labels).tolist() if label not in number_of]:
            raise InputError(f"The label {unknown[0]!r} is not among the estimator's classes, {list(number_of)}.")
        context = self._context(X, raw, admit=True)
        self._groups.make_room(self._driver)
        outcomes = as_floats([number_of[label] for label in labels.tolist()])
        self._driver.play(as_floats(context[:, len(number_of) - 1]), outcomes, Timing(), context)
        return self


def _labels(X: Any, y: ArrayLike) -> NDArray[Any]:
    labels: NDArray[Any] = column_or_1d(y, warn=True)
    check_classification_targets(labels)
    check_consistent_length(X, labels)
    return labels


def _learns_online(estimator: Any) -> bool:
    return hasattr(estimator, "partial_fit") and not isinstance(estimator, FrozenEstimator)
