"""The estimators and the scorer keep scikit-learn's contract: labels, splits and metadata."""

import pickle

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from pytest import approx
from sklearn import config_context
from sklearn.base import clone
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import accuracy_score, confusion_matrix, make_scorer, precision_score
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    PredefinedSplit,
    RepeatedStratifiedKFold,
    ShuffleSplit,
    StratifiedGroupKFold,
    StratifiedKFold,
    TimeSeriesSplit,
    TunedThresholdClassifierCV,
    cross_val_predict,
    cross_validate,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import rocfold as rf
from rocfold.sklearn import FusedClassifier, TunedClassifier, scorer
from samples import ABANDONS, allows, quiet

REJECTING = rf.BayesCost({0: {1: 4, "reject": 1}, 1: {0: 4, "reject": 1}})


@pytest.fixture(params=["tuned", "tuned-recommend", "fused", "fused-recommend"])
def wrap(request):
    """Return a function that puts a classifier into one kind of estimator."""

    def wrapped(classifier, functional="accuracy", **parameters):
        parameters["recommend"] = request.param.endswith("recommend")
        if request.param.startswith("tuned"):
            return TunedClassifier(classifier, functional, **parameters)
        members = [("first", classifier), ("splitter", clone(classifier))]
        return FusedClassifier(members, functional, **parameters)

    return wrapped


@pytest.fixture
def routing():
    with config_context(enable_metadata_routing=True):
        yield


def events(size=300, classes=2, seed=0):
    """For two classes, the best accuracy is 0.76."""
    rng = np.random.default_rng(seed)
    y = rng.integers(classes, size=size)
    return rng.normal(size=(size, 2)) + y[:, None], y


def grouped_noise():
    """Return rows that are nearly copies within a group, and say nothing of its class."""
    rng = np.random.default_rng(0)
    groups = rng.permutation(np.arange(600) % 100)
    return rng.normal(size=(100, 5))[groups] + rng.normal(0, 0.01, (600, 5)), groups // 50, groups


def uneven_weights(y):
    return np.random.default_rng(1).uniform(0.5, 2, len(y)) * np.where(y == 1, 4, 1)


def fitted_classifier(model):
    return model.estimator_ if isinstance(model, TunedClassifier) else model.named_estimators_.first


@pytest.mark.parametrize("labels", [(1, 2), ("no", "yes")])
def test_the_folds_see_the_labels_as_given(wrap, labels):
    X, y = events(2000)
    new_X, new_y = events(20_000, seed=1)
    labels = np.array(labels)
    model = wrap(LogisticRegression(class_weight={labels[0].item(): 10})).fit(X, labels[y])
    assert model.score(new_X, labels[new_y]) == approx(0.76, abs=0.01)
    assert model.result_.best.value == approx(0.76, abs=0.025)


@quiet
@pytest.mark.parametrize("cv", [5, None])
def test_a_number_of_folds_keeps_groups_together(wrap, cv):
    X, y, groups = grouped_noise()
    model = wrap(KNeighborsClassifier(3), cv=cv)
    assert model.fit(X, y).result_.best.value > 0.98
    assert model.fit(X, y, groups=pd.Series(groups).map("g{}".format)).result_.best.value < 0.65


def test_grouped_folds_are_scikit_learns():
    X, y = events()
    groups = np.arange(len(y)) // 7
    by_number, by_splitter = (
        TunedClassifier(GaussianNB(), cv=cv).fit(X, y, groups=groups).policy_
        for cv in (4, StratifiedGroupKFold(4))
    )
    assert by_number == by_splitter
    with pytest.raises(rf.InputError, match="5 folds, but `groups=` holds only 3"):
        TunedClassifier(GaussianNB()).fit(X, y, groups=groups % 3)
    with pytest.warns(rf.RocfoldWarning, match="train and test on the same group"):
        TunedClassifier(GaussianNB(), cv=list(KFold().split(X))).fit(X, y, groups=groups)


SPLITTERS = {
    "time series": TimeSeriesSplit(4),
    "shuffle": ShuffleSplit(6, test_size=0.3, random_state=0),
    "repeated": RepeatedStratifiedKFold(n_splits=3, n_repeats=2, random_state=0),
    "predefined": PredefinedSplit(np.arange(300) % 3 - 1),
    "lists": [(list(range(100)), list(range(100, 300))), (list(range(300)), [])],
    "masks": [(np.arange(300) < 100, np.arange(300) >= 100)],
}


@pytest.mark.parametrize("name", SPLITTERS)
def test_any_splitter_counts_each_tested_row_once(wrap, name):
    X, y = events()
    cv = SPLITTERS[name]
    is_tested = np.zeros(len(y), dtype=bool)
    for _, test in cv if isinstance(cv, list) else cv.split(X, y):
        is_tested[test] = True
    weights = np.linspace(1, 2, len(y))
    model = wrap(LogisticRegression(), cv=cv).fit(X, y, sample_weight=weights)
    totals = model.result_.best.confusion.counts.sum(axis=1)
    assert totals == approx(np.bincount(y, weights * is_tested))
    assert model.score(*events(5000, seed=1)) > 0.72


def test_a_time_series_is_tuned_on_scores_from_the_past():
    X, y = events()
    splits = list(TimeSeriesSplit(4).split(X))
    scores = [GaussianNB().fit(X[past], y[past]).predict_proba(X[now]) for past, now in splits]
    expected = rf.family(y[60:], np.vstack(scores)[:, 1]).best().policy.threshold
    assert TunedClassifier(GaussianNB(), cv=iter(splits)).fit(X, y).policy_.threshold == expected


def test_repeated_rows_do_not_narrow_an_interval(wrap):
    X, y = events()
    splits = list(StratifiedKFold().split(X, y))

    def width(cv):
        model = wrap(LogisticRegression(), cv=cv, options={"folds": 5}).fit(X, y)
        low, high = model.result_.best.held_out.interval
        return high - low

    assert width(splits * 9) == approx(width(splits), rel=0.15)


@allows(ABANDONS)
def test_repeated_rows_do_not_buy_a_guarantee(wrap):
    X, y = events(400)
    splits = list(StratifiedKFold().split(X, y))

    def guaranteed(cv, ceiling):
        parameters = {"cv": cv, "limits": {"fpr": ceiling}, "options": {"guarantee": 0.95}}
        return wrap(LogisticRegression(), "tpr", **parameters).fit(X, y).result_.best

    with pytest.raises(rf.InfeasibleError, match="independent events"):
        guaranteed(splits * 9, 0.01)
    repeated = guaranteed(splits * 9, 0.2)
    assert repeated.guaranteed
    # Nine times as many independent events would allow about 0.185.
    assert 0.08 < repeated.limits[0].value < 0.165


def test_counts_as_weights_with_repeated_rows():
    X, y = events()
    model = TunedClassifier(GaussianNB(), cv=SPLITTERS["repeated"], options={"repeats": True})
    model.fit(X, y, sample_weight=np.full(len(y), 3))
    assert model.result_.best.confusion.counts.sum() == approx(900)


@allows(ABANDONS)
@pytest.mark.parametrize("classifier", [LogisticRegression(), RidgeClassifier()])
@pytest.mark.parametrize("classes", [3, 4])
def test_a_class_that_an_early_fold_has_not_met(wrap, classifier, classes):
    X, y = events(600, classes)
    is_kept = (np.arange(600) > 150) | (y != 1)
    with pytest.warns(rf.RocfoldWarning, match="train on no event of 1"):
        model = wrap(classifier, cv=TimeSeriesSplit(5)).fit(X[is_kept], y[is_kept])
    new = events(5000, classes, seed=1)
    assert model.score(*new) > fitted_classifier(model).score(*new) - 0.06


def test_splits_that_lack_one_of_two_classes(wrap):
    X, y = events()
    y[:60] = 0
    with pytest.warns(rf.RocfoldWarning, match="1 of the 4 splits"):
        model = wrap(LogisticRegression(), cv=TimeSeriesSplit(4)).fit(X, y)
    assert model.result_.best.confusion.counts.sum() == 180
    early, late = np.arange(60), np.arange(60, 300)
    with pytest.raises(rf.InputError, match="no split that trains on two classes"):
        wrap(LogisticRegression(), cv=[(early, late)]).fit(X, y)
    with pytest.raises(rf.InputError, match="test no event of 1"):
        wrap(LogisticRegression(), cv=[(late, early)]).fit(X, y)


@allows(ABANDONS)
def test_a_class_that_is_never_tested(wrap):
    X, y = events(classes=3)
    cv = PredefinedSplit(np.where(y == 2, -1, np.arange(len(y)) % 3))
    with pytest.warns(rf.RocfoldWarning, match="test no event of 2"):
        model = wrap(LogisticRegression(), cv=cv).fit(X, y)
    assert model.result_.best.confusion.counts.sum() == (y < 2).sum()


@pytest.mark.parametrize("cv", [3, TimeSeriesSplit(3)])
def test_a_precomputed_kernel(wrap, cv):
    X, y = events()
    plain = wrap(SVC(kernel="linear"), cv=cv)
    precomputed = wrap(SVC(kernel="precomputed"), cv=cv)
    expected = cross_val_predict(plain, X, y, cv=2)
    assert (cross_val_predict(precomputed, X @ X.T, y, cv=2) == expected).mean() > 0.99


def test_frames_weights_and_jobs_reach_the_folds():
    X, y = events()
    weights = uneven_weights(y)
    params = {"sample_weight": weights}
    scores = cross_val_predict(GaussianNB(), X, y, method="predict_proba", params=params)
    expected = rf.family(y, scores[:, 1], weights=weights).best().policy.threshold
    index = np.arange(len(y))[::-1]
    model = TunedClassifier(GaussianNB(), n_jobs=2)
    with parallel_config(backend="threading"):
        model.fit(pd.DataFrame(X, index), pd.Series(y, index), pd.Series(weights, index))
    assert model.policy_.threshold == expected


def test_integer_classes_reject_with_a_number(wrap):
    X, y = events()
    numbered = wrap(GaussianNB(), rf.BayesCost({0: {1: 4, -1: 1}, 1: {0: 4, -1: 1}})).fit(X, y)
    decided = numbered.predict(X)
    table = confusion_matrix(y, decided, labels=[0, 1, -1])
    assert table[:2].min() > 0 and table.sum() == len(y)
    named = wrap(GaussianNB(), REJECTING).fit(X, y).predict(X)
    assert np.array_equal(np.where(named == "reject", -1, named).astype(int), decided)
    assert numbered.score(X, y) == approx(accuracy_score(y, decided))


def test_float_classes_reject_with_a_whole_number():
    X, y = events()
    cost = rf.BayesCost({0: {1: 4, -1: 1}, 1: {0: 4, -1: 1}})
    decided = TunedClassifier(GaussianNB(), cost).fit(X, y * 1.0).predict(X)
    assert confusion_matrix(y * 1.0, decided).shape == (3, 3)


def test_routing_sends_weights_to_the_classifiers_that_ask(wrap, routing):
    X, y = events()
    weights = uneven_weights(y)
    with config_context(enable_metadata_routing=False):
        unrouted = wrap(GaussianNB()).fit(X, y, sample_weight=weights)
    asking = wrap(GaussianNB().set_fit_request(sample_weight=True))
    assert asking.fit(X, y, sample_weight=weights).policy_ == unrouted.policy_

    declining = wrap(GaussianNB().set_fit_request(sample_weight=False))
    declining.fit(X, y, sample_weight=weights)
    assert fitted_classifier(declining).class_count_.sum() == len(y)
    assert declining.result_.best.confusion.counts.sum() == approx(weights.sum())

    by_alias = wrap(GaussianNB().set_fit_request(sample_weight="fit_weight"))
    by_alias.fit(X, y, fit_weight=weights)
    assert fitted_classifier(by_alias).class_count_.sum() == approx(weights.sum())
    assert by_alias.result_.best.confusion.counts.sum() == len(y)

    # From scikit-learn 1.10, a classifier that says nothing asks for the weights.
    with pytest.raises(UnsetMetadataPassedError, match="GaussianNB"):
        wrap(GaussianNB().set_fit_request(sample_weight=None)).fit(X, y, sample_weight=weights)
    with pytest.raises(TypeError, match="misspelt"):
        asking.fit(X, y, misspelt=weights)


@allows(ABANDONS)
def test_routing_through_a_pipeline_and_a_search(wrap, routing):
    X, y = events()
    weights = uneven_weights(y)
    scaler = StandardScaler().set_fit_request(sample_weight=False)
    inner = make_pipeline(scaler, GaussianNB().set_fit_request(sample_weight=True))
    model = wrap(inner, cv=3).set_fit_request(sample_weight=True)
    pipeline = make_pipeline(clone(scaler), model.set_score_request(sample_weight=True))
    scoring = scorer("accuracy").set_score_request(sample_weight=True)
    search = GridSearchCV(pipeline, {f"{pipeline.steps[-1][0]}__cv": [2, 3]}, scoring=scoring, cv=2)
    best = search.fit(X, y, sample_weight=weights).best_estimator_[-1]
    assert fitted_classifier(best)[-1].class_count_.sum() == approx(weights.sum())
    assert best.result_.best.confusion.counts.sum() == approx(weights.sum())
    expected = accuracy_score(y, search.predict(X), sample_weight=weights)
    assert search.score(X, y, sample_weight=weights) == approx(expected)
    assert search.best_estimator_.score(X, y, sample_weight=weights) == approx(expected)


@quiet
@pytest.mark.parametrize("cv", [3, GroupKFold(3)])
def test_routed_groups_reach_the_inner_folds_unasked(wrap, routing, cv):
    X, y, groups = grouped_noise()
    model = wrap(KNeighborsClassifier(3), cv=cv)
    params = {"groups": groups}
    outcome = cross_validate(model, X, y, cv=GroupKFold(2), params=params, return_estimator=True)
    assert max(fitted.result_.best.value for fitted in outcome["estimator"]) < 0.75


def test_routed_groups_reach_a_search_inside(routing):
    X, y = events()
    search = GridSearchCV(LogisticRegression(), {"max_iter": [100]}, cv=GroupKFold(2))
    model = TunedClassifier(search, cv=3).fit(X, y, groups=np.arange(len(y)) // 5)
    assert model.score(X, y) > 0.7


def test_a_fitted_classifier_is_tuned_on_routed_weights(routing):
    X, y = events()
    weights = uneven_weights(y)
    model = TunedClassifier(GaussianNB().fit(X, y), cv="prefit").set_fit_request(sample_weight=True)
    make_pipeline(model).fit(X, y, sample_weight=weights)
    assert model.result_.best.confusion.counts.sum() == approx(weights.sum())


@pytest.mark.parametrize("request_", [True, False, "score_weight"])
def test_the_scorer_under_routing(routing, request_):
    X, y = events()
    ours = scorer("accuracy").set_score_request(sample_weight=request_)
    theirs = make_scorer(accuracy_score).set_score_request(sample_weight=request_)
    params = {"sample_weight": uneven_weights(y)}
    if request_ == "score_weight":
        params["score_weight"] = uneven_weights(1 - y)
    classifier = GaussianNB().set_fit_request(sample_weight=True)
    scoring = {"ours": pickle.loads(pickle.dumps(ours)), "theirs": theirs}
    both = cross_validate(classifier, X, y, scoring=scoring, params=params)
    assert both["test_ours"] == approx(both["test_theirs"])
    search = clone(GridSearchCV(classifier, {}, scoring=ours)).fit(X, y, **params)
    assert search.best_score_ == approx(both["test_theirs"].mean())


def test_the_scorer_in_a_weighted_search_of_several_metrics():
    X, y = events()
    scoring = {"ours": scorer("accuracy"), "theirs": "accuracy"}
    search = GridSearchCV(GaussianNB(), {}, scoring=scoring, refit="ours")
    results = search.fit(X, y, sample_weight=uneven_weights(y)).cv_results_
    assert results["mean_test_ours"] == approx(results["mean_test_theirs"])


@pytest.mark.parametrize("labels", [(0, 1), ("no", "yes")])
@pytest.mark.parametrize(
    ("ours", "theirs", "shift"),
    [
        ("mcc", "matthews_corrcoef", 0),
        ("balanced-accuracy", "balanced_accuracy", 0),
        (None, "accuracy", 1),
    ],
)
def test_the_scorer_tunes_scikit_learns_threshold(labels, ours, theirs, shift):
    X, y = events()
    y = np.array(labels)[y]
    first, second = (
        TunedThresholdClassifierCV(GaussianNB(), scoring=scoring, thresholds=20).fit(X, y)
        for scoring in (scorer(ours), theirs)
    )
    assert first.best_threshold_ == second.best_threshold_
    assert first.best_score_ == approx(second.best_score_ - shift)


def test_an_undefined_value_is_no_best_threshold():
    X, y = events()
    # At the lowest threshold nothing is called 0, so that decision has no precision.
    precision = make_scorer(precision_score, pos_label=0, zero_division=0)
    model = TunedThresholdClassifierCV(
        GaussianNB(), scoring=scorer("ppv", positive=0), thresholds=20
    )
    assert 0.85 < model.fit(X, y).best_score_ <= 1
    assert precision(model, X, y) > 0.85


def test_routed_weights_reach_the_scorer_of_a_threshold(routing):
    X, y = events()
    classifier = GaussianNB().set_fit_request(sample_weight=False)
    first, second = (
        TunedThresholdClassifierCV(
            classifier, scoring=scoring.set_score_request(sample_weight=True), thresholds=20
        ).fit(X, y, sample_weight=uneven_weights(y))
        for scoring in (scorer("accuracy"), make_scorer(accuracy_score))
    )
    assert first.best_threshold_ == second.best_threshold_ < 0.35


def test_the_scorer_finds_the_tuned_classifier_inside_others():
    X, y = events()
    model = TunedClassifier(GaussianNB(), REJECTING, positive=0).fit(X, y)
    search = GridSearchCV(make_pipeline(clone(model)), {}, scoring=scorer(REJECTING)).fit(X, y)
    expected = -np.mean(model.predict(X)[y == 1] == 0)
    for outer in (model, search, FrozenEstimator(model), make_pipeline(make_pipeline(model))):
        assert scorer("fpr")(outer, X, y) == approx(expected)
