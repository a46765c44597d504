"""Some rows of every partition, chosen so that their columns are read as the whole ones are."""

import functools
import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from rocfold.core.arrays import Cells, Ints
from rocfold.core.errors import InputError
from rocfold.core.labels import Label
from rocfold.inputs.cells import as_cells
from rocfold.inputs.coding import one_spelling_each
from rocfold.inputs.column_types import LISTS, RECORDS, TIMES
from rocfold.inputs.columns import ArrayColumn, row_from_zero
from rocfold.inputs.parsing import spell_objects
from rocfold.inputs.tables import Table
from rocfold.inputs.truth import MAX_CLASSES
from rocfold.partitioned.cluster import added_in_tree, cluster_threads, computed
from rocfold.partitioned.partitions import Partition, PartitionColumn, Partitions
from rocfold.runtime.threads import activity

if TYPE_CHECKING:
    from distributed import Client

SAMPLED_ROWS = 100_000
_FEWEST_PER_PARTITION = 20
_FEW_VALUES = 100


@dataclass(frozen=True, eq=False)
class Sample:
    """Some rows of every partition, and all the distinct labels of the columns that hold labels.

    `reasons` says by name which columns are no system, and why. `origins` has each partition's
    source, and the rows of that source that were taken. `lengths` count all of their rows.
    """

    columns: dict[str, Cells]
    labels: dict[str, list[Label]]
    reasons: dict[str, str]
    origins: list[tuple[str, Ints]]
    lengths: list[int]

    def table(self, where: str) -> Table:
        """Return the rows as a table, whose messages place each in the source that it came from."""
        columns = [
            ArrayColumn(
                cells,
                f"{where}, column {name!r}",
                self._row_name,
                why_no_system=self.reasons.get(name),
            )
            for name, cells in self.columns.items()
        ]
        return Table(f"A sample of {where}", list(self.columns), columns)

    def _row_name(self, row: int) -> str:
        for source, rows in self.origins:
            if row < len(rows):
                return f"{row_from_zero(int(rows[row]))} of {source}"
            row -= len(rows)
        raise IndexError(row)


@activity("Sampling the partitions")
def sample_of(
    client: "Client",
    partitions: Partitions,
    names: list[str],
    labelled: list[str],
    missing_value: Label | None = None,
) -> Sample:
    """Return a sample of these columns, with every distinct label of the `labelled` ones."""
    rows = max(_FEWEST_PER_PARTITION, SAMPLED_ROWS // len(partitions))
    take_sample = functools.partial(_sampled, rows, labelled, missing_value)
    samples = partitions.in_batches(names, take_sample, joined, cluster_threads(client))
    sample: Sample = computed(client, added_in_tree(samples, joined))[0]
    if not len(sample.columns[labelled[0]]):
        raise InputError(f"{partitions.where} has no events.")
    return sample


def _sampled(
    size: int, labelled: list[str], missing_value: Label | None, _index: int, partition: Partition
) -> Sample:
    """Return about `size` evenly spaced rows of the partition, and those that they would miss."""
    table = partition.table()
    reasons = {name: reason for name in table.names if (reason := table[name].why_no_system)}
    step = max(1, math.ceil(len(partition) / size))
    spaced = np.arange(0, len(partition), step)
    chosen: list[Ints] = [spaced]
    for name, column in partition.columns.items():
        if reasons.get(name) not in (TIMES, LISTS, RECORDS):
            surprises = _surprises(column, spaced)
            seen = np.concatenate([spaced, surprises])
            chosen += [surprises, _first_of_each_spelling(column, seen, missing_value)]
    taken = np.unique(np.concatenate(chosen))
    return Sample(
        columns={name: _cells_at(column, taken) for name, column in partition.columns.items()},
        # One more than the limit is enough to refuse them.
        labels={name: list(table[name].coded.labels[: MAX_CLASSES + 1]) for name in labelled},
        reasons=reasons,
        origins=[(partition.where, partition.first_row + taken)],
        lengths=[len(partition)],
    )


def _cells_at(column: PartitionColumn, rows: Ints) -> Cells:
    by_position: PartitionColumn = getattr(column, "iloc", column)
    # A copy, so that the sample does not keep the partition in memory.
    return np.array(as_cells(by_position[rows], "A partition"))


def _surprises(column: PartitionColumn, seen: Ints) -> Ints:
    """Return rows with values that a sample of few values lacks: they may make it a score."""
    import pandas

    values = pandas.Series(column)
    if values.dtype == np.float16:
        # pandas cannot look such values up.
        values = values.astype(np.float32)
    distinct = values.iloc[seen].dropna().unique()
    if len(distinct) > _FEW_VALUES:
        return seen[:0]
    is_whole = isinstance(values.dtype, np.dtype) and values.dtype.kind in "biu"
    if is_whole and len(values) and int(values.max()) - int(values.min()) + 1 == len(distinct):
        # Looking up every cell would take longer than reading it.
        return seen[:0]
    return np.flatnonzero(values.notna() & ~values.isin(distinct))[:_FEW_VALUES]


def _first_of_each_spelling(
    column: PartitionColumn, seen: Ints, missing_value: Label | None
) -> Ints:
    """Return a row for each way in which numbers are written, if the column holds them as text.

    Those ways settle whether its commas and dots are for decimals.
    """
    if column.dtype.kind in "biuf":
        return seen[:0]
    if np.isnan(spell_objects(_cells_at(column, seen), missing_value).values).all():
        # This spares labels and ids a reading of every cell.
        return seen[:0]
    spelled = spell_objects(as_cells(column, "A partition"), missing_value)
    return np.array(list(spelled.first_rows().values()), dtype=seen.dtype)


def joined(*samples: Sample) -> Sample:
    """Return the samples of consecutive partitions as one."""
    columns = {
        name: _stacked([sample.columns[name] for sample in samples]) for name in samples[0].columns
    }
    labels = {
        name: _distinct([label for sample in samples for label in sample.labels[name]])
        for name in samples[0].labels
    }
    return Sample(
        columns,
        labels,
        reasons={name: reason for sample in samples for name, reason in sample.reasons.items()},
        origins=[origin for sample in samples for origin in sample.origins],
        lengths=[length for sample in samples for length in sample.lengths],
    )


def _distinct(labels: list[Label]) -> list[Label]:
    """Return the labels of several partitions, each once."""
    if any(type(label) in (int, float) for label in labels):
        # Beside numbers, false and true are 0 and 1, as they are in memory.
        labels = [int(label) if isinstance(label, bool) else label for label in labels]
    return list(one_spelling_each(labels)[: MAX_CLASSES + 1])


def _stacked(parts: list[Cells]) -> Cells:
    """Return the parts as one array, without turning numbers into text if their types differ."""
    parts = [part for part in parts if len(part)] or parts[:1]
    kinds = {part.dtype.kind for part in parts}
    are_alike = len(kinds) == 1 or kinds <= set("iuf")
    return np.concatenate(parts, dtype=None if are_alike else object)
