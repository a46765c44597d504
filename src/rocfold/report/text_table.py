"""A table of text, for the terminal and for the page."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rocfold.core.confusion import Confusion, axes_of

MOST_CLASSES_IN_A_GRID = 12


@dataclass(frozen=True)
class TextTable:
    """The columns that are not `text_columns` hold figures. One with nothing in it is left out."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: Sequence[int]

    @property
    def filled(self) -> list[int]:
        return [index for index in range(len(self.header)) if any(row[index] for row in self.rows)]

    def __str__(self) -> str:
        from rich.cells import cell_len

        lines = [""] * (len(self.rows) + 2)
        for index in self.filled:
            cells = [row[index] for row in (self.header, *self.rows)]
            width, is_text = max(map(cell_len, cells)), index in self.text_columns
            for line, cell in enumerate([cells[0], "─" * width, *cells[1:]]):
                padding = " " * (width - cell_len(cell))
                lines[line] += (cell + padding if is_text else padding + cell) + "  "
        return "\n".join(line.rstrip() for line in lines) if self.rows else "no errors"


def count_text(count: float) -> str:
    return f"{count:,.0f}" if float(count).is_integer() else f"{count:.5g}"


def percent(share: float) -> str:
    """With enough digits that a small share does not read as none, or a large one as all."""
    if np.isnan(share):
        return "undefined"
    rest = min(share, 1 - share)
    return f"{share:.{1 if not 1e-12 < rest < 0.002 else -int(np.floor(np.log10(rest))) - 1}%}"


def commonest_errors(confusion: Confusion, most: int) -> list[tuple[int, int]]:
    errors = confusion.counts * axes_of(confusion).wrong
    worst = np.argsort(-errors, axis=None, kind="stable")[:most]
    return [divmod(int(cell), errors.shape[1]) for cell in worst if errors.flat[cell] > 0]


def confusion_table(confusion: Confusion) -> TextTable:
    labels, rates, counts = confusion.labels, confusion.rates, confusion.counts
    if len(labels) > MOST_CLASSES_IN_A_GRID:
        rows = [
            [
                str(labels[t]),
                str(confusion.decisions[d]),
                count_text(counts[t, d]),
                percent(rates[t, d]),
            ]
            for t, d in commonest_errors(confusion, 10)
        ]
        return TextTable(["truth", "decision", "commonest errors", "of the class"], rows, (0, 1))

    def cell(count: float, rate: float) -> str:
        bare = np.isnan(rate) or len(labels) > 6
        return count_text(count) + ("" if bare else f" ({percent(rate)})")

    rows = [[str(label), *map(cell, *own)] for label, *own in zip(labels, counts, rates)]
    return TextTable(["truth \\ decision", *map(str, confusion.decisions)], rows, (0,))
