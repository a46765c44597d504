"""Tables of text, for the terminal and for the page, and the figures in their cells."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rocfold.core.confusion import Confusion, axes_of
from rocfold.points.figures import LimitResult

MOST_CLASSES_IN_A_GRID = 12
_MOST_CLASSES_WITH_RATES = 6
_ERRORS_LISTED = 10


@dataclass(frozen=True)
class TextTable:
    """Rows of cells under a header. The columns that are not `text_columns` hold figures."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: Sequence[int] = ()

    @property
    def filled(self) -> list[int]:
        """The columns to show: one with nothing in it is left out."""
        return [index for index in range(len(self.header)) if any(row[index] for row in self.rows)]

    def __str__(self) -> str:
        if not self.rows:
            # Only a list of errors is ever empty.
            return "no errors"
        columns = [self._padded_column(index) for index in self.filled]
        return "\n".join("  ".join(cells).rstrip() for cells in zip(*columns))

    def _padded_column(self, index: int) -> list[str]:
        """Return a column's title, rule and cells, all of one width on the screen."""
        from rich.cells import cell_len

        title, *cells = [row[index] for row in (self.header, *self.rows)]
        width = max(map(cell_len, [title, *cells]))
        padded = []
        for cell in [title, "─" * width, *cells]:
            padding = " " * (width - cell_len(cell))
            padded.append(cell + padding if index in self.text_columns else padding + cell)
        return padded


def count_text(count: float) -> str:
    """Return a count, which need not be whole if the events have weights."""
    return f"{count:,.0f}" if float(count).is_integer() else f"{count:.5g}"


def percent(share: float) -> str:
    """Return a share with enough digits that it does not read as none, or as all."""
    if np.isnan(share):
        return "undefined"
    from_an_end = min(share, 1 - share)
    decimals = 1
    if 1e-12 < from_an_end < 0.002:
        decimals = -int(np.floor(np.log10(from_an_end))) - 1
    return f"{share:.{decimals}%}"


def commonest_errors(confusion: Confusion, most: int) -> list[tuple[int, int]]:
    """Return the (truth, decision) of up to `most` errors that occur, the commonest first."""
    errors = confusion.counts * axes_of(confusion).wrong
    worst = np.argsort(-errors, axis=None, kind="stable")[:most]
    return [divmod(int(cell), errors.shape[1]) for cell in worst if errors.flat[cell] > 0]


def confusion_table(confusion: Confusion) -> TextTable:
    """Return the whole confusion, or its commonest errors if it has many classes."""
    labels = confusion.labels
    if len(labels) > MOST_CLASSES_IN_A_GRID:
        return _errors_table(confusion)

    def cell(count: float, rate: float) -> str:
        if np.isnan(rate) or len(labels) > _MOST_CLASSES_WITH_RATES:
            return count_text(count)
        return f"{count_text(count)} ({percent(rate)})"

    rows = [
        [str(label), *map(cell, counts, rates)]
        for label, counts, rates in zip(labels, confusion.counts, confusion.rates)
    ]
    return TextTable(["truth \\ decision", *map(str, confusion.decisions)], rows, (0,))


def _errors_table(confusion: Confusion) -> TextTable:
    rates = confusion.rates
    rows = [
        [
            str(confusion.labels[truth]),
            str(confusion.decisions[decision]),
            count_text(confusion.counts[truth, decision]),
            percent(rates[truth, decision]),
        ]
        for truth, decision in commonest_errors(confusion, _ERRORS_LISTED)
    ]
    return TextTable(["truth", "decision", "commonest errors", "of the class"], rows, (0, 1))


def limit_cells(limit: LimitResult) -> list[str]:
    """Return a limit's value, interval and status on events that the policy had not seen."""
    status = limit.status.replace("-", " ")
    if np.isnan(limit.value):
        return ["undefined", "", status]
    interval = " to ".join(f"{end:.3g}" for end in limit.interval or ())
    return [f"{limit.value:.4g}", interval, status]
