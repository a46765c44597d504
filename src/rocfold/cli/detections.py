"""The command that tunes on detectors' marks, and the flags that it shares with others."""

from pathlib import Path
from typing import Annotated, Any

import typer

from rocfold.cli.options import Json
from rocfold.cli.terminal import Style, reporting_to_stderr, show, tell
from rocfold.core.errors import InfeasibleError, InputError
from rocfold.study.options import Topic

_FILES = "Reading marks"


def _flag(name: str, metavar: str, topic: str, text: str) -> Any:
    return typer.Option(name, metavar=metavar, help=text, rich_help_panel=topic)


Images = Annotated[
    str | None,
    _flag("--images", "FILE", _FILES, "Every image, and any fields: a table, list or folder."),
]
Names = Annotated[
    list[str] | None,
    _flag(
        "--names",
        "[NAME=]A,B",
        _FILES,
        "The names of the classes 0, 1, …, or a file of them; for one detector, after its NAME.",
    ),
]


def names_by_file(given: list[str] | None) -> dict[str, object] | None:
    """Return each use of --names by the detector that it is for. The key of any file is empty."""
    if not given:
        return None
    by_file: dict[str, object] = {}
    for text in given:
        key, _, names = text.rpartition("=")
        if key in by_file:
            raise InputError("`names=` is given twice for one file. Give them once, as a,b,c.")
        by_file[key] = [name.strip() for name in names.split(",")] if "," in names else names
    return by_file


def detections_command(
    truth: Annotated[
        str,
        typer.Argument(
            metavar="TRUTH",
            help="COCO's annotations, a YOLO folder, or a table of boxes or points.",
        ),
    ],
    files: Annotated[
        list[str],
        typer.Argument(
            metavar="DETECTIONS...", help="One detector's marks in each. NAME=FILE names it."
        ),
    ],
    images: Images = None,
    names: Names = None,
    encoding: Annotated[
        str | None, _flag("--encoding", "NAME", _FILES, "Of text files; by default UTF-8.")
    ] = None,
    limits: Annotated[
        list[str] | None,
        _flag(
            "--limit",
            "false-alarms=RATE",
            Topic.GOAL.value,
            "Find the most targets (the highest recall, or Pd) within this rate per image. With no "
            "limit or costs, the goal is F1.",
        ),
    ] = None,
    costs: Annotated[
        str | None,
        _flag(
            "--costs",
            "miss=5,false-alarm=1",
            Topic.GOAL.value,
            "Find the least cost. miss:CLASS and false-alarm:CLASS are one class's.",
        ),
    ] = None,
    area: Annotated[
        str | None,
        _flag("--area", "FIELD", Topic.GOAL.value, "Rates are per unit of this, not per image."),
    ] = None,
    iou: Annotated[
        float | None,
        _flag("--iou", "SHARE", Topic.GOAL.value, "The least overlap of a hit; by default 0.5."),
    ] = None,
    guarantee: Annotated[
        float | None,
        _flag(
            "--guarantee",
            "LEVEL",
            Topic.CHECK.value,
            "Keep the limit on new images, with this confidence.",
        ),
    ] = None,
    group: Annotated[
        str | None,
        _flag(
            "--group", "FIELD", Topic.CHECK.value, "Images that share this are held out together."
        ),
    ] = None,
    by: Annotated[
        list[str] | None,
        _flag("--by", "FIELD", Topic.CHECK.value, "Also report each value of this field apart."),
    ] = None,
    folds: Annotated[
        int, _flag("--folds", "K", Topic.CHECK.value, "0 gives no held-out figures.")
    ] = 5,
    rng: Annotated[int, _flag("--seed", "N", Topic.CHECK.value, "For dealing the folds.")] = 0,
    as_json: Json = False,
    save: Annotated[
        Path | None, _flag("--save", "FILE.json", Topic.OUTPUT.value, "Save the policy to deploy.")
    ] = None,
    report: Annotated[
        Path | None, _flag("--report", "FILE.html", Topic.OUTPUT.value, "Write a page to share.")
    ] = None,
) -> None:
    """Which of a detector's boxes or points to keep, and whether fusing detectors helps."""
    from rocfold.analysis.detection.tuning import detections

    try:
        with reporting_to_stderr():
            result = detections(
                truth,
                list(files),
                limits=limits or None,
                costs=costs,
                guarantee=guarantee,
                area=area,
                iou=iou,
                group=group,
                by=by or None,
                images=images,
                names=names_by_file(names),
                encoding=encoding,
                folds=folds,
                rng=rng,
                save=save,
                report=report,
            )
    except InfeasibleError as error:
        show(error.nearest, Style(as_json))
        raise
    for what, path in (("policy", save), ("report", report)):
        if path is not None:
            tell(f"Saved the {what} to {path}.")
    show(result, Style(as_json))
