"""What the two scikit-learn estimators share: classifiers, and a policy on their scores."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn import get_config
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.utils import Tags, get_tags, indexable
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, has_fit_parameter

from rocfold._out_of_fold import FoldFitter
from rocfold._scoring import Classifier, Features, positive_or_default, score_of
from rocfold._splits import CrossValidation, Split, TestedRows, make_splits
from rocfold.analysis.recommend import recommend
from rocfold.core.aliases import ColumnLike, LimitsLike
from rocfold.core.arguments import one_of
from rocfold.core.arrays import Cells, Floats
from rocfold.core.errors import InputError, warn
from rocfold.core.labels import NameIndex
from rocfold.functionals.public import (
    FunctionalLike,
    bare_functional,
    public_functional,
)
from rocfold.inputs.truth import read_events
from rocfold.results.detaching import without_events
from rocfold.results.evaluation import Evaluation

# Keyword arguments that are handed on to another function.
Keywords = dict[str, Any]

# The methods that give a classifier's outputs, in the order in which "auto" tries them.
_RESPONSE_METHODS = ("predict_proba", "decision_function", "predict")
# The keywords of the analysis that `options=` may not hold.
_SET_ELSEWHERE = {"labels", "classes", "positive", "limits", "weights", "group", "lower", "order"}
_NOT_PICKLED = (
    "A manifold, plot, report or further search needs the tuning events, which a pickled or copied "
    "estimator does not keep. Make it before pickling, pickle `result_` itself, or fit again."
)


class PolicyClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):  # type: ignore[misc]
    """Classifiers, and a policy that was tuned on their out-of-fold scores.

    Attributes
    ----------
    classes_ : numpy.ndarray
        The classes that `fit` saw.
    policy_ : Policy
        The tuned policy, which decides from the classifiers' scores.
    result_ : Evaluation, Fusion or Recommendation
        The analysis that chose the policy. In a pickled or copied estimator it keeps its figures
        but not its events, and so can make no manifold, plot or report.
    """

    functional: FunctionalLike
    cv: CrossValidation
    limits: LimitsLike | None
    positive: object
    response_method: str
    options: Mapping[str, object] | None
    n_jobs: int | None
    # An older pickle, or a subclass with its own parameters, has no value of its own for this.
    recommend: bool = False
    # Like scikit-learn's own group splitters, it asks for any groups: without them its folds leak.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}

    @abstractmethod
    def _named_classifiers(self) -> list[tuple[str, Classifier]]:
        """Return the classifiers as the user gave them, each with its name as a system."""

    @abstractmethod
    def _analyse(self, y: Cells, scores: dict[str, Cells], options: Keywords) -> Evaluation:
        """Return the analysis of the scores whose best policy it follows without `recommend`."""

    def _check_parameters(self) -> None:
        """Raise an error, before any classifier is fitted, for parameters that cannot serve."""
        if not isinstance(self.recommend, bool | np.bool_):
            raise InputError(f"`recommend=` must be True or False; got {self.recommend!r}.")

    def fit(
        self,
        X: Features,
        y: ColumnLike,
        sample_weight: ArrayLike | None = None,
        groups: ColumnLike | None = None,
        **params: object,
    ) -> Self:
        """Tune the policy on out-of-fold scores, and fit the classifiers on all the events.

        Parameters
        ----------
        X
            The features, with a row for each event.
        y
            Each event's true class.
        sample_weight
            Each event's weight in the tuning. Without metadata routing, it also goes to each
            classifier whose `fit` takes it.
        groups
            Each event's subject or scene. The rows of a group stay together in every fold.
        **params
            Further arguments for each classifier's `fit`. Under metadata routing they go only to
            those that ask for them.

        Returns
        -------
        self
            The fitted estimator.

        Raises
        ------
        InputError
            If there is only one class, or a parameter cannot be used.
        InfeasibleError
            If no policy is found that meets the limits.
        """
        X, truth, groups = indexable(X, _checked_targets(y), groups)
        classes = np.unique(truth)
        if len(classes) < 2:
            raise InputError("y has only one class. Give events of at least two classes.")
        weights = None if sample_weight is None else np.asarray(sample_weight)
        classifiers = dict(self._named_classifiers())
        self._check_parameters()
        user_options = self._checked_options()
        fit_params, split_params = self._routed(classifiers, weights, groups, params)

        if self._is_prefit:
            first = next(iter(classifiers.values()))
            self._keep_fitted(classifiers, first.classes_)
            scores = self._scores(X)
            event_options: Keywords = {"weights": weights, "group": groups}
        else:
            events = read_events(truth, labels=classes.tolist(), weights=weights, group=groups)
            fitted = {
                name: clone(classifier).fit(X, truth, **fit_params[name])
                for name, classifier in classifiers.items()
            }
            self._keep_fitted(fitted, classes)
            # One list of splits, so that a shuffling splitter deals every classifier the same.
            splits = make_splits(self.cv, X, truth, events, groups, split_params)
            tested = TestedRows.of(splits)
            by_split = self._out_of_fold_scores(classifiers, fit_params, X, truth, splits)
            scores = {name: outputs[tested.places] for name, outputs in by_split.items()}
            truth = truth[tested.rows]
            event_options = tested.options(events)

        options = self._default_options() | user_options | event_options
        # Its attributes depend on which of the analyses made it.
        self.result_: Any
        if self.recommend:
            self.result_ = recommend(truth, scores, self.functional, **options)
        else:
            self.result_ = self._analyse(truth, scores, options)
        self.policy_ = self.result_.best.policy
        return self

    def predict(self, X: Features) -> Cells:
        """Return the policy's decision for each event.

        Parameters
        ----------
        X
            The features, with a row for each event.

        Returns
        -------
        numpy.ndarray
            For each row a class, or another decision such as "reject".
        """
        check_is_fitted(self, "policy_")
        decided: Cells = self.policy_.predict(self._scores(X))
        decisions = self.policy_.decisions
        if set(decisions) <= set(self.classes_.tolist()):
            return decided.astype(self.classes_.dtype)
        if not any(isinstance(decision, str) for decision in decisions):
            # Numbers of several types come as objects, which scikit-learn's metrics refuse.
            return decided.astype(np.asarray(decisions).dtype)
        return decided

    def _has_probabilities(self) -> bool:
        """Return whether the policy has probabilities or, before `fit`, whether it may have."""
        if hasattr(self, "policy_"):
            return hasattr(self.policy_, "probabilities")
        return bool(self.recommend)

    @available_if(_has_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Features) -> Floats:
        """Return the probabilities that the policy decides from.

        The method exists only if the policy has probabilities, which takes `recommend=True`. They
        hold at the priors that it was tuned for. With costs or limits, `predict` need not give the
        likeliest class.

        Parameters
        ----------
        X
            The features, with a row for each event.

        Returns
        -------
        numpy.ndarray
            A row for each event, with a column for each of `classes_`.
        """
        check_is_fitted(self, "policy_")
        probabilities: Floats = self.policy_.probabilities(self._scores(X))
        columns = [self.policy_.labels.index(label) for label in self.classes_.tolist()]
        return probabilities[:, columns]

    def score(self, X: Features, y: ColumnLike, sample_weight: ArrayLike | None = None) -> float:
        """Return the accuracy of the decisions. To score by your own goal, use `scorer`.

        Parameters
        ----------
        X
            The features, with a row for each event.
        y
            Each event's true class.
        sample_weight
            Each event's weight.

        Returns
        -------
        float
            The share of the events that are decided rightly. A rejection is not right.
        """
        accuracy = public_functional(bare_functional("accuracy"))
        decisions = self.policy_.decisions
        return score_of(
            accuracy, self, X, y, sample_weight, positive=self.positive, decisions=decisions
        )

    def get_metadata_routing(self) -> MetadataRouter:
        """Return where metadata goes: to the tuning, to the classifiers and to the splitter."""
        router = MetadataRouter(owner=type(self).__name__).add_self_request(self)
        if self._is_prefit:
            return router
        routes = {_route_to(name): classifier for name, classifier in self._named_classifiers()}
        router.add(method_mapping=MethodMapping().add(caller="fit", callee="fit"), **routes)
        to_split = MethodMapping().add(caller="fit", callee="split")
        return router.add(method_mapping=to_split, splitter=self.cv)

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
    def _first_fitted(self) -> Classifier:
        check_is_fitted(self, "policy_")
        return next(iter(self._fitted.values()))

    @property
    def _is_prefit(self) -> bool:
        return isinstance(self.cv, str) and self.cv == "prefit"

    def _routed(
        self,
        classifiers: dict[str, Classifier],
        weights: Cells | None,
        groups: ColumnLike | None,
        params: Keywords,
    ) -> tuple[dict[str, Keywords], Keywords]:
        """Return the keywords of each classifier's `fit`, and those of the splitter's `split`."""
        if self._is_prefit:
            return {}, {}
        if not get_config()["enable_metadata_routing"]:
            fit_params = {
                name: params | _weight_params(classifier, weights)
                for name, classifier in classifiers.items()
            }
            return fit_params, {}
        metadata = params | {"sample_weight": weights, "groups": groups}
        given = {name: value for name, value in metadata.items() if value is not None}
        routed = process_routing(self, "fit", **given)
        fit_params = {name: dict(routed[_route_to(name)]["fit"]) for name in classifiers}
        return fit_params, dict(routed["splitter"]["split"])

    def _checked_options(self) -> Keywords:
        """Return a copy of `options`, or raise if it holds a keyword that is set elsewhere."""
        options = dict(self.options) if self.options else {}
        refused = options.keys() & _SET_ELSEWHERE
        if refused:
            name = refused.pop()
            raise InputError(f"`options=` cannot hold {name!r}: a parameter or `fit` sets that.")
        if options.keys() & {"by", "looks"}:
            raise InputError(
                "`options=` cannot hold 'by' or 'looks', since an estimator has no such columns. "
                "Pass the scores from `out_of_fold` to `recommend` instead."
            )
        return options

    def _default_options(self) -> Keywords:
        """Return the keywords of the analysis that follow from the parameters."""
        labels = self.classes_.tolist()
        return {
            "labels": labels,
            "positive": positive_or_default(self.positive, labels),
            "limits": self.limits,
            "folds": 0,
        }

    def _keep_fitted(self, fitted: dict[str, Classifier], classes: ArrayLike) -> None:
        """Store the fitted classifiers, their classes, and the method that gives their scores."""
        if not all(np.array_equal(classifier.classes_, classes) for classifier in fitted.values()):
            raise InputError("The classifiers must all have the same classes_.")
        self.classes_ = np.asarray(classes)
        self._fitted = fitted
        self._methods = {name: self._method_of(classifier) for name, classifier in fitted.items()}

    def _method_of(self, classifier: Classifier) -> str:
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

    def _scores_pairs_of_classes(self, classifier: Classifier) -> bool:
        is_multi_class = len(self.classes_) > 2
        return is_multi_class and getattr(classifier, "decision_function_shape", "") == "ovo"

    def _scores(self, X: Features) -> dict[str, Cells]:
        """Return each fitted classifier's scores for these rows, by name."""
        return {
            name: self._as_system(name, getattr(classifier, self._methods[name])(X))
            for name, classifier in self._fitted.items()
        }

    def _out_of_fold_scores(
        self,
        classifiers: dict[str, Classifier],
        fit_params: dict[str, Keywords],
        X: Features,
        y: Cells,
        splits: list[Split],
    ) -> dict[str, Cells]:
        """Return each classifier's scores for the splits' test rows, one split after another."""
        scores = {}
        for name, classifier in classifiers.items():
            fitter = FoldFitter(classifier, fit_params[name], self._methods[name])
            scores[name] = self._as_system(name, fitter.outputs(X, y, splits, self.n_jobs))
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


def _route_to(name: str) -> str:
    """Return a classifier's name among the routes of metadata, where no other can be the same."""
    return f"classifier_{name}"


def _checked_targets(y: object) -> Cells:
    """Return y as one column of class labels, with the errors that scikit-learn expects."""
    if y is None:
        raise InputError("This classifier requires y to be passed, but the target y is None.")
    column = column_or_1d(y, warn=True)
    targets: Cells = check_array(column, ensure_2d=False, dtype=None, input_name="y")
    check_classification_targets(targets)
    return targets


def _weight_params(classifier: Classifier, weights: Cells | None) -> Keywords:
    """Return the keywords that give the classifier's `fit` the weights, or warn if it has none."""
    if weights is None:
        return {}
    if has_fit_parameter(classifier, "sample_weight"):
        return {"sample_weight": weights}
    warn(f"{type(classifier).__name__}.fit takes no sample_weight, so only the tuning is weighted.")
    return {}
