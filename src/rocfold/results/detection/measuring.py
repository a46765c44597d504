"""From the marks that a policy kept on truthed images to its figures."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

from rocfold.core.arrays import Ints
from rocfold.core.axes import Axes
from rocfold.core.confusion import Confusion
from rocfold.core.labels import Label, match_key
from rocfold.core.marks import Marks, Scenes
from rocfold.detectors.goal import FALSE_ALARMS, MarkGoal
from rocfold.detectors.matching import Matched, confusion_counts, counted, match
from rocfold.inference.marks import false_alarm_ratio, value_ratio
from rocfold.inference.unit_ratios import TAIL, UnitRatio
from rocfold.points.figures import (
    BROKEN,
    MET,
    ConditionFigures,
    Estimate,
    LimitResult,
    status_under,
)
from rocfold.results.detection.figures import MarkCounts, MarkHeldOut

_BACKGROUND = "background"


def confusion_axes(labels: tuple[Label, ...], input_files: tuple[Path, ...]) -> Axes:
    """Return the classes and the background, whose name gets brackets if a class has it."""
    background = _BACKGROUND
    while background in map(match_key, labels):
        background = f"({background})"
    return Axes((*labels, background), (*labels, background), input_files=input_files)


@dataclass(frozen=True, eq=False)
class _Ratios:
    value: UnitRatio
    alarms: UnitRatio


@dataclass(frozen=True, eq=False)
class Measuring:
    """How figures are taken on some images. Without a `widening`, they have no intervals."""

    scenes: Scenes
    goal: MarkGoal
    axes: Axes
    widening: float | None
    tail: float = TAIL

    def figures(self, kept: Marks) -> MarkHeldOut:
        """Return all the figures of these marks."""
        matched, confusion = self._outcomes(kept)
        ratios = self._ratios(matched)
        value = self._estimate(ratios.value)
        targets = self.scenes.counted
        by_class = {
            label: self._counts(matched.of_class(code), targets.images[targets.classes == code])
            for code, label in enumerate(self.scenes.labels)
        }
        return MarkHeldOut(
            value=value.value,
            interval=value.interval,
            confusion=confusion,
            limits=self._limits(ratios.alarms),
            conditions=self._conditions(kept, ratios),
            overall=self._counts(matched, targets.images),
            by_class=by_class,
        )

    def _outcomes(self, kept: Marks) -> tuple[Matched, Confusion]:
        matching = match(self.scenes.targets, kept, self.scenes.iou)
        counts = confusion_counts(self.scenes, kept, matching)
        return counted(kept, matching), Confusion(counts, self.axes)

    def _ratios(self, matched: Matched) -> _Ratios:
        value = value_ratio(matched, self.scenes, self.goal)
        return _Ratios(value, false_alarm_ratio(matched, self.scenes))

    def _estimate(self, ratio: UnitRatio) -> Estimate:
        if self.widening is None:
            return Estimate(ratio.value, (math.nan, math.nan))
        return ratio.estimate(self.widening, self.tail)

    def _counts(self, matched: Matched, images_of_targets: Ints) -> MarkCounts:
        scenes = self.scenes
        hits = scenes.by_unit(matched.images, matched.is_hit)
        marks = scenes.by_unit(matched.images)
        targets = scenes.by_unit(images_of_targets)
        hit_count = int(hits.sum())
        alarm_rate = UnitRatio(marks - hits, scenes.unit_areas, is_share=False)
        return MarkCounts(
            hits=hit_count,
            misses=len(images_of_targets) - hit_count,
            false_alarms=len(matched) - hit_count,
            found=self._estimate(UnitRatio(hits, targets, is_share=True)),
            precision=self._estimate(UnitRatio(hits, marks, is_share=True)),
            false_alarm_rate=self._estimate(alarm_rate),
        )

    def _limits(self, alarms: UnitRatio) -> tuple[LimitResult, ...]:
        limit = self.goal.limit
        budget = self.goal.budget(self.scenes.area)
        if limit is None or budget is None:
            return ()
        rate = self._estimate(alarms)
        if self.widening is None:
            status = MET if alarms.cases.sum() <= budget else BROKEN
            return (LimitResult(FALSE_ALARMS, "min", limit, rate.value, status),)
        status = status_under(limit, rate.interval)
        return (LimitResult(FALSE_ALARMS, "min", limit, rate.value, status, rate.interval),)

    def _conditions(self, kept: Marks, whole: _Ratios) -> list[ConditionFigures] | None:
        """Return each condition's figures. Their intervals share one risk, so all hold at once."""
        conditions = self.scenes.conditions
        if conditions is None:
            return None
        figures = []
        for code in range(len(conditions.table)):
            is_in = conditions.codes == code
            within = replace(
                self, scenes=self.scenes.only(is_in), tail=self.tail / len(conditions.table)
            )
            figures.append(within.as_condition(kept.on(is_in), conditions.table.named(code), whole))
        return figures

    def as_condition(
        self, kept: Marks, condition: dict[str, Label], whole: _Ratios
    ) -> ConditionFigures:
        """Return the figures of these marks, as those of a condition that all the images are in.

        So few images may lack the rare bad one by luck, so they borrow it from the `whole`.
        """
        matched, confusion = self._outcomes(kept)
        own = self._ratios(matched)
        value = self._estimate(own.value.as_part_of(whole.value))
        return ConditionFigures(
            value=value.value,
            interval=value.interval,
            condition=condition,
            events=self.scenes.image_count,
            confusion=confusion,
            limits=self._limits(own.alarms.as_part_of(whole.alarms)),
        )
