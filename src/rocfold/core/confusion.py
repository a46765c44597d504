"""Weighted counts of truth against decision."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rocfold.core.aliases import LabelsLike, PlotAxes
from rocfold.core.arrays import Cells, Floats, divide, frozen
from rocfold.core.axes import Axes
from rocfold.core.errors import InputError
from rocfold.core.labels import Label, as_labels
from rocfold.core.tabular import Columns, Tabular

_LARGEST_EXACT_COUNT = 2**53


class Confusion(Tabular):
    r"""A confusion matrix: how many events of each class got each decision.

    Rows are the true classes and columns are the decisions. Make one with `rf.confusion` or
    `Confusion.from_counts`. Its table has the counts.

    Attributes
    ----------
    counts : numpy.ndarray
        The number of events in each cell, or with weights their total weight.

    Examples
    --------
    >>> import rocfold as rf
    >>> confusion = rf.Confusion.from_counts([[40, 10], [5, 45]], labels=["clutter", "target"])
    >>> confusion
    truth \ decision  clutter  target
    clutter                40      10
    target                  5      45
    >>> confusion.rates
    array([[0.8, 0.2],
           [0.1, 0.9]])
    """

    _indexed = True

    def __init__(self, counts: Floats, axes: Axes) -> None:
        self._axes = axes
        self.counts: Floats = frozen(np.array(counts, dtype=np.float64))

    @classmethod
    def from_counts(
        cls, counts: ArrayLike, *, labels: LabelsLike | None = None, positive: object = None
    ) -> "Confusion":
        """Return the confusion matrix that has these counts.

        Parameters
        ----------
        counts
            A square array, with truth down and decisions across.
        labels
            The classes, in the order of the rows. The default is 0, 1, 2, …
        positive
            The positive one of two classes.

        Returns
        -------
        Confusion
            The counts with their labels.

        Raises
        ------
        InputError
            If the array is not square, a count is negative or not finite, or the number of labels
            is wrong.
        """
        array = read_counts(counts, dimensions=2)
        return cls(array, square_axes(len(array), labels, positive))

    @property
    def labels(self) -> tuple[Label, ...]:
        """The true classes, in the order of the rows."""
        return self._axes.labels

    @property
    def decisions(self) -> tuple[Label, ...]:
        """The decisions, in the order of the columns."""
        return self._axes.decisions

    @property
    def positive(self) -> Label | None:
        """The positive class, if there are two classes and it is known."""
        return self._axes.positive

    @property
    def rates(self) -> Floats:
        """The share of each class that gets each decision. A class without events has NaN."""
        return divide(self.counts, self.counts.sum(axis=1, keepdims=True))

    @property
    def errors(self) -> Floats:
        """The rates with the right decisions set to zero. Oxley's error matrix is its transpose."""
        return self.rates * self._axes.wrong

    def to_dict(self) -> dict[str, dict[str, float]]:
        """Return the counts as {truth: {decision: count}}."""
        return by_name(self._plain_counts, self._axes)

    def plot(self, ax: PlotAxes | None = None) -> PlotAxes:
        """Draw each class's rates as shaded cells.

        Parameters
        ----------
        ax
            The Matplotlib axes to draw on. By default a new figure is made.

        Returns
        -------
        matplotlib.axes.Axes
            The axes that were drawn on.
        """
        from rocfold.report.figures import plot_confusion

        return plot_confusion(self, ax)

    @property
    def _plain_counts(self) -> Cells:
        """The counts as integers if they all are, so that they print without a decimal point."""
        are_whole = (self.counts == np.floor(self.counts)).all()
        if are_whole and self.counts.max() < _LARGEST_EXACT_COUNT:
            return self.counts.astype(np.int64)
        return self.counts

    def _table(self) -> Columns:
        by_decision = dict(zip(map(str, self.decisions), self._plain_counts.T.tolist()))
        corner = "truth \\ decision" if "truth" in by_decision else "truth"
        return {corner: list(map(str, self.labels)), **by_decision}

    def _input_files(self) -> tuple[Path, ...]:
        return self._axes.input_files

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Confusion)
            and (self.labels, self.decisions) == (other.labels, other.decisions)
            and np.array_equal(self.counts, other.counts)
        )

    def __hash__(self) -> int:
        return hash((self.labels, self.decisions, self.counts.tobytes()))

    def __repr__(self) -> str:
        rows = [["truth \\ decision", *map(str, self.decisions)]]
        for label, counts in zip(self.labels, self.counts):
            rows.append([str(label), *(f"{count:.10g}" for count in counts)])
        widths = [max(map(len, column)) for column in zip(*rows)]
        return "\n".join(
            "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])])
            for row in rows
        )


def axes_of(confusion: Confusion) -> Axes:
    """Return the confusion's axes, which are not part of the public interface."""
    return confusion._axes  # noqa: SLF001


def by_name(matrix: Cells, axes: Axes) -> dict[str, dict[str, Any]]:
    """Return a truth × decision matrix as nested dicts, with None for an undefined figure."""
    names = [str(decision) for decision in axes.decisions]
    return {
        str(label): {name: None if math.isnan(cell) else cell for name, cell in zip(names, row)}
        for label, row in zip(axes.labels, matrix.tolist())
    }


def read_counts(counts: object, dimensions: int) -> Floats:
    """Return a user's counts as an array whose last two axes are square confusions."""
    try:
        array = np.array(counts, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError("Confusion counts must be an array of numbers.") from None
    shape = "(K, N, N)" if dimensions == 3 else "(N, N)"
    if array.ndim != dimensions or not array.size or not 2 <= array.shape[-1] == array.shape[-2]:
        raise InputError(f"Confusion counts need shape {shape} with N ≥ 2; got {array.shape}.")
    if not (np.isfinite(array) & (array >= 0)).all():
        raise InputError("Confusion counts must be finite and not negative.")
    return array


def square_axes(size: int, labels: object, positive: object) -> Axes:
    """Return the axes of `size` classes that are also the decisions; by default 0, 1, 2, …"""
    classes = tuple(range(size)) if labels is None else as_labels(labels, "`labels=`")
    if len(classes) != size:
        raise InputError(f"`labels=` names {len(classes)} classes, but the counts have {size}.")
    return Axes.build(classes, positive)
