"""A would-be system's outputs, for looking at before it is known to be one."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rocfold.core.arrays import Cells, Floats, Ints, Mask
from rocfold.core.events import Events
from rocfold.core.labels import NameIndex
from rocfold.core.systems import LABELS, SCORE, Source
from rocfold.inputs.columns import Column
from rocfold.inputs.tables import Table
from rocfold.runtime.caching import cached_property

# Some rows of a table: a sample of them, or `slice(None)` for all.
Rows = Ints | slice

_SAMPLED_ROWS = 200


@dataclass(frozen=True, eq=False)
class Outputs:
    """The cells of a source in its table, beside the truth. A bad cell counts as missing."""

    source: Source
    table: Table
    events: Events

    @staticmethod
    def of(source: Source, table: Table, events: Events) -> "Outputs":
        """Return the outputs, after checking that each column has a row for each event."""
        outputs = Outputs(source, table, events)
        for column in outputs.columns:
            events.require_length(len(column.parse(source.missing_value).values), column.where)
        return outputs

    @property
    def name(self) -> str:
        """The system's name, without that of the file that it came from."""
        is_one_column = self.source.columns == (self.source.name,)
        return self.table.original_name(self.source.name) if is_one_column else self.source.name

    @property
    def columns(self) -> list[Column]:
        """The source's columns."""
        return [self.table[name] for name in self.source.columns]

    @cached_property
    def _numbers(self) -> list[Floats]:
        return [column.parse(self.source.missing_value).values for column in self.columns]

    def numbers(self, rows: Rows = slice(None)) -> Floats:
        """Return the first column as numbers, NaN where it has none."""
        return self._numbers[0][rows]

    def matrix(self, rows: Rows) -> Floats:
        """Return all the columns as numbers."""
        return np.column_stack([values[rows] for values in self._numbers])

    @cached_property
    def label_codes(self) -> Ints:
        """The class that each cell of the first column names, or −1 for none."""
        coded = self.columns[0].coded
        classes = self.events.axes.labels
        class_of = dict(zip(classes, classes)) | dict(self.source.merged)
        known = NameIndex(list(class_of))
        codes = [classes.index(name) for name in class_of.values()]
        places = [known.find(label) for label in coded.labels]
        return coded.recode([-1 if place is None else codes[place] for place in places])

    @cached_property
    def holds_labels(self) -> bool:
        """Whether it is labels, even if those are written as 0.0 and 1.0 and so read as a score."""
        if self.source.form != SCORE:
            return self.source.form == LABELS
        sample = self.numbers(sampled_rows(self.events))
        if len(np.unique(sample[~np.isnan(sample)])) > len(self.events.axes.labels):
            return False
        return bool(((self.label_codes >= 0) | np.isnan(self.numbers())).all())

    def decided(self, rows: Rows) -> Ints:
        """Return the class that it would decide without tuning, or −1 for none."""
        axes = self.events.axes
        if self.holds_labels:
            return self.label_codes[rows]
        if self.source.form == SCORE:
            return np.where(self.numbers(rows) >= 0.5, self.positive, 1 - self.positive)
        names = [name for _, name in self.source.merged] or self.source.classes
        codes = np.array([axes.labels.index(label) for label in names])
        return np.asarray(codes[self.matrix(rows).argmax(axis=1)])

    @property
    def positive(self) -> int:
        """The code of the class that a high score points to."""
        axes = self.events.axes
        return 1 if axes.positive is None else axes.labels.index(axes.positive)

    def is_right(self, rows: Rows) -> Mask:
        """Return which events it decides rightly without tuning."""
        return np.asarray(self.decided(rows) == self.events.codes[rows])


def sampled_rows(events: Events) -> Ints:
    """Return a few rows from all over the table."""
    return np.arange(0, len(events), max(1, len(events) // _SAMPLED_ROWS))


def holds_throughout(test: Callable[[Rows], bool], events: Events) -> bool:
    """Return whether the test holds of all the rows. Most fail on a sample, which is quick."""
    return test(sampled_rows(events)) and test(slice(None))


def association(values: Floats, flags: Mask) -> float:
    """Return the correlation of the two in standard errors, or 0 if either never varies."""
    if not len(values) or np.ptp(values) == 0 or flags.all() or not flags.any():
        return 0.0
    return float(np.corrcoef(values, flags)[0, 1]) * math.sqrt(len(values) - 1)


def varies(values: Cells) -> bool:
    """Return whether there are at least two distinct values."""
    return bool(len(values) and (values != values[0]).any())
