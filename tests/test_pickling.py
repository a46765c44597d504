"""Everything that a user can hold survives a pickle."""

import copy
import pickle

import numpy as np
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

import rocfold as rf
from registered import FAMILY_CASES, NAMED_RULES, fusion_under, outputs
from rocfold.core.systems import SCORE
from rocfold.functionals.registry import FUNCTIONALS
from rocfold.manifold.functionals import ROC_FUNCTIONALS
from rocfold.sklearn import FusedClassifier, TunedClassifier, scorer
from samples import (
    ABANDONS,
    FEW_TO_RESAMPLE,
    allows,
)
from test_surface import results, results_of_detections

# Many of the registered functionals and rules are best served by giving up on a class.
pytestmark = allows(ABANDONS)


def revived(value):
    return pickle.loads(pickle.dumps(value))


def assert_family_survives(family):
    """Its manifold and curve are made first, so that whatever they cache is pickled too."""
    manifold = family.manifold(8)
    assert revived(manifold).to_frame().equals(manifold.to_frame())
    if manifold.exact and len(family.labels) == len(family.decisions) == 2:
        curve = family.roc()
        for view in (curve, curve.hull()):
            assert revived(view).to_frame().equals(view.to_frame())
        real = [point for point, fpr in enumerate(curve.fpr) if 0 < fpr < 1][:1]
        assert all(revived(curve).policy(point) == curve.policy(point) for point in real)
        assert revived(curve.det()).fnr.tolist() == curve.det().fnr.tolist()
        assert revived(curve.precision_recall()).average_precision() == curve.average_precision()
    assert revived(family).best() == family.best()


@pytest.mark.parametrize("name", FUNCTIONALS)
def test_every_functional_with_its_results_and_scorer(name):
    truth, scores = outputs(SCORE, 2)
    options = {"reject": "declar" in name, "limits": {"0:1": 0.4}, "folds": 2}
    result = rf.evaluate(truth, scores, name, **options)
    assert revived(result).to_dict() == result.to_dict() and str(revived(result)) == str(result)
    assert revived(rf.functional(name))(result.best.confusion) == result.best.value
    checked = rf.check(result.best.policy, truth, scores)
    assert revived(checked).to_dict() == checked.to_dict()
    options = {"reject": options["reject"]}
    model = TunedClassifier(GaussianNB(), name, 2, limits={"0:1": 0.4}, options=options)
    model.fit(scores[:, None], truth)
    arguments = (scores[:, None], truth)
    assert revived(scorer(name))(revived(model), *arguments) == scorer(name)(model, *arguments)


@pytest.mark.parametrize("name", [*ROC_FUNCTIONALS, "partial-auc=0.2"])
def test_every_roc_functional(name):
    curve = rf.roc(*outputs(SCORE, 2))
    assert revived(rf.roc_functional(name))(curve) == rf.roc_functional(name)(curve)


@pytest.mark.parametrize(("kind", "form", "classes"), FAMILY_CASES)
def test_every_family(kind, form, classes):
    family = rf.family(*outputs(form, classes), kind=kind)
    assert_family_survives(family)
    assert revived(family.manifold(20, exact=False)).policy(0).kind == kind


@pytest.mark.parametrize("rule", NAMED_RULES)
def test_every_rule(rule):
    _, systems, result = fusion_under(rule)
    assert_family_survives(result.fused_family)
    assert revived(result).to_dict() == result.to_dict()
    decided = revived(result.best.policy).predict(systems)
    assert decided.tolist() == result.best.policy.predict(systems).tolist()


def test_a_sampled_curve():
    curve = rf.fused_roc(
        outputs(SCORE, 2)[0],
        {name: outputs(SCORE, 2, seed)[1] for seed, name in enumerate("abc")},
        rules="and",
    )
    assert not curve.exact and revived(curve).policy(1) == curve.policy(1)


def test_families_without_scores():
    truth, scores = outputs(SCORE, 2)
    curves = {name: rf.roc(*outputs(SCORE, 2, seed)) for seed, name in enumerate("ab")}
    assert_family_survives(rf.assumed_fusion(curves))
    assert_family_survives(rf.Family.from_decisions(truth, {"a": scores > 0.4, "b": scores > 0.6}))
    assert_family_survives(rf.Family.from_confusions([[[5, 1], [2, 4]], [[6, 0], [4, 2]]]))


@allows(FEW_TO_RESAMPLE)
def test_every_kind_of_object_in_the_public_surface():
    objects = results()[0] | results_of_detections()[0]
    for name, value in objects.items():
        assert repr(revived(value)) == repr(value), name


def test_an_infeasible_error_keeps_its_nearest_miss():
    with pytest.raises(rf.InfeasibleError) as raised:
        rf.evaluate(*outputs(SCORE, 2), "f1", limits={"fpr": 0, "ppv": 1, "tpr": 1})
    error = revived(raised.value)
    assert str(error) == str(raised.value)
    assert error.nearest.to_dict() == raised.value.nearest.to_dict()


@pytest.mark.parametrize("fused", [False, True])
def test_an_estimators_pickle_does_not_grow_with_the_events(fused):
    def fitted(size):
        rng = np.random.default_rng(0)
        truth = np.arange(size) % 2
        model = TunedClassifier(GaussianNB(), "f1", options={"folds": 2})
        if fused:
            members = [("bayes", GaussianNB()), ("linear", LogisticRegression())]
            model = FusedClassifier(members, limits={"fpr": 0.1})
        features = truth[:, None] + rng.normal(size=(size, 2))
        return model.fit(features, truth, sample_weight=np.ones(size), groups=None)

    small, large = fitted(200), fitted(10_000)
    assert len(pickle.dumps(large)) < len(pickle.dumps(small)) + 3000
    for twin in (revived(large), copy.deepcopy(large)):
        assert twin.result_.to_dict() == large.result_.to_dict()
        with pytest.raises(rf.InputError, match="needs the tuning events"):
            twin.result_.plot()
    assert large.result_.systems[large.result_.ranking[0]].manifold().exact


def test_a_recommending_estimators_pickle_does_not_grow_with_the_events():
    def fitted(size):
        truth = np.arange(size) % 2
        features = truth[:, None] + np.random.default_rng(0).normal(size=(size, 2))
        # Each sees one feature, so the fusion of their scores is sure to win.
        members = [
            (f"sees{k}", make_pipeline(make_column_transformer(("passthrough", [k])), GaussianNB()))
            for k in range(2)
        ]
        model = FusedClassifier(members, recommend=True)
        return model.fit(features, truth)

    small = fitted(200)
    large = fitted(10_000)
    assert len(pickle.dumps(large)) < len(pickle.dumps(small)) + 3000
    twin = revived(large)
    assert twin.result_.to_dict() == large.result_.to_dict()
    assert np.array_equal(twin.predict_proba(np.eye(2)), large.predict_proba(np.eye(2)))
    for needs_events in (twin.result_.plot, twin.result_.manifold):
        with pytest.raises(rf.InputError, match="needs the tuning events"):
            needs_events()
    assert large.result_.manifold().exact


def test_an_estimator_that_was_pickled_without_recommend():
    model = TunedClassifier(GaussianNB())
    del model.recommend
    assert revived(model).get_params()["recommend"] is False
