"""A functional as a scikit-learn scorer."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from numpy.typing import ArrayLike
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import make_scorer
from sklearn.pipeline import Pipeline

from rocfold._policy_classifier import PolicyClassifier
from rocfold._scoring import Classifier, Features, score_of, score_of_labels
from rocfold.core.aliases import ColumnLike
from rocfold.functionals.public import Functional


@dataclass(frozen=True)
class Scorer:
    """A functional as a scikit-learn scorer, for which more is always better.

    Make one with `scorer`. Unlike a scorer from scikit-learn's `make_scorer`, it sees the
    estimator, and so knows its classes, its positive class and whether it may reject. Whatever else
    scikit-learn's searches ask of it is answered by a scorer from `make_scorer`.

    Attributes
    ----------
    functional : Functional
        What it scores by.
    positive : label or None
        The positive class, if one was given.
    """

    functional: Functional
    positive: object

    def __call__(
        self,
        estimator: Classifier,
        X: Features,
        y: ColumnLike,
        sample_weight: ArrayLike | None = None,
    ) -> float:
        """Return the score of a fitted classifier on some events.

        Parameters
        ----------
        estimator
            The fitted classifier.
        X
            The features, with a row for each event.
        y
            Each event's true class.
        sample_weight
            Each event's weight.

        Returns
        -------
        float
            The functional of the classifier's decisions, negated if it is one that is minimised.
        """
        positive = self.positive
        decisions = None
        tuned = _policy_classifier_in(estimator)
        if tuned is not None:
            decisions = tuned.policy_.decisions
            if positive is None:
                positive = tuned.positive
        return score_of(
            self.functional, estimator, X, y, sample_weight, positive=positive, decisions=decisions
        )

    def set_score_request(self, *, sample_weight: bool | str | None) -> Self:
        """Say whether the scorer takes weights under metadata routing.

        Parameters
        ----------
        sample_weight
            True to take them, False to go without, a name to take them under, or None to make
            passing them an error.

        Returns
        -------
        Scorer
            The scorer itself.
        """
        self._standard_scorer.set_score_request(sample_weight=sample_weight)
        return self

    @cached_property
    def _standard_scorer(self) -> Any:
        return make_scorer(score_of_labels, functional=self.functional, positive=self.positive)

    def __getattr__(self, name: str) -> Any:
        # Pickling and copying look for special methods, and must not find the other scorer's.
        if name.startswith("__") or "functional" not in vars(self):
            raise AttributeError(name)
        return getattr(self._standard_scorer, name)


def _policy_classifier_in(estimator: Classifier) -> PolicyClassifier | None:
    """Return the tuned classifier that makes the estimator's decisions, if one does."""
    if isinstance(estimator, PolicyClassifier):
        return estimator
    if isinstance(estimator, Pipeline):
        return _policy_classifier_in(estimator[-1])
    if isinstance(estimator, FrozenEstimator):
        return _policy_classifier_in(estimator.estimator)
    if hasattr(estimator, "best_estimator_"):
        return _policy_classifier_in(estimator.best_estimator_)
    return None
