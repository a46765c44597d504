"""What `detections` deploys, on new images, beside the scripts that a user would write."""

import json
from dataclasses import replace

import numpy as np
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

import rocfold as rf
from benchmarks.harness import header, row, score_file
from rocfold.analysis.detection.scenes import scenes_of
from rocfold.detectors.applying import mark_policy
from rocfold.detectors.clusters import gather
from rocfold.detectors.matching import matched
from rocfold.marks.joining import Reading, join
from validation.scenes import SceneWorld

REPEATS = 20
MISS_COST = 3
LIMIT = 0.3
GOALS = {
    "F1": {},
    "cost": {"costs": {"miss": MISS_COST}},
    "found (false alarms)": {"limits": {"false-alarms": LIMIT}},
}
_ORDINARY = SceneWorld("1 class", evenness=1)
WORLDS = [
    _ORDINARY,
    replace(_ORDINARY, name="5 classes", classes=5),
    replace(_ORDINARY, name="40 classes", classes=40),
    replace(_ORDINARY, name="40 classes that score alike", classes=40, bias=0),
    replace(_ORDINARY, name="40 classes, 3,000 images", classes=40, images=3000),
    replace(_ORDINARY, name="2 detectors, 5 classes", classes=5, signals=(2.5, 1.8)),
]
# The truth, and three detectors.
KAIST = [score_file(f"detections/kaist_{name}.json") for name in ("truth", "mlpd", "mbnet", "msds")]


def value(goal, hits, alarms, scenes):
    """Return the goal's value, higher being better, of counts or arrays of them."""
    targets = len(scenes.counted)
    if goal == "F1":
        return 2 * hits / np.maximum(hits + alarms + targets, 1)
    if goal == "cost":
        return -(MISS_COST * (targets - hits) + alarms) / scenes.area
    return hits / max(targets, 1)


def swept(goal, scores, is_hit, scenes, limit=LIMIT):
    """Return the threshold that a sweep over the scores finds best."""
    order = np.argsort(-scores, kind="stable")
    falling = np.r_[np.inf, scores[order]]
    hits = np.r_[0, np.cumsum(is_hit[order])]
    alarms = np.arange(len(hits)) - hits
    is_allowed = np.r_[falling[1:] < falling[:-1], True]
    if goal.startswith("found"):
        is_allowed &= alarms <= limit * scenes.area
    return falling[np.where(is_allowed, value(goal, hits, alarms, scenes), -np.inf).argmax()]


def one_threshold(goal, seen, scenes, new):
    return new.scores >= swept(goal, seen.scores, seen.is_hit, scenes)


def each_class_swept(goal, seen, scenes, new):
    """A budget is shared out by the classes' sizes."""
    thresholds = []
    for code, size in enumerate(scenes.class_sizes):
        own = seen.of_class(code)
        alone = replace(scenes, targets=scenes.targets.take(scenes.targets.classes == code))
        limit = LIMIT * size / len(scenes.counted)
        thresholds.append(swept(goal, own.scores, own.is_hit, alone, limit))
    return new.scores >= np.take(thresholds, new.classes)


def logistic(goal, seen, scenes, new):
    """A logistic regression on the score's logit and the class, and then one threshold."""

    def features(marks):
        logits = logit(np.clip(marks.scores, 1e-6, 1 - 1e-6))
        return np.column_stack([logits, np.eye(len(scenes.labels))[marks.classes]])

    model = LogisticRegression(max_iter=1000).fit(features(seen), seen.is_hit)
    threshold = swept(goal, model.decision_function(features(seen)), seen.is_hit, scenes)
    return model.decision_function(features(new)) >= threshold


SCRIPTS = {
    "one threshold": one_threshold,
    "each class swept": each_class_swept,
    "logistic": logistic,
}


def box_fusion(marks):
    """Weighted boxes fusion with its usual settings: the mean box, and the mean score."""
    if len(marks) == 1:
        return marks[0]
    as_logits = [
        replace(each, scores=logit(np.clip(each.scores, 1e-6, 1 - 1e-6))) for each in marks
    ]
    clusters = gather(as_logits, reach=1)
    return clusters.scored(np.nansum(expit(clusters.evidence[:-2]), axis=0) / len(marks))


def read(truth, marks, images=None, names=None):
    joined = join(truth, marks, Reading(images, names))
    scenes = scenes_of(joined, None, None, None, None)
    return scenes, joined.marks, matched(scenes, box_fusion(list(joined.marks.values())))


def contest(goal, tuning, options, new):
    """Return the value and the rate of false alarms on new images, of rocfold and the scripts."""
    policy = rf.detections(*tuning, folds=0, **options, **GOALS[goal]).best.policy
    scenes, _, seen = read(*tuning, options.get("images"), options.get("names"))
    new_scenes, new_marks, unseen = new
    outcomes = [matched(new_scenes, mark_policy(policy).kept(new_marks)).is_hit]
    outcomes += [unseen.is_hit[script(goal, seen, scenes, unseen)] for script in SCRIPTS.values()]
    return [
        (abs(value(goal, each.sum(), (~each).sum(), new_scenes)), (~each).sum() / new_scenes.area)
        for each in outcomes
    ]


def simulated(world):
    names = list(range(world.classes))
    new = read(*world.with_images(20_000).draw(np.random.default_rng(99)), names)
    for seed in range(REPEATS):
        truth, marks, images = world.draw(np.random.default_rng(seed))
        yield (truth, marks), {"images": images, "names": names}, new


def halves(truth_file, mark_files, group):
    """Yield random halves of real files, each with the other half as its new images."""
    truth = json.loads(truth_file.read_text())
    marks = {path.stem: json.loads(path.read_text()) for path in mark_files}

    def part(images):
        ids = {image["id"] for image in images}
        annotations, *found = (
            [record for record in records if record["image_id"] in ids]
            for records in (truth["annotations"], *marks.values())
        )
        return truth | {"images": images, "annotations": annotations}, dict(zip(marks, found))

    units = sorted({image[group or "id"] for image in truth["images"]})
    for seed in range(REPEATS // 2):
        first = set(np.random.default_rng(seed).permutation(units)[: len(units) // 2].tolist())
        pair = [
            part([image for image in truth["images"] if (image[group or "id"] in first) == side])
            for side in (True, False)
        ]
        for tuning, new in (pair, pair[::-1]):
            yield tuning, {"group": group}, read(*new)


def settings():
    for world in WORLDS:
        yield world.name, list(simulated(world))
    if all(KAIST):
        yield "KAIST, 1 detector", list(halves(KAIST[0], KAIST[1:2], "sequence"))
        yield "KAIST, 3 detectors", list(halves(KAIST[0], KAIST[1:], "sequence"))


def miss_rates_on_kaist():
    """The fusion's curve is from held-out scores, so it varies with the dealing of the folds."""
    truth, *marks = KAIST
    results = [rf.detections(truth, marks, group="sequence", rng=seed) for seed in range(6)]
    header("curve", "log-average miss rate")
    for name in results[0].curves:
        missed = sorted(result.curves[name].log_average_miss_rate() for result in results)
        row(name, " to ".join(dict.fromkeys(f"{end:.2%}" for end in (missed[0], missed[-1]))))


def main():
    header("setting", "goal", "rocfold", *SCRIPTS)
    for name, trials in settings():
        for goal in GOALS:
            means = np.mean([contest(goal, *trial) for trial in trials], axis=0)
            has_limit = "limits" in GOALS[goal]
            cells = [f"{mean:.3f}" + f" ({alarms:.3f})" * has_limit for mean, alarms in means]
            row(name, goal, *cells)
    if all(KAIST):
        print()
        miss_rates_on_kaist()
