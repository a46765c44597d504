"""Passes over the partitions, each of which reads and checks its events anew."""

import functools
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from rocfold.core.arrays import Ints
from rocfold.core.errors import InputError
from rocfold.partitioned.blocks import Reader
from rocfold.partitioned.cluster import (
    TaskResult,
    added_in_tree,
    cluster_threads,
    computed,
)
from rocfold.partitioned.partitions import Partition, Partitions
from rocfold.partitioned.plans import AnyQuery, Plan, Result
from rocfold.runtime.threads import activity

if TYPE_CHECKING:
    from distributed import Client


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
        passes = itertools.count(1)
        try:
            queries = next(plan)
            while True:
                with activity(f"Pass {next(passes)} over the events"):
                    answers = self._answers(queries)
                queries = plan.send(answers)
        except StopIteration as ending:
            result: Result = ending.value
            return result

    def _answers(self, queries: list[AnyQuery]) -> list[TaskResult]:
        """Return each query's answer, from one pass."""
        reader = self.reader.only({name for query in queries for name in query.names})
        threads = cluster_threads(self.client)
        first_rows = np.cumsum([0, *self.lengths])
        parts_of = functools.partial(_parts_of, reader, queries, first_rows)
        add = functools.partial(_added_by_query, queries)
        batches = self.partitions.in_batches(reader.columns, parts_of, add, threads)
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

    def _require_same_order(self, fingerprints: dict[str, int]) -> None:
        for name, fingerprint in fingerprints.items():
            if self.fingerprints.setdefault(name, fingerprint) != fingerprint:
                raise RowsMovedError(
                    "The rows come in another order each time that they are read, as after a "
                    "shuffle or a join, so they cannot be dealt into folds. Persist the frame, "
                    "write it to Parquet, or name an id in `group=`."
                )


def _parts_of(
    reader: Reader, queries: list[AnyQuery], first_rows: Ints, index: int, partition: Partition
) -> list[TaskResult]:
    """Return each query's part, and then the fingerprints."""
    block = reader.read(partition, int(first_rows[index]))
    return [*(query.of_block(block) for query in queries), block.fingerprints]


def _added_by_query(queries: list[AnyQuery], *by_partition: list[TaskResult]) -> list[TaskResult]:
    return [query.add(*parts) for query, parts in zip(queries, zip(*by_partition))]


def _added_by_name(*parts: dict[str, int]) -> dict[str, int]:
    return {name: sum(part[name] for part in parts) for name in parts[0]}


def not_on_dask(what: str) -> InputError:
    """Return the error for something that only runs in memory."""
    return InputError(
        f"{what} does not run on Dask. Do without it, or read the events into memory: for a "
        "folder, with `scheduler=` none."
    )
