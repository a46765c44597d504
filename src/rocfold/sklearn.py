"""scikit-learn estimators that tune or fuse any classifiers, and scorers from functionals."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from sklearn.utils import Bunch
from sklearn.utils.validation import check_is_fitted

from rocfold._policy_classifier import Keywords, PolicyClassifier
from rocfold._scorer import Scorer
from rocfold._scoring import Classifier
from rocfold._splits import CrossValidation
from rocfold.analysis.evaluate import evaluate
from rocfold.analysis.fuse import fuse
from rocfold.core.aliases import LimitsLike
from rocfold.core.arrays import Cells
from rocfold.core.errors import InputError
from rocfold.functionals.public import (
    FunctionalLike,
    bare_functional,
    public_functional,
)
from rocfold.results.evaluation import Evaluation

__all__ = ["FusedClassifier", "TunedClassifier", "scorer"]

# The `rules` of `rocfold.fuse`, which checks them.
_Rules = Any
# Older pickles of a scorer look for its class under this name.
_Scorer = Scorer


class TunedClassifier(PolicyClassifier):
    r"""A classifier that operates at its best point for your costs or limits.

    It wraps any classifier, with any number of classes. `fit` tunes a policy on the classifier's
    out-of-fold scores, and then fits the classifier on all the events. `docs/deploying.md` says
    more about folds, groups and metadata routing.

    Parameters
    ----------
    estimator
        The classifier to tune.
    functional
        What "best" means, as in `rf.evaluate`. By default it is the fewest errors.
    cv
        A number of stratified folds, any splitter or list of splits, or "prefit" to tune an
        `estimator` that is already fitted, on new events.
    recommend
        Whether to follow `rf.recommend`, which usually recalibrates the scores, in place of
        `rf.evaluate`. Only then can there be a `predict_proba`; `estimator_` has the classifier's
        own.
    limits
        The worst values allowed, as in `rf.evaluate`.
    positive
        The positive class. The default is `classes_[1]`.
    response_method
        The classifier's method that gives the scores. "auto" takes the first that it has of
        "predict_proba", "decision_function" and "predict".
    options
        A dict of other keywords of `rf.evaluate`, such as {"reject": True}. It cannot hold `by`,
        `looks`, or those that a parameter or `fit` sets.
    n_jobs
        The number of out-of-fold fits to run at once, as in scikit-learn.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from sklearn.naive_bayes import GaussianNB
    >>> import rocfold as rf
    >>> from rocfold.sklearn import TunedClassifier
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> tuned = TunedClassifier(GaussianNB(), rf.BayesCost([[0, 10], [1, 0]])).fit(X, y)
    >>> rf.confusion(y, tuned.predict(X))
    truth \ decision    0    1
    0                 208    4
    1                  39  318
    """

    def __init__(
        self,
        estimator: Classifier,
        functional: FunctionalLike = None,
        cv: CrossValidation = 5,
        *,
        recommend: bool = False,
        limits: LimitsLike | None = None,
        positive: object = None,
        response_method: str = "auto",
        options: Mapping[str, object] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.functional = functional
        self.cv = cv
        self.recommend = recommend
        self.limits = limits
        self.positive = positive
        self.response_method = response_method
        self.options = options
        self.n_jobs = n_jobs

    @property
    def estimator_(self) -> Classifier:
        """The fitted classifier, whose scores the policy decides from."""
        return self._first_fitted

    def _named_classifiers(self) -> list[tuple[str, Classifier]]:
        return [("scores", self.estimator)]

    def _analyse(self, y: Cells, scores: dict[str, Cells], options: Keywords) -> Evaluation:
        return evaluate(y, scores, self.functional, **options)


class FusedClassifier(PolicyClassifier):
    """A classifier that combines several others in the way that is best for your costs or limits.

    `fit` tunes the fusion on the classifiers' out-of-fold scores, and then fits them on all the
    events. By default it fuses their labels, as `rf.fuse` does.

    Parameters
    ----------
    estimators
        A list of at least two pairs (name, classifier). A classifier's parameters are reached
        through its name, as in `name__tol`.
    rules
        The rules that may combine the labels, as in `rf.fuse`.
    recommend
        Whether to follow `rf.recommend`, which usually fuses the scores themselves. It then takes
        no `rules`.
    options
        As in `TunedClassifier`. For a verdict on the fusion in `result_`, give {"folds": 5}.
    functional, cv, limits, positive, response_method, n_jobs
        As in `TunedClassifier`.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from sklearn.linear_model import RidgeClassifier
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from rocfold.sklearn import FusedClassifier
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> members = [("ridge", RidgeClassifier()), ("naive", GaussianNB())]
    >>> fused = FusedClassifier(members, recommend=True).fit(X, y)
    >>> fused.result_.name
    'score fusion'
    >>> round(fused.score(X, y), 2)
    0.97
    """

    def __init__(
        self,
        estimators: Sequence[tuple[str, Classifier]],
        functional: FunctionalLike = None,
        cv: CrossValidation = 5,
        *,
        rules: _Rules = None,
        recommend: bool = False,
        limits: LimitsLike | None = None,
        positive: object = None,
        response_method: str = "auto",
        options: Mapping[str, object] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.estimators = estimators
        self.functional = functional
        self.cv = cv
        self.rules = rules
        self.recommend = recommend
        self.limits = limits
        self.positive = positive
        self.response_method = response_method
        self.options = options
        self.n_jobs = n_jobs

    @property
    def named_estimators_(self) -> Bunch:
        """The fitted classifiers, by name."""
        check_is_fitted(self, "policy_")
        return Bunch(**self._fitted)

    def get_params(self, deep: bool = True) -> Keywords:
        """Return the estimator's parameters.

        Parameters
        ----------
        deep
            Whether to include each classifier under its name, and that one's parameters.

        Returns
        -------
        dict
            The values by name.
        """
        params: Keywords = super().get_params(deep)
        if not deep:
            return params
        for name, classifier in self._well_formed_estimators():
            params[name] = classifier
            if hasattr(classifier, "get_params"):
                for key, value in classifier.get_params().items():
                    params[f"{name}__{key}"] = value
        return params

    def set_params(self, **params: Any) -> Self:
        """Set any of the parameters that `get_params` returns.

        Parameters
        ----------
        **params
            The new values by name. A value under a classifier's name replaces that classifier.

        Returns
        -------
        FusedClassifier
            The estimator itself.
        """
        self.estimators = params.pop("estimators", self.estimators)
        # A classifier may be named "recommend" too, and True or False is never meant for that.
        if isinstance(params.get("recommend"), bool | np.bool_):
            self.recommend = params.pop("recommend")
        estimators = self._well_formed_estimators()
        if any(name in params for name, _ in estimators):
            self.estimators = [
                (name, params.pop(name, classifier)) for name, classifier in estimators
            ]
        super().set_params(**params)
        return self

    def _well_formed_estimators(self) -> list[tuple[str, Classifier]]:
        """Return `estimators`, or an empty list while it is malformed.

        scikit-learn lets any value be set and read back, and leaves the complaint to `fit`.
        """
        estimators = self.estimators
        if isinstance(estimators, list | tuple) and all(map(_is_named_pair, estimators)):
            return list(estimators)
        return []

    def _named_classifiers(self) -> list[tuple[str, Classifier]]:
        estimators = self._well_formed_estimators()
        usable_names = {name for name, _ in estimators if "__" not in name}
        # Programs that are older than the parameter `recommend` may give a classifier that name.
        usable_names -= self.get_params(deep=False).keys() - {"recommend"}
        if len(estimators) < 2 or len(usable_names) != len(estimators):
            raise InputError(
                "`estimators=` must be a list of at least two (name, classifier). The names must "
                "differ from each other and from the parameters, and hold no double underscore."
            )
        return estimators

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if self.recommend and self.rules is not None:
            raise InputError(
                "With `recommend=` the way to fuse is chosen for you, so `rules=` cannot be "
                f"{self.rules!r}. Leave out one of the two."
            )

    def _analyse(self, y: Cells, scores: dict[str, Cells], options: Keywords) -> Evaluation:
        return fuse(y, scores, self.functional, rules=self.rules, **options)


def _is_named_pair(entry: object) -> bool:
    return isinstance(entry, tuple) and len(entry) == 2 and isinstance(entry[0], str)


def scorer(functional: FunctionalLike = None, *, positive: object = None) -> Scorer:
    """Return a functional as a scorer, for wherever scikit-learn takes `scoring=`.

    Parameters
    ----------
    functional
        What to score by, as in `rf.evaluate`. By default it is the share of errors. One that is
        minimised is negated, because scikit-learn takes more to be better.
    positive
        The positive class. By default it is the tuned estimator's own, or else `classes_[1]`.

    Returns
    -------
    Scorer
        The scorer. Under metadata routing, ask for weights with
        `.set_score_request(sample_weight=True)`, as for any scorer.

    Raises
    ------
    InputError
        If the functional is unknown.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from sklearn.model_selection import cross_val_score
    >>> from sklearn.naive_bayes import GaussianNB
    >>> import rocfold as rf
    >>> from rocfold.sklearn import scorer
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> cost = scorer(rf.BayesCost([[0, 10], [1, 0]]))
    >>> cross_val_score(GaussianNB(), X, y, scoring=cost, cv=3).round(2)
    array([-0.61, -0.48, -0.24])
    """
    return Scorer(public_functional(bare_functional(functional)), positive)
