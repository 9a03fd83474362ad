"""Boosting as a scikit-learn classifier."""

from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hannan.errors import InputError, needs_extra
from hannan.games.boosting import boost
from hannan.numerics.arrays import Flags, Floats

with needs_extra("sklearn"):
    from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
    from sklearn.tree import DecisionTreeClassifier
    from sklearn.utils import check_random_state, get_tags
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, check_scalar, has_fit_parameter, validate_data


class HedgeBoostClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):  # type: ignore[misc]
    """A plain vote of weak learners, each fitted to the weights that Hedge puts on the examples.

    Parameters
    ----------
    estimator : classifier, optional
        Any whose ``fit`` takes ``sample_weight``. By default a tree just deep enough to have a leaf for each class.
    n_estimators : int
        The number of rounds, T.
    learning_rate : float, optional
        Hedge's rate. By default √(8 ln n / T), for n examples.
    random_state : int, RandomState or None
        Seeds the weak learners.

    Attributes
    ----------
    estimators_ : list
    accuracies_ : ndarray
        Each weak learner's accuracy under the weights that it was given.
    margin_ : float
        The least, over the training examples, of the share of correct votes less the share of wrong ones.
    margin_bound_ : float
        What the theorem guarantees `margin_` to be. At the default rate and without sample weights it is at least
        2γ − √(2 ln n / T), where ½ + γ is the mean of `accuracies_`. Above zero, every training example is fitted.
    """

    def __init__(
        self,
        estimator: Any = None,
        n_estimators: int = 100,
        learning_rate: float | None = None,
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.random_state = random_state

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        check_scalar(self.n_estimators, "n_estimators", Integral, min_val=1)
        if self.learning_rate is not None:
            check_scalar(self.learning_rate, "learning_rate", Real, min_val=0, include_boundaries="neither")
        X, labels = validate_data(self, X, y, **self._accepted())
        check_classification_targets(labels)
        counts = _counts(sample_weight, len(labels))
        X, labels, counts = (each[np.flatnonzero(counts)] for each in (X, labels, counts))
        self.classes_ = np.unique(labels)
        template, random = self._template(self.classes_.size), check_random_state(self.random_state)
        if not has_fit_parameter(template, "sample_weight"):
            raise InputError(
                f"Boosting needs a learner whose fit takes sample_weight, unlike {type(template).__name__}."
            )
        seeded = [name for name in template.get_params() if name.rpartition("__")[2] == "random_state"]

        def weak_learner(weights: Floats) -> tuple[Any, Flags]:
            learner = clone(template).set_params(**{name: random.randint(2**31 - 1) for name in seeded})
            # Weights that add up to the count leave a penalised learner its usual strength.
            learner.fit(X, labels, sample_weight=weights * counts.sum())
            return learner, learner.predict(X) == labels

        boosted = boost(weak_learner, counts, self.n_estimators, self.learning_rate)
        self.estimators_, self.accuracies_ = boosted.hypotheses, boosted.accuracies
        self.margin_, self.margin_bound_ = 2 * boosted.correct_votes.min() - 1, 2 * boosted.guarantee - 1
        return self

    def predict_proba(self, X: Any) -> Floats:
        """Each class's share of the votes. These are not calibrated."""
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, **self._accepted())
        votes: Floats = sum(each.predict(X)[:, None] == self.classes_ for each in self.estimators_)  # type: ignore[assignment]
        return votes / len(self.estimators_)

    def predict(self, X: Any) -> NDArray[Any]:
        winners = self.predict_proba(X).argmax(1)
        return self.classes_[winners]  # type: ignore[no-any-return]

    def __sklearn_tags__(self) -> Any:
        tags, own = super().__sklearn_tags__(), get_tags(self._template()).input_tags
        tags.input_tags.sparse, tags.input_tags.allow_nan = own.sparse, own.allow_nan
        return tags

    def _template(self, classes: int = 2) -> Any:
        if self.estimator is not None:
            return self.estimator
        return DecisionTreeClassifier(max_depth=max(classes - 1, 1).bit_length())

    def _accepted(self) -> dict[str, Any]:
        tags = get_tags(self).input_tags
        return {
            "accept_sparse": "csr" if tags.sparse else False,
            "ensure_all_finite": "allow-nan" if tags.allow_nan else True,
        }


def _counts(sample_weight: ArrayLike | None, examples: int) -> Floats:
    counts = np.ones(examples) if sample_weight is None else np.asarray(sample_weight, float)
    if counts.shape != (examples,) or not (np.isfinite(counts) & (counts >= 0)).all():
        raise InputError(f"sample_weight needs a number of 0 or more for each of the {examples} examples.")
    if not counts.any():
        raise InputError("Every sample weight is zero. At least one must be above zero.")
    return counts
