"""The conditions as people read them: a table, and what it shows."""

from collections.abc import Callable, Sequence

import numpy as np

from rocfold.core.conditions import in_words
from rocfold.points.figures import BROKEN, ConditionFigures, Difference, HeldOut, LimitResult
from rocfold.points.operating_point import OperatingPoint
from rocfold.report.text_table import TextTable, commonest_errors, percent

MOST_IN_BRIEF = 12
_MOST_ERRORS = 2
# The test is by simulation, which cannot tell far smaller chances apart.
_SMALL_P = 0.01

# Writes a value of the functional.
Writer = Callable[[float], str]


def conditions_of(point: OperatingPoint | HeldOut) -> list[ConditionFigures]:
    """Return a point's conditions, held out if it has those. It is empty without `by=`."""
    if isinstance(point, OperatingPoint) and point.held_out is not None:
        return point.held_out.conditions or []
    return point.conditions or []


def condition_parts(
    point: OperatingPoint | HeldOut, measure: str, write: Writer, most: int = MOST_IN_BRIEF
) -> list[str | TextTable]:
    """Return the finding, the table of at most so many conditions, and its note; or nothing."""
    conditions = conditions_of(point)
    if not conditions:
        return []
    figures = point.held_out if isinstance(point, OperatingPoint) else point
    pooled = figures or point
    table = _table(conditions, _shown(conditions, figures, most), pooled, measure, write)
    if figures is None or figures.difference is None:
        return [
            table,
            "Nothing was held out, so these figures are optimistic and have no intervals.",
        ]
    note = "The intervals of a column hold for all the conditions at once."
    if any(limit.status == BROKEN for each in conditions for limit in each.limits):
        note += " A * is shown to be beyond the limit."
    return [_finding(figures, figures.difference, measure, write), table, note]


def _finding(figures: HeldOut, difference: Difference, measure: str, write: Writer) -> str:
    """Return whether the conditions differ, and which is likely the worst by each figure."""
    conditions = figures.conditions or []
    if len(conditions) == 1:
        return "There is only one condition."
    sentences = [_verdict(difference)]
    # The functional comes first, unless it is undefined in every condition.
    for place, (name, worst) in enumerate(difference.worst.items()):
        (there,) = (each for each in conditions if each.condition == worst)
        if place == 0 and figures.worst_condition is not None:
            figure, value = measure, write(there.value)
        else:
            limit = next(limit for limit in there.limits if limit.name == name)
            figure, value = name, f"{limit.value:.3g}"
        luck = "" if name in difference.figures else ", which may be luck"
        sentences.append(f"The likely worst for {figure} is {in_words(worst)} ({value}){luck}.")
    return " ".join(sentences)


def _verdict(difference: Difference) -> str:
    if difference.p is None:
        return "Whether the conditions differ cannot be tested: too few have independent events."
    p = f"p < {_SMALL_P}" if difference.p < _SMALL_P else f"p = {difference.p:.2g}"
    return f"The conditions {'differ' if difference.detected else 'are not shown to differ'} ({p})."


def _shown(
    conditions: list[ConditionFigures], figures: HeldOut | None, most: int
) -> list[ConditionFigures]:
    """Return all the conditions, or else the worst, those that break a limit, and the largest."""
    worst = (
        [] if figures is None or figures.difference is None else figures.difference.worst.values()
    )

    def interest(index: int) -> tuple[bool, bool, int]:
        each = conditions[index]
        is_broken = any(limit.status == BROKEN for limit in each.limits)
        return each.condition in worst, is_broken, each.events

    leading = sorted(range(len(conditions)), key=interest, reverse=True)[:most]
    return [conditions[index] for index in sorted(leading)]


def _table(
    conditions: Sequence[ConditionFigures],
    shown: Sequence[ConditionFigures],
    pooled: OperatingPoint | HeldOut,
    measure: str,
    write: Writer,
) -> TextTable:
    confusion = pooled.confusion
    limits = conditions[0].limits
    # The limits are the errors that matter most. Without any, the commonest are shown.
    errors = [] if limits else commonest_errors(confusion, _MOST_ERRORS)
    columns = list(conditions[0].condition)
    header = [*columns, "events", measure, "95% interval"]
    for limit in limits:
        header += [limit.name, "95% interval"]
    header += [f"{confusion.labels[truth]}:{confusion.decisions[said]}" for truth, said in errors]
    rows = []
    for each in shown:
        row = [*map(str, each.condition.values()), f"{each.events:,}", write(each.value)]
        row.append("" if np.isnan(each.interval[0]) else " to ".join(map(write, each.interval)))
        for limit in each.limits:
            row += _limit_cells(limit)
        rows.append(row + [percent(each.confusion.rates[cell]) for cell in errors])
    if len(shown) < len(conditions):
        rows.append([f"and {len(conditions) - len(shown):,} more", *[""] * (len(header) - 1)])
    return TextTable(header, rows, text_columns=range(len(columns)))


def _limit_cells(limit: LimitResult) -> list[str]:
    if np.isnan(limit.value):
        return ["undefined", ""]
    interval = " to ".join(f"{end:.2g}" for end in limit.interval or ())
    return [f"{limit.value:.3g}{'*' if limit.status == BROKEN else ''}", interval]
