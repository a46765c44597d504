"""The tables about a policy for marks, which the summary, the page and `check` share."""

import math
from collections.abc import Mapping, Sequence

from rocfold.core.labels import Label
from rocfold.inference.held_out import keeps_limits
from rocfold.points.figures import BROKEN, ConditionFigures
from rocfold.policies.base import show_number
from rocfold.report.detection.words import MarkWording, rate_text, share_interval
from rocfold.report.text_table import TextTable, percent
from rocfold.results.detection.curve import FrocCurve
from rocfold.results.detection.figures import MarkCounts, MarkPoint
from rocfold.results.detection.result import Detections

_RATES = (0.01, 0.1, 1.0)


def _cut_short(
    header: list[str], rows: list[list[str]], most: int, texts: Sequence[int]
) -> TextTable:
    if len(rows) > most + 1:
        rows = [*rows[:most], [f"and {len(rows) - most:,} more", *[""] * (len(header) - 1)]]
    return TextTable(header, rows, texts)


def candidates_table(result: Detections, words: MarkWording, most: int) -> TextTable:
    """Return each candidate's value, held out and as tuned."""
    is_held_out = result.best.held_out is not None
    rows = []
    # The verdict names the rival, so its row must not be cut off.
    leading = sorted(result.candidates, key=lambda name: name not in (result.name, result.rival))
    shown_first = set(leading[:most])
    for name in sorted(result.candidates, key=lambda name: name not in shown_first):
        point = result.candidates[name]
        unseen = point.held_out
        of_unseen = (
            ["", ""] if unseen is None else [words.value(unseen.value), words.interval(unseen)]
        )
        alarms = rate_text((unseen or point).overall.false_alarm_rate.value)
        remarks = ["best single detector" if name == result.rival else "", _search(point)]
        remark = ", ".join(filter(None, remarks))
        rows.append([name, *of_unseen, alarms, words.value(point.value), remark])
    tuned = "as tuned" if is_held_out else f"{words.measure} as tuned"
    header = ["candidate", words.measure, "95% interval", "false alarms", tuned, ""]
    return _cut_short(header, rows, most, (0, 5))


def _search(point: MarkPoint) -> str:
    if not point.feasible:
        return "limit not shown"
    if not keeps_limits(point):
        return "breaks the limit"
    return "proven best as tuned" if point.optimal else ""


def curves_table(curves: Mapping[str, FrocCurve], title: str, most: int) -> TextTable:
    """Return each curve's log-average miss rate, and what it finds at three rates."""
    rows = []
    for name, curve in curves.items():
        missed = curve.log_average_miss_rate()
        if not math.isnan(missed):
            rows.append([name, f"{missed:.2%}", *map(percent, curve(_RATES))])
    first, *others = _RATES
    header = [
        title,
        "log-average miss rate",
        f"found at {first:g}",
        *(f"at {each:g}" for each in others),
    ]
    return _cut_short(header, rows, most, (0,))


def classes_table(
    by_class: Mapping[Label, MarkCounts], thresholds: Mapping[Label, float], most: int
) -> TextTable:
    """Return the figures of each class that has targets or marks; of many, the largest first."""

    def targets(label: Label) -> int:
        return by_class[label].hits + by_class[label].misses

    labels = [label for label in by_class if targets(label) or by_class[label].false_alarms]
    if len(labels) > most + 1:
        labels.sort(key=targets, reverse=True)
    rows = []
    for label in labels:
        counts = by_class[label]
        rows.append(
            [
                str(label),
                _threshold(thresholds.get(label)),
                f"{targets(label):,}",
                _share(counts.found.value),
                share_interval(counts.found),
                _share(counts.precision.value),
                f"{counts.false_alarms:,}",
            ]
        )
    header = ["class", "threshold", "targets", "found", "95% interval", "precision", "false alarms"]
    return _cut_short(header, rows, most, (0,))


def _threshold(threshold: float | None) -> str:
    if threshold is None:
        return ""
    return "none kept" if math.isinf(threshold) else show_number(threshold)


def _share(share: float) -> str:
    return "–" if math.isnan(share) else percent(share)


def condition_parts(
    conditions: Sequence[ConditionFigures] | None, words: MarkWording, most: int
) -> list[str | TextTable]:
    """Return the finding and the table of the conditions, the largest first if many; or nothing."""
    if not conditions:
        return []
    columns = list(conditions[0].condition)
    header = [*columns, "images", words.measure, "95% interval"]
    if conditions[0].limits:
        header += ["false alarms", "95% interval", ""]
    shown = conditions
    if len(conditions) > most + 1:
        shown = sorted(conditions, key=lambda each: -each.events)
    rows = []
    for each in shown:
        row = [*map(str, each.condition.values()), f"{each.events:,}", words.value(each.value)]
        row.append(words.interval(each))
        for limit in each.limits:
            interval = " to ".join(map(rate_text, limit.interval or ()))
            row += [rate_text(limit.value), interval, "over the limit" * (limit.status == BROKEN)]
        rows.append(row)
    return [*_difference(conditions, words), _cut_short(header, rows, most, range(len(columns)))]


def _difference(conditions: Sequence[ConditionFigures], words: MarkWording) -> list[str]:
    """Return whether any two conditions' intervals, which hold all at once, are apart."""
    intervals: dict[str, list[tuple[float, float] | None]] = {
        words.measure: [each.interval for each in conditions],
        "false alarms": [limit.interval for each in conditions for limit in each.limits],
    }
    is_tested = False
    differing = []
    for figure, of_each in intervals.items():
        known = [ends for ends in of_each if ends is not None and not math.isnan(ends[0])]
        is_tested |= len(known) > 1
        if known and max(low for low, _ in known) > min(high for _, high in known):
            differing.append(figure)
    finding = f"differ in {' and '.join(differing)}" if differing else "are not shown to differ"
    sentence = f"The conditions {finding}. The intervals of a column hold for them all at once."
    return [sentence] if is_tested else []
