"""The text summary of a policy checked on new events."""

import numpy as np

from rocfold.core.confusion import axes_of
from rocfold.core.errors import printable
from rocfold.report.text_table import TextTable, confusion_table, limit_cells
from rocfold.results.check import Check

_MOST_ERRORS = 20


def check_text(result: Check) -> str:
    """Return what the command prints for `check`."""
    low, high = result.interval
    expected = "" if result.expected_value is None else f"; expected {result.expected_value:.4g}"
    parts = [
        f"{result.events:,} events. {result.functional.name} is {result.value:.4g} "
        f"(95% interval {low:.4g} to {high:.4g}){expected}.",
        confusion_table(result.confusion),
        _errors(result),
    ]
    if result.limits:
        rows = [[str(limit), *limit_cells(limit)] for limit in result.limits]
        parts.append(TextTable(["limit", "now", "95% interval", "status"], rows, (0, 3)))
    return printable("\n\n".join(map(str, parts)))


def _errors(result: Check) -> TextTable:
    """Return the table of errors: first those that have moved, and then the largest."""
    confusion = result.confusion
    errors = confusion.errors
    low, high = result.error_intervals
    expected = result.expected_rates
    moved = np.zeros(errors.shape, dtype=bool)
    if expected is not None:
        moved = (expected < low) | (expected > high)
    cells = list(zip(*np.nonzero(axes_of(confusion).wrong & ~np.isnan(errors))))
    cells.sort(key=lambda cell: (not moved[cell], -errors[cell]))
    rows = [
        [
            f"{confusion.labels[truth]}:{confusion.decisions[decision]}",
            f"{errors[truth, decision]:.2%}",
            f"{low[truth, decision]:.2%} to {high[truth, decision]:.2%}",
            "" if expected is None else f"{expected[truth, decision]:.2%}",
            "outside the interval" if moved[truth, decision] else "",
        ]
        for truth, decision in cells[:_MOST_ERRORS]
    ]
    header = ["error", "now", "interval for all errors at once", "expected", ""]
    return TextTable(header, rows, (0, 4))
