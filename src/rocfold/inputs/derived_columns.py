"""Columns that are made from others, whose messages still name the cell in the user's own data."""

from dataclasses import replace

import numpy as np

from rocfold.core.arrays import Ints
from rocfold.core.labels import Label
from rocfold.inputs.coding import Coded
from rocfold.inputs.columns import ArrayColumn, Column
from rocfold.inputs.parsing import Numbers
from rocfold.runtime.caching import cached_property


class LabelColumn(Column):
    """Labels that were worked out row by row from the column `origin`, and perhaps from others."""

    def __init__(self, coded: Coded, origin: Column) -> None:
        super().__init__(origin.where)
        self._coded = coded
        self._origin = origin

    @property
    def coded(self) -> Coded:
        return self._coded

    def at(self, row: int) -> str:
        return self._origin.at(row)

    def parse(self, missing_value: Label | None = None) -> Numbers:
        # The code −1 picks the last entry.
        cells = np.array([*self._coded.labels, None], dtype=object)[self._coded.codes]
        return ArrayColumn(cells, self.where).parse(missing_value)


class PickedRows(Column):
    """Some rows of another column, in any order. Row −1 is a missing cell, named as `absent`."""

    def __init__(self, column: Column, rows: Ints, absent: str = "") -> None:
        super().__init__(column.where)
        self._column = column
        self._rows = rows
        self._absent = absent

    @property
    def why_no_system(self) -> str | None:
        return self._column.why_no_system

    def at(self, row: int) -> str:
        if self._rows[row] < 0:
            return f"{self.where}, {self._absent}"
        return self._column.at(int(self._rows[row]))

    @cached_property
    def coded(self) -> Coded:
        whole = self._column.coded
        picked = Coded(whole.labels, np.where(self._rows < 0, -1, whole.codes[self._rows]))
        is_present = picked.label_counts() > 0
        labels = tuple(label for label, present in zip(whole.labels, is_present) if present)
        return Coded(labels, picked.recode((np.cumsum(is_present) - 1).tolist()))

    def parse(self, missing_value: Label | None = None) -> Numbers:
        whole = self._column.parse(missing_value)
        values = np.where(self._rows < 0, np.nan, whole.values[self._rows])
        if whole.first_text is None and whole.first_inexact is None:
            return replace(whole, values=values)
        # Which of these rows are at fault shows only in their own cells.
        cells = LabelColumn(self.coded, self).parse(missing_value)
        if cells.first_text is not None and not np.isnan(values[cells.first_text[0]]):
            return replace(cells, values=values, first_text=None, text_count=0)
        return replace(cells, values=values)
