"""A policy applied on Dask: to a frame, an array, or a folder of Parquet files."""

import functools
import os
from pathlib import Path
from typing import Any

import numpy as np

from rocfold.core.aliases import PathLike
from rocfold.core.errors import InputError, warn
from rocfold.inputs.tables import Table
from rocfold.partitioned.cluster import computed, connected, later
from rocfold.partitioned.partitions import Piece, as_partition, parquet_pieces, piece_table
from rocfold.partitioned.streams import not_on_dask
from rocfold.policies.public import Policy, bare_policy
from rocfold.policy_files.files import load_policy
from rocfold.storage.atomic import as_path, scratch


def predict(policy: Policy, scores: Any) -> Any:
    """As `policy.predict`, but lazy: a Dask column for a frame or column, an array for an array."""
    _refuse_mixture(policy)
    if hasattr(scores, "map_partitions"):
        decide = functools.partial(_decided_column, policy)
        return scores.map_partitions(decide, meta=decide(scores._meta))
    if not hasattr(scores, "map_blocks"):
        raise InputError(f"This takes a Dask frame, column or array; got {type(scores).__name__}.")
    whole_rows = scores.rechunk({1: -1}) if scores.ndim == 2 else scores
    meta = policy.predict(np.empty((0, *scores.shape[1:])))
    return whole_rows.map_blocks(policy.predict, drop_axis=[1][: scores.ndim - 1], meta=meta)


def _decided_column(policy: Policy, part: Any) -> Any:
    import pandas

    return pandas.Series(policy.predict(part), index=part.index, name="decision")


def apply(
    policy: Policy | PathLike,
    folder: PathLike,
    output: PathLike,
    *,
    drop_missing: bool = False,
    scheduler: Any = None,
) -> None:
    """Write the rows of a folder of Parquet files, with a `decision` column, to a new folder.

    The workers must all see both folders. The new one appears only when it is complete.
    """
    policy = policy if isinstance(policy, Policy) else load_policy(policy)
    source, target = as_path(folder), as_path(output).absolute()
    _refuse_mixture(policy)
    if (
        os.path.lexists(target)
        or source.resolve() in target.resolve().parents
        or not target.parent.is_dir()
    ):
        raise InputError(
            f"Cannot write {output}: name a new folder, outside the input, in one that exists."
        )
    with connected(scheduler) as client:
        schema, pieces = parquet_pieces(source)
        if (clash := Table(str(folder), schema.names, []).find("decision")) is not None:
            raise InputError(f"{folder} already has a column {clash!r}. Rename or remove it.")
        with scratch(target.parent) as draft:
            draft.mkdir()
            write = functools.partial(_write, policy, schema, drop_missing)
            tasks = [
                later(functools.partial(write, own, draft / f"part-{index:06}.parquet"))
                for index, own in enumerate(pieces)
            ]
            lost = sum(computed(client, tasks))
            draft.rename(target)
    if lost:
        warn(f"{lost} of the rows lack a score, and are not in the output.")


def _write(policy: Policy, schema: Any, drop_missing: bool, piece: Piece, path: Path) -> int:
    import pyarrow
    from pyarrow import parquet

    rows = piece_table(piece, schema, None)
    codes = bare_policy(policy).predict_codes(as_partition(piece, rows).table, drop_missing).codes
    one_type = len(set(map(type, policy.decisions))) == 1
    names = pyarrow.array(policy.decisions if one_type else list(map(str, policy.decisions)))
    decided = rows.filter(codes >= 0).append_column("decision", names.take(codes[codes >= 0]))
    parquet.write_table(decided, path)
    return int((codes < 0).sum())


def _refuse_mixture(policy: Policy) -> None:
    if bare_policy(policy).is_random:
        raise not_on_dask("A random mixture, whose draws would depend on the partitions,")
