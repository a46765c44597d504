import json

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import oracles
import rocfold as rf
from rocfold.manifold.frontier import hull_corners, non_dominated
from samples import (
    COLUMNS_OUT_OF_ORDER,
    EXAMPLES,
    allows,
    as_set,
    noisy_probabilities,
    small_truth,
    small_weights,
    tenths,
    tied_scores,
    two_class,
)

KINDS = ["threshold", "cutpoints", "multipliers", "setting"]


def small_family(kind, rng):
    """A family, its events, and the oracle's error set."""
    classes = 2 if kind == "threshold" else 3
    truth = small_truth(rng, classes, 9)
    weights = small_weights(rng, len(truth))
    if kind == "setting":
        scores = rng.integers(0, 3, (len(truth), 12))
        family, decided = rf.Family.from_decisions(truth, scores, weights=weights), scores.T
        scores = dict(enumerate(scores.T))
    elif kind == "multipliers":
        scores = tenths(rng, len(truth), 3)
        family = rf.family(truth, scores, weights=weights)
        decided = oracles.offset_decisions(oracles.logs_of_tenths(scores))
    else:
        scores = tied_scores(rng, len(truth))
        family, decided = (
            rf.family(truth, scores, kind=kind, weights=weights),
            oracles.cut_decisions(scores, classes),
        )
    errors = [
        oracles.errors(oracles.counts(truth, each, (classes,) * 2, weights)) for each in decided
    ]
    return family, (truth, scores, weights), errors


def random_direction(rng, classes):
    direction = rng.uniform(0.05, 1, (classes, classes)) * (rng.random((classes, classes)) > 0.1)
    return direction * (1 - np.eye(classes))


@allows(COLUMNS_OUT_OF_ORDER)
@pytest.mark.parametrize("kind", KINDS)
def test_the_error_set_frontier_and_hull_equal_brute_force(kind):
    rng = np.random.default_rng(0)
    for _ in range(15):
        family, (truth, scores, weights), errors = small_family(kind, rng)
        manifold = family.manifold()
        assert manifold.exact and as_set(manifold.error_set) == as_set(errors)
        assert as_set(manifold.errors) == oracles.frontier(errors)
        assert len(manifold) == len(oracles.frontier(errors))
        for index, own in enumerate(manifold.errors):
            decided = manifold.policy(index).predict(scores)
            assert rf.confusion(truth, decided, weights=weights).errors == approx(own)
        corners = [
            own
            for index, own in enumerate(manifold.errors)
            if len(manifold) == 1
            or oracles.least_mixture(np.delete(manifold.errors, index, 0), own, own * 0 + 1) > 1e-9
        ]
        assert as_set(manifold.hull().errors) == as_set(corners)


def test_the_tree_filter_equals_brute_force_on_many_points():
    points = np.random.default_rng(1).integers(0, 12, (3000, 5)) / 12
    points[:, 4] = np.abs(2 - points[:, :4].sum(axis=1))
    assert as_set(points[non_dominated(points)]) == oracles.frontier(points)


def test_the_hull_equals_brute_force_where_a_point_meets_only_its_nearest_corners():
    rng = np.random.default_rng(3)
    # These lie near a bowl, so that many are corners and the others are nearly so.
    directions = np.abs(rng.normal(size=(150, 3)))
    radii = rng.uniform(0.97, 1, (len(directions), 1))
    points = 1 - radii * directions / np.linalg.norm(directions, axis=1, keepdims=True)
    points = np.unique(points[non_dominated(points)], axis=0)
    corners = [
        index
        for index, point in enumerate(points)
        if oracles.least_mixture(np.delete(points, index, 0), point, np.ones(3)) > 1e-9
    ]
    assert 40 < len(corners) < len(points) - 20
    assert hull_corners(points).tolist() == corners


@allows(COLUMNS_OUT_OF_ORDER)
@pytest.mark.parametrize("kind", KINDS)
def test_the_roc_function_equals_brute_force(kind):
    rng = np.random.default_rng(2)
    for _ in range(20):
        family, _, errors = small_family(kind, rng)
        manifold, direction = family.manifold(), random_direction(rng, len(family.labels))
        with np.errstate(all="ignore"):
            expected = min(np.where(own > 0, own / direction, 0).max() for own in errors)
        dominated, mixed = (manifold.roc_function(direction, way) for way in ("dominated", "mixed"))
        assert dominated == approx(expected) and dominated.exact
        assert mixed == approx(oracles.least_mixture(errors, 0 * direction, direction), abs=1e-7)
        assert mixed.exact and mixed <= dominated <= manifold.roc_function(direction, "ray")
        for reading, value in (("dominated", dominated), ("mixed", mixed)):
            assert manifold.roc_function(4 * direction, reading) == approx(value / 4)
            assert value == np.inf or (value.errors <= value * direction + 1e-9).all()
        point = errors[rng.integers(len(errors))]
        if point.any():
            on_ray = [
                own.max() / point.max()
                for own in errors
                if np.allclose(own * point.max(), point * own.max())
            ]
            assert manifold.roc_function(point, "ray") == approx(min(on_ray))
            assert manifold.roc_function(point) <= manifold.roc_function(point, "ray") + 1e-12


def test_as_printed_dominated_points_pass_as_frontier_and_most_rays_miss():
    manifold = rf.Manifold.from_confusions([[[9, 1], [1, 9]], [[5, 5], [3, 7]]])
    worse = [[0, 0.5], [0.3, 0]]
    assert manifold.on_frontier(worse, "ray") and not manifold.on_frontier(worse)
    assert manifold.on_frontier(manifold.errors[0])
    assert manifold.roc_function([[0, 0.1], [0.11, 0]], "ray") == np.inf
    assert manifold.roc_function([[0, 0.1], [0.11, 0]], "ray", angle=0.05) == approx(
        0.9513, abs=1e-4
    )


def test_for_two_classes_it_is_the_roc_curve():
    truth, scores = rf.GaussianModel([0, 1]).draw(200)
    curve, manifold = rf.roc(truth, scores), rf.family(truth, scores).manifold()
    points = [np.array([[0, x], [1 - y, 0]]) for x, y in zip(curve.fpr, curve.tpr)]
    assert as_set(manifold.errors) == oracles.frontier(points)
    assert manifold.roc_function(1 - np.eye(2), "mixed") == approx(curve.hull().equal_error_rate())


def test_a_sample_is_marked_and_mixed_does_not_depend_on_it():
    truth, scores = rf.GaussianModel([0, 1, 2]).draw(40)
    family, direction = rf.family(truth, scores), random_direction(np.random.default_rng(3), 3)
    exact, sampled = family.manifold(), family.manifold(10, exact=False)
    assert exact.exact and not sampled.exact and len(sampled) == 10
    assert as_set(sampled.errors) <= as_set(exact.error_set)
    assert not sampled.roc_function(direction).exact
    assert sampled.roc_function(direction) > exact.roc_function(direction)
    assert sampled.roc_function(direction, "mixed") == approx(
        exact.roc_function(direction, "mixed")
    )
    assert sampled.roc_function(direction, "mixed").exact


@pytest.mark.parametrize("kind", ["offsets", "multipliers"])
def test_each_sampled_point_is_what_its_policy_does(kind):
    truth = np.arange(400) % 4
    scores = noisy_probabilities(np.random.default_rng(4), truth, 4)
    manifold = rf.family(truth, scores, kind=kind).manifold(100)
    assert len(manifold) == 100 and not manifold.exact
    for index in range(100):
        assert rf.confusion(truth, manifold.policy(index).predict(scores)) == manifold.confusion(
            index
        )


def test_a_mixture_saves_and_has_its_errors(tmp_path):
    truth, scores = two_class([1.0, 3.0], [2.0, 4.0])
    value = rf.family(truth, scores).manifold().roc_function(1 - np.eye(2), "mixed")
    value.policy.save(tmp_path / "mixture.json")
    policy = rf.load_policy(tmp_path / "mixture.json")
    assert value == approx(0.25) and policy == value.policy
    decided = policy.predict(scores * 5000, rng=0)
    assert rf.confusion(truth * 5000, decided).errors == approx(value.errors, abs=0.01)
    assert (decided == policy.predict(scores * 5000, rng=0)).all()


def test_a_manifold_too_large_is_refused():
    family = rf.family(*rf.GaussianModel(range(5)).draw(1000))
    with pytest.raises(rf.InputError, match=r"limit .* 800,000 points"):
        family.manifold(exact=True)
    with pytest.raises(rf.InputError, match="limit is 20,000,000 rates"):
        family.manifold(10**7)


def test_tiny_rates_and_huge_costs_do_not_fool_the_solver():
    confusions = [[[1e10, 10], [0, 10]], [[1e10, 0], [5, 5]]]
    assert rf.Manifold.from_confusions(confusions).roc_function([[0, 0], [1, 0]], "mixed") == 0.5
    mixture = rf.Family.from_confusions(confusions).best(limits={"fpr": 5e-10}).mixture
    assert mixture.value == approx(0.75)
    family = rf.family(*rf.GaussianModel([0, 1]).draw(50))
    values = [
        family.best(rf.BayesCost([[0, c], [5 * c, 0]]), limits={"fpr": 0.13}).mixture.value / c
        for c in (1e-12, 1, 1e12)
    ]
    assert values == approx([values[1]] * 3)
    assert family.cost_curve(error=(1, 0), span=(0, 1e12))(1) == approx(family.best().value)


def test_on_frontier_is_false_for_every_dominated_policy():
    manifold = rf.family(*rf.GaussianModel([0, 1, 2]).draw(6)).manifold()
    members = [own for own in manifold.error_set if manifold.on_frontier(own)]
    assert as_set(members) == as_set(manifold.errors)
    assert rf.Manifold.from_confusions([np.eye(2)]).on_frontier(np.zeros((2, 2)))


def test_a_family_passed_as_a_system_keeps_or_refuses_its_options():
    truth, scores = [0, 0, 1, 1, 2, 2], np.repeat(np.eye(3) * 0.7 + 0.1, 2, axis=0)
    for built, given in [
        ({}, {"confusers": 2}),
        ({"reject": True}, {}),
        ({"weights": [2] * 6}, {}),
    ]:
        with pytest.raises(rf.InputError, match="same"):
            rf.evaluate(truth, {"a": rf.family(truth, scores, **built)}, **given)
    own = rf.Family.from_decisions([0, 1], {"shy": [0, "reject"]}, reject=True)
    assert own.best().declarations.declaration_rate == 0.5


def test_bad_directions():
    manifold = rf.Manifold.from_confusions([[[9, 1], [1, 9]]])
    for direction in (np.eye(2), np.ones(2), [[0, -1], [1, 0]], np.zeros((3, 3))):
        with pytest.raises(rf.InputError, match="direction"):
            manifold.roc_function(direction)


def test_export_from_the_command(run, write, tmp_path):
    path, out = (
        write("truth,s\n" + "".join(f"{own},{i}\n" for i, own in enumerate(["=a", "b", "c"] * 4))),
        tmp_path / "manifold.csv",
    )
    assert run("evaluate", path, "--order", "=a,b,c", "--manifold", out).status == 0
    table, scores = pd.read_csv(out), pd.read_csv(path)
    assert table.exact.all() and set(table.on_hull) == {True, False} and set(table.system) == {"s"}
    assert not table.description.str.startswith("=").any()
    for _, row in table.iterrows():
        policy = rf.load_policy(write(row.policy, "policy.json"))
        errors = rf.confusion(scores.truth, policy.predict(scores)).errors
        assert [row["'=a:b"], row["c:b"]] == [errors[0, 1], errors[2, 1]]
    assert "is an input" in run("evaluate", path, "--manifold", path).err


def test_roc_functionals_rank_families(run):
    truth, good = rf.GaussianModel([0, 1, 2]).draw(15)
    families = {"noise": rf.family(truth, good[::-1]), "good": rf.family(truth, good)}
    phi = rf.roc_functional(lambda own: own.roc_function(1 - np.eye(3)), direction="min")
    assert phi(families["good"]) == phi(families["good"].manifold())
    assert list(rf.rank(families, phi)) == list(rf.rank(families, "accuracy")) == ["good", "noise"]
    sonar = [EXAMPLES / "sonar.csv", "--positive", "mine"]
    result = run("evaluate", *sonar, "--rank-by", "auc", "--json").json
    areas = {name: own["auc"] for name, own in result["systems"].items()}
    assert result["ranking"] == sorted(areas, key=areas.get, reverse=True)
    assert {name: own["rank_value"] for name, own in result["systems"].items()} == approx(areas)
    assert "--rank-by" in run("evaluate", *sonar, "--functional", "auc").err


def test_own_families_agree_with_each_other(tmp_path):
    truth, scores = rf.GaussianModel([0, 1]).draw(30)
    grid = np.linspace(-1, 2, 7)
    decisions = {cut: scores >= cut for cut in grid}
    families = [
        rf.Family.from_decisions(truth, decisions),
        rf.Family.from_function(truth, scores, lambda own, cut: own >= cut, grid),
        rf.Family.from_confusions({k: rf.confusion(truth, v) for k, v in decisions.items()}),
    ]
    expected = max(grid, key=lambda cut: rf.functional("f1")(rf.confusion(truth, scores >= cut)))
    for family in families:
        point = family.best("f1")
        assert point.optimal and point.policy.setting == expected
        assert as_set(family.manifold().errors) == as_set(families[0].manifold().errors)
    policy = families[1].best("f1").policy
    assert (policy.predict(scores) == (scores >= expected)).all()
    policy.save(tmp_path / "p.json")
    assert json.loads((tmp_path / "p.json").read_text())["setting"] == expected
    assert (rf.load_policy(tmp_path / "p.json").predict(decisions) == (scores >= expected)).all()


def test_an_own_family_is_held_out_and_fused_like_any_other():
    truth, scores = rf.GaussianModel([0, 1.5]).draw(40)
    other = rf.GaussianModel([0, 1.5]).draw(40, rng=1)[1]
    mine = rf.Family.from_function(
        truth,
        scores,
        lambda own, at: at["sign"] * own >= at["cut"],
        {"sign": [-1, 1], "cut": [0, 1]},
    )
    fusion = rf.fuse(truth, {"mine": mine, "other": other})
    assert fusion.systems["mine"].policy.setting["sign"] == 1 and fusion.systems["mine"].held_out
    decided = fusion.best.policy.predict({"mine": scores, "other": other})
    assert rf.confusion(truth, decided) == fusion.best.confusion


def test_definition_1_is_undefined_where_the_family_has_no_policy():
    curve = rf.Family.from_confusions([[[8, 2], [3, 7]], [[5, 5], [1, 9]]]).roc()
    assert np.isnan(curve(0.1)) and curve([0.2, 0.6]) == approx([0.7, 0.9])


@pytest.mark.parametrize("moving", [{"prior": 1}, {"error": (2, 0), "span": (0, 30)}])
def test_a_cost_curve_equals_a_search_at_every_point(moving):
    rng = np.random.default_rng(5)
    truth, scores = rf.GaussianModel([0, 1, 2]).draw(25)
    family = rf.family(truth, scores.round(1), weights=rng.uniform(0.5, 2, 75))
    costs, priors = np.array([[0, 1, 4], [2, 0, 1], [5, 3, 0.0]]), np.array([0.6, 0.1, 0.3])
    curve = family.cost_curve(rf.BayesCost(costs, priors), **moving)
    assert curve.optimal and len(curve.policies) == len(curve.breaks) - 1 > 1
    for at in [*rng.uniform(0, curve.breaks[-1], 20), *curve.breaks]:
        if "prior" in moving:
            priors = np.array([(1 - at) * 2 / 3, at, (1 - at) / 3])
        else:
            costs[2, 0] = at
        cost = rf.BayesCost(costs, priors)
        assert curve(at) == approx(family.best(cost).value)
        assert cost(curve.confusions[curve.policies.index(curve.policy(at))]) == approx(curve(at))
