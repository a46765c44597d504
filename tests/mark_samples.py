"""Small seeded files of targets and marks, and the shipped survey."""

import copy
import json
from functools import cache

import numpy as np

from rocfold.analysis.detection.scenes import scenes_of
from rocfold.marks.joining import Reading, join
from samples import EXAMPLES

SURVEY = EXAMPLES / "simulated_survey"
DETECTORS = ("optical", "infrared")
LIMIT = {"false-alarms": 0.1}


@cache
def _loaded(name):
    return json.loads((SURVEY / f"{name}.json").read_text())


def survey(name):
    """Return a copy of one of the survey's files, such as "truth" or "later/optical"."""
    return copy.deepcopy(_loaded(name))


def survey_marks(folder=""):
    return {name: survey(folder + name) for name in DETECTORS}


def crowded_coco(rng, images=4, classes=2, most_marks=40):
    """Return boxes on a coarse grid, so that overlaps and scores tie and the IoU is often 0.5."""

    def thing():
        return {
            "image_id": int(rng.integers(images)) + 1,
            "category_id": int(rng.integers(classes)) + 1,
            "bbox": (10 * np.r_[rng.integers(0, 3, 2) + 9, rng.integers(1, 5, 2)]).tolist(),
        }

    targets = [
        thing() | {"id": number + 1, "iscrowd": int(number and rng.random() < 0.2), "area": 1}
        for number in range(rng.integers(1, 25))
    ]
    marks = [
        thing() | {"score": int(rng.integers(1, 7)) / 8} for _ in range(rng.integers(1, most_marks))
    ]
    truth = {
        "info": {},
        "images": [{"id": image + 1} for image in range(images)],
        "annotations": targets,
        "categories": [{"id": code + 1, "name": f"kind {code}"} for code in range(classes)],
    }
    return truth, marks


def scenes_and_marks(truth, marks, iou=None, images=None):
    joined = join(truth, {"a": marks}, Reading(images))
    return scenes_of(joined, iou, None, None, None), joined.marks["a"]


def as_rows(records, truth):
    """Return COCO's records as the rows of a table, with the classes by name."""
    names = {category["id"]: category["name"] for category in truth["categories"]}
    return [
        {
            "image": record["image_id"],
            "class": names[record["category_id"]],
            **dict(zip(("x", "y", "width", "height"), record["bbox"])),
            **({"score": record["score"]} if "score" in record else {}),
        }
        for record in records
    ]


def write_yolo(folder, records, images, side=1000):
    """Write COCO's records as a folder with a file for each of the images."""
    folder.mkdir(parents=True)
    lines = {image["id"]: "" for image in images}
    for record in records:
        x, y, width, height = np.divide(record["bbox"], side).tolist()
        cells = [record["category_id"] - 1, x + width / 2, y + height / 2, width, height]
        cells += [record["score"]] if "score" in record else []
        lines[record["image_id"]] += " ".join(map(str, cells)) + "\n"
    for image, text in lines.items():
        (folder / f"{image}.txt").write_text(text)
    return folder


def point_survey(rng, depth=False, images=60):
    """Return tables of points: the truth, two detectors' marks, and the list of images."""
    axes = "xyz" if depth else "xy"
    size = 2 * images
    truth = {"image": rng.integers(images, size=size), "radius": np.full(size, 5.0)}
    truth |= {axis: rng.uniform(0, 300, size) for axis in axes}
    marks = {}
    for name in "ab":
        marks[name] = {
            "image": np.r_[truth["image"], rng.integers(images, size=size)],
            "score": np.r_[rng.normal(1.5, size=size), rng.normal(size=size)],
        }
        for axis in axes:
            marks[name][axis] = np.r_[rng.normal(truth[axis], 1.5), rng.uniform(0, 300, size)]
    return truth, marks, range(images)
