"""The conditions as rows of a result's table."""

import math
from collections.abc import Sequence

from rocfold.core.conditions import in_words
from rocfold.points.figures import ConditionFigures
from rocfold.points.operating_point import OperatingPoint

# A larger confusion is left to the JSON.
_MOST_CELLS = 200


def condition_rows(conditions: Sequence[ConditionFigures], value: str) -> list[dict[str, object]]:
    """Return a row for each condition, with its value in the column of that name."""
    rows = []
    for figures in conditions:
        row: dict[str, object] = {
            "condition": in_words(figures.condition),
            "events": figures.events,
        }
        row[value] = figures.value
        if not math.isnan(figures.interval[0]):
            row[f"{value}_low"], row[f"{value}_high"] = figures.interval
        for limit in figures.limits:
            row[str(limit)] = limit.value
            if limit.interval is not None:
                row[f"{limit} low"], row[f"{limit} high"] = limit.interval
        confusion = figures.confusion
        if confusion.counts.size <= _MOST_CELLS:
            for label, counts in zip(confusion.labels, confusion.counts.tolist()):
                for decision, count in zip(confusion.decisions, counts):
                    row[f"{label} as {decision}"] = count
        rows.append(row)
    return rows


def rows_under(name: str, key: str, point: OperatingPoint) -> list[dict[str, object]]:
    """Return the rows of a point's conditions, held out if it has those. `key` names a row."""
    if point.held_out is None:
        rows = condition_rows(point.conditions or (), "value")
    else:
        rows = condition_rows(point.held_out.conditions or (), "held_out")
    return [{key: f"{name} in {row['condition']}", **row} for row in rows]
