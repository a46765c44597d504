"""A first look at every partition: its classes and a sample, from which the study is set up."""

import functools
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from rocfold.core.arrays import Cells, Ints
from rocfold.core.errors import InputError
from rocfold.core.labels import Label
from rocfold.core.systems import CLASS_SCORES
from rocfold.functionals.public import FunctionalLike
from rocfold.inputs.columns import ArrayColumn
from rocfold.inputs.tables import Table
from rocfold.inputs.truth import MAX_CLASSES, classes_in
from rocfold.partitioned.cluster import later, summed
from rocfold.partitioned.partitions import Partition, Partitions, as_one_table
from rocfold.partitioned.streams import Reader, Stream, not_on_dask
from rocfold.study.options import OPTIONS, given_options
from rocfold.study.preparation import prepare
from rocfold.study.settings import read_settings
from rocfold.study.study import Study

if TYPE_CHECKING:
    from distributed import Client

_SAMPLED_ROWS = 100_000
_FEWEST_PER_PARTITION = 20
_FEW_VALUES = 100

# One partition's column: an array, or a pandas column.
PartitionColumn = Any


@dataclass(frozen=True, eq=False)
class Sample:
    """Some rows of every partition, and all the distinct labels of the columns that hold labels."""

    columns: dict[str, Cells]
    labels: dict[str, list[Label]]


def survey(
    client: "Client",
    truth: object,
    systems: object,
    functional: FunctionalLike,
    options: Mapping[str, object],
    caller: str,
) -> tuple[Study, Stream]:
    """Return a study whose events and systems are only a sample, and the stream of them all."""
    given = _options_on_dask(options, caller)
    settings = read_settings(given | {"folds": 0}, caller)
    partitions, truth_name, weights = as_one_table(truth, systems, settings.events.weights)
    header = Table(partitions.where, partitions.names, [])
    truth_name = header.require(truth_name, "Name the right one in `truth=`.")
    if weights is not None:
        weights = header.require(weights, "Name the right one in `weights=`.")
    sample = sample_of(client, partitions, partitions.names, labelled=[truth_name])
    marker = settings.events.missing_value
    drop_missing = settings.events.drops_rows
    labels = settings.events.labels
    if labels is None:
        labels = classes_of(sample, truth_name, partitions, marker, drop_missing)
    wanted = settings.systems.system
    if isinstance(systems, Mapping) and not wanted:
        wanted = [name for name in partitions.names if name not in (truth_name, weights)]
    # The sample's rows have no numbers worth citing, so its gaps are left for the passes to find.
    of_sample = replace(
        settings,
        events=replace(settings.events, labels=labels, weights=weights, drop_missing=True),
        systems=replace(settings.systems, system=wanted),
        given=settings.given | ({} if weights is None else {"weights": weights}),
    )
    table = Partition(f"A sample of {partitions.where}", sample.columns).table
    study = prepare(caller, truth_name, table, functional, of_sample)
    sources = tuple(system.source for system in study.systems)
    per_class = [source.name for source in sources if source.form == CLASS_SCORES]
    if per_class:
        raise not_on_dask(f"{per_class[0]!r} has a score per class, which")
    reader = Reader(study.events.axes, truth_name, weights, sources, drop_missing, marker)
    return study, Stream(client, partitions, reader, study.systems)


def _options_on_dask(options: Mapping[str, object], caller: str) -> dict[str, object]:
    """Return the options that were given, if they all run on Dask."""
    given = given_options(options, caller)
    if given.get("folds") == 0:
        # No folds is just what Dask does.
        del given["folds"]
    refused = [name for name in given if not OPTIONS[name].on_dask]
    if refused:
        raise not_on_dask(f"`{refused[0]}=`")
    return given


def sample_of(
    client: "Client", partitions: Partitions, names: list[str], labelled: list[str]
) -> Sample:
    """Return a sample of these columns, with every distinct label of the `labelled` ones."""
    tasks = partitions.load(names)
    rows = max(_FEWEST_PER_PARTITION, _SAMPLED_ROWS // len(tasks))
    sampled = [later(functools.partial(_sample, rows, labelled), task) for task in tasks]
    sample: Sample = summed(client, sampled, _joined)
    if not len(sample.columns[labelled[0]]):
        raise InputError(f"{partitions.where} has no events.")
    return sample


def _sample(rows: int, labelled: list[str], partition: Partition) -> Sample:
    step = max(1, math.ceil(len(partition) / rows))
    spaced = np.arange(0, len(partition), step)
    surprises = [_surprises(column, spaced) for column in partition.columns.values()]
    taken = np.unique(np.concatenate([spaced, *surprises]))
    columns = {
        name: np.array(getattr(column, "iloc", column)[taken])
        for name, column in partition.columns.items()
    }
    table = partition.table
    # One more than the limit is enough to refuse them.
    labels = {name: list(table[name].coded.labels[: MAX_CLASSES + 1]) for name in labelled}
    return Sample(columns, labels)


def _surprises(column: PartitionColumn, seen: Ints) -> Ints:
    """Return rows with values that a sample of few values lacks: they may make it a score."""
    import pandas

    values = pandas.Series(column)
    distinct = values.iloc[seen].dropna().unique()
    if len(distinct) > _FEW_VALUES:
        return seen[:0]
    return np.flatnonzero(values.notna() & ~values.isin(distinct))[:_FEW_VALUES]


def _joined(*samples: Sample) -> Sample:
    columns = {
        name: _stacked([sample.columns[name] for sample in samples]) for name in samples[0].columns
    }
    labels = {}
    for name in samples[0].labels:
        distinct = dict.fromkeys(label for sample in samples for label in sample.labels[name])
        labels[name] = list(distinct)[: MAX_CLASSES + 1]
    return Sample(columns, labels)


def _stacked(parts: list[Cells]) -> Cells:
    """Return the parts as one array, without turning numbers into text if their types differ."""
    parts = [part for part in parts if len(part)] or parts[:1]
    kinds = {part.dtype.kind for part in parts}
    are_alike = len(kinds) == 1 or kinds <= set("iuf")
    return np.concatenate(parts, dtype=None if are_alike else object)


def classes_of(
    sample: Sample, name: str, partitions: Partitions, marker: Label | None, drop_missing: bool
) -> tuple[Label, ...]:
    """Return the classes in a column. A file's are text, as when it is read into memory."""
    labels = sample.labels[name]
    if partitions.is_folder:
        labels = list(map(str, labels))
    # Twice each, because a label that occurs just once looks like a measurement.
    column = ArrayColumn(labels * 2, f"{partitions.where}, column {name!r}", lambda _: "some row")
    return classes_in(column, marker, drop_missing)
