"""Truth × decision matrices, such as costs, from arrays, nested dicts and frames."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rocfold.core.arguments import float_or_none
from rocfold.core.arrays import Floats
from rocfold.core.axes import REJECT, Axes
from rocfold.core.errors import InputError, listing
from rocfold.core.labels import Label, NameIndex, plain_label
from rocfold.inputs.cells import as_cells
from rocfold.inputs.tables import Frame, frame_names, is_frame

_LARGEST_ENTRY = 1e100

# The name of a row or a column as a user gave it. It is checked when it is matched to the axes.
_Heading = Any


@dataclass(frozen=True, eq=False)
class CostMatrix:
    """A truth × decision matrix, before it is matched to the axes of a confusion.

    `truths` and `decisions` name its rows and columns. Without them it follows the order of the
    axes. `where` is the matrix as a message names it.
    """

    values: Floats
    truths: tuple[_Heading, ...] | None = None
    decisions: tuple[_Heading, ...] | None = None
    where: str = "`costs=`"

    @staticmethod
    def named(
        rows: Sequence[Sequence[object]],
        truths: Sequence[object],
        decisions: Sequence[object],
        where: str,
    ) -> "CostMatrix":
        """Return a matrix with named rows and columns, after checking each entry."""
        values = np.empty((len(truths), len(decisions)))
        for row, truth in enumerate(truths):
            for column, decision in enumerate(decisions):
                entry = rows[row][column]
                cost = float_or_none(entry)
                if cost is None or not 0 <= cost <= _LARGEST_ENTRY:
                    raise InputError(
                        f"{where}, row {truth!r}, column {decision!r}: the entry is {entry!r}. "
                        "It cannot be negative, and must be finite: at most 1e100."
                    )
                values[row, column] = cost
        return CostMatrix(values, truths=tuple(truths), decisions=tuple(decisions), where=where)

    def resolve(self, axes: Axes) -> Floats:
        """Return the entries in the order of the axes, which they must cover exactly."""
        if self.truths is None or self.decisions is None:
            if self.values.shape != axes.shape:
                raise InputError(
                    f"{self.where} has shape {self.values.shape}, but needs {axes.shape}: a row "
                    f"for each of {listing(axes.labels)} and a column for each decision."
                )
            return self.values
        rows = NameIndex(axes.labels).arrange(self.truths, f"{self.where} (its rows)")
        columns = NameIndex(axes.decisions).arrange(
            self.decisions, f"{self.where} (its columns)", among="decisions"
        )
        return self.values[np.ix_(rows, columns)]


def named_decisions(costs: CostMatrix | None, axes: Axes) -> tuple[Label, ...]:
    """Return the decisions in the costs that are no class, and that the axes lack so far.

    In a matrix without names, one column too many is the cost of rejecting.
    """
    if costs is None:
        return ()
    if costs.decisions is None:
        has_spare_column = costs.values.shape == (len(axes.labels), len(axes.decisions) + 1)
        return (REJECT,) if has_spare_column and not axes.extra else ()
    in_costs = NameIndex(costs.decisions)
    if any(in_costs.find(label) is None for label in axes.library):
        # An unknown column is then more likely a misspelt class, which `resolve` will name.
        return ()
    in_axes = NameIndex((*axes.labels, *axes.extra))
    return tuple(plain_label(name) for name in costs.decisions if in_axes.find(name) is None)


def read_matrix(matrix: object, where: str) -> CostMatrix:
    """Return a checked, non-negative matrix from an array, a nested dict or a frame."""
    if isinstance(matrix, CostMatrix):
        return matrix
    if isinstance(matrix, Mapping):
        return _from_nested(matrix, where)
    if is_frame(matrix):
        return _from_frame(matrix, where)
    return _from_array(matrix, where)


def _from_array(matrix: object, where: str) -> CostMatrix:
    cells = np.asarray(matrix, dtype=object)
    if cells.ndim != 2:
        raise InputError(
            f"{where} must be a matrix with truth down and decisions across: an array, a nested "
            f"dict or a frame; got {matrix!r}."
        )
    height, width = cells.shape
    # The positions serve as names only in a message about a bad entry.
    numbered = CostMatrix.named(
        cells.tolist(), truths=range(height), decisions=range(width), where=where
    )
    return CostMatrix(numbered.values, where=where)


def _from_nested(matrix: Mapping[object, object], where: str) -> CostMatrix:
    """Read {truth: {decision: number}}, in which a right decision may be left out."""
    by_truth = {truth: row for truth, row in matrix.items() if isinstance(row, Mapping)}
    if len(by_truth) < len(matrix):
        raise InputError(f"{where} as a dict must be {{truth: {{decision: number}}}}.")
    decisions = list(dict.fromkeys([decision for row in by_truth.values() for decision in row]))
    for truth, row in by_truth.items():
        missing = [decision for decision in decisions if decision not in row and decision != truth]
        if missing:
            raise InputError(
                f"{where} has no entry for truth {truth!r} and decision {missing[0]!r}. "
                "Only a right decision may be left out; it is then 0."
            )
    rows = [[row.get(decision, 0) for decision in decisions] for row in by_truth.values()]
    return CostMatrix.named(rows, truths=list(by_truth), decisions=decisions, where=where)


def _from_frame(frame: Frame, where: str) -> CostMatrix:
    """Read a frame whose true classes are its index, or else its first column."""
    names = frame_names(frame)
    columns = [as_cells(frame[name], where).tolist() for name in names]
    if _first_column_holds_truths(frame, names, first_cell=columns[0][0]):
        rows = list(zip(*columns[1:]))
        return CostMatrix.named(rows, truths=columns[0], decisions=names[1:], where=where)
    rows = list(zip(*columns))
    return CostMatrix.named(rows, truths=list(frame.index), decisions=names, where=where)


def _first_column_holds_truths(frame: Frame, names: list[object], first_cell: object) -> bool:
    if not hasattr(frame, "index"):
        # A Polars or Arrow table has no other place for them.
        return True
    index = list(frame.index)
    has_default_index = index == list(range(len(frame)))
    return (
        has_default_index
        and NameIndex([str(name) for name in names]).find(first_cell) is not None
        # With the classes 0, 1, 2, … the default index is itself the truth.
        and NameIndex(index).find(names[0]) is None
    )
