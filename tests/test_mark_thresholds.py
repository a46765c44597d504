"""The best thresholds against brute force, and the shrunk ones against new images."""

import itertools

import numpy as np
import pytest
from scipy import stats

import rocfold as rf
from mark_samples import LIMIT, crowded_coco, scenes_and_marks, survey, survey_marks
from rocfold.detectors.knapsack import Items, best_packing
from rocfold.detectors.matching import matched
from rocfold.detectors.thresholds import shortened
from rocfold.inference.unit_ratios import UnitRatio
from samples import allows, quiet
from validation.scenes import SceneWorld

MISS_COSTS = np.array([1, 4.5, 0.3])
ALARM_COSTS = np.array([2, 0, 0.7])
COSTS = {f"miss:kind {code}": cost for code, cost in enumerate(MISS_COSTS)}
COSTS |= {f"false-alarm:kind {code}": cost for code, cost in enumerate(ALARM_COSTS)}


def every_value(scenes, marks, has_costs, budget, is_shared):
    """Yield the value, higher being better, of each choice of thresholds within the budget."""
    found = matched(scenes, marks)
    levels = [*np.unique(marks.scores), np.inf]
    for thresholds in itertools.product(levels, repeat=3):
        if is_shared and len(set(thresholds)) > 1:
            continue
        kept = found.scores >= np.take(thresholds, found.classes)
        hits = np.bincount(found.classes[kept & found.is_hit], minlength=3)
        alarms = np.bincount(found.classes[kept & ~found.is_hit], minlength=3)
        if budget is not None and alarms.sum() > budget:
            continue
        if has_costs:
            yield -(MISS_COSTS @ (scenes.class_sizes - hits) + ALARM_COSTS @ alarms) / scenes.area
        elif budget is None:
            yield 2 * hits.sum() / (kept.sum() + scenes.class_sizes.sum())
        else:
            yield hits.sum() / scenes.class_sizes.sum()


@quiet
@pytest.mark.parametrize("has_costs", [False, True])
@pytest.mark.parametrize("budget", [None, 0, 2, 7])
def test_the_best_thresholds_equal_brute_force(has_costs, budget):
    goal = {"costs": COSTS if has_costs else None}
    goal["limits"] = None if budget is None else {"false-alarms": budget / 3}
    sign = -1 if has_costs else 1
    for seed in range(25):
        truth, marks = crowded_coco(np.random.default_rng(seed), images=3, classes=3, most_marks=60)
        candidates = rf.detections(truth, {"a": marks}, iou=0.2, folds=0, **goal).candidates
        read = scenes_and_marks(truth, marks, iou=0.2)
        for name, is_shared in (("a", False), ("a one threshold", True)):
            best = max(every_value(*read, has_costs, budget, is_shared))
            assert sign * candidates[name].value == pytest.approx(best), (seed, name)
        assert candidates["a"].optimal
        for point in candidates.values():
            assert point.feasible
            assert sign * point.value <= sign * point.bound + 1e-12


def test_the_knapsack_equals_the_plain_programme():
    for seed in range(60):
        rng = np.random.default_rng(seed)
        classes = np.repeat(np.arange(12), 9)
        sizes = np.cumsum(rng.integers(1, 9, (12, 9)) * (np.arange(9) > 0), axis=1).ravel()
        steps = rng.integers(-1, 5, (12, 9)) if seed % 2 else rng.exponential(size=(12, 9))
        gains = np.cumsum(steps, axis=1).ravel().astype(float)
        capacity = int(rng.integers(200))
        best = np.zeros(capacity + 1)
        for code in range(12):
            choices = list(zip(sizes[classes == code], gains[classes == code]))
            best = [
                max(best[room - size] + gain for size, gain in choices if size <= room)
                for room in range(capacity + 1)
            ]
        packing = best_packing(Items(classes, sizes, gains), capacity)
        assert classes[packing].tolist() == list(range(12))
        assert sizes[packing].sum() <= capacity
        assert gains[packing].sum() == pytest.approx(best[-1]), seed


def test_a_shortened_threshold_keeps_the_same_marks():
    scores = np.array([0.1, 0.999991, 0.999993])
    short = shortened(np.array([0.51234567, 0.99999212345, 0.999993, np.nan]), scores)
    np.testing.assert_array_equal(short, [0.5123, 0.999992, 0.99999 + 3e-6, np.nan])


def test_a_rate_per_area_is_the_same_budget():
    truth, marks = survey("truth"), survey("optical")
    per_image = rf.detections(truth, marks, limits=LIMIT, folds=0)
    per_area = rf.detections(truth, marks, limits={"false-alarms": 0.4}, area="km2", folds=0)
    assert per_area.best.policy == per_image.best.policy
    assert per_area.curves["detector"](0.4) == per_image.curves["detector"](0.1)


@quiet
def test_shrunk_thresholds_beat_the_tuned_and_the_shared_on_new_images():
    world = SceneWorld("rare classes", images=200, classes=20, evenness=2)
    new = world.with_images(6000).draw(np.random.default_rng(99))
    values = {"a recalibrated": [], "a": [], "a one threshold": []}
    for seed in range(6):
        truth, marks, images = world.draw(np.random.default_rng(seed))
        result = rf.detections(truth, marks, images=images, names=list(range(20)), folds=0)
        assert result.name == "a recalibrated"
        for name, found in values.items():
            policy = result.candidates[name].policy
            found.append(rf.check(policy, new.truth, new.marks, images=new.images).value)
    shrunk, *others = map(np.mean, values.values())
    assert shrunk > max(others) + 0.005


@quiet
def test_held_out_figures_do_not_flatter_noise():
    world = SceneWorld("noise", images=100, classes=30, signals=(0.0,), evenness=5)
    truth, marks, images = world.draw(np.random.default_rng(0))
    limits = {"false-alarms": 0.2}
    tuned = rf.detections(truth, marks, images=images, names=list(range(30)), limits=limits)
    proven = tuned.candidates["a"]
    assert proven.overall.precision.value > proven.held_out.overall.precision.interval[1]


def test_a_guarantee_keeps_a_margin():
    truth, marks = survey("truth"), survey_marks()
    plain = rf.detections(truth, marks, limits=LIMIT, folds=0).best
    guaranteed = rf.detections(truth, marks, limits=LIMIT, guarantee=0.95, folds=0).best
    assert guaranteed.guaranteed and plain.guaranteed is None
    assert 0 < guaranteed.overall.false_alarms < 0.8 * plain.overall.false_alarms


def test_a_guarantee_that_cannot_be_shown_saves_no_policy(tmp_path):
    options = {"limits": {"false-alarms": 0.001}, "guarantee": 0.95, "save": tmp_path / "p.json"}
    with pytest.raises(rf.InfeasibleError, match="Add images") as caught:
        rf.detections(survey("truth"), survey("optical"), report=tmp_path / "r.html", **options)
    assert str(caught.value.nearest).startswith("No policy is shown to keep the limit")
    assert [path.name for path in tmp_path.iterdir()] == ["r.html"]


@allows("only 2 groups")
def test_groups_stay_whole_and_conditions_add_up():
    result = rf.detections(survey("truth"), survey("optical"), group="light", by="light")
    held_out = result.best.held_out
    assert result.folds == 2
    day, night = held_out.conditions
    assert (day.condition, day.events, night.events) == ({"light": "day"}, 320, 160)
    assert (day.confusion.counts + night.confusion.counts == held_out.confusion.counts).all()
    # The thresholds for the night were tuned on the day alone.
    truth = survey("truth")
    is_day = {image["id"] for image in truth["images"] if image["light"] == "day"}

    def part(is_wanted):
        images = [image for image in truth["images"] if (image["id"] in is_day) == is_wanted]
        annotations, marks = (
            [record for record in records if (record["image_id"] in is_day) == is_wanted]
            for records in (truth["annotations"], survey("optical"))
        )
        return truth | {"images": images, "annotations": annotations}, marks

    by_day = rf.detections(*part(True), folds=0).candidates["detector one threshold"].policy
    expected = result.candidates["detector one threshold"].held_out.conditions[1].confusion
    assert rf.check(by_day, *part(False)).confusion == expected


def test_bounds_on_independent_cases_are_clopper_and_pearsons():
    for cases in (0, 3, 40):
        ratio = UnitRatio(1.0 * (np.arange(40) < cases), np.ones(40), is_share=True)
        exact = stats.binomtest(cases, 40).proportion_ci()
        assert ratio.estimate().interval == pytest.approx(tuple(exact))


def test_clustered_false_alarms_widen_the_interval():
    spread, clustered = (
        UnitRatio(np.bincount(np.arange(40) % units, minlength=200), np.ones(200), is_share=False)
        for units in (40, 4)
    )
    assert np.ptp(clustered.estimate().interval) > 3 * np.ptp(spread.estimate().interval)


def test_a_fold_with_most_of_the_false_alarms_does_not_waste_the_budget():
    world = SceneWorld("clustered", classes=10, signals=(2.5, 2.0))
    truth, marks, images = world.draw(np.random.default_rng([7, 2]))
    limits = {"false-alarms": 0.3}
    for seed in range(4):
        result = rf.detections(truth, marks, images=images, limits=limits, folds=0, rng=seed)
        assert 55 <= result.best.overall.false_alarms <= 90
