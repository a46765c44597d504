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
from rocfold.inputs.tables import is_frame


@dataclass(frozen=True, eq=False)
class CostMatrix:
    """A truth × decision matrix. Without names it follows the order of the axes."""

    values: Floats
    truths: tuple[Any, ...] | None = None
    decisions: tuple[Any, ...] | None = None
    where: str = "`costs=`"

    @staticmethod
    def named(
        rows: Sequence[Sequence[Any]], truths: Sequence[Any], decisions: Sequence[Any], where: str
    ) -> "CostMatrix":
        values = np.empty((len(truths), len(decisions)))
        for (row, column), _ in np.ndenumerate(values):
            cost = float_or_none(rows[row][column])
            if cost is None or not 0 <= cost <= 1e100:
                raise InputError(
                    f"{where}, row {truths[row]!r}, column {decisions[column]!r}: the entry is "
                    f"{rows[row][column]!r}. It cannot be negative, and must be finite: "
                    "at most 1e100."
                )
            values[row, column] = cost
        return CostMatrix(values, tuple(truths), tuple(decisions), where)

    def resolve(self, axes: Axes) -> Floats:
        if self.truths is None or self.decisions is None:
            if self.values.shape != axes.shape:
                raise InputError(
                    f"{self.where} has shape {self.values.shape}, but needs {axes.shape}: a row "
                    f"for each of {listing(axes.labels)} and a column for each decision."
                )
            return self.values
        rows = NameIndex(axes.labels).arrange(self.truths, f"{self.where} (its rows)")
        columns = NameIndex(axes.decisions).arrange(
            self.decisions, f"{self.where} (its columns)", "decisions"
        )
        return self.values[np.ix_(rows, columns)]


def named_decisions(costs: CostMatrix | None, axes: Axes) -> tuple[Label, ...]:
    """The decisions in the costs that are no class, and that the axes lack so far."""
    if costs is None:
        return ()
    if costs.decisions is None:
        one_more = costs.values.shape == (len(axes.labels), len(axes.decisions) + 1)
        return (REJECT,) if one_more and not axes.extra else ()
    known, given = NameIndex((*axes.labels, *axes.extra)), NameIndex(costs.decisions)
    if any(given.find(label) is None for label in axes.library):
        # More likely a misspelt class, which `resolve` will name.
        return ()
    return tuple(plain_label(name) for name in costs.decisions if known.find(name) is None)


def read_matrix(matrix: Any, where: str) -> CostMatrix:
    """A non-negative truth × decision matrix given as an array, a nested dict or a frame."""
    if isinstance(matrix, CostMatrix):
        return matrix
    if isinstance(matrix, Mapping):
        return _from_nested(matrix, where)
    if is_frame(matrix):
        return _from_frame(matrix, where)
    cells = np.asarray(matrix, dtype=object)
    if cells.ndim != 2:
        raise InputError(
            f"{where} must be a matrix with truth down and decisions across: an array, a nested "
            f"dict or a frame; got {matrix!r}."
        )
    rows, columns = map(range, cells.shape)
    return CostMatrix(CostMatrix.named(cells.tolist(), rows, columns, where).values, where=where)


def _from_nested(matrix: Mapping[Any, Any], where: str) -> CostMatrix:
    if not all(isinstance(row, Mapping) for row in matrix.values()):
        raise InputError(f"{where} as a dict must be {{truth: {{decision: number}}}}.")
    decisions = list(dict.fromkeys([name for row in matrix.values() for name in row]))
    for truth, row in matrix.items():
        missing = [name for name in decisions if name not in row and name != truth]
        if missing:
            raise InputError(
                f"{where} has no entry for truth {truth!r} and decision {missing[0]!r}. "
                "Only a right decision may be left out; it is then 0."
            )
    rows = [[row.get(name, 0) for name in decisions] for row in matrix.values()]
    return CostMatrix.named(rows, list(matrix), decisions, where)


def _from_frame(frame: Any, where: str) -> CostMatrix:
    names = list(frame.columns)
    columns = [list(frame[name]) for name in names]
    first_names_the_rows = NameIndex([str(name) for name in names]).find(columns[0][0]) is not None
    if not hasattr(frame, "index") or (
        list(frame.index) == list(range(len(frame)))
        and first_names_the_rows
        and NameIndex(list(frame.index)).find(names[0]) is None
    ):
        return CostMatrix.named(list(zip(*columns[1:])), columns[0], names[1:], where)
    return CostMatrix.named(list(zip(*columns)), list(frame.index), names, where)
