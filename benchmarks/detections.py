"""From COCO-sized files to thresholds with five folds, beside the tools that only match."""

import contextlib
import io
import json
import subprocess
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np

import rocfold as rf
from benchmarks.harness import header, peak_mib, row, timed
from validation.scenes import SceneWorld

# About 7 targets and 100 marks on each image, as in COCO's validation set.
WORLD = SceneWorld("COCO's size", 5000, classes=80, targets=7.3, clutter=93.3, evenness=8)
LIMIT = {"false-alarms": 1}


def records(table):
    boxes = np.column_stack([table[key] for key in "xywh"]).round(2).tolist()
    for image, category, box in zip(table["image"].tolist(), table["class"].tolist(), boxes):
        yield {"image_id": image + 1, "category_id": category + 1, "bbox": box}


def write_files(folder, images):
    """Return the paths of the truth and of the marks, and the number of marks."""
    survey = WORLD.with_images(images).draw(np.random.default_rng(0))
    marks = survey.marks["a"]
    order = np.argsort(marks["image"], kind="stable")
    marks = {key: cells[order] for key, cells in marks.items()}
    truth = {
        "info": {},
        "images": [{"id": image + 1} for image in range(images)],
        "categories": [{"id": code + 1, "name": f"class {code}"} for code in range(WORLD.classes)],
        "annotations": [
            record | {"id": number, "iscrowd": int(number % 80 == 0), "area": 1600}
            for number, record in enumerate(records(survey.truth), 1)
        ],
    }
    scores = marks["score"].round(5).tolist()
    found = [record | {"score": score} for record, score in zip(records(marks), scores)]
    paths = [str(Path(folder) / f"{name}-{images}.json") for name in ("truth", "marks")]
    for path, content in zip(paths, (truth, found)):
        Path(path).write_text(json.dumps(content))
    return paths, len(found)


def by_rocfold(paths):
    warnings.simplefilter("ignore", rf.RocfoldWarning)
    rf.detections(*paths, limits=LIMIT, folds=5)


def by_command(paths):
    command = [sys.executable, "-m", "rocfold", "detections", *paths, "--limit", "false-alarms=1"]
    subprocess.run(command, check=True, capture_output=True)


def evaluated(read, evaluator, paths):
    """Match at one IoU and one range of sizes, which is the least work that these tools can do."""
    with contextlib.redirect_stdout(io.StringIO()):
        truth = read(paths[0])
        evaluation = evaluator(truth, truth.loadRes(paths[1]), "bbox")
        evaluation.params.iouThrs = np.array([0.5])
        evaluation.params.areaRng = [[0, 1e10]]
        evaluation.params.areaRngLbl = ["all"]
        evaluation.params.maxDets = [100]
        evaluation.evaluate()
        evaluation.accumulate()


def by_pycocotools(paths):
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    evaluated(COCO, COCOeval, paths)


def by_faster_coco_eval(paths):
    from faster_coco_eval import COCO, COCOeval_faster

    evaluated(COCO, COCOeval_faster, paths)


def main():
    with tempfile.TemporaryDirectory() as folder:
        paths, marks = write_files(folder, WORLD.images)
        print(f"{WORLD.images:,} images, {WORLD.classes} classes, {marks:,} marks\n")
        jobs = {
            "rocfold, to thresholds with five folds": by_rocfold,
            "the same as a command, with start-up": by_command,
            "faster-coco-eval, matching": by_faster_coco_eval,
            "pycocotools, matching": by_pycocotools,
        }
        seconds = {name: timed(partial(job, paths), repeats=2)[0] for name, job in jobs.items()}
        header("tool", "seconds", "of pycocotools' time", "peak MiB")
        for name, job in jobs.items():
            share = seconds[name] / seconds["pycocotools, matching"]
            peak = "" if job is by_command else f"{peak_mib(partial(job, paths)):,.0f}"
            row(name, f"{seconds[name]:.2f}", f"{share:.2f}", peak)
        print()
        header("images", "seconds", "times the row above")
        before = None
        for images in (500, 5000, 50_000):
            paths, _ = write_files(folder, images)
            now, _ = timed(partial(by_rocfold, paths), repeats=2)
            row(f"{images:,}", f"{now:.2f}", "" if before is None else f"{now / before:.1f}")
            before = now
