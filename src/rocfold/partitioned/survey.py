"""A first look at every partition: its classes and a sample, from which the study is set up."""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from rocfold.core.arrays import Ints
from rocfold.core.axes import Axes
from rocfold.core.errors import InputError
from rocfold.core.events import Events
from rocfold.core.labels import Label, plain_label
from rocfold.core.systems import CLASS_SCORES, Source, System
from rocfold.inputs.columns import ArrayColumn
from rocfold.inputs.lookup import load_columns, refuse_missing
from rocfold.inputs.tables import Table
from rocfold.inputs.truth import DROP_ADVICE, MAX_CLASSES, classes_in, read_events
from rocfold.partitioned.cluster import later, summed
from rocfold.partitioned.partitions import Partition, Partitions, gathered
from rocfold.study.preparation import Options, prepare
from rocfold.study.study import Study

_SAMPLED_ROWS, _FEWEST_PER_PARTITION = 100_000, 20
_FEW_VALUES = 100
OPTIONS = {
    *("costs", "priors", "labels", "positive", "order", "weights", "system", "lower", "family"),
    *("drop_missing", "missing_value", "limits", "reject", "confusers", "save", "summary"),
    *("rng", "encoding"),
}


@dataclass(frozen=True)
class Reader:
    """Turns a partition into the checked events that some systems share."""

    axes: Axes
    truth: str
    weights: str | None
    sources: tuple[Source, ...]
    drop_missing: bool
    missing_value: Label | None
    required: tuple[Source, ...] = ()

    @property
    def columns(self) -> list[str]:
        named = [
            self.truth,
            self.weights,
            *(own.columns[0] for own in self.sources + self.required),
        ]
        return [name for name in named if name is not None]

    def read(self, partition: Partition) -> "Block":
        table, classes = partition.table, len(self.axes.labels)
        if not len(partition):
            empty = Events(
                self.axes, np.empty(0, np.int8), None if self.weights is None else np.empty(0)
            )
            return Block(empty, [np.empty(0) for _ in self.sources], np.zeros(classes + 1, int))
        events = read_events(
            table[self.truth],
            labels=self.axes.labels,
            weights=None if self.weights is None else table[self.weights],
            drop_missing=self.drop_missing,
            missing_value=self.missing_value,
        )
        systems = [
            load_columns(own, [table[own.columns[0]]]) for own in self.sources + self.required
        ]
        kept = events.usable()
        for system in systems:
            if not self.drop_missing:
                refuse_missing(system, [table[system.source.columns[0]]], DROP_ADVICE)
            kept &= ~system.missing
        lost = ~kept if events.weights is None else ~kept & (events.weights > 0)
        dropped = np.bincount(events.codes[lost] + 1, minlength=classes + 1)
        if not kept.all():
            events, systems = events.take(kept), [own.take(kept) for own in systems]
        return Block(
            replace(events, axes=self.axes),
            [own.values for own in systems[: len(self.sources)]],
            dropped,
        )


@dataclass(frozen=True, eq=False)
class Block:
    """`dropped` counts the rows lost to missing values: those without a truth, then by class."""

    events: Events
    values: list[Any]
    dropped: Any


@dataclass(frozen=True)
class Stream:
    """Some systems' events, which every pass reads anew: no worker has to keep them."""

    client: Any
    partitions: Partitions
    reader: Reader
    samples: Sequence[System]

    def each(self, function: Callable[[Block], Any]) -> list[Any]:
        task = functools.partial(_on_block, function, self.reader)
        return [later(task, own) for own in self.partitions.load(self.reader.columns)]

    def total(self, function: Callable[[Block], Any], add: Callable[..., Any]) -> Any:
        return summed(self.client, self.each(function), add)

    def only(self, indices: Sequence[int], same_rows: bool = False) -> "Stream":
        """With `same_rows`, a row that another system lacks is still left out."""
        reader, sources = self.reader, tuple(self.reader.sources[index] for index in indices)
        required = reader.sources if same_rows and reader.drop_missing else ()
        samples = [self.samples[index] for index in indices]
        return replace(
            self, reader=replace(reader, sources=sources, required=required), samples=samples
        )


def _on_block(function: Callable[[Block], Any], reader: Reader, partition: Partition) -> Any:
    return function(reader.read(partition))


def survey(
    client: Any, truth: Any, systems: Any, functional: Any, options: Mapping[str, Any], caller: str
) -> tuple[Study, Stream]:
    """The study's own events and systems are only a sample."""
    given = {name: own for name, own in options.items() if _is_given(name, own)}
    for name in given.keys() - OPTIONS:
        if name not in Options.__annotations__:
            raise TypeError(f"{caller}() got an unexpected keyword argument {name!r}")
        raise not_on_dask(f"`{name}=`")
    partitions, truth, weights = gathered(truth, systems, given.get("weights"))
    names = Table(partitions.where, partitions.names, [])
    truth = names.require(truth, "Name the right one in `truth=`.")
    weights = weights and names.require(weights, "Name the right one in `weights=`.")
    sample = sample_of(client, partitions, partitions.names, [truth])
    marker = given.get("missing_value")
    marker = None if marker is None else plain_label(marker)
    drop_missing = bool(given.get("drop_missing")) or marker is not None
    if "labels" not in given:
        given["labels"] = classes_of(sample, truth, partitions, marker, drop_missing)
    if isinstance(systems, Mapping) and "system" not in given:
        given["system"] = [own for own in partitions.names if own not in (truth, weights)]
    # The sample's rows have no numbers worth citing, so its gaps are left for the passes to find.
    given |= {"weights": weights, "drop_missing": True, "folds": 0}
    table = Partition(f"A sample of {partitions.where}", sample.columns).table
    study = prepare(truth, table, functional, cast(Options, given), caller)
    for source in (own.source for own in study.systems if own.source.form == CLASS_SCORES):
        raise not_on_dask(f"{source.name!r} has a score per class, which")
    sources = tuple(own.source for own in study.systems)
    reader = Reader(study.events.axes, truth, weights, sources, drop_missing, marker)
    return study, Stream(client, partitions, reader, study.systems)


def not_on_dask(what: str) -> InputError:
    return InputError(
        f"{what} does not run on Dask. Do without it, or read the events into memory: for a "
        "folder, with `scheduler=` none."
    )


def _is_given(name: str, value: Any) -> bool:
    idle = (name == "folds" and value == 0) or (isinstance(value, dict) and not value)
    return value is not None and value is not False and not idle


@dataclass(frozen=True, eq=False)
class Sample:
    """Some rows of every partition, and all the distinct labels of the columns that hold labels."""

    columns: dict[str, Any]
    labels: dict[str, list[Label]]


def sample_of(client: Any, partitions: Partitions, names: list[str], labelled: list[str]) -> Sample:
    tasks = partitions.load(names)
    rows = max(_FEWEST_PER_PARTITION, _SAMPLED_ROWS // len(tasks))
    sampled = [later(functools.partial(_sample, rows, labelled), own) for own in tasks]
    sample: Sample = summed(client, sampled, _joined)
    if not len(sample.columns[labelled[0]]):
        raise InputError(f"{partitions.where} has no events.")
    return sample


def _sample(rows: int, labelled: list[str], partition: Partition) -> Sample:
    table, spaced = partition.table, np.arange(0, len(partition), -(-len(partition) // rows) or 1)
    taken = np.unique(
        np.concatenate([spaced, *(_surprises(own, spaced) for own in partition.columns.values())])
    )
    columns = {
        name: np.array(getattr(own, "iloc", own)[taken]) for name, own in partition.columns.items()
    }
    return Sample(
        columns, {name: list(table[name].coded.labels[: MAX_CLASSES + 1]) for name in labelled}
    )


def _surprises(column: Any, seen: Ints) -> Ints:
    """Where a sample shows few values or none, rows with others: they may make it a score."""
    import pandas

    values = pandas.Series(column)
    distinct = values.iloc[seen].dropna().unique()
    if len(distinct) > _FEW_VALUES:
        return seen[:0]
    return np.flatnonzero(values.notna() & ~values.isin(distinct))[:_FEW_VALUES]


def _joined(*samples: Sample) -> Sample:
    first = samples[0]
    return Sample(
        {name: _stacked([own.columns[name] for own in samples]) for name in first.columns},
        {
            name: list(dict.fromkeys(label for own in samples for label in own.labels[name]))[
                : MAX_CLASSES + 1
            ]
            for name in first.labels
        },
    )


def _stacked(parts: list[Any]) -> Any:
    parts = [own for own in parts if len(own)] or parts[:1]
    alike = len({own.dtype.kind for own in parts}) == 1 or all(
        own.dtype.kind in "iuf" for own in parts
    )
    return np.concatenate(parts, dtype=None if alike else object)


def classes_of(
    sample: Sample, name: str, partitions: Partitions, marker: Label | None, drop_missing: bool
) -> tuple[Label, ...]:
    """A file's labels are text, as they are when it is read into memory."""
    found = (
        [str(own) for own in sample.labels[name]] if partitions.is_folder else sample.labels[name]
    )
    # Twice each, because a label that occurs just once looks like a measurement.
    column = ArrayColumn(found * 2, f"{partitions.where}, column {name!r}", lambda _: "some row")
    return classes_in(column, marker, drop_missing)
