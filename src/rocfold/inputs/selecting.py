"""A table's systems: those that the user names, or else all, whether it is long or wide."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

from rocfold.core.errors import InputError
from rocfold.core.events import Events
from rocfold.core.systems import LABELS, SCORE, Source
from rocfold.inputs.long.wide_table import WideTable
from rocfold.inputs.name_hints import suggests_decision
from rocfold.inputs.score_tables import Selection, find_systems, pick_systems
from rocfold.inputs.screening.confidence import pairing_of
from rocfold.inputs.screening.outputs import Outputs
from rocfold.inputs.system_forms import Reading, column_source, form_of
from rocfold.inputs.tables import Table


@dataclass(frozen=True)
class Search:
    """What is known of a table before its systems are looked for."""

    # The columns that already have another use.
    taken: Sequence[str]
    reading: Reading
    events: Events
    truth_name: str | None


def select_systems(table: Table, wanted: Sequence[object], search: Search) -> Selection:
    """Return the `wanted` systems, or all that the table has if there are none."""
    if not isinstance(table, WideTable):
        return _picked(table, wanted, search) if wanted else _found(table, search, search.taken)
    taken = [*search.taken, *table.left]
    if wanted:
        specs = [spec for name in wanted for spec in _specs_for(name, table, search, taken)]
        selection = _picked(table, specs, search)
    else:
        selection = _found(table, search, taken)
    selection.sources = table.with_short_names(
        selection.sources, list(search.reading.system_labels)
    )
    selection.left = table.left | {
        name: reason for name, reason in selection.left.items() if name not in table.left
    }
    return selection


def _found(table: Table, search: Search, taken: Sequence[str]) -> Selection:
    return find_systems(table, taken, search.reading, search.events, search.truth_name)


def _specs_for(
    name: object, table: WideTable, search: Search, taken: Sequence[str]
) -> list[object]:
    """Return what a name stands for in a long table: one of its systems, or a column of each."""
    system = table.system_named(name)
    if system is None:
        return table.for_each_system(name)
    others = [column for column in table.names if table.owner(column) != system]
    return list(_found(table, search, [*taken, *others]).sources)


def _picked(table: Table, wanted: Sequence[object], search: Search) -> Selection:
    """Return the named systems, with a warning of any that seems to be a label's confidence."""
    selection = pick_systems(table, wanted, search.taken, search.reading)
    scores = [source for source in selection.sources if source.form == SCORE]
    if not scores or len(search.events.axes.library) > 2:
        return selection
    labels = [Outputs.of(source, table, search.events) for source in _labels_in(table, search)]
    for source in scores:
        score = Outputs.of(source, table, search.events)
        pairing = pairing_of(score, labels)
        if pairing is not None and pairing.is_plain:
            selection.doubts.append(pairing.doubt(score))
    return selection


def _labels_in(table: Table, search: Search) -> list[Source]:
    """Return the columns that are named like predicted labels, and hold labels."""
    names = [name for name in table.names if suggests_decision(name) and name not in search.taken]
    as_labels = replace(search.reading, numbers_are_scores=False, wants_labels=True)
    sources = []
    for name in names:
        # A column that the user has not named must not stop the run.
        with contextlib.suppress(InputError):
            column = table[name]
            if column.why_no_system is None and form_of(column, as_labels) == LABELS:
                search.events.require_length(len(column.coded.codes), column.where)
                sources.append(column_source(name, LABELS, column, [name], search.reading))
    return sources
