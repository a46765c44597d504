"""The text summary of a policy checked on new events."""

import textwrap
from collections.abc import Sequence

import numpy as np

from rocfold.core.confusion import axes_of
from rocfold.core.errors import printable
from rocfold.core.labels import Label
from rocfold.monitoring.drift import CLASS_MIX, ERRORS, SCORES, Drift
from rocfold.points.figures import BROKEN, Estimate, LimitResult
from rocfold.report.conditions import condition_parts
from rocfold.report.diagnostics import accuracy_parts, cost_sentence
from rocfold.report.summary import parts_text
from rocfold.report.text_table import TextTable, confusion_table, limit_cells, percent
from rocfold.results.check import Check, CheckWithoutTruth

# A summary is made of sentences and tables, any of which may be absent.
Part = str | TextTable | None

_WIDTH = 100
_MOST_ERRORS = 6
_MOST_SHARES = 10
_MOST_CHANGES = 6
_MOST_CLASSES_WITH_A_CONFUSION = 6
_SMALLEST_P = 1e-4
_PART_WORDS = {
    CLASS_MIX: "the class mix",
    ERRORS: "the errors within classes",
    SCORES: "the scores within classes",
}


def check_text(result: Check) -> str:
    """Return what the command prints for `check`."""
    return f"{_as_text(check_parts(result))}\n\n{printable(parts_text(field_parts(result)))}"


def field_parts(result: Check) -> list[str | TextTable]:
    """Return the tables of sensitivity and its kin, and the sentence on any detection costs."""
    costs = cost_sentence(result.diagnostics)
    return [*accuracy_parts(result.diagnostics, None), *([costs] if costs else [])]


def text_without_truth(result: CheckWithoutTruth) -> str:
    """Return what the command prints for `check` on events without a truth."""
    return _as_text(parts_without_truth(result))


def check_parts(result: Check) -> list[Part]:
    """Return the summary's parts, with the answer first."""
    low, high = result.interval
    expected = "" if result.expected_value is None else f"; expected {result.expected_value:.4g}"
    is_small = len(result.confusion.labels) <= _MOST_CLASSES_WITH_A_CONFUSION
    return [
        drift_answer(result.drift, result.limits, _in_words(result.drift.tested, "or")),
        _changes(result.drift),
        f"{_count_of_events(result.events)}. {result.functional.name} is {result.value:.4g} "
        f"(95% interval {low:.4g} to {high:.4g}){expected}.{_price(result.price)}",
        limits_table(result.limits),
        *condition_parts(result, result.functional.name, "{:.3g}".format),
        confusion_table(result.confusion) if is_small else None,
        _errors(result),
        *result.notes,
    ]


def parts_without_truth(result: CheckWithoutTruth) -> list[Part]:
    """Return the summary's parts for events without a truth, with the answer first."""
    answer = drift_answer(result.drift, result.limits, "what can be seen without truth")
    mix_note = result.class_mix_note
    if result.drift.moved == (CLASS_MIX,):
        answer += " Without truth, a change of the scores that mimics a new mix looks the same."
    elif result.drift.detected:
        answer += " No class mix explains what is seen."
        if result.class_mix is not None:
            mix_note += " The drift says that they are not, so do not rely on it."
    setting = f"{_count_of_events(result.events)} without truth.{_price(result.price)}"
    if result.review_rate is not None:
        rate = result.review_rate
        setting += f" The review rate is {percent(rate.value)} (95% interval {_span(rate)})."
    if result.limits_needing_truth:
        setting += f" These limits need the truth: {', '.join(result.limits_needing_truth)}."
    class_mix = result.class_mix
    return [
        answer,
        *result.notes,
        _changes(result.drift),
        setting,
        limits_table(result.limits),
        _shares(["decision", "share"], result.decisions, result.expected_decisions),
        None if class_mix is None else _shares(["class", "estimated share"], class_mix, None),
        mix_note,
    ]


def _price(price: float | None) -> str:
    return "" if price is None else f" The mean price is {price:.4g}."


def _count_of_events(count: int) -> str:
    return "1 event" if count == 1 else f"{count:,} events"


def _as_text(parts: Sequence[Part]) -> str:
    texts = [
        textwrap.fill(part, _WIDTH, break_long_words=False, break_on_hyphens=False)
        if isinstance(part, str)
        else str(part)
        for part in parts
        if part is not None
    ]
    return printable("\n\n".join(texts))


def drift_answer(
    drift: Drift, limits: Sequence[LimitResult], tested: str, moved: str | None = None
) -> str:
    """Return the verdict. `tested` and `moved` are the words for what was, and what has."""
    if drift.p is None:
        answer = "Drift cannot be tested."
    elif drift.detected:
        moved = moved or _in_words(drift.moved, "and")
        answer = f"Drift detected in {moved} ({_p_statement(drift.p)})."
    else:
        answer = f"No drift detected in {tested} ({_p_statement(drift.p)})."
    broken = [str(limit) for limit in limits if limit.status == BROKEN]
    return f"{answer} Broken: {', '.join(broken)}." if broken else answer


def _in_words(parts: Sequence[str], conjunction: str) -> str:
    if not parts:
        return "nothing"
    *others, last = [_PART_WORDS[part] for part in parts]
    if ERRORS in parts and SCORES in parts:
        # The last part says "within classes" for both.
        others[-1] = "the errors"
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def _p_statement(p: float) -> str:
    return f"p {p_cell(p)}" if p < _SMALLEST_P else f"p = {p_cell(p)}"


def p_cell(p: float) -> str:
    """Return a p-value for a table."""
    return f"< {_SMALLEST_P}" if p < _SMALLEST_P else f"{p:.2g}"


def _changes(drift: Drift) -> TextTable | None:
    """Return the table of the clearest changes, with as many of each part that moved."""
    if not drift.detected:
        return None
    rows = []
    for part in drift.moved:
        changes = [change for change in drift.changes if change.part == part]
        rows += [
            [
                part.replace("-", " "),
                change.share,
                "rose" if change.now > change.expected else "fell",
                percent(change.expected),
                percent(change.now),
                p_cell(change.p),
            ]
            for change in changes[: _MOST_CHANGES // len(drift.moved)]
        ]
    return TextTable(["what moved", "the share of", "", "from", "to", "p"], rows, (0, 1, 2))


def limits_table(limits: Sequence[LimitResult]) -> TextTable | None:
    """Return how each limit stands on the new events, if there are any limits."""
    if not limits:
        return None
    rows = [[str(limit), *limit_cells(limit)] for limit in limits]
    return TextTable(["limit", "now", "95% interval", "status"], rows, (0, 3))


def _errors(result: Check) -> TextTable:
    """Return the table of the largest errors."""
    confusion = result.confusion
    errors = confusion.errors
    low, high = result.error_intervals
    expected = result.expected_rates
    measured = np.flatnonzero(axes_of(confusion).wrong & ~np.isnan(errors))
    largest = measured[np.argsort(-errors.flat[measured], kind="stable")[:_MOST_ERRORS]]
    rows = [
        [
            f"{confusion.labels[truth]}:{confusion.decisions[decision]}",
            f"{errors[truth, decision]:.2%}",
            f"{low[truth, decision]:.2%} to {high[truth, decision]:.2%}",
            "" if expected is None else _rate_cell(expected[truth, decision]),
        ]
        for truth, decision in zip(*np.unravel_index(largest, errors.shape))
    ]
    title = "error" if len(largest) == len(measured) else "largest errors"
    return TextTable([title, "now", "interval for all errors at once", "expected"], rows, (0,))


def _rate_cell(rate: float) -> str:
    return "" if np.isnan(rate) else f"{rate:.2%}"


def _shares(
    titles: list[str], shares: dict[Label, Estimate], expected: dict[Label, float] | None
) -> TextTable:
    """Return the table of shares in their order, or of the largest if they are many."""
    labels = list(shares)
    if len(labels) > _MOST_SHARES + 1:
        labels = sorted(labels, key=lambda label: -shares[label].value)[:_MOST_SHARES]
    rows = [
        [
            str(label),
            percent(shares[label].value),
            _span(shares[label]),
            "" if expected is None else percent(expected[label]),
        ]
        for label in labels
    ]
    if len(labels) < len(shares):
        rows.append([f"and {len(shares) - len(labels):,} more", "", "", ""])
    return TextTable([*titles, "95% interval", "expected"], rows, (0,))


def _span(share: Estimate) -> str:
    low, high = share.interval
    return "" if np.isnan(low) else f"{percent(low)} to {percent(high)}"
