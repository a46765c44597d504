import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import matthews_corrcoef
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_predict, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import rocfold as rf
from rocfold.sklearn import FusedClassifier, TunedClassifier, scorer
from samples import ABANDONS, BELOW_GUESSING, LEAKAGE, allows

NAMES = np.array(["tank", "bus", "van"])
COST = rf.BayesCost(
    {"tank": {"bus": 10, "van": 10}, "bus": {"tank": 1, "van": 1}, "van": {"tank": 1, "bus": 2}}
)


def events(classes=3):
    X, y = make_classification(
        450, 6, n_informative=4, n_classes=classes, flip_y=0.2, random_state=0
    )
    return X, NAMES[y]


def pair():
    return [("linear", LogisticRegression()), ("naive", GaussianNB())]


@allows(LEAKAGE, ABANDONS, BELOW_GUESSING)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
# One check gives a class no weight, and naive Bayes then takes the logarithm of its prior.
@pytest.mark.filterwarnings("ignore::RuntimeWarning:sklearn.naive_bayes")
# In scikit-learn 1.6, one check has fewer events of a class than its splitter has folds.
@pytest.mark.filterwarnings("ignore:The least populated class in y:UserWarning")
@pytest.mark.parametrize(
    "estimator",
    [
        TunedClassifier(LogisticRegression()),
        FusedClassifier(pair()),
        TunedClassifier(LogisticRegression(), recommend=True),
        FusedClassifier(pair(), recommend=True),
    ],
)
def test_scikit_learns_own_checks(estimator):
    exempt = {}
    if estimator.recommend:
        reason = "A weight is no repeat: the shrinkage goes by the number of independent events."
        exempt = {"check_sample_weight_equivalence_on_dense_data": reason}
        exempt["check_sample_weight_equivalence_on_sparse_data"] = reason
    results = check_estimator(estimator, expected_failed_checks=exempt)
    assert sum(own["status"] == "passed" for own in results) > 50


@allows(ABANDONS)
def test_the_policy_is_the_best_on_out_of_fold_scores():
    X, y = events()
    model = TunedClassifier(LogisticRegression(), COST, options={"family": "multipliers"}).fit(X, y)
    scores = cross_val_predict(LogisticRegression(), X, y, method="predict_proba")
    assert model.policy_ == rf.family(y, scores).best(COST).policy
    assert (model.predict(X) == model.policy_.predict(model.estimator_.predict_proba(X))).all()
    assert (pickle.loads(pickle.dumps(model)).predict(X) == model.predict(X)).all()
    plain, tuned = (
        cross_val_score(own, X, y, scoring=scorer(COST), cv=3).mean()
        for own in (LogisticRegression(), model)
    )
    assert plain < tuned < 0


@pytest.mark.parametrize("estimator", [LogisticRegression(), RidgeClassifier()])
@pytest.mark.parametrize("positive", ["bus", "tank"])
def test_a_limit_for_either_positive_class(estimator, positive):
    X, y = events(2)
    fitted = estimator.fit(X, y)
    model = TunedClassifier(fitted, cv="prefit", limits={"fpr": 0.05}, positive=positive).fit(X, y)
    alarms = model.predict(X) == positive
    assert 0.03 < alarms[y != positive].mean() <= 0.05 < alarms[y == positive].mean()
    assert scorer("fpr")(model, X, y) == -alarms[y != positive].mean()


def test_in_a_pipeline_and_a_grid_search():
    X, y = events()
    for model, name in (
        (TunedClassifier(GaussianNB(), "mcc", cv=3), "tunedclassifier__estimator__var_smoothing"),
        (FusedClassifier(pair(), "mcc", cv=3), "fusedclassifier__naive__var_smoothing"),
    ):
        pipeline = make_pipeline(StandardScaler(), model)
        search = GridSearchCV(pipeline, {name: [1e-9, 100]}, scoring=scorer("mcc"), cv=2).fit(X, y)
        assert len(set(search.cv_results_["mean_test_score"])) == 2
        assert search.score(X, y) == pytest.approx(matthews_corrcoef(y, search.predict(X)))


def test_rejecting_groups_and_a_verdict():
    X, y = events(2)
    cost = rf.BayesCost({"bus": {"tank": 3, "reject": 1}, "tank": {"bus": 3, "reject": 1}})
    model = FusedClassifier(pair(), cost, GroupKFold(3), options={"folds": 3})
    model.fit(X, y, groups=np.arange(len(y)) // 5)
    assert set(model.predict(X)) == {"bus", "tank", "reject"} and model.result_.gain is not None
    assert -1 < scorer(cost)(model, X, y) < 0 and set(model.named_estimators_) == {
        "linear",
        "naive",
    }
    with pytest.raises(rf.InputError, match="at least two"):
        FusedClassifier(pair()[:1]).fit(X, y)


@pytest.mark.parametrize("estimator", [LogisticRegression(), RidgeClassifier()])
@pytest.mark.parametrize(("classes", "positive"), [(2, "bus"), (2, "tank"), (3, None)])
def test_probabilities_follow_the_classes(estimator, classes, positive):
    X, y = events(classes)
    model = TunedClassifier(estimator.fit(X, y), cv="prefit", positive=positive, recommend=True)
    probabilities = model.fit(X, y).predict_proba(X)
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert (model.classes_[probabilities.argmax(axis=1)] == model.predict(X)).all()
    assert model.score(X, y) > estimator.score(X, y) - 0.03
    assert model.predict_proba(X[:1]) == pytest.approx(probabilities[:1])


@allows(ABANDONS)
def test_recommending_with_weights_groups_and_rejecting():
    X, y = events(2)
    cost = rf.BayesCost({"bus": {"tank": 3, "reject": 1}, "tank": {"bus": 3, "reject": 1}})
    weights = np.where(y == "bus", 3.0, 1.0)
    model = FusedClassifier(pair(), cost, GroupKFold(3), recommend=True)
    model.fit(X, y, sample_weight=weights, groups=np.arange(len(y)) // 5)
    assert model.policy_ is model.result_.candidates["score fusion"].policy
    assert set(model.predict(X)) == {"bus", "tank", "reject"}
    shares = np.average(model.predict_proba(X), axis=0, weights=weights)
    assert shares == pytest.approx([0.75, 0.25], abs=0.04)


def test_predict_proba_exists_only_where_the_policy_has_probabilities():
    X, y = events(2)
    model = TunedClassifier(GaussianNB())
    assert not hasattr(model, "predict_proba")
    model.fit(X, y).set_params(recommend=True)
    assert not hasattr(model, "predict_proba") and hasattr(clone(model), "predict_proba")
    with pytest.raises(rf.InputError, match="`rules=` cannot be 'and'"):
        FusedClassifier(pair(), rules="and", recommend=True).fit(X, y)
    with pytest.raises(rf.InputError, match="True or False"):
        TunedClassifier(GaussianNB(), recommend="no").fit(X, y)


def test_a_classifier_may_be_named_recommend():
    X, y = events(2)
    model = FusedClassifier([("recommend", RidgeClassifier()), ("naive", GaussianNB())])
    model.set_params(recommend=LogisticRegression(), recommend__max_iter=300)
    model = clone(model.set_params(**model.get_params())).fit(X, y)
    assert model.named_estimators_["recommend"].max_iter == 300
    assert model.policy_.kind == "fusion"
    model = clone(model.set_params(recommend=True, recommend__max_iter=500)).fit(X, y)
    assert model.named_estimators_["recommend"].max_iter == 500
    assert model.result_.name == "score fusion"
