"""Files of targets and marks as users have them, and the errors that name what is wrong."""

import gzip
import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

import rocfold as rf
from mark_samples import LIMIT, SURVEY, as_rows, point_survey, survey, write_yolo
from samples import ABANDONS, allows, quiet

NAMES = ["car", "truck", "boat"]


def outcomes(truth, marks, **options):
    result = rf.detections(truth, {"a": marks}, limits=LIMIT, folds=0, **options)
    by_class = result.candidates["a"].by_class
    counts = {
        label: (each.hits, each.misses, each.false_alarms) for label, each in by_class.items()
    }
    return result.events, counts


@pytest.fixture(scope="module")
def clean():
    return outcomes(SURVEY / "truth.json", SURVEY / "optical.json")


@pytest.fixture
def truth():
    return survey("truth")


@pytest.fixture
def marks():
    return survey("optical")


def test_json_that_is_loaded_packed_framed_or_in_utf_16(clean, truth, marks, write):
    text = json.dumps(marks)
    forms = [
        marks,
        pd.DataFrame(marks),
        pl.DataFrame(marks),
        truth | {"annotations": marks},
        write(gzip.compress(text.encode()), "packed.json.gz"),
        write(text.encode("utf-16"), "wide.JSON"),
        [mark | {"image_id": str(mark["image_id"])} for mark in marks],
    ]
    for form in forms:
        assert outcomes(truth, form) == clean


def corners(table):
    far = {"xmax": table.x + table.width, "ymax": table.y + table.height}
    return (
        table.assign(**far)
        .drop(columns=["width", "height"])
        .rename(columns={"x": "xmin", "y": "ymin"})
    )


def centred(table):
    centres = {"x_center": table.x + table.width / 2, "y_center": table.y + table.height / 2}
    return table.assign(**centres).drop(columns=["x", "y"])


@pytest.mark.parametrize(
    "saved",
    [
        lambda table: table.to_csv(index=False),
        lambda table: table.to_csv(),
        lambda table: table.to_csv(index=False, sep=";", decimal=","),
        lambda table: table.rename(columns=str.upper).to_csv(index=False, sep="\t"),
        lambda table: (
            "\ufeffFlights of May\r\n\r\n" + table.to_csv(index=False, lineterminator="\r\n")
        ),
        lambda table: table.to_csv(index=False) + ",,,,,,\n\n",
        lambda table: corners(table).to_csv(index=False),
        lambda table: centred(table).to_csv(index=False),
        lambda table: table.assign(**{"class": table["class"].str.upper()}).to_csv(index=False),
    ],
)
def test_tables_as_they_are_saved(saved, clean, truth, marks, write):
    assert outcomes(truth, write(saved(pd.DataFrame(as_rows(marks, truth))))) == clean


def test_a_table_of_targets_needs_its_empty_images(clean, truth, marks, write):
    targets, rows = (as_rows(records, truth) for records in (truth["annotations"], marks))
    ids = [image["id"] for image in truth["images"]]
    assert outcomes(targets, rows, images=ids) == clean
    assert outcomes(targets, rows, images=write("\n".join(map(str, ids)), "all.txt")) == clean
    assert outcomes([*targets, *({"image": image} for image in ids)], rows) == clean
    with pytest.raises(rf.InputError, match="list every image in `images=`"):
        outcomes(targets, rows)
    with_targets = {target["image"] for target in targets}
    with pytest.warns(rf.RocfoldWarning, match="images of the truth have targets"):
        outcomes(targets, [row for row in rows if row["image"] in with_targets])


def test_yolo_folders(clean, truth, marks, tmp_path):
    labels = write_yolo(tmp_path / "set" / "labels", truth["annotations"], truth["images"])
    found = write_yolo(tmp_path / "run" / "labels", marks, truth["images"])
    assert outcomes(labels, found, names=NAMES) == clean
    # An image without targets often has no file, and is known only by its picture.
    (tmp_path / "set" / "images").mkdir()
    for path in list(labels.iterdir()):
        (tmp_path / "set" / "images" / f"{path.stem}.JPG").touch()
        if not path.read_text():
            path.unlink()
    (labels / "classes.txt").write_text("\n".join(NAMES))
    assert outcomes(labels.parent, found.parent) == clean


def test_yolo_marks_against_cocos_truth_need_names_and_sizes(clean, truth, marks, tmp_path):
    found = write_yolo(tmp_path / "found", marks, truth["images"])
    with pytest.raises(rf.InputError, match="width and height"):
        outcomes(truth, found, names=NAMES)
    for image in truth["images"]:
        image |= {"width": 1000, "height": 1000, "file_name": f"may/{image['id']}.png"}
    with pytest.raises(rf.InputError, match="numbers its classes as YOLO does"):
        outcomes(truth, found)
    assert outcomes(truth, found, names=NAMES) == clean


def test_other_numbers_are_joined_by_name(clean, truth, marks):
    for image in truth["images"]:
        image["file_name"] = f"{image['id']}.png"
    other = {
        "images": [image | {"id": 1000 - image["id"]} for image in truth["images"]],
        "categories": [each | {"id": 4 - each["id"]} for each in truth["categories"]],
        "annotations": [
            mark | {"image_id": 1000 - mark["image_id"], "category_id": 4 - mark["category_id"]}
            for mark in marks
        ],
    }
    assert outcomes(truth, other) == clean


def test_other_numbers_without_names_are_refused(clean, truth, marks):
    last = truth["images"][-1]["id"]
    shifted = [mark | {"image_id": min(mark["image_id"] + 1, last)} for mark in marks]
    with pytest.raises(rf.InputError, match="seems to number its images differently"):
        outcomes(truth, shifted)
    turned = [mark | {"category_id": mark["category_id"] % 3 + 1} for mark in marks]
    with pytest.raises(rf.InputError, match="seems to number its classes differently"):
        outcomes(truth, turned)
    from_zero = [mark | {"category_id": mark["category_id"] - 1} for mark in marks]
    with pytest.raises(rf.InputError, match="the class 0 is not among"):
        outcomes(truth, from_zero)
    assert outcomes(truth, from_zero, names={"a": NAMES}) == clean


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"image_id": 9999}, "the image 9999 is not in"),
        ({"category_id": 9}, "the class 9 is not among"),
        ({"bbox": [5, 5, -1, 5]}, "the box has a negative size"),
        ({"bbox": [5, float("nan"), 1, 5]}, "its place is missing or NaN"),
        ({"bbox": [5, 5, 5]}, "'bbox' must be four numbers"),
        ({"score": None}, "'score' must be a number"),
        ({"score": "0.5"}, "'score' must be a number"),
        ({"score": float("nan")}, "the score is missing or NaN"),
    ],
)
def test_a_bad_record_is_named(change, message, marks, write, run):
    marks[7] |= change
    outcome = run("detections", SURVEY / "truth.json", write(json.dumps(marks), "mine.json"))
    assert outcome.status == 2
    assert f"mine.json, record 7 (counting from 0): {message}" in outcome.err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("0 .5 .5 .1 .1", "the score is missing"),
        ("0 50 50 10 10 .9", "seems to be in pixels"),
        ("0 .5 .5 -.1 .1 .9", "negative size"),
        ("car .5 .5 .1 .1 .9", "'car' is not a number"),
        ("1 .5 .5 .1 .1 .9", "the class 1 is not among"),
    ],
)
def test_a_bad_yolo_line_is_named(line, message, tmp_path):
    for folder, text in (("truth", "0 .5 .5 .1 .1"), ("found", f"0 .5 .5 .1 .1 .9\n\n{line}")):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "one.txt").write_text(text)
    with pytest.raises(rf.InputError, match=f"one.txt, line 3: .*{message}"):
        rf.detections(tmp_path / "truth", tmp_path / "found")


@pytest.mark.parametrize(
    ("row", "message"),
    [("11,car,5,5,9,9,", "score is missing"), ("11,bus,5,5,9,9,1", "the class 'bus' is not")],
)
def test_a_bad_row_is_named(row, message, truth, write):
    path = write(f"image,class,x,y,w,h,score\n11,car,5,5,9,9,0.5\n{row}\n")
    with pytest.raises(rf.InputError, match=rf"scores.csv, (line|row) \d.*{message}"):
        rf.detections(truth, path)


def test_the_truth_must_come_first(truth, marks):
    with pytest.raises(rf.InputError, match="Give the truth first"):
        rf.detections(marks, truth)


@quiet
@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda x, y, width, height: [x, y, x + width, y + height], "seem to be corners"),
        (lambda *box: [value / 1000 for value in box], "seem to be normalised"),
    ],
)
def test_boxes_in_other_units_get_a_warning(change, message, truth, marks):
    changed = [mark | {"bbox": change(*mark["bbox"])} for mark in marks]
    with pytest.warns(rf.RocfoldWarning, match=message):
        result = rf.detections(truth, changed, folds=0)
    assert any(message in warning for warning in result.warnings)


def test_points_under_lunas_column_names():
    truth, marks, images = point_survey(np.random.default_rng(0), depth=True)
    names = {"image": "seriesuid", "x": "coordX", "y": "coordY", "z": "coordZ"}
    names |= {"score": "probability", "radius": "diameter_mm"}
    nodules = pd.DataFrame(truth).assign(radius=10.0).rename(columns=names)
    found = pd.DataFrame(marks["a"]).rename(columns=names)
    with pytest.warns(rf.RocfoldWarning, match="is only 6"):
        assert outcomes(nodules, found, images=images) == outcomes(truth, marks["a"], images=images)
    with pytest.raises(rf.InputError, match="`iou=` is for boxes"):
        rf.detections(nodules, found, images=images, iou=0.5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"limits": {"fpr": 0.1}}, "takes one limit"),
        ({"limits": {"false-alarms": -1}}, "0 or more"),
        ({"limits": 0.1}, "NAME=NUMBER"),
        ({"costs": {"hit": 1}}, "takes miss and false-alarm"),
        ({"costs": {"miss:bus": 1}}, "'bus'"),
        ({"costs": "miss=1,misses=2"}, "twice"),
        ({"costs": {"miss": 0}}, "more than 0"),
        ({"guarantee": 0.95}, "needs a limit"),
        ({"iou": 50}, "at most 1"),
        ({"folds": 1}, "2 or more"),
        ({"group": "sortie"}, "no field of the images"),
        ({"group": [1, 2]}, "names a field"),
        ({"area": "light"}, "'day'"),
        ({"save": SURVEY / "truth.json"}, "is an input"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(rf.InputError, match=message):
        rf.detections(SURVEY / "truth.json", SURVEY / "optical.json", **options)


@pytest.mark.parametrize("names", [["Fusion"], ["truth"], ["a", "a recalibrated"], ["a", "A"]])
def test_a_detector_cannot_take_another_ones_name(names, truth, marks):
    with pytest.raises(rf.InputError, match="cannot be named"):
        rf.detections(truth, dict.fromkeys(names, marks))


@quiet
@pytest.mark.parametrize("goal", [{}, {"limits": LIMIT}, {"costs": {"miss": 3}}])
def test_detectors_with_no_marks_only_hits_or_one_score(goal, truth, marks, tmp_path):
    perfect = [each | {"score": 1} for each in truth["annotations"]]
    flat = [mark | {"score": 0.5} for mark in marks]
    for detectors in ({"none": []}, {"none": [], "nil": []}, {"flat": flat, "none": []}):
        result = rf.detections(truth, detectors, folds=2, report=tmp_path / "r.html", **goal)
        assert result.candidates["none"].overall.hits == 0
        assert json.dumps(result.to_dict(), allow_nan=False) and "Goal" in str(result)
    best = rf.detections(truth, {"perfect": perfect, "flat": flat}, folds=2, **goal).best
    assert best.held_out.overall.misses == 0


def test_a_detector_without_marks_is_named_among_others(truth, marks):
    with pytest.warns(rf.RocfoldWarning, match="has no marks, so it adds nothing"):
        rf.detections(truth, {"none": [], "eye": marks}, folds=0)


@allows(ABANDONS)
def test_two_swapped_classes_among_right_ones_are_noticed(truth, marks):
    swapped = [mark | {"category_id": [1, 3, 2][mark["category_id"] - 1]} for mark in marks]
    with pytest.raises(rf.InputError, match="would be 'boat' lie on 'truck'"):
        outcomes(truth, swapped)
    with pytest.warns(rf.RocfoldWarning, match="mostly lie on 'truck'"):
        outcomes(truth, swapped, names="1:car,2:truck,3:boat")


@allows(ABANDONS)
def test_a_class_that_is_mostly_mistaken_for_a_right_one_is_no_renumbering(truth, marks):
    cars = [mark for mark in marks if mark["category_id"] == 1]
    poor = [mark | {"category_id": 3} for mark in cars[::2]]
    assert outcomes(truth, cars[1::2] + poor)[1]["car"][0] > 100


def test_names_for_any_file_serve_cocos_results_if_nothing_else(clean, truth, marks):
    from_zero = [mark | {"category_id": mark["category_id"] - 1} for mark in marks]
    assert outcomes(truth, from_zero, names=NAMES) == clean
    table = [row | {"class": NAMES.index(row["class"])} for row in as_rows(marks, truth)]
    both = rf.detections(truth, {"coco": marks, "table": table}, names=NAMES, folds=0)
    assert both.candidates["coco"].value == both.candidates["table"].value
    with pytest.raises(rf.InputError, match=r"cannot read data\.yaml"):
        outcomes(truth, table, names="data.yaml")


def test_a_frame_of_ultralytics_has_names_beside_its_numbers(clean, truth, marks):
    table = corners(pd.DataFrame(as_rows(marks, truth)))
    table.columns = ["image", "name", "box.x1", "box.y1", "confidence", "box.x2", "box.y2"]
    table["class"] = table["name"].map({"car": 2, "truck": 7, "boat": 8})
    assert outcomes(truth, table) == clean


def test_tables_that_would_be_misread(truth, marks, write):
    rows = as_rows(marks, truth)
    with pytest.raises(rf.InputError, match="Give the truth first"):
        outcomes(rows, rows)
    with pytest.raises(rf.InputError, match="each box in one cell"):
        outcomes(truth, write(pd.DataFrame(marks).to_csv()))
    targets = pd.DataFrame(as_rows(truth["annotations"], truth)).drop(columns="class")
    with pytest.raises(rf.InputError, match="but the truth has none"):
        outcomes(targets.assign(confidence=1), rows, images=truth)


def test_images_that_a_detector_never_saw_are_pointed_out(clean, truth, marks, write):
    with pytest.warns(rf.RocfoldWarning, match="no mark at all on"):
        outcomes(truth, marks[: len(marks) // 2])
    with pytest.raises(rf.InputError, match="lists 2 images, but all 480"):
        outcomes(truth, marks, images=[10, 11])
    bare_list = write("\n".join(str(image["id"]) for image in truth["images"]), "ids.csv")
    assert outcomes(truth, marks, images=bare_list) == clean


def test_cocos_ignore_is_not_dropped_in_silence(clean, truth, marks):
    truth["annotations"][0]["ignore"] = 1
    with pytest.warns(rf.RocfoldWarning, match="set its 'iscrowd'"):
        assert outcomes(truth, marks) == clean
