"""The report on detectors: one HTML page that needs no network."""

import functools
from collections.abc import Mapping

from rocfold.core.aliases import PathLike
from rocfold.core.confusion import Confusion, axes_of
from rocfold.report import reproduce
from rocfold.report.answer import capitalised
from rocfold.report.detection import tables
from rocfold.report.detection import words as sentences
from rocfold.report.detection.figures import plot_curves, plot_result
from rocfold.report.detection.words import MarkWording
from rocfold.report.drawing import as_svg
from rocfold.report.pictures import Picture
from rocfold.report.rendering import reproducing, write_page
from rocfold.report.text_table import TextTable
from rocfold.report.words import with_flags
from rocfold.results.detection.result import Detections, asked_of
from rocfold.runtime.threads import activity
from rocfold.storage.atomic import check_output
from rocfold.study.options import Spelling, flag_of
from rocfold.study.recipe import Recipe

_MOST_ROWS = 1000
_MOST_CLASSES_DRAWN = 6
# Widths and heights in inches.
_CURVES_SIZE = (5.4, 4.4)
_CLASS_SIZE = (3.6, 3.2)


@activity("Writing the report")
def save_report(result: Detections, path: PathLike) -> None:
    """Write the page, unless `path` is one of the result's inputs."""
    check_output(path, axes_of(result.best.confusion).input_files)
    asked = asked_of(result)
    words = MarkWording(asked.goal)
    best = result.best
    figures = best.held_out or best
    command = _command(asked.recipe)
    verdict = [] if result.verdict is None else [capitalised(sentences.verdict(result, words))]
    draw = functools.partial(plot_result, result)
    content = {
        "headline": sentences.headline(result),
        "setting": sentences.setting(result, words),
        "expectations": sentences.expectations(result, words),
        "verdict": [*verdict, *sentences.contributions(result, words)],
        "certainty": [_certainty(result), *sentences.about_the_limit(best, words)],
        "warnings": list(map(with_flags, result.warnings)) if command else result.warnings,
        "best": best,
        "per": words.per,
        "curves": Picture(as_svg(draw, _CURVES_SIZE), "FROC curves"),
        "curve_figures": tables.curves_table(result.curves, "curve", _MOST_ROWS),
        "class_curves": _class_curves(result, words),
        "classes": tables.classes_table(figures.by_class, best.policy.thresholds, _MOST_ROWS),
        "confusion": figures.confusion,
        "conditions": tables.condition_parts(figures.conditions, words, _MOST_ROWS),
        "ranked": tables.candidates_table(result, words, _MOST_ROWS),
        "ranked_notes": sentences.about_candidates(result),
        "others": _others(result),
        "by_curve": _by_curve(result),
        **reproducing(asked.recipe, command, result.name, best),
    }
    write_page("detections.html", content, path)


def _certainty(result: Detections) -> str:
    if not result.folds:
        return "Nothing was held out, so the figures are optimistic and have no intervals."
    return (
        f"The whole choice was made {result.folds} more times, each without some of the images, "
        "and judged on those. The intervals allow for false alarms that crowd into a few images."
    )


def _class_curves(result: Detections, words: MarkWording) -> dict[str, Picture]:
    """Return the curves of the classes that have the most targets."""
    sizes = {label: each.hits + each.misses for label, each in result.best.by_class.items()}
    largest = sorted(filter(sizes.get, sizes), key=lambda label: -sizes[label])
    pictures = {}
    for label in largest[:_MOST_CLASSES_DRAWN] if len(result.labels) > 1 else ():
        curves = {name: curve.by_class[label] for name, curve in result.curves.items()}
        draw = functools.partial(plot_curves, curves, f"false alarms {words.per}")
        pictures[str(label)] = Picture(as_svg(draw, _CLASS_SIZE), f"FROC curves of {label}")
    return pictures


def _by_curve(result: Detections) -> dict[str, list[TextTable]]:
    """Return the tables of each curve's classes and conditions, if it has several."""
    by_curve = {}
    for name, curve in result.curves.items():
        parts = {"class": curve.by_class, "condition": curve.by_condition}
        by_curve[name] = [
            tables.curves_table({str(key): each for key, each in curves.items()}, title, _MOST_ROWS)
            for title, curves in parts.items()
            if len(curves) > 1
        ]
    return {name: parts for name, parts in by_curve.items() if parts}


def _others(result: Detections) -> dict[str, tuple[TextTable, Confusion]]:
    """Return the table of classes and the confusion of each candidate that is not recommended."""
    others = {}
    for name, point in list(result.candidates.items())[1:]:
        figures = point.held_out or point
        classes = tables.classes_table(figures.by_class, point.policy.thresholds, _MOST_ROWS)
        others[name] = (classes, figures.confusion)
    return others


def _command(recipe: Recipe) -> str | None:
    """Return the shell command that repeats the call, or None if no command can."""
    arguments = dict(recipe.arguments)
    truth = arguments.pop("truth")
    marks = arguments.pop("systems")
    if not isinstance(truth, str) or not isinstance(marks, Mapping):
        return None
    names = arguments.get("names")
    if isinstance(names, Mapping) and not all(isinstance(key, str) for key in names):
        return None
    spellings = dict.fromkeys(("limits", "by"), Spelling.REPEATED_VALUES)
    if isinstance(arguments.get("costs"), Mapping):
        spellings["costs"] = Spelling.SHARES
    if isinstance(names, Mapping):
        spellings["names"] = Spelling.REPEATED_LISTS
    flags = [
        (flag_of(name), spellings.get(name, Spelling.TEXT), value)
        for name, value in arguments.items()
    ]
    files = [f"{name}={path}" for name, path in marks.items()]
    return reproduce.spelt(["rocfold", recipe.caller, truth, *files], flags)
