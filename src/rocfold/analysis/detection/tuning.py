"""Which of one or several detectors' marks to keep, judged on images that the choice never saw."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from rocfold.analysis.detection.goals import read_costs, read_limit
from rocfold.analysis.detection.scenes import DEFAULT_IOU, scenes_of, unlisted_images
from rocfold.core.aliases import PathLike, SeedLike
from rocfold.core.arguments import float_or_none, read_seed
from rocfold.core.errors import InfeasibleError, InputError, warn
from rocfold.core.labels import match_key
from rocfold.core.marks import BOX, Scenes
from rocfold.detectors.goal import FALSE_ALARMS, MarkGoal
from rocfold.detectors.screening import screen
from rocfold.learning.detection.choosing import names_taken
from rocfold.learning.detection.judging import choose_and_judge
from rocfold.learning.detection.trial import Trial
from rocfold.marks.class_names import TRUTH
from rocfold.marks.joining import Joined, Reading, join, paths_read
from rocfold.marks.reading import by_detector, is_path
from rocfold.results.detection.building import Findings, build_result
from rocfold.results.detection.measuring import confusion_axes
from rocfold.results.detection.result import Asked, Detections
from rocfold.results.detection.warning_signs import warning_signs
from rocfold.runtime.blas import single_threaded_blas
from rocfold.storage.atomic import check_outputs
from rocfold.study import parsers
from rocfold.study.recipe import Omitted, Recipe, as_recorded

MAX_DETECTORS = 16


def detections(
    truth: object,
    marks: object,
    *,
    limits: Mapping[str, float] | str | Iterable[str] | None = None,
    costs: Mapping[str, float] | str | Iterable[str] | None = None,
    guarantee: float | None = None,
    area: str | None = None,
    iou: float | None = None,
    group: str | None = None,
    by: str | Iterable[str] | None = None,
    images: object = None,
    names: object = None,
    encoding: str | None = None,
    folds: int = 5,
    rng: SeedLike = 0,
    save: PathLike | None = None,
    report: PathLike | None = None,
) -> Detections:
    """Find which of a detector's boxes or points to keep, and how that will do on new images.

    A detector gives marks, which are boxes or points with a class and a score. This finds a
    threshold for each class, and fuses the marks if there are several detectors. Without `limits`
    or `costs`, the thresholds give the best F1. `docs/detections.md` describes the files and the
    methods.

    Parameters
    ----------
    truth
        The targets, as COCO's JSON, a YOLO folder, or a table of boxes or points. Give a path,
        loaded JSON or a frame.
    marks
        One detector's marks in any of those forms, or a dict of several detectors' by name.
    limits
        The highest rate of false alarms allowed, as {"false-alarms": 0.1}. The goal is then to find
        the largest share of the targets.
    costs
        The cost of each kind of error, such as {"miss": 5, "false-alarm": 1, "miss:tank": 20}. The
        goal is then the least cost, within any limit. A cost that is not given is 1.
    guarantee
        The confidence, such as 0.95, with which the limit must hold on new images.
    area
        The field of the images that has their area. Rates and costs are then per unit of area, and
        otherwise they are per image.
    iou
        The least intersection over union at which a box hits a target. The default is 0.5.
    group
        The field of the images that names their video, flight or patient. A group stays together in
        the folds and the intervals.
    by
        The field or fields of the images whose values are also reported apart.
    images
        A list of all the images, or further fields for them: a table, a text file of names, a COCO
        file or a folder of pictures.
    names
        The names of the classes 0, 1, 2, …, for any file, or a dict of such lists by detector.
    encoding
        The encoding of the text files, if it is not UTF-8.
    folds
        The number of folds of images for the held-out figures, or 0 for none.
    rng
        The seed, or a NumPy generator.
    save
        A path to save the recommended policy to.
    report
        A path to write the HTML report to.

    Returns
    -------
    Detections
        The policy to deploy, its rivals, and each detector's FROC curve.

    Raises
    ------
    InputError
        If a file cannot be read, the marks name an unknown image or class, or the truth has no
        targets.
    InfeasibleError
        If the guarantee cannot be shown.

    Examples
    --------
    >>> import rocfold as rf
    >>> folder = "examples/simulated_survey"
    >>> limits = {"false-alarms": 0.1}
    >>> result = rf.detections(f"{folder}/truth.json", f"{folder}/optical.json", limits=limits)
    >>> result.best.policy.thresholds
    {'car': 0.4586, 'truck': 0.6782, 'boat': 0.2013}
    >>> print(f"{result.best.held_out.overall.found.value:.0%} of the targets will be found")
    72% of the targets will be found
    """
    by_name = by_detector(marks)
    _check_names(list(by_name))
    limit = read_limit(limits)
    risk = _risk(guarantee, limit)
    folds = parsers.folds(folds)
    seed = read_seed(rng)
    input_files = tuple(paths_read(truth, by_name, images, names))
    outputs = {"save": save, "report": report}
    check_outputs({name: path for name, path in outputs.items() if path is not None}, input_files)
    joined = join(truth, by_name, Reading(images, names, encoding))
    overlap = _read_iou(iou, joined)
    scenes = scenes_of(joined, overlap, area, group, by)
    if not len(scenes.counted):
        raise InputError("The truth has no targets, other than any that are ignored.")
    goal = MarkGoal(scenes.labels, read_costs(costs, scenes.labels), limit, risk, area, seed)
    warnings = screen(joined, scenes.iou)
    if not goal.is_f1:
        warnings += unlisted_images(joined)
    usable_folds = _usable_folds(folds, scenes, group, warnings)
    options = {
        "limits": None if limit is None else {FALSE_ALARMS: limit},
        "costs": costs,
        "guarantee": guarantee,
        "area": area,
        "iou": iou,
        "group": group,
        "by": by,
        "names": names,
        "encoding": encoding,
        "folds": folds,
        "rng": seed,
    }
    asked = Asked(
        goal=goal,
        recipe=_recipe(truth, by_name, images, options, input_files),
        iou=overlap,
        group=group,
        unit_count=len(scenes.unit_areas),
        ignored_targets=len(scenes.targets) - len(scenes.counted),
    )
    numbers = {name: detector.classes for name, detector in joined.detectors.items()}
    trial = Trial.of(scenes, joined.marks, numbers)
    classes = joined.classes
    of_reading = joined.warnings
    # The files' own records take more memory than everything that follows.
    del joined
    with single_threaded_blas():
        choice, unseen = choose_and_judge(trial, goal, usable_folds)
        axes = confusion_axes(scenes.labels, input_files)
        result = build_result(Findings(asked, trial, classes, axes, choice, unseen, usable_folds))
    warnings += warning_signs(result, scenes)
    for message in warnings:
        warn(message)
    result = replace(result, warnings=(*of_reading, *warnings))
    _deliver(result, save, report)
    return result


def _check_names(names: list[str]) -> None:
    if len(names) > MAX_DETECTORS:
        raise InputError(f"There are {len(names)} detectors; the limit is {MAX_DETECTORS}.")
    taken = {"", TRUTH, *map(match_key, names_taken(names))}
    for name in names:
        if match_key(name) in taken:
            order = " The truth comes first." if match_key(name) == TRUTH else ""
            raise InputError(
                f"A detector cannot be named {name!r}. Give it another name, as NAME=FILE or in a "
                f"dict.{order}"
            )
        taken.add(match_key(name))


def _risk(guarantee: object, limit: float | None) -> float | None:
    confidence = parsers.guarantee(guarantee)
    if confidence is None:
        return None
    if limit is None:
        raise InputError(f"`guarantee=` needs a limit in `limits=`, such as {FALSE_ALARMS}=0.1.")
    return 1 - confidence


def _read_iou(given: object, joined: Joined) -> float | None:
    """Return the least overlap of a hit, or None for points."""
    assert joined.targets is not None
    if joined.targets.places.shape[1] != BOX:
        if given is not None:
            raise InputError("`iou=` is for boxes. A point is found within its radius.")
        return None
    iou = DEFAULT_IOU if given is None else float_or_none(given)
    if iou is None or not 0 < iou <= 1:
        raise InputError(f"`iou=` must be above 0 and at most 1, such as 0.5; got {given!r}.")
    return iou


def _usable_folds(folds: int, scenes: Scenes, group: str | None, warnings: list[str]) -> int:
    """Return no more folds than there are independent units, and add a warning if so."""
    units = len(scenes.unit_areas)
    noun = "image" if group is None else "group"
    if folds and units == 1:
        warnings.append(f"there is only one {noun}, so nothing could be held out.")
        return 0
    if folds > units:
        warnings.append(f"there are only {units} {noun}s, so there are {units} folds.")
    return min(folds, units)


def _recipe(
    truth: object,
    marks: Mapping[str, object],
    images: object,
    options: Mapping[str, object],
    files: tuple[Path, ...],
) -> Recipe:
    """Return the record of the call, with no data in it but the paths of files."""

    def path_or_omitted(name: str, given: object) -> object:
        return os.fspath(given) if is_path(given) else Omitted(name)

    are_paths = all(map(is_path, marks.values()))
    arguments = {
        "truth": path_or_omitted("truth", truth),
        "systems": as_recorded("marks", marks) if are_paths else Omitted("marks"),
    }
    if images is not None:
        arguments["images"] = path_or_omitted("images", images)
    arguments |= {
        name: as_recorded(name, each) for name, each in options.items() if each is not None
    }
    return Recipe("detections", arguments, files)


def _deliver(result: Detections, save: PathLike | None, report: PathLike | None) -> None:
    """Write the files that were asked for. If a guarantee fails, only the page is written."""
    if report is not None:
        result.report(report)
    if not result.best.feasible:
        raise InfeasibleError(
            "No policy could be shown to keep the limit on new images. Add images or groups, ease "
            "the limit, or lower `guarantee=`.",
            result,
        )
    if save is not None:
        result.best.policy.save(save)
