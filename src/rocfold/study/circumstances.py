"""Under what condition each row was seen, and of which object it is a look."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from rocfold.core.errors import InputError
from rocfold.core.events import Events
from rocfold.core.labels import match_key
from rocfold.inputs.columns import Column
from rocfold.inputs.conditions import read_conditions
from rocfold.inputs.looks import Objects, events_by_object, object_ids
from rocfold.inputs.lookup import column_beside
from rocfold.inputs.truth import DROP_ADVICE, as_column
from rocfold.study.named_columns import Named
from rocfold.study.settings import EventOptions

# Each condition has a confusion of its own, and together they may have this many cells.
_MOST_CELLS = 4_000_000


def with_conditions(events: Events, scores: object, options: EventOptions) -> Events:
    """Return the events with the conditions of `by=`, which may name columns of the `scores`.

    If rows are dropped, one without a condition is made to lack its truth too.
    """
    if not options.by:
        return events
    columns = [
        (named.as_condition, _column(named, named.as_condition.name, scores, "by"))
        for named in options.by
    ]
    advice = None if options.drops_rows else f"Every event needs its condition. {DROP_ADVICE}"
    conditions = read_conditions(columns, options.missing_value, advice)
    events.require_length(len(conditions.codes), columns[0][1].where)
    is_missing = conditions.codes < 0
    if is_missing.all():
        raise InputError("No row has a value in every column of `by=`.")
    classes, decisions = events.axes.shape
    most = _MOST_CELLS // (classes * decisions)
    if len(conditions.table) > max(most, 1):
        raise InputError(
            f"`by=` gives {len(conditions.table):,} conditions; with {classes:,} classes the limit "
            f"is {max(most, 1):,}, since each has a confusion of its own."
        )
    if is_missing.any():
        events = replace(events, codes=np.where(is_missing, np.int8(-1), events.codes))
        conditions = replace(conditions, codes=np.maximum(conditions.codes, 0))
    return replace(events, conditions=conditions)


def as_objects(events: Events, scores: object, looks: Named) -> tuple[Events, Objects]:
    """Return one event for each object of the column `looks`, and which object each row is of."""
    column = _column(looks, looks.text, scores, "looks")
    objects = Objects.of(object_ids(column))
    events.require_length(len(objects.of_row), column.where)
    return events_by_object(events, objects, column), objects


def _column(named: Named, name: str, scores: object, option: str) -> Column:
    if named.cells is None:
        advice = f"Name the right one in `{option}=`."
        if name != named.text:
            advice += " What follows an = is read as the edges of bands."
        column, _ = column_beside(scores, name, advice)
    else:
        column = as_column(named.cells, f"`{option}=`")
    return column


def without_circumstances(
    by_name: Mapping[str, object], options: EventOptions
) -> dict[str, object]:
    """Return a dict of systems without the entries that are conditions, or the looks' objects."""
    taken = set(map(match_key, options.circumstance_names))
    systems = {name: entry for name, entry in by_name.items() if match_key(name) not in taken}
    if by_name and not systems:
        raise InputError("`by=` or `looks=` names every entry of the dict, which leaves no system.")
    return systems
