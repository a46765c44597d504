"""Passes over the partitions, each of which reads and checks its events anew."""

import functools
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from rocfold.core.errors import InputError
from rocfold.partitioned.blocks import Reader
from rocfold.partitioned.cluster import (
    PARTS_PER_SUM,
    TaskResult,
    added_in_tree,
    cluster_threads,
    computed,
    later,
)
from rocfold.partitioned.partitions import Partition, Partitions
from rocfold.partitioned.plans import AnyQuery, Plan, Result

if TYPE_CHECKING:
    from dask.delayed import Delayed
    from distributed import Client

# A folder's pieces are read in batches only if that leaves each thread this many tasks.
_FEWEST_TASKS_PER_THREAD = 4


class RowsMovedError(InputError):
    """The rows came in another order when they were read again, and so fell into other folds."""


@dataclass(frozen=True)
class Stream:
    """Events that every pass reads anew, so that no worker has to keep them.

    `lengths` are the numbers of rows in the partitions.
    """

    client: "Client"
    partitions: Partitions
    reader: Reader
    lengths: Sequence[int]
    # By system, from the first pass that read it.
    fingerprints: dict[str, int] = field(default_factory=dict)

    def without_folds(self) -> "Stream":
        """Return the same events, all in one fold."""
        reader = self.reader
        return replace(self, reader=replace(reader, dealer=replace(reader.dealer, count=0)))

    def run(self, plan: Plan[Result]) -> Result:
        """Make the passes that a plan asks for, and return its result."""
        try:
            queries = next(plan)
            while True:
                queries = plan.send(self._answers(queries))
        except StopIteration as ending:
            result: Result = ending.value
            return result

    def _answers(self, queries: list[AnyQuery]) -> list[TaskResult]:
        """Return each query's answer, from one pass."""
        reader = self.reader.only({name for query in queries for name in query.names})
        threads = cluster_threads(self.client)
        batches = self._batches(reader, queries, threads)
        tasks = [
            query.tasks([batch[index] for batch in batches], threads)
            for index, query in enumerate(queries)
        ]
        checks = []
        if reader.dealer.count and reader.roles.group is None and not self.partitions.is_folder:
            checks = added_in_tree([batch[len(queries)] for batch in batches], _added_by_name)
        results = iter(computed(self.client, [*checks, *itertools.chain(*tasks)]))
        if checks:
            self._require_same_order(next(results))
        return [query.answer([next(results) for _ in own]) for query, own in zip(queries, tasks)]

    def _batches(self, reader: Reader, queries: list[AnyQuery], threads: int) -> list["Delayed"]:
        """Return tasks for runs of partitions. Each gives every query's part, and fingerprints."""
        first_rows = [0, *itertools.accumulate(self.lengths[:-1])]
        if not self.partitions.is_folder:
            tasks = self.partitions.load(reader.columns)
            return [
                later(functools.partial(_parts_of, reader, queries, first_row), task)
                for first_row, task in zip(first_rows, tasks, strict=True)
            ]
        loaders = list(zip(first_rows, self.partitions.loaders(reader.columns)))
        # A batch is the first level of a sum's tree, so its size does not change the rounding.
        has_enough = len(loaders) >= PARTS_PER_SUM * _FEWEST_TASKS_PER_THREAD * threads
        size = PARTS_PER_SUM if has_enough else 1
        return [
            later(functools.partial(_parts_of_run, reader, queries, loaders[first : first + size]))
            for first in range(0, len(loaders), size)
        ]

    def _require_same_order(self, fingerprints: dict[str, int]) -> None:
        for name, fingerprint in fingerprints.items():
            if self.fingerprints.setdefault(name, fingerprint) != fingerprint:
                raise RowsMovedError(
                    "The rows come in another order each time that they are read, as after a "
                    "shuffle or a join, so they cannot be dealt into folds. Persist the frame, "
                    "write it to Parquet, or name an id in `group=`."
                )


def _parts_of(
    reader: Reader, queries: list[AnyQuery], first_row: int, partition: Partition
) -> list[TaskResult]:
    block = reader.read(partition, first_row)
    return [*(query.of_block(block) for query in queries), block.fingerprints]


def _parts_of_run(
    reader: Reader, queries: list[AnyQuery], loaders: list[tuple[int, Callable[[], Partition]]]
) -> list[TaskResult]:
    by_piece = [_parts_of(reader, queries, first_row, load()) for first_row, load in loaders]
    if len(by_piece) == 1:
        return by_piece[0]
    return [query.add(*parts) for query, parts in zip(queries, zip(*by_piece))]


def _added_by_name(*parts: dict[str, int]) -> dict[str, int]:
    return {name: sum(part[name] for part in parts) for name in parts[0]}


def not_on_dask(what: str) -> InputError:
    """Return the error for something that only runs in memory."""
    return InputError(
        f"{what} does not run on Dask. Do without it, or read the events into memory: for a "
        "folder, with `scheduler=` none."
    )
