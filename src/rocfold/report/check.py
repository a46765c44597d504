"""The text summary of a policy checked on new events."""

import numpy as np

from rocfold.core.confusion import axes_of
from rocfold.core.errors import printable
from rocfold.report.text_table import TextTable, confusion_table
from rocfold.results.check import Check

_MOST_ERRORS = 20


def check_text(result: Check) -> str:
    low, high = result.interval
    expected = "" if result.expected_value is None else f"; expected {result.expected_value:.4g}"
    sections = [
        f"{result.events:,} events. {result.functional.name} is {result.value:.4g} "
        f"(95% interval {low:.4g} to {high:.4g}){expected}.",
        confusion_table(result.confusion),
        _errors(result),
    ]
    if result.limits:
        rows = [
            [
                str(own),
                f"{own.value:.4g}",
                " to ".join(f"{end:.3g}" for end in own.interval or ()),
                own.status.replace("-", " "),
            ]
            for own in result.limits
        ]
        sections.append(TextTable(["limit", "now", "95% interval", "status"], rows, (0, 3)))
    return printable("\n\n".join(map(str, sections)))


def _errors(result: Check) -> TextTable:
    confusion, (low, high) = result.confusion, result.error_intervals
    errors, expected = confusion.errors, result.expected_rates
    moved = (
        np.zeros(errors.shape, bool) if expected is None else (expected < low) | (expected > high)
    )
    cells = np.argwhere(axes_of(confusion).wrong & ~np.isnan(errors)).tolist()
    cells.sort(key=lambda cell: (not moved[cell[0], cell[1]], -errors[cell[0], cell[1]]))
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
    return TextTable(
        ["error", "now", "interval for all errors at once", "expected", ""], rows, (0, 4)
    )
