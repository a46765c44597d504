"""scikit-learn estimators that tune or fuse any classifiers, and scorers from functionals."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.model_selection import check_cv, cross_val_predict
from sklearn.pipeline import Pipeline
from sklearn.utils import Bunch, Tags, get_tags, indexable
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, has_fit_parameter

from rocfold.analysis.evaluate import evaluate
from rocfold.analysis.fuse import fuse
from rocfold.core.aliases import ColumnLike, LimitsLike
from rocfold.core.arguments import one_of
from rocfold.core.arrays import Cells
from rocfold.core.confusion import Confusion
from rocfold.core.errors import InputError, warn
from rocfold.core.events import Events
from rocfold.core.labels import NameIndex
from rocfold.functionals.public import (
    Functional,
    FunctionalLike,
    bare_functional,
    public_functional,
)
from rocfold.inputs.columns import ArrayColumn
from rocfold.inputs.matrices import named_decisions
from rocfold.inputs.truth import read_events
from rocfold.results.detaching import without_events
from rocfold.results.evaluation import Evaluation

__all__ = ["FusedClassifier", "TunedClassifier", "scorer"]

# Anything that follows scikit-learn's conventions for a classifier.
_Classifier = Any
# Whatever the classifiers take as X. It is handed to them unread.
_Features = Any
# A number of folds, a splitter, an iterable of splits, or "prefit".
_CrossValidation = Any
# The `rules` of `rocfold.fuse`, which checks them.
_Rules = Any
# Keyword arguments that are handed on to another function.
_Keywords = dict[str, Any]

# The methods that give a classifier's outputs, in the order in which "auto" tries them.
_RESPONSE_METHODS = ("predict_proba", "decision_function", "predict")
# The keywords of `evaluate` and `fuse` that `options=` may not hold.
_SET_ELSEWHERE = {"labels", "positive", "limits", "weights", "group", "lower", "order"}
_NOT_PICKLED = (
    "A manifold, plot, report or further search needs the tuning events, which a pickled or copied "
    "estimator does not keep. Make it before pickling, pickle `result_` itself, or fit again."
)


class _PolicyClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):  # type: ignore[misc]
    """Classifiers, and a policy that was tuned on their out-of-fold scores."""

    functional: FunctionalLike
    cv: _CrossValidation
    limits: LimitsLike | None
    positive: object
    response_method: str
    options: Mapping[str, object] | None
    n_jobs: int | None

    @abstractmethod
    def _named_classifiers(self) -> list[tuple[str, _Classifier]]:
        """Return the classifiers as the user gave them, each with its name as a system."""

    @abstractmethod
    def _analyse(self, y: Cells, scores: dict[str, Cells], options: _Keywords) -> Evaluation:
        """Return the analysis of the scores whose best policy this classifier will follow."""

    def fit(
        self,
        X: _Features,
        y: ColumnLike,
        sample_weight: ArrayLike | None = None,
        groups: ColumnLike | None = None,
        **params: object,
    ) -> Self:
        """Tune on out-of-fold scores, and fit the classifiers on all the events.

        `groups` go to the splitter in `cv`, and keep together in any held-out folds. Any other
        `params` go to each classifier's `fit`.
        """
        X, truth, groups = indexable(X, _checked_targets(y), groups)
        classes = np.unique(truth)
        if len(classes) < 2:
            raise InputError("y has only one class. Give events of at least two classes.")
        weights = None if sample_weight is None else np.asarray(sample_weight)
        classifiers = dict(self._named_classifiers())
        user_options = self._checked_options()

        if isinstance(self.cv, str) and self.cv == "prefit":
            first = next(iter(classifiers.values()))
            self._keep_fitted(classifiers, first.classes_)
            scores = self._scores(X)
        else:
            fit_params = {
                name: params | _weight_params(classifier, weights)
                for name, classifier in classifiers.items()
            }
            fitted = {
                name: clone(classifier).fit(X, truth, **fit_params[name])
                for name, classifier in classifiers.items()
            }
            self._keep_fitted(fitted, classes)
            scores = self._out_of_fold_scores(classifiers, fit_params, X=X, y=truth, groups=groups)

        options = self._default_options(weights, groups) | user_options
        self.result_ = self._analyse(truth, scores, options)
        self.policy_ = self.result_.best.policy
        return self

    def predict(self, X: _Features) -> Cells:
        """Return the policy's decision for each row: a class, or another such as to reject."""
        check_is_fitted(self, "policy_")
        decided: Cells = self.policy_.predict(self._scores(X))
        decides_only_classes = set(self.policy_.decisions) <= set(self.classes_.tolist())
        return decided.astype(self.classes_.dtype) if decides_only_classes else decided

    def score(self, X: _Features, y: ColumnLike, sample_weight: ArrayLike | None = None) -> float:
        """Return the accuracy, in which a rejection is not right."""
        return scorer("accuracy")(self, X, y, sample_weight)

    def __getstate__(self) -> dict[str, object]:
        """Return what is pickled, in which `result_` keeps its figures but not its events."""
        state = dict(super().__getstate__())
        if "result_" in state:
            state["result_"] = without_events(state["result_"], _NOT_PICKLED)
        return state

    @property
    def n_features_in_(self) -> int:
        """The number of features that the first classifier was fitted on."""
        return int(self._first_fitted.n_features_in_)

    @property
    def feature_names_in_(self) -> Cells:
        """The names of the features that the first classifier was fitted on."""
        names: Cells = self._first_fitted.feature_names_in_
        return names

    @property
    def _first_fitted(self) -> _Classifier:
        check_is_fitted(self, "policy_")
        return next(iter(self._fitted.values()))

    def _checked_options(self) -> _Keywords:
        """Return a copy of `options`, or raise if it holds a keyword that is set elsewhere."""
        options = dict(self.options) if self.options else {}
        refused = options.keys() & _SET_ELSEWHERE
        if refused:
            name = refused.pop()
            raise InputError(f"`options=` cannot hold {name!r}: a parameter or `fit` sets that.")
        return options

    def _default_options(self, weights: Cells | None, groups: ColumnLike | None) -> _Keywords:
        """Return the keywords of the analysis that follow from the parameters and from `fit`."""
        labels = self.classes_.tolist()
        return {
            "labels": labels,
            "positive": _positive_or_default(self.positive, labels),
            "limits": self.limits,
            "weights": weights,
            "group": groups,
            "folds": 0,
        }

    def _keep_fitted(self, fitted: dict[str, _Classifier], classes: ArrayLike) -> None:
        """Store the fitted classifiers, their classes, and the method that gives their scores."""
        if not all(np.array_equal(classifier.classes_, classes) for classifier in fitted.values()):
            raise InputError("The classifiers must all have the same classes_.")
        self.classes_ = np.asarray(classes)
        self._fitted = fitted
        self._methods = {name: self._method_of(classifier) for name, classifier in fitted.items()}

    def _method_of(self, classifier: _Classifier) -> str:
        """Return the name of the classifier's method that `response_method` asks for."""
        # `one_of` spells its choices with hyphens, and accepts underscores for them.
        choices = [name.replace("_", "-") for name in ("auto", *_RESPONSE_METHODS)]
        wanted = one_of("`response_method=`", self.response_method, choices).replace("-", "_")
        candidates = _RESPONSE_METHODS if wanted == "auto" else (wanted,)
        for method in candidates:
            if method == "decision_function" and self._scores_pairs_of_classes(classifier):
                raise InputError(
                    "Scores for pairs of classes cannot be tuned. Use the shape 'ovr'."
                )
            if hasattr(classifier, method):
                return method
        raise InputError(f"{type(classifier).__name__} has no {wanted}. Change `response_method=`.")

    def _scores_pairs_of_classes(self, classifier: _Classifier) -> bool:
        is_multi_class = len(self.classes_) > 2
        return is_multi_class and getattr(classifier, "decision_function_shape", "") == "ovo"

    def _scores(self, X: _Features) -> dict[str, Cells]:
        """Return each fitted classifier's scores for these rows, by name."""
        return {
            name: self._as_system(name, getattr(classifier, self._methods[name])(X))
            for name, classifier in self._fitted.items()
        }

    def _out_of_fold_scores(
        self,
        classifiers: dict[str, _Classifier],
        fit_params: dict[str, _Keywords],
        X: _Features,
        y: Cells,
        groups: ColumnLike | None,
    ) -> dict[str, Cells]:
        """Return each classifier's scores, with every row scored by a fit that did not see it."""
        # One list of splits, so that a shuffling splitter deals every classifier the same.
        splits = list(check_cv(self.cv, y, classifier=True).split(X, y, groups))
        scores = {}
        for name, classifier in classifiers.items():
            outputs = cross_val_predict(
                classifier,
                X,
                y,
                cv=splits,
                method=self._methods[name],
                params=fit_params[name],
                n_jobs=self.n_jobs,
            )
            scores[name] = self._as_system(name, outputs)
        return scores

    def _as_system(self, name: str, outputs: Cells) -> Cells:
        """Return the named classifier's outputs in the form that is tuned.

        Scores for two classes become one score that rises with the positive class. Labels, and
        scores for more classes, stay as they are.
        """
        labels = self.classes_.tolist()
        if self._methods[name] == "predict" or len(labels) > 2:
            return outputs
        if self.positive is None:
            positive = 1
        else:
            positive = NameIndex(labels).require(self.positive, "`positive=`")
        if np.ndim(outputs) == 2:
            return outputs[:, positive]
        # A decision function rises with the second class.
        sign = 1 if positive == 1 else -1
        return outputs * sign

    def __sklearn_tags__(self) -> Tags:
        """Return tags that accept only the input that every one of the classifiers accepts."""
        tags = super().__sklearn_tags__()
        inputs = [get_tags(classifier).input_tags for _, classifier in self._named_classifiers()]
        tags.input_tags.sparse = all(accepted.sparse for accepted in inputs)
        tags.input_tags.allow_nan = all(accepted.allow_nan for accepted in inputs)
        tags.input_tags.positive_only = any(accepted.positive_only for accepted in inputs)
        tags.input_tags.pairwise = any(accepted.pairwise for accepted in inputs)
        return tags


def _checked_targets(y: object) -> Cells:
    """Return y as one column of class labels, with the errors that scikit-learn expects."""
    if y is None:
        raise InputError("This classifier requires y to be passed, but the target y is None.")
    column = column_or_1d(y, warn=True)
    targets: Cells = check_array(column, ensure_2d=False, dtype=None, input_name="y")
    check_classification_targets(targets)
    return targets


def _weight_params(classifier: _Classifier, weights: Cells | None) -> _Keywords:
    """Return the keywords that give the classifier's `fit` the weights, or warn if it has none."""
    if weights is None:
        return {}
    if has_fit_parameter(classifier, "sample_weight"):
        return {"sample_weight": weights}
    warn(f"{type(classifier).__name__}.fit takes no sample_weight, so only the tuning is weighted.")
    return {}


def _positive_or_default(positive: object, labels: Sequence[object]) -> object:
    """Return the positive class. As in scikit-learn, it is by default the second of two."""
    if positive is None and len(labels) == 2:
        return labels[1]
    return positive


class TunedClassifier(_PolicyClassifier):
    """A classifier that operates at its best point for a functional, with any number of classes.

    `cv` is a number of stratified folds, a splitter, or "prefit" to tune a fitted `estimator` on
    new events. `limits` and `positive` are as in `rocfold.evaluate`, and `options` is a dict of
    its other keywords. The positive class is by default `classes_[1]`.

    After `fit`, it has `estimator_`, `policy_`, and the evaluation `result_`. It has no
    `predict_proba`, because its decisions are not the likeliest classes; `estimator_` has the
    probabilities.
    """

    def __init__(
        self,
        estimator: _Classifier,
        functional: FunctionalLike = None,
        cv: _CrossValidation = 5,
        *,
        limits: LimitsLike | None = None,
        positive: object = None,
        response_method: str = "auto",
        options: Mapping[str, object] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.functional = functional
        self.cv = cv
        self.limits = limits
        self.positive = positive
        self.response_method = response_method
        self.options = options
        self.n_jobs = n_jobs

    @property
    def estimator_(self) -> _Classifier:
        """The fitted classifier, whose scores the policy decides from."""
        return self._first_fitted

    def _named_classifiers(self) -> list[tuple[str, _Classifier]]:
        return [("scores", self.estimator)]

    def _analyse(self, y: Cells, scores: dict[str, Cells], options: _Keywords) -> Evaluation:
        return evaluate(y, scores, self.functional, **options)


class FusedClassifier(_PolicyClassifier):
    """The best fusion of several classifiers' labels, tuned on their out-of-fold scores.

    `estimators` is a list of (name, classifier), whose parameters are reached as `name__tol`.
    `rules` is as in `rocfold.fuse`, and the rest as in `TunedClassifier`. For a verdict on the
    fusion in `result_`, add `options={"folds": 5}`. After `fit` it has `named_estimators_`.
    """

    def __init__(
        self,
        estimators: Sequence[tuple[str, _Classifier]],
        functional: FunctionalLike = None,
        cv: _CrossValidation = 5,
        *,
        rules: _Rules = None,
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

    def get_params(self, deep: bool = True) -> _Keywords:
        """Return the parameters. If `deep`, they include each classifier and its parameters."""
        params: _Keywords = super().get_params(deep)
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
        estimators = self._well_formed_estimators()
        if any(name in params for name, _ in estimators):
            self.estimators = [
                (name, params.pop(name, classifier)) for name, classifier in estimators
            ]
        super().set_params(**params)
        return self

    def _well_formed_estimators(self) -> list[tuple[str, _Classifier]]:
        """Return `estimators`, or an empty list while it is malformed.

        scikit-learn lets any value be set and read back, and leaves the complaint to `fit`.
        """
        estimators = self.estimators
        if isinstance(estimators, list | tuple) and all(map(_is_named_pair, estimators)):
            return list(estimators)
        return []

    def _named_classifiers(self) -> list[tuple[str, _Classifier]]:
        estimators = self._well_formed_estimators()
        usable_names = {name for name, _ in estimators if "__" not in name}
        usable_names -= self.get_params(deep=False).keys()
        if len(estimators) < 2 or len(usable_names) != len(estimators):
            raise InputError(
                "`estimators=` must be a list of at least two (name, classifier). The names must "
                "differ from each other and from the parameters, and hold no double underscore."
            )
        return estimators

    def _analyse(self, y: Cells, scores: dict[str, Cells], options: _Keywords) -> Evaluation:
        return fuse(y, scores, self.functional, rules=self.rules, **options)


def _is_named_pair(entry: object) -> bool:
    return isinstance(entry, tuple) and len(entry) == 2 and isinstance(entry[0], str)


@dataclass(frozen=True)
class _Scorer:
    """A functional as a scikit-learn scorer, for which more is always better."""

    functional: Functional
    positive: object

    def __call__(
        self,
        estimator: _Classifier,
        X: _Features,
        y: ColumnLike,
        sample_weight: ArrayLike | None = None,
    ) -> float:
        """Return the functional of the estimator's decisions, negated if it is minimised."""
        events = self._events(estimator, y, sample_weight)
        predictions = ArrayColumn(estimator.predict(X), "the decisions")
        # A decision to reject has its column even in a fold where nothing is rejected.
        in_costs = named_decisions(bare_functional(self.functional).costs, events.axes)
        tuned = _policy_classifier_in(estimator)
        possible = events.axes.labels if tuned is None else tuned.policy_.decisions
        axes = replace(events.axes, decisions=tuple(dict.fromkeys((*possible, *in_costs))))
        decided = predictions.codes_among(axes.decisions)
        value = self.functional(Confusion(replace(events, axes=axes).count(decided), axes))
        return value if self.functional.direction == "max" else -value

    def _events(self, estimator: _Classifier, y: ColumnLike, weights: ArrayLike | None) -> Events:
        """Return the truth, with the estimator's classes followed by any that it has not seen."""
        labels = estimator.classes_.tolist()
        truth = ArrayColumn(y, "y")
        labels += [label for label in truth.coded.labels if NameIndex(labels).find(label) is None]
        positive = self.positive
        tuned = _policy_classifier_in(estimator)
        if positive is None and tuned is not None:
            positive = tuned.positive
        positive = _positive_or_default(positive, labels)
        return read_events(truth, labels=labels, positive=positive, weights=weights)


def _policy_classifier_in(estimator: _Classifier) -> _PolicyClassifier | None:
    """Return the estimator, or the last step of a pipeline, if it is one of this module's."""
    final = estimator[-1] if isinstance(estimator, Pipeline) else estimator
    return final if isinstance(final, _PolicyClassifier) else None


def scorer(functional: FunctionalLike = None, *, positive: object = None) -> Callable[..., float]:
    """Return a scorer for scikit-learn's `scoring=`.

    As scikit-learn expects, a functional that is minimised is negated. `positive` is by default
    the tuned estimator's own, or else `classes_[1]`.
    """
    return _Scorer(public_functional(bare_functional(functional)), positive)
