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
    """A classifier that operates at its best point for a functional, with any number of classes.

    `cv` is a number of stratified folds, any splitter or list of splits, or "prefit" to tune a
    fitted `estimator` on new events. `limits` and `positive` are as in `rocfold.evaluate`, and
    `options` is a dict of its other keywords. The positive class is by default `classes_[1]`.

    With `recommend=True` it follows `rocfold.recommend`, which usually recalibrates the scores.

    After `fit`, it has `estimator_`, `policy_`, and the analysis `result_`. It has `predict_proba`
    only if the policy has probabilities, which takes `recommend=True`; `estimator_` has the
    classifier's own.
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
    """The best fusion of several classifiers' labels, tuned on their out-of-fold scores.

    `estimators` is a list of (name, classifier), whose parameters are reached as `name__tol`.
    `rules` is as in `rocfold.fuse`, and the rest as in `TunedClassifier`. For a verdict on the
    fusion in `result_`, add `options={"folds": 5}`. After `fit` it has `named_estimators_`.

    With `recommend=True` it follows `rocfold.recommend`, which usually fuses the scores themselves,
    and takes no `rules`.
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
        """Return the parameters. If `deep`, they include each classifier and its parameters."""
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
        """Set any parameters that `get_params` returns. A classifier's name replaces it."""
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
    """Return a scorer for scikit-learn's `scoring=`.

    As scikit-learn expects, a functional that is minimised is negated. `positive` is by default
    the tuned estimator's own, or else `classes_[1]`. Under metadata routing, ask for weights with
    `.set_score_request(sample_weight=True)`, as for any scorer.
    """
    return Scorer(public_functional(bare_functional(functional)), positive)
