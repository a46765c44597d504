"""A policy applied on Dask: to a frame, an array, or a folder of Parquet files."""

import functools
import os
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from rocfold.core.aliases import PathLike
from rocfold.core.errors import InputError, warn
from rocfold.inputs.tables import Table
from rocfold.partitioned.cluster import DaskCollection, SchedulerLike, computed, connected, later
from rocfold.partitioned.parquet import Piece, open_folder, piece_table
from rocfold.partitioned.partitions import as_partition
from rocfold.partitioned.streams import not_on_dask
from rocfold.policies.base import asked_in_words, looks_column
from rocfold.policies.public import Policy, bare_policy, has_prices
from rocfold.policy_files.files import load_policy
from rocfold.storage.atomic import as_path, reporting_write_errors, scratch

if TYPE_CHECKING:
    import pandas
    import pyarrow

_DECISION_COLUMN = "decision"
_ASKED_COLUMN = "asked"


def predict(policy: Policy, scores: DaskCollection) -> DaskCollection:
    """Return a policy's decisions, as `Policy.predict` does, but lazily.

    Parameters
    ----------
    policy
        Any policy of events, other than a random mixture or one that combines looks.
    scores
        A Dask frame, column or array with the outputs of the systems that the policy reads.

    Returns
    -------
    Dask column or array
        A column for a frame or a column, and an array for an array.

    Raises
    ------
    InputError
        If the scores are no Dask collection, or the policy cannot decide each row alone.

    Examples
    --------
    >>> import dask.array as da
    >>> import rocfold as rf
    >>> import rocfold.dask as rd
    >>> policy = rf.family([0, 0, 1, 1], [0.1, 0.3, 0.7, 0.9]).best().policy
    >>> rd.predict(policy, da.from_array([0.2, 0.8, 0.6], chunks=2)).compute()
    array([0, 1, 1])
    """
    _refuse_if_rows_interact(policy)
    if hasattr(scores, "map_partitions"):
        return _predict_on_frame(policy, scores)
    if hasattr(scores, "map_blocks"):
        return _predict_on_array(policy, scores)
    raise InputError(f"This takes a Dask frame, column or array; got {type(scores).__name__}.")


def _predict_on_frame(policy: Policy, scores: DaskCollection) -> DaskCollection:
    from dask.dataframe.utils import make_meta

    decide = functools.partial(_decided_column, policy)
    # Deciding no rows gives Dask the type of the result, and finds a missing column at once.
    no_rows = make_meta(scores)
    return scores.map_partitions(decide, meta=decide(no_rows))


def _decided_column(policy: Policy, part: "pandas.DataFrame | pandas.Series") -> "pandas.Series":
    import pandas

    return pandas.Series(policy.predict(part), index=part.index, name=_DECISION_COLUMN)


def _predict_on_array(policy: Policy, scores: DaskCollection) -> DaskCollection:
    no_decisions = policy.predict(np.empty((0, *scores.shape[1:])))
    if scores.ndim == 2:
        # A block must hold all of an event's scores, which then become one decision.
        return scores.rechunk({1: -1}).map_blocks(policy.predict, drop_axis=[1], meta=no_decisions)
    return scores.map_blocks(policy.predict, drop_axis=[], meta=no_decisions)


def apply(
    policy: Policy | PathLike,
    folder: PathLike,
    output: PathLike,
    *,
    drop_missing: bool = False,
    scheduler: SchedulerLike = None,
) -> None:
    """Copy a folder of Parquet files to a new folder, with a further column `decision`.

    The workers must all see both folders. The new one appears only when it is complete.

    Parameters
    ----------
    policy
        A policy that `rocfold.dask.predict` takes, or the path of its file.
    folder
        The folder of Parquet files to read.
    output
        The new folder to write, which must lie outside `folder`.
    drop_missing
        Whether to leave out, with a warning, the rows that cannot be decided for lack of a score.
    scheduler
        As in `rocfold.dask.evaluate`.

    Raises
    ------
    InputError
        If the output cannot be written there, the files already have a column `decision`, or a
        score that is needed is missing.

    Examples
    --------
    >>> import dask.dataframe as dd
    >>> import rocfold as rf
    >>> import rocfold.dask as rd
    >>> dd.read_csv("examples/sonar.csv").to_parquet("scores", write_index=False)
    >>> policy = rf.evaluate("truth", "examples/sonar.csv", positive="mine").best.policy
    >>> rd.apply(policy, "scores", "decided")
    >>> dd.read_parquet("decided").head(2)
      truth       low       mid      high decision
    0  rock  0.577612  0.376535  0.629432     mine
    1  rock  0.865345  0.311389  0.322571     mine
    """
    policy = policy if isinstance(policy, Policy) else load_policy(policy)
    source = as_path(folder)
    target = as_path(output).absolute()
    _refuse_if_rows_interact(policy)
    if not _is_free_for_output(target, source):
        raise InputError(
            f"Cannot write {output}: name a new folder, outside the input, in one that exists."
        )
    with connected(scheduler) as client:
        opened = open_folder(source)
        header = Table(str(folder), opened.schema.names, [])
        added = [_DECISION_COLUMN, _ASKED_COLUMN] if has_prices(policy) else [_DECISION_COLUMN]
        for clash in filter(None, map(header.find, added)):
            raise InputError(f"{folder} already has a column {clash!r}. Rename or remove it.")
        write = functools.partial(
            _write_decided, policy, opened.schema, opened.reasons, drop_missing, output
        )
        with scratch(target.parent) as draft:
            with reporting_write_errors(output):
                draft.mkdir()
            tasks = [
                later(functools.partial(write, piece, draft / f"part-{index:06}.parquet"))
                for index, piece in enumerate(opened.pieces)
            ]
            dropped_rows = sum(computed(client, tasks))
            with reporting_write_errors(output):
                draft.rename(target)
    if dropped_rows:
        warn(f"{dropped_rows} of the rows lack a score, and are not in the output.")


def _is_free_for_output(target: Path, source: Path) -> bool:
    """Return whether the target is a new name, outside the source, in a folder that exists."""
    return (
        not os.path.lexists(target)
        and source.resolve() not in target.resolve().parents
        and target.parent.is_dir()
    )


def _write_decided(
    policy: Policy,
    schema: "pyarrow.Schema",
    reasons: dict[str, str],
    drop_missing: bool,
    output: PathLike,
    piece: Piece,
    path: Path,
) -> int:
    """Write a piece's rows with their decisions, and return how many rows were left out."""
    import pyarrow
    from pyarrow import parquet

    rows = piece_table(piece, schema, names=None)
    table = as_partition(piece, rows, reasons).table()
    predictions = bare_policy(policy).predict_codes(table, drop_missing)
    codes = predictions.codes
    # An Arrow column has one type, so a mix such as 0, 1 and "reject" is written as text.
    have_one_type = len(set(map(type, policy.decisions))) == 1
    labels = pyarrow.array(policy.decisions if have_one_type else list(map(str, policy.decisions)))
    is_decided = codes >= 0
    decisions = labels.take(codes[is_decided])
    decided = rows.filter(is_decided).append_column(_DECISION_COLUMN, decisions)
    if has_prices(policy):
        asked = asked_in_words(bare_policy(policy), predictions)[is_decided]
        decided = decided.append_column(_ASKED_COLUMN, pyarrow.array(asked, pyarrow.string()))
    with reporting_write_errors(output):
        parquet.write_table(decided, path)
    return int((~is_decided).sum())


def _refuse_if_rows_interact(policy: Policy) -> None:
    if bare_policy(policy).is_random:
        raise not_on_dask("A random mixture, whose draws would depend on the partitions,")
    if looks_column(bare_policy(policy)) is not None:
        raise not_on_dask("A policy of looks, which may lie in different partitions,")
