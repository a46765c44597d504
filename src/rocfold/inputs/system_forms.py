"""Whether a column holds scores or labels, and the source that then describes it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from rocfold.core.arrays import Floats
from rocfold.core.axes import Axes
from rocfold.core.errors import InputError
from rocfold.core.labels import Label, NameIndex, match_key, refuse_lookalikes, sort_labels
from rocfold.core.systems import CLASS_SCORES, LABELS, SCORE, SUM, Source
from rocfold.inputs.columns import UNLIKELY_CLASSES, Column, marks_missing
from rocfold.inputs.parsing import Numbers
from rocfold.inputs.tables import Table

# Text with more distinct values than this is not taken for a system's own labels.
_MOST_OWN_LABELS = 100
# In `system=`, this joins the column of a label to that of its confidence.
WITH_CONFIDENCE = "+"
# A printed probability may be rounded a little above 1.
LARGEST_PROBABILITY = 1.005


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
    system_labels: Mapping[str, tuple[Label, ...]] = field(default_factory=dict)

    @property
    def given_labels(self) -> tuple[Label, ...]:
        """The labels of the data, if the classes were merged from them."""
        return () if self.axes.merging is None else self.axes.merging.labels

    def for_system(self, name: object) -> "Reading":
        """Return the reading for one system, whose own labels stand in for the classes.

        For a system without labels of its own, it is this very object.
        """
        index = NameIndex(list(self.system_labels)).find(name)
        if index is None:
            return self
        labels = list(self.system_labels.values())[index]
        return Reading(Axes.build(labels), self.missing_value)


def form_of(column: Column, reading: Reading) -> str | None:
    """Return what one column holds: SCORE, LABELS, or None for neither.

    The majority of the cells decides, so that one bad cell is reported and not obeyed.
    """
    parsed = column.parse(reading.missing_value)
    known = NameIndex(_distinct(*reading.given_labels, *reading.axes.labels, *reading.axes.extra))
    starts_with_number = len(parsed.values) > 0 and not np.isnan(parsed.values[0])
    if reading.numbers_are_scores and parsed.text_count == 0 and starts_with_number:
        # This settles the usual case without a pass over the column.
        return SCORE
    is_nan = np.isnan(parsed.values)
    numbers = parsed.values[~is_nan] if is_nan.any() else parsed.values
    if len(numbers) > parsed.text_count:
        if _numbers_may_be_labels(parsed, reading) and _are_all_known(numbers, known):
            return LABELS
        return SCORE
    if _is_mostly_known(column, known, reading.missing_value):
        return LABELS
    if len(numbers) > 0 and len(numbers) == parsed.text_count:
        # A tie between numbers and text goes to the numbers.
        return SCORE
    return None


def _distinct(*labels: Label) -> tuple[Label, ...]:
    return tuple(dict.fromkeys(labels))


def _numbers_may_be_labels(parsed: Numbers, reading: Reading) -> bool:
    """Return whether numbers that equal the classes would be read as labels, and not as scores."""
    if reading.numbers_are_scores:
        return False
    return parsed.written_as_integers or reading.wants_labels or len(reading.axes.library) > 2


def _are_all_known(numbers: Floats, known: NameIndex) -> bool:
    # The first number rules out most columns of scores, and spares sorting them.
    if known.find(numbers[0]) is None:
        return False
    return all(known.find(number) is not None for number in np.unique(numbers))


def _is_mostly_known(column: Column, known: NameIndex, missing_value: Label | None) -> bool:
    """Return whether at least half of the cells that are not missing hold a known label."""
    labels = column.coded.labels
    counts = column.coded.label_counts()
    counts[[marks_missing(label, missing_value) for label in labels]] = 0
    known_cells = sum(
        count for label, count in zip(labels, counts) if known.find(label) is not None
    )
    return bool(known_cells > 0 and 2 * known_cells >= counts.sum())


def source_of_column(name: str, column: Column, columns: Sequence[str], reading: Reading) -> Source:
    """Return the source of a column that the user called a system.

    `columns` holds its name in a table, if it came from one. Text that is often no class is taken
    for labels of the system's own. A column of no clear form is taken for scores, so that loading
    it reports the first bad cell.
    """
    system_reading = reading.for_system(name)
    has_declared_labels = system_reading is not reading
    if not has_declared_labels:
        system_labels = _infer_own_labels(column, reading)
        if system_labels is not None:
            system_reading = Reading(Axes.build(system_labels), reading.missing_value)
            return source_of(name, LABELS, columns, system_reading)
    form = form_of(column, system_reading)
    return column_source(name, SCORE if form is None else form, column, columns, system_reading)


def column_source(
    name: str, form: str, column: Column, columns: Sequence[str], reading: Reading
) -> Source:
    """Return the source of one column of this form, whose labels may be those that were merged."""
    is_merged = form == LABELS and _has_given_labels(column, reading)
    if is_merged and _flags_the_positive(column, reading):
        return source_of(name, SCORE, columns, reading)
    return source_of(name, form, columns, reading, is_merged=is_merged)


def confidence_source(
    name: str, table: Table, columns: tuple[str, str], reading: Reading
) -> Source:
    """Return the source of per-class scores that are made from a label and its confidence."""
    label, confidence = (table[column] for column in columns)
    is_merged = _has_given_labels(label, reading)
    source = source_of(name, CLASS_SCORES, columns, reading, is_merged=is_merged)
    whole = whole_of(confidence.parse(reading.missing_value).values)
    return replace(source, confidence_of=whole, all_classes=())


def whole_of(confidences: Floats) -> float:
    """Return what stands for certainty among confidences: 1, or 100 for percentages."""
    known = confidences[~np.isnan(confidences)]
    # One value that is too large is a bad cell, and must not change how the others are read.
    return 100.0 if 2 * np.count_nonzero(known > LARGEST_PROBABILITY) > len(known) else 1.0


def _has_given_labels(column: Column, reading: Reading) -> bool:
    """Return whether a column has the labels that were merged, and not just the new classes."""
    if reading.axes.merging is None:
        return False
    given = NameIndex(reading.given_labels)
    decisions = NameIndex(reading.axes.decisions)
    labels = [label for label in column.coded.labels if given.find(label) is not None]
    is_only_renamed = len(given.names) == len(reading.axes.labels)
    if is_only_renamed and len(labels) == len(column.coded.labels):
        return True
    # A label that stayed a class of its own shows neither.
    return any(decisions.find(label) is None for label in labels)


def _flags_the_positive(column: Column, reading: Reading) -> bool:
    """Return whether a column of 0 and 1 is a detector of the positive class, which is neither."""
    merging = reading.axes.merging
    if merging is None or reading.axes.positive is None:
        return False
    labels = set(map(match_key, column.coded.labels))
    positives = set(map(match_key, merging.members(reading.axes.positive)))
    return labels == {"0", "1"} and labels.isdisjoint(positives)


def _infer_own_labels(column: Column, reading: Reading) -> tuple[Label, ...] | None:
    """Return the labels of a column of text that is not written in the classes, or else None."""
    parsed = column.parse(reading.missing_value)
    if parsed.text_count == 0 or not np.isnan(parsed.values).all():
        return None
    known = NameIndex(_distinct(*reading.given_labels, *reading.axes.decisions))
    counts = column.coded.label_counts()
    count_of = {
        label: count
        for label, count in zip(column.coded.labels, counts)
        if not marks_missing(label, reading.missing_value)
        and match_key(label) not in UNLIKELY_CLASSES
    }
    unknown_cells = sum(count for label, count in count_of.items() if known.find(label) is None)
    known_labels = sum(known.find(label) is not None for label in count_of)
    # Rare unknown labels, or any beside a full set of the classes, are more likely mistakes.
    is_often_unknown = unknown_cells >= max(2, counts.sum() / 10)
    has_every_class = known_labels >= len(reading.axes.library)
    if not is_often_unknown or has_every_class or not 2 <= len(count_of) <= _MOST_OWN_LABELS:
        return None
    refuse_lookalikes(count_of, column.where)
    return sort_labels(count_of)


def source_of(
    name: str, form: str, columns: Sequence[str], reading: Reading, *, is_merged: bool = False
) -> Source:
    """Return the source of a system of this form, which is read from these columns of a table.

    If it `is_merged`, its outputs speak of the labels that were merged into the classes.
    """
    axes = reading.axes
    merged = axes.merging.class_of if is_merged and axes.merging is not None else ()
    if merged and not axes.in_library.all():
        raise InputError(
            f"{name!r} speaks of the labels that `classes=` merges, which cannot be combined with "
            "`confusers=`. Name each confuser by its own label, and leave out `classes=`."
        )
    classes = {SCORE: (), CLASS_SCORES: axes.library, LABELS: axes.decisions}[form]
    has_confusers = form == CLASS_SCORES and classes != axes.labels
    return Source(
        name=name,
        form=form,
        classes=classes,
        columns=tuple(columns),
        missing_value=reading.missing_value,
        all_classes=axes.labels if has_confusers else (),
        merged=merged,
        pooling=SUM if merged and form == CLASS_SCORES else None,
    )
