"""Weighted counts of truth against decision."""

from typing import Any

import numpy as np

from rocfold.core.arrays import Floats, divide, frozen
from rocfold.core.axes import Axes
from rocfold.core.errors import InputError
from rocfold.core.labels import Label, as_labels
from rocfold.core.tabular import Columns, Tabular


class Confusion(Tabular):
    """Weighted counts. Rows are truth (`labels`); columns are `decisions`."""

    _indexed = True

    def __init__(self, counts: Floats, axes: Axes) -> None:
        self._axes = axes
        self.counts: Floats = frozen(np.array(counts, dtype=np.float64))

    @classmethod
    def from_counts(
        cls, counts: Any, *, labels: Any = None, positive: object = None
    ) -> "Confusion":
        """A confusion from a square array; `labels` defaults to 0, 1, 2, …"""
        array = read_counts(counts, 2)
        return cls(array, square_axes(len(array), labels, positive))

    @property
    def labels(self) -> tuple[Label, ...]:
        return self._axes.labels

    @property
    def decisions(self) -> tuple[Label, ...]:
        return self._axes.decisions

    @property
    def positive(self) -> Label | None:
        return self._axes.positive

    @property
    def rates(self) -> Floats:
        """P(decision | truth). The row of a class without events is NaN."""
        return divide(self.counts, self.counts.sum(axis=1, keepdims=True))

    @property
    def errors(self) -> Floats:
        """The rates with the right decisions set to zero: Oxley's error matrix, transposed."""
        return self.rates * self._axes.wrong

    def to_dict(self) -> dict[str, dict[str, float]]:
        """The counts as {truth: {decision: count}}."""
        return by_name(self._plain_counts, self._axes)

    def plot(self, ax: Any = None) -> Any:
        """Each class's rates as shaded cells, on Matplotlib axes, which are returned."""
        from rocfold.report.figures import plot_confusion

        return plot_confusion(self, ax)

    @property
    def _plain_counts(self) -> Any:
        whole = bool((self.counts == np.floor(self.counts)).all() and self.counts.max() < 2**53)
        return self.counts.astype(np.int64) if whole else self.counts

    def _table(self) -> Columns:
        by_decision = dict(zip(map(str, self.decisions), self._plain_counts.T.tolist()))
        corner = "truth \\ decision" if "truth" in by_decision else "truth"
        return {corner: list(map(str, self.labels)), **by_decision}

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


def by_name(matrix: Any, axes: Axes) -> dict[str, dict[str, Any]]:
    """A truth × decision matrix as nested dicts, with None for an undefined figure."""
    names = [str(decision) for decision in axes.decisions]
    return {
        str(label): {name: None if cell != cell else cell for name, cell in zip(names, row)}
        for label, row in zip(axes.labels, matrix.tolist())
    }


def read_counts(counts: Any, dimensions: int) -> Floats:
    """A user's array whose last two axes are square confusions."""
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


def square_axes(size: int, labels: Any, positive: object) -> Axes:
    classes = tuple(range(size)) if labels is None else as_labels(labels, "`labels=`")
    if len(classes) != size:
        raise InputError(f"`labels=` names {len(classes)} classes, but the counts have {size}.")
    return Axes.build(classes, positive)
