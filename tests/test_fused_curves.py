import itertools

import numpy as np
import pytest
from matplotlib.figure import Figure
from pytest import approx
from scipy.stats import norm

import oracles
import rocfold as rf
from rocfold.fusion import boolean, rank_plane
from rocfold.fusion import halving as halving_search
from rocfold.fusion.rules.boolean import BooleanRule
from rocfold.ordering.lines import Line
from samples import as_set, small_truth, small_weights, tied_scores, two_class, uneven_costs


@pytest.fixture
def halving(monkeypatch):
    """Small cases take the paths that large ones do."""
    monkeypatch.setattr(boolean, "_MOST_PAIRS_TO_LIST", 0)
    monkeypatch.setattr(boolean, "_EVENTS_FOR_THE_PLANE", 0)
    monkeypatch.setattr(boolean, "_PLANE_VISITS", np.inf)
    monkeypatch.setattr(halving_search, "_FEWEST_CELLS_AT_ONCE", 3)
    monkeypatch.setattr(rank_plane, "_GRID_BITS", 1)


def case(rng, most=14):
    truth = small_truth(rng, 2, most)
    systems = {
        name: tied_scores(rng, len(truth)) * rng.integers(1, 4, len(truth)) + truth for name in "ab"
    }
    return truth, systems, small_weights(rng, len(truth))


def every_table(rule, truth, systems, weights, positive=1):
    pairs = itertools.product(*map(oracles.alarms, systems.values()))
    return [
        oracles.counts(truth, oracles.BOOLEAN[rule](a, b) == positive, (2, 2), weights)
        for a, b in pairs
    ]


@pytest.mark.parametrize("rule", oracles.BOOLEAN)
def test_the_fused_curve_equals_brute_force(rule, halving):
    rng = np.random.default_rng(0)
    for _ in range(25):
        (truth, systems, weights), positive = case(rng, 25), int(rng.integers(2))
        family = rf.fused_family(truth, systems, rules=rule, weights=weights, positive=positive)
        tables, manifold = every_table(rule, truth, systems, weights, positive), family.manifold()
        assert manifold.exact and as_set(manifold.errors) == oracles.frontier(
            map(oracles.errors, tables)
        )
        index = rng.integers(len(manifold))
        applied = rf.confusion(truth, manifold.policy(index).predict(systems), weights=weights)
        assert applied.errors == approx(manifold.errors[index])
        costs = uneven_costs(rng, 2)
        point = family.best(rf.BayesCost(costs))
        assert point.optimal and point.value == approx(
            min(oracles.bayes_cost(own, costs) for own in tables)
        )


@pytest.mark.parametrize("rules", ["first,second,and,or", "and,xor,nand", "all"])
def test_the_curve_of_several_rules_equals_brute_force(rules, halving):
    rng = np.random.default_rng(7)
    names = list(oracles.BOOLEAN) if rules == "all" else rules.split(",")
    for _ in range(15):
        truth, systems, weights = case(rng, 25)
        manifold = rf.fused_family(truth, systems, rules=rules, weights=weights).manifold()
        tables = [table for name in names for table in every_table(name, truth, systems, weights)]
        assert as_set(manifold.errors) == oracles.frontier(map(oracles.errors, tables))
        for index, errors in enumerate(manifold.errors):
            decided = manifold.policy(index).predict(systems)
            assert rf.confusion(truth, decided, weights=weights).errors == approx(errors)


@pytest.mark.parametrize("rule", ["and", "or", "xor", "first"])
@pytest.mark.parametrize("weighted", [False, True])
def test_halving_finds_the_curve_of_a_grid_that_lists_every_pair(rule, weighted, monkeypatch):
    rng = np.random.default_rng(8)
    truth = rng.random(900) < 0.3
    systems = {name: truth + rng.normal(size=900) for name in "ab"}
    weights = rng.lognormal(sigma=3, size=900) if weighted else None
    curves = []
    for bits in (2, 10):
        monkeypatch.setattr(rank_plane, "_GRID_BITS", bits)
        curves.append(rf.fused_roc(truth, systems, rules=rule, weights=weights))
    halved, listed = curves
    assert np.array_equal(halved.fpr, listed.fpr)
    assert np.array_equal(halved.tpr, listed.tpr)


@pytest.mark.parametrize(
    ("rule", "noise", "share"),
    [("first", 1.0, 0.5), ("second", 1.0, 0.5), ("and", 0.0, 0.5), ("or", 1.0, 0.001)],
    ids=["first", "second", "copies", "rare positives"],
)
def test_equal_pairs_do_not_make_the_work_quadratic(rule, noise, share):
    size = 50_000
    rng = np.random.default_rng(9)
    truth = rng.random(size) < share
    first = truth + rng.normal(size=size)
    second = first + noise * rng.normal(size=size)
    plane = rank_plane.RankPlane(Line(first), Line(second), truth, weights=None)
    search = halving_search.Halving(plane, BooleanRule(rule, positive=1).alarms)
    assert search.run(allowance=2000 * size)


def test_the_whole_error_set_of_a_small_fusion():
    rng = np.random.default_rng(1)
    for rule in oracles.BOOLEAN:
        truth, systems, weights = case(rng)
        manifold = rf.fused_family(
            truth, systems, rules=rule, weights=weights, positive=0
        ).manifold()
        tables = every_table(rule, truth, systems, weights, positive=0)
        assert as_set(manifold.error_set) == as_set(map(oracles.errors, tables))


def test_the_two_exact_searches_agree_on_many_events(monkeypatch):
    rng, truth = np.random.default_rng(2), np.arange(20_000) % 2
    systems = {
        name: (truth + rng.normal(size=20_000)).round(digits)
        for name, digits in (("a", 9), ("b", 2))
    }
    options, cost = (
        {"rules": "and,or,xor", "weights": rng.uniform(0.1, 2, 20_000)},
        rf.BayesCost([[0, 1], [3, 0]]),
    )
    halved = rf.fused_family(truth, systems, **options).best(cost)
    monkeypatch.setattr(boolean, "_PLANE_VISITS", 0)
    swept = rf.fused_family(truth, systems, **options).best(cost)
    assert halved.optimal and swept.optimal and halved.value == approx(swept.value, rel=1e-12)


def test_each_point_of_the_curve_knows_its_policy():
    truth, systems, _ = case(np.random.default_rng(3), 40)
    curve = rf.fused_roc(truth, systems, rules=["and", "or"])
    for index, point in enumerate(zip(curve.fpr, curve.tpr)):
        assert rf.confusion(truth, curve.policy(index).predict(systems)).rates[:, 1] == approx(
            point
        )
    grid = np.linspace(0, 1, 50)
    assert curve.exact and all(
        (curve(grid) >= rf.roc(truth, own)(grid)).all() for own in systems.values()
    )


@pytest.mark.parametrize("name", ["mcc", "f1", "ppv", "npv", "youden"])
def test_monotone_functionals_and_limits_are_exact(name, halving):
    rng = np.random.default_rng(4)
    for _ in range(15):
        truth, systems, weights = case(rng, 25)
        tables = [
            own for rule in ("and", "or") for own in every_table(rule, truth, systems, weights)
        ]
        family = rf.fused_family(truth, systems, rules="and,or", weights=weights)
        assert family.best(name).optimal and family.best(name).value == approx(
            oracles.best(name, tables)
        )
        allowed = [own for own in tables if own[1, 1] >= 0.6 * own[1].sum() - 1e-12]
        point = family.best(name, limits={"tpr": 0.6})
        assert point.value == approx(oracles.best(name, allowed))
        assert point.optimal or (name, point.value) == ("npv", 0)


def test_an_own_function_is_proven_only_if_promised_monotone(halving):
    truth, systems, _ = case(np.random.default_rng(5), 25)
    family = rf.fused_family(truth, systems, rules="or")
    plain, promised = (
        family.best(
            rf.functional(lambda fpr, tpr: tpr * (1 - fpr), direction="max", monotone=promise)
        )
        for promise in (False, True)
    )
    assert promised.optimal and not plain.optimal and plain.value == approx(promised.value)


def test_de_morgans_laws():
    truth, systems, weights = case(np.random.default_rng(6), 40)
    negated = {name: -scores for name, scores in systems.items()}
    for rule, dual in [("and", "nor"), ("or", "nand")]:
        ours = rf.fused_family(truth, systems, rules=rule, weights=weights).manifold()
        theirs = rf.fused_family(truth, negated, rules=dual, weights=weights).manifold()
        assert as_set(ours.errors) == as_set(theirs.errors)


def test_problem_2_picks_the_rule_by_a_roc_functional():
    rng, truth, half = np.random.default_rng(7), np.arange(200) % 2, np.arange(200) % 4 < 2
    systems = {
        name: 3 * truth * own + rng.normal(size=200) for name, own in (("a", half), ("b", ~half))
    }
    for name in ("auc", "partial-auc=0.2"):
        fusion, phi = rf.fuse(truth, systems, rank_by=name), rf.roc_functional(name)
        expected = {
            own.rule: phi(rf.fused_roc(truth, systems, rules=own.rule)) for own in fusion.rules
        }
        assert {own.rule: own.rank_value for own in fusion.rules} == approx(expected)
        assert fusion.rule == fusion.rules[0].rule == max(expected, key=expected.get) == "or"


def test_closed_forms_without_joint_events():
    points = {"a": (0.1, 0.8), "b": (0.2, 0.7)}
    for correlation, rule, expected in [
        (0, "and", (0.02, 0.56)),
        (0, "or", (0.28, 0.94)),
        (0.3, "and", (0.056, 0.614991)),
        (0.3, "or", (0.244, 0.885009)),
        ({0: 0.3, 1: 0}, "and", (0.056, 0.56)),
        ("best", "and", (0, 0.7)),
        ("worst", "and", (0.1, 0.5)),
        ("worst", "or", (0.3, 0.8)),
    ]:
        point = rf.assumed_fusion(points, rules=rule, correlation=correlation).best()
        assert point.confusion.rates[:, 1] == approx(expected, abs=1e-6)
    named = rf.Confusion.from_counts([[8, 2], [1, 9]], labels=["hit", "miss"], positive="hit")
    adopted = rf.assumed_fusion({"a": named, "b": (0.2, 0.7)}, rules="and").best().confusion
    assert adopted.rates[:, 0] == approx([0.56, 0.02])
    with pytest.raises(rf.InputError, match="can have that `correlation=`"):
        rf.assumed_fusion(points, correlation=0.9)


def test_a_curve_anded_with_itself_is_not_that_curve():
    quantiles = norm.ppf((np.arange(5000) + 0.5) / 5000)
    curve = rf.roc(*two_class(quantiles, quantiles + 1))
    for rule, expected in [("and", 0.488698), ("or", 0.457747)]:
        fused = rf.assumed_fusion({"a": curve, "b": curve}, rules=rule).roc()
        assert fused(0.1) == approx(expected, abs=5e-4) and not fused.exact
    assert fused.policy(len(fused) // 2).predict({"a": 9, "b": -9}) == 1


def test_manifolds_fuse_as_their_independent_events_do():
    rng = np.random.default_rng(8)
    first, second = rng.integers(1, 4, (2, 3, 3)) + 3 * np.eye(3, dtype=int)
    joint = first[:, :, None] * second[:, None, :]
    truth, a, b = np.unravel_index(np.repeat(np.arange(27), joint.ravel()), (3, 3, 3))
    apart = {"a": rf.Manifold.from_confusions([first]), "b": rf.Confusion.from_counts(second)}
    cost = rf.BayesCost(uneven_costs(rng, 3), priors="equal")
    for rule in ("table", "priority"):
        together = rf.fused_family(truth, {"a": a, "b": b}, rules=rule).best(cost)
        assert rf.assumed_fusion(apart, rules=rule).best(cost).value == approx(together.value)
    errors = [
        rf.assumed_fusion(apart, rules="priority=2/0/1", correlation=own).best().value
        for own in ("best", 0, 0.2, "worst")
    ]
    assert errors[0] < min(errors[1:3]) < max(errors[1:3]) < errors[3]


def hard_labels():
    """Truth and labels at (FPR, TPR) = (0.2, 0.8)."""
    truth = np.repeat(["no", "yes"], 5)
    return truth, np.array(["yes", "no", "no", "no", "no", "yes", "yes", "yes", "yes", "no"])


def test_corners_that_only_close_a_curve_are_not_policies():
    curve = rf.family(*hard_labels(), positive="yes").roc()
    for shown in (curve, curve.hull(), curve.hull().hull()):
        assert shown([0, 0.1, 0.2, 0.9, 1]) == approx([np.nan, np.nan, 0.8, 0.8, 0.8], nan_ok=True)
        assert shown(1) == approx(0.8)
        assert shown.fpr == approx([0, 0.2, 1])
        assert shown.tpr == approx([0, 0.8, 1])
        assert shown.auc() == approx(0.8)
        for end in (0, -1):
            with pytest.raises(rf.InputError, match="only closes"):
                shown.policy(end)


def test_a_policy_with_every_false_alarm_is_told_from_the_corner_above_it():
    assert rf.Family.from_confusions([[[0, 10], [4, 6]]]).roc()(1) == approx(0.6)


def test_a_hull_does_not_count_the_corner_that_hides_a_poor_policy():
    curve = rf.Family.from_confusions([[[8, 2], [9, 1]], [[7, 3], [1, 9]]]).roc()
    assert curve(0.25) == approx(0.1)
    assert np.isnan(curve.hull()(0.25))


def test_the_curve_of_an_assumed_fusion_counts_only_the_constants_that_it_can_make():
    points = {"a": (0.2, 0.8), "b": (0.1, 0.7)}
    fixed = rf.assumed_fusion(points, rules="and").roc()
    assert fixed([0, 0.02, 1]) == approx([np.nan, 0.56, 0.56], nan_ok=True)
    assert rf.assumed_fusion(points, rules="table").roc()([0, 1]) == approx([0, 1])


@pytest.mark.parametrize("rule", ["and", "or"])
def test_assumed_fusion_takes_no_closing_corner_for_an_operating_point(rule):
    family = rf.family(*hard_labels(), positive="yes")
    expected = rf.assumed_fusion({"a": (0.2, 0.8), "b": (0.1, 0.7)}, rules=rule).manifold()
    for given in (family, family.roc(), family.roc().hull()):
        fused = rf.assumed_fusion({"a": given, "b": (0.1, 0.7)}, rules=rule).manifold()
        assert fused.error_set == approx(expected.error_set)
        assert fused.policy(0).predict({"a": "yes", "b": "yes"}) == "yes"


def test_assumed_fusion_keeps_a_constant_policy_that_is_dominated():
    never, better = [[10, 0], [10, 0]], [[10, 0], [4, 6]]
    curve = rf.Family.from_confusions([never, better]).roc()
    fused = rf.assumed_fusion({"a": curve, "b": (0.1, 0.7)}, rules="or").manifold()
    assert sorted(fused.error_set[:, 1, 0]) == approx([0.12, 0.3])


def test_assumed_fusion_refuses_a_hull_without_operating_points():
    hull = rf.Family.from_confusions([[[2, 8], [8, 2]]]).roc().hull()
    assert np.isnan(hull([0, 0.8, 1])).all()
    with pytest.raises(rf.InputError, match="no operating point"):
        rf.assumed_fusion({"a": hull, "b": (0.1, 0.7)})


def test_curves_and_their_policies_are_not_written_over_their_input(tmp_path):
    path = tmp_path / "scores.csv"
    content = "truth,a,b\n0,1,2\n0,3,1\n0,2,5\n1,2,4\n1,5,3\n1,4,6\n"
    path.write_text(content)
    policy = rf.evaluate("truth", path, system="a", folds=0).best.policy
    measured = rf.check(policy, "truth", path).confusion
    family = rf.assumed_fusion({"a": measured, "b": (0.1, 0.7)}, rules="and")
    curve = family.roc()
    manifold = family.manifold()
    writers = [
        curve.to_csv,
        curve.hull().to_csv,
        curve.policy(1).save,
        curve.hull().policy(1).export,
        manifold.policy(0).save,
        manifold.roc_function(1 - np.eye(2), "mixed").policy.save,
        manifold.roc_function(1 - np.eye(2), "ray", angle=1.5).policy.save,
        family.cost_curve(prior=0).policy(0.5).save,
        rf.assumed_fusion({"a": curve, "b": (0.1, 0.7)}).roc().policy(1).save,
    ]
    for write in writers:
        with pytest.raises(rf.InputError, match="is an input"):
            write(path)
    assert path.read_text() == content


def test_only_limits_on_the_curves_own_rates_are_drawn():
    truth, scores = two_class([1, 2, 4], [3, 5, 6])
    namesake = rf.functional(lambda fpr, tpr: fpr + 1 - tpr, direction="min", name="fpr")
    result = rf.evaluate(truth, scores, limits={namesake: 0.9, "tpr": 0.5}, folds=0)
    lines = result.plot(Figure().add_subplot()).lines
    assert [line.get_ydata()[0] for line in lines if line.get_linestyle() == ":"] == [0.5]
