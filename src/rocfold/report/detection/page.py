"""The report on detectors: the answer, and then the evidence."""

import functools
import math
from collections.abc import Mapping

from rocfold.core.aliases import PathLike
from rocfold.core.conditions import in_words
from rocfold.core.confusion import axes_of
from rocfold.policies.public import saved_policy
from rocfold.report import common, reproduce
from rocfold.report.answer import capitalised
from rocfold.report.detection import tables
from rocfold.report.detection import words as sentences
from rocfold.report.detection.figures import plot_named_curves, plot_result
from rocfold.report.detection.key_figures import key_figures
from rocfold.report.detection.words import MarkWording, counted, rate_text
from rocfold.report.drawing import as_svg
from rocfold.report.layout.blocks import (
    Abreast,
    Block,
    Folded,
    HeatMap,
    Note,
    Page,
    Picture,
    Section,
)
from rocfold.report.layout.interval_chart import MOST_CHARTED, ChartRow, IntervalChart
from rocfold.report.layout.isolation import Isolator
from rocfold.report.layout.rendering import write_page
from rocfold.results.detection.figures import MarkPoint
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
    write_page(_page(result), Isolator([*result.labels, *result.curves]), path)


def _page(result: Detections) -> Page:
    asked = asked_of(result)
    words = MarkWording(asked.goal)
    best = result.best
    command = _command(asked.recipe)
    verdict = [] if result.verdict is None else [capitalised(sentences.verdict(result, words))]
    images, goal, *others = sentences.setting(result, words)
    files = " ".join(f"{name}=FILE" for name in best.policy.systems)
    return Page(
        headline=sentences.headline(result),
        setting=[images, goal],
        key_figures=key_figures(result, words),
        answers={
            "Errors to expect": sentences.expectations(result, words),
            "Does fusion help?": verdict,
            "How sure is that?": [_certainty(result), *sentences.about_the_limit(best, words)],
        },
        warnings=common.warnings_shown(result.warnings, has_command=command is not None),
        policy=saved_policy(best.policy).outline(),
        policy_file=common.policy_file_of(best),
        deploying=f"rocfold apply policy.json {files} -o kept.json",
        sections=[
            _ranking(result, words),
            _confusions(result),
            _conditions(best, words),
            _curves(result, words),
            common.reproducing(asked.recipe, command, others),
        ],
    )


def _certainty(result: Detections) -> str:
    if not result.folds:
        return "Nothing was held out, so the figures are optimistic and have no intervals."
    return (
        f"The whole choice was made {result.folds} more times, each without some of the images, "
        "and judged on those. The intervals allow for false alarms that crowd into a few images."
    )


def _chart(
    words: MarkWording, rows: list[ChartRow], reference: tuple[float, str] | None = None
) -> IntervalChart:
    return IntervalChart(
        measure=words.measure,
        rows=rows,
        write=words.value,
        lower_is_better=words.goal.costs is not None,
        reference=reference,
    )


def _ranking(result: Detections, words: MarkWording) -> Section:
    table = tables.candidates_table(result, words, len(result.candidates))
    remarks = {name: remark for name, *_, remark in table.rows}
    rows = []
    for name, point in list(result.candidates.items())[:MOST_CHARTED]:
        alarms = rate_text((point.held_out or point).overall.false_alarm_rate.value)
        is_chosen = name == result.name
        role = "recommended" if is_chosen and point.feasible else ""
        row = ChartRow(
            name=name,
            estimate=point.held_out,
            tuned=point.value,
            remark=", ".join(filter(None, [role, remarks[name]])),
            aside=f"{alarms} false alarms",
            is_chosen=is_chosen,
        )
        rows.append(row)
    blocks: list[Block] = [_chart(words, rows)]
    if len(rows) < len(result.candidates):
        blocks.append(Folded(f"All {len(result.candidates)} candidates", [table]))
    blocks += map(Note, sentences.about_candidates(result))
    blocks += sentences.contributions(result, words)
    return Section("ranking", "How the candidates compare", blocks)


def _confusions(result: Detections) -> Section:
    best = result.best
    which = "the figures as tuned" if best.held_out is None else "held-out figures"
    note = (
        f"The table has {which}. Precision is the share of the kept marks that are hits. In a "
        "confusion, each row is a true class, shared out among the classes of the marks on it. The "
        "background's column has the targets with no mark, and its row the marks on no target. A "
        "mark of the wrong class is both a miss and a false alarm."
    )
    blocks: list[Block] = [Note(note), *_errors_of(best)]
    for name, point in result.candidates.items():
        if name != result.name:
            blocks.append(Folded(f"The same for {name}", _errors_of(point)))
    return Section("confusions", "Which errors", blocks)


def _errors_of(point: MarkPoint) -> list[Block]:
    by_class = (point.held_out or point).by_class
    maps = [HeatMap("As tuned: this policy on these images", point.confusion)]
    if point.held_out is not None:
        maps.insert(0, HeatMap("Held out: what to expect", point.held_out.confusion))
    return [tables.classes_table(by_class, point.policy.thresholds, _MOST_ROWS), Abreast(maps)]


def _conditions(best: MarkPoint, words: MarkWording) -> Section:
    conditions = (best.held_out or best).conditions or []
    blocks: list[Block] = list(tables.condition_parts(conditions, words, _MOST_ROWS))
    rows = [
        ChartRow(name=in_words(each.condition), estimate=each, aside=counted(each.events, "image"))
        for each in conditions
        if not math.isnan(each.value)
    ]
    if best.held_out is not None and 1 < len(rows) <= MOST_CHARTED:
        blocks.insert(-1, _chart(words, rows, (best.held_out.value, "over all the conditions")))
    return Section("conditions", "In each condition", blocks)


def _curves(result: Detections, words: MarkWording) -> Section:
    note = (
        "Each FROC curve holds every threshold of one detector, with one threshold for all the "
        "classes; the top left is perfect. The true curve lies within its shaded band with 95% "
        "confidence."
    )
    if result.verdict is not None:
        note += " The fusion's curve is from held-out scores."
    blocks: list[Block] = [
        Note(note),
        Picture(as_svg(functools.partial(plot_result, result), _CURVES_SIZE), "FROC curves"),
        tables.curves_table(result.curves, "curve", _MOST_ROWS),
        Note(
            "The log-average miss rate is the geometric mean of the share missed, at nine rates "
            f"from 0.01 to 1 false alarm {words.per}. Lower is better."
        ),
        *_by_curve(result),
        Abreast(_class_curves(result, words)),
    ]
    return Section("curves", "Targets found against false alarms", blocks)


def _class_curves(result: Detections, words: MarkWording) -> list[Picture]:
    """Return the curves of the classes that have the most targets."""
    sizes = {label: each.hits + each.misses for label, each in result.best.by_class.items()}
    largest = sorted(filter(sizes.get, sizes), key=lambda label: -sizes[label])
    pictures = []
    for label in largest[:_MOST_CLASSES_DRAWN] if len(result.labels) > 1 else ():
        curves = {name: curve.by_class[label] for name, curve in result.curves.items()}
        draw = functools.partial(plot_named_curves, curves, f"false alarms {words.per}")
        pictures.append(Picture(as_svg(draw, _CLASS_SIZE), f"FROC curves of {label}", str(label)))
    return pictures


def _by_curve(result: Detections) -> list[Folded]:
    """Return the tables of each curve's classes and conditions, if it has several."""
    folded = []
    for name, curve in result.curves.items():
        parts = {"class": curve.by_class, "condition": curve.by_condition}
        within = [
            tables.curves_table({str(key): each for key, each in curves.items()}, title, _MOST_ROWS)
            for title, curves in parts.items()
            if len(curves) > 1
        ]
        if within:
            folded.append(Folded(f"The same within {name}", within))
    return folded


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
