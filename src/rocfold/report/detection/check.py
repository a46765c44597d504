"""The summary of a policy for marks, checked on new images."""

from rocfold.monitoring.drift import ERRORS, Drift
from rocfold.report.check import drift_answer, limits_table, p_cell
from rocfold.report.detection import tables
from rocfold.report.detection.summary import MOST_ROWS, Section, as_html, as_text
from rocfold.report.detection.words import MarkWording, counted, rate_text
from rocfold.report.text_table import TextTable, confusion_table
from rocfold.report.words import few
from rocfold.results.detection.check import MarkCheck, MarkCheckWithoutTruth, goal_of


def check_text(result: MarkCheck | MarkCheckWithoutTruth) -> str:
    """Return what the command prints."""
    return as_text(_sections(result))


def check_html(result: MarkCheck | MarkCheckWithoutTruth) -> str:
    """Return the same for a notebook."""
    return as_html(_sections(result))


def _sections(result: MarkCheck | MarkCheckWithoutTruth) -> list[Section]:
    return _with_truth(result) if isinstance(result, MarkCheck) else _without_truth(result)


def _with_truth(result: MarkCheck) -> list[Section]:
    words = MarkWording(goal_of(result))
    now = f"On {counted(result.events, 'image')} it finds {words.outcomes(result.overall)}."
    if result.functional != "found":
        now += f" Its {words.measure} is {words.value(result.value)} ({words.interval(result)})."
    if result.expected_value is not None:
        now += f" Expected: {words.measure} {words.value(result.expected_value)}."
    limits = limits_table(result.limits)
    moved = "the errors" if ERRORS in result.drift.moved else "the kept marks"
    return [
        [drift_answer(result.drift, result.limits, "the kept marks or their errors", moved)],
        _changes(result.drift),
        [now],
        [] if limits is None else [limits],
        [tables.classes_table(result.by_class, {}, MOST_ROWS)],
        [confusion_table(result.confusion)] if len(result.by_class) > 1 else [],
        tables.condition_parts(result.conditions, words, MOST_ROWS),
        result.notes,
    ]


def _without_truth(result: MarkCheckWithoutTruth) -> list[Section]:
    total = counted(sum(result.kept.values()), "mark")
    now = f"On {counted(result.events, 'image')} without truth it keeps {total}"
    rate = result.kept_per_image
    if rate is not None:
        interval = " to ".join(map(rate_text, rate.interval))
        now += f", or {rate_text(rate.value)} per image (95% interval {interval})"
    commonest = sorted(result.kept.items(), key=lambda pair: -pair[1])
    by_class = few([f"{label} {count:,}" for label, count in commonest if count])
    return [
        [drift_answer(result.drift, (), "what can be seen without truth", "the kept marks")],
        _changes(result.drift),
        [f"{now}.", f"By class: {by_class}"] if len(commonest) > 1 and by_class else [f"{now}."],
        result.notes,
    ]


def _changes(drift: Drift) -> Section:
    rows = [
        [change.share, rate_text(change.expected), rate_text(change.now), p_cell(change.p)]
        for change in drift.changes
    ]
    return [TextTable(["what moved", "from", "to", "p"], rows, (0,))] if rows else []
