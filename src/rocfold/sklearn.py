"""scikit-learn estimators that tune or fuse any classifiers, and scorers from functionals."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.model_selection import check_cv, cross_val_predict
from sklearn.pipeline import Pipeline
from sklearn.utils import Bunch, get_tags, indexable
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, has_fit_parameter

from rocfold.analysis.evaluate import evaluate
from rocfold.analysis.fuse import fuse
from rocfold.core.arguments import one_of
from rocfold.core.confusion import Confusion
from rocfold.core.errors import InputError, warn
from rocfold.core.labels import NameIndex
from rocfold.functionals.public import Functional, bare_functional, public_functional
from rocfold.inputs.columns import ArrayColumn
from rocfold.inputs.matrices import named_decisions
from rocfold.inputs.truth import read_events
from rocfold.results.evaluation import Evaluation

__all__ = ["FusedClassifier", "TunedClassifier", "scorer"]

_METHODS = ("predict_proba", "decision_function", "predict")
_SET_ELSEWHERE = {"labels", "positive", "limits", "weights", "group", "lower", "order"}


class _PolicyClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):  # type: ignore[misc]
    """Classifiers, and a policy that was tuned on their out-of-fold scores."""

    functional: Any
    cv: Any
    limits: Any
    positive: Any
    response_method: str
    options: Any
    n_jobs: int | None

    @abstractmethod
    def _named(self) -> list[tuple[str, Any]]: ...

    @abstractmethod
    def _analyse(self, y: Any, scores: dict[str, Any], **options: Any) -> Evaluation: ...

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, **params: Any
    ) -> Self:
        """Tune on out-of-fold scores, then fit the classifiers on all the events.

        `groups` go to the splitter in `cv`, and keep together in any held-out folds. Any other
        `params` go to each classifier's `fit`.
        """
        if y is None:
            raise InputError("This classifier requires y to be passed, but the target y is None.")
        y = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y")
        check_classification_targets(y)
        X, y, groups = indexable(X, y, groups)
        classes, prefit = np.unique(y), isinstance(self.cv, str) and self.cv == "prefit"
        if len(classes) < 2:
            raise InputError("y has only one class. Give events of at least two classes.")
        weights = None if sample_weight is None else np.asarray(sample_weight)
        named, options = self._named(), dict(self.options or {})
        for name in options.keys() & _SET_ELSEWHERE:
            raise InputError(f"`options=` cannot hold {name!r}: a parameter or `fit` sets that.")
        given = {name: params | ({} if prefit else _weighting(own, weights)) for name, own in named}
        fitted = {
            name: own if prefit else clone(own).fit(X, y, **given[name]) for name, own in named
        }
        classes = next(iter(fitted.values())).classes_ if prefit else classes
        if any(not np.array_equal(own.classes_, classes) for own in fitted.values()):
            raise InputError("The classifiers must all have the same classes_.")
        self.classes_, self._fitted = np.asarray(classes), fitted
        self._methods = {name: self._method_of(own) for name, own in fitted.items()}
        if prefit:
            scores = self._scores(X)
        else:
            # One list of splits, so that a shuffling splitter deals every classifier the same.
            splits = list(check_cv(self.cv, y, classifier=True).split(X, y, groups))
            scores = {
                name: self._readable(
                    name,
                    cross_val_predict(
                        own,
                        X,
                        y,
                        cv=splits,
                        method=self._methods[name],
                        params=given[name],
                        n_jobs=self.n_jobs,
                    ),
                )
                for name, own in named
            }
        labels = self.classes_.tolist()
        settled = {
            "labels": labels,
            "positive": labels[1] if self.positive is None and len(labels) == 2 else self.positive,
            "limits": self.limits,
            "weights": weights,
            "group": groups,
            "folds": 0,
        }
        self.result_ = self._analyse(y, scores, **settled | options)
        self.policy_ = self.result_.best.policy
        return self

    def predict(self, X: Any) -> Any:
        check_is_fitted(self, "policy_")
        decided = self.policy_.predict(self._scores(X))
        only_classes = set(self.policy_.decisions) <= set(self.classes_.tolist())
        return decided.astype(self.classes_.dtype) if only_classes else decided

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy, in which a rejection is not right."""
        return _Scorer(public_functional(bare_functional("accuracy")), None)(
            self, X, y, sample_weight
        )

    @property
    def n_features_in_(self) -> int:
        return int(self._first_fitted.n_features_in_)

    @property
    def feature_names_in_(self) -> Any:
        return self._first_fitted.feature_names_in_

    @property
    def _first_fitted(self) -> Any:
        check_is_fitted(self, "policy_")
        return next(iter(self._fitted.values()))

    def _method_of(self, estimator: Any) -> str:
        choices = [name.replace("_", "-") for name in ("auto", *_METHODS)]
        wanted = one_of("`response_method=`", self.response_method, choices).replace("-", "_")
        for name in _METHODS if wanted == "auto" else [wanted]:
            if (
                name == "decision_function"
                and len(self.classes_) > 2
                and getattr(estimator, "decision_function_shape", "") == "ovo"
            ):
                raise InputError(
                    "Scores for pairs of classes cannot be tuned. Use the shape 'ovr'."
                )
            if hasattr(estimator, name):
                return name
        raise InputError(f"{type(estimator).__name__} has no {wanted}. Change `response_method=`.")

    def _scores(self, X: Any) -> dict[str, Any]:
        return {
            name: self._readable(name, getattr(own, self._methods[name])(X))
            for name, own in self._fitted.items()
        }

    def _readable(self, name: str, scores: Any) -> Any:
        """For two classes, one score that rises with the positive class."""
        labels, method = self.classes_.tolist(), self._methods[name]
        if method == "predict" or len(labels) > 2:
            return scores
        positive = (
            1 if self.positive is None else NameIndex(labels).require(self.positive, "`positive=`")
        )
        return scores[:, positive] if np.ndim(scores) == 2 else scores * (1 if positive else -1)

    def __sklearn_tags__(self) -> Any:
        tags, each = super().__sklearn_tags__(), [get_tags(own) for _, own in self._named()]
        tags.input_tags.sparse = all(own.input_tags.sparse for own in each)
        tags.input_tags.allow_nan = all(own.input_tags.allow_nan for own in each)
        tags.input_tags.positive_only = any(own.input_tags.positive_only for own in each)
        tags.input_tags.pairwise = any(own.input_tags.pairwise for own in each)
        return tags


def _weighting(estimator: Any, weights: Any) -> dict[str, Any]:
    if weights is None:
        return {}
    if has_fit_parameter(estimator, "sample_weight"):
        return {"sample_weight": weights}
    warn(f"{type(estimator).__name__}.fit takes no sample_weight, so only the tuning is weighted.")
    return {}


class TunedClassifier(_PolicyClassifier):
    """A classifier that operates at its best point for a functional, with any number of classes.

    `cv` is a number of stratified folds, a splitter, or "prefit" to tune a fitted `estimator` on
    new events. `limits` and `positive` are as in `rocfold.evaluate`, and `options` is a dict of
    its other keywords. The positive class is by default `classes_[1]`.

    After `fit`: `estimator_`, `policy_`, and the evaluation `result_`. It has no `predict_proba`,
    because its decisions are not the likeliest classes; `estimator_` has the probabilities.
    """

    def __init__(
        self,
        estimator: Any,
        functional: Functional | str | None = None,
        cv: Any = 5,
        *,
        limits: Any = None,
        positive: Any = None,
        response_method: str = "auto",
        options: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator, self.functional, self.cv = estimator, functional, cv
        self.limits, self.positive, self.response_method = limits, positive, response_method
        self.options, self.n_jobs = options, n_jobs

    @property
    def estimator_(self) -> Any:
        return self._first_fitted

    def _named(self) -> list[tuple[str, Any]]:
        return [("scores", self.estimator)]

    def _analyse(self, y: Any, scores: dict[str, Any], **options: Any) -> Evaluation:
        return evaluate(y, scores, self.functional, **options)


class FusedClassifier(_PolicyClassifier):
    """The best fusion of several classifiers' labels, tuned on their out-of-fold scores.

    `estimators` is a list of (name, classifier), whose parameters are reached as `name__tol`.
    `rules` is as in `rocfold.fuse`, and the rest as in `TunedClassifier`. For a verdict on the
    fusion in `result_`, add `options={"folds": 5}`. After `fit` it has `named_estimators_`.
    """

    def __init__(
        self,
        estimators: Any,
        functional: Functional | str | None = None,
        cv: Any = 5,
        *,
        rules: Any = None,
        limits: Any = None,
        positive: Any = None,
        response_method: str = "auto",
        options: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.estimators, self.functional, self.cv, self.rules = estimators, functional, cv, rules
        self.limits, self.positive, self.response_method = limits, positive, response_method
        self.options, self.n_jobs = options, n_jobs

    @property
    def named_estimators_(self) -> Any:
        check_is_fitted(self, "policy_")
        return Bunch(**self._fitted)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        params: dict[str, Any] = super().get_params(deep)
        for name, own in self._pairs() if deep else ():
            inner = own.get_params() if hasattr(own, "get_params") else {}
            params |= {name: own} | {f"{name}__{key}": value for key, value in inner.items()}
        return params

    def set_params(self, **params: Any) -> Self:
        self.estimators = params.pop("estimators", self.estimators)
        if params.keys() & dict(self._pairs()).keys():
            self.estimators = [(name, params.pop(name, own)) for name, own in self._pairs()]
        super().set_params(**params)
        return self

    def _pairs(self) -> list[tuple[str, Any]]:
        """None while `estimators` is malformed: scikit-learn leaves the complaint to `fit`."""
        given = self.estimators if isinstance(self.estimators, list | tuple) else []
        sound = all(
            isinstance(own, tuple) and len(own) == 2 and isinstance(own[0], str) for own in given
        )
        return list(given) if sound else []

    def _named(self) -> list[tuple[str, Any]]:
        names = [name for name, _ in self._pairs()]
        free = {name for name in names if "__" not in name} - self.get_params(deep=False).keys()
        if not 2 <= len(free) == len(names):
            raise InputError(
                "`estimators=` must be a list of at least two (name, classifier). The names must "
                "differ from each other and from the parameters, and hold no double underscore."
            )
        return self._pairs()

    def _analyse(self, y: Any, scores: dict[str, Any], **options: Any) -> Evaluation:
        return fuse(y, scores, self.functional, rules=self.rules, **options)


@dataclass(frozen=True)
class _Scorer:
    functional: Functional
    positive: object

    def __call__(self, estimator: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
        labels, truth = estimator.classes_.tolist(), ArrayColumn(y, "y")
        labels += [own for own in truth.coded.labels if NameIndex(labels).find(own) is None]
        final = estimator[-1] if isinstance(estimator, Pipeline) else estimator
        positive = (
            getattr(final, "positive", None) if isinstance(final, _PolicyClassifier) else None
        )
        positive = positive if self.positive is None else self.positive
        positive = labels[1] if positive is None and len(labels) == 2 else positive
        events = read_events(truth, labels=labels, positive=positive, weights=sample_weight)
        column, axes = ArrayColumn(estimator.predict(X), "the decisions"), events.axes
        # A decision to reject has its column even in a fold where nothing is rejected.
        costed = named_decisions(bare_functional(self.functional).costs, axes)
        made = final.policy_.decisions if isinstance(final, _PolicyClassifier) else axes.labels
        axes = replace(axes, decisions=tuple(dict.fromkeys((*made, *costed))))
        decided = column.codes_among(axes.decisions)
        value = self.functional(Confusion(replace(events, axes=axes).count(decided), axes))
        return value if self.functional.direction == "max" else -value


def scorer(functional: Functional | str | None = None, *, positive: object = None) -> Any:
    """For `scoring=`. As scikit-learn expects, a functional that is minimised is negated.

    `positive` is by default the tuned estimator's own, or else `classes_[1]`.
    """
    return _Scorer(public_functional(bare_functional(functional)), positive)
