"""Hits and false alarms, against pycocotools and against the point rule written out."""

import copy
import json
import math

import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from scipy import stats

import rocfold as rf
from mark_samples import LIMIT, crowded_coco, scenes_and_marks
from rocfold.detectors import matching
from rocfold.detectors.matching import match, matched
from samples import allows, data_file, quiet

KAIST = ("mlpd", "mbnet", "msds")


def by_pycocotools(truth, marks, iou):
    """Return each mark's outcome: the index of its target, "alarm" or "not counted"."""
    known = COCO()
    known.dataset = {"info": {}, **copy.deepcopy(truth)}
    # It takes a match to the annotation with id 0 for no match.
    for number, annotation in enumerate(known.dataset["annotations"], 1):
        annotation |= {"id": number, "area": 1, "iscrowd": annotation.get("iscrowd", 0)}
    known.createIndex()
    evaluation = COCOeval(known, known.loadRes(copy.deepcopy(marks)), "bbox")
    evaluation.params.iouThrs = np.array([iou])
    evaluation.params.areaRng = [[0, 1e18]]
    evaluation.params.maxDets = [len(marks)]
    evaluation.evaluate()
    outcomes = {}
    for part in filter(None, evaluation.evalImgs):
        for mark, target, is_ignored in zip(part["dtIds"], *part["dtMatches"], *part["dtIgnore"]):
            outcomes[mark] = "not counted" if is_ignored else int(target) - 1 if target else "alarm"
    return [outcomes[number + 1] for number in range(len(marks))]


def by_rocfold(truth, marks, iou):
    scenes, read = scenes_and_marks(truth, marks, iou)
    found = match(scenes.targets, read, iou)
    place_of = {image["id"]: place for place, image in enumerate(truth["images"])}
    places = [place_of[annotation["image_id"]] for annotation in truth["annotations"]]
    outcomes = ["alarm" if is_alarm else "not counted" for is_alarm in found.is_false_alarm]
    for target, mark in zip(np.argsort(places, kind="stable"), found.finders):
        if mark >= 0:
            outcomes[mark] = target
    return outcomes


@quiet
@pytest.mark.parametrize("iou", [0.25, 0.5, 0.75, 1.0])
def test_boxes_with_ties_and_crowds_match_as_in_pycocotools(iou, monkeypatch):
    # The kernel is then called many times.
    monkeypatch.setattr(matching, "_PAIRS_AT_ONCE", 50)
    kinds = set()
    for seed in range(150):
        truth, marks = crowded_coco(np.random.default_rng(seed))
        expected = by_pycocotools(truth, marks, iou)
        assert by_rocfold(truth, marks, iou) == expected, seed
        kinds |= {"hit" if isinstance(each, int) else each for each in expected}
    assert kinds == {"hit", "alarm", "not counted"}


@pytest.mark.parametrize("name", ["coco_fake", *(f"kaist_{each}" for each in KAIST)])
def test_real_boxes_match_as_in_pycocotools(name):
    truth, marks = (
        json.loads(data_file(f"detections/{each}.json").read_text())
        for each in (f"{name.partition('_')[0]}_truth", name)
    )
    assert by_rocfold(truth, marks, 0.5) == by_pycocotools(truth, marks, 0.5)


@quiet
def test_an_annotation_with_id_0_can_be_found():
    box = {"image_id": 0, "category_id": 0, "bbox": [10, 10, 5, 5]}
    truth = {"images": [{"id": 0}], "annotations": [{"id": 0, **box}]}
    assert rf.detections(truth, [{**box, "score": 1}], folds=0).best.overall.hits == 1


def test_the_published_figures_of_kaist_and_the_gain_of_fusion():
    marks = {name: data_file(f"detections/kaist_{name}.json") for name in KAIST}
    truth = data_file("detections/kaist_truth.json")
    result = rf.detections(truth, marks, limits=LIMIT, group="sequence", by="light")
    missed = [result.curves[name].log_average_miss_rate() for name in KAIST]
    assert missed == pytest.approx([0.0757561, 0.0812952, 0.1133606], abs=1e-7)
    assert [round(1455 * result.curves[name](0.1)) for name in KAIST] == [1353, 1330, 1308]
    assert [result.candidates[name].overall.hits for name in KAIST] == [1353, 1330, 1308]
    by_light = result.curves["mlpd"].by_condition
    assert by_light["night"].log_average_miss_rate() == pytest.approx(0.0695, abs=5e-5)
    # The reference rounds the nine rates to four places, which by day allows one false alarm less.
    found = by_light["day"](np.logspace(-2, 0, 9).round(4))
    assert stats.gmean(1 - found) == pytest.approx(0.0796, abs=5e-5)
    assert result.curves["fusion"].log_average_miss_rate() <= 0.054
    assert (result.name, result.verdict) == ("fusion", "better")


@allows("the truth has no such target")
def test_the_reference_figures_of_coco():
    files = [data_file(f"detections/coco_{name}.json") for name in ("truth", "fake")]
    result = rf.detections(*files, folds=0)
    curve = result.curves["coco_fake"]
    assert result.targets == 830
    assert (830 * curve.found[-1], 100 * curve.false_alarms[-1]) == pytest.approx((649, 85))
    assert 830 * curve([0.1, 0.5]) == pytest.approx([94, 382])


def points_written_out(targets, marks, axes):
    """Return the scores of the hits, and those of the false alarms."""

    def is_on(mark, target):
        distance = math.dist(*([row[axis] for axis in axes] for row in (mark, target)))
        is_alike = all(mark[key] == target[key] for key in ("image", "class"))
        return is_alike and distance < target["radius"]

    on_each = [
        [mark["score"] for mark in marks if is_on(mark, target)]
        for target in targets
        if not target["ignore"]
    ]
    alarms = [mark["score"] for mark in marks if not any(is_on(mark, each) for each in targets)]
    return sorted(map(max, filter(None, on_each))), sorted(alarms)


@pytest.mark.parametrize("axes", ["xy", "xyz"])
def test_points_match_as_the_rule_says(axes):
    for seed in range(100):
        rng = np.random.default_rng(seed)

        def point(index, rng=rng):
            place = {axis: 20 + int(rng.integers(7)) for axis in axes}
            return {"image": int(rng.integers(3)), "class": "uv"[index % 2], **place}

        # Whole distances fall exactly on some radii.
        targets = [
            point(index) | {"radius": int(rng.integers(1, 6)), "ignore": int(rng.random() < 0.3)}
            for index in range(10)
        ]
        marks = [point(index) | {"score": int(rng.integers(5))} for index in range(30)]
        found = matched(*scenes_and_marks(targets, marks, images=range(3)))
        ours = (sorted(found.scores[found.is_hit]), sorted(found.scores[~found.is_hit]))
        assert ours == points_written_out(targets, marks, axes), seed


@quiet
def test_the_confusion_has_the_background_and_the_wrong_classes():
    def box(label, x, **more):
        return {"image": 1, "class": label, "x": x, "y": 50, "w": 10, "h": 10, **more}

    truth = [box("background", 20), box("background", 40), box("cat", 60), box("cat", 80)]
    marks = [box("cat", 40, score=9), box("cat", 200, score=8), box("cat", 60, score=7)]
    marks.append(box("background", 20, score=1))
    result = rf.detections(truth, marks, costs={"false-alarm": 0}, folds=0)
    point = result.candidates["detector"]
    assert point.confusion.labels == ("background", "cat", "(background)")
    assert point.confusion.counts.tolist() == [[1, 1, 0], [0, 1, 1], [0, 1, 0]]
    assert (point.overall.hits, point.overall.misses, point.overall.false_alarms) == (2, 2, 2)
    assert point.by_class["cat"].precision.value == pytest.approx(1 / 3)


@quiet
def test_each_point_of_a_curve_is_what_matching_afresh_gives():
    for seed in range(20):
        truth, marks = crowded_coco(np.random.default_rng(seed))
        result = rf.detections(truth, marks, iou=0.3, folds=0)
        curve = result.curves["detector"]
        for threshold, found, rate in list(zip(curve.thresholds, curve.found, curve.false_alarms))[
            1:
        ]:
            kept = [mark for mark in marks if mark["score"] >= threshold]
            outcomes = by_pycocotools(truth, kept, 0.3)
            assert sum(isinstance(each, int) for each in outcomes) == round(found * result.targets)
            assert outcomes.count("alarm") / 4 == rate
            assert curve(rate) == curve.found[curve.false_alarms <= rate].max()
