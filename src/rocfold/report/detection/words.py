"""The sentences about a policy for marks, which the summary, the page and `check` share."""

import math

from rocfold.detectors.goal import MarkGoal
from rocfold.learning.detection.choosing import FUSION, recalibrated_name, shared_name
from rocfold.points.figures import Estimate
from rocfold.report.text_table import percent
from rocfold.report.words import few
from rocfold.results.detection.figures import MarkCounts, MarkPoint
from rocfold.results.detection.result import Detections, asked_of

_NEAR_AN_END = 0.002


def rate_text(rate: float) -> str:
    """Return a rate of false alarms, or a cost."""
    return f"{rate:,.0f}" if 1000 <= abs(rate) < math.inf else f"{rate:.3g}"


def share_interval(share: Estimate) -> str:
    """Return the ends of a share's interval, or nothing if it has none."""
    low, high = share.interval
    if math.isnan(low):
        return ""
    # An end that is as good as none, or all, would take many digits.
    low = 0.0 if low < min(share.value / 10, _NEAR_AN_END) else low
    high = 1.0 if 1 - high < min((1 - share.value) / 10, _NEAR_AN_END) else high
    return f"{percent(low)} to {percent(high)}"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """Return a count with its noun."""
    return f"1 {noun}" if count == 1 else f"{count:,} {plural or noun + 's'}"


class MarkWording:
    """How one goal's values are named and written. `per` is what a rate is divided by."""

    def __init__(self, goal: MarkGoal) -> None:
        self.goal = goal
        self.per = "per image" if goal.area is None else f"per unit of {goal.area}"
        self.measure = {"f1": "F1", "found": "targets found", "cost": f"cost {self.per}"}[goal.name]
        self._is_share = goal.name == "found"

    def value(self, value: float) -> str:
        """Return a value of the goal."""
        if math.isnan(value):
            return "undefined"
        if self.goal.is_f1:
            return f"{value:.3f}"
        return percent(value) if self._is_share else rate_text(value)

    def interval(self, estimate: Estimate) -> str:
        """Return the two ends of a value's interval, or nothing if it has none."""
        if self._is_share or math.isnan(estimate.interval[0]):
            return share_interval(estimate)
        return " to ".join(map(self.value, estimate.interval))

    def amount(self, gain: Estimate) -> str:
        """Return a difference of values with its interval. One of shares is in points."""
        if self._is_share:
            value, low, high = (f"{100 * each:.1f}" for each in (gain.value, *gain.interval))
            return f"{value} points ({low} to {high})"
        value, low, high = map(self.value, (gain.value, *gain.interval))
        return f"{value} ({low} to {high})"

    def outcomes(self, counts: MarkCounts) -> str:
        """Return what is found and at what price, as the end of a sentence."""
        found = percent(counts.found.value)
        alarms = rate_text(counts.false_alarm_rate.value)
        if math.isnan(counts.false_alarm_rate.interval[0]):
            return f"{found} of the targets, with {alarms} false alarms {self.per}"
        of_found = share_interval(counts.found)
        of_alarms = " to ".join(map(rate_text, counts.false_alarm_rate.interval))
        return (
            f"{found} of the targets (95% interval {of_found}), with {alarms} false alarms "
            f"{self.per} ({of_alarms})"
        )

    def goal_text(self) -> str:
        """Return what was optimised."""
        goal = self.goal
        text = "the most targets found"
        if goal.is_f1:
            text = "the best F1, over all the marks and targets together"
        elif goal.costs is not None:
            misses, alarms = (
                " to ".join(dict.fromkeys(f"{end:g}" for end in (each.min(), each.max())))
                for each in (goal.costs.hits, goal.costs.false_alarms)
            )
            text = (
                f"the least cost {self.per}, where a miss costs {misses} and a false alarm {alarms}"
            )
        if goal.limit is not None:
            text += f", with at most {goal.limit:g} false alarms {self.per}"
        return text


def headline(result: Detections) -> str:
    """Return what to deploy."""
    best = result.best
    *others, last = best.policy.systems
    if not best.feasible:
        return "No policy is shown to keep the limit"
    if others:
        return f"Deploy the fusion of {', '.join(others)} and {last}"
    thresholds = "its threshold" if len(result.labels) == 1 else "a threshold for each class"
    alone = "" if result.rival is None else " alone"
    return f"Deploy {last}{alone}, with {thresholds}"


def expectations(result: Detections, words: MarkWording) -> list[str]:
    """Return what the recommended policy will find, and what it will get wrong."""
    best = result.best
    if best.held_out is None:
        return [
            f"On these images it finds {words.outcomes(best.overall)}. Nothing was held out, so "
            "that is optimistic."
        ]
    lines = [f"On new images, expect it to find {words.outcomes(best.held_out.overall)}."]
    if result.functional != "found":
        value = words.value(best.held_out.value)
        lines.append(f"Expect its {words.measure} to be {value} ({words.interval(best.held_out)}).")
    return lines


def about_the_limit(best: MarkPoint, words: MarkWording) -> list[str]:
    """Return how far the limit can be relied on, if there is one."""
    goal = words.goal
    if goal.limit is None or not best.feasible:
        return []
    if goal.risk is not None:
        return [f"The limit holds on new images, with a confidence of about {1 - goal.risk:.4g}."]
    return [
        "The limit holds on these images. On new ones it may be exceeded, unless you ask for a "
        "guarantee."
    ]


def verdict(result: Detections, words: MarkWording) -> str:
    """Return whether fusion helps, as a sentence without its capital letter."""
    gain = result.gain
    if gain is None:
        return "whether fusion helps is not shown, because there are no held-out figures."
    amount = f"{words.amount(gain)} in held-out {words.measure}"
    if result.name != FUSION:
        return f"fusion did worse than {result.name} when the two were tried, so keep that alone."
    rival = f"the best single detector, {result.rival}"
    if result.verdict == "better":
        return f"fusion improves on {rival}, by {amount}."
    if result.verdict == "worse":
        return f"held out, fusion did worse than {rival}: it gains {amount}."
    if gain.interval[0] > 0:
        return f"fusion gains {amount} on {rival}, but by breaking the limit."
    return (
        f"fusion gains {amount} on {rival}, which may be luck. It is recommended because it "
        "usually wins; if one detector is enough, take that one."
    )


def contributions(result: Detections, words: MarkWording) -> list[str]:
    """Return what the fusion would lose without each detector, if that was measured."""
    if not result.contributions:
        return []
    gains = [f"{name} {words.amount(gain)}" for name, gain in result.contributions.items()]
    return [f"What each detector adds to the fusion of the others: {'; '.join(gains)}."]


def about_candidates(result: Detections) -> list[str]:
    """Return what the candidates' names mean."""
    detectors = [name for name in result.curves if name != FUSION]
    is_guaranteed = asked_of(result).goal.risk is not None
    own = "one threshold for all its classes" if is_guaranteed else "the best thresholds as tuned"
    meanings = [f"A detector's own name stands for {own}"]
    if recalibrated_name(detectors[0]) in result.candidates:
        meanings.append('"recalibrated" ones follow the smoothed odds of a hit')
    if shared_name(detectors[0]) in result.candidates:
        meanings.append('"one threshold" is the best that all the classes share')
    lines = [f"{'; '.join(meanings)}."] if len(result.candidates) > 1 else []
    if result.rival is not None:
        about_rival = f"The best single detector, {result.rival}, is the rival of the fusion."
        if result.folds:
            about_rival += (
                " Its held-out figures repeat the choice among the detectors in each fold, so they "
                "may partly be another's."
            )
        lines.append(about_rival)
    return lines


def setting(result: Detections, words: MarkWording) -> list[str]:
    """Return the lines that say what was read, and what was asked."""
    asked = asked_of(result)
    classes = f"{counted(len(result.labels), 'class', 'classes')}: {few(result.labels, 8)}"
    ignored = f" and {asked.ignored_targets:,} ignored" if asked.ignored_targets else ""
    rule = "within a target's radius" if asked.iou is None else f"from an IoU of {asked.iou:g}"
    lines = [
        f"{counted(result.events, 'image')} with {counted(result.targets, 'target')}{ignored}, of "
        f"{classes}",
        f"Goal: {words.goal_text()}. A mark is a hit {rule}.",
    ]
    if result.folds:
        units = (
            "images" if asked.group is None else f"groups ({asked.unit_count:,} by {asked.group})"
        )
        lines.append(f"Held out: {result.folds} folds of whole {units}")
    return lines
