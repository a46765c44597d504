"""Whether a column holds scores or labels, and the source that then describes it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from rocfold.core.axes import Axes
from rocfold.core.labels import (
    Label,
    NameIndex,
    match_key,
    refuse_lookalikes,
    sort_labels,
)
from rocfold.core.systems import CLASS_SCORES, LABELS, SCORE, Source
from rocfold.inputs.columns import UNLIKELY_CLASSES, Column, marks_missing

_MOST_OWN_LABELS = 100


@dataclass(frozen=True)
class Reading:
    """What is known about the systems before their columns are looked at."""

    axes: Axes
    missing_value: Label | None = None
    # Whether a numeric column is a score even if its values happen to be class labels.
    numbers_are_scores: bool = False
    # Whether 0.0 and 1.0 are labels too, where a threshold could also read them.
    wants_labels: bool = False
    # The labels of systems that do not give the classes, by name.
    own_labels: Mapping[str, tuple[Label, ...]] = field(default_factory=dict)

    def of(self, name: object) -> "Reading":
        """The reading for one system, whose own labels stand in for the classes."""
        index = NameIndex(list(self.own_labels)).find(name)
        if index is None:
            return self
        return Reading(Axes.build(list(self.own_labels.values())[index]), self.missing_value)


def form_of(column: Column, reading: Reading) -> str | None:
    """Whether one column holds scores, labels, or neither.

    The majority of the cells decides, so that one bad cell is reported and not obeyed.
    """
    parsed = column.parse(reading.missing_value)
    decisions = NameIndex((*reading.axes.labels, *reading.axes.extra))
    if (
        parsed.text_count == 0
        and len(parsed.values)
        and reading.numbers_are_scores
        and not np.isnan(parsed.values[0])
    ):
        return SCORE
    absent = np.isnan(parsed.values)
    present = parsed.values[~absent] if absent.any() else parsed.values
    if len(present) > parsed.text_count:
        could_be_labels = not reading.numbers_are_scores and (
            parsed.whole or reading.wants_labels or len(reading.axes.library) > 2
        )
        could_be_labels &= decisions.find(present[0]) is not None
        if could_be_labels and all(
            decisions.find(value) is not None for value in np.unique(present)
        ):
            return LABELS
        return SCORE
    coded = column.coded
    counts = np.bincount(coded.codes[coded.codes >= 0], minlength=len(coded.labels))
    counts[[marks_missing(label, reading.missing_value) for label in coded.labels]] = 0
    known = sum(
        count for label, count in zip(coded.labels, counts) if decisions.find(label) is not None
    )
    if known and 2 * known >= counts.sum():
        return LABELS
    return SCORE if len(present) and len(present) == parsed.text_count else None


def named_column(name: str, column: Column, columns: Sequence[str], reading: Reading) -> Source:
    """A column that the user called a system. Text that is often no class is labels of its own."""
    own = reading.of(name)
    parsed = column.parse(reading.missing_value) if own is reading else None
    if parsed is not None and parsed.text_count and np.isnan(parsed.values).all():
        coded, known = column.coded, NameIndex(reading.axes.decisions)
        counts = np.bincount(coded.codes[coded.codes >= 0], minlength=len(coded.labels))
        found = {
            label: count
            for label, count in zip(coded.labels, counts)
            if not marks_missing(label, reading.missing_value)
            and match_key(label) not in UNLIKELY_CLASSES
        }
        foreign = sum(count for label, count in found.items() if known.find(label) is None)
        has_every_class = sum(known.find(label) is not None for label in found) >= len(
            reading.axes.library
        )
        if (
            foreign >= max(2, counts.sum() / 10)
            and not has_every_class
            and 2 <= len(found) <= _MOST_OWN_LABELS
        ):
            refuse_lookalikes(found, column.where)
            return source_of(
                name,
                LABELS,
                columns,
                Reading(Axes.build(sort_labels(found)), reading.missing_value),
            )
    return source_of(name, form_of(column, own) or SCORE, columns, own)


def source_of(name: str, form: str, columns: Sequence[str], reading: Reading) -> Source:
    classes = {SCORE: (), CLASS_SCORES: reading.axes.library, LABELS: reading.axes.decisions}[form]
    has_confusers = form == CLASS_SCORES and classes != reading.axes.labels
    all_classes = reading.axes.labels if has_confusers else ()
    return Source(name, form, classes, tuple(columns), False, reading.missing_value, all_classes)
