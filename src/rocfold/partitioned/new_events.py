"""Test events beside a study on Dask, which may be as many as those that tune it."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from rocfold.core.errors import InputError
from rocfold.core.systems import LABELS
from rocfold.inputs.files.parquet_folders import SUFFIXES
from rocfold.inputs.files.score_files import paths_in
from rocfold.inputs.merged_classes import as_merged
from rocfold.inputs.tables import Table
from rocfold.inputs.truth import DROP_ADVICE
from rocfold.partitioned.hashing import Dealer
from rocfold.partitioned.partitions import Roles, as_one_table, is_lazy
from rocfold.partitioned.sampling import sample_of
from rocfold.partitioned.streams import Stream
from rocfold.study.new_events import NewEvents
from rocfold.study.settings import EventOptions


def stays_on_the_cluster(test: object) -> bool:
    """Return whether test events are Parquet or Dask's own. Any others are read into memory."""
    paths = list(map(Path, paths_in(test)))
    if len(paths) == 1:
        return paths[0].is_dir() or paths[0].suffix.lower() in SUFFIXES
    return any(map(is_lazy, test.values() if isinstance(test, Mapping) else [test]))


def stream_of_test(tuning: Stream, truth: object, test: object, options: EventOptions) -> Stream:
    """Return the test events, read as those of the `tuning` are. Their columns are checked now."""
    has_roles = options.weights is not None or options.group is not None
    if has_roles and not isinstance(truth, str):
        raise InputError(
            "With `test=`, give `weights=` and `group=` as columns that both tables have."
        )
    paths = paths_in(test)
    partitions, roles = as_one_table(
        truth, paths[0] if paths else test, options.weights, options.group
    )
    header = Table(partitions.where, partitions.names, [])

    def spelled(name: str) -> str:
        return header.require(name, "`test=` needs every column that is used in the tuning.")

    roles = Roles(**{role: spelled(name) for role, name in vars(roles).items() if name is not None})
    sources = [
        replace(source, columns=(spelled(source.columns[0]),)) for source in tuning.reader.sources
    ]
    dealer = Dealer(seed=tuning.reader.dealer.seed)
    reader = replace(tuning.reader, roles=roles, sources=tuple(sources), dealer=dealer)
    sample = sample_of(
        tuning.client, partitions, reader.columns, [roles.truth], reader.missing_value
    )
    table = sample.table(partitions.where)
    # A worker's warning of new labels would not reach the user, and the sample has them all.
    as_merged(table[roles.truth], reader.axes.merging, reader.missing_value)
    # This checks their decimal marks, which no single partition can do.
    for source in sources:
        if source.form != LABELS:
            table[source.columns[0]].numbers(source.missing_value)
    if roles.weights is not None:
        table[roles.weights].numbers()
    return Stream(tuning.client, partitions, reader, sample.lengths)


def as_strict_as(options: EventOptions, test: NewEvents) -> NewEvents:
    """Return test events in memory as these options read them, and not as the sample was read."""
    if options.drops_rows:
        return test
    if (test.events.codes < 0).any():
        raise InputError(f"A row of `test=` has no truth. {DROP_ADVICE}")
    return replace(test, options=replace(test.options, drop_missing=False))
