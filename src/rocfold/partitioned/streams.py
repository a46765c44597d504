"""Passes over the partitions, each of which reads and checks its events anew."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from rocfold.core.arrays import Cells, Ints
from rocfold.core.axes import Axes
from rocfold.core.errors import InputError
from rocfold.core.events import Events
from rocfold.core.labels import Label
from rocfold.core.systems import Source, System
from rocfold.inputs.loading import load_columns, refuse_missing
from rocfold.inputs.merged_classes import as_merged
from rocfold.inputs.truth import DROP_ADVICE, read_events
from rocfold.partitioned.cluster import later, summed
from rocfold.partitioned.partitions import Partition, Partitions

if TYPE_CHECKING:
    from distributed import Client

Answer = TypeVar("Answer")
# A `dask.delayed` task.
Task = Any


@dataclass(frozen=True, eq=False)
class Block:
    """One partition's usable events, with each system's values.

    `dropped` counts the rows lost to missing values: those without a truth, then by class.
    """

    events: Events
    values: list[Cells]
    dropped: Ints


@dataclass(frozen=True)
class Reader:
    """Turns a partition into the checked events that some systems share.

    `truth` and `weights` name columns. A row that one of the `required` systems lacks is left out
    too, although their values are not kept.
    """

    axes: Axes
    truth: str
    weights: str | None
    sources: tuple[Source, ...]
    drop_missing: bool = False
    missing_value: Label | None = None
    required: tuple[Source, ...] = ()

    @property
    def columns(self) -> list[str]:
        """The columns that it reads."""
        scores = [source.columns[0] for source in self.sources + self.required]
        return [name for name in (self.truth, self.weights, *scores) if name is not None]

    def read(self, partition: Partition) -> Block:
        """Return the partition's usable events, or raise an error that names a bad cell."""
        if not len(partition):
            return self._empty_block()
        # The survey's sample had a cell of every spelling in the whole column, and passed.
        table = partition.table(marks_are_checked=True)
        events = read_events(
            as_merged(table[self.truth], self.axes.merging, self.missing_value),
            labels=self.axes.labels,
            weights=None if self.weights is None else table[self.weights],
            drop_missing=self.drop_missing,
            missing_value=self.missing_value,
        )
        kept = events.usable()
        systems = []
        for source in self.sources + self.required:
            columns = [table[source.columns[0]]]
            system = load_columns(source, columns)
            if not self.drop_missing:
                refuse_missing(system, columns, DROP_ADVICE)
            kept &= ~system.missing
            systems.append(system)
        lost = ~kept if events.weights is None else ~kept & (events.weights > 0)
        dropped = np.bincount(events.codes[lost] + 1, minlength=len(self.axes.labels) + 1)
        values = [system.values for system in systems[: len(self.sources)]]
        if not kept.all():
            events = events.take(kept)
            values = [of_system[kept] for of_system in values]
        return Block(replace(events, axes=self.axes), values, dropped)

    def _empty_block(self) -> Block:
        weights = None if self.weights is None else np.empty(0)
        return Block(
            events=Events(self.axes, np.empty(0, np.int8), weights),
            values=[np.empty(0) for _ in self.sources],
            dropped=np.zeros(len(self.axes.labels) + 1, int),
        )


@dataclass(frozen=True)
class Stream:
    """Some systems' events, which every pass reads anew, so that no worker has to keep them.

    `samples` holds a sample of each system's values.
    """

    client: "Client"
    partitions: Partitions
    reader: Reader
    samples: Sequence[System]

    def each(self, function: Callable[[Block], object]) -> list[Task]:
        """Return a task for each partition, which applies the function to its block."""
        on_partition = functools.partial(_on_block, function, self.reader)
        return [later(on_partition, task) for task in self.partitions.load(self.reader.columns)]

    def total(self, function: Callable[[Block], Answer], add: Callable[..., Answer]) -> Answer:
        """Return the function's answers for all the blocks, combined by `add`."""
        answer: Answer = summed(self.client, self.each(function), add)
        return answer

    def only(self, indices: Sequence[int], same_rows: bool = False) -> "Stream":
        """Return the stream of some systems. With `same_rows`, the others' gaps still count."""
        reader = replace(
            self.reader,
            sources=tuple(self.reader.sources[index] for index in indices),
            required=self.reader.sources if same_rows and self.reader.drop_missing else (),
        )
        return replace(self, reader=reader, samples=[self.samples[index] for index in indices])


def _on_block(function: Callable[[Block], Answer], reader: Reader, partition: Partition) -> Answer:
    return function(reader.read(partition))


def not_on_dask(what: str) -> InputError:
    """Return the error for something that only runs in memory."""
    return InputError(
        f"{what} does not run on Dask. Do without it, or read the events into memory: for a "
        "folder, with `scheduler=` none."
    )
