"""`recommend`: what it chooses, how that does on new events, and what it says."""

import itertools
import json
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

import rocfold as rf
from combinations import FUNCTIONALS, KINDS, OPTIONS, analysis_of
from rocfold.core.axes import Axes
from rocfold.core.events import Events
from rocfold.families.fitted.pricing import priced_costs
from rocfold.goals.objective import Objective
from rocfold.learning import score_fusion
from rocfold.search.priced import priced_search
from rocfold.study.preparation import prepare
from rocfold.study.settings import read_settings
from samples import (
    ABANDONS,
    BELOW_GUESSING,
    EXAMPLES,
    REJECTING_NEVER_PAYS,
    TOO_FEW_FOR_FOLDS,
    allows,
    data_file,
    noisy_probabilities,
    tenths,
    uneven_costs,
)

SONAR = [EXAMPLES / "sonar.csv", "--positive", "mine"]


def world(seed, size, classes=3, signals=(1.5, 1.5)):
    """A truth, overconfident independent systems, and the true probabilities given them all."""
    rng = np.random.default_rng(seed)
    truth = rng.integers(classes, size=size)
    scores = [rng.normal(size=(size, classes)) + d * np.eye(classes)[truth] for d in signals]
    systems = {f"s{index}": softmax(3 * logits, axis=1) for index, logits in enumerate(scores)}
    return truth, systems, softmax(np.tensordot(signals, scores, 1), axis=1)


def codes(decided):
    return np.array([-1 if label == "reject" else label for label in decided])


def combination_cases():
    kinds = ["threshold", "cutpoints", "offsets", "labels", "boolean", "votes", "majority", "table"]
    for turn, (kind, functional) in enumerate(itertools.product(kinds, FUNCTIONALS)):
        options = {OPTIONS[turn % 5], OPTIONS[turn // 5 % 5]}
        if functional in ("balanced-accuracy", "worst-class-error"):
            options.discard("priors")
        if functional != "f1" or KINDS[kind].classes == 2:
            yield kind, functional, sorted(options)
    yield "majority", "costs", OPTIONS


@allows(ABANDONS, REJECTING_NEVER_PAYS)
@pytest.mark.parametrize(("kind", "functional", "options"), list(combination_cases()), ids=str)
def test_every_candidate_gives_its_reported_confusion(kind, functional, options, tmp_path):
    _, (truth, systems, functional), keywords = analysis_of(kind, functional, options)
    keywords.pop("rules", None)
    result = rf.recommend(truth, systems, functional, folds=0, **keywords)
    assert result.best.feasible
    for point in result.candidates.values():
        point.policy.save(tmp_path / "policy.json")
        decided = rf.load_policy(tmp_path / "policy.json").predict(systems)
        applied = rf.confusion(truth, decided, weights=keywords.get("weights"))
        assert np.array_equal(applied.counts, point.confusion.counts[:, : len(applied.decisions)])


@pytest.mark.parametrize("classes", [3, 8])
def test_under_uneven_costs_it_comes_near_the_true_bayes_rule(classes):
    truth, systems, _ = world(0, 400, classes)
    new_truth, new, right = world(1, 20_000, classes)
    costs = uneven_costs(np.random.default_rng(0), classes)
    result = rf.recommend(truth, systems, costs=costs, folds=0)
    least = costs[new_truth, (right @ costs).argmin(axis=1)].mean()
    averaged = costs[new_truth, ((new["s0"] + new["s1"]) @ costs).argmin(axis=1)].mean()
    assert result.name == "score fusion" and result.best.held_out is None
    assert costs[new_truth, result.best.policy.predict(new)].mean() < 1.07 * least < averaged


@pytest.mark.parametrize("seed", range(3))
def test_a_review_budget_does_as_well_as_the_true_rule_with_a_bar(seed):
    truth, systems, _ = world(seed, 500, classes=6, signals=[2.0])
    new_truth, new, right = world(9, 20_000, classes=6, signals=[2.0])
    costs = np.column_stack([1 - np.eye(6), np.full(6, 0.2)])
    result = rf.recommend(truth, systems, costs=costs, limits={"declaration-rate": 0.9}, folds=0)
    decided = codes(result.best.policy.predict(new))
    doubt = 1 - right.max(axis=1)
    ideal = np.where(doubt > np.quantile(doubt, 0.9), -1, right.argmax(axis=1))
    assert 0.06 < (decided < 0).mean() < 0.12
    assert costs[new_truth, decided].mean() < 1.07 * costs[new_truth, ideal].mean()


@pytest.mark.parametrize("seed", range(10))
def test_a_limits_price_is_the_least_that_meets_it(seed):
    rng = np.random.default_rng(seed)
    truth = np.arange(60) % 3
    probabilities = (tenths(rng, 60, 3) + np.eye(3)[truth] / 4) / 1.25
    events = Events(Axes.build((0, 1, 2)), truth, rng.uniform(0.2, 3, 60))
    costs = uneven_costs(rng, 3)
    # At most 5% of class 0 may be decided as class 1.
    surcharge = np.outer([1, 0, 0], [0, 1, 0]).astype(float)
    excess = surcharge - np.outer([0.05, 0, 0], np.ones(3))

    def decisions(matrix):
        return (probabilities @ matrix).argmin(axis=1)

    def meets(matrix):
        return (events.count(decisions(matrix)) * excess).sum() <= 0

    found = priced_costs(
        probabilities, events, costs=costs, excesses=[excess], surcharges=[surcharge]
    )
    prices = np.r_[0, np.geomspace(1e-6, 1e4, 4000)]
    least = next(price for price in prices if meets(costs + price * surcharge))
    assert meets(found)
    assert (found - costs)[0, 1] == pytest.approx(least, rel=0.01, abs=1e-6)


def test_two_limits_are_priced_together():
    truth, systems, _ = world(0, 1500)
    limits = {(0, 1): 0.02, (1, 2): 0.02}
    best = rf.recommend(truth, systems, limits=limits, folds=0).candidates["score fusion"]
    matrix = best.policy.then.matrix / best.policy.then.matrix[2, 0]
    assert all(0.008 < limit.value <= 0.02 for limit in best.limits)
    assert np.argwhere(matrix > 1.001).tolist() == [[0, 1], [1, 2]]


def test_the_threshold_for_f1_is_half_of_its_value():
    rng = np.random.default_rng(0)
    truth = (rng.random(4000) < 0.1).astype(int)
    result = rf.recommend(truth, 1.5 * truth + rng.normal(size=4000), "f1", folds=0)
    probability = 1 / (1 + np.exp(-result.best.policy.then.threshold))
    assert probability == pytest.approx(result.best.value / 2, abs=0.02)


def test_another_candidate_wins_where_it_is_shown_to_be_better():
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=(2, 2000))
    # No weighted sum of the two labels gives their exclusive or. A table over them does.
    truth = labels[0] ^ labels[1] ^ (rng.random(2000) < 0.05)
    result = rf.recommend(truth, {"a": labels[0], "b": labels[1]})
    assert result.name == "label fusion" and result.best.held_out.value < 0.07


@allows(ABANDONS, BELOW_GUESSING)
def test_noise_is_not_mistaken_for_skill():
    rng = np.random.default_rng(0)
    truth = np.arange(120) % 2
    result = rf.recommend(truth, {f"s{k}": rng.normal(size=120) for k in range(12)})
    assert result.best.held_out.interval[1] > 0.5 and result.verdict == "not-shown"
    assert "deciding always" in str(result).split("\n\n")[0].replace("\n ", "")


def test_recalibration_is_not_credited_to_a_useless_second_system():
    truth, systems, _ = world(0, 1500, signals=[2.0, 0.0])
    systems["s0"] = systems["s0"][:, [0, 2, 1]]
    with pytest.warns(rf.RocfoldWarning, match="Check their order"):
        result = rf.recommend(truth, systems)
    assert result.best.held_out.interval[1] < result.candidates["s0"].held_out.interval[0]
    assert (result.verdict, result.rival) == ("not-shown", "s0 recalibrated")
    assert result.simplest == "s0 recalibrated"


@pytest.mark.parametrize("judge", ["folds", "test"])
def test_what_each_system_adds_and_what_labels_cost(judge):
    truth, systems, _ = world(0, 1500, signals=[1.5, 1.5, 0.0])
    options = {"test": world(1, 3000, signals=[1.5, 1.5, 0.0])[:2]} if judge == "test" else {}
    result = rf.recommend(truth, systems, **options)
    assert [added.interval[0] > 0 for added in result.contributions.values()] == [True, True, False]
    held_out = {name: point.held_out.value for name, point in result.candidates.items()}
    assert result.verdict == "better" and result.cost_of_labels.interval[0] > 0
    assert result.gain.value == pytest.approx(held_out[result.rival] - held_out[result.name])
    assert result.cost_of_labels.value == pytest.approx(
        held_out["label fusion"] - held_out["score fusion"]
    )
    if judge == "test":
        checked = rf.check(result.best.policy, *options["test"])
        assert checked.confusion == result.best.held_out.confusion


def test_the_policy_does_not_depend_on_the_folds_or_the_threads(monkeypatch):
    truth, systems, _ = world(0, 300)
    policy = rf.recommend(truth, systems, folds=0).best.policy
    monkeypatch.setenv("ROCFOLD_THREADS", "3")
    result = rf.recommend(truth, systems, folds=3)
    assert result.best.policy == policy == pickle.loads(pickle.dumps(result)).best.policy


def test_groups_stay_together_in_the_learners_own_folds():
    rng = np.random.default_rng(0)
    group = np.repeat(np.arange(40), 15)
    truth = group % 4
    # Each group has a signature that says nothing of the class, but is easy to learn by heart.
    noise = {name: noisy_probabilities(rng, np.arange(40) % 4, 4, 0)[group] for name in "ab"}
    systems = {"real": noisy_probabilities(rng, truth, 4), **noise}

    def ridge(**options):
        result = rf.recommend(truth, systems, folds=0, **options)
        return result.candidates["score fusion"].policy.to_dict()["transform"]["ridge"]

    assert ridge(group=group) > 50 > 1 > ridge()


@pytest.mark.parametrize("classes", [2, 3])
def test_a_guarantee_is_tested_on_events_that_the_fusion_has_not_seen(classes, monkeypatch):
    truth, systems, _ = world(0, 3000, classes)
    new_truth, new, _ = world(1, 30_000, classes)
    sizes = []
    fit = score_fusion.fit_score_fusion

    def counting(systems, events, *arguments, **keywords):
        sizes.append(tuple(events.sizes))
        return fit(systems, events, *arguments, **keywords)

    monkeypatch.setattr(score_fusion, "fit_score_fusion", counting)
    result = rf.recommend(truth, systems, limits={(0, 1): 0.04}, guarantee=0.95, folds=0)
    assert result.name == "score fusion" and result.best.guaranteed
    # About two thirds of the limited class are kept from every fit, and nothing else is.
    ((limited, *others),) = set(sizes)
    totals = np.bincount(truth).tolist()
    assert limited == pytest.approx(totals[0] / 3, rel=0.1) and others == totals[1:]
    assert (result.best.policy.predict(new)[new_truth == 0] == 1).mean() < 0.04
    with pytest.raises(rf.InfeasibleError, match="takes at least"):
        rf.recommend(truth, systems, limits={(0, 1): 0.001}, guarantee=0.95)


def test_confusers_get_a_probability_and_are_rejected():
    rng = np.random.default_rng(0)
    truth = np.arange(1000) % 5
    logits = rng.normal(size=(2, 1000, 3)) + 4 * np.eye(5)[truth, :3]
    result = rf.recommend(truth, {"a": logits[0], "b": logits[1]}, confusers=[3, 4], folds=2)
    assert result.best.policy.labels == (0, 1, 2, 3, 4) and result.best.held_out.value < 0.03
    assert max(result.best.unseen_confusers.values()) < 0.1


def test_rows_with_gaps_are_decided_unless_dropped():
    truth, systems, _ = world(0, 600)
    systems["s1"][:100] = np.nan
    with pytest.warns(rf.RocfoldWarning, match="s1 in 100 of the 600 rows"):
        result = rf.recommend(truth, systems, folds=2)
    assert set(result.candidates) == {"s0", "s0 recalibrated", "s1 recalibrated", "score fusion"}
    assert result.best.held_out.confusion.counts.sum() == result.events == 600
    dropped = rf.recommend(truth, systems, folds=2, drop_missing=True)
    assert (dropped.events, sum(dropped.dropped.values()), len(dropped.candidates)) == (500, 100, 6)
    with pytest.raises(rf.InputError, match="drop_missing"):
        rf.recommend(truth, systems["s1"])
    with pytest.raises(rf.InputError, match="no scores at all"):
        rf.recommend(truth, systems | {"s1": systems["s1"] * np.nan})


@allows(ABANDONS, TOO_FEW_FOR_FOLDS)
def test_a_handful_of_events_and_a_class_with_none():
    scores = np.array([[0.8, 0.1, 0.1], [0.1, 0.8, 0.1], [0.7, 0.2, 0.1]])
    result = rf.recommend([0, 1, 0], {"a": scores, "b": scores}, labels=[0, 1, 2], group=[1, 1, 1])
    assert result.best.policy.predict({"a": scores, "b": scores}).tolist() == [0, 1, 0]
    assert (result.gain, result.verdict, result.simplest) == (None, "not-shown", None)


def test_one_system_has_no_verdict_and_names_cannot_clash():
    truth, systems, _ = world(0, 200)
    alone = rf.recommend(truth, systems["s0"], folds=2)
    assert (alone.gain, alone.verdict, alone.rival, alone.contributions) == (None,) * 4
    assert list(alone.candidates) == ["scores recalibrated", "scores"]
    clashing = rf.recommend(truth, {"score fusion": systems["s0"], "b": systems["s1"]}, folds=0)
    assert clashing.name == "score fusion+" and len(clashing.candidates) == 6


def test_what_it_refuses():
    truth, systems, _ = world(0, 60, classes=2)
    own = rf.Family.from_decisions(truth, {"a": truth, "b": 1 - truth})
    for given, options, message in [
        (systems, {"rank_by": "auc"}, "by the goal itself"),
        ({"own": own}, {}, "family of settings"),
        (dict.fromkeys(map(str, range(100, 165)), systems["s0"]), {}, "at most 64 systems"),
    ]:
        with pytest.raises(rf.InputError, match=message):
            rf.recommend(truth, given, **options)


def test_the_command_saves_what_it_recommends_and_fits_a_screen(run, tmp_path):
    files = {name: tmp_path / name for name in ("save", "summary", "manifold")}
    flags = [part for name, path in files.items() for part in (f"--{name}", path)]
    document = run("recommend", *SONAR, "--json", *flags).json
    best = document["best"]
    assert json.loads(files["save"].read_text()) == best["policy"]
    assert best == {"name": best["name"], **document["candidates"][best["name"]]}
    assert pd.read_csv(files["summary"]).candidate.tolist() == list(document["candidates"])
    assert set(pd.read_csv(files["manifold"]).system) == {"low", "mid", "high", best["name"]}
    lines = run("recommend", *SONAR, "--limit", "fpr=0.2").out.splitlines()
    assert lines[0].startswith("Deploy") and len(lines) <= 24 and max(map(len, lines)) <= 100
    details = run("recommend", *SONAR, "--details").out
    assert "Held-out confusion" in details and all(
        name in details for name in document["candidates"]
    )


def test_limits_that_nothing_meets_save_nothing(run, tmp_path):
    limits = ["--limit", "fpr=0.01", "--limit", "tpr=0.99"]
    result = run("recommend", *SONAR, *limits, "--folds", 0, "--save", tmp_path / "policy.json")
    assert result.status == 1 and result.out.startswith("No policy was found")
    assert not list(tmp_path.iterdir())


def test_a_mixture_can_follow_the_fusion(tmp_path):
    truth, systems, _ = world(0, 300, classes=2)
    labels = {name: scores.argmax(axis=1) for name, scores in systems.items()}
    path = tmp_path / "policy.json"
    result = rf.recommend(truth, labels, limits={"fpr": 0.1}, mixture=True, save=path, folds=0)
    assert result.best.mixture.value > result.best.value
    assert rf.load_policy(path) == result.best.mixture.policy


def test_the_manifold_is_that_of_the_fused_probabilities():
    truth, systems, _ = world(0, 300)
    result = rf.recommend(truth, systems, folds=0)
    manifold = result.manifold(100)
    fewest = int(manifold.errors.sum(axis=(1, 2)).argmin())
    assert manifold.errors[fewest].sum() <= result.best.confusion.errors.sum() + 0.01
    for index in (0, fewest):
        decided = manifold.policy(index).predict(systems)
        assert rf.confusion(truth, decided, labels=[0, 1, 2]) == manifold.confusion(index)


@pytest.mark.parametrize("analysis", [rf.evaluate, rf.fuse])
def test_evaluate_and_fuse_say_when_recommend_would_do_better(analysis):
    truth, systems, _ = world(0, 1500)
    assert "recommend is likely to do better" in str(analysis(truth, systems))
    truth, systems, _ = world(0, 1500, signals=[1.5, 0.0])
    assert "recommend" not in str(analysis(truth, systems))


def test_real_biometric_scores_at_a_low_false_match_rate():
    path = data_file("bssr1_face_finger.csv")
    table = pd.read_csv(path)
    tuning = table[::2]
    result = rf.recommend("truth", tuning, positive="genuine", limits={"fpr": 2e-4}, folds=0)
    rates = rf.check(result.best.policy, "truth", table[1::2]).confusion.rates
    assert rates[0, 1] < 0.025 and rates[1, 0] < 5e-4


@pytest.mark.parametrize("seed", range(8))
def test_pricing_finds_the_best_corner_that_meets_a_limit(seed):
    """Among listed confusions, prices can reach just the corners of their convex hull."""
    rng = np.random.default_rng(seed)
    truth = np.arange(80) % 2
    scores = (truth + rng.normal(size=80)).round(1)
    weights = rng.uniform(0.2, 3, 80)
    options = {"costs": [[0, 1], [20, 0]], "limits": {"fpr": 0.15}, "weights": weights}
    study = prepare("evaluate", truth, scores, None, read_settings(options, "evaluate"))
    events = study.dataset(study.systems).events
    listed = [events.count((scores >= cut).astype(int)) for cut in [*np.unique(scores), np.inf]]

    def cheapest(losses):
        return min(listed, key=lambda counts: (counts * losses).sum())

    found = priced_search(cheapest, lambda counts: counts, Objective(study.goal, events))
    corners = [cheapest(np.array([[0, price], [20, 0]])) for price in np.geomspace(1, 1e5, 3000)]
    allowed = [counts for counts in corners if counts[0, 1] <= 0.15 * counts[0].sum()]
    assert np.array_equal(found, min(allowed, key=lambda counts: counts[0, 1] + 20 * counts[1, 0]))

    def beyond_a_tighter_limit(counts):
        return np.maximum([counts[0, 1] - 0.05 * counts[0].sum()], 0)

    objective = Objective(study.goal, events)
    found = priced_search(cheapest, lambda counts: counts, objective, beyond_a_tighter_limit)
    allowed = [counts for counts in allowed if not beyond_a_tighter_limit(counts).any()]
    assert np.array_equal(found, min(allowed, key=lambda counts: counts[0, 1] + 20 * counts[1, 0]))


@pytest.mark.parametrize(
    "options", [{"limits": {(0, 0): 0.9, (1, 2): 0.01}}, {"functional": "mcc"}]
)
@allows(ABANDONS)
def test_with_many_classes_a_quickly_tuned_system_is_near_the_searched_one(options):
    truth, systems, _ = world(0, 800, classes=7, signals=[2.0])
    quick = rf.recommend(truth, systems, folds=0, **options).candidates["s0"]
    searched = rf.evaluate(truth, systems, folds=0, **options).best
    assert quick.feasible and quick.value == pytest.approx(searched.value, abs=0.02)


def test_no_candidate_wins_by_overstepping_a_limit():
    options = {"positive": "mine", "system": ["low", "high"], "limits": {"fpr": 0.1}}
    result = rf.recommend("truth", EXAMPLES / "sonar.csv", **options)
    labels = result.candidates["label fusion"].held_out
    assert labels.value > result.best.held_out.value and labels.limits[0].value > 0.12
    assert result.name == result.simplest == "score fusion" and result.cost_of_labels is None
    assert "beyond a limit" in str(result)


@pytest.mark.parametrize("odd", [-1e-17, 1.01, -1])
def test_one_score_that_is_no_probability_stops_nothing(odd):
    truth, systems, _ = world(0, 300)
    clean = rf.recommend(truth, systems, folds=3).best
    systems["s0"][np.argmin(systems["s0"][:, 0]), 0] = odd
    best = rf.recommend(truth, systems, folds=3).best
    assert best.held_out.value == pytest.approx(clean.held_out.value, abs=0.04)
    assert rf.confusion(truth, best.policy.predict(systems)) == best.confusion
    assert "Verdict" in str(rf.fuse(truth, systems, folds=3))


def test_a_probability_that_turns_into_a_percentage_draws_a_warning():
    truth, systems, _ = world(0, 300, classes=2)
    policy = rf.recommend(truth, systems["s0"][:, 1], folds=0).best.policy
    assert policy.predict(1.2) == 1
    with pytest.warns(rf.RocfoldWarning, match="If its scale has changed"):
        policy.predict(100 * systems["s0"][:, 1])


def test_gaps_in_new_events_are_named_once():
    truth, systems, _ = world(0, 300, signals=[1.5, 1.5, 1.5])
    new_truth, new, _ = world(1, 300, signals=[1.5, 1.5, 1.5])
    new["s1"][:20] = np.nan
    with pytest.warns(rf.RocfoldWarning, match="20 of the new rows") as caught:
        best = rf.recommend(truth, systems, test=(new_truth, new)).best
    assert len(caught) == 1 and best.held_out.confusion.counts.sum() == 280
    with pytest.warns(rf.RocfoldWarning, match="20 of the rows lack a score"):
        assert rf.check(best.policy, new_truth, new).events == 300
