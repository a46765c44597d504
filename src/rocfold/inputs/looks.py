"""From rows that are looks to one event for each object."""

from dataclasses import dataclass, replace

import numpy as np

from rocfold.core.arrays import Cells, Ints
from rocfold.core.errors import InputError
from rocfold.core.events import Events
from rocfold.core.looks import (
    MEAN_OF_LOGS,
    OF_LABELS,
    OF_PROBABILITIES,
    OF_SCORES,
    WAYS,
    Combining,
)
from rocfold.core.systems import (
    CLASS_SCORES,
    LABELS,
    SCORE,
    CombinedSystem,
    Source,
    System,
    are_probabilities,
)
from rocfold.inputs.columns import Column
from rocfold.inputs.lookup import column_beside
from rocfold.runtime.caching import cached_property


@dataclass(frozen=True, eq=False)
class Objects:
    """The object of each row. They are numbered in the order in which they first appear."""

    of_row: Ints
    count: int

    @staticmethod
    def of(ids: Ints) -> "Objects":
        """Return the objects of rows that have these ids."""
        _, first_rows, sorted_codes = np.unique(ids, return_index=True, return_inverse=True)
        return Objects(np.argsort(np.argsort(first_rows))[sorted_codes], len(first_rows))

    @cached_property
    def sizes(self) -> Ints:
        """The number of looks at each object."""
        return np.bincount(self.of_row, minlength=self.count)

    @cached_property
    def first_rows(self) -> Ints:
        """The first row of each object."""
        return np.unique(self.of_row, return_index=True)[1]

    @cached_property
    def place_of_row(self) -> Ints:
        """How many earlier rows are of the same object."""
        order = np.argsort(self.of_row, kind="stable")
        places = np.empty(len(order), np.int64)
        starts = np.cumsum(self.sizes) - self.sizes
        places[order] = np.arange(len(order)) - starts.repeat(self.sizes)
        return places

    def leading_rows(self, events: Events) -> Ints:
        """Return each object's first row with a truth, or else its first row."""
        order = np.lexsort((events.codes < 0, self.of_row))
        return np.asarray(order[np.cumsum(self.sizes) - self.sizes])


def object_ids(column: Column) -> Ints:
    """Return a number for each row, which is the same for the looks of one object."""
    ids = column.coded.codes
    column.refuse_missing(ids < 0, "Say of every look which object it is of.")
    return ids


def objects_in(data: object, name: str, size: int, rows: Ints | None = None) -> Objects:
    """Return the objects of `size` looks in a user's data, which may be just some of its `rows`."""
    advice = "The policy combines the looks at each object, which that column names."
    column, is_one_object = column_beside(data, name, advice)
    if is_one_object:
        return Objects.of(np.zeros(size, np.int64))
    ids = object_ids(column)[slice(None) if rows is None else rows]
    if len(ids) != size:
        raise InputError(f"{name!r} has {len(ids)} rows, but the scores have {size}.")
    return Objects.of(ids)


def events_by_object(events: Events, objects: Objects, column: Column) -> Events:
    """Return one event for each object, all of whose looks must agree on what that is."""
    leading = objects.leading_rows(events)
    conditions = None if events.conditions is None else events.conditions.codes
    for noun, values, advice in (
        ("truths", events.codes, "Correct the truth, or give each object an id of its own."),
        ("weights", events.weights, "Give each of its looks the weight of the object."),
        ("groups", events.groups, "An object must lie within one group."),
        ("conditions", conditions, "Give each of its looks the condition of the object."),
    ):
        if values is None:
            continue
        differs = (values != values[leading][objects.of_row]) & (events.codes >= 0)
        if differs.any():
            row = int(differs.argmax())
            name = column.coded.labels[column.coded.codes[row]]
            raise InputError(
                f"{column.at(row)}: the looks of {name!r} have different {noun}. {advice}"
            )
    return events.take(leading)


def one_for_each_object(codes: Ints, objects: Objects, column: Column) -> Ints:
    """Return, for each look, the one condition that its object's looks have, or −1 for none."""
    known = np.full(objects.count, -1)
    np.maximum.at(known, objects.of_row, codes)
    differs = (codes >= 0) & (codes != known[objects.of_row])
    if differs.any():
        raise InputError(
            f"{column.at(int(differs.argmax()))}: the looks of one object have different "
            "conditions. Give each of its looks the condition of the object."
        )
    return known[objects.of_row]


def combined(source: Source, looks: System, objects: Objects, most: int | None = None) -> System:
    """Return the system's output for each object, from its `most` first looks or from all.

    A missing look is passed over.
    """
    assert source.looks is not None
    is_used = ~looks.missing
    if most is not None:
        is_used[is_used] = Objects(objects.of_row[is_used], objects.count).place_of_row < most
    values: Cells = looks.values[is_used]
    if looks.source.form == LABELS:
        values = np.eye(len(source.classes))[values]
    rows = values[:, None] if source.form == SCORE else values
    by_object = source.looks(rows, objects.of_row[is_used], objects.count)
    return System(source, by_object[:, 0] if source.form == SCORE else by_object)


@dataclass(frozen=True, eq=False)
class Looks:
    """The systems' outputs for each look, and the `objects` that the `column` puts them in.

    Unless it `offers_a_choice`, each system is combined in its usual way alone.
    """

    column: str
    objects: Objects
    systems: list[System]
    offers_a_choice: bool

    def combined(self, most: int | None = None) -> list[System]:
        """Return each system with a row for each object, in every way that suits it."""
        systems: list[System] = []
        for system in self.systems:
            sources = self._sources_for(system)[: None if self.offers_a_choice else 1]
            ways = tuple(combined(source, system, self.objects, most) for source in sources)
            systems.append(CombinedSystem(ways[0].source, ways[0].values, ways))
        return systems

    def _sources_for(self, system: System) -> list[Source]:
        source = system.source
        values = system.values[~system.missing]
        if source.form == LABELS:
            # The shares of the votes are a score for each class.
            kind = OF_LABELS
            source = replace(source, form=CLASS_SCORES)
        elif source.form == SCORE:
            kind = OF_PROBABILITIES if ((values >= 0) & (values <= 1)).all() else OF_SCORES
        else:
            kind = OF_PROBABILITIES if are_probabilities(values) else OF_SCORES
        has_logs = kind != OF_SCORES or (values > 0).all()
        ways = [way for way in WAYS[kind] if has_logs or way != MEAN_OF_LOGS]
        return [replace(source, looks=Combining(self.column, kind, way)) for way in ways]
